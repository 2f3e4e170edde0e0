//! The world that a run gives its server: what it may touch, and so which of its tools may be called.
//!
//! The seal is a guard against accidents. It is no sandbox for code that tries to get out.

mod access;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod macos;
mod refusal;
mod rules;
#[cfg(not(target_os = "linux"))]
mod unwatched;
mod world;

use std::sync::LazyLock;

pub(crate) use self::access::{Access, Obstacle, Reach, Unsealed};
#[cfg(all(test, target_os = "linux"))]
pub(crate) use self::linux::tests::FATAL_FILE;
#[cfg(target_os = "linux")]
pub(crate) use self::linux::{Seal, self_test, wrapper};
#[cfg(target_os = "macos")]
pub(crate) use self::macos::{self_test, wrapper};
pub(crate) use self::refusal::Refusal;
pub(crate) use self::rules::{BadEntry, Rules};
#[cfg(not(target_os = "linux"))]
pub(crate) use self::unwatched::Seal;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(crate) use self::unwatched::{self_test, wrapper};
pub(crate) use self::world::World;

/// Why this system cannot seal a server, if it cannot. It is tried once, when it first matters.
fn obstacle() -> Option<&'static Obstacle> {
    static OBSTACLE: LazyLock<Option<Obstacle>> = LazyLock::new(|| self_test().err());
    OBSTACLE.as_ref()
}
