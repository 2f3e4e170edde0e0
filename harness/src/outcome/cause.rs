//! Why a test ended as it did, by family. `report` has the words for each.

use mcp_verdict_core::schema::SchemaError;
use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_fuzzer::{Error, InvalidHeader};

use crate::driver::{Hanging, StepError, StepProblem, Unsent};
use crate::outside::Withheld;
use crate::reply::{Message, Transient};
use crate::scratch::FolderError;
use crate::seal::{Access, Refusal};
use crate::session::{CallError, MessageFlaw, SessionError, Stage, Unmet};
use crate::snapshot::SnapshotError;
use crate::snapshot::replies::Difference;
use crate::suite::HeldBack;

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It passed, with evidence.
    Passed,
    /// It was not run, or is a known failure.
    Ignored,
    /// The replies prove neither a pass nor a failure.
    Inconclusive,
    /// It failed with evidence, or is inconclusive where that must fail.
    Failed,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cause {
    Proven,
    /// It would fail for a harmless habit, which the settings let pass.
    Tolerated(Habit),
    Arguments(ArgumentFault),
    Crash(Crash),
    Result(ResultFault),
    Behaviour(BehaviourFault),
    Server(ServerFault),
    Project(ProjectFault),
    Inconclusive(Doubt),
    Ignored(Skip),
    /// A request got no response. Its status depends on why.
    NoReply(Box<SessionError>),
    /// A step before the call went wrong. Its status depends on whose fault that is.
    Step(Box<StepError>),
}

/// The server does not take or refuse arguments as its schema says.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ArgumentFault {
    AcceptedInvalid,
    /// An invalid call got as far as an error that comes after the check of its arguments.
    AcceptedThenFailed,
    /// An invalid call got an error that lacks `isError`, so a client takes it for a success.
    RefusedWithoutFlag,
    /// An invalid call got the code for an internal error.
    InternalError,
    /// A valid call got an SDK's refusal.
    RefusedValid,
    /// A valid call got an error in the server's own words, and its controls did not.
    OnlyThisFails,
    /// These optional properties each work alone, and fail together.
    Clash(Vec<String>),
    /// The argument `value` is taken only beside those that it `wants`.
    Wants {
        value: String,
        wants: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Crash {
    /// The reply is a runtime's message for a programming error.
    InReply,
    /// The server replied, and wrote this Rust panic to standard error.
    Panic(String),
    /// The server replied, and the next request met this.
    AfterReply(Box<SessionError>),
}

/// A client cannot use the result, or another message.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ResultFault {
    NotAnObject,
    /// An official client refuses it for these flaws, of which there is at least one.
    Refused(Vec<MessageFlaw>),
    NoStructuredContent,
    /// The text names the field and the rule.
    BreaksOutputSchema(String),
    /// The server's own SDK says that the result breaks the `outputSchema`.
    RefusedBySdk,
}

/// A tool does not do its work.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum BehaviourFault {
    NeverWorked,
    /// The call that `learn` has saved gets an orderly error, or this step of it does.
    StoppedWorking(Option<Box<StepError>>),
    /// A request that worked earlier in the run is now refused for its credentials.
    CredentialsExpired,
    /// A step of a test that the user wrote did not get the reply that it expects.
    UnexpectedReply(Box<StepError>),
    /// These requests of the tool, as `verdict.replies` spells them, now get other answers.
    OtherReplies {
        tool: String,
        differences: Vec<(String, Difference)>,
    },
    /// No read shows a marker that `learn` has seen come back.
    NotStored,
    /// The parts of the texts around their first difference.
    TextChanged {
        written: String,
        read: String,
    },
    /// In the last round with losses.
    LostWrites {
        lost: usize,
        acknowledged: usize,
    },
}

/// Something is wrong with what the server lists or declares.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ServerFault {
    /// The tool is listed, and the server says that it has none of that name.
    DeniesListedTool,
    TakesUnknownTool,
    /// The text says why the tool's `inputSchema` allows no case.
    UnusableSchema(String),
    InvalidHeader(InvalidHeader),
    /// The errors say why each of these entries of the live list was left out.
    UnusableTools(Vec<Error>),
    Lint {
        errors: usize,
        report: String,
    },
    /// This capability is declared, and its list cannot be got.
    NotListed(&'static str),
    /// This capability is declared, and the server says that it has no such method.
    NotServed {
        capability: &'static str,
        method: &'static str,
    },
    TemplateNotServed(String),
    /// A client that asks for this version gets an error that offers no other, or no reply.
    RefusesVersion(&'static str, Result<Message, Box<SessionError>>),
    OutlivesInput,
    PromptNotGiven(String),
    /// The prompt is given without this required argument.
    PromptLacks {
        prompt: String,
        argument: String,
    },
    TemplateAsResource(String),
    ResourceNotRead(String),
}

/// Something is wrong with the committed files.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ProjectFault {
    Settings(Error),
    Snapshot(Box<SnapshotError>),
    /// `verdict.replies` cannot be read.
    Replies(Error),
    /// Every test under this pattern of `[known-failures]` passes.
    StaleKnownFailure(String),
    /// These patterns of `[known-failures]` cover no test.
    UnusedKnownFailures(Vec<String>),
    /// There are tools, and under this access none may be called.
    NothingToCall(Access),
}

