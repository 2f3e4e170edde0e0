//! What to do about a result. The same advice is given in a failure and, once, in the summary.

use mcp_verdict_fuzzer::{Case, Kind};

use crate::cause::{Cause, Status};
use crate::run::Outcome;
use crate::session::{CallError, SessionError, Stage};
use crate::snapshot::SnapshotError;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Advice {
    Enforce,
    EnforceShape,
    DenyUnknownFields,
    AllowUnknownFields,
    NullIsTaken,
    NullIsRefused,
    CountCharacters,
    WidenInteger,
    WholeFloat,
    OmittedArguments,
    DeclareLimit,
    ClassifyError,
    ReportAsRefusal,
    OutputSchema,
    Schema,
    Crash,
    Silence,
    Noise,
    Framing,
    Start,
    KnownGood,
    FixValidCall,
    Protocol,
    Capture,
    Overwrite,
    Upgrade,
    Stale,
    Recapture,
    RemoveKnownFailure,
    AllowTool,
}

impl Advice {
    pub(super) fn of(outcome: &Outcome) -> Option<Self> {
        if outcome.is_stale && outcome.cause.status() != Status::Passed {
            return Some(Self::Recapture);
        }
        let case = outcome.test.case();
        let error = outcome.evidence.as_ref().and_then(|evidence| evidence.error.as_deref());
        let for_refused = || Self::for_refused(case?, error.unwrap_or_default());
        Some(match &outcome.cause {
            Cause::Proven | Cause::Settings(_) | Cause::ResultTooLarge => return None,
            Cause::AcceptedInvalid | Cause::AcceptedThenFailed => Self::for_accepted(case?),
            Cause::RefusedValid => for_refused().unwrap_or(Self::DeclareLimit),
            Cause::OnlyThisFails => for_refused().unwrap_or(Self::ClassifyError),
            Cause::InternalError => Self::ReportAsRefusal,
            Cause::MalformedResult => Self::Crash,
            Cause::NoStructuredContent | Cause::BreaksOutputSchema(_) => Self::OutputSchema,
            Cause::NoReply(failed) => Self::for_no_reply(failed)?,
            Cause::UnusableSchema | Cause::InvalidOutputSchema(_) => Self::Schema,
            Cause::Snapshot(error) => match **error {
                SnapshotError::ToolsUnreadable(_) => Self::Capture,
                SnapshotError::ToolsDiffer(..) | SnapshotError::Plan(..) => Self::Overwrite,
                SnapshotError::NotCaptured(_) | SnapshotError::NotWritten(_) => return None,
            },
            Cause::StaleKnownFailure(_) | Cause::UnusedKnownFailures(_) => Self::RemoveKnownFailure,
            Cause::NotTheTool => Self::Protocol,
            Cause::ControlFails | Cause::SameError => Self::KnownGood,
            Cause::ControlRefused => Self::FixValidCall,
            Cause::SwitchedOff | Cause::Destructive => Self::AllowTool,
            Cause::Stale => Self::Stale,
            Cause::OutdatedPlan => Self::Upgrade,
        })
    }

    fn for_no_reply(failed: &SessionError) -> Option<Self> {
        Some(match &failed.error {
            CallError::GivenUp => return None,
            _ if failed.stage == Stage::Connecting => Self::Start,
            CallError::Timeout { .. } | CallError::NotReading => Self::Silence,
            CallError::NotJsonRpc(line) if str::from_utf8(line).is_ok() => Self::Noise,
            CallError::NotJsonRpc(_) | CallError::TooLarge | CallError::WrongId(_) => Self::Framing,
            CallError::HttpStatus { status: 400..500, .. } => Self::Protocol,
            _ => Self::Crash,
        })
    }

    /// For an invalid call that the server took.
    fn for_accepted(case: &Case) -> Self {
        match case.kind {
            Kind::ExtraField => Self::DenyUnknownFields,
            Kind::NullValue => Self::NullIsTaken,
            Kind::MissingRequired
            | Kind::NoArguments
            | Kind::WrongType
            | Kind::Fraction
            | Kind::EnumViolation
            | Kind::NumericString => Self::EnforceShape,
            _ => Self::Enforce,
        }
    }

