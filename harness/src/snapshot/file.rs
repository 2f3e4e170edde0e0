//! Writing a file whole or not at all.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io, process};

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

/// Removes the drafts of the stored files that a killed run has left beside a tool list.
pub(crate) fn remove_stale_drafts(tools_path: &Path) {
    let is_stale = |entry: &fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (stem, writer) = name.strip_suffix(".tmp")?.rsplit_once('.')?;
        let is_ours =
            ["verdict", "verdict.learned"].contains(&stem) || tools_path.file_stem()? == stem;
        // Only Linux tells cheaply whether the writer lives. Elsewhere, a live one renames its draft at once.
        let has_ended = match cfg!(target_os = "linux") {
            true => !Path::new("/proc").join(writer).exists(),
            false => {
                entry.metadata().ok()?.modified().ok()?.elapsed().ok()? > Duration::from_secs(2)
            }
        };
        Some(is_ours && writer.parse::<u32>().is_ok() && has_ended)
    };
    for entry in fs::read_dir(Path::new(".").join(tools_path).with_file_name(""))
        .into_iter()
        .flatten()
        .flatten()
    {
        if is_stale(&entry) == Some(true) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "cannot write {}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for WriteError {}
