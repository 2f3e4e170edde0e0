//! The ways of getting JSON-RPC messages to a server and back.

#[cfg(feature = "http")]
pub(crate) mod http;
pub(crate) mod in_process;
mod lines;
#[cfg(feature = "http")]
mod mirror;
mod process_tree;
#[cfg(feature = "http")]
mod sse;
pub(crate) mod stdio;

use std::time::Instant;

use crate::table::Tool;

pub(crate) const LARGEST_MESSAGE: usize = 32 << 20;

/// One connection. Dropping it ends whatever it started.
pub(crate) trait Transport: Send {
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), Fault>;

    fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, Fault>;

    /// Whether a whole message has arrived that has not been received yet.
    fn has_more(&self) -> bool {
        false
    }

    /// The end of the server's standard error.
    fn log(&self) -> String {
        String::new()
    }
}

/// A message, with the facts about it that HTTP repeats in headers.
#[derive(Default)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(crate) struct Outgoing<'m> {
    /// Ends with a line break.
    pub(crate) text: &'m str,
    /// `None` for a notification or a response, to which no reply comes.
    pub(crate) request: Option<&'m str>,
    pub(crate) version: Option<&'m str>,
    pub(crate) call: Option<(&'m Tool, Option<&'m str>)>,
}

/// Why no reply came. Text from the server is raw here, and is made safe where it is shown.
#[derive(Debug)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(crate) enum Fault {
    /// With what had arrived of a line that was never finished.
    Silence(Vec<u8>),
    NotReading,
    /// With how the server ended, if that is known, and its unfinished line.
    Closed(Option<String>, Vec<u8>),
    Panic(String),
    TooLarge,
    NotJsonRpc(Vec<u8>),
    WrongId(Vec<u8>),
    /// An HTTP error status, and the body.
    Status(u16, Vec<u8>),
    /// A message for the user that needs no more context.
    Other(String),
}
