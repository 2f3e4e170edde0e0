//! What to do about a result. The same advice is given in a failure and, once, in the summary.

use mcp_verdict_fuzzer::{Case, Kind};

use crate::cause::{Cause, ServerFault, Status};
use crate::driver::StepProblem;
use crate::judge::Change;
use crate::reply::Language::{self, Go, JavaScript, Python, Rust};
use crate::run::Outcome;
use crate::session::{CallError, SessionError};
use crate::snapshot::SnapshotError;

/// Advice for any server, and what there is to add for some languages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Advice(&'static str, &'static [(Language, &'static str)]);

const ENFORCE: Advice = Advice(
    "Check this rule before the tool runs, or take it out of the schema.",
    &[
        (
            Rust,
            "rmcp advertises schemars bounds, lengths and patterns but enforces none: check the value in the \
                handler, or have the jsonschema crate check every call.",
        ),
        (
            JavaScript,
            "The low-level `Server` checks nothing: parse the arguments with zod, or use `registerTool`.",
        ),
        (Python, "A rule is enforced if it is in the type, as in `Annotated[int, Field(le=10)]`."),
        (
            Go,
            "mcp-go checks schemas only with `WithInputSchemaValidation`, and go-sdk only for typed tools.",
        ),
    ],
);
const ENFORCE_SHAPE: Advice = Advice(
    "Refuse such arguments before the tool runs, or make the schema say what the tool really takes.",
    &[
        (
            Rust,
            "With serde, look for `#[serde(default)]`, `Option`, `Value`, or a `String` that should be an enum.",
        ),
        (Go, "encoding/json gives a missing field its zero value."),
    ],
);
const DENY_UNKNOWN: Advice = Advice(
    "The schema closes this object, but unknown properties get through. Refuse them, or take \
     `additionalProperties: false` out of the schema.",
    &[
        (Rust, "With serde, add `#[serde(deny_unknown_fields)]`."),
        (JavaScript, "zod drops them unless the object is `.strict()`."),
        (Python, "With pydantic, set `extra=\"forbid\"`."),
        (Go, "Use the decoder's `DisallowUnknownFields`."),
    ],
);
const ALLOW_UNKNOWN: Advice = Advice(
    "The schema leaves this object open. Advertise `additionalProperties: false`, or ignore unknown properties.",
    &[(Rust, "schemars advertises it for a struct with `#[serde(deny_unknown_fields)]`.")],
);
const NULL_IS_TAKEN: Advice = Advice(
    "The schema allows no null here, but the server takes one. Add \"null\" to the property's type, or refuse null.",
    &[
        (Rust, "serde takes null for any `Option`."),
        (Go, "encoding/json takes null for any field."),
    ],
);
const NULL_IS_REFUSED: Advice = Advice(
    "The schema allows null here. Take it, or take \"null\" out of the property's type.",
    &[
        (Rust, "With serde, make the field an `Option`."),
        (JavaScript, "With zod, use `.nullable()`."),
    ],
);
const COUNT_CHARACTERS: Advice = Advice(
    "`maxLength` counts characters, not bytes or UTF-16 units.",
    &[
        (Rust, "Use `text.chars().count()`."),
        (JavaScript, "Use `[...text].length`."),
        (Go, "Use `utf8.RuneCountInString`."),
    ],
);
const WIDEN_INTEGER: Advice = Advice(
    "The field's integer type is narrower than its schema. Widen the type, or advertise its range.",
    &[(Rust, "That is `#[schemars(range(min = …, max = …))]`.")],
);
const SET_FLAG: Advice = Advice(
    "Set `isError: true` on such a result, or clients and models take it for a success.",
    &[
        (Rust, "With rmcp, return `Err` or `CallToolResult::error`."),
        (Python, "Raise an error rather than return it."),
    ],
);
const NOISE: Advice = Advice(
    "Stdout belongs to the protocol. Log to stderr.",
    &[
        (Rust, "With tracing, that is `.with_writer(std::io::stderr)`."),
        (JavaScript, "That is `console.error`."),
        (Python, "That is `print(…, file=sys.stderr)`."),
    ],
);
const KNOWN_GOOD: Advice = plain(
    "Valid calls fail too, so the error proves nothing. Run `learn`, or in a verdict.toml give the tool \
     known-good `arguments`, or class its errors with `business-errors` and `rejections`.",
);
const DECLARE_LIMIT: Advice = plain(
    "The schema allows this call. Take it, or put the rule that the server applies into the schema.",
);
const CLASSIFY_ERROR: Advice = plain(
    "Take the call, or put the rule that the server applies into the schema. If the error is about the data \
     and not the arguments, add it to `business-errors` in a verdict.toml.",
);
const SILENCE: Advice = plain(
    "Make the tool answer every call, or raise `timeout` in a verdict.toml if it is only slow.",
);
const CRASH: Advice =
    plain("Answer such a call with an error of your own. A crash is never a rejection.");
