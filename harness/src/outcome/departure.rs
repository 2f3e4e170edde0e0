//! Departures from the specification that fail no test. Users often cannot mend what their SDK does.

use super::Warning;
use crate::reply::Channel;
use crate::session::HttpProbe;

/// A `request` says in words what was sent, such as "a prompt that is not listed".
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Departure {
    /// `got` is `None` for an HTTP error with no JSON-RPC in it.
    WrongError {
        request: &'static str,
        wanted: i64,
        got: Option<Channel>,
    },
    Unanswered {
        request: &'static str,
    },
    /// The server ends, or answers nothing more.
    EndsOnBadInput {
        request: &'static str,
    },
    /// The server has entries of this list, and does not declare it.
    Undeclared(&'static str),
    AgreesToUnknownVersion,
    NoTextBesideStructure,
    Http {
        probe: HttpProbe,
        status: u16,
    },
    OneStreamAtATime,
}

impl Departure {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::WrongError { .. } => "wrong-error",
            Self::Unanswered { .. } => "unanswered",
            Self::EndsOnBadInput { .. } => "ends-on-bad-input",
            Self::Undeclared(_) => "undeclared-capability",
            Self::AgreesToUnknownVersion | Self::NoTextBesideStructure => "off-spec-message",
            Self::Http { .. } | Self::OneStreamAtATime => "http-rule",
        }
    }
}

impl From<Departure> for Warning {
    fn from(departure: Departure) -> Self {
        Self::Departure(departure)
    }
}
