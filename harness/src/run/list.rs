//! The tests that there are to run.

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Finding, Settings, Tools};

use super::known_failures::KnownFailures;
use super::live::LiveList;
use super::test::{Job, Test};
use crate::cause::Cause;
use crate::snapshot::Snapshots;
use crate::suite::Suite;

/// Listing them needs no server.
pub struct TestList {
    pub(crate) suite: Suite,
    pub(super) tests: Vec<Test>,
    pub(super) settings: RunSettings,
    pub(super) known_failures: KnownFailures,
    pub(super) snapshots: Option<Snapshots>,
    /// `None` if the cases were planned from the live list.
    pub(super) live: Option<LiveList>,
}

impl TestList {
    /// The tests of the command line, for a tool list from a file or from the server.
    #[cfg(feature = "cli")]
    pub fn of_cases(suite: Suite, tools: &Tools, is_saved: bool, settings: RunSettings) -> Self {
        let left_out = (!tools.left_out().is_empty()).then(|| Test::of_left_out(tools));
        Self::with(
            left_out.into_iter().collect(),
            suite,
            is_saved.then(|| tools.clone()),
            settings,
            None,
        )
    }

    /// With no test, since `learn` makes calls of its own.
    pub(crate) fn for_learning(suite: Suite, saved: Option<Tools>, settings: RunSettings) -> Self {
        Self { tests: Vec::new(), ..Self::with(Vec::new(), suite, saved, settings, None) }
    }

    pub(crate) fn with_snapshots(
        suite: Suite,
        saved: Tools,
        settings: RunSettings,
        snapshots: Snapshots,
    ) -> Self {
        Self::with(
            vec![Test(Job::ToolsList), Test(Job::Plan)],
            suite,
            Some(saved),
            settings,
            Some(snapshots),
        )
    }

    fn with(
        mut tests: Vec<Test>,
        suite: Suite,
        saved: Option<Tools>,
        mut settings: RunSettings,
        snapshots: Option<Snapshots>,
    ) -> Self {
        settings.state.share_arguments(|name| Some(&suite.tool(name)?.definition));
        tests.extend(Test::of_suite(&suite, &settings));
        let known_failures = KnownFailures::new(&settings.known_failures, &tests);
        let mut unused = known_failures.unused();
        // The command line reads the same settings, and has no snapshot tests.
        unused.retain(|pattern| snapshots.is_some() || !pattern.starts_with("snapshot::"));
        // An older planner may have had cases that this one has not, and an upgrade alone fails nothing.
        if !unused.is_empty() && !snapshots.as_ref().is_some_and(Snapshots::is_plan_outdated) {
            tests
                .push(Test::failing("verdict::known_failures", Cause::UnusedKnownFailures(unused)));
        }
        Self { suite, tests, settings, known_failures, snapshots, live: saved.map(LiveList::new) }
    }

    /// A set-up so broken that one test is all there is.
    pub(crate) fn of_only(test: Test) -> Self {
        Self::with(vec![test], Suite::default(), None, RunSettings::default(), None)
    }

    /// The tests, by the index that [`super::Runner::run`] takes.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub(super) fn lint(&self) -> Cause {
        let definitions = self.suite.tools.iter().map(|tool| tool.definition.clone());
        let tools = Tools::from_value(definitions.collect()).expect("they come from a tool list");
        let mut settings = Settings::default();
        settings.run = self.settings.clone();
        let mut report = mcp_verdict_fuzzer::lint(&tools, &settings);
        report.findings.retain(Finding::is_error);
        if report.findings.is_empty() {
            Cause::Proven
        } else {
            Cause::Lint(report.errors(), report.to_string())
        }
    }

    pub(crate) fn is_held_back(&self, test: &Test) -> bool {
        test.held_back(&self.settings).is_some()
    }

    pub(crate) fn is_outdated_plan(&self, test: &Test) -> bool {
        matches!(test.0, Job::Plan)
            && self.snapshots.as_ref().is_some_and(Snapshots::is_plan_outdated)
    }
}
