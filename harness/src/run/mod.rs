//! Runs tests one by one, for `cargo test` and for the command line alike.

mod caller;
mod case;
mod defaults;
mod extremes;
mod hangs;
mod known_failures;
mod learning;
mod list;
mod live;
mod memory;
mod outcome;
mod patience;
mod result;
mod server;
mod steps;
mod test;

use std::sync::Mutex;

use mcp_verdict_core::settings::RunSettings;

pub(crate) use self::caller::{Aftermath, Caller, Request};
use self::case::Ending;
use self::hangs::Hangs;
pub(crate) use self::hangs::{MOST_FOR_SERVER, MOST_FOR_TOOL};
pub use self::learning::{LearnError, LearnSummary, Learning};
pub use self::list::TestList;
use self::live::Live;
pub(crate) use self::memory::Memory;
pub(crate) use self::outcome::Evidence;
pub use self::outcome::Outcome;
use self::patience::Patience;
use self::server::Check;
use self::test::Job;
pub(crate) use self::test::TOOLS_LIST;
pub use self::test::Test;
use crate::cause::{Cause, Status};
use crate::interrupt::is_interrupted;
use crate::lock;
use crate::session::{Quirk, Session, SessionError};
use crate::snapshot::Snapshots;
use crate::suite::{Suite, Tool};

