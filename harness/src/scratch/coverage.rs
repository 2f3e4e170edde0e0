//! Getting a server's coverage out of its scratch folder. Files are added at their destination, and none is replaced.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use crate::sync::lock;
use crate::unique::unique_word;

/// The variables that say where coverage goes, and whether each names a folder and not a file.
pub(super) const VARIABLES: [(&str, bool); 4] = [
    ("COVERAGE_FILE", false),
    ("GOCOVERDIR", true),
    ("LLVM_PROFILE_FILE", false),
    ("NODE_V8_COVERAGE", true),
];

pub(super) struct Coverage {
    /// It is beside the scratch folder, so that no tool sees it.
    pub(super) folder: PathBuf,
    /// Each folder below that one, with where its files go, and whether their names are unique already.
    routes: Mutex<Vec<(PathBuf, PathBuf, bool)>>,
}

impl Coverage {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, routes: Mutex::default() }
    }

    /// The value that the server gets for one of [`VARIABLES`].
    pub(super) fn redirect(&self, name: &str, is_folder: bool, value: &OsStr) -> Option<OsString> {
        let (wanted, ours) = (path::absolute(value).ok()?, self.folder.join(name));
        fs::create_dir_all(&ours).ok()?;
        let (destination, given) = match is_folder {
            true => (&*wanted, ours.clone()),
            false => (wanted.parent()?, ours.join(wanted.file_name()?)),
        };
        let route = (ours, destination.to_owned(), is_folder);
        let mut routes = lock(&self.routes);
        if !routes.contains(&route) {
            routes.push(route);
        }
        Some(given.into())
    }

    pub(super) fn deliver(&self) {
        for (from, to, are_unique) in lock(&self.routes).iter() {
            copy_files(from, to, *are_unique, |_| true);
        }
    }
}

/// With no variable set, coverage.py and LLVM write to the working folder, which would have been ours.
pub(super) fn deliver_unrouted(scratch: &Path, seed: Option<&Path>) {
    copy_files(scratch, Path::new("."), false, |name| {
        let is_coverage = name == ".coverage"
            || name.starts_with(".coverage.")
            || name.starts_with("default") && name.ends_with(".profraw");
        is_coverage && seed.is_none_or(|seed| !seed.join(name).exists())
    });
}

/// Each start of the server may write the same name. `coverage combine` and `llvm-profdata merge` take them all.
fn copy_files(from: &Path, to: &Path, are_unique: bool, is_wanted: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !is_wanted(&name) || !entry.file_type().is_ok_and(|kind| kind.is_file()) {
            continue;
        }
        let name = match name.strip_suffix(".profraw") {
            _ if are_unique => name,
            Some(stem) => format!("{stem}-{}.profraw", unique_word()),
            None => format!("{name}.{}", unique_word()),
        };
        let _ = fs::create_dir_all(to).and_then(|()| {
            io::copy(&mut fs::File::open(entry.path())?, &mut fs::File::create_new(to.join(name))?)
        });
    }
}
