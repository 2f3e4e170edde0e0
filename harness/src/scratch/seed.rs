//! Filling a scratch folder from the one that `copy` names.

use std::collections::VecDeque;
use std::path::{Component, Path};
use std::{fs, io};

use super::{FolderError, Scratch};

const MOST_LISTED: usize = 500;

pub(super) fn copy(source: &Path, scratch: &Scratch) -> Result<(), FolderError> {
    let real = fs::canonicalize(source).map_err(FolderError::at(source))?;
    copy_below(&real, Path::new(""), scratch)
}

/// Less the hidden ones, and those whose path would read as a reference.
pub(super) fn files(source: &Path) -> Vec<String> {
    files_but(source, |name| name.starts_with('.') || name.contains('$'))
}

pub(super) fn all_files(source: &Path) -> Vec<String> {
    files_but(source, |_| false)
}

/// Those nearest to the top come first. Links are left out.
fn files_but(source: &Path, is_left_out: fn(&str) -> bool) -> Vec<String> {
    let (mut files, mut folders) = (Vec::new(), VecDeque::from([String::new()]));
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < MOST_LISTED) {
        let mut entries: Vec<_> =
            fs::read_dir(source.join(&folder)).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            match (entry.file_name().into_string(), entry.file_type()) {
                (Ok(name), _) if is_left_out(&name) => {}
                (Ok(name), Ok(kind)) if kind.is_dir() => {
                    folders.push_back(format!("{folder}{name}/"))
                }
                (Ok(name), Ok(kind)) if kind.is_file() => files.push(format!("{folder}{name}")),
                _ => {}
            }
        }
    }
    files
}

fn copy_below(source: &Path, below: &Path, scratch: &Scratch) -> Result<(), FolderError> {
    let folder = source.join(below);
    for entry in fs::read_dir(&folder).map_err(FolderError::at(&folder))? {
        let entry = entry.map_err(FolderError::at(&folder))?;
        let (from, to) = (entry.path(), below.join(entry.file_name()));
        let kind = entry.file_type().map_err(FolderError::at(&from))?;
        let made = if kind.is_symlink() {
            let target = fs::read_link(&from).map_err(FolderError::at(&from))?;
            if !is_inside(below, &target)
                || fs::canonicalize(&from).is_ok_and(|real| !real.starts_with(source))
            {
                return Err(FolderError::LinkOut(from));
            }
            scratch.make(&to, |place| link(&target, &from, place))
        } else if kind.is_file() {
            scratch.make(&to, |place| fs::copy(&from, place).map(drop))
        } else if kind.is_dir() && !scratch.path().starts_with(&from) {
            scratch.make_folder(&to).and_then(|()| copy_below(source, &to, scratch))
        } else {
            // A socket or a pipe has no contents, and a copy cannot hold itself.
            Ok(())
        };
        match made {
            Err(FolderError::NotOurs(_)) => {}
            other => other?,
        }
    }
    Ok(())
}

/// Whether a link's text never climbs above the folder that is copied.
fn is_inside(below: &Path, target: &Path) -> bool {
    let depth =
        target.components().try_fold(below.components().count(), |depth, step| match step {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            _ => None,
        });
    depth.is_some()
}

#[cfg(unix)]
fn link(target: &Path, _: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Making a link takes a privilege on Windows.
#[cfg(not(unix))]
fn link(_: &Path, original: &Path, place: &Path) -> io::Result<()> {
    fs::copy(original, place).map(drop)
}
