//! What a whole run found, and whether that makes it fail.

use std::collections::{BTreeMap, HashSet};

use mcp_verdict_core::settings::habits::Habit;
use mcp_verdict_core::settings::server_tests::ServerTest;
use mcp_verdict_fuzzer::Verdict as Expected;

use super::runner::STALE;
use super::settle::{Expectations, INTERRUPTED};
use super::{TestResult, set_up};
use crate::driver::{Breakdown, Target, WITHHELD};
use crate::seal::Refusal;
use crate::suite::Suite;
use crate::verdict::{Finding, Found, Level, Status, distinct};

/// The causes of a test that was meant to run and did not, and so leaves its rule in doubt.
const SKIPPED: [&str; 6] =
    [STALE.name, "dropped", "tool-hangs", "server-hangs", WITHHELD.name, "read-only"];

/// The results of a run, in the order of its tests.
pub struct Results {
    pub(crate) suite: Suite,
    pub(crate) tests: Vec<TestResult>,
    /// The indices of the results that turned into failures after they had been reported.
    late: Vec<usize>,
    /// The warnings of all tests, each once, less those that the settings allow.
    pub(crate) warnings: Vec<Finding>,
    /// What `tolerate` lists.
    pub(crate) tolerated: Vec<Habit>,
    /// The tools for which a valid call did real work.
    worked: HashSet<String>,
    /// By tool, the first error that a valid call got.
    first_errors: BTreeMap<String, String>,
    /// The errors, in the server's own words, that invalid calls got.
    pub(crate) own_refusals: Vec<String>,
    /// What the seal has refused, less what a tool has done without.
    pub(crate) refused: Vec<Refusal>,
    /// Whether connecting was tried, and never worked.
    pub is_unreachable: bool,
    /// Whether the server's own tool list differs from the saved one.
    pub has_other_tools: bool,
}

impl Results {
    pub(super) fn new(target: &Target, tests: Vec<TestResult>) -> Self {
        let mut results = Self {
            suite: target.suite.clone(),
            tests,
            late: Vec::new(),
            warnings: Vec::new(),
            tolerated: target.settings.tolerated.clone(),
            worked: HashSet::new(),
            first_errors: BTreeMap::new(),
            own_refusals: Vec::new(),
            refused: target.pool.refusals.in_doubt(),
            is_unreachable: target.pool.is_unreachable(),
            has_other_tools: target.fetched_live_list().is_some_and(|live| live.differs),
        };
        for tool in &target.suite.tools {
            target.valid_calls.of(tool, |calls| {
                results
                    .worked
                    .extend(tool.has_worked_with(calls.best).then(|| tool.name().to_owned()));
                results
                    .first_errors
                    .extend(calls.first_error.take().map(|error| (tool.name().to_owned(), error)));
                results.own_refusals.extend(calls.own_refusals.drain());
            });
        }
        results
    }

    /// Fails the test whose call makes the server break down. With no such test, it gives a warning.
    pub(super) fn blame(
        &mut self,
        breakdown: &Breakdown,
        expected: &Expectations,
    ) -> Option<Finding> {
        let Some(index) = self.tests.iter().position(|result| result.test.has_caused(breakdown))
        else {
            return Some(breakdown.warning());
        };
        let result = &mut self.tests[index];
        if result.is_tolerated || !result.has(Found::has_failed) {
            result.overrule(breakdown.failure());
            let earlier = expected.endings.get(result.test.name());
            expected.known_failures.apply(result, earlier);
            self.late.extend((result.status == Status::Failed).then_some(index));
        }
        None
    }

    /// `of_run` are those that belong to no test.
    pub(super) fn gather_warnings(&mut self, target: &Target, mut of_run: Vec<Finding>) {
        of_run.extend(set_up::warnings(&target.state, &self.tools_called()));
        let has_failed_for_list = self.tests.iter().any(|result| {
            result.test.name() == ServerTest::ToolsList.name() && result.has(Found::has_failed)
        });
        let of_tests = self.tests.iter().flat_map(|result| {
            result
                .warnings
                .iter()
                .chain(result.finding().filter(|finding| finding.level == Level::Suspect))
        });
        let all = of_tests
            .chain(&of_run)
            .filter(|warning| !has_failed_for_list || warning.cause != "unusable-tool");
        self.warnings = distinct(all, &target.settings.allowed);
        self.warnings.sort_by_key(|warning| warning.cause);
    }

    /// Whether a test failed, tests ran and proved nothing, or the run was cut short.
    pub fn has_failed(&self) -> bool {
        self.count(Status::Failed) > 0
            || self.lacks_evidence()
            || self.tests.iter().any(|result| result.cause() == INTERRUPTED.name)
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
                result.verdict.is_ok()
                    && result.status == Status::Passed
                    && result.test.counts_as_proof
            })
            .count()
    }

    /// How many tests with this status come down to each harmless habit.
    pub(crate) fn habits(&self, status: Status) -> BTreeMap<Habit, usize> {
        let mut counts = BTreeMap::new();
        let results = self
            .tests
            .iter()
            .filter(|result| result.status == status && !result.fails_for_strictness());
        for habit in results.filter_map(|result| result.finding()?.habit) {
            *counts.entry(habit).or_default() += 1;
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
            result.test.case().is_some_and(|case| case.expected == Expected::Accept)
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
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether some test leaves a doubt, and no case has settled anything.
    pub(crate) fn lacks_evidence(&self) -> bool {
        let is_conclusive = |result: &TestResult| {
            matches!(result.status, Status::Passed | Status::Failed)
                || result.known_failure.is_some()
        };
        let is_in_doubt = |result: &TestResult| {
            result.status == Status::Inconclusive || SKIPPED.contains(&result.cause())
        };
        self.tests.iter().any(is_in_doubt)
            && !self.tests.iter().any(|result| result.test.counts_as_proof && is_conclusive(result))
    }
}
