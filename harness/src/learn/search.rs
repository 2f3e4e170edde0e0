//! Which draft to try next.
//!
//! This is a best-first search. Each try that fell short can be changed in one way: another value in a slot,
//! another variant, or one more step. The next try is the change with the lowest sum of its own cost and its
//! parent's rank. A change is cheap if the error points at it, and a try ranks well if it led to a new error
//! about something else. So `{id: "x", due: "x"}` gets a real id after "no task x", and then a date after
//! "bad date".

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::candidate::Candidate;
use super::context::Context;
use super::draft::Draft;
use super::event::Reason;
use super::history::{History, Proposal, Tried};
use super::names::{self, Class};
use super::slot::Slot;
use super::tool_info::Variant;
use super::weights::{self, Cost, change_value, change_variant};
use super::{json, prerequisites, sources, vocabulary};
use crate::reply::wordings::{ABSENCE, WRAPPER};
use crate::verdict::Grade;

/// Chooses the tries of one tool. It caches candidates, so make a new one when other tools may have new steps.
#[derive(Default)]
pub(super) struct Search {
    /// The candidates of each slot, by its pointer and its planned value.
    candidates: HashMap<(String, String), Vec<Candidate>>,
    /// If this is set, only the values inside this argument are varied.
    only_argument: Option<String>,
}

/// One way to change an earlier try.
struct Change {
    cost: Cost,
    draft: Draft,
    reason: Reason,
}

impl Search {
    pub(super) fn for_argument(argument: &str) -> Self {
        Self { only_argument: Some(argument.to_owned()), ..Self::default() }
    }

    /// Proposes `start` with the best values if that has not been tried, and otherwise the cheapest change.
    pub(super) fn next(
        &mut self,
        context: &Context<'_>,
        history: &History,
        start: &Draft,
    ) -> Option<Proposal> {
        let slots = self.open_slots(context, start);
        let best = self.with_best_values(context, start.clone(), &slots);
        if history.has_tried(context.info, &best) {
            return self.cheapest_change(context, history);
        }
        let reason = match &self.only_argument {
            Some(argument) => Reason::Optional(argument.clone()),
            None if history.tries.is_empty() => Reason::FirstTry,
            None => Reason::NewBestValues,
        };
        Some(Proposal::new(best, reason))
    }

    /// Proposes a working call with new values, where other tools' steps have brought much better ones.
    /// A delete that was learned before its create, and accepts any id, gets a real id this way.
    pub(super) fn improvement(
        &mut self,
        context: &Context<'_>,
        history: &History,
        working: &Draft,
    ) -> Option<Proposal> {
        let mut slots = context.info.slots(&working.planned);
        slots.retain(|slot| self.has_much_better_value(context, history, working, slot));
        if slots.is_empty() {
            return None;
        }
        let draft = self.with_best_values(context, working.clone(), &slots);
        let reason = Reason::BetterValues(slots.into_iter().map(|slot| slot.pointer).collect());
        context.may_take_steps_of(&draft).then(|| Proposal::new(draft, reason))
    }

    fn has_much_better_value(
        &mut self,
        context: &Context<'_>,
        history: &History,
        draft: &Draft,
        slot: &Slot,
    ) -> bool {
        let Some(current) = draft.chosen.get(&slot.pointer) else { return false };
        let Some(best) = self.candidates(context, slot, draft).first() else { return false };
        best.score > current.score + weights::keep::MARGIN
            && !history.tries.iter().any(|tried| tried.draft.has_value(&slot.pointer, &best.value))
    }

    fn candidates(&mut self, context: &Context<'_>, slot: &Slot, draft: &Draft) -> &[Candidate] {
        let key = (slot.pointer.clone(), slot.planned.to_string());
        self.candidates.entry(key).or_insert_with(|| sources::candidates(context, slot, draft))
    }

    fn open_slots(&self, context: &Context<'_>, draft: &Draft) -> Vec<Slot> {
        let mut slots = context.info.slots(&draft.planned);
        if let Some(argument) = &self.only_argument {
            slots.retain(|slot| slot.argument == *argument);
        }
        slots
    }

