//! The scratch folder: a temporary one for each connection, or one that the user owns.

mod command;
mod confine;
mod error;
mod launchers;
mod leftovers;
pub(crate) mod samples;
mod seed;
mod temp_root;
mod unique;

use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::{fs, io};

use mcp_verdict_core::recipes::{ScratchSettings, stays_inside};

pub(crate) use self::command::CommandSpec;
pub(crate) use self::confine::{can_confine, confined};
pub(crate) use self::error::FolderError;
use self::temp_root::TempRoot;
pub(crate) use self::unique::{has_unique_word, unique_word, unique_word_places, unique_words_in};
use crate::sync::lock;

/// Some servers name their data after its folder, so the name is the same in every run.
const NAME: &str = "scratch";

/// Hands a scratch folder to each connection.
pub(crate) struct ScratchFolders {
    pub(crate) settings: ScratchSettings,
    temp_root: Mutex<Option<Arc<TempRoot>>>,
    /// How many temporary folders have been made.
    opened: AtomicUsize,
    /// The user's folder, while any connection is in it.
    shared: Mutex<Weak<Scratch>>,
}

/// How `[scratch]` changes what a server's process can find and do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) moves_folder: bool,
    pub(crate) moves_home: bool,
    pub(crate) is_confined: bool,
}

impl Limits {
    pub(crate) fn of(settings: &ScratchSettings) -> Self {
        let is_confined = settings.is_confined && can_confine();
        Self {
            moves_folder: !settings.keeps_working_folder,
            moves_home: settings.is_home,
            is_confined,
        }
    }
}

/// Dropping it removes what we made.
pub(crate) struct Scratch {
    path: PathBuf,
    settings: ScratchSettings,
    /// `None` in the user's folder.
    temp_root: Option<Arc<TempRoot>>,
    /// In the user's folder, what we have put there, each folder before its contents.
    made: Mutex<Vec<PathBuf>>,
}

impl ScratchFolders {
    pub(crate) fn new(settings: ScratchSettings) -> Self {
        Self {
            settings,
            temp_root: Mutex::default(),
            opened: AtomicUsize::new(0),
            shared: Mutex::default(),
        }
    }

    pub(crate) fn are_temporary(&self) -> bool {
        self.settings.folder.is_none()
    }

    pub(crate) fn lasting_name(&self) -> Option<&'static str> {
        self.are_temporary().then_some(NAME)
    }

    /// The relative paths of the first files in a temporary folder, from `copy`.
    pub(crate) fn copied_files(&self) -> Vec<String> {
        self.settings
            .copy
            .as_deref()
            .filter(|_| self.are_temporary())
            .map(seed::files)
            .unwrap_or_default()
    }

    pub(crate) fn open(&self) -> Result<Arc<Scratch>, FolderError> {
        let Some(folder) = &self.settings.folder else { return self.temporary() };
        let mut shared = lock(&self.shared);
        if let Some(scratch) = shared.upgrade() {
            return Ok(scratch);
        }
        // On Windows, a canonical path has a prefix that few servers take.
        let resolve = if cfg!(windows) { path::absolute } else { fs::canonicalize };
        let path = fs::read_dir(folder).and_then(|_| resolve(folder));
        let scratch = self.filled(path.map_err(FolderError::at(folder))?, None)?;
        *shared = Arc::downgrade(&scratch);
        Ok(scratch)
    }

    fn temporary(&self) -> Result<Arc<Scratch>, FolderError> {
        let temp_root = match &mut *lock(&self.temp_root) {
            Some(temp_root) => Arc::clone(temp_root),
            none => Arc::clone(none.insert(Arc::new(TempRoot::new()?))),
        };
        let path = temp_root
            .folder()
            .join(self.opened.fetch_add(1, Ordering::Relaxed).to_string())
            .join(NAME);
        fs::create_dir_all(&path).map_err(FolderError::at(&path))?;
        self.filled(path, Some(temp_root))
    }

    fn filled(
        &self,
        path: PathBuf,
        temp_root: Option<Arc<TempRoot>>,
    ) -> Result<Arc<Scratch>, FolderError> {
        let scratch =
            Scratch { path, settings: self.settings.clone(), temp_root, made: Mutex::default() };
        if let Some(source) = &self.settings.copy {
            seed::copy(source, &scratch)?;
        }
        Ok(Arc::new(scratch))
    }
}

impl Scratch {
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// All that the server may write to. `None` if it is not confined.
    pub(crate) fn writable(&self) -> Option<Vec<PathBuf>> {
        let paths = self.settings.writable.iter().chain([&self.path]);
        (self.settings.is_confined && can_confine()).then(|| paths.cloned().collect())
    }

    pub(crate) fn make_folder(&self, path: &Path) -> Result<(), FolderError> {
        self.reach(self.relative(path)?, path).map(drop)
    }

    pub(crate) fn make_file(&self, path: &Path, contents: &[u8]) -> Result<(), FolderError> {
        self.make(path, |place| io::Write::write_all(&mut fs::File::create_new(place)?, contents))
    }

    /// Has `create` make an entry where none is. One that is there gives way, unless it is the user's.
    fn make(
        &self,
        path: &Path,
        create: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<(), FolderError> {
        let relative = self.relative(path)?;
        let folder = self.reach(relative.parent().unwrap_or(relative), path)?;
        let place = folder.join(relative.file_name().unwrap_or_default());
        let mut made = lock(&self.made);
        if place.symlink_metadata().is_ok() {
            if self.temp_root.is_none() && !made.contains(&place) && !leftovers::is_ours(&place) {
                return Err(FolderError::NotOurs(path.to_owned()));
            }
            fs::remove_file(&place).map_err(FolderError::at(path))?;
        }
        create(&place).map_err(FolderError::at(path))?;
        if self.temp_root.is_none() {
            leftovers::note(&place);
            made.push(place);
        }
        Ok(())
    }

    fn relative<'p>(&self, path: &'p Path) -> Result<&'p Path, FolderError> {
        Some(path.strip_prefix(&self.path).unwrap_or(path))
            .filter(|relative| stays_inside(relative))
            .ok_or_else(|| FolderError::Outside(path.to_owned()))
    }

    /// Goes down to a folder, makes those on the way that are missing, and follows no link out.
    fn reach(&self, relative: &Path, asked_for: &Path) -> Result<PathBuf, FolderError> {
        let mut place = self.path.clone();
        // The server may have put a link in the place of the folder itself.
        if place.is_symlink() {
            return Err(FolderError::Outside(asked_for.to_owned()));
        }
        for step in relative.components() {
            place.push(step);
            if place.is_symlink() {
                place = fs::canonicalize(&place)
                    .ok()
                    .filter(|target| target.starts_with(&self.path))
                    .ok_or_else(|| FolderError::Outside(asked_for.to_owned()))?;
            }
            match fs::create_dir(&place) {
                Ok(()) => lock(&self.made).extend(self.temp_root.is_none().then(|| place.clone())),
                Err(_) if place.is_dir() => {}
                Err(error) => return Err(FolderError::at(asked_for)(error)),
            }
        }
        Ok(place)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.temp_root.is_some() {
            let _ = self.path.parent().map(fs::remove_dir_all);
        }
        for place in lock(&self.made).iter().rev() {
            let mut above = place.ancestors().skip(1).take_while(|up| up.starts_with(&self.path));
            // A folder stays unless it is empty, since a tool may have moved the user's data into it.
            if !above.any(Path::is_symlink) {
                let _ = fs::remove_dir(place).or_else(|_| fs::remove_file(place));
            }
            leftovers::forget(place);
        }
    }
}
