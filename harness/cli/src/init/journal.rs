//! Changes to files that can all be taken back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mcp_verdict::__cli::write_atomically;

#[derive(Default)]
pub(super) struct Journal(Vec<(PathBuf, Before)>);

enum Before {
    File(Vec<u8>),
    NoFile,
    NoFolder,
}

impl Journal {
    /// Notes how a file is now, before something else changes it.
    pub(super) fn remember(&mut self, path: &Path) -> Result<(), String> {
        let before = match fs::read(path) {
            Ok(bytes) => Before::File(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Before::NoFile,
            Err(error) => return Err(format!("cannot read {}: {error}", path.display())),
        };
        self.0.push((path.to_owned(), before));
        Ok(())
    }

    pub(super) fn write(&mut self, path: &Path, text: &str) -> Result<(), String> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if let Some(folder) = folder.filter(|folder| !folder.exists()) {
            fs::create_dir(folder)
                .map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
            self.0.push((folder.to_owned(), Before::NoFolder));
        }
        self.remember(path)?;
        write_atomically(path, text)
    }

    /// Puts back all that it can, and says what it could not.
    pub(super) fn undo(self) -> Result<(), String> {
        let mut errors = Vec::new();
        for (path, before) in self.0.into_iter().rev() {
            let cannot_remove = |error| format!("cannot remove {}: {error}", path.display());
            let restored = match before {
                Before::File(bytes) if fs::read(&path).is_ok_and(|now| now == bytes) => Ok(()),
                Before::File(bytes) => write_atomically(&path, bytes),
                _ if !path.exists() => Ok(()),
                Before::NoFile => fs::remove_file(&path).map_err(cannot_remove),
                Before::NoFolder => fs::remove_dir(&path).map_err(cannot_remove),
            };
            errors.extend(restored.err());
        }
        if errors.is_empty() { Ok(()) } else { Err(errors.join("; ")) }
    }
}
