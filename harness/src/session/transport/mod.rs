//! The ways of getting JSON-RPC messages to a server and back.

#[cfg(feature = "http")]
mod http;
mod in_process;
mod launcher;
mod lines;
mod pipes;
mod process_tree;
mod stderr;
mod stdio;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::wire::Sdks;

use super::error::CallError;
use super::message::{HttpHead, HttpProbe, LARGEST_MESSAGE, Outgoing};
use crate::scratch::{CommandSpec, Scratch, Start, with_words, words};
use crate::seal::{self, Seal, World};
use crate::server::ServerKind;

pub(super) fn open(
    kind: &mut ServerKind,
    world: &World,
    scratch: &Scratch,
    start: Start,
) -> Result<Box<dyn Transport>, CallError> {
    match kind {
        ServerKind::Stdio(command, spec) => open_command(command, spec, world, scratch, start),
        ServerKind::StdioWith(prepare) => {
            let prepared = catch_unwind(AssertUnwindSafe(|| prepare(scratch.path())));
            let mut command = prepared.map_err(|_| CallError::NotPrepared)?;
            let spec = CommandSpec::of(&command);
            open_command(&mut command, &spec, world, scratch, start)
        }
        ServerKind::InProcess(factory) => in_process::open(factory.clone(), scratch.path().into()),
        #[cfg(feature = "http")]
        ServerKind::Http(endpoint) => http::open(endpoint),
        ServerKind::Unknown => Err(CallError::GivenUp),
    }
}

fn open_command(
    command: &mut Command,
    spec: &CommandSpec,
    world: &World,
    scratch: &Scratch,
    start: Start,
) -> Result<Box<dyn Transport>, CallError> {
    if spec.names_outside_data(scratch) {
        world.note_outside_data();
    }
    spec.apply(command, scratch, start, world.bounds)
        .map_err(|error| CallError::NoScratch(error.into()))?;
    let rules = world.rules(scratch).map_err(|entry| CallError::BadEntry(Box::new(entry)))?;
    let mut wrapped = rules.as_ref().map(seal::wrapper).unwrap_or_default();
    if wrapped.is_empty() {
        return stdio::open(command, rules.as_ref());
    }
    wrapped.extend(words(command).map(ToOwned::to_owned));
    stdio::open(&mut with_words(command, &wrapped), rules.as_ref())
}

/// How a message came, where some clients do not take it that way, and which.
type Framing = (&'static str, Sdks);

/// One connection. Dropping it ends whatever it started.
pub(super) trait Transport: Send {
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), CallError>;

    fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, CallError>;

    /// Opens the way by which the server sends what belongs to no request.
    fn listen(&mut self) {}

    /// Whether a whole message has arrived that has not been received yet.
    fn has_more(&self) -> bool {
        false
    }

    /// What was wrong with the way in which the messages came, since this was last asked.
    fn take_framing(&mut self) -> Option<Framing> {
        None
    }

    /// Closes the server's input, and gives whether its process then ends within `limit`.
    fn ends_with_input(&mut self, _limit: Duration) -> bool {
        true
    }

    /// `message` is a valid request, for the probe to send in its own way. `None` if the probe does not apply.
    fn probe_http(
        &mut self,
        _: HttpProbe,
        _message: &Outgoing<'_>,
        _timeout: Duration,
    ) -> Result<Option<HttpHead>, CallError> {
        Ok(None)
    }

    /// Starts afresh, so that a call is shown with its own standard error only.
    fn forget_stderr(&mut self) {}

    /// What binds the server's process, if anything does.
    fn seal(&self) -> Option<&Seal> {
        None
    }

    /// The Rust panic on standard error, if there is one.
    fn panic(&self) -> Option<String> {
        None
    }

    /// The end of the server's standard error.
    fn stderr(&self) -> String {
        String::new()
    }
}
