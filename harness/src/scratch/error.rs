//! Why a scratch folder, or something in it, could not be made.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FolderError {
    Outside(PathBuf),
    /// A link in the folder to copy, which would lead out of the copy.
    LinkOut(PathBuf),
    /// It is in the user's own folder already.
    NotOurs(PathBuf),
    Io(PathBuf, String),
}

impl FolderError {
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.to_owned(), error.to_string())
    }
}
