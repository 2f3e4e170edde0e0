//! Systems on which nothing tells us what a server is refused.

use std::io;

use super::{Refusal, Rules};

/// On macOS the rules are in the command, and elsewhere there are none.
pub(crate) struct Seal;

impl Seal {
    pub(crate) fn around<T>(
        _: &Rules,
        start: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        Ok((start()?, Self))
    }

    pub(crate) fn take_refusals(&self) -> Vec<Refusal> {
        Vec::new()
    }

    pub(crate) fn is_broken(&self) -> bool {
        false
    }
}

#[cfg(not(target_os = "macos"))]
pub(crate) fn self_test() -> Result<(), super::Obstacle> {
    Err(super::Obstacle::NoSandbox)
}

#[cfg(not(target_os = "macos"))]
pub(crate) fn wrapper(_: &Rules) -> Vec<std::ffi::OsString> {
    Vec::new()
}
