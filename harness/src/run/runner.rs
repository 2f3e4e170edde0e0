//! Runs tests one by one, and keeps their results.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::text::printable;

use super::baseline::endings_in;
use super::known_failures::KnownFailures;
use super::settle::{Expectations, INTERRUPTED, settle};
use super::{LoadError, Results, TestResult, ToolsToCall, set_up};
use crate::checks::{Check, Listing, PLAN, Subject, TOOLS_LIST};
use crate::driver::{Breakdown, Driver, Pool, Target, breakdown, held_back};
use crate::interrupt::is_interrupted;
use crate::server::Server;
use crate::snapshot::Snapshots;
use crate::snapshot::replies::Replies;
use crate::suite::{HeldBack, Suite, Tool};
use crate::sync::lock;
use crate::verdict::{Cause, Finding, Status, failure, skip};
use crate::words::Advice;

pub(super) const STALE: Cause = Cause::skip(
    "stale",
    "the tool has changed since tools.json was saved; see snapshot::tools_list",
    "These cases were planned from a schema that the server no longer advertises, so they were not run. \
     `snapshot::tools_list` shows the change, and how to accept it.",
);

const CAPTURE_AGAIN: Advice = Advice::until_learned(
    "The server no longer advertises the schema that this case was planned from. Save its list again with \
     `mcp-verdict capture`, or run without a tool list.",
    "The server no longer advertises the schema that this case was planned from. Save its list again with \
     `mcp-verdict capture`, or run without a tool list. Then run `learn`.",
);

/// The tests against one server. Listing them starts nothing.
pub struct Runner {
    target: Arc<Target>,
    tests: Vec<Arc<Check>>,
    pub(super) expected: Expectations,
    snapshots: Option<Snapshots>,
    pub(super) has_learned_file: bool,
    pub(super) so_far: Mutex<SoFar>,
}

#[derive(Default)]
pub(super) struct SoFar {
    /// Each result comes with the index of its test.
    results: Vec<(usize, TestResult)>,
    /// A breakdown shows only during a later test than the one that caused it.
    breakdowns: Vec<Breakdown>,
    /// Those that belong to no test.
    pub(super) warnings: Vec<Finding>,
}

impl Runner {
    /// `faults` are the tests that report a fault in the set-up.
    pub(super) fn new(
        target: Arc<Target>,
        snapshots: Option<Snapshots>,
        replies: &Replies,
        faults: Vec<Check>,
    ) -> Self {
        let listing =
            Listing { target: &target, scripts: &replies.scripts, snapshots: snapshots.as_ref() };
        let mut tests: Vec<_> = faults.into_iter().chain(listing.checks()).map(Arc::new).collect();
        let known_failures = KnownFailures::new(&target.settings.known_failures, &tests);
        tests.extend(
            set_up::unused_known_failures(&known_failures, snapshots.as_ref()).map(Arc::new),
        );
        let expected =
            Expectations { endings: endings_in(&replies.baseline, &tests), known_failures };
        Self {
            target,
            tests,
            expected,
            snapshots,
            has_learned_file: false,
            so_far: Mutex::default(),
        }
    }

    /// For a set-up so broken that one failing test is all there is.
    pub(crate) fn failing(LoadError(finding): LoadError) -> Self {
        let name = if finding.cause == "settings" { "verdict::settings" } else { TOOLS_LIST };
        let pool = Arc::new(Pool::new(Server::absent(), &RunSettings::default()));
        let target = Target::new(&pool, Suite::default(), None, RunSettings::default());
        let tests = vec![Arc::new(Check::of_set_up(name, finding))];
        Self { tests, ..Self::new(target, None, &Replies::default(), Vec::new()) }
    }

    /// The tests, by the index that [`Self::run`] takes.
    pub fn tests(&self) -> &[Arc<Check>] {
        &self.tests
    }

    /// Why the test is not to run, if the settings and the saved list say so.
    pub(crate) fn held_back(&self, test: &Check) -> Option<HeldBack> {
        // The test of a schema calls nothing, so only the user's own word holds it back.
        let is_schema = matches!(test.subject, Subject::Schema(_));
        self.target
            .held_back_as_saved(test.tool()?)
            .filter(|why| !is_schema || *why == HeldBack::SwitchedOff)
    }

    /// Whether it is plain, with no server running, that the test will be ignored for a value, a step or a file.
    pub(crate) fn will_be_ignored(&self, test: &Check) -> bool {
        match test.tool() {
            Some(tool) => self.target.withholds(tool, test.case()),
            None if test.name() == PLAN => {
                self.snapshots.as_ref().is_some_and(Snapshots::is_plan_outdated)
            }
            None => {
                matches!(test.subject, Subject::SetUp)
                    && Status::of(&test.attempt(&mut Driver::new(&self.target))) == Status::Ignored
            }
        }
    }

