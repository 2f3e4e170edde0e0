//! One call, made until its reply is its own: past trouble, and past what an earlier call left behind.

use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::Runner;
use super::patience::Retries;
use crate::judge::Reply;
use crate::lock;
use crate::session::{Call, Lease, SessionError, Stage};
use crate::suite::Tool;

/// How long a server is watched after a reply, when it is suspected of breaking down then.
const LINGER: Duration = Duration::from_millis(250);

/// A server that broke down between calls.
pub(crate) struct Aftermath {
    /// The call after which it does so again, if one was found.
    pub(crate) culprit: Option<Call>,
    pub(crate) error: SessionError,
}

pub(super) struct Caller<'r> {
    runner: &'r Runner,
    pub(super) lease: Lease<'r>,
}

pub(super) struct Heard {
    pub(super) reply: Reply,
    /// `None` if the call was not even made.
    pub(super) response: Option<Result<Value, SessionError>>,
}

impl<'r> Caller<'r> {
    pub(super) fn new(runner: &'r Runner, lease: Lease<'r>) -> Self {
        Self { runner, lease }
    }

    /// Like [`Self::call`], and remembers the reply.
    pub(super) fn call_valid(&mut self, tool: &Tool, arguments: &str) -> Heard {
        let heard = self.call(tool, Some(arguments));
        let mut memory = lock(&self.runner.memory);
        if matches!(heard.reply, Reply::Success)
            && !memory.has_worked(tool.name())
            && !memory.has_any_worked()
        {
            self.runner.patience.forget_outages();
        }
        memory.note_valid(tool.name(), arguments, &heard.reply);
        heard
    }

    pub(super) fn call(&mut self, tool: &Tool, arguments: Option<&str>) -> Heard {
        let Runner { patience, memory, .. } = self.runner;
        if let Some(trouble) = patience.ban() {
            return Heard { reply: Reply::Trouble(trouble), response: None };
        }
        let mut retries = Retries::default();
        loop {
            let heard = self.call_cleanly(tool, arguments);
            let Reply::Trouble(trouble) = &heard.reply else {
                patience.renew();
                return heard;
            };
            let has_server_worked = lock(memory).has_any_worked();
            let Some(wait) = patience.wait(trouble, &mut retries, has_server_worked) else {
                return heard;
            };
            thread::sleep(wait);
        }
    }

    /// A used connection may have broken before the call, so then a new one gets the call again.
    fn call_cleanly(&mut self, tool: &Tool, arguments: Option<&str>) -> Heard {
        let previous = self.lease.take_last_call();
        let heard = self.call_once(tool, arguments);
        let (Reply::Missing(failed), Some(previous)) = (&heard.reply, previous) else {
            return heard;
        };
        if !failed.is_breakdown() {
            return heard;
        }
        let again = self.call_once(tool, arguments);
        match &again.reply {
            Reply::Missing(later) if later.stage != Stage::Request => heard,
            Reply::Missing(_) | Reply::Trouble(_) => again,
            _ => {
                self.investigate(previous, SessionError::clone(failed));
                again
            }
        }
    }

    fn call_once(&mut self, tool: &Tool, arguments: Option<&str>) -> Heard {
        let response = self.lease.call(tool.call(arguments));
        let has_timed_out = response.as_ref().is_err_and(|failed| failed.error.is_timeout());
        lock(&self.runner.hangs).note(tool.name(), has_timed_out);
        let mut reply = match &response {
            Ok(response) => Reply::of(response, &self.runner.list.settings),
            Err(failed) => Reply::of_missing(failed.clone()),
        };
        if let Some(panic) = self.lease.panic() {
            reply = Reply::Panicked(Box::new(reply), panic);
        }
        Heard { reply, response: Some(response) }
    }

    /// Sees whether the server is still in order after the last call, when no other call would show it.
    pub(super) fn check_aftermath(&mut self) {
        if let Some(last) = self.lease.take_last_call()
            && let Err(failed) = self.lease.check_alive(Duration::ZERO)
            && failed.is_breakdown()
        {
            self.investigate(last, failed);
        }
    }

    /// Makes the suspect call on a connection of its own, and watches what follows.
    fn investigate(&mut self, suspect: Call, error: SessionError) {
        let stderr = self.lease.hang_up();
        let repeated = match self.lease.call(suspect.clone()) {
            Ok(_) => self.lease.check_alive(LINGER).err(),
            Err(failed) => Some(failed),
        };
        self.lease.hang_up();
        self.lease.kept_stderr = stderr;
        let aftermath = match repeated.filter(SessionError::is_breakdown) {
            Some(error) => Aftermath { culprit: Some(suspect), error },
            None => Aftermath { culprit: None, error },
        };
        lock(&self.runner.aftermaths).push(aftermath);
    }
}
