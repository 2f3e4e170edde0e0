//! A call with its own steps and unique words, and the reads that follow it.

use std::sync::Arc;

use mcp_verdict_core::recipes::{Action, Call, State};

use super::steps_in;
use crate::driver::{Answered, Driver, Output, Scope};
use crate::exchange::Entry;
use crate::unique::unique_words_in;
use crate::verdict::Finding;
use crate::words::shown;

/// Takes the steps of a call, and makes it.
pub(crate) fn make(driver: &mut Driver, call: &Call) -> Result<Answered, Finding> {
    let scope = Scope::for_call(driver, call)?;
    driver.send(call, scope)
}

impl Answered {
    /// How often a success has this word.
    pub(crate) fn count(&self, word: &str) -> usize {
        if self.has_succeeded() {
            self.response.to_string().to_ascii_lowercase().matches(word).count()
        } else {
            0
        }
    }

    /// Whether a success has this word, though the request had not.
    pub(crate) fn shows_word(&self, word: &str) -> bool {
        self.count(word) > 0
            && !self.sent.arguments.as_ref().is_some_and(|sent| sent.contains(word))
    }

    /// Whether the answer has a unique word from another call than this one and its steps.
    pub(crate) fn shows_other_records(&self) -> bool {
        let scratch = self.scope.scratch().path().to_string_lossy();
        let is_own = |word: &str| {
            scratch.contains(word) || self.scope.unique_words().any(|own| own.contains(word))
        };
        unique_words_in(&self.response.to_string()).any(|word| !is_own(word))
    }

    /// Reads what this call has done.
    ///
    /// A read such as `get_task` refers to the step that makes a task. This call stands for that step, unless it
    /// has itself built on it.
    pub(crate) fn read(&self, driver: &mut Driver, read: &Call) -> Result<Self, Finding> {
        driver
            .send(read, self.scope_for(&driver.state, read))
            .map_err(|finding| of_read(finding, &read.tool))
    }

    pub(crate) fn scope_for(&self, state: &State, read: &Call) -> Scope {
        let mut scope = self.scope.clone();
        scope.steps.push(Entry::Exchange(Arc::clone(&self.exchange)));
        for step in read.texts().into_iter().flat_map(|text| steps_in(state, text)) {
            if let Some(Action::Call { call, pattern }) = state.step(step).map(|step| &step.action)
                && (call.tool == self.sent.name || !self.scope.outputs.contains_key(step))
            {
                let output = Output::of_result(&self.response["result"], pattern.as_ref());
                scope.outputs.insert(step.to_owned(), Arc::new(output));
                self.scope
                    .word("")
                    .into_iter()
                    .for_each(|word| scope.set_word(step, word.to_owned()));
            }
        }
        scope
    }

    /// For a read: the finding with it as the evidence, and with the write as its last step.
    pub(crate) fn shows_as_read(&self, finding: impl Into<Finding>) -> Finding {
        of_read(self.shows(finding), &self.sent.name)
    }
}

fn of_read(mut finding: Finding, reader: &str) -> Finding {
    if let Some(arguments) = finding.sent.take() {
        let reply = finding
            .rows
            .iter()
            .position(|(label, _)| *label == "reply")
            .unwrap_or(finding.rows.len());
        finding.rows.insert(reply, ("read by", shown(&format!("{reader} {arguments}"))));
    }
    finding
}
