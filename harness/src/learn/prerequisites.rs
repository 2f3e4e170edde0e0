//! Which steps a failing call might need before it, such as `finish_task` before `archive_task`.

use super::context::Context;
use super::draft::Draft;
use super::learned_step::LearnedStep;
use super::names::{self, Verb};
use super::vocabulary;
use super::weights::{Cost, add_step};

/// A shorter word starts too many others.
const SHORTEST_STEM: usize = 4;

/// The steps that could be added to a draft, each with its cost. `error` is the signature of its error.
pub(super) fn candidates<'c>(
    context: &Context<'c>,
    draft: &Draft,
    error: &[String],
) -> Vec<(&'c str, Cost)> {
    let taken = context.steps_of_draft(draft);
    let mut found = Vec::new();
    for (name, step) in context.usable_steps() {
        let chain = context.call_steps(std::slice::from_ref(name), Vec::new());
        let is_taken = taken.contains(name) || context.state.connect().contains(name);
        if is_taken || !context.may_take(&chain) {
            continue;
        }
        let is_related = gives_value_to(step, draft)
            || names::overlap(&chain, &taken)
            || names::overlap(&step.purpose.nouns, &context.info.purpose.nouns);
        let Some(base) = base_cost(context, step, is_related, error) else { continue };
        let cost = base
            + add_step::PER_CALL * chain.len() as Cost
            + add_step::PER_WORD_IN_ERROR * stems_in_error(&step.purpose.name, error) as Cost
            + add_step::PER_EARLIER_PREREQUISITE * draft.prerequisites.len() as Cost;
        found.push((name.as_str(), cost));
    }
    found
}

fn gives_value_to(step: &LearnedStep, draft: &Draft) -> bool {
    step.values.iter().any(|given| draft.chosen.values().any(|chosen| chosen.value == given.value))
}

/// Gives `None` for a step that only reads, and so cannot help.
fn base_cost(
    context: &Context<'_>,
    step: &LearnedStep,
    is_related: bool,
    error: &[String],
) -> Option<Cost> {
    let name = &step.purpose.name;
    let is_setup = names::has_any(name, vocabulary::SETUP_VERBS);
    let is_in_description = names::mentions(&context.info.purpose.description, name);
    Some(match step.purpose.verb {
        _ if names::mentions(error, name) => add_step::NAMED_IN_ERROR,
        _ if is_setup && names::overlap(error, name) => add_step::SETUP_WITH_WORD_IN_ERROR,
        Verb::Read if !is_setup => return None,
        Verb::Remove => add_step::REMOVES,
        _ if is_related && is_in_description => add_step::RELATED_AND_NAMED_IN_DESCRIPTION,
        // To remove a note, there has to be one.
        _ if context.info.purpose.verb == Verb::Remove
            && step.purpose.nouns == context.info.purpose.nouns =>
        {
            add_step::MAKES_WHAT_IS_REMOVED
        }
        Verb::Create if is_related => add_step::RELATED_AND_CREATES,
        _ if is_related => add_step::RELATED,
        _ if is_setup || is_in_description => add_step::SETUP_OR_NAMED_IN_DESCRIPTION,
        Verb::Create => add_step::CREATES,
        _ => add_step::OTHER,
    })
}

/// How many words of a name start a word of the error, as `finish` does in "not finished".
fn stems_in_error(name: &[String], error: &[String]) -> usize {
    let stems = name.iter().filter(|stem| stem.len() >= SHORTEST_STEM);
    stems.filter(|stem| error.iter().any(|word| word.starts_with(*stem))).count()
}
