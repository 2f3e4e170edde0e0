//! From a working call to a step that other tools can use.

use mcp_verdict_core::recipes::{Action, Match, Step};

use super::draft::{Draft, replaced_in};
use super::grade::Grade;
use super::knowledge::{Supplier, twin_of};
use super::learner::Learner;
use super::names::{Purpose, Verb};
use super::pupil::Pupil;
use super::trial::{Attempt, Stop};
use super::{offer, text_ids};
use crate::driver::Output;

impl Learner<'_> {
    /// `calls` are two in a row with the tool's new recipe.
    pub(super) fn publish(&mut self, index: usize, calls: &[Attempt; 2]) {
        let (Pupil { form, found, .. }, state) = (&self.pupils[index], &self.bench.state);
        let Some(found) = found
            .as_ref()
            .filter(|_| calls[0].result["isError"] != true && calls[0].result.is_object())
        else {
            return;
        };
        let (name, needs) = (form.step.clone(), found.draft.needs(form, state));
        let with_word = |step: &str| {
            replaced_in(&found.draft.arguments(form), "${unique}", &format!("${{unique.{step}}}"))
        };
        let pattern = pattern(state.step(&name), calls);
        let step = |name: &str| {
            let (tool, pattern) = (form.tool.name().to_owned(), pattern.clone());
            Step {
                needs: needs.clone(),
                action: Action::Call { tool, arguments: with_word(name), pattern },
                expectation: None,
            }
        };
        let mut offers = offer::of_arguments(form, &with_word(&name), &calls[0], state);
        offers.extend(offer::of_results(form, calls, pattern.as_ref()));
        let is_foreign_step = |step: &String| {
            self.knowledge.suppliers.get(step).is_some_and(|supplier| supplier.is_foreign)
        };
        let behind = self.advisor(index).calls_of(&found.draft);
        let supplier = Supplier {
            purpose: Purpose::of(&form.tool.definition),
            is_read_only: form.tool.is_read_only(),
            // A tool that writes never gets foreign data, unless all of it is scratch.
            is_foreign: form.tool.is_read_only()
                && !state.runs_destructive
                && (found.draft.is_foreign() || behind.iter().any(is_foreign_step)),
            is_single_use: calls[1].grade == Grade::Failed,
            offers,
        };
        if behind.contains(&name) {
            return;
        }
        let mut steps = vec![(name.clone(), step(&name))];
        if form.purpose.verb == Verb::Create && !supplier.is_single_use {
            steps.push((twin_of(&name), step(&twin_of(&name))));
        }
        let has_changed = state.step(&name).is_some_and(|old| !is_same_call(old, &steps[0].1));
        self.bench.state.learned.steps.extend(steps);
        self.knowledge.suppliers.insert(name.clone(), supplier);
        for other in (0..self.pupils.len()).filter(|other| has_changed && *other != index) {
            let draft = self.pupils[other].found.as_ref().map(|found| found.draft.clone());
            let is_behind = |draft: &Draft| {
                self.advisor(other)
                    .calls_of(draft)
                    .iter()
                    .any(|step| *step == name || *step == twin_of(&name))
            };
            if let Some(draft) = draft.filter(is_behind) {
                self.pupils[other].pending = Some(draft);
            }
        }
    }

    /// A step that two tools need against the same error belongs to the connection, if once is enough.
    pub(super) fn promote_gate(&mut self, index: usize) -> Result<(), Stop> {
        let error = |pupil: &Pupil<'_>, step: &String| {
            pupil.found.as_ref().filter(|found| found.draft.effects.contains(step))?;
            let mut without =
                pupil.search.tried.iter().filter(|tried| !tried.draft.effects.contains(step));
            without
                .rfind(|tried| tried.attempt.grade == Grade::Failed)
                .map(|tried| tried.signature.clone())
        };
        let (pupil, state) = (&self.pupils[index], &self.bench.state);
        let Some(found) = pupil.found.as_ref().filter(|_| state.own.connect.is_none()) else {
            return Ok(());
        };
        let gate = found.draft.effects.iter().find(|step| {
            let Some(supplier) = self.knowledge.suppliers.get(*step) else { return false };
            let is_shared = error(pupil, step).is_some_and(|own| {
                let has_met_it = |other: &&Pupil<'_>| {
                    other.search.tried.iter().any(|tried| tried.signature == own)
                };
                self.pupils.iter().filter(has_met_it).count() > 1
            });
            !supplier.is_foreign && (is_shared || supplier.is_single_use)
        });
        let Some(gate) = gate.cloned() else { return Ok(()) };
        let without_gate = |draft: &Draft| {
            let mut draft = draft.clone();
            draft.effects.retain(|step| *step != gate);
            draft
        };
        let (draft, before) = (without_gate(&found.draft), state.learned.connect.clone());
        self.bench.state.learned.connect.get_or_insert_default().push(gate.clone());
        let confirmed = self.bench.confirm(&self.pupils[index].form, &draft)?;
        if !confirmed
            .is_ok_and(|calls| calls.iter().all(|call| call.grade >= self.pupils[index].grade()))
        {
            self.bench.state.learned.connect = before;
            self.bench.start_afresh();
            return Ok(());
        }
        // What the others have met so far, they met behind a closed gate.
        for pupil in &mut self.pupils {
            pupil.pending = pupil
                .found
                .as_ref()
                .map(|found| without_gate(&found.draft))
                .or(pupil.pending.take());
            pupil.search = Default::default();
        }
        Ok(())
    }
}

/// The old step's own, while it still fits, since recipes name its groups.
fn pattern(old: Option<&Step>, calls: &[Attempt; 2]) -> Option<Match> {
    let [first, second] = calls.each_ref().map(|call| Output::of_result(&call.result, None));
    if let Some(Step { action: Action::Call { pattern: Some(old), .. }, .. }) = old
        && old.regex.is_match(&first.text)
    {
        return Some(old.clone());
    }
    let is_json = !first.documents.is_empty() && first.text.starts_with(['{', '[']);
    let second = if calls[1].grade == Grade::Failed { &first } else { &second };
    if is_json { None } else { text_ids::pattern([&first.text, &second.text], &calls[0].words) }
}

fn is_same_call(one: &Step, other: &Step) -> bool {
    let arguments = |step: &Step| match &step.action {
        Action::Call { arguments, .. } => Some(arguments.clone()),
        _ => None,
    };
    one.needs == other.needs && arguments(one) == arguments(other)
}
