//! A test with its outcome, and the status that the settings make of that.

use std::time::Duration;

use super::Test;
use crate::driver::{Breakdown, Transcript};
use crate::outcome::{Cause, Crash, Outcome, Status};
use crate::reply::Language;

/// The result of one test.
#[derive(Clone)]
pub struct TestResult {
    /// The test.
    pub test: Test,
    /// How it ended, after `strict` and the known failures.
    pub status: Status,
    pub(crate) outcome: Outcome,
    pub(crate) duration: Duration,
    /// The reason that `[known-failures]` gives for it.
    pub(crate) known_failure: Option<String>,
    /// Whether the server now advertises another schema than the case was planned from.
    pub(crate) is_stale: bool,
    /// Whether `learn` has been used, and so is the way to take in a change.
    pub(crate) has_learned_file: bool,
    /// What the server's refusals have given away so far.
    pub(crate) language: Option<Language>,
    /// It is empty in the copy that a run keeps until its end.
    pub(crate) transcript: Transcript,
}

impl TestResult {
    pub(super) fn new(test: &Test, outcome: Outcome) -> Self {
        Self {
            test: test.clone(),
            status: outcome.cause.status(),
            outcome,
            duration: Duration::ZERO,
            known_failure: None,
            is_stale: false,
            has_learned_file: false,
            language: None,
            transcript: Transcript::default(),
        }
    }

    pub(crate) fn cause(&self) -> &Cause {
        &self.outcome.cause
    }

    /// Gives the test another cause, which its evidence does not bear on.
    pub(super) fn overrule(&mut self, cause: impl Into<Cause>) {
        (self.outcome.cause, self.outcome.evidence, self.outcome.habit) =
            (cause.into(), None, None);
        (self.status, self.known_failure) = (self.outcome.cause.status(), None);
    }

    /// Whether this test's own call is the one after which the server breaks down.
    pub(super) fn has_caused(&self, breakdown: &Breakdown) -> bool {
        match (&breakdown.culprit, self.test.tool(), self.test.case()) {
            (Some(call), Some(tool), Some(case)) => {
                call.tool == tool.name() && call.arguments == case.arguments
            }
            _ => false,
        }
    }

    pub(super) fn fail_for(&mut self, breakdown: &Breakdown) {
        self.overrule(Crash::AfterReply(Box::new(breakdown.error.clone())));
    }

    /// The case's arguments, with the real values of its references if it was sent.
    pub(crate) fn arguments(&self) -> Option<&str> {
        let sent = self.outcome.evidence.as_ref().and_then(|evidence| evidence.sent.as_deref());
        sent.or_else(|| self.test.case()?.arguments.as_deref())
    }

    pub(crate) fn is_case_that_ran(&self) -> bool {
        self.test.case().is_some() && self.cause().status() != Status::Ignored
    }

    /// Whether it is inconclusive, and fails only because that must.
    pub fn fails_for_strictness(&self) -> bool {
        self.status != Status::Inconclusive && self.cause().status() == Status::Inconclusive
    }
}
