//! Why a request got no response. Text from the server is raw here, and is made safe where it is shown.

use crate::backend::Request;
use std::time::Duration;

use super::MessageFlaw;
use crate::scratch::{Bounds, FolderError, is_offline_launcher};
use crate::seal::{BadEntry, Refusal};

/// A request without a response, and its circumstances.
#[derive(Debug, Clone, PartialEq)]
pub struct SessionError {
    pub(crate) stage: Stage,
    pub(crate) error: CallError,
    /// How long the server was given.
    pub(crate) timeout: Duration,
    pub(crate) stderr: Box<str>,
    /// What the seal refused meanwhile.
    pub(crate) refused: Box<[Refusal]>,
    /// `None` unless a command did not start.
    pub(crate) start: Option<Box<FailedStart>>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FailedStart {
    pub(crate) bounds: Bounds,
    /// How it failed in the project's folder, if it was tried there too.
    pub(crate) in_project: Option<SessionError>,
    /// What it has asked the stand-in backend for.
    pub(crate) requests: Vec<Request>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Connecting,
    /// The server came up, but wrote to stdout on the way.
    Starting,
    Request,
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(crate) enum CallError {
    /// `partial` is what had arrived of a line that was never finished.
    Timeout {
        partial: Vec<u8>,
    },
    /// It kept reporting progress, or was a task, and did not end within the longer limit.
    Unfinished,
    NotReading,
    /// The server answered the request after this one, and not this one.
    Ignored,
    /// `end` is how the server ended, if that is known.
    Closed {
        end: Option<String>,
        partial: Vec<u8>,
    },
    Panic(String),
    TooLarge,
    TooDeep,
    NotJsonRpc(Vec<u8>),
    WrongId(Vec<u8>),

    /// The server did not start for an earlier test, and that one has said why.
    GivenUp,
    CannotRun {
        program: String,
        cause: String,
    },
    NoWorkingFolder(String),
    NoScratch(Box<FolderError>),
    BadEntry(Box<BadEntry>),
    /// The thread that answers the kernel for the seal has died.
    SealBroken,
    /// The closure of `Server::stdio_with` panicked.
    NotPrepared,
    CannotStartThreads(String),
    ProtocolChanged,
    /// With the only versions that the server speaks.
    UnknownVersions(Vec<String>),
    /// With the server's first answer to `initialize`.
    HandshakeRefused(String),
    /// With the response that has none.
    NoToolList(String),
    EndlessPages,
    BadToolList(mcp_verdict_fuzzer::Error),

    HttpStatus {
        status: u16,
        body: Vec<u8>,
    },
    Unauthorized(Box<Denial>),
    Busy {
        status: u16,
        retry_after: Option<Duration>,
    },
    SessionEnded,
    InvalidUrl,
    NotLoopback {
        host: String,
    },
    /// Counted from 1. Even its name could be a misplaced credential.
    InvalidHeader {
        position: usize,
    },
    ConnectionFailed {
        origin: String,
        cause: String,
        /// Whether the server closed the connection before it answered, as it may an idle one at any time.
        is_hang_up: bool,
    },
    ForeignRedirect(String),
    TooManyRedirects,
    /// With the path at which it is served.
    OldTransport(String),
}

/// An HTTP 401 or 403.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Denial {
    pub(crate) status: u16,
    /// The header `WWW-Authenticate`.
    pub(crate) challenge: Option<String>,
    /// Why OAuth gave no token, if it was tried.
    pub(crate) login: Option<LoginError>,
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(crate) enum LoginError {
    /// This variable is not set, though its companion is.
    MissingVariable(&'static str),
    NoAuthorizationServer,
    NoTokenEndpoint {
        issuer: String,
    },
    /// The server's metadata is for this other resource, whose token it is not to get.
    OtherResource(String),
    /// The server, or the metadata that it leads to, names another authorization server than the one that is due.
    OtherIssuer {
        wanted: String,
        named: String,
    },
    /// The user has not said that the credentials are for this authorization server.
    UnnamedIssuer(String),
    /// The origin is not loopback, and remote hosts are not allowed.
    Remote(String),
    /// The origin is not loopback, and has no TLS.
    Unencrypted(String),
    Unreachable {
        origin: String,
        cause: String,
    },
    NoToken {
        status: u16,
        body: String,
    },
}

/// Something that a server gets wrong, and that can be worked around.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Quirk {
    AnswersNotification,
    LoneSurrogate {
        tool: Option<String>,
    },
    /// An entry of its tool list that had to be left out.
    UnusableTool(mcp_verdict_fuzzer::Error),
    /// A flaw over which no request fails in an official client.
    OffSpec {
        tool: Option<String>,
        flaw: MessageFlaw,
    },
    ProgressDoesNotRise {
        tool: Option<String>,
    },
    ProgressAfterReply,
    RequestInModernEra,
    AsksForUndeclaredRoots,
    StrayCancellation,
    ForbidsDiscovery,
}

impl Quirk {
    /// Whether one warning does for both. The same flaw is often in each entry of a list.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::OffSpec { flaw: one, .. }, Self::OffSpec { flaw: other, .. }) => {
                one.method == other.method && one.flaw.problem == other.flaw.problem
            }
            _ => self == other,
        }
    }
}

