//! The folder of the user's project.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

/// The repository that the working folder is in, or else that folder. A home folder that is kept in git is no project.
pub(crate) fn root() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let here = fs::canonicalize(".").unwrap_or_default();
        let home = env::home_dir().and_then(|home| fs::canonicalize(home).ok());
        let is_root =
            |folder: &&Path| folder.join(".git").exists() && home.as_deref() != Some(folder);
        here.ancestors().find(is_root).unwrap_or(&here).to_owned()
    });
    &ROOT
}
