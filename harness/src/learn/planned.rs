//! The valid calls of a tool's plan, with references in the place of their stand-ins.

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Call, Segment, State, UNIQUE};
use mcp_verdict_fuzzer::{Case, Kind};
use serde_json::{Value, json};

use super::references::SAMPLE_WORD;
use super::{NEVER_MADE, reads};
use crate::driver::written_call;
use crate::meaning::json;
use crate::meaning::names::Class;
use crate::meaning::slot::Slot;
use crate::suite::Tool;

fn of_kinds<'t>(tool: &'t Tool, kinds: &'t [Kind]) -> impl Iterator<Item = Call> + 't {
    let cases = tool.plan.cases.iter().filter(|case| kinds.contains(&case.kind));
    cases.filter_map(|case| written_call(tool, case))
}

/// More lines, rows or records than any sample has.
const PAST_THE_END: i64 = 50;

pub(crate) fn smallest_call(tool: &Tool) -> Option<Call> {
    of_kinds(tool, &[Kind::ValidMinimal]).next()
}

pub(super) fn fullest_call(tool: &Tool) -> Option<Call> {
    of_kinds(tool, &[Kind::ValidFull]).next()
}

/// The calls with one optional argument more than the smallest, or with another member.
pub(crate) fn variants(tool: &Tool) -> impl Iterator<Item = Call> {
    let has_no_null =
        |call: &Call| call.arguments.values().all(|value| !json::has_leaf(value, &Value::Null));
    of_kinds(tool, &[Kind::ValidOptional, Kind::ValidMember]).filter(has_no_null)
}

/// The calls with a number at its maximum.
pub(super) fn at_maximum(tool: &Tool) -> impl Iterator<Item = Call> {
    let is_of_number =
        |case: &&Case| case.kind == Kind::BoundaryMax && case.schema_path.ends_with("aximum");
    tool.plan.cases.iter().filter(is_of_number).filter_map(|case| written_call(tool, case))
}

/// The plan has 1 for every number, and a text to look for that is there. These calls have one of those changed:
/// an amount to store is also negative, a count to read also too high, and a text to replace also has spaces around it.
pub(super) fn with_other_values(tool: &Tool) -> Vec<Call> {
    let planned = json::parse(tool.smallest().unwrap_or_default()).unwrap_or_default();
    let Some(smallest) = smallest_call(tool) else { return Vec::new() };
    let mut calls = Vec::new();
    for call in [smallest.clone()].into_iter().chain(variants(tool)) {
        let slots = Slot::all_in_call(&tool.definition, &call.arguments).into_iter();
        for slot in slots
            .filter(|slot| call == smallest || !smallest.arguments.contains_key(&slot.argument))
        {
            let is_sought = slot.class == Some(Class::Query)
                || slot.class == Some(Class::Text) && slot.is_source();
            let others = match &slot.planned {
                Value::Number(number) if number.as_i64() == Some(1) => {
                    let further = match (slot.class, reads(tool), call == smallest) {
                        (None, false, true) => Some(-2),
                        (None, true, false) => Some(PAST_THE_END),
                        _ => None,
                    };
                    [2].into_iter().chain(further).map(|n| (json!(n), json!(n))).collect()
                }
                Value::String(text) if is_sought && !text.contains("${") => {
                    let padded = (!reads(tool)).then(|| json!(format!(" {text} ")));
                    let others = [json!(NEVER_MADE)].into_iter().chain(padded);
                    others.map(|value| (value, json!(SAMPLE_WORD))).collect::<Vec<_>>()
                }
                _ => continue,
            };
            for (value, sample) in others {
                let mut checked = planned.clone();
                checked[&slot.argument] = call.arguments[&slot.argument].clone();
                json::set(&mut checked, &slot.pointer, &sample);
                calls.extend(tool.allows(&checked).then(|| {
                    Call::new(tool.name(), json::with(&call.arguments, &slot.pointer, &value))
                }));
            }
        }
    }
    calls
}

/// The steps that a text refers to, or whose unique word it has.
pub(crate) fn steps_in<'t>(state: &State, text: &'t str) -> Vec<&'t str> {
    let step = |segment| match segment {
        Segment::Reference(reference) if reference.name == UNIQUE => Some(reference.path),
        Segment::Reference(reference) => Some(reference.name),
        _ => None,
    };
    state
        .segments(text)
        .into_iter()
        .filter_map(step)
        .filter(|name| state.step(name).is_some())
        .collect()
}

/// The kinds of invalid calls that a script may have. The tool itself has to refuse the first ones, where an SDK
/// checks the last before the tool runs.
pub(crate) const RECORDED_REFUSALS: [Kind; 5] = [
    Kind::EnumViolation,
    Kind::BoundaryAboveMax,
    Kind::BoundaryBelowMin,
    Kind::PatternViolation,
    Kind::WrongType,
];

/// The calls that break one rule of an argument, which the server has to refuse before it does anything.
pub(crate) fn invalid_calls(tool: &Tool) -> Vec<Call> {
    let calls = RECORDED_REFUSALS.chunks(1).flat_map(|kind| of_kinds(tool, kind));
    calls.filter(|call| compact(&call.arguments.clone().into()).len() < 400).collect()
}
