//! Writing a file whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

/// A file that could not be written.
#[derive(Debug, Clone, PartialEq)]
pub struct WriteError {
    pub(crate) path: PathBuf,
    pub(crate) cause: String,
}

impl WriteError {
    fn new(path: &Path, error: &io::Error) -> Self {
        Self { path: path.to_owned(), cause: error.to_string() }
    }
}

/// Replaces the file in one step, so that a crash leaves the old one or the new one, whole.
pub fn write_atomically(path: &Path, text: impl AsRef<[u8]>) -> Result<(), WriteError> {
    let write = || {
        // Renaming would replace a link or a device such as /dev/stdout rather than write to it.
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, &text);
        }
        let (target, draft) = target_and_draft(path);
        let written = fs::write(&draft, &text)
            .and_then(|()| {
                existing
                    .map_or(Ok(()), |existing| fs::set_permissions(&draft, existing.permissions()))
            })
            .and_then(|()| fs::rename(&draft, &target));
        written.inspect_err(|_| drop(fs::remove_file(&draft)))
    };
    write().map_err(|error| WriteError::new(path, &error))
}

/// Whether the file could be written now. It is left as it is.
pub(crate) fn check_writable(path: &Path) -> Result<(), WriteError> {
    let checked = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => Ok(()),
        _ => {
            let (_, draft) = target_and_draft(path);
            fs::write(&draft, "").and_then(|()| fs::remove_file(&draft))
        }
    };
    checked.map_err(|error| WriteError::new(path, &error))
}

fn target_and_draft(path: &Path) -> (PathBuf, PathBuf) {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = target.with_extension(format!("{}.tmp", process::id()));
    (target, draft)
}
