//! Runs tests one by one, for `cargo test` and for the command line alike.

use std::borrow::Cow;
use std::sync::Mutex;

use mcp_verdict_fuzzer::internal::{self, RunSettings};

use crate::drift::Drift;
use crate::examiner::Examiner;
use crate::known_failures::KnownFailures;
use crate::outcome::{Outcome, Status};
use crate::pool::{Pool, lock};
use crate::remedy::Remedy;
use crate::report::Report;
use crate::snapshot::{self, Snapshots};
use crate::table::{Case, Tool};

/// One named test.
pub struct Test {
    /// The name that filters and reports use.
    pub name: Cow<'static, str>,
    job: Job,
    /// Why the test is listed as ignored, if it is.
    pub(crate) held_back: Option<&'static str>,
}

enum Job {
    Case(&'static Tool, &'static Case),
    Schema(&'static Tool),
    ToolsList(Snapshots),
    Plan(Snapshots),
    Fail(Box<Outcome>),
}

impl Test {
    fn new(name: impl Into<Cow<'static, str>>, job: Job) -> Self {
        Self { name: name.into(), job, held_back: None }
    }

    /// A test that stands for something wrong with the set-up.
    pub(crate) fn failing(name: &'static str, outcome: Outcome) -> Self {
        Self::new(name, Job::Fail(Box::new(outcome)))
    }

    /// The tests of a table, after those of the snapshots if there are any.
    pub(crate) fn all(
        tools: &'static [Tool],
        settings: &RunSettings,
        snapshots: Option<&Snapshots>,
    ) -> Vec<Self> {
        let mut tests = Vec::new();
        if let Some(snapshots) = snapshots {
            tests.push(Self::new(snapshot::TOOLS_LIST, Job::ToolsList(snapshots.clone())));
            tests.push(Self::new(snapshot::PLAN, Job::Plan(snapshots.clone())));
        }
        for tool in tools {
            let held_back = match settings.tools.get(tool.name) {
                Some(false) => Some("`run = false` in verdict.toml"),
                None if tool.is_destructive => Some("the tool is marked destructive"),
                _ => None,
            };
            if tool.problem.is_some() {
                let name = format!("{}::schema", internal::tool_prefix(tool.name));
                // It calls nothing, so only the user's own word holds it back.
                tests.push(Self {
                    held_back: held_back.filter(|_| settings.tools.contains_key(tool.name)),
                    ..Self::new(name, Job::Schema(tool))
                });
            }
            tests.extend(
                tool.cases
                    .iter()
                    .map(|case| Self { held_back, ..Self::new(case.name, Job::Case(tool, case)) }),
            );
        }
        let known = KnownFailures::new(&settings.known_failures);
        let mut unused = known.unused(tests.iter().map(|test| &*test.name));
        // The command line reads the same settings, and has no snapshot tests.
        unused.retain(|pattern| snapshots.is_some() || !pattern.starts_with("snapshot::"));
        if !unused.is_empty() {
            let headline = format!(
                "a known failure is stale, since no test has such a name: `{}`",
                unused.join("`, `")
            );
            tests.push(Self::failing(
                "verdict::known_failures",
                Outcome::failed(headline, Remedy::RemoveKnownFailure),
            ));
        }
        tests
    }

    pub(crate) fn is_outdated_plan(&self) -> bool {
        matches!(&self.job, Job::Plan(snapshots) if snapshots.is_plan_outdated())
    }

    /// The tests of a table.
    #[cfg(feature = "cli")]
    pub fn of_table(tools: &'static [Tool], settings: &RunSettings) -> Vec<Self> {
        Self::all(tools, settings, None)
    }
}

/// Runs tests against one server, and keeps their outcomes.
pub struct Runner {
    tools: &'static [Tool],
    tests: Vec<Test>,
    pool: Pool,
    examiner: Examiner,
    known_failures: KnownFailures,
    is_strict: bool,
    /// `None` if the cases were planned from the live list.
    pub drift: Option<Drift>,
    outcomes: Mutex<Vec<(usize, Outcome)>>,
}

impl Runner {
    /// `tests` is all of them, whichever are then run.
    pub fn new(
        tools: &'static [Tool],
        tests: Vec<Test>,
        settings: RunSettings,
        pool: Pool,
    ) -> Self {
        let (known_failures, is_strict) =
            (KnownFailures::new(&settings.known_failures), settings.strict);
        Self {
            tools,
            tests,
            pool,
            examiner: Examiner::new(settings),
            known_failures,
            is_strict,
            drift: None,
            outcomes: Mutex::default(),
        }
    }

    /// The tests, by the index that [`Self::run`] takes.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// The connections that the tests use.
    #[cfg(feature = "cli")]
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// Runs one test. One that is held back makes no call, whatever flags the test runner was given.
    pub fn run(&self, index: usize) -> Outcome {
        let test = &self.tests[index];
        let mut outcome = match (&test.job, test.held_back) {
            (_, Some(reason)) => Outcome::new(Status::Ignored, reason, Some(Remedy::AllowTool)),
            (Job::Case(tool, case), _) => self.run_case(tool, case),
            (Job::Schema(tool), _) => Outcome::failed(
                internal::printable(tool.problem.unwrap_or_default()),
                Remedy::Schema,
            ),
            (Job::ToolsList(snapshots), _) => snapshots.check_tools(&self.pool),
            (Job::Plan(snapshots), _) => snapshots.check_plan(self.tools),
            (Job::Fail(outcome), _) => (**outcome).clone(),
        };
        outcome.name = test.name.clone();
        (outcome.tool, outcome.case) = match test.job {
            Job::Case(tool, case) => (Some(tool), Some(case)),
            Job::Schema(tool) => (Some(tool), None),
            _ => (None, None),
        };
        if self.is_strict && outcome.status == Status::Inconclusive {
            outcome.status = Status::Failed;
            outcome
                .headline
                .insert_str(0, "inconclusive, which fails under `strict` and under nextest: ");
        }
        if !matches!(test.job, Job::Fail(_)) {
            self.known_failures.apply(&mut outcome, self.tests.iter().map(|test| &*test.name));
        }
        lock(&self.outcomes).push((index, outcome.clone()));
        outcome
    }

    fn run_case(&self, tool: &'static Tool, case: &'static Case) -> Outcome {
        let Some(drift) = &self.drift else { return self.examiner.examine(&self.pool, tool, case) };
        let is_stale = match drift.affects(tool.name, &self.pool) {
            Ok(is_stale) => is_stale,
            Err(breakage) => return breakage.into(),
        };
        if is_stale && !drift.runs_stale_cases {
            let reason = format!(
                "the tool has changed since tools.json was saved; see {}",
                snapshot::TOOLS_LIST
            );
            return Outcome::new(Status::Ignored, reason, Some(Remedy::Stale));
        }
        let mut outcome = self.examiner.examine(&self.pool, tool, case);
        if is_stale && outcome.status != Status::Passed {
            outcome.remedy = Some(Remedy::Recapture);
        }
        outcome
    }

    /// Ends the server, and gives what happened. `untested_hint` says where to read about untested rules.
    pub fn finish(self, untested_hint: &str) -> Report {
        let mut outcomes = std::mem::take(&mut *lock(&self.outcomes));
        outcomes.sort_by_key(|(index, _)| *index);
        let outcomes = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
        Report { tools: self.tools, outcomes, untested_hint: untested_hint.to_owned() }
    }
}
