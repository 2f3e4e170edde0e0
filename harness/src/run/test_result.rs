//! A test with its verdict, and the status that the settings make of that.

use std::sync::Arc;
use std::time::Duration;

use crate::checks::Check;
use crate::exchange::Entry;
use crate::reply::Language;
use crate::verdict::{Finding, Found, Status, Verdict};

/// The result of one test.
#[derive(Clone)]
pub struct TestResult {
    /// The test.
    pub test: Arc<Check>,
    /// How it ended, after `tolerate`, `strict` and the known failures.
    pub status: Status,
    pub(crate) verdict: Verdict,
    pub(crate) warnings: Vec<Finding>,
    /// Whether it passes only because `tolerate` lists its finding's habit.
    pub(crate) is_tolerated: bool,
    pub(crate) duration: Duration,
    /// The reason for which its failure is put up with.
    pub(crate) known_failure: Option<String>,
    /// Whether `learn` has been used, and so is the way to take in a change.
    pub(crate) has_learned_file: bool,
    /// What the server's refusals have given away so far.
    pub(crate) language: Option<Language>,
    /// It is empty in the copy that a run keeps until its end.
    pub(crate) transcript: Vec<Entry>,
}

impl TestResult {
    pub(super) fn new(test: &Arc<Check>, verdict: Verdict, warnings: Vec<Finding>) -> Self {
        Self {
            test: Arc::clone(test),
            status: Status::of(&verdict),
            verdict,
            warnings,
            is_tolerated: false,
            duration: Duration::ZERO,
            known_failure: None,
            has_learned_file: false,
            language: None,
            transcript: Vec::new(),
        }
    }

    pub(crate) fn finding(&self) -> Option<&Finding> {
        self.verdict.as_ref().err()
    }

    /// Whether it has a finding, and that is as described.
    pub(crate) fn has(&self, is_such: impl FnOnce(&Found) -> bool) -> bool {
        self.finding().is_some_and(|finding| is_such(finding))
    }

    pub(crate) fn cause(&self) -> &'static str {
        self.finding()
            .map_or("proven", |finding| if self.is_tolerated { "tolerated" } else { finding.cause })
    }

    pub(super) fn overrule(&mut self, finding: Finding) {
        self.verdict = Err(finding);
        (self.status, self.known_failure, self.is_tolerated) =
            (Status::of(&self.verdict), None, false);
    }

    /// The case's arguments, with the real values of its references if it was sent.
    pub(crate) fn arguments(&self) -> Option<&str> {
        let sent = self.finding().and_then(|finding| finding.sent.as_deref());
        sent.or_else(|| self.test.case()?.arguments.as_deref())
    }

    pub(crate) fn is_case_that_ran(&self) -> bool {
        self.test.case().is_some() && Status::of(&self.verdict) != Status::Ignored
    }

    /// Whether it is inconclusive, and fails only because that must.
    pub fn fails_for_strictness(&self) -> bool {
        !matches!(self.status, Status::Inconclusive | Status::Passed)
            && Status::of(&self.verdict) == Status::Inconclusive
    }
}
