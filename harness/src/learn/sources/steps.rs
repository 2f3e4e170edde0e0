//! Values from other tools' steps, and how well each suits a slot.

use std::cmp::Reverse;

use serde_json::Value;

use super::{MOST_CANDIDATES, fits_schema};
use crate::learn::candidate::{Candidate, Origin};
use crate::learn::context::Context;
use crate::learn::draft::Draft;
use crate::learn::learned_step::LearnedStep;
use crate::learn::names::{self, Class, Purpose, Verb, overlap};
use crate::learn::references::{second_instance_of, unique_word_of};
use crate::learn::slot::Slot;
use crate::learn::step_values::{StepValue, ValueKind};
use crate::learn::weights::{Score, step_value as weight};
use crate::learn::{json, role, safety};

const FEWEST_FOR_USUAL_PATH: usize = 5;
/// Checking a value against the schema is slow, so only the best are checked.
const MOST_CHECKED: usize = 3 * MOST_CANDIDATES;

pub(super) fn candidates(context: &Context<'_>, slot: &Slot, draft: &Draft) -> Vec<Candidate> {
    let mut scored = Vec::new();
    for (name, step) in context.usable_steps() {
        for value in &step.values {
            if let Some(candidate) = candidate(context, slot, name, step, value) {
                scored.push((candidate, name, &value.sample));
            }
        }
    }
    if let Some(usual) = usual_path(context, slot) {
        let same = scored.iter_mut().filter(|(candidate, ..)| candidate.value == *usual);
        same.for_each(|(candidate, ..)| {
            candidate.score = candidate.score.max(weight::LEAST_FOR_USUAL_PATH)
        });
    }
    scored.sort_by_key(|(candidate, ..)| Reverse(candidate.score));

    // A step often has one value under several names, and one try of it is enough.
    let (mut checked, mut found) = (Vec::new(), Vec::new());
    for (candidate, step, sample) in scored {
        if checked.len() < MOST_CHECKED && !checked.contains(&(step, sample)) {
            checked.push((step, sample));
            if fits_schema(context, slot, draft, sample) {
                found.push(candidate);
            }
        }
    }
    found
}

/// The path that several tools have taken under this name, as all the tools of a server for workbooks do.
pub(super) fn usual_path<'c>(context: &Context<'c>, slot: &Slot) -> Option<&'c Value> {
    if slot.class != Some(Class::Path) || role::holds_new_data(slot, &context.info.purpose) {
        return None;
    }
    let values = context.usable_steps().flat_map(|(_, step)| &step.values);
    let paths: Vec<_> = values
        .filter(|value| value.kind == ValueKind::Argument && value.words == slot.words)
        .map(|value| &value.value)
        .collect();
    let uses = |path: &Value| paths.iter().filter(|other| **other == path).count();
    paths
        .iter()
        .copied()
        .find(|path| uses(path) >= FEWEST_FOR_USUAL_PATH && 4 * uses(path) > 3 * paths.len())
}

/// The same value from a second run of its step, such as the id of a second task.
pub(crate) fn second_instance(context: &Context<'_>, candidate: &Candidate) -> Option<Candidate> {
    let step = context.steps_of_value(&candidate.value).pop()?;
    let second = second_instance_of(&step);
    context.state.step(&second)?;
    let value = json::replace(&candidate.value, &format!("${{{step}."), &format!("${{{second}."));
    let value = json::replace(&value, &unique_word_of(&step), &unique_word_of(&second));
    let origin = match &candidate.origin {
        Origin::StepArgument(from) if *from == step => Origin::StepArgument(second),
        Origin::StepResult(from) if *from == step => Origin::StepResult(second),
        other => other.clone(),
    };
    Some(Candidate { value, origin, ..candidate.clone() })
}

fn candidate(
    context: &Context<'_>,
    slot: &Slot,
    name: &String,
    step: &LearnedStep,
    value: &StepValue,
) -> Option<Candidate> {
    let mut score = score(slot, &context.info.purpose, value, &step.purpose);
    let is_unsafe = value.is_foreign && !safety::may_take_from_server(context, slot, &value.sample);
    // Each call that uses the value takes the step again, unless the step is in `connect`.
    let would_fail_next_time = step.works_only_once
        && value.kind != ValueKind::Argument
        && !context.state.connect().contains(name);
    if score <= weight::THRESHOLD || is_unsafe || would_fail_next_time {
        return None;
    }
    score += weight::PER_STEP * context.steps_of_value(&value.value).len() as Score;
    if value.is_foreign {
        score += weight::FOREIGN;
    }
    let origin = match value.kind {
        ValueKind::NewName | ValueKind::Argument => Origin::StepArgument(name.clone()),
        ValueKind::Result => Origin::StepResult(name.clone()),
    };
    Some(Candidate::new(value.value.clone(), score, origin))
}

