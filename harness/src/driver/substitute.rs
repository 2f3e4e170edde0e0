//! Putting a made-up value in the place of a host or an outside path, without changing what the call tests.

use std::path::Path;

use mcp_verdict_core::recipes::State;
use mcp_verdict_core::text::excerpt;
use mcp_verdict_core::validator::Fit;
use mcp_verdict_fuzzer::{Case, Verdict as Expected};
use serde_json::Value;

use super::Scope;
use crate::meaning::json;
use crate::outside::{Withheld, is_outside};
use crate::secrets;
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Cause, Finding};

/// A shorter part of a path or a URL could be in another text by chance.
const SHORTEST_PART: usize = 4;

pub(crate) const WITHHELD: Cause = Cause::skip(
    "withheld",
    "",
    "To send such a value, put one into the tool's `arguments` in a verdict.toml.",
);

pub(crate) fn withheld(Withheld { pointer, value }: &Withheld) -> Finding {
    let (place, value) =
        (excerpt(pointer.trim_start_matches('/'), 60), secrets::excerpt(value, 60));
    let why = "leads outside the scratch folder, and no made-up value does in its place";
    WITHHELD.saying(format!("`{place}` = \"{value}\" {why}")).grouped_by("")
}

/// A call with made-up values in it.
pub(super) struct Substitution {
    call: Value,
    /// Each new text, with the one whose place it took.
    texts: Vec<(String, String)>,
    /// A replaced value that may have meant something to the server.
    lost: Option<Withheld>,
}

/// `None` if the call can be sent as it is. Otherwise the scope is told what has been replaced.
pub(super) fn in_scope(
    tool: &Tool,
    state: &State,
    call: &Value,
    case: Option<&Case>,
    scope: &mut Scope,
) -> Result<Option<Value>, Finding> {
    let substitution = substitute(tool, state, call, case, scope.scratch().path());
    Ok(substitution.map_err(|value| withheld(&value))?.map(|Substitution { call, texts, lost }| {
        scope.echoes.extend(texts);
        scope.replaced = lost.or(scope.replaced.take());
        call
    }))
}

/// What the user wrote is never replaced.
pub(super) fn substitute(
    tool: &Tool,
    state: &State,
    call: &Value,
    case: Option<&Case>,
    scratch: &Path,
) -> Result<Option<Substitution>, Withheld> {
    if tool.outside_values().is_empty() || !call.is_object() {
        return Ok(None);
    }
    let base = case.and_then(|case| case.controls.first());
    let valid: Option<Value> = base.and_then(|index| json::parse(&tool.plan.controls[*index]).ok());
    let is_users = |value: &Value| {
        let of_tool =
            state.own.tools.get(tool.name()).into_iter().flat_map(|recipe| &recipe.arguments);
        of_tool.chain(&state.own.arguments).any(|(_, known)| json::has_leaf(known, value))
    };
    let is_of_schema = |value: &Value| {
        value.as_str().is_some_and(|text| tool.outside_values().contains(text)) && !is_users(value)
    };
    // The valid call that a case was made from gets the same changes, to show a value that breaks another rule.
    let (mut calls, mut texts, mut lost) = ([Some(call.clone()), valid.clone()], Vec::new(), None);
    let wanted = verdicts(tool, &calls);
    for leaf in json::leaves(call) {
        let in_valid = valid.as_ref().and_then(|valid| valid.pointer(&leaf.pointer));
        let Some(text) = leaf.value.as_str() else { continue };
        // A value that breaks a pattern or a length is made from the valid one, and may still lead there.
        let original = in_valid.filter(|valid| is_of_schema(valid)).and_then(Value::as_str);
        let is_derived = original.is_some_and(|original| {
            let mut parts = original.split(['/', '\\']).filter(|part| part.len() >= SHORTEST_PART);
            is_outside(text) || parts.any(|part| text.contains(part))
        });
        let is_done =
            calls[0].as_ref().and_then(|call| call.pointer(&leaf.pointer)) != Some(leaf.value);
        if is_done || !is_of_schema(leaf.value) && !is_derived {
            continue;
        }
        let withheld = Withheld { pointer: leaf.pointer.clone(), value: text.to_owned() };
        let changing_case = case.filter(|_| in_valid != Some(leaf.value));
        let is_at_bound = changing_case.is_some_and(|case| case.schema_path.ends_with("Length"));
        let with =
            |made_up: &String| calls.clone().map(|call| Some(replaced(call?, leaf.value, made_up)));
        let mut fitting = made_up(text, scratch).into_iter();
        let Some(chosen) =
            fitting.find(|made_up| !is_at_bound && verdicts(tool, &with(made_up)) == wanted)
        else {
            return Err(withheld);
        };
        calls = with(&chosen);
        texts.push((chosen, text.to_owned()));
        // A value that breaks the schema means nothing to the server, so any other such value serves as well.
        if changing_case.is_none_or(|case| case.expected == Expected::Accept) {
            lost.get_or_insert(withheld);
        }
    }
    let [call, _] = calls;
    Ok(call.filter(|_| !texts.is_empty()).map(|call| Substitution { call, texts, lost }))
}

/// Equal values stay equal, as a case about `uniqueItems` needs.
fn replaced(mut call: Value, old: &Value, new: &str) -> Value {
    let leaves = json::leaves(&call).into_iter().filter(|leaf| leaf.value == old);
    for pointer in leaves.map(|leaf| leaf.pointer).collect::<Vec<_>>() {
        json::set(&mut call, &pointer, &new.into());
    }
    call
}

/// Values of the same kind that lead nowhere, or into the scratch folder. The likest come first.
fn made_up(text: &str, scratch: &Path) -> Vec<String> {
    let word = unique_word();
    let extension = Path::new(text).extension().and_then(|extension| extension.to_str());
    let file = match extension.filter(|extension| !is_outside(&format!("a.{extension}"))) {
        Some(extension) => format!("{word}.{extension}"),
        None => word.clone(),
    };
    let alike = match text.split_once("://") {
        Some(("file", _)) => vec![format!("file://{}/{file}", scratch.display())],
        Some((scheme, _)) => vec![format!("{scheme}://example.invalid/{word}")],
        None if text.contains('@') => vec![format!("{word}@example.com")],
        None if text.starts_with(['/', '~', '.']) => vec![format!("{}/{file}", scratch.display())],
        None => vec![format!("{word}.invalid"), "192.0.2.1".to_owned()],
    };
    [alike, vec![file, word]].concat()
}

/// What the schema says of each call, less the value that it names.
fn verdicts(tool: &Tool, calls: &[Option<Value>; 2]) -> [Option<Fit>; 2] {
    calls.each_ref().map(|call| match tool.check(call.as_ref()?)? {
        // The text has the field, the rule, and then the value.
        Fit::Breaks(text) => Some(Fit::Breaks(
            text.split(' ').filter(|word| word.starts_with("#/")).take(2).collect(),
        )),
        fit => Some(fit),
    })
}
