//! From a call that has worked once to a tool's working call: it is confirmed, and then made as small as it can be.

use super::Stop;
use super::attempt::{Attempt, CallPair};
use super::draft::Draft;
use super::event::{Event, Reason};
use super::history::Proposal;
use super::json::{self, Arguments};
use super::learner::{Learner, Leftovers};
use super::names::Class;
use super::slot::Slot;
use super::steps_in;
use super::tool_progress::WorkingCall;
use crate::verdict::Grade;

pub(super) enum Confirmation {
    Passed(Box<CallPair>),
    Failed(Box<Attempt>),
}

/// How a call fares with one argument or step taken out.
#[derive(PartialEq)]
enum Smaller {
    Fails,
    DoesLess,
    /// The smaller call has become the tool's working call.
    DoesAsWell,
}

impl Learner<'_> {
    /// Keeps a new call, unless it fails from a fresh start, or the old call or a smaller one is better.
    pub(super) fn confirm_and_keep(
        &mut self,
        index: usize,
        proposal: Proposal,
    ) -> Result<(), Stop> {
        let draft = proposal.draft.clone();
        let Some(calls) = self.confirm_and_record(index, proposal, &Reason::Confirm)? else {
            return Ok(());
        };
        let grade = calls.first.grade;
        if grade < self.tools[index].grade() {
            return Ok(());
        }
        let mut really_required = Vec::new();
        for name in draft.optional_arguments(&self.tools[index].info) {
            let smaller =
                Proposal::new(draft.without_argument(&name), Reason::WithoutArgument(name.clone()));
            match self.try_smaller(index, smaller, grade)? {
                Smaller::Fails => really_required.push(name),
                Smaller::DoesLess => {}
                Smaller::DoesAsWell => return Ok(()),
            }
        }
        for step in &draft.prerequisites {
            let smaller =
                Proposal::new(draft.without_prerequisite(step), Reason::WithoutStep(step.clone()));
            if self.try_smaller(index, smaller, grade)? == Smaller::DoesAsWell {
                return Ok(());
            }
        }
        self.keep(index, draft, &calls, really_required)
    }

    /// Confirms the call that is waiting for a recheck, if there is one. It was made small when it was new.
    pub(super) fn recheck(&mut self, index: usize) -> Result<(), Stop> {
        let Some(proposal) = self.tools[index].to_recheck.take() else { return Ok(()) };
        self.tools[index].working = None;
        let (draft, reason) = (proposal.draft.clone(), proposal.reason.clone());
        let Some(calls) = self.confirm_and_record(index, proposal, &reason)? else { return Ok(()) };
        let really_required = draft.optional_arguments(&self.tools[index].info);
        if reason == Reason::OldRecipe
            && self.works_without_a_rule(index, &draft, calls.first.grade)?
        {
            return Ok(());
        }
        self.keep(index, draft, &calls, really_required)
    }

    /// An `unadvertised` rule is a finding, and the server may have been mended since. If so, the call that
    /// breaks the rule has become the working call.
    fn works_without_a_rule(
        &mut self,
        index: usize,
        old: &Draft,
        grade: Grade,
    ) -> Result<bool, Stop> {
        let required = old.optional_arguments(&self.tools[index].info).into_iter();
        let without = required
            .map(|name| Proposal::new(old.without_argument(&name), Reason::WithoutArgument(name)));
        let listed = old.planned.keys().filter(|name| old.choices_for(name).is_some());
        let unlisted = listed.map(|name| {
            Proposal::new(old.with_planned_value(name), Reason::Unlisted(name.clone()))
        });
        for proposal in without.chain(unlisted) {
            if self.try_smaller(index, proposal, grade)? == Smaller::DoesAsWell {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A call that worked among other tries' data often fails without it, so it must work twice after a fresh
    /// start. Starting is slow, so the server is started again only if the call cannot be repeated.
    pub(super) fn confirm(
        &mut self,
        index: usize,
        draft: &Draft,
        reason: &Reason,
    ) -> Result<Confirmation, Stop> {
        if self.may_rest_on_leftovers(index, draft) {
            self.start_afresh();
        }
        let mut first = self.call(index, draft, reason)?;
        if first.grade == Grade::Failed {
            return Ok(Confirmation::Failed(Box::new(first)));
        }
        let repeat = self.call(index, draft, &Reason::Repeat)?;
        if repeat.grade < first.grade {
            self.start_afresh();
            let second = self.call(index, draft, &Reason::Confirm)?;
            if second.grade == Grade::Failed {
                return Ok(Confirmation::Failed(Box::new(second)));
            }
            first.grade = first.grade.min(second.grade);
        }
        Ok(Confirmation::Passed(Box::new(CallPair { first, repeat })))
    }

    /// Starting is slow, so the server stays if no try has left anything that the call could use. A call that is only
    /// about what its own steps make could use no more than a setting, such as which project is open.
    fn may_rest_on_leftovers(&self, index: usize, draft: &Draft) -> bool {
        let info = &self.tools[index].info;
        let slots = Slot::all_in_call(&info.tool.definition, &draft.arguments(info));
        let is_of_step =
            |slot: &Slot| !steps_in(&self.state, &json::plain(&slot.planned)).is_empty();
        let is_fixed_name = |slot: &Slot| {
            !slot.is_enum
                && slot.class != Some(Class::Text)
                && (slot.planned.is_string() || slot.class.is_some())
                && !json::plain(&slot.planned).contains("${")
        };
        let stands_alone =
            slots.iter().any(|slot| is_of_step(slot) && slot.class != Some(Class::Query))
                && !slots.iter().any(is_fixed_name);
        match self.leftovers {
            // The stand-in backend keeps nothing.
            _ if self.state.reaches_backend(info.name()) => false,
            Leftovers::None => false,
            Leftovers::OwnRecords => !stands_alone,
            Leftovers::Any => true,
        }
    }

    fn confirm_and_record(
        &mut self,
        index: usize,
        proposal: Proposal,
        reason: &Reason,
    ) -> Result<Option<CallPair>, Stop> {
        let (attempt, calls) = match self.confirm(index, &proposal.draft, reason)? {
            Confirmation::Passed(calls) => (calls.first.clone(), Some(*calls)),
            Confirmation::Failed(_) if *reason == Reason::OldRecipe => {
                self.tools[index].has_lost_old_recipe = true;
                return Ok(None);
            }
            Confirmation::Failed(attempt) => (*attempt, None),
        };
        self.record(index, proposal, attempt);
        Ok(calls)
    }

    /// `grade` is that of the larger call. No call is made if the schema or the history has the answer.
    fn try_smaller(
        &mut self,
        index: usize,
        smaller: Proposal,
        grade: Grade,
    ) -> Result<Smaller, Stop> {
        let (tool, draft) = (&self.tools[index], smaller.draft.clone());
        if !tool.info.allows(&draft.planned) {
            return Ok(Smaller::Fails);
        }
        if !tool.history.has_tried(&tool.info, &draft) {
            self.try_proposal(index, smaller, grade)?;
            if self.tools[index].grade() >= grade {
                return Ok(Smaller::DoesAsWell);
            }
        }
        let tool = &self.tools[index];
        Ok(match tool.history.grade_of(&tool.info, &draft) {
            None | Some(Grade::Failed) => Smaller::Fails,
            Some(_) => Smaller::DoesLess,
        })
    }

    fn keep(
        &mut self,
        index: usize,
        draft: Draft,
        calls: &CallPair,
        really_required: Vec<String>,
    ) -> Result<(), Stop> {
        self.add_step(index, &draft, calls);
        let (grade, optional_values) = (calls.first.grade, Arguments::new());
        self.tools[index].working = Some(WorkingCall {
            draft,
            grade,
            is_idle: calls.first.is_idle,
            really_required,
            optional_values,
            optional_choices: Vec::new(),
        });
        (self.show)(Event::Learned { tool: self.tools[index].info.name() });
        self.move_prerequisite_to_connect(index)
    }
}