impl SessionError {
    /// Whether the server has ended, or over HTTP has closed the connection.
    pub(crate) fn has_exited(&self) -> bool {
        matches!(self.error, CallError::Closed { .. } | CallError::Panic(_))
    }

    pub(crate) fn new(stage: Stage, error: CallError, timeout: Duration) -> Self {
        Self { stage, error, timeout, stderr: Box::default(), refused: Box::default(), start: None }
    }

    /// Whether a sealed server may have been refused something, in any of the folders where it was tried.
    pub(crate) fn may_be_for_seal(&self) -> bool {
        let in_project = self.start.as_ref().and_then(|start| start.in_project.as_ref());
        // Only Linux tells what it refuses. A launcher that has been told to stay offline gives up with no try.
        !self.refused.is_empty()
            || !self.start_requests().is_empty()
            || cfg!(target_os = "macos")
            || is_offline_launcher(&self.stderr)
            || in_project.is_some_and(Self::may_be_for_seal)
    }

    /// What a server that did not start has asked the stand-in backend for.
    pub(crate) fn start_requests(&self) -> &[Request] {
        self.start.as_ref().map_or(&[], |start| &start.requests)
    }

    /// The end of the server's standard error. It is raw.
    #[cfg(feature = "cli")]
    pub fn log(&self) -> &str {
        &self.stderr
    }

    /// Whether the server never came up.
    pub fn is_start_failure(&self) -> bool {
        self.stage == Stage::Connecting
    }

    /// Whether the server ended, hung or wrote nonsense, which an earlier call can have made it do.
    pub(crate) fn is_breakdown(&self) -> bool {
        use CallError::{
            Closed, ConnectionFailed, NotJsonRpc, NotReading, Panic, Timeout, WrongId,
        };
        self.stage == Stage::Request
            && matches!(
                self.error,
                Timeout { .. }
                    | NotReading
                    | ConnectionFailed { .. }
                    | Closed { .. }
                    | Panic(_)
                    | NotJsonRpc(_)
                    | WrongId(_)
            )
    }
}

impl CallError {
    /// Whether more could come of the request, or the server is in no state for another.
    pub(crate) fn spoils_connection(&self) -> bool {
        !matches!(
            self,
            Self::HttpStatus { .. }
                | Self::Unauthorized(_)
                | Self::Busy { .. }
                | Self::NoToolList(_)
                | Self::BadToolList(_)
        )
    }

    pub(crate) fn is_hang_up(&self) -> bool {
        matches!(self, Self::ConnectionFailed { is_hang_up: true, .. })
    }

    pub(crate) fn is_silence(&self) -> bool {
        self.is_timeout() || *self == Self::Ignored
    }

    pub(crate) fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout { .. } | Self::Unfinished | Self::NotReading)
    }

    pub(super) const TIMEOUT: Self = Self::Timeout { partial: Vec::new() };
    pub(super) const CLOSED: Self = Self::Closed { end: None, partial: Vec::new() };
}
