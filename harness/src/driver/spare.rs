//! The next server, started while a test still uses the last one.

use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use crate::scratch::FolderKind;
use crate::session::Session;
use crate::sync::lock;

#[derive(Default)]
pub(super) struct Spare(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    None,
    Starting(FolderKind, JoinHandle<Option<Session>>),
    /// It did not start beside another server, as when both want one port.
    Useless,
}

impl Spare {
    /// Does nothing on one core, where it would only slow the running test down.
    pub(super) fn start(
        &self,
        kind: FolderKind,
        connect: impl FnOnce() -> Option<Session> + Send + 'static,
    ) {
        let mut state = lock(&self.0);
        let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if has_cores && matches!(*state, State::None) {
            *state = State::Starting(kind, thread::spawn(connect));
        }
    }

    /// Waits for it. One in another kind of folder than is wanted now is ended.
    pub(super) fn take(&self, wanted: FolderKind) -> Option<Session> {
        let mut state = lock(&self.0);
        let (kind, thread) = match std::mem::replace(&mut *state, State::Useless) {
            State::Starting(kind, thread) => (kind, thread),
            other => {
                *state = other;
                return None;
            }
        };
        let session = thread.join().ok()??;
        *state = State::None;
        (kind == wanted).then_some(session)
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        if let State::Starting(_, thread) = std::mem::take(&mut *lock(&self.0)) {
            drop(thread.join());
        }
    }
}
