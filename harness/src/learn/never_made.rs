//! What a tool answers for a thing that was never made. A call with that same answer has done no work, in any
//! language.

use mcp_verdict_core::recipes::{Call, State};
use serde_json::{Value, json};

use super::markers::PLANNERS_WORD;
use super::references::{SAMPLE_WORD, UNIQUE_WORD};
use super::{smallest_call, steps_in};
use crate::driver::Answered;
use crate::exchange::Exchange;
use crate::judge::grade;
use crate::meaning::json::{self, Arguments};
use crate::meaning::names::{self, Class, Purpose, Verb};
use crate::meaning::slot::Slot;
use crate::meaning::{role, vocabulary};
use crate::reply::Message;
use crate::snapshot::answer::{Answer, gist};
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::Grade;

/// Names nothing, since no step has this word.
pub(crate) const NEVER_MADE: &str = "${unique.missing}";
/// Each costs a call.
const MOST_SLOTS: usize = 3;

/// A value for the slot that names nothing. `call` has real values, for the schema to check.
fn absent_value(tool: &Tool, call: &Value, slot: &Slot, word: &str) -> Option<Value> {
    let (number, uuid) = (json!(1_999_999_999), json!("0badc0de-0000-4000-8000-000000000000"));
    // Each value comes with one of its shape.
    let mut values =
        vec![(word.into(), json!(SAMPLE_WORD)), (number.clone(), number), (uuid.clone(), uuid)];
    values.rotate_left(if slot.format.as_deref() == Some("uuid") {
        2
    } else {
        usize::from(slot.takes_numbers)
    });
    let is_allowed = |(_, sample): &(Value, Value)| {
        let mut call = call.clone();
        json::set(&mut call, &slot.pointer, sample);
        tool.allows(&call)
    };
    values.into_iter().find(is_allowed).map(|(value, _)| value)
}

/// The smallest call about something that was never made, for each slot at which it refers to a step.
pub(crate) fn with_unknown_id(state: &State, tool: &Tool) -> Vec<(Call, Slot)> {
    let planned = json::parse(tool.smallest().unwrap_or_default()).unwrap_or_default();
    let Some(smallest) = smallest_call(tool) else { return Vec::new() };
    let never_made = |slot: Slot| {
        let text = slot.planned.as_str().filter(|text| !steps_in(state, text).is_empty())?;
        let folder = if text.starts_with("${scratch}/") { "${scratch}/" } else { "" };
        let value = absent_value(tool, &planned, &slot, &format!("{folder}{NEVER_MADE}"))?;
        Some((Call::new(tool.name(), json::with(&smallest.arguments, &slot.pointer, &value)), slot))
    };
    Slot::all_in_call(&tool.definition, &smallest.arguments)
        .into_iter()
        .filter_map(never_made)
        .collect()
}

/// Whether two calls that differ at `pointer` have got one answer, but for the value that it repeats.
pub(crate) fn has_same_answer(real: &Exchange, unknown: &Exchange, pointer: &str) -> bool {
    let [real_id, unknown_id] = [real, unknown]
        .map(|call| call.arguments().pointer(pointer).map(json::plain).unwrap_or_default());
    let mut answer = Answer::of_response(&unknown.response);
    answer.replace(&unknown_id, &real_id);
    gist(&answer, true) == gist(&Answer::of_response(&real.response), true)
}

/// Whether the slot asks for something that has to be there already.
fn refers_to_data(slot: &Slot, purpose: &Purpose) -> bool {
    let has_verb = purpose.name.iter().any(|word| names::verb_of_word(word).is_some());
    let refers = match slot.class {
        Some(Class::Id) => slot.words != ["number"],
        Some(Class::Query) => purpose.verb == Verb::Read,
        Some(Class::Path) => purpose.verb == Verb::Read && !slot.is_target(),
        Some(Class::Name) => has_verb,
        Some(Class::Text) => false,
        None => {
            has_verb
                && matches!(purpose.verb, Verb::Read | Verb::Remove)
                && slot.planned.is_string()
                && names::overlap(&slot.nouns, &purpose.nouns)
        }
    };
    refers
        && !slot.is_enum
        && !role::holds_new_data(slot, purpose)
        && !names::has_any(&purpose.name, vocabulary::UPSERT_VERBS)
}

/// `send` makes the call with other arguments than those that have got `answered`.
pub(crate) fn answers_as_if_never_made(
    tool: &Tool,
    arguments: &Arguments,
    answered: &Answered,
    send: &mut dyn FnMut(Arguments) -> Option<Answered>,
) -> bool {
    let (sent, text) = (answered.arguments(), Message::whole(&answered.response).text);
    let mut slots = Slot::all_in_call(&tool.definition, arguments);
    slots.retain(|slot| refers_to_data(slot, tool.purpose()));
    if slots.is_empty() || answered.scope.unique_words().any(|word| answered.shows_word(word)) {
        return false;
    }
    let mut is_same_for_all = true;
    for slot in slots.iter().take(MOST_SLOTS) {
        let value = absent_value(tool, &sent, slot, &unique_word());
        let unknown = value.and_then(|value| send(json::with(arguments, &slot.pointer, &value)));
        let is_same =
            unknown.is_some_and(|unknown| has_same_answer(answered, &unknown, &slot.pointer));
        // A tool may also take an id that it makes no use of.
        let is_echoed =
            sent.pointer(&slot.pointer).and_then(Value::as_str).is_some_and(|id| text.contains(id));
        if is_same && (is_echoed || slot.class == Some(Class::Query)) {
            return true;
        }
        is_same_for_all &= is_same;
    }
    is_same_for_all
}

/// Whether a call with no step works with the planner's word, and with no other. Then an earlier call has left
/// something under that word, which an emptied database would lack.
pub(super) fn rests_on_leftovers(
    tool: &Tool,
    call: &Call,
    answered: &Answered,
    send: &mut dyn FnMut(Arguments) -> Option<Answered>,
) -> bool {
    let has_steps = call.needs.as_ref().is_some_and(|needs| !needs.is_empty())
        || call.texts().iter().any(|text| text.contains("${") && !text.contains(UNIQUE_WORD));
    let mut slots = Slot::all_in_call(&tool.definition, &call.arguments);
    slots.retain(|slot| {
        slot.planned == PLANNERS_WORD && slot.class != Some(Class::Text) && !has_steps
    });
    slots.iter().take(MOST_SLOTS).any(|slot| {
        let value = absent_value(tool, &answered.arguments(), slot, &unique_word())
            .filter(Value::is_string);
        let other =
            value.and_then(|value| send(json::with(&call.arguments, &slot.pointer, &value)));
        other.is_some_and(|other| {
            other.answer.is_ok() && grade::of_exchange(tool, &other) < Grade::Worked
        })
    })
}
