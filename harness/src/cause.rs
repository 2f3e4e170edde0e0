//! Why a test ended as it did. `report` has the words for each.

use mcp_verdict_core::schema::SchemaError;
use mcp_verdict_fuzzer::Error;
use mcp_verdict_fuzzer::InvalidHeader;

use crate::driver::{StepError, StepProblem};
use crate::judge::ShapeError;
use crate::reply::Transient;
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
    /// An invalid call got an error that lacks `isError`, so a client takes it for a success.
    RefusedWithoutFlag,
    RefusedValid,
    /// A valid call gets an error that its controls do not.
    OnlyThisFails,
    /// With the optional properties that each work alone, and fail together.
    Clash(Vec<String>),
    /// The argument `value` is taken only beside those that it `wants`.
    Wants {
        value: String,
        wants: Vec<String>,
    },
    InternalError,
    Crashed,
    /// It replied, and wrote this to stderr.
    Panicked(String),
    BreaksAfterReply(Box<SessionError>),
    NeverWorked,
    OutputRefusedBySdk,
    MalformedResult,
    Misshapen(ShapeError),
    /// The tool is listed, and the server says that it has none of that name.
    UnknownTool,
    Server(ServerFault),
    NoStructuredContent,
    /// With the field and the rule.
    BreaksOutputSchema(String),
    NoReply(Box<SessionError>),
    UnusableSchema,
    InvalidHeader(InvalidHeader),
    /// With why each entry of the live list was left out.
    UnusableTools(Vec<Error>),
    Snapshot(Box<SnapshotError>),
    Settings(Error),
    /// With the number of errors, and the report of `lint`.
    Lint(usize, String),
    /// With the pattern, under which every test passes.
    StaleKnownFailure(String),
    /// With the patterns, which cover no test.
    UnusedKnownFailures(Vec<String>),

    /// A step failed, or the settings about it are wrong.
    Step(Box<StepError>),

    NotTheTool,
    ControlFails,
    /// The valid call goes wrong in the same way, and `test` fails for that.
    ValidCallFails {
        test: String,
    },
    Unrepeatable,
    Transient(Transient),
    /// The valid call gets no success either.
    UnclearCrash,
    CrashOrBinding,
    SameError,
    InvalidOutputSchema(SchemaError),
    ResultTooLarge,
    SlowOnExtreme,
    SilentOnMalformed,

    SwitchedOff,
    NoToolToCall,
    Destructive,
    /// The tool has changed since `tools.json` was saved.
    Stale,
    OutdatedPlan,
    /// HTTP clients drop the tool, and `test` fails for that.
    Dropped {
        test: String,
    },
    ToolHangs,
    ServerHangs,
    /// Ctrl-C came before the test had ended.
    Interrupted,
}

/// What the `server::` tests find.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ServerFault {
    TakesUnknownTool,
    /// With the capability that is declared.
    NotListed(&'static str),
    PromptNotGiven(String),
    /// It is given without a required argument.
    PromptLacks {
        prompt: String,
        argument: String,
    },
    TemplateAsResource(String),
    ResourceNotRead(String),
}

impl From<ServerFault> for Cause {
    fn from(fault: ServerFault) -> Self {
        Self::Server(fault)
    }
}

impl Cause {
    /// Before `strict` and the known failures have had their say.
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Proven => Status::Passed,
            Self::Step(error) => error.status(),
            Self::NoReply(failed) => match (failed.stage, &failed.error) {
                (_, CallError::GivenUp) => Status::Ignored,
                // HTTP turned the request away before the tool could see it, or the limit is ours.
                (
                    Stage::Request,
                    CallError::HttpStatus { status: 400..500, .. }
                    | CallError::Unauthorized(_)
                    | CallError::TooDeep,
                ) => Status::Inconclusive,
                _ => Status::Failed,
            },
            Self::AcceptedInvalid
            | Self::AcceptedThenFailed
            | Self::RefusedWithoutFlag
            | Self::RefusedValid
            | Self::Clash(_)
            | Self::Wants { .. }
            | Self::Crashed
            | Self::Panicked(_)
            | Self::BreaksAfterReply(_)
            | Self::NeverWorked
            | Self::OutputRefusedBySdk
            | Self::OnlyThisFails
            | Self::InternalError
            | Self::MalformedResult
            | Self::Misshapen(_)
            | Self::UnknownTool
            | Self::Server(_)
            | Self::NoStructuredContent
            | Self::BreaksOutputSchema(_)
            | Self::UnusableSchema
            | Self::InvalidHeader(_)
            | Self::UnusableTools(_)
            | Self::Snapshot(_)
            | Self::Settings(_)
            | Self::Lint(..)
            | Self::StaleKnownFailure(_)
            | Self::UnusedKnownFailures(_) => Status::Failed,
            Self::NotTheTool
            | Self::ControlFails
            | Self::ValidCallFails { .. }
            | Self::Unrepeatable
            | Self::Transient(_)
            | Self::UnclearCrash
            | Self::CrashOrBinding
            | Self::SameError
            | Self::InvalidOutputSchema(_)
            | Self::SlowOnExtreme
            | Self::SilentOnMalformed
            | Self::ResultTooLarge => Status::Inconclusive,
            Self::SwitchedOff
            | Self::NoToolToCall
            | Self::Destructive
            | Self::Dropped { .. }
            | Self::ToolHangs
            | Self::ServerHangs
            | Self::Interrupted
            | Self::Stale
            | Self::OutdatedPlan => Status::Ignored,
        }
    }

    /// Whether a test that was meant to run did not, and so leaves its rule in doubt.
    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self, Self::Stale | Self::Dropped { .. } | Self::ToolHangs | Self::ServerHangs)
    }

    /// Whether it could come of data that earlier tests have left, or have taken away.
    pub(crate) fn may_be_from_leftovers(&self) -> bool {
        match self {
            Self::Step(error) => {
                error.message().is_some()
                    || matches!(error.problem, StepProblem::NoSuchValue { .. })
            }
            other => matches!(
                other,
                Self::OnlyThisFails
                    | Self::Clash(_)
                    | Self::Wants { .. }
                    | Self::InternalError
                    | Self::NeverWorked
                    | Self::ControlFails
                    | Self::SameError
                    | Self::Unrepeatable
                    | Self::UnclearCrash
            ),
        }
    }

    /// Whether the server never came up.
    pub(crate) fn is_start_failure(&self) -> bool {
        matches!(self, Self::NoReply(failed) if failed.is_start_failure())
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
