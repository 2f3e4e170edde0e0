//! The headline and the advice that fit one case, where the server does not treat its arguments as the schema says.

use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_fuzzer::{Case, Kind};

use crate::exchange::Exchange;
use crate::judge::Change;
use crate::judge::causes::{
    ACCEPTED_INVALID, ACCEPTED_THEN_FAILED, ONLY_THIS_FAILS, REFUSED_VALID,
};
use crate::reply::Language::{Go, JavaScript, Python, Rust};
use crate::reply::wordings::{ABOUT_LENGTH, FROM_BELOW};
use crate::suite::Tool;
use crate::verdict::Finding;
use crate::words::Advice;

const ENFORCE: Advice = Advice::with(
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
const ENFORCE_SHAPE: Advice = Advice::with(
    "Refuse such arguments before the tool runs, or make the schema say what the tool really takes.",
    &[
        (
            Rust,
            "With serde, look for `#[serde(default)]`, `Option`, `Value`, or a `String` that should be an enum.",
        ),
        (Go, "encoding/json gives a missing field its zero value."),
    ],
);
const DENY_UNKNOWN: Advice = Advice::with(
    "The schema closes this object, but unknown properties get through. Refuse them, or take \
     `additionalProperties: false` out of the schema.",
    &[
        (Rust, "With serde, add `#[serde(deny_unknown_fields)]`."),
        (JavaScript, "zod drops them unless the object is `.strict()`."),
        (Python, "With pydantic, set `extra=\"forbid\"`."),
        (Go, "Use the decoder's `DisallowUnknownFields`."),
    ],
);
const ALLOW_UNKNOWN: Advice = Advice::with(
    "The schema leaves this object open. Advertise `additionalProperties: false`, or ignore unknown properties.",
    &[(Rust, "schemars advertises it for a struct with `#[serde(deny_unknown_fields)]`.")],
);
const NULL_IS_TAKEN: Advice = Advice::with(
    "The schema allows no null here, but the server takes one. Add \"null\" to the property's type, or refuse null.",
    &[
        (Rust, "serde takes null for any `Option`."),
        (Go, "encoding/json takes null for any field."),
    ],
);
const NULL_IS_REFUSED: Advice = Advice::with(
    "The schema allows null here. Take it, or take \"null\" out of the property's type.",
    &[
        (Rust, "With serde, make the field an `Option`."),
        (JavaScript, "With zod, use `.nullable()`."),
    ],
);
const COUNT_CHARACTERS: Advice = Advice::with(
    "`maxLength` counts characters, not bytes or UTF-16 units.",
    &[
        (Rust, "Use `text.chars().count()`."),
        (JavaScript, "Use `[...text].length`."),
        (Go, "Use `utf8.RuneCountInString`."),
    ],
);
const WIDEN_INTEGER: Advice = Advice::with(
    "The field's integer type is narrower than its schema. Widen the type, or advertise its range.",
    &[(Rust, "That is `#[schemars(range(min = …, max = …))]`.")],
);
const PASSED_ON: &str = "The error comes from the operating system or a database, which cannot take a value that the schema allows. \
     Store the value in a way that always fits, such as under an id, or put their limit into the schema.";

pub(super) fn fit_to_case(
    mut finding: Finding,
    tool: &Tool,
    case: &Case,
    own: &Exchange,
) -> Finding {
    if finding.is(&[ACCEPTED_INVALID, ACCEPTED_THEN_FAILED]) {
        let (detail, advice) = for_accepted(case, finding.habit);
        (finding.headline, finding.advice) = (format!("{}: {detail}", finding.headline), advice);
    } else if let (true, Ok(error)) = (finding.is(&[REFUSED_VALID, ONLY_THIS_FAILS]), &own.answer) {
        finding.advice =
            for_refused(tool, case, finding.habit, &error.text).unwrap_or(finding.advice);
        // A habit is one cause, however the server words it.
        finding.quotes_reply = finding.habit.is_none();
        match finding.habit {
            _ if case.kind == Kind::Stringified => {
                finding.headline =
                    "the server refused an object or an array that came as its JSON text".to_owned()
            }
            Some(Habit::Utf16Lengths) => {
                finding.headline += ": `maxLength` is counted in UTF-16 units"
            }
            Some(_) => finding.headline += ": an extra property, though the schema is open",
            None => {}
        }
    }
    finding
}

/// What was wrong with an invalid call that the server took, and what to do.
fn for_accepted(case: &Case, habit: Option<Habit>) -> (&'static str, Advice) {
    match case.kind {
        Kind::ExtraField => ("an unknown property", DENY_UNKNOWN),
        Kind::NullValue if habit.is_some() => ("null for an optional property", NULL_IS_TAKEN),
        Kind::NullValue => ("null for a value that must be there", NULL_IS_TAKEN),
        Kind::MissingRequired | Kind::NoArguments => {
            ("a required property is missing", ENFORCE_SHAPE)
        }
        Kind::WrongType | Kind::Fraction | Kind::NumericString => {
            ("a value of the wrong type", ENFORCE_SHAPE)
        }
        Kind::EnumViolation => ("a value that its enum does not list", ENFORCE_SHAPE),
        _ => ("a limit, a pattern or another rule is not enforced", ENFORCE),
    }
}

/// For a valid call that the server did not take. `None` if the case suggests no cause.
fn for_refused(tool: &Tool, case: &Case, habit: Option<Habit>, error: &str) -> Option<Advice> {
    let is_about_length = habit.is_some() || ABOUT_LENGTH.is_in(error);
    Some(match case.kind {
        _ if FROM_BELOW.is_in(error) => PASSED_ON.into(),
        Kind::ExtraField => ALLOW_UNKNOWN,
        Kind::ValidUnicode if case.schema_path.ends_with("/maxLength") && is_about_length => {
            COUNT_CHARACTERS
        }
        Kind::WholeFloat => Advice::plain(
            "JSON Schema counts 5.0 as an integer. Take whole floats, or take `whole-float` out of `include`.",
        ),
        Kind::IntegerWidth => WIDEN_INTEGER,
        Kind::Stringified => Advice::plain(
            "Where an object or an array is due, parse a string as JSON before you check it. Or take \
             `stringified` out of `include`.",
        ),
        Kind::NoArguments if case.arguments.is_none() => {
            "`arguments` is optional in MCP. Treat a call without it as one with `{}`.".into()
        }
        Kind::ValidMember if Change::of(&tool.plan, case).sends_null() => NULL_IS_REFUSED,
        _ if names_an_integer_type(error) => WIDEN_INTEGER,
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