    /// Counts the tools that these tests will call.
    pub fn tools_to_call(&self, indices: &[usize]) -> ToolsToCall {
        let mut is_written = BTreeMap::new();
        for index in indices {
            match &self.tests[*index].subject {
                Subject::Case(tool, _) | Subject::Tool(tool)
                    if !is_written.contains_key(tool.name()) =>
                {
                    let is_held_back = self.target.held_back_as_saved(tool).is_some();
                    is_written.extend(
                        (is_held_back || !self.is_stale(tool)).then_some((tool.name(), false)),
                    );
                }
                Subject::Steps(name) => is_written.extend(
                    self.target.state.tools_in_test(name).into_iter().map(|tool| (tool, true)),
                ),
                _ => {}
            }
        }
        let tools = is_written
            .into_iter()
            .filter_map(|(name, is_written)| Some((&**self.target.suite.tool(name)?, is_written)));
        ToolsToCall::among(&self.target, tools)
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> TestResult {
        let (test, mut driver, start) =
            (&self.tests[index], Driver::new(&self.target), Instant::now());
        let may_run = self.prepare(test, &mut driver);
        let mut result = settle(test, &mut driver, &self.expected, may_run);
        (result.duration, result.has_learned_file) = (start.elapsed(), self.has_learned_file);
        result.language = self.target.language.get().copied();
        if let (Err(finding), Some(tool), None) =
            (&mut result.verdict, test.tool(), &self.snapshots)
            && self.target.fetched_live_list().is_some_and(|live| live.has_drifted(tool.name()))
        {
            finding.advice = CAPTURE_AGAIN;
        }
        let mut so_far = lock(&self.so_far);
        so_far.breakdowns.append(&mut driver.breakdowns);
        so_far.results.push((index, result.clone()));
        TestResult { transcript: mem::take(&mut driver.transcript), ..result }
    }

    /// Reaches the server, if the test needs it. An error is a reason for which the test is not even begun.
    fn prepare(&self, test: &Check, driver: &mut Driver) -> Result<(), Finding> {
        let stop = |reason: Option<Finding>| reason.map_or(Ok(()), Err);
        stop(
            self.held_back(test)
                .map(held_back)
                .or_else(|| is_interrupted().then(|| INTERRUPTED.into())),
        )?;
        match &test.subject {
            Subject::Case(tool, _) | Subject::Tool(tool) => {
                self.target.check_start()?;
                stop(self.reason_not_to_call(test, tool))?;
                driver.check_startup()?;
            }
            Subject::Steps(_) | Subject::Server => {
                stop(self.target.hanging(None))?;
                self.target.check_start()?;
                driver.check_startup()?;
                // What the last case has left behind is not this test's fault.
                breakdown::check_last_call(driver);
            }
            Subject::Schema(_) | Subject::Files | Subject::SetUp => {}
        }
        Ok(())
    }

    /// What only the running server can show.
    fn reason_not_to_call(&self, test: &Check, tool: &Tool) -> Option<Finding> {
        let dropped = || {
            let (header, first) = (
                self.target.pool.mirrors_arguments().then(|| tool.invalid_header())??,
                &tool.plan.cases[0].name,
            );
            let advice = "Use a unique HTTP token, on a string, integer or boolean that is reached through `properties` alone.";
            Some(match test.name() == first {
                true => failure(
                    "invalid-header",
                    printable(&format!("at #{}: {}", header.pointer, header.message)),
                    advice,
                ),
                false => skip("dropped", format!("HTTP clients drop the tool; see {first}"), ""),
            })
        };
        let held = self.target.held_back(tool).map(held_back);
        held.or_else(|| self.is_stale(tool).then(|| STALE.into()))
            .or_else(dropped)
            .or_else(|| self.target.hanging(Some(tool)))
    }

    /// With no snapshots no case is skipped as stale: the list is the user's choice, and no test would fail in
    /// its place.
    fn is_stale(&self, tool: &Tool) -> bool {
        self.snapshots.is_some()
            && self.target.live_list().is_some_and(|live| live.has_drifted(tool.name()))
    }

    /// Gives what happened. The server ends with it, unless a project still holds that.
    pub fn finish(self) -> Results {
        let SoFar { mut results, mut breakdowns, mut warnings } =
            mem::take(&mut *lock(&self.so_far));
        if is_interrupted() {
            breakdowns.clear();
        } else {
            for mut driver in
                Vec::from_iter(std::iter::from_fn(|| Driver::of_idle_connection(&self.target)))
            {
                breakdown::check_last_call(&mut driver);
                breakdowns.append(&mut driver.breakdowns);
                warnings.append(&mut driver.warnings);
            }
        }
        warnings
            .extend(self.target.fetched_live_list().iter().flat_map(|live| live.warnings.clone()));
        results.sort_unstable_by_key(|(index, _)| *index);
        let mut results =
            Results::new(&self.target, results.into_iter().map(|(_, result)| result).collect());
        warnings.extend(
            breakdowns.iter().filter_map(|breakdown| results.blame(breakdown, &self.expected)),
        );
        results.gather_warnings(&self.target, warnings);
        results
    }
}