/// Runs tests against one server, and keeps their outcomes.
pub struct Runner {
    /// What it can run.
    pub list: TestList,
    /// The connections that the tests use.
    pub session: Session,
    memory: Mutex<Memory>,
    patience: Patience,
    hangs: Mutex<Hangs>,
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
    pub(crate) quirks: Vec<Quirk>,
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
            hangs: Mutex::default(),
            aftermaths: Mutex::default(),
            outcomes: Mutex::default(),
        }
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> Outcome {
        let test = &self.list.tests[index];
        let mut outcome = match (test.held_back(&self.list.settings), &test.0) {
            (Some(cause), _) => Outcome::new(test, cause),
            _ if is_interrupted() => Outcome::new(test, Cause::Interrupted),
            (_, Job::Case(tool, _) | Job::Works(tool) | Job::Extremes(tool)) => {
                self.run_calls(test, tool)
            }
            (_, Job::Server(check)) => self.run_check(test, *check),
            (_, Job::Lint) => Outcome::new(test, self.list.lint()),
            (_, Job::Schema(_)) => Outcome::new(test, Cause::UnusableSchema),
            (_, Job::ToolsList) => Outcome::new(test, self.check_snapshot(Self::check_tools)),
            (_, Job::Plan) => Outcome::new(test, self.check_snapshot(Self::check_plan)),
            (_, Job::LeftOut(errors)) => Outcome::new(test, Cause::UnusableTools(errors.clone())),
            (_, Job::Fail(_, cause)) => Outcome::new(test, cause.clone()),
        };
        // The signal may have cut a call short, or reached the server too.
        if is_interrupted() && outcome.status != Status::Ignored {
            outcome = Outcome::new(test, Cause::Interrupted);
        }
        if self.list.settings.strict && outcome.status == Status::Inconclusive {
            outcome.status = Status::Failed;
        }
        if !matches!(test.0, Job::Fail(..)) {
            self.list.known_failures.apply(&mut outcome);
        }
        lock(&self.outcomes).push((index, outcome.clone()));
        outcome
    }

    /// Of these tests, how many tools will be called, and how many of those are not marked read-only.
    pub fn tools_to_call(&self, indices: &[usize]) -> (usize, usize) {
        let tests = indices.iter().map(|index| &self.list.tests[*index]);
        let calling =
            tests.filter(|test| !matches!(test.0, Job::Schema(_)) && !self.list.is_held_back(test));
        let mut tools: Vec<_> = calling.filter_map(Test::tool).collect();
        tools.dedup_by_key(|tool| tool.name());
        let live = self
            .list
            .live
            .as_ref()
            .filter(|_| !tools.is_empty())
            .and_then(|live| live.peek(&self.session));
        tools.retain(|tool| {
            live.as_ref().is_none_or(|live| self.held_back_by(live, tool).is_none())
        });
        let is_read_only = |tool: &Tool| {
            tool.is_read_only()
                && live.as_ref().is_none_or(|live| live.tools.is_read_only(tool.name()))
        };
        (tools.len(), tools.iter().filter(|tool| !is_read_only(tool)).count())
    }

    /// The server's own list, if the cases were planned from a saved one.
    #[cfg(feature = "cli")]
    pub fn live_list(&self) -> Option<mcp_verdict_fuzzer::Tools> {
        Some(self.list.live.as_ref()?.peek(&self.session)?.tools.clone())
    }

    /// Fails if the server has been asked for its list, and did not start.
    pub(crate) fn check_start(&self) -> Result<(), SessionError> {
        match self.list.live.as_ref().map(|live| live.get(&self.session)) {
            Some(Err(error)) if error.is_start_failure() => Err(error),
            _ => Ok(()),
        }
    }

    /// Whether the settings and both tool lists allow a call outside the tool's own tests.
    pub(crate) fn may_call(&self, tool: &Tool) -> bool {
        let live = self.list.live.as_ref().and_then(|live| live.peek(&self.session));
        tool.held_back(&self.list.settings).is_none()
            && live.is_none_or(|live| self.held_back_by(&live, tool) != Some(Cause::Destructive))
    }

    fn held_back_by(&self, live: &Live, tool: &Tool) -> Option<Cause> {
        if live.tools.is_destructive(tool.name())
            && !self.list.settings.allows_destructive(tool.name())
        {
            return Some(Cause::Destructive);
        }
        // On the command line the list is the user's choice, and no snapshot test would fail in its place.
        (live.has_drifted(tool.name()) && self.list.snapshots.is_some()).then_some(Cause::Stale)
    }

    /// Why the test makes no call after all, if there is a reason.
    fn obstacle(&self, test: &Test, tool: &Tool, live: Option<&Live>) -> Option<Cause> {
        if let Some(cause) = live.and_then(|live| self.held_back_by(live, tool)) {
            return Some(cause);
        }
        if self.session.mirrors_arguments()
            && let Some(header) = tool.invalid_header()
        {
            let first = tool.plan.cases[0].name.clone();
            return Some(if test.name() == first {
                Cause::InvalidHeader(header.clone())
            } else {
                Cause::Dropped { test: first }
            });
        }
        lock(&self.hangs).reason_to_skip(tool.name())
    }

    fn run_calls(&self, test: &Test, tool: &Tool) -> Outcome {
        // A server that starts and cannot list its tools is still tested.
        let live = match self.list.live.as_ref().map(|live| live.get(&self.session)) {
            Some(Err(error)) if error.is_start_failure() => {
                return Outcome::new(test, error.into());
            }
            live => live.and_then(Result::ok),
        };
        if let Some(cause) = self.obstacle(test, tool, live.as_deref()) {
            return Outcome::new(test, cause);
        }
        let is_stale = live.is_some_and(|live| live.has_drifted(tool.name()));
        let mut caller = Caller::new(self, self.session.lease());
        if let Err(error) = caller.lease.check_startup() {
            return Outcome::new(test, error.into());
        }
        let (cause, evidence) = self.run_as_if_alone(test, tool, &mut caller);
        let language = lock(&self.memory).language;
        let mut outcome = Outcome { evidence, is_stale, language, ..Outcome::new(test, cause) };
        // Its entry would be called stale before a later call could show that the test fails.
        if self.list.known_failures.cover(test) {
            caller.check_aftermath();
            lock(&self.aftermaths).retain(|aftermath| !outcome.take_blame(aftermath));
        }
        outcome
    }

    fn run_check(&self, test: &Test, check: Check) -> Outcome {
        if let Some(cause) = lock(&self.hangs).reason_to_skip("") {
            return Outcome::new(test, cause);
        }
        let mut caller = Caller::new(self, self.session.lease());
        if let Err(error) = self.check_start().and_then(|()| caller.lease.check_startup()) {
            return Outcome::new(test, error.into());
        }
        // What the last case has left behind is not this test's fault.
        caller.check_aftermath();
        let (cause, evidence) = check.run(self, &mut caller);
        Outcome { evidence, ..Outcome::new(test, cause) }
    }

    /// Where a new connection starts from scratch, a result that leftovers could explain is got again on one.
    fn run_as_if_alone(&self, test: &Test, tool: &Tool, caller: &mut Caller<'_>) -> Ending {
        let run = |caller: &mut Caller<'_>| match test.0 {
            Job::Case(_, index) => case::run(self, caller, tool, index),
            Job::Extremes(_) => extremes::run(caller, tool),
            _ => case::works(self, caller, tool),
        };
        let state = caller.state;
        let can_start_over = (self.session.forgets || !state.connect().is_empty())
            && !state.scratch.as_ref().is_some_and(|scratch| scratch.is_fresh_for_calls)
            && caller.lease.surroundings().is_ok_and(|here| here.has_history);
        let ending = run(caller);
        if can_start_over
            && ending.0.may_be_from_leftovers()
            && lock(&self.memory).start_over(tool.name(), ending.0.status() == Status::Failed)
        {
            caller.start_afresh();
            return run(caller);
        }
        ending
    }

    fn check_snapshot(&self, check: fn(&Self, &Snapshots) -> Result<Cause, Cause>) -> Cause {
        let snapshots =
            self.list.snapshots.as_ref().expect("only a list with snapshots has their tests");
        check(self, snapshots).unwrap_or_else(|cause| cause)
    }

    fn check_tools(&self, snapshots: &Snapshots) -> Result<Cause, Cause> {
        let live = self
            .list
            .live
            .as_ref()
            .expect("snapshots come with a saved list")
            .get(&self.session)?;
        self.session.lease().check_startup()?;
        snapshots.check_tools(&live.tools)?;
        Ok(match live.tools.left_out() {
            [] => Cause::Proven,
            errors => Cause::UnusableTools(errors.to_vec()),
        })
    }

    fn check_plan(&self, snapshots: &Snapshots) -> Result<Cause, Cause> {
        if snapshots.is_plan_outdated() {
            return Ok(Cause::OutdatedPlan);
        }
        snapshots.check_plan(&self.list.suite)?;
        Ok(Cause::Proven)
    }

    /// Ends the connections, so that the next user of the session starts afresh.
    pub(crate) fn into_session(self) -> Session {
        for mut lease in self.session.idle_leases() {
            lease.hang_up();
        }
        self.session
    }

    /// Ends the server, and gives what happened.
    pub fn finish(self) -> Findings {
        if is_interrupted() {
            lock(&self.aftermaths).clear();
        } else {
            for lease in self.session.idle_leases() {
                Caller::new(&self, lease).check_aftermath();
            }
        }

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
            quirks: self.session.quirks(),
            suite: self.list.suite,
            outcomes,
            late,
            aftermaths,
            memory,
            settings: self.list.settings,
        }
    }
}
