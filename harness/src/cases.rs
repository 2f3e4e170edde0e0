//! The table that `build.rs` generates, and where the files that it came from are now.

use std::env;
use std::path::{Path, PathBuf};

use mcp_verdict_core::plan::table::Table;

/// The planned cases of one server, and the way to its settings. [`cases!`](crate::cases) defines one as `CASES`.
#[derive(Clone, Copy)]
pub struct Cases {
    #[doc(hidden)]
    pub table: &'static Table,
    /// The folder of the crate that holds the table, when it was built.
    #[doc(hidden)]
    pub built_in: &'static str,
}

impl Cases {
    /// Where `tools.json` is now, for a test that was built in the package `test_built_in`.
    ///
    /// A nextest archive runs in another folder than it was built in, so the way to the file is taken
    /// from the test's own package.
    pub(crate) fn tools_path(self, test_built_in: &Path) -> PathBuf {
        let mut path = PathBuf::new();
        let mut below = Path::new(self.built_in);
        for ancestor in test_built_in.ancestors() {
            if let Ok(rest) = below.strip_prefix(ancestor) {
                below = rest;
                break;
            }
            path.push("..");
        }
        path.extend([below, Path::new(self.table.tools_path)]);
        let package = package_under_nextest().unwrap_or_else(|| test_built_in.to_owned());
        if env::current_dir().is_ok_and(|folder| folder == package) {
            path
        } else {
            package.join(path)
        }
    }

    /// The same for a test that does not know where it was built. That is the cases' crate or a folder above it.
    pub(crate) fn find_tools_path(self) -> PathBuf {
        let built_in = Path::new(self.built_in);
        let as_built = built_in.join(self.table.tools_path);
        let Some(package) =
            package_under_nextest().filter(|package| !built_in.starts_with(package))
        else {
            return as_built;
        };
        let moved = built_in.ancestors().map(|folder| package.join(self.tools_path(folder)));
        moved.chain([as_built.clone()]).find(|path| path.exists()).unwrap_or(as_built)
    }
}

pub(crate) fn is_under_nextest() -> bool {
    env::var_os("NEXTEST").is_some()
}

fn package_under_nextest() -> Option<PathBuf> {
    if is_under_nextest() { env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from) } else { None }
}
