//! Changes to files that can all be taken back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use mcp_verdict::__cli::write_atomically;

use super::error::Error;

#[derive(Default)]
pub(super) struct Journal(Vec<(PathBuf, Before)>);

enum Before {
    File(Vec<u8>),
    NoFile,
    NoFolder,
}

impl Journal {
    /// Notes how a file is now, before something else changes it.
    pub(super) fn remember(&mut self, path: &Path) -> Result<(), Error> {
        let before = match fs::read(path) {
            Ok(bytes) => Before::File(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Before::NoFile,
            Err(error) => return Err(Error::Io("read", path.to_owned(), error)),
        };
        self.0.push((path.to_owned(), before));
        Ok(())
    }

    pub(super) fn write(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if let Some(folder) = folder.filter(|folder| !folder.exists()) {
            fs::create_dir(folder)
                .map_err(|error| Error::Io("create", folder.to_owned(), error))?;
            self.0.push((folder.to_owned(), Before::NoFolder));
        }
        self.remember(path)?;
        Ok(write_atomically(path, text)?)
    }

    /// Puts back all that it can, and says what it could not.
    pub(super) fn undo(self) -> Vec<Error> {
        let mut errors = Vec::new();
        for (path, before) in self.0.into_iter().rev() {
            let cannot_remove = |error| Error::Io("remove", path.clone(), error);
            let restored = match before {
                Before::File(bytes) if fs::read(&path).is_ok_and(|now| now == bytes) => Ok(()),
                Before::File(bytes) => write_atomically(&path, bytes).map_err(Error::Write),
                _ if !path.exists() => Ok(()),
                Before::NoFile => fs::remove_file(&path).map_err(cannot_remove),
                Before::NoFolder => fs::remove_dir(&path).map_err(cannot_remove),
            };
            errors.extend(restored.err());
        }
        errors
    }
}
