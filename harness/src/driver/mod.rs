//! Makes calls on a server. The checks, `learn` and the public client all go through a [`Driver`].
//!
//! A driver holds a connection with its scratch folder, and keeps a transcript. `send.rs` has its ways to send.

mod backoff;
mod bind;
pub(crate) mod breakdown;
mod expectation;
mod hangs;
mod live;
mod output;
mod pool;
mod refusals;
mod retry;
mod scope;
mod send;
mod spare;
mod steps;
mod substitute;
mod target;
mod valid_calls;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use mcp_verdict_core::recipes::{Routes, State};

pub(crate) use self::bind::{converted, written_call};
pub(crate) use self::breakdown::Breakdown;
pub(crate) use self::live::list_tools;
pub(crate) use self::output::Output;
use self::pool::Connection;
pub(crate) use self::pool::Pool;
pub(crate) use self::scope::Scope;
pub(crate) use self::send::{Answered, Template};
pub(crate) use self::steps::{STEP, is_withheld};
pub(crate) use self::substitute::{WITHHELD, withheld};
pub(crate) use self::target::{Target, held_back};
use crate::exchange::Entry;
use crate::session::{CallError, Greeting, SessionError, Stage};
use crate::verdict::Finding;

/// It connects when it first has to. Dropping it hands the connection on to the next driver.
pub(crate) struct Driver {
    pub(crate) target: Arc<Target>,
    /// Where the steps come from. `learn` brings its own for each call.
    pub(crate) state: Arc<State>,
    connection: Option<Connection>,
    /// Whether the calls build on each other, so that none may move to another connection.
    pub(crate) is_in_sequence: bool,
    /// How many tool calls it has sent, with those of steps and retries.
    pub(crate) calls_sent: usize,
    pub(crate) transcript: Vec<Entry>,
    pub(crate) warnings: Vec<Finding>,
    pub(crate) breakdowns: Vec<Breakdown>,
    /// The first clear crash in any reply, or else the first result that a client refuses. A check may read
    /// past either, but it cannot pass over them.
    pub(crate) noticed: Option<Finding>,
    /// What the stand-in backend answers to the test's own calls, before all else.
    pub(crate) routes: Routes,
    /// Whether a Node server is to log what it misses in those answers.
    pub(crate) watches_answers: bool,
    /// How long a call may take.
    pub(crate) timeout: Duration,
}

impl Driver {
    pub(crate) fn new(target: &Arc<Target>) -> Self {
        Self {
            target: Arc::clone(target),
            state: Arc::clone(&target.state),
            connection: None,
            is_in_sequence: false,
            calls_sent: 0,
            transcript: Vec::new(),
            warnings: Vec::new(),
            breakdowns: Vec::new(),
            noticed: None,
            routes: Routes::new(),
            watches_answers: false,
            timeout: target.settings.timeout,
        }
    }

    /// A driver for a connection that no other is using, if there is one.
    pub(crate) fn of_idle_connection(target: &Arc<Target>) -> Option<Self> {
        let mut driver = Self::new(target);
        driver.connection = Some(target.pool.take_idle()?);
        Some(driver)
    }

    /// The tools that have succeeded on this connection.
    pub(crate) fn used_tools(&self) -> impl Iterator<Item = &String> {
        let connection = self.connection.iter().filter(|_| !self.target.is_fresh_for_each_call());
        connection.flat_map(|connection| &connection.succeeded)
    }

    pub(crate) fn greeting(&mut self) -> Result<&Greeting, SessionError> {
        Ok(&self.connect()?.session.greeting)
    }

    /// Connects. If the server printed to stdout while it started, this fails for the first driver to see it.
    pub(crate) fn check_startup(&mut self) -> Result<(), SessionError> {
        match self.connect()?.session.startup_noise.take() {
            Some(line) if !self.target.has_reported_noise.swap(true, Ordering::Relaxed) => {
                let timeout = self.target.settings.timeout;
                Err(SessionError::new(Stage::Starting, CallError::NotJsonRpc(line), timeout))
            }
            _ => Ok(()),
        }
    }

    /// Gets a connection, and with it a scratch folder, on which no tool has been called yet.
    pub(crate) fn start_afresh(&mut self) -> Result<(), SessionError> {
        while self.connect()?.was_called {
            breakdown::check_last_call(self);
            self.disconnect();
        }
        Ok(())
    }

    /// Starts the server again on the files that it has.
    pub(crate) fn restart(&mut self) -> Result<(), SessionError> {
        if let Some(old) = self.connection.take() {
            self.transcript.push(Entry::Disconnected);
            let new = self.target.pool.restart(old)?;
            self.connection = Some(Connection { was_called: true, ..new });
        }
        Ok(())
    }

    /// Ends the connection, and makes one as a client of this older version does.
    pub(crate) fn connect_as(&mut self, version: &'static str) -> Result<&Greeting, SessionError> {
        breakdown::check_last_call(self);
        // Servers that share nothing can run side by side, which saves the next test a start.
        match self.connection.take_if(|_| self.target.pool.has_separate_servers()) {
            Some(usual) => self.target.pool.give_back(usual),
            None => self.disconnect(),
        }
        self.connection = Some(self.target.pool.take_as(version)?);
        self.greeting()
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
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.target.pool.give_back(connection);
        }
    }
}
