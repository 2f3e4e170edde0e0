//! What a whole run found, and whether that makes it fail.

use std::collections::{BTreeMap, HashSet};

use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_core::settings::server_tests::ServerTest;
use mcp_verdict_fuzzer::Verdict;

use super::TestResult;
use super::known_failures::KnownFailures;
use crate::checks::ValidCalls;
use crate::driver::{Anomaly, Target};
use crate::outcome::{Cause, Skip, Status, Warning};
use crate::seal::Refusal;
use crate::session::Quirk;
use crate::suite::Suite;

/// The results of a run, in the order of its tests.
pub struct Results {
    pub(crate) suite: Suite,
    pub(crate) tests: Vec<TestResult>,
    /// The indices of the results that turned into failures after they had been reported.
    late: Vec<usize>,
    /// The warnings of all tests, each once, less those that the settings allow.
    pub(crate) warnings: Vec<Warning>,
    /// What `tolerate` lists.
    pub(crate) tolerated: Vec<Habit>,
    /// The tools for which a valid call did real work.
    worked: HashSet<String>,
    /// By tool, the first error that a valid call got.
    first_errors: BTreeMap<String, String>,
    /// What the seal has refused, less what a tool has done without.
    pub(crate) refused: Vec<Refusal>,
    /// Whether connecting was tried, and never worked.
    pub is_unreachable: bool,
    /// Whether the server's own tool list differs from the saved one.
    pub has_other_tools: bool,
}

impl Results {
    /// `anomalies` are those that belong to no test yet.
    pub(super) fn new(
        target: &Target,
        tests: Vec<TestResult>,
        anomalies: Vec<Anomaly>,
        known_failures: &KnownFailures,
        valid_calls: &ValidCalls,
    ) -> Self {
        let worked = target.suite.tools.iter().filter(|tool| valid_calls.has_worked(tool));
        let errors = target
            .suite
            .tools
            .iter()
            .filter_map(|tool| Some((tool.name().to_owned(), valid_calls.first_error(tool)?)));
        let mut results = Self {
            first_errors: errors.collect(),
            suite: target.suite.clone(),
            tests,
            late: Vec::new(),
            warnings: Vec::new(),
            tolerated: target.settings.tolerated.clone(),
            worked: worked.map(|tool| tool.name().to_owned()).collect(),
            refused: target.pool.refusals.in_doubt(),
            is_unreachable: target.pool.is_unreachable(),
            has_other_tools: target.fetched_live_list().is_some_and(|live| live.differs),
        };
        let mut warnings = Vec::new();
        for anomaly in anomalies {
            if !results.blame_test(&anomaly, known_failures) {
                warnings.push(anomaly.into());
            }
        }
        for (place, reference) in target.state.unknown_references() {
            warnings.push(Warning::UnknownReference { place, reference: reference.to_owned() });
        }
        results.gather_warnings(warnings, &target.settings.allowed);
        results
    }

    /// Fails the test whose call makes the server break down. False if there is no such test.
    fn blame_test(&mut self, anomaly: &Anomaly, known_failures: &KnownFailures) -> bool {
        let Anomaly::Breakdown(breakdown) = anomaly else { return false };
        let Some(index) = self.tests.iter().position(|result| result.has_caused(breakdown)) else {
            return false;
        };
        let result = &mut self.tests[index];
        if result.cause().status() != Status::Failed {
            result.fail_for(breakdown);
            known_failures.apply(result);
            if result.status == Status::Failed {
                self.late.push(index);
            }
        }
        true
    }

    fn gather_warnings(&mut self, of_run: Vec<Warning>, allowed: &[&str]) {
        let has_failed_for_list = self.tests.iter().any(|result| {
            result.test.name() == ServerTest::ToolsList.name()
                && result.cause().status() == Status::Failed
        });
        for warning in self.tests.iter().flat_map(|result| &result.outcome.warnings).chain(&of_run)
        {
            let is_said =
                has_failed_for_list && matches!(warning, Warning::Quirk(Quirk::UnusableTool(_)));
            if !is_said
                && !allowed.contains(&warning.name())
                && !self.warnings.iter_mut().rev().any(|earlier| earlier.absorb(warning))
            {
                self.warnings.push(warning.clone());
            }
        }
        self.warnings.sort_by_key(Warning::name);
    }