const MALFORMED: Advice = plain(
    "Answer a request that cannot be read with the error -32602, and carry on. An SDK reads it before your \
     code does, so try a newer one: rmcp 0.8, for one, ends the connection. Until then, list the test under \
     [known-failures] in a verdict.toml.",
);
const PROTOCOL: Advice = plain(
    "The call did not reach the tool's argument check. If the tool needs a client capability, set \
     `run = false` for it in a verdict.toml.",
);

const fn plain(text: &'static str) -> Advice {
    Advice(text, &[])
}

impl Advice {
    pub(super) const FOR_ERROR_WITHOUT_FLAG: Self = SET_FLAG;
    pub(super) const FOR_UNADVERTISED_RULE: Self = plain(
        "Put the rule into the tool's schema. If it cannot go there, move the tool's `unadvertised` line from \
         verdict.learned.toml to verdict.toml.",
    );

    pub(super) fn text(self, language: Option<Language>) -> String {
        match self.1.iter().find(|(fitting, _)| Some(*fitting) == language) {
            Some((_, more)) => format!("{} {more}", self.0),
            None => self.0.to_owned(),
        }
    }

    pub(super) fn of(outcome: &Outcome) -> Option<Self> {
        if outcome.is_stale && outcome.cause.status() != Status::Passed {
            return Some(plain(
                "The server no longer advertises the schema that this case was planned from. Save its list \
                 again with `mcp-verdict capture`, or run without a tool list.",
            ));
        }
        if outcome.test.is_malformed_call()
            && outcome.cause.status() == Status::Failed
            && !outcome.cause.is_start_failure()
        {
            return Some(MALFORMED);
        }
        Some(match &outcome.cause {
            Cause::Proven
            | Cause::Settings(_)
            | Cause::Lint(..)
            | Cause::ResultTooLarge
            | Cause::ValidCallFails { .. }
            | Cause::Dropped { .. } => return None,
            Cause::AcceptedInvalid | Cause::AcceptedThenFailed => {
                for_accepted(outcome.test.case()?)
            }
            Cause::RefusedWithoutFlag => SET_FLAG,
            Cause::RefusedValid => for_refused(outcome).unwrap_or(DECLARE_LIMIT),
            Cause::OnlyThisFails => for_refused(outcome).unwrap_or(CLASSIFY_ERROR),
            Cause::Clash(_) => plain(
                "The schema allows these properties together. Take them, or say in their descriptions that \
                 they exclude each other, and give the tool `unadvertised = { not = { required = [\"a\", \"b\"] } }` \
                 in a verdict.toml.",
            ),
            Cause::Wants { .. } => plain(
                "Say so in the descriptions, and give the rule as JSON Schema in the tool's `unadvertised` in a \
                 verdict.toml, such as `{ dependentRequired = { a = [\"b\"] } }`, or an `if` and a `then`.",
            ),
            Cause::InternalError => plain(
                "Code -32603 says that the server failed. Check the arguments first and answer with `isError` or \
                 -32602. If this is your way of refusing, add its wording to `rejections` in a verdict.toml.",
            ),
            Cause::Crashed | Cause::Panicked(_) | Cause::MalformedResult => CRASH,
            Cause::Misshapen(_) => plain(
                "Return `{\"content\": [{\"type\": \"text\", \"text\": …}]}`, with any JSON as text or in \
                 `structuredContent`. Clients refuse any other shape.",
            ),
            Cause::UnknownTool => plain("Give the tool a handler, or take it out of the list."),
            Cause::Server(fault) => for_server(fault),
            Cause::SlowOnExtreme => {
                plain("Give the property a bound in the schema, and enforce it.")
            }
            Cause::SilentOnMalformed => {
                plain("Answer a request that cannot be read with the error -32602.")
            }
            Cause::BreaksAfterReply(_) => {
                plain("Look at what the tool leaves running after it has replied.")
            }
            Cause::NoStructuredContent
            | Cause::BreaksOutputSchema(_)
            | Cause::OutputRefusedBySdk => plain(
                "Return `structuredContent` that fits the tool's `outputSchema`, or correct that schema. An \
                 error is best left without any.",
            ),
            Cause::NoReply(failed) => for_no_reply(failed)?,
            Cause::UnusableSchema | Cause::InvalidOutputSchema(_) => {
                plain("Correct the tool's schema at that place.")
            }
            Cause::InvalidHeader(_) => plain(
                "Use a unique HTTP token, on a string, integer or boolean that is reached through `properties` alone.",
            ),
            Cause::UnusableTools(_) => plain(
                "Give each tool a name of its own and an `inputSchema`. Some clients refuse the whole list otherwise.",
            ),
            Cause::ToolHangs | Cause::ServerHangs => SILENCE,
            Cause::Snapshot(error) => for_snapshot(error)?,
            Cause::StaleKnownFailure(_) | Cause::UnusedKnownFailures(_) => {
                plain("Remove the stale entry from [known-failures] in verdict.toml.")
            }
            Cause::NeverWorked => plain(
                "Run `learn`, give the tool known-good `arguments` in verdict.toml, or set `run = false` for it.",
            ),

            Cause::Step(error) => for_step(&error.problem),
            Cause::NotTheTool => PROTOCOL,
            Cause::ControlFails | Cause::SameError | Cause::UnclearCrash => KNOWN_GOOD,
            Cause::CrashOrBinding => {
                plain("Check the arguments first, and refuse them with a message of your own.")
            }
            Cause::Unrepeatable => plain(
                "The same call got different replies. Run the server on data and backends that keep still.",
            ),
            Cause::Transient(transient) if transient.is_rate_limit => plain(
                "Set `rate-limit` in a verdict.toml to the calls per second that the server takes.",
            ),
            Cause::Transient(_) => plain(
                "Something that the server needs did not answer. Start it, or a stand-in for it.",
            ),

            Cause::SwitchedOff | Cause::Destructive | Cause::NoToolToCall => plain(
                "To test a tool that is held back, set `run = true` under its [tools.NAME] in a verdict.toml. \
                 If all data is scratch, `run-destructive = true` allows every destructive one.",
            ),
            Cause::Stale => plain(
                "These cases were planned from a schema that the server no longer advertises, so they were not \
                 run. `snapshot::tools_list` shows the change, and how to accept it.",
            ),
            Cause::Interrupted => return None,
            Cause::OutdatedPlan => {
                plain("Run `MCP_VERDICT=overwrite cargo test`, and commit verdict.plan.")
            }
        })
    }
}

