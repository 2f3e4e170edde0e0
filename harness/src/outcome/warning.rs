//! What is likely to be wrong, but is not proven or breaks no client. It fails nothing.

use super::Departure;
use crate::driver::{Anomaly, Breakdown};
use crate::reply::Message;
use crate::session::{Quirk, SessionError};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Warning {
    /// This many valid calls got an error without `isError`. The reply is that of the first.
    ErrorWithoutFlag {
        tool: String,
        calls: usize,
        reply: Message,
    },
    DefaultNotApplied {
        tool: String,
        argument: String,
    },
    /// `learn` has found these rules, as JSON text, which the schema does not have.
    UnadvertisedRule {
        tool: String,
        rules: String,
    },
    UnstableToolOrder,
    /// No test's own call makes the server break down again.
    UnrepeatableBreakdown {
        tool: Option<String>,
        error: SessionError,
    },
    UnknownReference {
        place: String,
        reference: String,
    },
    UnmatchedStep {
        step: String,
        reply: Message,
    },
    /// This many calls that the server may have run were sent again. The first had met `after`.
    ResentCall {
        tool: String,
        calls: usize,
        after: String,
    },
    Quirk(Quirk),
    Departure(Departure),
    Behaviour {
        tool: String,
        sign: Sign,
    },
}

/// What a tool does that is likely to be a fault. A `place` is an argument, or a path into one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Sign {
    UnknownIdAccepted {
        place: String,
    },
    QueryIgnored {
        place: String,
    },
    /// `true` and `false` agree, and differ from leaving the flag out.
    FlagValueIgnored {
        place: String,
    },
    FormatIgnored {
        place: String,
    },
    NeverShown {
        place: String,
        reader: String,
    },
    FieldDropped {
        place: String,
    },
    ReadOnlyStores {
        place: String,
        reader: String,
    },
    /// This line of a read-only tool's answer has a count that steps up.
    ReadOnlyCounts {
        line: String,
    },
    NotIdempotent {
        reader: String,
    },
    CutShort {
        place: String,
    },
    /// One round of calls in parallel had losses.
    LostOnce,
}

impl Sign {
    pub(crate) fn of(self, tool: &str) -> Warning {
        Warning::Behaviour { tool: tool.to_owned(), sign: self }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::UnknownIdAccepted { .. } => "unknown-id-accepted",
            Self::QueryIgnored { .. }
            | Self::FlagValueIgnored { .. }
            | Self::FormatIgnored { .. }
            | Self::NeverShown { .. } => "argument-without-effect",
            Self::FieldDropped { .. } => "update-drops-field",
            Self::ReadOnlyStores { .. }
            | Self::ReadOnlyCounts { .. }
            | Self::NotIdempotent { .. } => "untrue-hint",
            Self::CutShort { .. } => "text-cut-short",
            Self::LostOnce => "lost-write",
        }
    }
}

impl Warning {
    /// The name by which `lint.allow` silences it.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::ErrorWithoutFlag { .. } => "error-without-flag",
            Self::DefaultNotApplied { .. } => "default-not-applied",
            Self::UnadvertisedRule { .. } => "unadvertised-rule",
            Self::UnstableToolOrder => "unstable-tool-order",
            Self::UnrepeatableBreakdown { .. } => "unrepeatable-breakdown",
            Self::UnknownReference { .. } => "unknown-reference",
            Self::UnmatchedStep { .. } => "unmatched-step",
            Self::ResentCall { .. } => "resent-call",
            Self::Quirk(Quirk::AnswersNotification) => "answers-notification",
            Self::Quirk(Quirk::LoneSurrogate { .. }) => "lone-surrogate",
            Self::Quirk(Quirk::UnusableTool(_)) => "unusable-tool",
            Self::Quirk(
                Quirk::OffSpec { .. }
                | Quirk::ProgressDoesNotRise { .. }
                | Quirk::ProgressAfterReply
                | Quirk::RequestInModernEra,
            ) => "off-spec-message",
            Self::Departure(departure) => departure.name(),
            Self::Behaviour { sign, .. } => sign.name(),
        }
    }

    pub(crate) fn tool(&self) -> Option<&str> {
        match self {
            Self::ErrorWithoutFlag { tool, .. }
            | Self::ResentCall { tool, .. }
            | Self::Behaviour { tool, .. }
            | Self::DefaultNotApplied { tool, .. }
            | Self::UnadvertisedRule { tool, .. } => Some(tool),
            Self::UnrepeatableBreakdown { tool, .. }
            | Self::Quirk(
                Quirk::LoneSurrogate { tool }
                | Quirk::OffSpec { tool, .. }
                | Quirk::ProgressDoesNotRise { tool },
            ) => tool.as_deref(),
            _ => None,
        }
    }

    /// Takes in a later warning if it says the same, and gives whether it did.
    pub(crate) fn absorb(&mut self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::ErrorWithoutFlag { tool, calls, .. },
                Self::ErrorWithoutFlag { tool: other, calls: more, .. },
            )
            | (
                Self::ResentCall { tool, calls, .. },
                Self::ResentCall { tool: other, calls: more, .. },
            ) if tool == other => {
                *calls += more;
                true
            }
            (Self::UnmatchedStep { step, .. }, Self::UnmatchedStep { step: other, .. }) => {
                step == other
            }
            (Self::Quirk(earlier), Self::Quirk(later)) => earlier.is_like(later),
            (earlier, later) => earlier == later,
        }
    }
}

impl From<Anomaly> for Warning {
    fn from(anomaly: Anomaly) -> Self {
        match anomaly {
            Anomaly::Quirk(quirk) => Self::Quirk(quirk),
            Anomaly::UnmatchedStep { step, reply } => Self::UnmatchedStep { step, reply },
            Anomaly::Resent { tool, after } => Self::ResentCall { tool, calls: 1, after },
            Anomaly::Breakdown(Breakdown { culprit, error }) => {
                Self::UnrepeatableBreakdown { tool: culprit.map(|call| call.tool), error }
            }
        }
    }
}
