//! Whether a reply is what a step's `expect` or `expect-error` says.

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::recipes::{Expectation, State};
use serde_json::Value;

use super::{Output, Scope, StepProblem};
use crate::reply::{Message, Reply};

/// How a reply differs from what was expected.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Mismatch {
    NoSuccess,
    NoError,
    /// The text does not match this regex.
    Text(String),
    /// The result has no JSON in it.
    NoJson,
    /// At this JSON pointer the result has another value, or none.
    Json {
        pointer: String,
        expected: String,
        found: Option<String>,
    },
}

/// `None` if the reply is as expected. It fails for a reference that cannot be read.
pub(super) fn check(
    expected: &Expectation,
    reply: &Reply,
    response: &Value,
    output: &Output,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, StepProblem> {
    // A text that only reads like an error, such as "x does not exist", may be the answer that is wanted.
    let is_success = matches!(reply.answer(), Reply::Success | Reply::UnflaggedError(_));
    match expected {
        Expectation::Error(_) if !reply.is_orderly_error() => Ok(Some(Mismatch::NoError)),
        Expectation::Json(_) | Expectation::Text(_) if !is_success => Ok(Some(Mismatch::NoSuccess)),
        Expectation::Text(regex) | Expectation::Error(regex) => {
            let is_match = scope.regex(state, regex)?.is_match(&Message::whole(response).text);
            Ok(if is_match { None } else { Some(Mismatch::Text(scope.text(state, regex)?)) })
        }
        Expectation::Json(part) => {
            let mut first = None;
            for document in &output.documents {
                match find_mismatch(part, Some(document), "", state, scope)? {
                    Some(mismatch) => first = first.or(Some(mismatch)),
                    None => return Ok(None),
                }
            }
            Ok(first.or(Some(Mismatch::NoJson)))
        }
    }
}

/// An object may have more members than are expected. An array must have as many items, so that `[]`
/// asks for an empty one.
fn find_mismatch(
    expected: &Value,
    found: Option<&Value>,
    pointer: &str,
    state: &State,
    scope: &mut Scope,
) -> Result<Option<Mismatch>, StepProblem> {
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
) -> Result<Option<Mismatch>, StepProblem> {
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
    Ok((!is_equal).then(|| Mismatch::Json {
        pointer: pointer.to_owned(),
        expected: compact(&expected),
        found: found.map(compact),
    }))
}
