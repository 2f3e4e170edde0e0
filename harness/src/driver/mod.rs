//! Makes calls on a server. The cases, `learn` and the public client all go through a [`Driver`].
//!
//! A driver owns a connection with its scratch folder, takes the steps that a call needs, decides whether
//! a call is sent again, and keeps a transcript. It knows nothing of tests or verdicts.

mod backoff;
mod bind;
mod breakdown;
mod calls;
mod exchange;
mod expectation;
mod hangs;
mod live;
mod output;
mod pool;
mod probing;
mod refusals;
mod related;
mod retry;
mod scope;
mod step_error;
mod steps;
mod substitute;
mod target;
mod transcript;

use std::sync::Arc;

use mcp_verdict_core::recipes::State;

pub(crate) use self::breakdown::Breakdown;
pub(crate) use self::calls::Arguments;
pub(crate) use self::exchange::{Exchange, Unsent};
pub(crate) use self::expectation::Mismatch;
pub(crate) use self::hangs::{Hanging, MOST_FOR_SERVER, MOST_FOR_TOOL};
pub(crate) use self::output::Output;
use self::pool::Connection;
pub(crate) use self::pool::Pool;
pub(crate) use self::related::written_call;
pub(crate) use self::retry::Retry;
pub(crate) use self::scope::Scope;
pub(crate) use self::step_error::{StepError, StepProblem};
pub(crate) use self::target::Target;
pub(crate) use self::transcript::{Entry, Label, Transcript};
use crate::reply::Message;
use crate::session::{CallError, Quirk, SessionError, Stage};

/// It connects when it first has to. Dropping it hands the connection on to the next driver.
pub(crate) struct Driver {
    target: Arc<Target>,
    /// Where the steps come from. `learn` brings its own for each call.
    state: Arc<State>,
    connection: Option<Connection>,
    /// Whether the calls build on each other, so that none may move to another connection.
    is_in_sequence: bool,
    calls_sent: usize,
    pub(crate) transcript: Transcript,
    /// What has gone wrong on the side, for the driver's user to report.
    pub(crate) anomalies: Vec<Anomaly>,
}

/// Something wrong that is no part of the reply to a call.
#[derive(Clone)]
pub(crate) enum Anomaly {
    Quirk(Quirk),
    /// A step succeeded, but its `match` found nothing in this reply.
    UnmatchedStep {
        step: String,
        reply: Message,
    },
    Breakdown(Breakdown),
    /// A call that the server may have run was sent again, after this error.
    Resent {
        tool: String,
        after: String,
    },
}

impl Driver {
    pub(crate) fn new(target: &Arc<Target>) -> Self {
        Self {
            target: Arc::clone(target),
            state: Arc::clone(&target.state),
            connection: None,
            is_in_sequence: false,
            calls_sent: 0,
            transcript: Transcript::default(),
            anomalies: Vec::new(),
        }
    }

    /// A driver for each connection that no other is using.
    pub(crate) fn for_idle_connections(target: &Arc<Target>) -> Vec<Self> {
        let mut drivers = Vec::new();
        while let Some(connection) = target.pool.take_idle() {
            let mut driver = Self::new(target);
            driver.connection = Some(connection);
            drivers.push(driver);
        }
        drivers
    }

    pub(crate) fn target(&self) -> &Arc<Target> {
        &self.target
    }

    /// Takes the steps from these settings while `work` runs.
    pub(crate) fn with_state<T>(
        &mut self,
        state: &mut State,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let own = std::mem::replace(&mut self.state, Arc::new(std::mem::take(state)));
        let result = work(self);
        *state = Arc::unwrap_or_clone(std::mem::replace(&mut self.state, own));
        result
    }

    /// How many tool calls it has sent, with those of steps and retries.
    pub(crate) fn calls_sent(&self) -> usize {
        self.calls_sent
    }

    /// Whether earlier calls may have left data here that [`Self::start_afresh`] would get rid of.
    pub(crate) fn can_drop_leftovers(&self) -> bool {
        // `connect` steps often make a new workspace, and even a read-only tool may switch to another.
        let has_connect_steps = !self.state.connect().is_empty();
        let may_have_written = |name: &String| {
            has_connect_steps
                || self.target.suite.tool(name).is_some_and(|tool| !tool.is_read_only())
        };
        let mut succeeded = self.connection.iter().flat_map(|connection| &connection.succeeded);
        (self.target.pool.starts_clean() || has_connect_steps)
            && !self.is_fresh_for_each_call()
            && succeeded.any(may_have_written)
    }

    /// Whether calls have succeeded on a server that [`Self::start_afresh`] would start again.
    pub(crate) fn has_used_server(&self) -> bool {
        self.target.pool.starts_server()
            && !self.is_fresh_for_each_call()
            && self.connection.as_ref().is_some_and(|connection| !connection.succeeded.is_empty())
    }

    /// Whether the server has this capability.
    pub(crate) fn declares(&mut self, capability: &str) -> Result<bool, SessionError> {
        Ok(self.connect()?.session.capabilities()[capability].is_object())
    }

    /// Connects. If the server printed to stdout while it started, this fails for the first driver to see it.
    pub(crate) fn check_startup(&mut self) -> Result<(), SessionError> {
        let noise = self.connect()?.session.startup_noise.take();
        match noise {
            Some(line) if self.target.pool.is_first_to_report_noise() => {
                let timeout = self.target.settings.timeout;
                Err(SessionError::new(Stage::Starting, CallError::NotJsonRpc(line), timeout))
            }
            _ => Ok(()),
        }
    }

    /// Gets a connection, and with it a scratch folder, on which no tool has been called yet.
    pub(crate) fn start_afresh(&mut self) -> Result<(), SessionError> {
        while self.connect()?.was_called {
            self.check_last_call();
            self.disconnect();
        }
        Ok(())
    }

    /// Like [`Self::start_afresh`], but ends the present connection even if it is unused.
    pub(crate) fn restart(&mut self) -> Result<(), SessionError> {
        self.check_last_call();
        self.disconnect();
        self.start_afresh()
    }

    /// Ends the connection, if there is one.
    pub(crate) fn disconnect(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.target.pool.close(connection);
            self.transcript.push(Entry::Disconnected);
        }
    }

    fn connect(&mut self) -> Result<&mut Connection, SessionError> {
        Ok(match &mut self.connection {
            Some(connection) => connection,
            empty => empty.insert(self.target.pool.take()?),
        })
    }

    fn is_fresh_for_each_call(&self) -> bool {
        self.target.pool.world.folders.settings.is_fresh_for_calls
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.target.pool.give_back(connection);
        }
    }
}
