//! The connections to the server: made when needed, one per running test, and replaced when broken.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::client::{Client, KnownFacts};
use super::error::{CallError, SessionError, Stage};
use crate::lock;
use crate::scratch::ScratchFolders;
use crate::server::ServerKind;

/// The last server may still hold a port or a lock, so a restart gets one more try after this.
const BEFORE_SECOND_TRY: Duration = Duration::from_millis(500);

pub(super) struct Pool {
    kind: Mutex<ServerKind>,
    timeout: Duration,
    state: Mutex<State>,
    changed: Condvar,
    pub(super) folders: Option<ScratchFolders>,
}

#[derive(Default)]
pub(super) struct State {
    idle: Vec<Client>,
    /// Idle, leased or being made.
    open: usize,
    /// As many as the server has turned out to take.
    most: Option<usize>,
    pub(super) facts: KnownFacts,
    pub(super) version: &'static str,
    pub(super) has_connected: bool,
    pub(super) has_given_up: bool,
}

impl Pool {
    pub(super) fn new(
        kind: ServerKind,
        folders: Option<ScratchFolders>,
        timeout: Duration,
    ) -> Self {
        let facts = KnownFacts { is_stream: kind.is_stream(), ..KnownFacts::default() };
        Self {
            kind: Mutex::new(kind),
            timeout,
            state: Mutex::new(State { facts, ..State::default() }),
            changed: Condvar::new(),
            folders,
        }
    }

    pub(super) fn state(&self) -> std::sync::MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn take_idle(&self) -> Option<Client> {
        self.state().idle.pop()
    }

    /// An idle connection or a new one. Where the server takes no more, it waits for one to come back.
    pub(super) fn take(&self) -> Result<Client, SessionError> {
        let failure = |(error, stderr)| SessionError {
            stage: Stage::Connecting,
            error,
            timeout: self.timeout,
            stderr,
        };
        let mut state = self.state();
        let mut is_second_try = false;
        loop {
            if let Some(client) = state.idle.pop() {
                return Ok(client);
            }
            if state.has_given_up {
                return Err(failure((CallError::GivenUp, String::new())));
            }
            // The first connection finds out what the others need to know.
            let most = if state.has_connected { state.most.unwrap_or(usize::MAX) } else { 1 };
            if state.open >= most {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            state.open += 1;
            let facts = state.facts;
            drop(state);
            if is_second_try {
                thread::sleep(BEFORE_SECOND_TRY);
            }
            let connected = Client::connect(&self.kind, self.folders.as_ref(), facts, self.timeout);
            state = self.state();
            self.changed.notify_all();
            let error = match connected {
                Ok(client) => {
                    (state.has_connected, state.facts) = (true, client.facts());
                    state.version = client.version.unwrap_or_default();
                    return Ok(client);
                }
                Err(error) => error,
            };
            state.open -= 1;
            if state.open > 0 {
                state.most = Some(state.open);
            } else if !state.has_connected || std::mem::replace(&mut is_second_try, true) {
                state.has_given_up = true;
                return Err(failure(error));
            }
        }
    }

    pub(super) fn give_back(&self, client: Client) {
        let mut state = self.state();
        state.facts = client.facts();
        state.idle.push(client);
        if state.most.is_some() {
            self.changed.notify_all();
        }
    }

    pub(super) fn close(&self, client: Client) {
        let facts = client.facts();
        drop(client);
        let mut state = self.state();
        (state.open, state.facts) = (state.open - 1, facts);
        self.changed.notify_all();
    }
}