/// For an invalid call that the server took.
fn for_accepted(case: &Case) -> Advice {
    match case.kind {
        Kind::ExtraField => DENY_UNKNOWN,
        Kind::NullValue => NULL_IS_TAKEN,
        Kind::MissingRequired
        | Kind::NoArguments
        | Kind::WrongType
        | Kind::Fraction
        | Kind::EnumViolation
        | Kind::NumericString => ENFORCE_SHAPE,
        _ => ENFORCE,
    }
}

/// For a valid call that the server did not take. `None` if the case suggests no cause.
fn for_refused(outcome: &Outcome) -> Option<Advice> {
    let (tool, case) = outcome.test.tool().zip(outcome.test.case())?;
    Some(match case.kind {
        Kind::ExtraField => ALLOW_UNKNOWN,
        Kind::ValidUnicode if case.schema_path.ends_with("/maxLength") => COUNT_CHARACTERS,
        Kind::WholeFloat => plain(
            "JSON Schema counts 5.0 as an integer. Take whole floats, or take `whole-float` out of `include`.",
        ),
        Kind::IntegerWidth => WIDEN_INTEGER,
        Kind::NoArguments if case.arguments.is_none() => {
            plain("`arguments` is optional in MCP. Treat a call without it as one with `{}`.")
        }
        Kind::ValidMember if Change::of(&tool.plan, case).sends_null() => NULL_IS_REFUSED,
        _ if names_an_integer_type(&outcome.message()?.text) => WIDEN_INTEGER,
        _ => return None,
    })
}

