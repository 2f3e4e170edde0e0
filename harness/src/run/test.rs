//! The tests of a suite, and what each one does.

use std::borrow::Cow;
use std::sync::Arc;

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_fuzzer::Case;

use super::server::Check;
use crate::cause::Cause;
use crate::suite::{Suite, Tool};

pub(crate) const TOOLS_LIST: &str = "snapshot::tools_list";
const PLAN: &str = "snapshot::plan";

/// One named test.
#[derive(Clone)]
pub struct Test(pub(super) Job);

#[derive(Clone)]
pub(super) enum Job {
    /// With the index of the case.
    Case(Arc<Tool>, usize),
    Schema(Arc<Tool>),
    Works(Arc<Tool>),
    Extremes(Arc<Tool>),
    Server(Check),
    Lint,
    ToolsList,
    Plan,
    /// With why each entry of the live list was left out.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    LeftOut(Vec<mcp_verdict_fuzzer::Error>),
    /// It stands for something wrong with the set-up.
    Fail(&'static str, Cause),
}

impl Test {
    pub(crate) fn failing(name: &'static str, cause: Cause) -> Self {
        Self(Job::Fail(name, cause))
    }

    #[cfg(feature = "cli")]
    pub(super) fn of_left_out(tools: &mcp_verdict_fuzzer::Tools) -> Self {
        Self(Job::LeftOut(tools.left_out().to_vec()))
    }

    pub(super) fn of_suite(suite: &Suite, settings: &RunSettings) -> Vec<Self> {
        let mut jobs = Vec::new();
        for tool in &suite.tools {
            if tool.plan.problem.is_some() {
                jobs.push(Job::Schema(Arc::clone(tool)));
            }
            jobs.extend((0..tool.plan.cases.len()).map(|index| Job::Case(Arc::clone(tool), index)));
            if settings.require_success && !tool.plan.cases.is_empty() {
                jobs.push(Job::Works(Arc::clone(tool)));
            }
            if settings.sends_extremes && tool.is_read_only() && tool.takes_arguments() {
                jobs.push(Job::Extremes(Arc::clone(tool)));
            }
        }
        jobs.extend(Check::ALL.map(Job::Server).into_iter().filter(|_| !suite.tools.is_empty()));
        jobs.extend(settings.has_lint_test.then_some(Job::Lint));
        jobs.into_iter().map(Self).collect()
    }

    /// The name that filters and reports use.
    pub fn name(&self) -> Cow<'_, str> {
        match &self.0 {
            Job::Case(tool, index) => tool.plan.cases[*index].name.as_str().into(),
            Job::Schema(tool) => format!("{}::schema", tool_prefix(tool.name())).into(),
            Job::Works(tool) => format!("{}::works", tool_prefix(tool.name())).into(),
            Job::Extremes(tool) => {
                format!("{}::survives_extremes", tool_prefix(tool.name())).into()
            }
            Job::Lint => "verdict::lint".into(),
            Job::Server(check) => check.name().into(),
            Job::ToolsList => TOOLS_LIST.into(),
            Job::LeftOut(_) => "server::tools_list".into(),
            Job::Plan => PLAN.into(),
            Job::Fail(name, _) => (*name).into(),
        }
    }

    pub(crate) fn tool(&self) -> Option<&Tool> {
        match &self.0 {
            Job::Case(tool, _) | Job::Schema(tool) | Job::Works(tool) | Job::Extremes(tool) => {
                Some(tool)
            }
            _ => None,
        }
    }

    pub(crate) fn case(&self) -> Option<&Case> {
        match &self.0 {
            Job::Case(tool, index) => Some(&tool.plan.cases[*index]),
            _ => None,
        }
    }

    pub(crate) fn is_malformed_call(&self) -> bool {
        matches!(self.0, Job::Server(Check::MalformedCall))
    }

    /// Why the test is not to run, if it is not.
    pub(super) fn held_back(&self, settings: &RunSettings) -> Option<Cause> {
        // The test of a schema calls nothing, so only the user's own word holds it back.
        let calls = !matches!(self.0, Job::Schema(_));
        self.tool()?.held_back(settings).filter(|cause| calls || *cause == Cause::SwitchedOff)
    }
}
