//! The scratch folder: a temporary one for each connection, or one that the user owns.

mod command;
mod coverage;
mod environment;
mod error;
mod launchers;
mod leftovers;
mod named_paths;
pub(crate) mod samples;
mod seed;
mod temp_root;

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::SystemTime;
use std::{fs, io};

use mcp_verdict_core::recipes::{State, stays_inside};
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::scratch::ScratchSettings;

pub(crate) use self::command::{Bounds, CommandSpec, Start, with_words, words};
use self::coverage::Coverage;
pub(crate) use self::error::FolderError;
pub(crate) use self::launchers::is_offline_launcher;
use self::temp_root::TempRoot;
use crate::backend::{self, Backend};
use crate::sync::lock;

/// Some servers name their data after its folder, so the name is the same in every run.
const NAME: &str = "scratch";

/// Hands a scratch folder to each connection.
pub(crate) struct ScratchFolders {
    pub(crate) settings: ScratchSettings,
    temp_root: Mutex<Option<Arc<TempRoot>>>,
    /// How many temporary folders have been made.
    opened: AtomicUsize,
    /// Whether the next servers are to get another date and a longer path, to show what depends on those.
    pub(crate) is_elsewhere: AtomicBool,
    /// The user's folder, while any connection is in it.
    shared: Mutex<Weak<Scratch>>,
    /// It has what the stand-in backend answers as a server starts.
    state: Arc<State>,
    /// The text of each file that a temporary folder starts with, by its name. `learn` changes them.
    pub(crate) start_files: Mutex<BTreeMap<String, String>>,
}

/// Dropping it removes what we made.
pub(crate) struct Scratch {
    path: PathBuf,
    settings: ScratchSettings,
    /// A temporary folder that holds the coverage, and the scratch folder unless that is the user's.
    holder: PathBuf,
    is_elsewhere: bool,
    coverage: Coverage,
    state: Arc<State>,
    backend: OnceLock<Backend>,
    _temp_root: Arc<TempRoot>,
    /// In the user's folder, what we have put there, each folder before its contents.
    made: Mutex<Vec<PathBuf>>,
}

/// What `learn` can change about new folders: whether they are elsewhere, and how many files they start with.
#[derive(PartialEq)]
pub(crate) struct FolderKind(bool, usize);

impl ScratchFolders {
    pub(crate) fn kind(&self) -> FolderKind {
        FolderKind(self.is_elsewhere.load(Ordering::Relaxed), lock(&self.start_files).len())
    }

    pub(crate) fn new(settings: &RunSettings) -> Self {
        Self {
            settings: settings.scratch.clone(),
            state: Arc::new(settings.state.clone()),
            start_files: Mutex::new(
                [&settings.state.learned, &settings.state.own]
                    .into_iter()
                    .flat_map(|file| file.start_files.clone())
                    .collect(),
            ),
            temp_root: Mutex::default(),
            opened: AtomicUsize::new(0),
            is_elsewhere: AtomicBool::new(false),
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
        let Some(folder) = &self.settings.folder else { return self.filled(None) };
        let mut shared = lock(&self.shared);
        if let Some(scratch) = shared.upgrade() {
            return Ok(scratch);
        }
        // On Windows, a canonical path has a prefix that few servers take.
        let resolve = if cfg!(windows) { path::absolute } else { fs::canonicalize };
        let path = fs::read_dir(folder).and_then(|_| resolve(folder));
        let scratch = self.filled(Some(path.map_err(FolderError::at(folder))?))?;
        *shared = Arc::downgrade(&scratch);
        Ok(scratch)
    }

    fn filled(&self, users_folder: Option<PathBuf>) -> Result<Arc<Scratch>, FolderError> {
        let temp_root = match &mut *lock(&self.temp_root) {
            Some(temp_root) => Arc::clone(temp_root),
            none => Arc::clone(none.insert(Arc::new(TempRoot::new()?))),
        };
        let (is_elsewhere, nth) = (
            self.is_elsewhere.load(Ordering::Relaxed),
            self.opened.fetch_add(1, Ordering::Relaxed),
        );
        let holder =
            temp_root.folder().join(format!("{nth}{}", if is_elsewhere { "-other" } else { "" }));
        let path = users_folder.unwrap_or_else(|| holder.join(NAME));
        fs::create_dir_all(&path).map_err(FolderError::at(&path))?;
        let scratch = Scratch {
            path,
            settings: self.settings.clone(),
            coverage: Coverage::new(holder.join("coverage")),
            holder,
            state: Arc::clone(&self.state),
            backend: OnceLock::new(),
            is_elsewhere,
            _temp_root: temp_root,
            made: Mutex::default(),
        };
        for (name, text) in lock(&self.start_files).iter().filter(|_| self.are_temporary()) {
            scratch.make_file(Path::new(name), text.as_bytes())?;
        }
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

    /// The stand-in backend of the server that lives here, if it has one.
    pub(crate) fn backend(&self) -> Option<&Backend> {
        self.backend.get()
    }

    fn start_backend(&self) -> Result<&Backend, FolderError> {
        if let Some(backend) = self.backend() {
            return Ok(backend);
        }
        let started = Backend::start(&self.state)
            .map_err(FolderError::at(Path::new(backend::PLACEHOLDER)))?;
        Ok(self.backend.get_or_init(|| started))
    }

    /// What a confined server may write to.
    pub(crate) fn own_folders(&self) -> Vec<PathBuf> {
        [&self.path, &self.coverage.folder]
            .into_iter()
            .filter(|path| path.exists())
            .cloned()
            .collect()
    }

    /// The size and the time of change of its first files.
    pub(crate) fn last_changes(&self) -> Vec<(u64, Option<SystemTime>)> {
        let files = seed::all_files(&self.path)
            .into_iter()
            .filter_map(|file| fs::metadata(self.path.join(file)).ok());
        files.map(|file| (file.len(), file.modified().ok())).collect()
    }

    fn is_users(&self) -> bool {
        self.settings.folder.is_some()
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
            if self.is_users() && !made.contains(&place) && !leftovers::is_ours(&place) {
                return Err(FolderError::NotOurs(path.to_owned()));
            }
            fs::remove_file(&place).map_err(FolderError::at(path))?;
        }
        create(&place).map_err(FolderError::at(path))?;
        if self.is_users() {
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
                Ok(()) => lock(&self.made).extend(self.is_users().then(|| place.clone())),
                Err(_) if place.is_dir() => {}
                Err(error) => return Err(FolderError::at(asked_for)(error)),
            }
        }
        Ok(place)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.coverage.deliver();
        if !self.is_users() {
            coverage::deliver_unrouted(&self.path, self.settings.copy.as_deref());
        }
        let _ = fs::remove_dir_all(&self.holder);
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
