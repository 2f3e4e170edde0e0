//! Runs tests one by one, for `cargo test` and for the command line alike.

mod caller;
mod case;
mod drift;
mod known_failures;
mod memory;
mod outcome;
mod patience;
mod test;

use std::sync::Mutex;

use mcp_verdict_fuzzer::Tools;
use mcp_verdict_fuzzer::internal::RunSettings;

pub(crate) use self::caller::Aftermath;
use self::caller::Caller;
use self::drift::Drift;
use self::known_failures::KnownFailures;
pub(crate) use self::memory::Memory;
pub(crate) use self::outcome::Evidence;
pub use self::outcome::Outcome;
use self::patience::Patience;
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
        let mut tests = Test::all(&suite, &settings, snapshots.is_some());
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
    memory: Mutex<Memory>,
    patience: Patience,
    aftermaths: Mutex<Vec<Aftermath>>,
    outcomes: Mutex<Vec<(usize, Outcome)>>,
}

/// What a run found.
pub struct Findings {
    pub(crate) suite: Suite,
    pub(crate) outcomes: Vec<Outcome>,
    /// The indices of the outcomes that turned into failures after they had been reported.
    pub(crate) late: Vec<usize>,
    /// Those that no test could be blamed for.
    pub(crate) aftermaths: Vec<Aftermath>,
    pub(crate) memory: Memory,
    pub(crate) settings: RunSettings,
}

impl Runner {
    /// Starts nothing yet.
    pub fn new(list: TestList, session: Session) -> Self {
        Self {
            list,
            session,
            memory: Mutex::default(),
            patience: Patience::default(),
            aftermaths: Mutex::default(),
            outcomes: Mutex::default(),
        }
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> Outcome {
        let test = &self.list.tests[index];
        let mut outcome = match (test.held_back(&self.list.settings), &test.0) {
            (Some(cause), _) => Outcome::new(test, cause),
            (_, Job::Case(tool, _) | Job::Works(tool)) => self.run_calls(test, tool),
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

    fn run_calls(&self, test: &Test, tool: &Tool) -> Outcome {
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
        let mut caller = Caller::new(self);
        if let Err(error) = caller.lease.check_startup() {
            return Outcome::new(test, error.into());
        }
        let (cause, evidence) = match test.0 {
            Job::Case(_, index) => case::run(self, &mut caller, tool, index),
            _ => case::works(self, &mut caller, tool),
        };
        let language = lock(&self.memory).language;
        let mut outcome = Outcome { evidence, is_stale, language, ..Outcome::new(test, cause) };
        // Its entry would be called stale before a later call could show that the test fails.
        if self.list.known_failures.cover(test) {
            caller.check_aftermath();
            lock(&self.aftermaths).retain(|aftermath| !outcome.take_blame(aftermath));
        }
        outcome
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
        let mut callers: Vec<_> =
            (0..self.session.idle_connections()).map(|_| Caller::new(&self)).collect();
        callers.iter_mut().for_each(Caller::check_aftermath);
        drop(callers);

        let mut outcomes = std::mem::take(&mut *lock(&self.outcomes));
        outcomes.sort_by_key(|(index, _)| *index);
        let mut outcomes: Vec<_> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
        let (mut aftermaths, mut late) = (std::mem::take(&mut *lock(&self.aftermaths)), Vec::new());
        aftermaths.retain(|aftermath| {
            let Some(index) = outcomes.iter().position(|outcome| outcome.has_made(aftermath))
            else {
                return true;
            };
            if outcomes[index].cause.status() != Status::Failed
                && outcomes[index].take_blame(aftermath)
            {
                self.list.known_failures.apply(&mut outcomes[index]);
                late.extend((outcomes[index].status == Status::Failed).then_some(index));
            }
            false
        });
        let memory = std::mem::take(&mut *lock(&self.memory));
        Findings {
            suite: self.list.suite,
            outcomes,
            late,
            aftermaths,
            memory,
            settings: self.list.settings,
        }
    }
}