/// As in serde's "expected u8".
fn names_an_integer_type(error: &str) -> bool {
    let types = error.split("expected ").skip(1).filter_map(|rest| rest.strip_prefix(['u', 'i']));
    types.into_iter().any(|width| {
        width.starts_with("size") || width.starts_with(|digit: char| digit.is_ascii_digit())
    })
}

fn for_no_reply(failed: &SessionError) -> Option<Advice> {
    Some(match &failed.error {
        CallError::GivenUp | CallError::NoScratch(_) | CallError::NotPrepared => return None,
        CallError::Timeout { .. } if failed.is_start_failure() => {
            plain("If the server is only slow to start, raise `startup-timeout` in a verdict.toml.")
        }
        _ if failed.is_start_failure() => plain(
            "Check the command or the URL, and that the server comes up by itself and speaks MCP there. \
             Under [scratch] it starts in another folder, and with `home = true` in another home.",
        ),
        error if error.is_timeout() => SILENCE,
        CallError::TooDeep => return None,
        CallError::Unauthorized(_) => plain(
            "Give credentials that may use this tool, or set `run = false` for it in a verdict.toml.",
        ),
        CallError::NotJsonRpc(line) if str::from_utf8(line).is_ok() => NOISE,
        CallError::NotJsonRpc(_) | CallError::TooLarge | CallError::WrongId(_) => plain(
            "Answer each request once, with its id, in one message of UTF-8 JSON within the size limit.",
        ),
        CallError::HttpStatus { .. } => PROTOCOL,
        _ => CRASH,
    })
}

fn for_server(fault: &ServerFault) -> Advice {
    plain(match fault {
        ServerFault::TakesUnknownTool => "Answer it with the error -32602.",
        ServerFault::PromptLacks { .. } => {
            "Refuse the request with the error -32602, or list the argument as optional."
        }
        ServerFault::TemplateAsResource(_) => "List it under `resources/templates/list` instead.",
        _ => "Serve what is listed or declared, or take it out.",
    })
}

fn for_step(problem: &StepProblem) -> Advice {
    plain(match problem {
        StepProblem::HeldBack(_) => {
            "A step never calls a tool that is held back. Set `run = true` under its [tools.NAME] in \
             verdict.toml, or `run-destructive = true` if all data is scratch."
        }
        StepProblem::NoScratch => "Add a [scratch] table to verdict.toml.",
        StepProblem::Folder(_) => {
            "Give the step a new path inside the scratch folder, such as `${unique}.txt`."
        }
        _ => "Correct it in verdict.toml. If it stands in verdict.learned.toml, run `learn` again.",
    })
}

fn for_snapshot(error: &SnapshotError) -> Option<Advice> {
    Some(plain(match error {
        SnapshotError::ToolsUnreadable(_) => {
            "Run `MCP_VERDICT=learn cargo test` to save the server's tools and find working calls, or \
             `MCP_VERDICT=overwrite cargo test` only to save them. Commit the files that it writes."
        }
        SnapshotError::ToolsDiffer(..) | SnapshotError::Plan(..) => {
            "If the change is meant, run `MCP_VERDICT=overwrite cargo test` and commit tools.json and verdict.plan."
        }
        SnapshotError::NotCaptured(_) | SnapshotError::NotWritten(_) => return None,
    }))
}
