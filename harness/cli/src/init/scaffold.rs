//! The files that `init` creates, and their names.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use toml_edit::{Array, InlineTable};

use super::error::Error;
use super::features::{Adjustments, CrateId};
use super::package::{Binary, Package};
use super::settings::CAPABILITIES;
use super::source::{BUILD_SUPPORT, HARNESS, Source};

/// In a workspace the new crate becomes a member, so all that it compiles is behind this feature.
pub(super) const FEATURE: &str = "cases";
pub(super) const BUILD_SCRIPT: &str = "\
fn main() {
    #[cfg(feature = \"cases\")]
    mcp_verdict_build::generate(\"tools.json\");
}
";
pub(super) const LIBRARY: &str = "\
//! The cases that build.rs plans from tools.json.

#[cfg(feature = \"cases\")]
mcp_verdict::cases!();
";
/// `cargo package` strips the test's dependencies. It leaves out a target that starts in the new crate's folder.
pub(super) const TEST_ROOT: &str = "test.rs";
const WHY_ADDED: &str = "# The server's features, so that cargo compiles mcp-verdict once. Safe to delete, here and in `cases`.\n";
/// What a folder may hold already and still be ours.
const DATA_FILES: [&str; 5] =
    ["tools.json", "verdict.plan", "verdict.toml", "verdict.learned.toml", "verdict.replies"];

pub(super) struct Layout {
    pub(super) folder: PathBuf,
    pub(super) crate_name: String,
    /// The name of the test target.
    pub(super) test: String,
}

impl Layout {
    /// The first server of a package gets `verdict/`, and each other one a folder with its name.
    pub(super) fn new(package: &Package, server: &Binary) -> Result<Self, Error> {
        let name = if package.has_test_for(None) {
            format!("verdict-{}", server.name)
        } else {
            "verdict".to_owned()
        };
        let layout = Self {
            crate_name: format!("{}-{name}", package.name),
            test: name.replace('-', "_"),
            folder: name.into(),
        };
        if layout.test_file().exists() {
            return Err(Error::FileInTheWay(layout.test_file()));
        }
        if package.has_test_named(&layout.test) {
            return Err(Error::TestInTheWay(layout.test));
        }
        let mut entries = fs::read_dir(&layout.folder).into_iter().flatten().flatten();
        if layout.folder.is_file()
            || entries.any(|entry| !DATA_FILES.iter().any(|ours| entry.file_name() == *ours))
        {
            return Err(Error::FolderInTheWay(layout.folder));
        }
        Ok(layout)
    }

    pub(super) fn test_file(&self) -> PathBuf {
        format!("tests/{}.rs", self.test).into()
    }
}

pub(super) fn manifest(layout: &Layout, source: &Source, adjustments: &Adjustments) -> String {
    let Adjustments { drops_defaults, added } = adjustments;
    let [harness, build_support] = [HARNESS, BUILD_SUPPORT].map(|wanted| {
        let mut entry = source.dependency(wanted, "..");
        if *drops_defaults && wanted.name == BUILD_SUPPORT.name {
            entry.insert("default-features", false.into());
        }
        entry.insert("optional", true.into());
        format!("{} = {entry}", wanted.name)
    });
    let mut enabled = Array::from_iter(["dep:mcp-verdict", "dep:mcp-verdict-build"]);
    let mut added_lines = if added.is_empty() { "" } else { WHY_ADDED }.to_owned();
    for (id, features) in added {
        let has_namesake = added.keys().any(|other| other.name == id.name && other != id);
        let (key, entry) = build_dependency(id, features, has_namesake);
        enabled.push(format!("dep:{key}"));
        added_lines += &format!("{key} = {entry}\n");
    }
    format!(
        r#"# Only the tests depend on this crate, and only they turn on its feature.
[package]
name = "{}"
version = "0.0.0"
edition = "2021"
publish = false

[lib]
path = "lib.rs"
test = false
doctest = false
doc = false

[features]
{FEATURE} = {enabled}

[dependencies]
{harness}

[build-dependencies]
{build_support}
{added_lines}"#,
        layout.crate_name
    )
}

/// Its key and its entry. Two versions of one crate need different keys.
fn build_dependency(
    CrateId { name, version, .. }: &CrateId,
    features: &BTreeSet<String>,
    has_namesake: bool,
) -> (String, InlineTable) {
    let mut key = name.clone();
    let mut entry = InlineTable::from_iter([("version", version)]);
    if has_namesake {
        key = format!("{name}-{}", version.replace('.', "_"));
        entry.insert("package", name.into());
    }
    if !features.contains("default") {
        entry.insert("default-features", false.into());
    }
    let named = Array::from_iter(features.iter().filter(|feature| *feature != "default"));
    if !named.is_empty() {
        entry.insert("features", named.into());
    }
    entry.insert("optional", true.into());
    (key, entry)
}

pub(super) fn settings() -> String {
    format!("{CAPABILITIES}\n[lint]\n# Lint errors fail the test `verdict::lint`.\ntest = true\n")
}

pub(super) fn test(layout: &Layout, binary: &str, arguments: &[String]) -> String {
    let (folder, cases) = (layout.folder.display(), layout.crate_name.replace('-', "_"));
    let module = &layout.test;
    let mutable = if arguments.is_empty() { "" } else { "mut " };
    let arguments: String =
        arguments.iter().map(|word| format!("    command.arg({word:?});\n")).collect();
    format!(
        r#"//! One test per rule in the schemas of {folder}/tools.json.
//! `MCP_VERDICT=overwrite cargo test` updates that file, and `MCP_VERDICT=learn` finds working calls too.
//! A `#[test]` in this file never runs: put your own tests in another file of tests/.

use std::process::Command;

/// The server under test. Your own tests get it with `mod {module};`.
pub fn server() -> mcp_verdict::Server {{
    let built = env!("CARGO_BIN_EXE_{binary}");
    // A nextest archive has the binary in another place.
    let moved = std::env::var("NEXTEST_BIN_EXE_{binary}");
    let {mutable}command = Command::new(moved.as_deref().unwrap_or(built));
{arguments}    mcp_verdict::Server::stdio(command)
}}

mcp_verdict::main!({cases}::CASES, server());
"#
    )
}

pub(super) fn test_root(layout: &Layout) -> String {
    format!(
        "// The test starts in this folder, so that `cargo package` leaves it out.\n\
         #[path = \"../tests/{}.rs\"]\nmod verdict;\nuse verdict::main;\n",
        layout.test
    )
}
