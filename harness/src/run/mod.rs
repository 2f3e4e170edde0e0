//! Runs tests one by one, for `cargo test` and for the command line alike.

mod case;
mod drift;
mod known_failures;
mod memory;
mod outcome;
mod test;

use std::sync::Mutex;

use mcp_verdict_fuzzer::internal::RunSettings;
use mcp_verdict_fuzzer::{Case, Tools};

use self::case::CaseRun;
use self::drift::Drift;
use self::known_failures::KnownFailures;
use self::memory::Memory;
pub(crate) use self::outcome::Evidence;
pub use self::outcome::Outcome;
use self::test::Job;
pub(crate) use self::test::TOOLS_LIST;
pub use self::test::Test;
use crate::cause::{Cause, Status};
use crate::lock;
use crate::session::Session;
use crate::snapshot::Snapshots;
use crate::suite::{Suite, Tool};

/// The tests that there are to run. Listing them needs no server.
pub struct TestList {
    suite: Suite,
    tests: Vec<Test>,
    settings: RunSettings,
    known_failures: KnownFailures,
    snapshots: Option<Snapshots>,
    /// `None` if the cases were planned from the live list.
    drift: Option<Drift>,
}

impl TestList {
    /// The tests of the command line. `saved` is the tool list, if it came from a file.
    #[cfg(feature = "cli")]
    pub fn of_cases(suite: Suite, saved: Option<Tools>, settings: RunSettings) -> Self {
        Self::new(suite, saved, settings, None)
    }

    pub(crate) fn new(
        suite: Suite,
        saved: Option<Tools>,
        settings: RunSettings,
        snapshots: Option<Snapshots>,
    ) -> Self {
        let mut tests = Test::all(&suite, snapshots.is_some());
        let known_failures = KnownFailures::new(&settings.known_failures, &tests);
        let mut unused = known_failures.unused();
        // The command line reads the same settings, and has no snapshot tests.
        unused.retain(|pattern| snapshots.is_some() || !pattern.starts_with("snapshot::"));
        if !unused.is_empty() {
            tests
                .push(Test::failing("verdict::known_failures", Cause::UnusedKnownFailures(unused)));
        }
        Self { suite, tests, settings, known_failures, snapshots, drift: saved.map(Drift::new) }
    }

    /// A set-up so broken that one test is all there is.
    pub(crate) fn of_only(test: Test) -> Self {
        Self {
            tests: vec![test],
            ..Self::new(Suite::default(), None, RunSettings::default(), None)
        }
    }

    /// The tests, by the index that [`Runner::run`] takes.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub(crate) fn is_held_back(&self, test: &Test) -> bool {
        test.held_back(&self.settings).is_some()
    }

    pub(crate) fn is_outdated_plan(&self, test: &Test) -> bool {
        matches!(test.0, Job::Plan)
            && self.snapshots.as_ref().is_some_and(Snapshots::is_plan_outdated)
    }
}

/// Runs tests against one server, and keeps their outcomes.
pub struct Runner {
    /// What it can run.
    pub list: TestList,
    /// The connections that the tests use.
    pub session: Session,
    memory: Memory,
    outcomes: Mutex<Vec<(usize, Outcome)>>,
}

/// What a run found.
pub struct Findings {
    pub(crate) suite: Suite,
    pub(crate) outcomes: Vec<Outcome>,
}

impl Runner {
    /// Starts nothing yet.
    pub fn new(list: TestList, session: Session) -> Self {
        Self { list, session, memory: Memory::default(), outcomes: Mutex::default() }
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> Outcome {
        let test = &self.list.tests[index];
        let mut outcome = match (test.held_back(&self.list.settings), &test.0) {
            (Some(cause), _) => Outcome::new(test, cause),
            (_, Job::Case(tool, index)) => self.run_case(test, tool, &tool.plan.cases[*index]),
            (_, Job::Schema(_)) => Outcome::new(test, Cause::UnusableSchema),
            (_, Job::ToolsList) => Outcome::new(test, self.check_snapshot(Self::check_tools)),
            (_, Job::Plan) => Outcome::new(test, self.check_snapshot(Self::check_plan)),
            (_, Job::Fail(_, cause)) => Outcome::new(test, cause.clone()),
        };
        if self.list.settings.strict && outcome.status == Status::Inconclusive {
            outcome.status = Status::Failed;
        }
        if !matches!(test.0, Job::Fail(..)) {
            self.list.known_failures.apply(&mut outcome);
        }
        lock(&self.outcomes).push((index, outcome.clone()));
        outcome
    }

    fn run_case(&self, test: &Test, tool: &Tool, case: &Case) -> Outcome {
        let drift = self.list.drift.as_ref();
        let is_stale =
            match drift.map_or(Ok(false), |drift| drift.affects(tool.name(), &self.session)) {
                Ok(is_stale) => is_stale,
                Err(error) => return Outcome::new(test, error.into()),
            };
        // On the command line the list is the user's choice, and no snapshot test would fail in its place.
        if is_stale && self.list.snapshots.is_some() {
            return Outcome::new(test, Cause::Stale);
        }
        let (cause, evidence) = CaseRun::new(self, tool, case).finish();
        Outcome { evidence, is_stale, ..Outcome::new(test, cause) }
    }

    fn check_snapshot(&self, check: fn(&Self, &Snapshots) -> Result<Cause, Cause>) -> Cause {
        let snapshots =
            self.list.snapshots.as_ref().expect("only a list with snapshots has their tests");
        check(self, snapshots).unwrap_or_else(|cause| cause)
    }

    fn check_tools(&self, snapshots: &Snapshots) -> Result<Cause, Cause> {
        let mut lease = self.session.lease();
        lease.check_startup()?;
        snapshots.check_tools(&lease.list_tools()?)?;
        Ok(Cause::Proven)
    }

    fn check_plan(&self, snapshots: &Snapshots) -> Result<Cause, Cause> {
        if snapshots.is_plan_outdated() {
            return Ok(Cause::OutdatedPlan);
        }
        snapshots.check_plan(&self.list.suite)?;
        Ok(Cause::Proven)
    }

    /// Ends the server, and gives what happened.
    pub fn finish(self) -> Findings {
        let mut outcomes = std::mem::take(&mut *lock(&self.outcomes));
        outcomes.sort_by_key(|(index, _)| *index);
        Findings {
            suite: self.list.suite,
            outcomes: outcomes.into_iter().map(|(_, outcome)| outcome).collect(),
        }
    }
}