    /// Whether a test failed, tests ran and proved nothing, or the run was cut short.
    pub fn has_failed(&self) -> bool {
        self.count(Status::Failed) > 0
            || self.lacks_evidence()
            || self.tests.iter().any(|result| *result.cause() == Cause::Ignored(Skip::Interrupted))
    }

    /// Whether any test failed or was inconclusive.
    pub fn has_findings(&self) -> bool {
        self.count(Status::Failed) + self.count(Status::Inconclusive) > 0
    }

    /// The failures that came to light only after their tests had been reported as passed.
    pub(crate) fn late_failures(&self) -> impl Iterator<Item = &TestResult> {
        self.late.iter().map(|index| &self.tests[*index])
    }

    pub(crate) fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|result| result.status == status).count()
    }

    /// How many tests of the tools have passed.
    pub(crate) fn proven(&self) -> usize {
        self.tests
            .iter()
            .filter(|result| {
                *result.cause() == Cause::Proven
                    && result.status == Status::Passed
                    && result.test.counts_as_proof()
            })
            .count()
    }

    /// How many tests with this status come down to each harmless habit.
    pub(crate) fn habits(&self, status: Status) -> BTreeMap<Habit, usize> {
        let mut counts = BTreeMap::new();
        for result in self
            .tests
            .iter()
            .filter(|result| result.status == status && !result.fails_for_strictness())
        {
            result
                .outcome
                .habit
                .into_iter()
                .for_each(|habit| *counts.entry(habit).or_default() += 1);
        }
        counts
    }

    /// How many rules have no case.
    pub(crate) fn untested(&self) -> usize {
        self.suite.tools.iter().map(|tool| tool.plan.untested.len()).sum()
    }

    pub(crate) fn has_worked(&self, tool: &str) -> bool {
        self.worked.contains(tool)
    }

    pub(crate) fn first_error(&self, tool: &str) -> Option<&str> {
        self.first_errors.get(tool).map(String::as_str)
    }

    /// The tools of which a case ran.
    pub(crate) fn tools_called(&self) -> Vec<&str> {
        self.tools_of(&TestResult::is_case_that_ran)
    }

    pub(crate) fn tools_that_worked(&self) -> Vec<&str> {
        self.tools_called().into_iter().filter(|tool| self.has_worked(tool)).collect()
    }

    /// The tools of which an accept case ran, and that got no real success.
    pub(crate) fn tools_that_never_worked(&self) -> Vec<&str> {
        let is_valid = |result: &TestResult| {
            result.test.case().is_some_and(|case| case.expected == Verdict::Accept)
        };
        let tools = self.tools_of(&|result| result.is_case_that_ran() && is_valid(result));
        tools.into_iter().filter(|tool| !self.has_worked(tool)).collect()
    }

    fn tools_of(&self, counts: &dyn Fn(&TestResult) -> bool) -> Vec<&str> {
        let tools = self
            .tests
            .iter()
            .filter(|result| counts(result))
            .filter_map(|result| result.test.tool());
        let mut names: Vec<_> = tools.map(|tool| tool.name()).collect();
        names.dedup();
        names
    }

    /// The errors, in the server's own words, that invalid calls got.
    pub(crate) fn own_refusals(&self) -> Vec<&str> {
        self.tests.iter().filter_map(|result| result.outcome.own_refusal.as_deref()).collect()
    }

    /// Whether some test leaves a doubt, and no case has settled anything.
    pub(crate) fn lacks_evidence(&self) -> bool {
        let is_conclusive = |result: &TestResult| {
            matches!(result.status, Status::Passed | Status::Failed)
                || result.known_failure.is_some()
        };
        let is_in_doubt = |result: &TestResult| {
            result.status == Status::Inconclusive || result.cause().is_skipped()
        };
        self.tests.iter().any(is_in_doubt)
            && !self
                .tests
                .iter()
                .any(|result| result.test.counts_as_proof() && is_conclusive(result))
    }
}
