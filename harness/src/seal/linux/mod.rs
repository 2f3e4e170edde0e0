//! The seal on Linux, with no privileges and no namespaces.
//!
//! Landlock refuses writes. For the rest, a seccomp filter holds a system call until a thread of ours has
//! looked at its arguments. That thread also sees each write, and so can name what Landlock refuses.

mod caller;
mod files;
mod filter;
mod ipc;
mod kernel;
mod processes;
mod sockets;
mod system_calls;
#[cfg(test)]
pub(crate) mod tests;
mod watcher;

use std::ffi::OsString;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

use self::watcher::Watcher;
use super::rules::Services;
use super::{Obstacle, Refusal, Rules};
use crate::unique::unique_word;

/// Earlier versions let a server truncate any file, or do not let it rename across folders.
const LANDLOCK: ABI = ABI::V3;

/// It lasts as long as the server. Dropping it ends the processes that have left the server's group.
pub(crate) struct Seal {
    /// `None` where only Landlock is to be had.
    watcher: Option<Watcher>,
}

/// The rules bind the thread that starts the server, so its command stays as it is.
pub(crate) fn wrapper(_: &Rules) -> Vec<OsString> {
    Vec::new()
}

impl Seal {
    /// Runs `start` so that the processes which it starts are bound by the rules.
    pub(crate) fn around<T: Send>(
        rules: &Rules,
        start: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<(T, Self)> {
        let is_watched = rules.services.is_some() || super::obstacle().is_none();
        let (mut start, mut started) = (Some(start), None);
        let seal =
            Self::bind(rules, is_watched, &mut || started = start.take().map(|start| start()))?;
        Ok((started.expect("the thread has ended")?, seal))
    }

    /// Landlock and seccomp bind a thread and its children for good, so `work` gets a thread of its own.
    fn bind(rules: &Rules, is_watched: bool, work: &mut (dyn FnMut() + Send)) -> io::Result<Self> {
        let watcher = is_watched.then(|| Watcher::start(rules.clone())).transpose()?;
        let bound_work = || {
            confine_files(&rules.writable).map_err(io::Error::other)?;
            if let Some(watcher) = &watcher {
                let is_sealed = rules.services.is_some();
                if is_sealed {
                    kernel::drop_system_capabilities()?;
                }
                watcher.answer(kernel::install_filter(&filter::program(is_sealed)?)?);
            }
            work();
            io::Result::Ok(())
        };
        let joined = thread::scope(|scope| scope.spawn(bound_work).join());
        joined.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| Self { watcher })
    }

    /// What has been refused since this was last asked.
    pub(crate) fn take_refusals(&self) -> Vec<Refusal> {
        self.watcher.as_ref().map(Watcher::take_refusals).unwrap_or_default()
    }

    /// Whether nothing answers the kernel any more, which then refuses every call that it would have asked about.
    pub(crate) fn is_broken(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::has_died)
    }
}

fn ruleset() -> Result<RulesetCreated, RulesetError> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::from_write(LANDLOCK))?.create()
}

fn confine_files(writable: &[PathBuf]) -> Result<(), RulesetError> {
    let paths = writable.iter().map(PathBuf::as_path).chain(files::DEVICES.map(Path::new));
    let rules = path_beneath_rules(paths, AccessFs::from_write(LANDLOCK));
    ruleset()?.add_rules(rules)?.restrict_self().map(drop)
}

/// Tries a write and a connection under the seal. Both have to fail, and by our own doing. The socket is a
/// Unix one, since loopback may be down.
pub(crate) fn self_test() -> Result<(), Obstacle> {
    ruleset().map_err(|_| Obstacle::NoLandlock)?;
    let name = format!("mcpv-{}", unique_word());
    let failed = |error: io::Error| Obstacle::SelfTest(error.to_string());
    let file = env::temp_dir().join(&name);
    let address = SocketAddr::from_abstract_name(&name).map_err(failed)?;
    let _listener = UnixListener::bind_addr(&address).map_err(failed)?;

    let rules = Rules { writable: Vec::new(), services: Some(Services::default()) };
    let (mut has_written, mut has_connected) = (false, false);
    let seal = Seal::bind(&rules, true, &mut || {
        has_written = fs::File::create_new(&file).is_ok();
        has_connected = UnixStream::connect_addr(&address).is_ok();
    });
    let refusals = seal.map_err(|error| Obstacle::NoSeccomp(error.to_string()))?.take_refusals();
    let problem = if has_written {
        let _ = fs::remove_file(&file);
        "a write got through"
    } else if has_connected {
        "a connection got through"
    } else if !refusals.iter().any(|refusal| matches!(refusal, Refusal::Connection(_))) {
        "/proc does not show what a process asks for"
    } else {
        return Ok(());
    };
    Err(Obstacle::SelfTest(problem.to_owned()))
}
