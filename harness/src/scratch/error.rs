//! Why a scratch folder, or something in it, could not be made.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use mcp_verdict_core::text::excerpt;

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

impl fmt::Display for FolderError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Outside(path) | Self::LinkOut(path) | Self::NotOurs(path) | Self::Io(path, _)) =
            self;
        let path = excerpt(&path.to_string_lossy(), 600);
        match self {
            Self::Outside(_) => write!(out, "the path `{path}` leaves the scratch folder"),
            Self::LinkOut(_) => write!(out, "the link `{path}` leads out of the folder to `copy`"),
            Self::NotOurs(_) => {
                write!(out, "`{path}` is there already, and is not ours to replace")
            }
            Self::Io(_, cause) => write!(out, "`{path}`: {cause}"),
        }
    }
}
