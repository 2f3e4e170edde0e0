//! Where the crates of mcp-verdict come from. They are not published yet.

use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, InlineTable, Item};

use super::MANIFEST;
use super::error::Error;
use crate::args::InitArgs;

pub(super) const HARNESS: Crate = Crate { name: "mcp-verdict", folder: "harness" };
pub(super) const BUILD_SUPPORT: Crate =
    Crate { name: "mcp-verdict-build", folder: "build-support" };

#[derive(Clone, Copy)]
pub(super) struct Crate {
    pub(super) name: &'static str,
    folder: &'static str,
}

pub(super) enum Source {
    /// The keys of a dependency on a git repository or a registry.
    Remote(InlineTable),
    /// A checkout. Unless absolute, it is relative to the server's package.
    Checkout(PathBuf),
}

impl Source {
    /// A package that depends on mcp-verdict already keeps its source, since two copies would not fit together.
    pub(super) fn choose(
        args: &InitArgs,
        manifest: &str,
        workspace_root: &Path,
    ) -> Result<Self, Error> {
        if let Some(entry) = declared(manifest, &["dev-dependencies"]) {
            if entry.get("workspace").is_none() {
                return Ok(Self::of_entry(&entry, Path::new("")));
            }
            let root = fs::read_to_string(workspace_root.join(MANIFEST)).unwrap_or_default();
            if let Some(entry) = declared(&root, &["workspace", "dependencies"]) {
                let here = std::env::current_dir().unwrap_or_default();
                let depth = here.strip_prefix(workspace_root).map(|below| below.iter().count());
                let root = depth
                    .map_or_else(|_| workspace_root.to_owned(), |depth| "../".repeat(depth).into());
                return Ok(Self::of_entry(&entry, &root));
            }
        }
        if let Some(url) = &args.git {
            return Ok(Self::Remote(InlineTable::from_iter([("git", url.as_str())])));
        }
        let checkout = args.path.clone().or_else(own_checkout);
        let checkout = checkout.ok_or(Error::NoSource)?;
        let folder = BUILD_SUPPORT.folder;
        if !checkout.join(folder).join(MANIFEST).is_file() {
            return Err(Error::NotACheckout(checkout));
        }
        Ok(Self::Checkout(checkout))
    }

    fn of_entry(entry: &Item, relative_to: &Path) -> Self {
        if let Some(path) = entry.get("path").and_then(Item::as_str) {
            return Self::Checkout(
                relative_to.join(Path::new(path).parent().unwrap_or(Path::new(""))),
            );
        }
        let mut keys = InlineTable::from_iter(entry.as_str().map(|version| ("version", version)));
        for key in ["git", "branch", "tag", "rev", "version", "registry"] {
            keys.extend(entry.get(key).and_then(Item::as_str).map(|text| (key, text)));
        }
        Self::Remote(keys)
    }

    /// The dependency on one crate, for a manifest from which `to_package` leads to the server's.
    pub(super) fn dependency(&self, wanted: Crate, to_package: &str) -> InlineTable {
        match self {
            Self::Remote(keys) => keys.clone(),
            Self::Checkout(root) => {
                let path = Path::new(to_package).join(root).join(wanted.folder);
                InlineTable::from_iter([("path", path.to_string_lossy().as_ref())])
            }
        }
    }
}

/// The dependency on the harness in the table that `keys` lead to.
fn declared(manifest: &str, keys: &[&str]) -> Option<Item> {
    let manifest: DocumentMut = manifest.parse().ok()?;
    keys.iter()
        .try_fold(manifest.as_item(), |table, key| table.get(key))?
        .get(HARNESS.name)
        .cloned()
}

/// The checkout that this program was built from, unless that is a copy which cargo made and may delete.
fn own_checkout() -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2)?;
    (root.join("harness/cli").is_dir() && !root.join(".cargo-ok").exists()).then(|| root.to_owned())
}