/// Why the replies prove nothing.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Doubt {
    /// The protocol layer answered, and the tool never saw the call.
    NotTheTool,
    /// The server asked the client for something, and did not get it.
    Unmet(Unmet),
    Transient(Transient),
    /// The call got another error each time.
    Unrepeatable,
    /// An invalid call got "not found" or "already exists".
    AboutData,
    /// A valid call got an orderly error that says nothing about what the case changed.
    NotAboutTheChange,
    /// A control got an error too.
    ControlFails,
    /// A control got the very same error.
    SameError,
    /// The valid call goes wrong in the same way, and `test` fails for that.
    ValidCallFails {
        test: String,
    },
    /// The error may be a crash, but the valid call gets no success either.
    UnclearCrash,
    CrashOrBinding,
    InvalidOutputSchema(SchemaError),
    ResultTooLarge,
    /// The control of a test of behaviour does not read back.
    NotShown,
    /// Calls in flight together were all refused, or got no reply in time.
    NoParallelCalls,
    SlowOnExtreme,
    /// A client that asks for this version got no answer in the time that a start takes.
    SilentOnVersion(&'static str),
}

/// Why a test was not run.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Skip {
    HeldBack(HeldBack),
    /// The call has a host or an outside path from the schema, and no made-up value does in its place.
    Withheld(Withheld),
    NoToolToCall,
    /// The tool has changed since `tools.json` was saved.
    Stale,
    OutdatedPlan,
    /// HTTP clients drop the tool, and `test` fails for that.
    Dropped {
        test: String,
    },
    Hanging(Hanging),
    /// Ctrl-C came before the test had ended.
    Interrupted,
}

impl Cause {
    /// The status before `strict` and the known failures are applied.
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Proven | Self::Tolerated(_) => Status::Passed,
            Self::Arguments(_)
            | Self::Crash(_)
            | Self::Result(_)
            | Self::Behaviour(_)
            | Self::Server(_)
            | Self::Project(_) => Status::Failed,
            Self::Inconclusive(_) => Status::Inconclusive,
            Self::Ignored(_) => Status::Ignored,
            Self::NoReply(failed) => status_without_reply(failed),
            Self::Step(error) => status_after_step(&error.problem),
        }
    }

    /// Whether a test that was meant to run did not, and so leaves its rule in doubt.
    pub(crate) fn is_skipped(&self) -> bool {
        matches!(
            self,
            Self::Ignored(
                Skip::Stale
                    | Skip::Dropped { .. }
                    | Skip::Hanging(_)
                    | Skip::Withheld(_)
                    | Skip::HeldBack(HeldBack::MayWrite)
            )
        )
    }

    /// Whether the test is ignored for a value or a step that could do harm.
    pub(crate) fn is_withheld(&self) -> bool {
        matches!(self, Self::Ignored(Skip::Withheld(_)) | Self::Step(_))
            && self.status() == Status::Ignored
    }

    /// What the seal refused, if that is why nothing is proven.
    pub(crate) fn refusals(&self) -> &[Refusal] {
        if let Self::Inconclusive(Doubt::Transient(error)) = self { &error.refused } else { &[] }
    }

    /// Whether the server never came up.
    pub(crate) fn is_start_failure(&self) -> bool {
        matches!(self, Self::NoReply(failed) if failed.is_start_failure())
    }
}

fn status_without_reply(failed: &SessionError) -> Status {
    match (failed.stage, &failed.error) {
        (_, CallError::GivenUp) => Status::Ignored,
        // HTTP turned the request away before the tool could see it, or the limit is ours.
        (
            Stage::Request,
            CallError::HttpStatus { status: 400..500, .. }
            | CallError::Unauthorized(_)
            | CallError::TooDeep,
        ) => Status::Inconclusive,
        _ => Status::Failed,
    }
}

/// A mistake in the settings fails. What the server did to a step proves nothing about the case after it.
fn status_after_step(problem: &StepProblem) -> Status {
    match problem {
        StepProblem::Failed { .. }
        | StepProblem::HeldBack(_, HeldBack::SwitchedOff)
        | StepProblem::NotListed(_)
        | StepProblem::Unfit { .. }
        | StepProblem::Folder(FolderError::Io(..)) => Status::Inconclusive,
        StepProblem::HeldBack(_, HeldBack::MayWrite) | StepProblem::Withheld(_) => Status::Ignored,
        StepProblem::NoSuchValue { .. } | StepProblem::InvalidRegex(_) | StepProblem::Folder(_) => {
            Status::Failed
        }
    }
}

macro_rules! families {
    ($($variant:ident($family:ty),)*) => {$(
        impl From<$family> for Cause {
            fn from(member: $family) -> Self {
                Self::$variant(member.into())
            }
        }
    )*};
}

families! {
    Arguments(ArgumentFault),
    Crash(Crash),
    Result(ResultFault),
    Behaviour(BehaviourFault),
    Server(ServerFault),
    Project(ProjectFault),
    Inconclusive(Doubt),
    Ignored(Skip),
    NoReply(SessionError),
}

impl From<Box<StepError>> for Cause {
    fn from(error: Box<StepError>) -> Self {
        match error.problem {
            StepProblem::Withheld(withheld) if error.step.is_none() => {
                Skip::Withheld(withheld).into()
            }
            _ => Self::Step(error),
        }
    }
}

impl From<SnapshotError> for Cause {
    fn from(error: SnapshotError) -> Self {
        ProjectFault::Snapshot(Box::new(error)).into()
    }
}

impl From<Unsent> for Cause {
    fn from(unsent: Unsent) -> Self {
        match unsent {
            Unsent::NoConnection(failed) => Self::NoReply(failed),
            Unsent::Transient(error) => Doubt::Transient(error).into(),
            Unsent::Step(error) => error.into(),
        }
    }
}
