//! The tests of a suite, and their names.

use std::borrow::Cow;
use std::sync::Arc;

use mcp_verdict_core::settings::server_tests::ServerTest;
use mcp_verdict_core::test_name::{tool_prefix, word};
use mcp_verdict_fuzzer::Case;

use crate::behaviour::{Place, is_recorded, text_places};
use crate::checks;
use crate::driver::Target;
use crate::outcome::Cause;
use crate::snapshot::replies::{Recorded, Replies};
use crate::suite::{HeldBack, Tool};

pub(crate) const TOOLS_LIST: &str = "snapshot::tools_list";

/// One named test.
#[derive(Clone)]
pub struct Test(pub(super) Check);

/// What a test checks.
#[derive(Clone)]
pub(super) enum Check {
    Tool(Arc<Tool>, ToolCheck),
    /// The tool's schema is invalid or unsatisfiable, so it has no cases.
    Schema(Arc<Tool>),
    /// The `[tests.NAME]` with this name.
    Sequence(Arc<str>),
    Server(ServerTest),
    Lint,
    ToolsSnapshot,
    PlanSnapshot,
    /// The test exists only to report this fault, which was found while the tests were listed.
    Fault(&'static str, Arc<Cause>),
}

/// A check that calls one tool.
#[derive(Clone)]
pub(super) enum ToolCheck {
    /// The case with this index in the tool's plan.
    Case(usize),
    Works,
    Extremes,
    Replies(Arc<[Recorded]>),
    /// The tool's faulty call with this index.
    FaultyCall(usize),
    ReadsBack(Arc<Place>),
    InParallel,
}

impl Test {
    pub(super) fn failing(name: &'static str, cause: impl Into<Cause>) -> Self {
        Self(Check::Fault(name, Arc::new(cause.into())))
    }

    pub(super) fn of_target(target: &Target, replies: Replies) -> Vec<Self> {
        let (suite, settings, mut checks) = (&target.suite, &target.settings, Vec::new());
        for tool in &suite.tools {
            if tool.plan.problem.is_some() {
                checks.push(Check::Schema(Arc::clone(tool)));
            }
            let mut add = |check| checks.push(Check::Tool(Arc::clone(tool), check));
            (0..tool.plan.cases.len()).map(ToolCheck::Case).for_each(&mut add);
            if settings.require_success && !tool.plan.cases.is_empty() {
                add(ToolCheck::Works);
            }
            if settings.sends_extremes && tool.is_read_only() && tool.takes_arguments() {
                add(ToolCheck::Extremes);
            }
        }
        checks.extend(
            settings.state.own.tests.keys().map(|name| Check::Sequence(name.as_str().into())),
        );
        checks.extend(of_behaviour(target, replies));
        let of_server = ServerTest::ALL.iter().copied();
        checks.extend(
            of_server.filter(|test| checks::server::applies(*test, target)).map(Check::Server),
        );
        if settings.has_lint_test {
            checks.push(Check::Lint);
        }
        checks.into_iter().map(Self).collect()
    }

    /// The name that filters and reports use.
    pub fn name(&self) -> Cow<'_, str> {
        let of_tool =
            |tool: &Tool, ending: &str| format!("{}::{ending}", tool_prefix(tool.name())).into();
        match &self.0 {
            Check::Tool(tool, ToolCheck::Case(index)) => {
                tool.plan.cases[*index].name.as_str().into()
            }
            Check::Tool(tool, ToolCheck::Works) => of_tool(tool, "works"),
            Check::Tool(tool, ToolCheck::Extremes) => of_tool(tool, "survives_extremes"),
            Check::Tool(tool, ToolCheck::Replies(_)) => of_tool(tool, "replies"),
            Check::Tool(tool, ToolCheck::FaultyCall(index)) => {
                of_tool(tool, &format!("found_by_learn::{}", index + 1))
            }
            Check::Tool(tool, ToolCheck::ReadsBack(place)) => {
                of_tool(tool, &format!("reads_back::{}", place.name()))
            }
            Check::Tool(tool, ToolCheck::InParallel) => of_tool(tool, "in_parallel"),
            Check::Schema(tool) => of_tool(tool, "schema"),
            Check::Sequence(name) => format!("tests::{}", word(name)).into(),
            Check::Lint => "verdict::lint".into(),
            Check::ToolsSnapshot => TOOLS_LIST.into(),
            Check::PlanSnapshot => "snapshot::plan".into(),
            Check::Server(test) => test.name().into(),
            Check::Fault(name, _) => (*name).into(),
        }
    }

    pub(crate) fn tool(&self) -> Option<&Tool> {
        match &self.0 {
            Check::Tool(tool, _) | Check::Schema(tool) => Some(tool),
            _ => None,
        }
    }

    pub(crate) fn case(&self) -> Option<&Case> {
        match &self.0 {
            Check::Tool(tool, ToolCheck::Case(index)) => Some(&tool.plan.cases[*index]),
            _ => None,
        }
    }

    /// Whether a pass says something about a tool. The other tests pass on a server whose tools all fail.
    pub(crate) fn counts_as_proof(&self) -> bool {
        match &self.0 {
            Check::Tool(_, check) => !matches!(check, ToolCheck::Works | ToolCheck::Extremes),
            check => matches!(check, Check::Sequence(_)),
        }
    }

    /// Why the test is not to run, if the settings and the saved list say so.
    pub(super) fn held_back(&self, target: &Target) -> Option<HeldBack> {
        match (&self.0, target.held_back_as_saved(self.tool()?)?) {
            // The test of a schema calls nothing, so only the user's own word holds it back.
            (Check::Schema(_), HeldBack::MayWrite) => None,
            (_, held_back) => Some(held_back),
        }
    }
}

/// These come after the cases, and those that leave the most behind come last.
fn of_behaviour(target: &Target, mut replies: Replies) -> Vec<Check> {
    let (state, mut stages) = (&target.state, [const { Vec::new() }; 3]);
    for tool in target.suite.tools.iter().filter(|tool| !tool.plan.cases.is_empty()) {
        let mut add =
            |stage: usize, check| stages[stage].push(Check::Tool(Arc::clone(tool), check));
        if let Some(recorded) = replies.remove(tool.name()).filter(|_| is_recorded(target, tool)) {
            add(0, ToolCheck::Replies(recorded.into()));
        }
        (0..state.faulty_calls(tool.name()).len())
            .for_each(|index| add(1, ToolCheck::FaultyCall(index)));
        if let Some(markers) = state.markers(tool.name()).filter(|_| !tool.is_read_only()) {
            text_places(state, tool, markers)
                .into_iter()
                .for_each(|place| add(1, ToolCheck::ReadsBack(place.into())));
            if markers.accumulates && !tool.call(None).needs_task {
                add(2, ToolCheck::InParallel);
            }
        }
    }
    stages.concat()
}
