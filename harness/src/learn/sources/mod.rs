//! Where values come from. Each source proposes candidates for a slot, and this file filters and orders them.

mod guesses;
mod hints;
mod made_up;
mod objects;
mod parts;
mod paths;
mod sql;
mod steps;

use std::cmp::Reverse;

use serde_json::Value;

pub(crate) use self::hints::{message_in, values_in};
pub(super) use self::objects::ANY_TEXT;
pub(super) use self::parts::quoted_part;
pub(super) use self::paths::of_another_kind;
pub(super) use self::steps::second_instance;
use super::candidate::Candidate;
use super::context::Context;
use super::draft::Draft;
use super::references::{SCRATCH_FOLDER, sample_of};
use super::slot::Slot;
use super::{json, safety, weights};
use crate::driver::converted;

const MOST_CANDIDATES: usize = 12;

/// The best candidates for a slot, best first. Of two with the same score, the earlier source wins.
pub(super) fn candidates(context: &Context<'_>, slot: &Slot, draft: &Draft) -> Vec<Candidate> {
    let purpose = &context.info.purpose;
    let mut found = vec![made_up::planned_value(slot, purpose, draft)];
    if slot.is_enum {
        // The other members are variants of the call.
        return found;
    }
    found.extend(sql::candidates(context, slot));
    found.extend(guesses::candidates(slot, purpose));
    if slot.planned.is_string() {
        found.push(made_up::unique_word(slot, purpose, context.scratch.may_keep_data));
        found.extend(paths::candidates(context, slot));
        found.extend(paths::as_base64(slot, purpose));
    }
    found.extend(hints::in_schema(context, slot));
    found.extend(objects::in_description(slot));
    found.retain(|candidate| fits_schema(context, slot, draft, &sample_of(&candidate.value)));
    // These are checked against the schema with the real values that the steps gave.
    let of_steps = steps::candidates(context, slot, draft);
    found.extend(
        of_steps.iter().filter_map(|candidate| paths::with_content(slot, purpose, candidate)),
    );
    found.extend(of_steps);
    found.retain(|candidate| is_usable(context, slot, candidate));
    // What other tools have made is in that file, and trying each other kind and form of path again wastes the tries.
    if let Some(usual) = steps::usual_path(context, slot)
        .filter(|usual| found.iter().any(|candidate| candidate.value == **usual))
    {
        let is_absolute = |path: &Value| json::plain(path).starts_with(SCRATCH_FOLDER);
        found.retain(|candidate| is_absolute(&candidate.value) == is_absolute(usual));
        found
            .iter_mut()
            .filter(|candidate| candidate.value != *usual)
            .for_each(|candidate| candidate.score += weights::path::NOT_THE_USUAL);
    }
    best_distinct(found)
}

/// The candidates that the error of this draft suggests for a slot.
pub(super) fn candidates_in_error(
    context: &Context<'_>,
    slot: &Slot,
    draft: &Draft,
    error: &str,
) -> Vec<Candidate> {
    let error = &message_in(error);
    let mut found = hints::in_error(context, slot, error);
    found.extend(objects::in_error(slot, draft, error));
    found.extend(parts::in_error(slot, draft, error));
    found.retain(|candidate| {
        let mut choices = candidate.choices.iter().map(|choice| Value::from(&**choice));
        context.privacy.allows_value(&candidate.value)
            && choices.all(|choice| context.privacy.allows_value(&choice))
    });
    found.extend(hints::example_after_error(context, slot));
    found.extend(paths::with_extension_in_error(slot, draft, error));
    found.extend(paths::new_after_error(slot, draft, error));
    found.extend(paths::file_after_error(slot, &context.info.purpose, error));
    found.retain(|candidate| {
        is_usable(context, slot, candidate)
            && fits_schema(context, slot, draft, &sample_of(&candidate.value))
    });
    found
}

fn is_usable(context: &Context<'_>, slot: &Slot, candidate: &Candidate) -> bool {
    safety::may_send(context, slot, candidate)
        && context.may_take(&context.steps_of_value(&candidate.value))
}

/// The driver converts between a number and its text where the schema needs that, so either form may fit.
fn fits_schema(context: &Context<'_>, slot: &Slot, draft: &Draft, sample: &Value) -> bool {
    let fits = |value: &Value| {
        let mut call = Value::Object(draft.planned.clone());
        json::set(&mut call, &slot.pointer, value);
        context.info.tool.allows(&call)
    };
    *sample == slot.planned || fits(sample) || converted(sample).as_ref().is_some_and(fits)
}

fn best_distinct(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_key(|candidate| Reverse(candidate.score));
    let mut best: Vec<Candidate> = Vec::new();
    for candidate in candidates {
        if best.len() < MOST_CANDIDATES && best.iter().all(|better| better.value != candidate.value)
        {
            best.push(candidate);
        }
    }
    best
}
