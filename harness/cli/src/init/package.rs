//! What cargo knows about the crate in the current folder.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::cargo;
use super::source::BUILD_SUPPORT;

pub(super) struct Package {
    pub(super) name: String,
    pub(super) workspace_root: PathBuf,
    /// Whether its own `build.rs` plans the cases.
    pub(super) has_own_generator: bool,
    binaries: Vec<Binary>,
    /// The name and the source of each integration test.
    tests: Vec<(String, String)>,
}

pub(super) struct Binary {
    pub(super) name: String,
    pub(super) required_features: Vec<String>,
}

impl Package {
    pub(super) fn of_current_folder() -> Result<Self, String> {
        let unreadable = |cause| format!("cargo cannot read this crate:\n{cause}");
        let output =
            cargo::run(["metadata", "--no-deps", "--format-version=1"]).map_err(unreadable)?;
        let metadata: Value =
            serde_json::from_slice(&output).map_err(|error| unreadable(error.to_string()))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let packages = list(&metadata["packages"]);
        let here = fs::canonicalize(super::MANIFEST).ok();
        let Some(package) = packages
            .iter()
            .find(|package| fs::canonicalize(text(&package["manifest_path"])).ok() == here)
        else {
            let members: Vec<_> = packages.iter().map(|package| text(&package["name"])).collect();
            return Err(format!(
                "this is the root of a workspace; run `init` in the folder of the server's crate: {}",
                members.join(", ")
            ));
        };
        let targets = |kind: &'static str| {
            list(&package["targets"]).iter().filter(move |target| target["kind"][0] == kind)
        };
        let test = |target: &Value| {
            (
                text(&target["name"]),
                fs::read_to_string(text(&target["src_path"])).unwrap_or_default(),
            )
        };
        let binary = |target: &Value| Binary {
            name: text(&target["name"]),
            required_features: list(&target["required-features"]).iter().map(text).collect(),
        };
        Ok(Self {
            name: text(&package["name"]),
            workspace_root: text(&metadata["workspace_root"]).into(),
            has_own_generator: list(&package["dependencies"])
                .iter()
                .any(|entry| entry["name"] == BUILD_SUPPORT.name),
            tests: targets("test").map(test).collect(),
            binaries: targets("bin").map(binary).collect(),
        })
    }

    /// Whether a test runs mcp-verdict's cases against this binary or, with `None`, against any.
    pub(super) fn has_test_for(&self, binary: Option<&str>) -> bool {
        let mention = binary.map(|name| format!("CARGO_BIN_EXE_{name}\"")).unwrap_or_default();
        self.tests
            .iter()
            .any(|(_, source)| source.contains("mcp_verdict") && source.contains(&mention))
    }

    pub(super) fn has_test_named(&self, wanted: &str) -> bool {
        self.tests.iter().any(|(name, _)| name == wanted)
    }

    /// The binary that is the server.
    pub(super) fn server(&self, wanted: Option<&str>) -> Result<&Binary, String> {
        let names =
            self.binaries.iter().map(|binary| binary.name.as_str()).collect::<Vec<_>>().join(", ");
        match (wanted, &self.binaries[..]) {
            (_, []) => Err("this crate has no binary; run `init` in the one that has, or set up `Server::in_process` by hand".into()),
            (None, [only]) => Ok(only),
            (None, _) => Err(format!("this crate has several binaries; say which is the server with `--bin`: {names}")),
            (Some(name), all) => all.iter().find(|binary| binary.name == name).ok_or_else(|| format!("there is no binary `{name}`; there are: {names}")),
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
