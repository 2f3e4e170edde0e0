//! Runs tests one by one, and keeps their results.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::server_tests::ServerTest;
use mcp_verdict_fuzzer::Error;

use super::known_failures::KnownFailures;
use super::test::{Check, ToolCheck};
use super::{LoadError, LoadProblem, Results, TOOLS_LIST, Test, TestResult, ToolsToCall};
use crate::checks::{self, ValidCalls};
use crate::driver::{Anomaly, Driver, Pool, Target};
use crate::interrupt::is_interrupted;
use crate::outcome::{Cause, Outcome, ProjectFault, ServerFault, Skip, Status};
use crate::reply::Language;
use crate::server::Server;
use crate::snapshot::Snapshots;
use crate::snapshot::replies::Replies;
use crate::suite::{HeldBack, Suite, Tool};
use crate::sync::lock;

/// The tests against one server. Listing them starts nothing.
pub struct Runner {
    target: Arc<Target>,
    tests: Vec<Test>,
    known_failures: KnownFailures,
    snapshots: Option<Snapshots>,
    valid_calls: ValidCalls,
    has_learned_file: bool,
    so_far: Mutex<SoFar>,
}

#[derive(Default)]
struct SoFar {
    /// Each result comes with the index of its test.
    results: Vec<(usize, TestResult)>,
    /// What belongs to no test yet. A breakdown shows only during a later test than the one that caused it.
    anomalies: Vec<Anomaly>,
    language: Option<Language>,
}

impl Runner {
    pub(super) fn new(
        target: Arc<Target>,
        snapshots: Option<Snapshots>,
        replies: Result<Replies, Error>,
        anomalies: Vec<Anomaly>,
    ) -> Self {
        let mut tests = Vec::new();
        if snapshots.is_some() {
            tests.extend([Test(Check::ToolsSnapshot), Test(Check::PlanSnapshot)]);
        }
        if let Err(error) = &replies {
            tests.push(Test::failing("snapshot::replies", ProjectFault::Replies(error.clone())));
        }
        if calls_nothing(&target) {
            tests.push(Test::failing(
                "verdict::access",
                ProjectFault::NothingToCall(target.access().clone()),
            ));
        }
        tests.extend(Test::of_target(&target, replies.unwrap_or_default()));
        let mut runner = Self::with_tests(target, tests, snapshots);
        lock(&runner.so_far).anomalies = anomalies;
        let mut unused = runner.known_failures.unused();
        // The command line reads the same settings, and has no snapshot tests.
        unused.retain(|pattern| runner.snapshots.is_some() || !pattern.starts_with("snapshot::"));
        // Which of these there are depends on how the server is reached, and that on who reads the settings.
        unused.retain(|pattern| ServerTest::ALL.iter().all(|test| test.name() != pattern));
        // An older planner may have had cases that this one has not, and an upgrade alone fails nothing.
        if !unused.is_empty() && !runner.is_plan_outdated() {
            runner.tests.push(Test::failing(
                "verdict::known_failures",
                ProjectFault::UnusedKnownFailures(unused),
            ));
        }
        runner
    }

    /// For a set-up so broken that one failing test is all there is.
    pub(crate) fn failing(LoadError(problem): LoadError) -> Self {
        let test = match problem {
            LoadProblem::Settings(error) => {
                Test::failing("verdict::settings", ProjectFault::Settings(error))
            }
            LoadProblem::Snapshot(error) => {
                Test::failing(TOOLS_LIST, ProjectFault::Snapshot(error))
            }
            LoadProblem::NoToolList(error) => Test::failing(TOOLS_LIST, error),
        };
        let pool = Arc::new(Pool::new(Server::absent(), &RunSettings::default()));
        Self::with_tests(
            Target::new(&pool, Suite::default(), None, RunSettings::default()),
            vec![test],
            None,
        )
    }

    fn with_tests(target: Arc<Target>, tests: Vec<Test>, snapshots: Option<Snapshots>) -> Self {
        let known_failures = KnownFailures::new(&target.settings.known_failures, &tests);
        Self {
            target,
            tests,
            known_failures,
            snapshots,
            valid_calls: ValidCalls::default(),
            has_learned_file: false,
            so_far: Mutex::default(),
        }
    }

    pub(super) fn with_learned_file(self, has_learned_file: bool) -> Self {
        Self { has_learned_file, ..self }
    }