    /// For a valid call that the server did not take. `None` if the case suggests no cause.
    fn for_refused(case: &Case, error: &str) -> Option<Self> {
        let is_narrow = ["expected u", "expected i"].iter().any(|lead| {
            error.split(lead).skip(1).any(|width| {
                width.starts_with(|digit: char| digit.is_ascii_digit()) || width.starts_with("size")
            })
        });
        Some(match case.kind {
            Kind::ExtraField => Self::AllowUnknownFields,
            Kind::ValidUnicode if case.schema_path.ends_with("/maxLength") => Self::CountCharacters,
            Kind::WholeFloat => Self::WholeFloat,
            Kind::IntegerWidth => Self::WidenInteger,
            Kind::NoArguments if case.arguments.is_none() => Self::OmittedArguments,
            Kind::ValidMember if case.name.ends_with("@null") || case.name.ends_with("=null") => {
                Self::NullIsRefused
            }
            _ if is_narrow => Self::WidenInteger,
            _ => return None,
        })
    }

    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Enforce => {
                "Check this rule before the tool runs, or take it out of the schema. rmcp advertises schemars bounds, \
                 lengths and patterns but enforces none: check the value in the handler, or check every call at once \
                 with `enforce_schemas` from the page \"Fixing an rmcp server\" of mcp-verdict's manual."
            }
            Self::EnforceShape => {
                "Refuse such arguments before the tool runs, or make the schema say what the tool really takes. With serde, \
                 look for `#[serde(default)]`, `Option`, `Value`, or a `String` that should be an enum."
            }
            Self::DenyUnknownFields => {
                "The schema closes this object, but unknown properties get through. With serde, add \
                 `#[serde(deny_unknown_fields)]`; or take `additionalProperties: false` out of the schema."
            }
            Self::AllowUnknownFields => {
                "The schema leaves this object open. Advertise `additionalProperties: false` (schemars does for a struct \
                 with `#[serde(deny_unknown_fields)]`), or ignore unknown properties."
            }
            Self::NullIsTaken => {
                "The schema allows no null here, but the server takes one, as serde does for an `Option`. Add \"null\" to \
                 the property's type, or refuse null."
            }
            Self::NullIsRefused => {
                "The schema allows null here. With serde, make the field an `Option`; or take \"null\" out of its type."
            }
            Self::CountCharacters => {
                "`maxLength` counts characters, not bytes or UTF-16 units. Use `text.chars().count()` in Rust, and \
                 `[...text].length` in JavaScript."
            }
            Self::WidenInteger => {
                "The field's integer type is narrower than its schema. Widen the type, or advertise its range with \
                 `#[schemars(range(min = …, max = …))]`."
            }
            Self::WholeFloat => {
                "JSON Schema counts 5.0 as an integer, and serde does not. Take whole floats, or take `whole-float` out of `include`."
            }
            Self::OmittedArguments => {
                "`arguments` is optional in MCP. Treat a call without it as one with `{}`."
            }
            Self::DeclareLimit => {
                "The schema allows this call. Take it, or put the rule that the server applies into the schema."
            }
            Self::ClassifyError => {
                "If the error is about the data and not the arguments, add it to `business-errors` in verdict.toml. \
                 Otherwise take the call, or put the rule that the server applies into the schema."
            }
            Self::ReportAsRefusal => {
                "Code -32603 says that the server failed. Check the arguments first and answer with `isError` or -32602. \
                 If this is your way of refusing, add its wording to `rejections` in verdict.toml."
            }
            Self::OutputSchema => {
                "Return `structuredContent` that fits the tool's `outputSchema`, or correct that schema."
            }
            Self::Schema => {
                "Correct the tool's schema. `mcp-verdict lint tools.json` gives the place and the fix."
            }
            Self::Crash => {
                "Answer such a call with an error. A panic or an exit is never a rejection."
            }
            Self::Silence => {
                "Make the tool answer every call, or raise `timeout` in verdict.toml if it is only slow."
            }
            Self::Noise => {
                "Stdout belongs to the protocol. Log to stderr; with tracing, `.with_writer(std::io::stderr)`."
            }
            Self::Framing => {
                "Answer each request once, with its id, in one message of UTF-8 JSON within the size limit."
            }
            Self::Start => {
                "Check the command or the URL, and that the server comes up by itself and speaks MCP there."
            }
            Self::KnownGood => {
                "Valid calls fail too, so the error proves nothing. In verdict.toml, give the tool known-good `arguments`, \
                 or class its errors with `business-errors` and `rejections`."
            }
            Self::FixValidCall => {
                "The valid call is refused too. Fix the tool's failing accept case, or give it known-good `arguments` in verdict.toml."
            }
            Self::Protocol => {
                "The call did not reach the tool's argument check. If the tool needs a client capability or a task, \
                 set `run = false` for it in verdict.toml."
            }
            Self::Capture => {
                "Run `MCP_VERDICT=overwrite cargo test` to save the server's tools, and commit the files that it writes."
            }
            Self::Overwrite => {
                "If the change is meant, run `MCP_VERDICT=overwrite cargo test` and commit tools.json and verdict.plan."
            }
            Self::Upgrade => {
                "An older mcp-verdict wrote verdict.plan. Run `MCP_VERDICT=overwrite cargo test`, and commit it."
            }
            Self::Stale => {
                "These cases were planned from a schema that the server no longer advertises, so they were not run. \
                 `snapshot::tools_list` shows the change, and how to accept it."
            }
            Self::Recapture => {
                "The server no longer advertises the schema that this case was planned from. Save its list again with \
                 `mcp-verdict capture`, or run without a tool list."
            }
            Self::RemoveKnownFailure => {
                "Remove the stale entry from [known-failures] in verdict.toml."
            }
            Self::AllowTool => {
                "To test a tool that is held back, set `run = true` under its [tools.NAME] in verdict.toml."
            }
        }
    }
}
