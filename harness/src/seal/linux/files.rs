//! Changes to files. Landlock refuses most of them, and they are only named here. The others are refused here:
//! a file's mode, owner, times and attributes, and what other programs have among the devices.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{AT_FDCWD, AT_SYMLINK_NOFOLLOW, EACCES, O_CREAT, O_EXCL, O_NOFOLLOW, c_int};

use super::caller::{Caller, field, read_text};
use super::system_calls::{Links, OpenFlags, Place, WRITING};
use super::watcher::Answer;
use crate::seal::{Refusal, Rules};

const SHARED_MEMORY: &str = "/dev/shm";
const TERMINALS: &str = "/dev/pts";
/// Programs write to these as a matter of course, and some fail in silence if they cannot.
pub(super) const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", SHARED_MEMORY, TERMINALS];

#[derive(Default)]
pub(super) struct Files {
    /// What the server has put into [`SHARED_MEMORY`], where semaphores live too.
    own_shared: HashSet<PathBuf>,
}

/// The file that a call is about.
struct Target {
    /// With no link left in its folder.
    path: PathBuf,
    exists: bool,
}

impl Files {
    pub(super) fn open(
        &mut self,
        caller: &Caller,
        place: Place,
        flags: OpenFlags,
        rules: &Rules,
    ) -> Answer {
        let flags = match flags {
            OpenFlags::Argument(position) => caller.int(position),
            OpenFlags::Behind(position) => match caller.read(caller.arguments[position], 4) {
                Ok(bytes) => c_int::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
                Err(_) => 0,
            },
            #[cfg(target_arch = "x86_64")]
            OpenFlags::Fixed(flags) => flags,
        };
        let is_exclusive = flags & O_CREAT != 0 && flags & O_EXCL != 0;
        match find(caller, place, !is_exclusive && flags & O_NOFOLLOW == 0) {
            _ if flags & WRITING == 0 => Answer::Allow,
            Ok(target) if if target.exists { !is_exclusive } else { flags & O_CREAT != 0 } => {
                self.write(caller, target, rules)
            }
            _ => Answer::Allow,
        }
    }

    /// Where the call fails by itself, as `mkdir -p` does on the folders that are there, nothing is refused.
    pub(super) fn create(&mut self, caller: &Caller, place: Place, rules: &Rules) -> Answer {
        match find(caller, place, false) {
            Ok(target) if !target.exists => self.write(caller, target, rules),
            _ => Answer::Allow,
        }
    }

    pub(super) fn remove(&mut self, caller: &Caller, place: Place, rules: &Rules) -> Answer {
        match find(caller, place, false) {
            Ok(target) if target.exists => self.write(caller, target, rules),
            _ => Answer::Allow,
        }
    }

    pub(super) fn rename(
        &mut self,
        caller: &Caller,
        from: Place,
        to: Place,
        rules: &Rules,
    ) -> Answer {
        match (self.remove(caller, from, rules), find(caller, to, false)) {
            (Answer::Allow, Ok(target)) => self.write(caller, target, rules),
            (answer, _) => answer,
        }
    }

    pub(super) fn alter(
        &mut self,
        caller: &Caller,
        place: Place,
        links: Links,
        rules: &Rules,
    ) -> Answer {
        let follows = match links {
            Links::Followed => true,
            Links::Kept => false,
            Links::AsFlagged(position) => caller.int(position) & AT_SYMLINK_NOFOLLOW == 0,
        };
        match find(caller, place, follows) {
            Ok(Target { exists: false, .. }) => Answer::Allow,
            Ok(Target { path, .. }) if rules.may_write(&path) || self.is_own(caller, &path) => {
                Answer::Allow
            }
            Ok(Target { path, .. }) => Answer::Fail(EACCES, worth_naming(path)),
            // Landlock does not stand behind us here, so what cannot be seen does not go ahead.
            Err(error) => Answer::Fail(error.raw_os_error().unwrap_or(EACCES), None),
        }
    }

