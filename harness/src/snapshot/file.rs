//! Writing a file whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, process};

/// A file that could not be written.
#[derive(Debug, Clone, PartialEq)]
pub struct WriteError {
    pub(crate) path: PathBuf,
    pub(crate) cause: String,
}

/// Replaces the file in one step, so that a crash leaves the old one or the new one, whole.
pub fn write_atomically(path: &Path, text: impl AsRef<[u8]>) -> Result<(), WriteError> {
    let write = || {
        // Renaming would replace a link or a device such as /dev/stdout rather than write to it.
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, &text);
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let draft = target.with_extension(format!("{}.tmp", process::id()));
        let written = fs::write(&draft, &text)
            .and_then(|()| {
                existing
                    .map_or(Ok(()), |existing| fs::set_permissions(&draft, existing.permissions()))
            })
            .and_then(|()| fs::rename(&draft, &target));
        written.inspect_err(|_| drop(fs::remove_file(&draft)))
    };
    write().map_err(|error| WriteError { path: path.to_owned(), cause: error.to_string() })
}
