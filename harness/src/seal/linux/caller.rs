//! A thread that waits in a system call, as `/proc` shows it.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{AT_FDCWD, PATH_MAX, c_int};

/// A path that starts like this means something else to each process. With its place in `/proc/PID`.
const OWN_PLACES: [(&str, &str); 6] = [
    ("/proc/self", ""),
    ("/proc/thread-self", ""),
    ("/dev/fd", "fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
];

pub(super) struct Caller {
    pub(super) thread: i32,
    pub(super) arguments: [u64; 6],
}

impl Caller {
    pub(super) fn int(&self, position: usize) -> c_int {
        self.arguments[position] as c_int
    }

    pub(super) fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    pub(super) fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        File::open(self.in_proc("mem"))?.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }

    /// The path that an argument points to. It is empty for a null pointer.
    pub(super) fn path(&self, position: usize) -> io::Result<PathBuf> {
        let mut bytes = [0; PATH_MAX as usize];
        if self.arguments[position] != 0 {
            // The read stops early where the caller's memory ends.
            File::open(self.in_proc("mem"))?.read_at(&mut bytes, self.arguments[position])?;
        }
        Ok(until_nul(&bytes))
    }

    /// A way for us to what the caller means by `path`, from the descriptor of a folder.
    pub(super) fn locate(&self, folder: c_int, path: &Path) -> PathBuf {
        let own = OWN_PLACES
            .iter()
            .find_map(|(start, place)| Some((self.in_proc(place), path.strip_prefix(start).ok()?)));
        let (start, rest) = own.unwrap_or_else(|| match folder {
            AT_FDCWD => (self.in_proc("cwd"), path),
            _ => (self.in_proc(&format!("fd/{folder}")), path),
        });
        // A slash at the end would ask for a folder.
        start.join(rest).components().collect()
    }

    /// The inode by which the kernel's tables know a socket.
    pub(super) fn socket(&self, descriptor: c_int) -> Option<u64> {
        let link = fs::read_link(self.in_proc(&format!("fd/{descriptor}"))).ok()?;
        link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    }
}

pub(super) fn until_nul(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())].to_vec()).into()
}

/// The first number on the line of a file such as `/proc/PID/status` that starts with this name.
pub(super) fn field(text: &str, name: &str) -> Option<i32> {
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    value.split_whitespace().next()?.parse().ok()
}

/// A process can give itself a name that is not UTF-8.
pub(super) fn read_text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