    fn with_best_values(
        &mut self,
        context: &Context<'_>,
        mut draft: Draft,
        slots: &[Slot],
    ) -> Draft {
        for slot in slots {
            let Some(mut best) = self.candidates(context, slot, &draft).first().cloned() else {
                continue;
            };
            if would_link_to_itself(&draft, slot, &best.value) {
                let next_place = self
                    .candidates(context, slot, &draft)
                    .get(1)
                    .filter(|_| slot.is_target() && best.value.is_number())
                    .cloned();
                best = sources::second_instance(context, &best).or(next_place).unwrap_or(best);
            }
            draft.chosen.insert(slot.pointer.clone(), best);
        }
        draft
    }

    fn cheapest_change(&mut self, context: &Context<'_>, history: &History) -> Option<Proposal> {
        let mut proposals = Vec::new();
        for (index, tried) in history.tries.iter().enumerate() {
            let mut changes = self.value_changes(context, history, tried);
            if self.only_argument.is_none() {
                changes.extend(self.variant_changes(context, tried));
                changes.extend(step_changes(context, tried));
                changes.extend(longer_lists(context, tried));
            }
            for Change { cost, draft, reason } in changes {
                proposals
                    .push((tried.rank + cost, Proposal { draft, reason, parent: Some(index) }));
            }
        }
        proposals.sort_by_key(|(cost, _)| *cost);
        proposals.into_iter().map(|(_, proposal)| proposal).find(|Proposal { draft, .. }| {
            !history.has_tried(context.info, draft) && context.may_take_steps_of(draft)
        })
    }

    fn value_changes(
        &mut self,
        context: &Context<'_>,
        history: &History,
        tried: &Tried,
    ) -> Vec<Change> {
        let mut changes = Vec::new();
        for slot in self.open_slots(context, &tried.draft) {
            let is_blamed = tried.diagnosis.blames(&slot.pointer);
            for candidate in self.other_values(context, tried, &slot) {
                changes.push(Change {
                    cost: cost_of_dropping_value(tried, &slot)
                        + cost_of_new_value(history, &slot, &candidate),
                    draft: tried.draft.with_value(&slot.pointer, candidate),
                    reason: Reason::OtherValue { pointer: slot.pointer.clone(), is_blamed },
                });
            }
        }
        changes
    }

    /// The slot's usual candidates, and those that only this try suggests.
    fn other_values(
        &mut self,
        context: &Context<'_>,
        tried: &Tried,
        slot: &Slot,
    ) -> Vec<Candidate> {
        let mut values = self.candidates(context, slot, &tried.draft).to_vec();
        if let Some(current) = tried.draft.chosen.get(&slot.pointer)
            && let Some(second) = sources::second_instance(context, current)
        {
            values.push(Candidate { score: weights::step_value::SECOND_INSTANCE, ..second });
        }
        if tried.diagnosis.blames(&slot.pointer) || self.only_argument.is_some() {
            let error = WRAPPER.remove_from(&tried.attempt.text);
            let mut hints = sources::candidates_in_error(context, slot, &tried.draft, &error);
            // An error often quotes the value that it refuses.
            hints.retain(|hint| !json::has_leaf(&tried.attempt.sent, &hint.value));
            values.extend(hints);
        }
        values
    }

    fn variant_changes(&mut self, context: &Context<'_>, tried: &Tried) -> Vec<Change> {
        let (mut changes, mut seen) = (Vec::new(), HashSet::new());
        for (variant, position) in context.info.variants.iter().zip(0..) {
            let (name, value) = &variant.changes[0];
            let reason = match tried.draft.planned.get(name) {
                current if current == value.as_ref() => continue,
                Some(_) => Reason::OtherVariant(name.clone()),
                None => Reason::AddArgument(name.clone()),
            };
            let draft = tried.draft.with_variant(variant);
            let mut slots = context.info.slots(&draft.planned);
            slots.retain(|slot| variant.changes.iter().any(|(name, _)| *name == slot.argument));
            // The first variant of an argument is its plainest.
            let is_first = seen.insert(name);
            let cost = match cost_of_variant(tried, variant) {
                named @ change_variant::ERROR_NAMES_MISSING_OPTIONAL if is_first => named,
                other => other + position.min(change_variant::MOST_FOR_POSITION),
            };
            changes.push(Change {
                cost,
                draft: self.with_best_values(context, draft, &slots),
                reason,
            });
        }
        changes
    }
}

