//! Whether a reply is what a step's `expect` or `expect-error` says.

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::recipes::{Expectation, State, Step};
use mcp_verdict_core::text::printable;
use serde_json::Value;

use super::{Output, STEP, Scope};
use crate::exchange::Exchange;
use crate::reply::{Message, Reply};
use crate::verdict::Finding;
use crate::words::shown;

const NOTHING: &str = "nothing";

/// How a reply differs from what was expected.
pub(super) enum Mismatch {
    /// The step expects nothing in particular.
    Failure,
    NoSuccess,
    NoError,
    /// With what was expected, in words.
    Other(String),
    /// With the regex that none of its requests matches.
    Request(String),
}

impl Mismatch {
    pub(super) fn finding(self, tool: &str) -> Finding {
        let tool = printable(tool);
        let (headline, expected) = match self {
            Self::Failure => (format!("the call to `{tool}` failed"), String::new()),
            Self::NoSuccess => (format!("the call to `{tool}` failed"), "a success".into()),
            Self::NoError => {
                (format!("the call to `{tool}` was to fail, and did not"), "an error".into())
            }
            Self::Request(regex) => (
                format!("`{tool}` did not send the request that is expected"),
                format!("a request that matches `{regex}`"),
            ),
            Self::Other(expected) => {
                (format!("the reply of `{tool}` is not the one expected"), expected)
            }
        };
        STEP.saying(headline).row("expected", expected)
    }
}

/// `None` if the reply is as expected. It fails for a reference that cannot be read.
pub(super) fn check(
    expected: &Expectation,
    Exchange { reply, response, .. }: &Exchange,
    output: &Output,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, Finding> {
    // A text that only reads like an error, such as "x does not exist", may be the answer that is wanted.
    let is_success = matches!(reply.answer(), Reply::Success | Reply::UnflaggedError(_));
    match expected {
        Expectation::Error(_) if !reply.is_orderly_error() => Ok(Some(Mismatch::NoError)),
        Expectation::Json(_) | Expectation::Text(_) if !is_success => Ok(Some(Mismatch::NoSuccess)),
        Expectation::Text(regex) | Expectation::Error(regex) => {
            let is_match = scope.regex(state, regex)?.is_match(&Message::whole(response).text);
            let expected = format!("a text that matches `{}`", shown(&scope.text(state, regex)?));
            Ok((!is_match).then_some(Mismatch::Other(expected)))
        }
        Expectation::Json(part) => {
            let mut mismatches = Vec::new();
            for document in &output.documents {
                match find_mismatch(part, Some(document), "", state, scope)? {
                    Some(mismatch) => mismatches.push(mismatch),
                    None => return Ok(None),
                }
            }
            // An SDK may wrap the JSON of the text in a `structuredContent` that has none of its members.
            let has_nothing = |mismatch: &Mismatch| matches!(mismatch, Mismatch::Other(text) if text.ends_with(NOTHING));
            let expected = "a result with JSON in it; for prose, give `expect` a regex";
            Ok(mismatches
                .into_iter()
                .min_by_key(has_nothing)
                .or(Some(Mismatch::Other(expected.to_owned()))))
        }
    }
}

/// `None` if the reply lacks what the step's `expect-not` has, and a request has what its `expect-request` has.
pub(super) fn check_the_rest(
    step: &Step,
    exchange: &Exchange,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, Finding> {
    if let Some(template) = &step.unexpected
        && scope.regex(state, template)?.is_match(&Message::whole(&exchange.response).text)
    {
        return Ok(Some(Mismatch::Other(format!(
            "nothing that matches `{}`",
            shown(&scope.text(state, template)?)
        ))));
    }
    let Some(template) = &step.expected_request else { return Ok(None) };
    let (regex, source) = (scope.regex(state, template)?, shown(&scope.text(state, template)?));
    Ok((!exchange.requests.iter().any(|request| regex.is_match(&request.to_string())))
        .then_some(Mismatch::Request(source)))
}

/// An object may have more members than are expected. An array must have as many items, so that `[]`
/// asks for an empty one.
fn find_mismatch(
    expected: &Value,
    found: Option<&Value>,
    pointer: &str,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, Finding> {
    let parts: Vec<_> = match (expected, found) {
        (Value::Object(members), Some(Value::Object(found))) => {
            let members = json::sorted(members).into_iter();
            members.map(|(name, member)| (name.clone(), member, found.get(name))).collect()
        }
        (Value::Array(items), Some(Value::Array(found))) if items.len() == found.len() => {
            let items = items.iter().enumerate();
            items.map(|(index, item)| (index.to_string(), item, found.get(index))).collect()
        }
        _ => return compare(expected, found, pointer, state, scope),
    };
    for (step, expected, found) in parts {
        let mismatch =
            find_mismatch(expected, found, &json::pointer(pointer, &step), state, scope)?;
        if mismatch.is_some() {
            return Ok(mismatch);
        }
    }
    Ok(None)
}

fn compare(
    written: &Value,
    found: Option<&Value>,
    pointer: &str,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, Finding> {
    let reference = written.as_str().filter(|text| state.has_reference(text));
    let expected = match reference {
        Some(template) => scope.value(state, template)?,
        None => written.clone(),
    };
    // A `match` gives only text, and one tool's numeric id is often another's string.
    let spells = |text: &Value, number: &Value| number.is_number() && *text == compact(number);
    let is_equal = found.is_some_and(|found| {
        json::equal(&expected, found)
            || reference.is_some() && (spells(&expected, found) || spells(found, &expected))
    });
    Ok((!is_equal).then(|| {
        let found = found.map_or_else(|| NOTHING.to_owned(), |found| shown(&compact(found)));
        Mismatch::Other(format!(
            "{} at #{}, but found {found}",
            shown(&compact(&expected)),
            shown(pointer)
        ))
    }))
}
