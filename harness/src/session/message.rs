//! What the client hands to a transport.

use std::time::Duration;

use serde_json::Value;

/// The first protocol version without a handshake.
pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const LARGEST_MESSAGE: usize = 32 << 20;
/// How many times its timeout a call may take while it reports progress, or as a task.
pub(crate) const EXTENSION: u32 = 10;
/// The most that one request waits in all, where the server says how long to.
pub(crate) const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(60);

/// One `tools/call`.
#[derive(Clone)]
pub(crate) struct ToolCall {
    pub(crate) tool: String,
    /// JSON text, which is sent as it stands. `None` leaves `arguments` out.
    pub(crate) arguments: Option<String>,
    /// Whether the tool can only be called as a task.
    pub(crate) needs_task: bool,
    /// Whether it does no harm if the server runs it twice.
    pub(crate) is_repeatable: bool,
    /// The arguments that HTTP repeats in headers, each with its `x-mcp-header`.
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    pub(crate) mirrored: Vec<(String, Value)>,
}

impl ToolCall {
    /// For a call that runs no tool. It has no header of its own, and is no task.
    pub(crate) fn plain(tool: &str, arguments: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments: Some(arguments.to_owned()),
            needs_task: false,
            is_repeatable: true,
            mirrored: Vec::new(),
        }
    }
}

/// A message, with the facts about it that HTTP repeats in headers.
#[derive(Default)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(super) struct Outgoing<'m> {
    /// Ends with a line break.
    pub(super) text: &'m str,
    /// `None` for a notification or a response, to which no reply comes.
    pub(super) request: Option<&'m str>,
    pub(super) version: Option<&'m str>,
    pub(super) call: Option<&'m ToolCall>,
    /// Whether the earlier requests are still awaited.
    pub(super) joins_others: bool,
}

/// A request that tests one of the rules of Streamable HTTP.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HttpProbe {
    ForeignOrigin,
    BadVersionHeader,
    /// An `Mcp-Method` that is not the body's.
    WrongMethodHeader,
    Notification,
    Get,
    /// A request in a session that DELETE has ended.
    AfterDelete,
}

/// How a server answered an [`HttpProbe`].
#[derive(Clone, Copy)]
pub(crate) struct HttpHead {
    pub(crate) status: u16,
    pub(crate) is_event_stream: bool,
}