    /// The tests, by the index that [`Self::run`] takes.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub(crate) fn held_back(&self, test: &Test) -> Option<HeldBack> {
        test.held_back(&self.target)
    }

    /// Whether it is plain, with no server running, that the test will be ignored for a value or a step.
    pub(crate) fn is_withheld(&self, test: &Test) -> bool {
        test.tool().is_some_and(|tool| self.target.withholds(tool, test.case()))
    }

    pub(crate) fn is_outdated_plan(&self, test: &Test) -> bool {
        matches!(test.0, Check::PlanSnapshot) && self.is_plan_outdated()
    }

    fn is_plan_outdated(&self) -> bool {
        self.snapshots.as_ref().is_some_and(Snapshots::is_plan_outdated)
    }

    /// Counts the tools that these tests will call.
    pub fn tools_to_call(&self, indices: &[usize]) -> ToolsToCall {
        let mut is_written = BTreeMap::new();
        for index in indices {
            match &self.tests[*index].0 {
                Check::Tool(tool, _) if !is_written.contains_key(tool.name()) => {
                    let is_held_back = self.target.held_back_as_saved(tool).is_some();
                    is_written.extend(
                        (is_held_back || !self.is_stale(tool)).then_some((tool.name(), false)),
                    );
                }
                Check::Sequence(name) => is_written.extend(
                    self.target.state.tools_in_test(name).into_iter().map(|tool| (tool, true)),
                ),
                _ => {}
            }
        }
        let tools = is_written.into_iter();
        ToolsToCall::among(
            &self.target,
            tools
                .filter_map(|(name, is_written)| Some((self.target.suite.tool(name)?, is_written))),
        )
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> TestResult {
        let (test, mut driver) = (&self.tests[index], Driver::new(&self.target));
        let (start, outcome) =
            (Instant::now(), self.check(test, &mut driver).unwrap_or_else(Outcome::from));
        let mut result = TestResult::new(test, outcome);
        result.duration = start.elapsed();
        result.has_learned_file = self.has_learned_file;
        let is_known_to_fail = self.known_failures.cover(test);
        // Its entry would be called stale before a later call could show that the test fails.
        if is_known_to_fail {
            driver.check_last_call();
        }
        self.take_anomalies(&mut driver, &mut result, is_known_to_fail);
        // The signal may have cut a call short, or reached the server too.
        if is_interrupted() && result.status != Status::Ignored {
            result.overrule(Skip::Interrupted);
        }
        if self.target.settings.strict && result.status == Status::Inconclusive {
            result.status = Status::Failed;
        }
        if !matches!(&test.0, Check::Fault(_, cause) if matches!(**cause, Cause::Project(_))) {
            self.known_failures.apply(&mut result);
        }
        if let (Check::Tool(tool, _), Some(live)) = (&test.0, self.target.fetched_live_list()) {
            result.is_stale = self.snapshots.is_none() && live.has_drifted(tool.name());
        }
        let mut so_far = lock(&self.so_far);
        so_far.language = so_far.language.or(result.outcome.language);
        result.language = so_far.language;
        so_far.results.push((index, result.clone()));
        TestResult { transcript: std::mem::take(&mut driver.transcript), ..result }
    }

    /// An error is a reason for which the check is not even begun.
    fn check(&self, test: &Test, driver: &mut Driver) -> Result<Outcome, Cause> {
        if let Some(held_back) = test.held_back(&self.target) {
            return Err(Skip::HeldBack(held_back).into());
        }
        if is_interrupted() {
            return Err(Skip::Interrupted.into());
        }
        let snapshots =
            || self.snapshots.as_ref().expect("only a run with snapshots has their tests");
        Ok(match &test.0 {
            Check::Tool(tool, check) => self.check_tool(test, tool, check, driver)?,
            Check::Sequence(name) => {
                self.reach_server(driver)?;
                checks::sequence::check(driver, &self.target.state.own.tests[&**name])
            }
            Check::Server(test) => {
                self.reach_server(driver)?;
                checks::server::check(driver, *test)
            }
            Check::Schema(tool) => {
                ServerFault::UnusableSchema(tool.plan.problem.clone().unwrap_or_default()).into()
            }
            Check::Lint => checks::lint::check(&self.target),
            Check::ToolsSnapshot => checks::tools_snapshot::check(driver, snapshots()),
            Check::PlanSnapshot => checks::plan_snapshot::check(&self.target.suite, snapshots()),
            Check::Fault(_, cause) => Cause::clone(cause).into(),
        })
    }

    fn check_tool(
        &self,
        test: &Test,
        tool: &Tool,
        check: &ToolCheck,
        driver: &mut Driver,
    ) -> Result<Outcome, Cause> {
        self.target.check_start()?;
        if let Some(cause) = self.reason_not_to_call(test, tool) {
            return Err(cause);
        }
        driver.check_startup()?;
        let state = &self.target.state;
        let markers =
            || state.markers(tool.name()).expect("only a tool with markers has such a test");
        let once = |driver: &mut Driver| match check {
            ToolCheck::Case(index) => checks::case::check(driver, &self.valid_calls, tool, *index),
            ToolCheck::Works => checks::works::check(driver, &self.valid_calls, tool),
            ToolCheck::Extremes => checks::extremes::check(driver, tool),
            ToolCheck::Replies(recorded) => checks::replies::check(driver, tool, recorded),
            ToolCheck::FaultyCall(index) => {
                checks::faulty_call::check(driver, tool, state.faulty_calls(tool.name())[*index])
            }
            ToolCheck::ReadsBack(place) => {
                checks::reads_back::check(driver, tool, markers(), place)
            }
            ToolCheck::InParallel => checks::in_parallel::check(driver, tool, markers()),
        };
        let outcome = checks::leftovers::rule_out(driver, &self.valid_calls, tool, &|driver| {
            checks::refusals::rule_out(driver, &self.valid_calls, tool, &once)
        });
        Ok(checks::credentials::check(driver, &self.valid_calls, tool, outcome))
    }

    /// What only the running server can show.
    fn reason_not_to_call(&self, test: &Test, tool: &Tool) -> Option<Cause> {
        if let Some(held_back) = self.target.held_back(tool) {
            return Some(Skip::HeldBack(held_back).into());
        }
        if self.is_stale(tool) {
            return Some(Skip::Stale.into());
        }
        if self.target.pool.mirrors_arguments()
            && let Some(header) = tool.invalid_header()
        {
            let first = tool.plan.cases[0].name.clone();
            if test.name() == first {
                return Some(ServerFault::InvalidHeader(header.clone()).into());
            }
            return Some(Skip::Dropped { test: first }.into());
        }
        self.target.hanging(Some(tool)).map(|hanging| Skip::Hanging(hanging).into())
    }

    /// On the command line no case is skipped as stale: the list is the user's choice, and no snapshot test
    /// would fail in its place.
    fn is_stale(&self, tool: &Tool) -> bool {
        self.snapshots.is_some()
            && self.target.live_list().is_some_and(|live| live.has_drifted(tool.name()))
    }

    fn reach_server(&self, driver: &mut Driver) -> Result<(), Cause> {
        if let Some(hanging) = self.target.hanging(None) {
            return Err(Skip::Hanging(hanging).into());
        }
        self.target.check_start()?;
        driver.check_startup()?;
        // What the last case has left behind is not this test's fault.
        driver.check_last_call();
        Ok(())
    }

    /// Makes warnings of them, except for the breakdowns, which are put down to their tests at the end.
    fn take_anomalies(&self, driver: &mut Driver, result: &mut TestResult, fails_at_once: bool) {
        for anomaly in driver.anomalies.drain(..) {
            match anomaly {
                Anomaly::Breakdown(breakdown) if fails_at_once && result.has_caused(&breakdown) => {
                    result.fail_for(&breakdown)
                }
                Anomaly::Breakdown(_) => lock(&self.so_far).anomalies.push(anomaly),
                other => result.outcome.warnings.push(other.into()),
            }
        }
    }

    /// Ends the server, and gives what happened.
    pub fn finish(self) -> Results {
        let SoFar { mut results, mut anomalies, .. } = std::mem::take(&mut *lock(&self.so_far));
        if is_interrupted() {
            anomalies.retain(|anomaly| !matches!(anomaly, Anomaly::Breakdown(_)));
        } else {
            for mut driver in Driver::for_idle_connections(&self.target) {
                driver.check_last_call();
                anomalies.append(&mut driver.anomalies);
            }
        }
        anomalies
            .extend(self.target.fetched_live_list().iter().flat_map(|live| live.anomalies.clone()));
        results.sort_unstable_by_key(|(index, _)| *index);
        let results = results.into_iter().map(|(_, result)| result).collect();
        Results::new(&self.target, results, anomalies, &self.known_failures, &self.valid_calls)
    }
}

/// Whether there are tools, and neither a case nor a test of the user's may call any.
fn calls_nothing(target: &Target) -> bool {
    let is_held_back = |tool: &Arc<Tool>| target.held_back_as_saved(tool).is_some();
    let (tools, state) = (&target.suite.tools, &target.state);
    !tools.is_empty()
        && tools.iter().all(is_held_back)
        && state.own.tests.keys().all(|test| state.tools_in_test(test).is_empty())
}
