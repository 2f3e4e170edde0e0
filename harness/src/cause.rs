//! Why a test ended as it did. `report` has the words for each.

use mcp_verdict_fuzzer::Error;
use mcp_verdict_fuzzer::internal::SchemaError;

use crate::session::{CallError, SessionError, Stage};
use crate::snapshot::SnapshotError;

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// With evidence.
    Passed,
    /// Not run, or a known failure.
    Ignored,
    /// The reply proves neither verdict.
    Inconclusive,
    /// With evidence, or inconclusive where that must fail.
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cause {
    Proven,

    AcceptedInvalid,
    AcceptedThenFailed,
    RefusedValid,
    /// A valid call gets an error that its controls do not.
    OnlyThisFails,
    InternalError,
    MalformedResult,
    NoStructuredContent,
    /// With the field and the rule.
    BreaksOutputSchema(String),
    NoReply(Box<SessionError>),
    UnusableSchema,
    Snapshot(Box<SnapshotError>),
    Settings(Error),
    /// With the pattern, under which every test passes.
    StaleKnownFailure(String),
    /// With the patterns, which cover no test.
    UnusedKnownFailures(Vec<String>),

    NotTheTool,
    ControlFails,
    ControlRefused,
    SameError,
    InvalidOutputSchema(SchemaError),
    ResultTooLarge,

    SwitchedOff,
    Destructive,
    /// The tool has changed since `tools.json` was saved.
    Stale,
    OutdatedPlan,
}

impl Cause {
    /// Before `strict` and the known failures have had their say.
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Proven => Status::Passed,
            Self::NoReply(failed) => match (failed.stage, &failed.error) {
                (_, CallError::GivenUp) => Status::Ignored,
                // HTTP turned the request away before the tool could see it.
                (Stage::Request, CallError::HttpStatus { status: 400..500, .. }) => {
                    Status::Inconclusive
                }
                _ => Status::Failed,
            },
            Self::AcceptedInvalid
            | Self::AcceptedThenFailed
            | Self::RefusedValid
            | Self::OnlyThisFails
            | Self::InternalError
            | Self::MalformedResult
            | Self::NoStructuredContent
            | Self::BreaksOutputSchema(_)
            | Self::UnusableSchema
            | Self::Snapshot(_)
            | Self::Settings(_)
            | Self::StaleKnownFailure(_)
            | Self::UnusedKnownFailures(_) => Status::Failed,
            Self::NotTheTool
            | Self::ControlFails
            | Self::ControlRefused
            | Self::SameError
            | Self::InvalidOutputSchema(_)
            | Self::ResultTooLarge => Status::Inconclusive,
            Self::SwitchedOff | Self::Destructive | Self::Stale | Self::OutdatedPlan => {
                Status::Ignored
            }
        }
    }

    /// Whether the server never came up.
    pub(crate) fn is_start_failure(&self) -> bool {
        matches!(self, Self::NoReply(failed) if failed.stage == Stage::Connecting)
    }
}

impl From<SessionError> for Cause {
    fn from(error: SessionError) -> Self {
        Self::NoReply(Box::new(error))
    }
}

impl From<SnapshotError> for Cause {
    fn from(error: SnapshotError) -> Self {
        Self::Snapshot(Box::new(error))
    }
}
