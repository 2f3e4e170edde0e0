//! The rounds of the search. What one tool yields in a round, the others can use in the next.

use super::draft::Draft;
use super::grade::Grade;
use super::knowledge::{Advisor, Knowledge};
use super::pupil::{Found, Pupil};
use super::search::{Move, Ranking};
use super::trial::{Answer, Attempt, Bench, Stop};
use super::{CALLS_PER_TOOL, Event};

/// The tries of each tool in each round. They are few at first, since most of what is lacking then is the
/// work of another tool.
const ROUNDS: [usize; 8] = [3, 4, 6, 8, 8, 8, 8, 0];
/// Of the calls for each tool, those that are kept for the optional arguments.
const KEPT_FOR_OPTIONALS: usize = 8;
/// By how much a new candidate must beat the value of a working call to be tried.
const WORTH_A_CHANGE: i32 = 20;

pub(super) struct Learner<'r> {
    pub(super) bench: Bench<'r>,
    pub(super) knowledge: Knowledge,
    pub(super) pupils: Vec<Pupil<'r>>,
    pub(super) show: &'r mut dyn FnMut(Event<'_>),
}

impl Learner<'_> {
    pub(super) fn run(&mut self) -> Result<(), Stop> {
        self.pupils.sort_by_cached_key(Pupil::turn);
        self.check_old_gate()?;
        self.search()?;
        (0..self.pupils.len()).try_for_each(|index| self.tune_optionals(index))
    }

    /// A `connect` of an earlier `learn` that fails now would fail every call.
    fn check_old_gate(&mut self) -> Result<(), Stop> {
        if self.bench.state.learned.connect.is_some() && !self.pupils.is_empty() {
            let attempt = self.attempt(0, &Draft::default())?;
            if matches!(attempt.answer, Answer::Step(_)) {
                self.bench.state.learned.connect = None;
            }
            self.bench.start_afresh();
        }
        Ok(())
    }

    fn search(&mut self) -> Result<(), Stop> {
        for (round, tries) in ROUNDS.into_iter().enumerate() {
            for index in 0..self.pupils.len() {
                if let Some(draft) = self.pupils[index].pending.take() {
                    self.pupils[index].found = None;
                    self.settle(index, draft.into(), false)?;
                } else if tries > 0 && self.has_calls_left(KEPT_FOR_OPTIONALS) {
                    self.improve(index)?;
                }
                // An earlier tool may have ended what `connect` began.
                if round > 0
                    && tries > 0
                    && self.has_changed_data()
                    && self.pupils[index].is_worth_a_try()
                    && !self.bench.state.connect().is_empty()
                {
                    self.bench.start_afresh();
                }
                self.try_moves(index, tries)?;
            }
        }
        Ok(())
    }

    fn has_changed_data(&self) -> bool {
        let succeeded = self.bench.server.tools_that_succeeded();
        let mut forms = self.pupils.iter().map(|pupil| &pupil.form);
        forms.any(|form| {
            form.purpose.changes_things() && succeeded.iter().any(|name| name == form.tool.name())
        })
    }

    pub(super) fn has_calls_left(&self, kept: usize) -> bool {
        self.bench.server.calls_sent() < (CALLS_PER_TOOL - kept) * self.pupils.len()
    }

    pub(super) fn advisor(&self, index: usize) -> Advisor<'_> {
        let form = &self.pupils[index].form;
        Advisor {
            form,
            knowledge: &self.knowledge,
            state: &self.bench.state,
            may_use_own_step: false,
        }
    }

    pub(super) fn attempt(&mut self, index: usize, draft: &Draft) -> Result<Attempt, Stop> {
        let attempt = self.bench.attempt(&self.pupils[index].form, draft);
        let learned = self.pupils.iter().filter(|pupil| pupil.found.is_some()).count();
        (self.show)(Event::Progress {
            learned,
            tools: self.pupils.len(),
            calls: self.bench.server.calls_sent(),
            last: self.pupils[index].form.tool.name(),
        });
        attempt
    }

    fn try_moves(&mut self, index: usize, tries: usize) -> Result<(), Stop> {
        let (mut ranking, start) = (Ranking::default(), Draft::minimal(&self.pupils[index].form));
        for _ in 0..tries {
            if !self.pupils[index].is_worth_a_try() || !self.has_calls_left(KEPT_FOR_OPTIONALS) {
                break;
            }
            let Some(next) =
                self.pupils[index].search.next(&self.advisor(index), &mut ranking, &start)
            else {
                break;
            };
            let to_beat = self.pupils[index].grade();
            self.try_move(index, next, |grade| grade > to_beat)?;
        }
        Ok(())
    }

    fn try_move(
        &mut self,
        index: usize,
        next: Move,
        is_enough: impl Fn(Grade) -> bool,
    ) -> Result<(), Stop> {
        let attempt = self.attempt(index, &next.draft)?;
        if is_enough(attempt.grade) {
            return self.settle(index, next, true);
        }
        let Pupil { form, search, .. } = &mut self.pupils[index];
        search.record(form, next, attempt);
        Ok(())
    }

    /// A delete that was learned before its create takes any id. It gets the real one as soon as there is one.
    fn improve(&mut self, index: usize) -> Result<(), Stop> {
        let (advisor, pupil) = (self.advisor(index), &self.pupils[index]);
        let Some(found) = &pupil.found else { return Ok(()) };
        let mut ranking = Ranking::default();
        let mut beaten = Vec::new();
        for slot in pupil.form.slots(&found.draft.skeleton) {
            let Some(current) = found.draft.chosen.get(&slot.pointer) else { continue };
            let Some(best) = ranking.of(&advisor, &slot, &found.draft).first() else { continue };
            let mut earlier =
                pupil.search.tried.iter().filter_map(|tried| tried.draft.chosen.get(&slot.pointer));
            if best.score > current.score + WORTH_A_CHANGE
                && earlier.all(|was| was.value != best.value)
            {
                beaten.push(slot.pointer);
            }
        }
        let (better, grade) = (
            ranking.fill(&advisor, found.draft.clone(), |slot| beaten.contains(&slot.pointer)),
            found.grade,
        );
        if beaten.is_empty() || !advisor.may_take(&advisor.calls_of(&better)) {
            return Ok(());
        }
        self.try_move(index, better.into(), |new| new >= grade)
    }

    /// Confirms a draft, and makes it the tool's recipe unless that does more.
    fn settle(&mut self, index: usize, next: Move, is_new: bool) -> Result<(), Stop> {
        let Pupil { form, search, .. } = &mut self.pupils[index];
        let draft = next.draft.clone();
        let calls = match self.bench.confirm(form, &draft)? {
            Ok(calls) => calls,
            Err(failure) => {
                search.record(form, next, failure);
                return Ok(());
            }
        };
        search.record(form, next, calls[0].clone());
        let grade = calls[0].grade;
        if grade < self.pupils[index].grade() {
            return Ok(());
        }
        let (mut required, extras) = (Vec::new(), draft.extras(&self.pupils[index].form));
        for name in &extras {
            let without = if is_new {
                self.simplify(index, draft.without(name), grade)?
            } else {
                Some(Grade::Failed)
            };
            match without {
                None => return Ok(()),
                Some(Grade::Failed) => required.push(name.clone()),
                Some(_) => {}
            }
        }
        for nth in (0..draft.effects.len()).filter(|_| is_new) {
            let mut simpler = draft.clone();
            simpler.effects.remove(nth);
            if self.simplify(index, simpler, grade)?.is_none() {
                return Ok(());
            }
        }
        self.pupils[index].found =
            Some(Found { draft, grade, required, optional: Default::default() });
        self.publish(index, &calls);
        self.promote_gate(index)
    }

    /// How a simpler draft fares. `None` if it does as well, and has become the recipe.
    fn simplify(
        &mut self,
        index: usize,
        simpler: Draft,
        grade: Grade,
    ) -> Result<Option<Grade>, Stop> {
        let Pupil { form, search, .. } = &self.pupils[index];
        if !form.tool.allows(&simpler.skeleton.clone().into()) {
            return Ok(Some(Grade::Failed));
        }
        if !search.has_seen(form, &simpler) {
            self.try_move(index, simpler.clone().into(), |new| new >= grade)?;
            if self.pupils[index].grade() >= grade {
                return Ok(None);
            }
        }
        let Pupil { form, search, .. } = &self.pupils[index];
        Ok(Some(search.grade_of(form, &simpler).unwrap_or(Grade::Failed)))
    }
}
