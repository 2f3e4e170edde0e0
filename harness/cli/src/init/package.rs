//! What cargo knows about the crate in the current folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

pub(super) struct Package {
    pub(super) name: String,
    pub(super) build_script: Option<PathBuf>,
    binaries: Vec<Binary>,
}

pub(super) struct Binary {
    pub(super) name: String,
    pub(super) required_features: Vec<String>,
}

impl Package {
    pub(super) fn of_current_folder() -> Result<Self, String> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        let output = cargo
            .args(["metadata", "--no-deps", "--format-version=1"])
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        let metadata: Value = serde_json::from_slice(&output.stdout).map_err(|_| {
            format!("cargo cannot read this crate:\n{}", String::from_utf8_lossy(&output.stderr))
        })?;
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
        let folder = env::current_dir().unwrap_or_default();
        let relative = |path: String| {
            Path::new(&path)
                .strip_prefix(&folder)
                .map_or_else(|_| PathBuf::from(&path), Path::to_owned)
        };
        let binary = |target: &Value| Binary {
            name: text(&target["name"]),
            required_features: list(&target["required-features"]).iter().map(text).collect(),
        };
        Ok(Self {
            name: text(&package["name"]),
            build_script: targets("custom-build")
                .next()
                .map(|target| relative(text(&target["src_path"]))),
            binaries: targets("bin").map(binary).collect(),
        })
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
