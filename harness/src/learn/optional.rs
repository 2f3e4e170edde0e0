//! Known-good values for optional arguments, so that their cases are not refused for a made-up value.

use super::draft::{Candidate, Draft};
use super::form::Variant;
use super::grade::Grade;
use super::knowledge::Advisor;
use super::learner::Learner;
use super::likeness::{is_reference, of_new_word};
use super::search::{Ranking, Search};
use super::trial::Stop;

/// For one argument. It is fixed, so that a second `learn` ends where the first did.
const MOST_TRIES: usize = 5;
/// A slot that scores this for a new word takes each word only once.
const NEEDS_NEW_WORDS: i32 = 120;

impl Learner<'_> {
    pub(super) fn tune_optionals(&mut self, index: usize) -> Result<(), Stop> {
        let pupil = &self.pupils[index];
        let Some(base) = pupil.found.as_ref().map(|found| found.draft.clone()) else {
            return Ok(());
        };
        let form = &pupil.form;
        let is_open = |variant: &&Variant| match &variant.changes[..] {
            [(name, _)] => {
                variant.is_optional
                    && !base.skeleton.contains_key(name)
                    && !form.given.contains_key(name)
            }
            _ => false,
        };
        let (mut starts, mut full): (Vec<(String, Draft)>, _) = (Vec::new(), base.clone());
        for variant in form.variants.iter().filter(is_open) {
            let name = &variant.changes[0].0;
            if starts.iter().all(|(started, _)| started != name) {
                starts.push((name.clone(), self.first_try(index, base.varied(variant), name)));
                full = self.first_try(index, full.varied(variant), name);
            }
        }
        // Most tools take them all as they are, which one call shows.
        let is_worth_a_call = starts.len() > 1
            && self.has_calls_left(0)
            && form.tool.allows(&full.skeleton.clone().into());
        let takes_all = is_worth_a_call && self.attempt(index, &full)?.grade > Grade::Failed;
        for (name, start) in starts {
            let tuned = if takes_all || !self.has_calls_left(0) {
                Some(start)
            } else {
                self.tune(index, &name, start)?
            };
            let pupil = &mut self.pupils[index];
            let value = tuned.and_then(|draft| {
                draft
                    .arguments(&pupil.form)
                    .remove(&name)
                    .filter(|value| *value != draft.skeleton[&name])
            });
            if let Some((found, value)) = pupil.found.as_mut().zip(value) {
                found.optional.insert(name, value);
            }
        }
        Ok(())
    }

    /// The value from an earlier `learn`, or else the planner's, but a new word for a name.
    fn first_try(&self, index: usize, mut draft: Draft, name: &str) -> Draft {
        let pupil = &self.pupils[index];
        if let Some(old) = pupil.old.as_ref().and_then(|old| old.arguments.get(name)) {
            draft.keep(name, old);
            return draft;
        }
        let (advisor, purpose) = (self.advisor(index), &pupil.form.purpose);
        for slot in pupil.form.slots(&draft.skeleton).iter().filter(|slot| slot.argument == name) {
            let is_name =
                !is_reference(slot, purpose) && of_new_word(slot, purpose) >= NEEDS_NEW_WORDS;
            let is_new_word = |candidate: &Candidate| candidate.value == "${unique}";
            let word = is_name
                .then(|| advisor.candidates(slot, &draft).into_iter().find(is_new_word))
                .flatten();
            draft.chosen.extend(word.map(|word| (slot.pointer.clone(), word)));
        }
        draft
    }

    fn tune(&mut self, index: usize, name: &str, start: Draft) -> Result<Option<Draft>, Stop> {
        let (mut search, mut ranking) = (Search::focused_on(name), Ranking::default());
        let mut plain = start.without(name);
        plain.skeleton.clone_from(&start.skeleton);
        let mut next = Some(start.into());
        for _ in 0..=MOST_TRIES {
            let Some(made): Option<super::search::Move> = next.take() else { break };
            let attempt = self.attempt(index, &made.draft)?;
            if attempt.grade > Grade::Failed {
                return Ok(Some(made.draft));
            }
            if attempt.is_futile {
                break;
            }
            search.record(&self.pupils[index].form, made, attempt);
            let advisor = Advisor { may_use_own_step: true, ..self.advisor(index) };
            next = search.next(&advisor, &mut ranking, &plain);
        }
        Ok(None)
    }
}
