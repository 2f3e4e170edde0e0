//! Finding the steps that belong in `connect`, such as a login that many tools need once.

use super::Stop;
use super::confirm::Confirmation;
use super::draft::Draft;
use super::event::{Event, Reason};
use super::history::{History, Proposal};
use super::learner::Learner;
use crate::verdict::Grade;

impl Learner<'_> {
    /// Drops the `connect` of the last `learn` if it fails now, since it would fail every call.
    pub(super) fn check_old_connect(&mut self) -> Result<(), Stop> {
        if self.state.learned.connect.is_none() || self.tools.is_empty() {
            return Ok(());
        }
        // Any call takes the `connect` steps first, and this one has no steps of its own.
        if self.call(0, &Draft::default(), &Reason::OldConnect)?.has_failed_step() {
            self.state.learned.connect = None;
        }
        self.start_afresh();
        Ok(())
    }

    /// Moves a prerequisite of the tool's working call to `connect`, if one belongs there and once is enough.
    pub(super) fn move_prerequisite_to_connect(&mut self, index: usize) -> Result<(), Stop> {
        // A `connect` in `verdict.toml` wins over a learned one.
        if self.state.own.connect.is_some() {
            return Ok(());
        }
        let Some(working) = &self.tools[index].working else { return Ok(()) };
        let mut steps = working.draft.prerequisites.iter();
        let Some(step) = steps.find(|step| self.belongs_in_connect(index, step)).cloned() else {
            return Ok(());
        };
        let draft = working.draft.without_prerequisite(&step);

        let old_connect = self.state.learned.connect.clone();
        self.state.learned.connect.get_or_insert_default().push(step.clone());
        if self.works_twice(index, &draft, &Reason::MoveToConnect(step.clone()))? {
            (self.show)(Event::Connects { step: &step });
            self.start_over_with(&step);
        } else {
            self.state.learned.connect = old_connect;
            self.start_afresh();
        }
        Ok(())
    }

    /// A step belongs there if it cannot be repeated, or if it mends an error that another tool has too.
    fn belongs_in_connect(&self, index: usize, name: &String) -> bool {
        let Some(step) = self.learned_steps.get(name) else { return false };
        let mends_shared_error =
            last_error_without(&self.tools[index].history, name).is_some_and(|error| {
                self.tools.iter().filter(|tool| tool.history.has_met_error(error)).count() > 1
            });
        step.works_only_once || mends_shared_error
    }

    /// Whether the draft does as well as the tool's working call, twice on one connection.
    fn works_twice(&mut self, index: usize, draft: &Draft, reason: &Reason) -> Result<bool, Stop> {
        let wanted = self.tools[index].grade();
        Ok(match self.confirm(index, draft, reason)? {
            Confirmation::Passed(calls) => {
                calls.first.grade >= wanted && calls.repeat.grade >= wanted
            }
            Confirmation::Failed(_) => false,
        })
    }

    /// Every try so far was made without the new `connect` step, so each tool's history is out of date.
    fn start_over_with(&mut self, step: &str) {
        for tool in &mut self.tools {
            if let Some(working) = &tool.working {
                let draft = working.draft.without_prerequisite(step);
                tool.to_recheck = Some(Proposal::new(draft, Reason::ConnectChanged));
            }
            tool.history = History::default();
        }
    }
}

/// The signature of the last error that a tool gave when this step was not a prerequisite.
fn last_error_without<'h>(history: &'h History, step: &String) -> Option<&'h [String]> {
    let failed = history.tries.iter().rfind(|tried| {
        tried.attempt.grade == Grade::Failed && !tried.draft.prerequisites.contains(step)
    });
    failed.map(|tried| &tried.diagnosis.signature[..])
}