    /// A wheel or an npm package may make the program that it brings executable each time it starts.
    pub(super) fn set_mode(
        &mut self,
        caller: &Caller,
        place: Place,
        links: Links,
        rules: &Rules,
    ) -> Answer {
        let mode = caller.int(place.path.unwrap_or(0) + 1).cast_unsigned();
        match self.alter(caller, place, links, rules) {
            Answer::Fail(_, Some(Refusal::Write(path)))
                if only_lets_program_run(&path, mode).unwrap_or(false) =>
            {
                Answer::Allow
            }
            answer => answer,
        }
    }

    fn write(&mut self, caller: &Caller, Target { path, exists }: Target, rules: &Rules) -> Answer {
        let is_in = |folder: &str| path.parent().is_some_and(|above| above.starts_with(folder));
        if rules.may_write(&path) || self.is_own(caller, &path) {
            Answer::Allow
        } else if path.parent() == Some(Path::new(SHARED_MEMORY)) && !exists {
            self.own_shared.insert(path);
            Answer::Allow
        } else if is_in(SHARED_MEMORY) || is_in(TERMINALS) && !path.ends_with("ptmx") {
            Answer::Fail(EACCES, Some(Refusal::Write(path)))
        } else if DEVICES.iter().any(|device| path.starts_with(device)) {
            Answer::Allow
        } else {
            worth_naming(path).map_or(Answer::Allow, Answer::LeaveToLandlock)
        }
    }

    /// A terminal is the caller's own if it holds the other end.
    fn is_own(&self, caller: &Caller, path: &Path) -> bool {
        let terminal =
            path.strip_prefix(TERMINALS).ok().and_then(|name| name.to_str()?.parse().ok());
        let Some(number) = terminal else {
            return path.ancestors().any(|above| self.own_shared.contains(above));
        };
        let mut descriptors =
            fs::read_dir(caller.in_proc("fdinfo")).into_iter().flatten().flatten();
        descriptors.any(|entry| field(&read_text(entry.path()), "tty-index") == Some(number))
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        for path in &self.own_shared {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
    }
}

/// A pipe, a socket or a deleted file behind a descriptor counts as one that does not exist.
fn find(caller: &Caller, place: Place, follows_link: bool) -> io::Result<Target> {
    let given = place.path.map(|position| caller.path(position)).transpose()?.unwrap_or_default();
    let folder = place.descriptor.map_or(AT_FDCWD, |position| caller.int(position));
    let way = caller.locate(folder, &given);
    let (Some(parent), Some(name)) = (way.parent(), way.file_name()) else {
        return Ok(Target { path: fs::canonicalize(&way)?, exists: true });
    };
    // With a slash at its end, a path leads through a link in any call.
    let ends_in_folder = given.as_os_str().as_encoded_bytes().ends_with(b"/");
    let path = fs::canonicalize(parent)?.join(name);
    if !follows_link && !ends_in_folder && !given.as_os_str().is_empty() {
        return Ok(Target { exists: path.symlink_metadata().is_ok(), path });
    }
    match fs::canonicalize(&path) {
        Ok(path) => Ok(Target { path, exists: true }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Target { path, exists: false }),
        Err(error) => Err(error),
    }
}

fn only_lets_program_run(path: &Path, mode: u32) -> io::Result<bool> {
    let (metadata, mut start) = (path.symlink_metadata()?, [0; 4]);
    let (added, removed) = (mode & !metadata.mode() & 0o7777, metadata.mode() & !mode & 0o7777);
    if !metadata.is_file() || removed != 0 || added & !0o111 != 0 {
        return Ok(false);
    }
    fs::File::open(path)?.read_exact(&mut start)?;
    Ok(start == *b"\x7fELF")
}

/// Python caches its byte code, and runtimes name their threads. Both do without.
fn worth_naming(path: PathBuf) -> Option<Refusal> {
    let is_routine = path.starts_with("/proc") || path.iter().any(|step| step == "__pycache__");
    (!is_routine).then_some(Refusal::Write(path))
}
