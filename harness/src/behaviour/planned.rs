//! The valid calls of a tool's plan, with references in the place of their stand-ins.

use mcp_verdict_core::recipes::{Action, Segment, State, UNIQUE};
use mcp_verdict_fuzzer::Kind;
use serde_json::{Value, json};

use crate::driver::written_call;
use crate::meaning::json::{self, Arguments};
use crate::meaning::names::Class;
use crate::meaning::slot::Slot;
use crate::suite::Tool;

/// Names nothing, since no step has this word.
const NEVER_MADE: &str = "${unique.missing}";
/// Has the shape of a unique word, for a schema to check.
const SAMPLE_WORD: &str = "zqaaaaaaaa";

fn of_kinds<'t>(tool: &'t Tool, kinds: &'t [Kind]) -> impl Iterator<Item = Arguments> + 't {
    let cases = tool.plan.cases.iter().filter(|case| kinds.contains(&case.kind));
    cases.filter_map(|case| written_call(tool, case))
}

pub(crate) fn smallest_call(tool: &Tool) -> Option<Arguments> {
    of_kinds(tool, &[Kind::ValidMinimal]).next()
}

pub(super) fn fullest_call(tool: &Tool) -> Option<Arguments> {
    of_kinds(tool, &[Kind::ValidFull]).next()
}

/// The calls with one optional argument more than the smallest, or with another member.
pub(crate) fn variants(tool: &Tool) -> impl Iterator<Item = Arguments> {
    let has_no_null =
        |call: &Arguments| call.values().all(|value| !json::has_leaf(value, &Value::Null));
    of_kinds(tool, &[Kind::ValidOptional, Kind::ValidMember]).filter(has_no_null)
}

/// The plan has 1 for every number, and a text to look for that is there. These calls have one of those changed.
pub(super) fn with_other_values(tool: &Tool) -> Vec<Arguments> {
    let Some((planned, smallest)) = planned_and_written(tool) else { return Vec::new() };
    let mut calls = Vec::new();
    for call in [smallest.clone()].into_iter().chain(variants(tool)) {
        let slots = Slot::all_in_call(&tool.definition, &call).into_iter();
        for slot in slots.filter(|slot| call == smallest || !smallest.contains_key(&slot.argument))
        {
            let is_sought = slot.class == Some(Class::Query)
                || slot.class == Some(Class::Text) && slot.is_source();
            let (value, sample) = match &slot.planned {
                Value::Number(number) if number.as_i64() == Some(1) => (json!(2), json!(2)),
                Value::String(text) if is_sought && !text.contains("${") => {
                    (json!(NEVER_MADE), json!(SAMPLE_WORD))
                }
                _ => continue,
            };
            let mut checked = planned.clone();
            checked[&slot.argument] = call[&slot.argument].clone();
            json::set(&mut checked, &slot.pointer, &sample);
            calls.extend(tool.allows(&checked).then(|| json::with(&call, &slot.pointer, &value)));
        }
    }
    calls
}

/// The smallest call with its stand-ins, which the schema can check, and with its references.
fn planned_and_written(tool: &Tool) -> Option<(Value, Arguments)> {
    let planned = serde_json::from_str(tool.plan.cases.first()?.arguments.as_deref()?).ok()?;
    Some((planned, smallest_call(tool)?))
}

/// The steps that a text refers to, or whose unique word it has.
pub(super) fn steps_in<'t>(state: &State, text: &'t str) -> Vec<&'t str> {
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

/// The smallest call, but about something that was never made.
pub(crate) struct NeverMade {
    pub(crate) arguments: Arguments,
    /// The place that has changed. Its `planned` is the reference that was there.
    pub(crate) slot: Slot,
    /// Whether a call had made the real thing, and not a file step.
    pub(crate) is_record: bool,
}

/// One for each place at which the smallest call refers to a step.
pub(crate) fn with_unknown_id(state: &State, tool: &Tool) -> Vec<NeverMade> {
    let Some((planned, smallest)) = planned_and_written(tool) else { return Vec::new() };
    let never_made = |slot: Slot| {
        let text = slot.planned.as_str()?;
        let step = state.step(steps_in(state, text).first()?)?;
        let word = if text.starts_with("${scratch}/") {
            format!("${{scratch}}/{NEVER_MADE}")
        } else {
            NEVER_MADE.to_owned()
        };
        let (number, uuid) = (json!(1_999_999_999), json!("0badc0de-0000-4000-8000-000000000000"));
        // Each value comes with one of its shape, for the schema to check.
        let mut values =
            vec![(word.into(), json!(SAMPLE_WORD)), (number.clone(), number), (uuid.clone(), uuid)];
        values.rotate_left(if slot.format.as_deref() == Some("uuid") {
            2
        } else {
            usize::from(slot.takes_numbers)
        });
        let (value, _) = values.into_iter().find(|(_, sample)| {
            let mut call = planned.clone();
            json::set(&mut call, &slot.pointer, sample);
            tool.allows(&call)
        })?;
        let arguments = json::with(&smallest, &slot.pointer, &value);
        Some(NeverMade { arguments, slot, is_record: matches!(step.action, Action::Call { .. }) })
    };
    Slot::all_in_call(&tool.definition, &smallest).into_iter().filter_map(never_made).collect()
}