fn step_changes(context: &Context<'_>, tried: &Tried) -> Vec<Change> {
    let steps = prerequisites::candidates(context, &tried.draft, &tried.diagnosis.signature);
    let change = |(step, cost): (&str, Cost)| Change {
        cost,
        draft: tried.draft.with_prerequisite(step),
        reason: Reason::AddStep(step.to_owned()),
    };
    steps.into_iter().map(change).collect()
}

/// A second item for a list of one that the error names, as in "needs at least 2 points".
fn longer_lists(context: &Context<'_>, tried: &Tried) -> Vec<Change> {
    let planned = Value::from(tried.draft.planned.clone());
    let longer = |slot: Slot| {
        let list = slot
            .pointer
            .strip_suffix("/0")
            .filter(|_| names::mentions(&tried.diagnosis.signature, &slot.words))?;
        let [item] = &planned.pointer(list)?.as_array()?[..] else { return None };
        let mut draft = tried.draft.clone();
        draft.planned = json::with(&draft.planned, list, &vec![item.clone(); 2].into());
        let second = draft.chosen.get(&slot.pointer).cloned();
        draft.chosen.extend(second.map(|second| (format!("{list}/1"), second)));
        let (cost, reason) = (change_variant::LONGER_LIST, Reason::OtherVariant(slot.argument));
        context.info.allows(&draft.planned).then_some(Change { cost, draft, reason })
    };
    context.info.slots(&tried.draft.planned).into_iter().filter_map(longer).collect()
}

/// Whether a call such as `link(from_id, to_id)` would get the same value at both ends.
fn would_link_to_itself(draft: &Draft, slot: &Slot, value: &Value) -> bool {
    let mut others = draft.chosen.iter().filter(|(pointer, _)| **pointer != slot.pointer);
    (slot.is_source_or_target() || slot.class == Some(Class::Id))
        && others.any(|(_, other)| other.value == *value)
}

/// Unless the error blames the slot, a value with a high score is given up last.
fn cost_of_dropping_value(tried: &Tried, slot: &Slot) -> Cost {
    let score = tried.draft.chosen.get(&slot.pointer).map_or(0, |current| current.score);
    let trust = score.min(change_value::OLD_SCORE_LIMIT) / change_value::OLD_SCORE_DIVISOR;
    if tried.diagnosis.blames(&slot.pointer) {
        change_value::ERROR_BLAMES_SLOT
    } else if tried.diagnosis.blamed.is_empty() {
        change_value::ERROR_BLAMES_NOTHING + trust
    } else {
        change_value::ERROR_BLAMES_OTHER_SLOT + trust
    }
}

fn cost_of_new_value(history: &History, slot: &Slot, candidate: &Candidate) -> Cost {
    let cost =
        (change_value::FREE_SCORE - candidate.score).max(0) / change_value::NEW_SCORE_DIVISOR;
    let was_refused = history.tries.iter().any(|tried| {
        tried.diagnosis.blamed == [slot.pointer.as_str()]
            && tried.draft.has_value(&slot.pointer, &candidate.value)
    });
    if was_refused { cost + change_value::ALREADY_REFUSED } else { cost }
}

fn cost_of_variant(tried: &Tried, variant: &Variant) -> Cost {
    let error = &tried.diagnosis.signature;
    let is_absent = !tried.draft.planned.contains_key(variant.argument());
    let is_named = names::mentions(error, &names::words(variant.argument()));
    if is_named && is_absent && variant.adds_optional || names::mentions(error, &variant.inner_name)
    {
        change_variant::ERROR_NAMES_MISSING_OPTIONAL
    } else if is_named {
        change_variant::ERROR_NAMES_ARGUMENT
    } else if !is_absent {
        change_variant::OTHER
    } else if !variant.adds_optional {
        change_variant::MEMBER_OF_ABSENT_ARGUMENT
    } else if ABSENCE.is_in(&tried.attempt.text) || names::has_any(error, vocabulary::ASKS_FOR_MORE)
    {
        change_variant::ERROR_SAYS_SOMETHING_IS_MISSING
    } else if tried.attempt.grade == Grade::DidNothing {
        change_variant::OPTIONAL_AFTER_EMPTY_RESULT
    } else {
        change_variant::OTHER
    }
}
