//! The ways of getting JSON-RPC messages to a server and back.

#[cfg(feature = "http")]
mod http;
mod in_process;
mod launcher;
mod lines;
mod process_tree;
mod stderr;
mod stdio;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::wire::Sdks;

use super::error::CallError;
use super::message::{HttpHead, HttpProbe, LARGEST_MESSAGE, Outgoing};
use crate::scratch::{CommandSpec, Scratch};
use crate::server::ServerKind;

pub(super) fn open(
    kind: &mut ServerKind,
    scratch: Option<&Scratch>,
) -> Result<Box<dyn Transport>, CallError> {
    match kind {
        ServerKind::Stdio(command, spec) => {
            spec.apply(command.as_std_mut(), scratch);
            stdio::open(command, scratch.and_then(Scratch::writable).as_deref())
        }
        ServerKind::StdioWith(prepare) => {
            let scratch = scratch.expect("this way always gets a scratch folder");
            let prepared = catch_unwind(AssertUnwindSafe(|| prepare(scratch.path())));
            let mut command = prepared.map_err(|_| CallError::NotPrepared)?;
            CommandSpec::of(&command).apply(&mut command, Some(scratch));
            stdio::open(&mut command.into(), scratch.writable().as_deref())
        }
        ServerKind::InProcess(factory) => in_process::open(factory.clone()),
        #[cfg(feature = "http")]
        ServerKind::Http(endpoint) => http::open(endpoint),
    }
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

    /// The Rust panic on standard error, if there is one.
    fn panic(&self) -> Option<String> {
        None
    }

    /// The end of the server's standard error.
    fn stderr(&self) -> String {
        String::new()
    }
}
