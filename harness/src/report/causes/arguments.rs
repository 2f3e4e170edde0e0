//! The server does not take or refuse arguments as its schema says.

use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_core::text::printable;
use mcp_verdict_fuzzer::{Case, Kind};

use super::Description;
use crate::judge::Change;
use crate::outcome::ArgumentFault;
use crate::reply::Language::{Go, JavaScript, Python, Rust};
use crate::reply::wordings::{ABOUT_LENGTH, FROM_BELOW};
use crate::report::advice::{Advice, SET_FLAG, plain};
use crate::run::TestResult;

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
const DECLARE_LIMIT: Advice = plain(
    "The schema allows this call. Take it, or put the rule that the server applies into the schema.",
);
const CLASSIFY_ERROR: Advice = plain(
    "Take the call, or put the rule that the server applies into the schema. If the error is about the data \
     and not the arguments, add it to `business-errors` in a verdict.toml.",
);
const PASSED_ON: Advice = plain(
    "The error comes from the operating system or a database, which cannot take a value that the schema allows. \
     Store the value in a way that always fits, such as under an id, or put their limit into the schema.",
);
const CLASH: Advice = plain(
    "The schema allows these properties together. Take them, or say in their descriptions that they exclude \
     each other, and give the tool `unadvertised = { not = { required = [\"a\", \"b\"] } }` in a verdict.toml.",
);
const WANTS: Advice = plain(
    "Say so in the descriptions, and give the rule as JSON Schema in the tool's `unadvertised` in a \
     verdict.toml, such as `{ dependentRequired = { a = [\"b\"] } }`, or an `if` and a `then`.",
);
const INTERNAL_ERROR: Advice = plain(
    "Code -32603 says that the server failed. Check the arguments first and answer with `isError` or \
     -32602. If this is your way of refusing, add its wording to `rejections` in a verdict.toml.",
);

pub(super) fn describe(fault: &ArgumentFault) -> Description {
    let (name, headline, advice) = match fault {
        ArgumentFault::AcceptedInvalid => {
            ("accepted-invalid", "the server accepted a call that breaks its schema", ENFORCE)
        }
        ArgumentFault::AcceptedThenFailed => (
            "accepted-then-failed",
            "the server accepted a call that breaks its schema, and then met another error",
            ENFORCE,
        ),
        ArgumentFault::RefusedWithoutFlag => (
            "refused-without-flag",
            "a call that breaks its schema got an error, but without `isError`",
            SET_FLAG,
        ),
        ArgumentFault::InternalError => (
            "internal-error",
            "the server met an internal error instead of refusing the call",
            INTERNAL_ERROR,
        ),
        ArgumentFault::RefusedValid => {
            ("refused-valid", "the server refused a call that its schema allows", DECLARE_LIMIT)
        }
        ArgumentFault::OnlyThisFails => (
            "only-this-fails",
            "the server refused a valid call, in words of its own",
            CLASSIFY_ERROR,
        ),
        ArgumentFault::Clash(names) => {
            let names = names.join("`, `");
            let headline = format!(
                "these properties each work alone, but fail together: `{}`",
                printable(&names)
            );
            return Description::new("clash", headline, CLASH);
        }
        ArgumentFault::Wants { value, wants } => {
            let (value, wants) = (printable(value), wants.join("` and `"));
            let headline =
                format!("this value of `{value}` works only together with `{}`", printable(&wants));
            return Description::new("wants-another", headline, WANTS);
        }
    };
    Description::new(name, headline, advice)
}

/// Gives a headline that tells this case from others with the fault, and better advice, where there are any.
pub(super) fn fit_to_case(
    description: &mut Description,
    fault: &ArgumentFault,
    result: &TestResult,
) {
    let Some(case) = result.test.case() else { return };
    let habit = result.outcome.habit;
    let (detail, advice) = match fault {
        ArgumentFault::AcceptedInvalid | ArgumentFault::AcceptedThenFailed => {
            let (detail, advice) = for_accepted(case, habit);
            (Some(detail), Some(advice))
        }
        ArgumentFault::RefusedValid | ArgumentFault::OnlyThisFails
            if case.kind == Kind::Stringified =>
        {
            description.headline =
                "the server refused an object or an array that came as its JSON text".to_owned();
            (None, for_refused(result))
        }
        ArgumentFault::RefusedValid | ArgumentFault::OnlyThisFails => {
            let detail = habit.map(|habit| match habit {
                Habit::Utf16Lengths => "`maxLength` is counted in UTF-16 units",
                _ => "an extra property, though the schema is open",
            });
            (detail, for_refused(result))
        }
        _ => return,
    };
    description.headline.extend(detail.map(|detail| format!(": {detail}")));
    description.advice = advice.or(description.advice);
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
fn for_refused(result: &TestResult) -> Option<Advice> {
    let (tool, case) = result.test.tool().zip(result.test.case())?;
    let error = &result.outcome.message()?.text;
    let is_about_length = result.outcome.habit.is_some() || ABOUT_LENGTH.is_in(error);
    Some(match case.kind {
        _ if FROM_BELOW.is_in(error) => PASSED_ON,
        Kind::ExtraField => ALLOW_UNKNOWN,
        Kind::ValidUnicode if case.schema_path.ends_with("/maxLength") && is_about_length => {
            COUNT_CHARACTERS
        }
        Kind::WholeFloat => plain(
            "JSON Schema counts 5.0 as an integer. Take whole floats, or take `whole-float` out of `include`.",
        ),
        Kind::IntegerWidth => WIDEN_INTEGER,
        Kind::Stringified => plain(
            "Where an object or an array is due, parse a string as JSON before you check it. Or take \
             `stringified` out of `include`.",
        ),
        Kind::NoArguments if case.arguments.is_none() => {
            plain("`arguments` is optional in MCP. Treat a call without it as one with `{}`.")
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
