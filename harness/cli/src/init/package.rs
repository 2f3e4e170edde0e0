//! What cargo knows about the crate in the current folder.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::cargo;
use super::error::Error;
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
    pub(super) fn of_current_folder() -> Result<Self, Error> {
        let output =
            cargo::run(["metadata", "--no-deps", "--format-version=1"], Error::BadManifest)?;
        let metadata: Value = serde_json::from_slice(&output)
            .map_err(|error| Error::BadManifest(error.to_string()))?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let packages = list(&metadata["packages"]);
        let here = fs::canonicalize(super::MANIFEST).ok();
        let Some(package) = packages
            .iter()
            .find(|package| fs::canonicalize(text(&package["manifest_path"])).ok() == here)
        else {
            let members: Vec<_> = packages.iter().map(|package| text(&package["name"])).collect();
            return Err(Error::WorkspaceRoot { members });
        };
        let targets = |kind: &'static str| {
            list(&package["targets"]).iter().filter(move |target| target["kind"][0] == kind)
        };
        let test = |target: &Value| {
            let name = text(&target["name"]);
            // Our test's root only names the file in `tests/`.
            let files = [text(&target["src_path"]), format!("tests/{name}.rs")];
            (name, files.map(|file| fs::read_to_string(file).unwrap_or_default()).concat())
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

    pub(super) fn lock_file(&self) -> PathBuf {
        self.workspace_root.join("Cargo.lock")
    }

    pub(super) fn has_test_named(&self, wanted: &str) -> bool {
        self.tests.iter().any(|(name, _)| name == wanted)
    }

    /// The binary that is the server.
    pub(super) fn server(&self, wanted: Option<&str>) -> Result<&Binary, Error> {
        let all = self.binaries.iter().map(|binary| binary.name.clone()).collect();
        match (wanted, &self.binaries[..]) {
            (_, []) => Err(Error::NoBinary),
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::SeveralBinaries(all)),
            (Some(name), binaries) => {
                let found = binaries.iter().find(|binary| binary.name == name);
                found.ok_or(Error::NoSuchBinary { wanted: name.to_owned(), all })
            }
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