/// `tool` is the purpose of the slot's tool, and `step` that of the tool which gives the value.
fn score(slot: &Slot, tool: &Purpose, value: &StepValue, step: &Purpose) -> Score {
    let score = base_score(slot, tool, value, step);
    if role::holds_new_data(slot, tool) && !slot.is_workspace() {
        return score.min(weight::MOST_FOR_NEW_DATA);
    } else if slot.class != Some(Class::Path) {
        return score;
    }
    let is_server_made_file = value.kind == ValueKind::Argument
        && value.words == slot.words
        && value.value.to_string().contains("${unique.");
    let is_unrelated = slot.nouns.is_empty() && !overlap(&names::nouns(&tool.nouns), &step.nouns);
    if is_server_made_file {
        score.max(weight::LEAST_FOR_SERVER_MADE_FILE)
    } else if is_unrelated {
        score.min(weight::MOST_FOR_UNRELATED_PATH)
    } else {
        score
    }
}

fn base_score(slot: &Slot, tool: &Purpose, value: &StepValue, step: &Purpose) -> Score {
    let has_same_name = value.words == slot.words;
    let mut sum = class_score(slot, value) + noun_score(slot, tool, value, step);
    if has_same_name {
        sum += weight::SAME_NAME;
    }
    match (value.kind, step.verb) {
        (ValueKind::Argument, _) if !has_same_name => weight::ARGUMENT_WITH_OTHER_NAME,
        (ValueKind::Argument, _) if !slot.nouns.is_empty() && slot.class != Some(Class::Query) => {
            weight::ARGUMENT_WITH_SAME_NAME_AND_NOUN
        }
        (ValueKind::Argument, _) if overlap(&tool.nouns, &step.nouns) => {
            sum + weight::ARGUMENT_OF_RELATED_TOOL
        }
        (ValueKind::Argument, _) => sum + weight::ARGUMENT_OF_OTHER_TOOL,
        (_, Verb::Create) => sum + weight::FROM_CREATING_TOOL,
        (_, Verb::Remove) => sum + weight::FROM_REMOVING_TOOL,
        _ => sum,
    }
}

fn class_score(slot: &Slot, value: &StepValue) -> Score {
    use Class::{Id, Name, Path, Query, Text};
    let is_new_name = value.kind == ValueKind::NewName;
    match (slot.class, value.class) {
        (Some(Query), Some(Name | Text) | None) if is_new_name => weight::NEW_NAME_AS_QUERY,
        (Some(Query), _) if is_new_name => weight::NEW_ID_OR_PATH_AS_QUERY,
        (Some(Query), _) => weight::OTHER_AS_QUERY,
        (Some(Text), Some(Text)) if !is_new_name => weight::TEXT_AS_TEXT,
        (Some(one), Some(other)) if one == other => weight::SAME_CLASS,
        (Some(Id | Name | Path), Some(Id | Name | Path)) => weight::RELATED_CLASS,
        (None, Some(Id | Name)) if slot.planned.is_string() || !slot.nouns.is_empty() => {
            weight::ID_OR_NAME_AS_UNCLASSED
        }
        (None, Some(Path)) => weight::PATH_AS_UNCLASSED,
        (None, None) if is_new_name => weight::NEW_NAME_AS_UNCLASSED,
        (None, None) => weight::BOTH_UNCLASSED,
        _ => weight::DIFFERENT_CLASS,
    }
}

fn noun_score(slot: &Slot, tool: &Purpose, value: &StepValue, step: &Purpose) -> Score {
    // A bare `id` in the result of `create_task` is about a task.
    let nouns = if value.nouns.is_empty() { &step.nouns } else { &value.nouns };
    let is_in_description = overlap(&slot.description_words, nouns);
    if slot.nouns.is_empty() {
        weight::BARE_SLOT_NOUN_OF_TOOL * Score::from(overlap(&tool.nouns, nouns))
            + weight::BARE_SLOT_NOUN_IN_DESCRIPTION * Score::from(is_in_description)
    } else if overlap(&slot.nouns, nouns) {
        weight::SAME_NOUN
    } else if value.kind == ValueKind::NewName && overlap(&slot.nouns, &step.nouns) {
        weight::NOUN_OF_STEP
    } else if is_in_description {
        weight::NOUN_IN_DESCRIPTION
    } else if value.nouns.is_empty() {
        weight::NO_NOUN
    } else {
        weight::DIFFERENT_NOUN
    }
}
