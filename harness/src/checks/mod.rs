//! One file for each sort of test, with what it lists, what it sends and its words.
//!
//! A check makes one attempt. `run/settle.rs` decides whether it gets another, and what becomes of its verdict.

mod backend_fails;
mod case;
mod effects;
mod encodes;
mod extremes;
mod faulty_call;
mod in_parallel;
mod lint;
mod reads_back;
mod records;
mod replies;
mod schema;
mod sequence;
mod server;
mod snapshots;
pub(crate) mod valid_call;
mod works;

use std::collections::BTreeMap;
use std::sync::Arc;

use mcp_verdict_core::recipes::Markers;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_fuzzer::{Case, Kind};

pub(crate) use self::sequence::take_step;
pub(crate) use self::snapshots::{PLAN, TOOLS_LIST};
use crate::driver::{Breakdown, Driver, Target};
use crate::snapshot::Snapshots;
use crate::snapshot::replies::{Owner, Recorded};
use crate::suite::Tool;
use crate::verdict::{Finding, Verdict};

/// In the order of a run. Those that need short listings come early, and those that leave the most behind late.
const LISTS: &[fn(&Listing<'_>) -> Vec<Check>] = &[
    snapshots::list,
    schema::list,
    records::list,
    case::list,
    works::list,
    extremes::list,
    sequence::list,
    replies::list,
    encodes::list,
    backend_fails::list,
    effects::list,
    faulty_call::list,
    reads_back::list,
    in_parallel::list,
    server::list,
    lint::list,
];

/// What decides which tests there are. No server is asked.
pub(crate) struct Listing<'l> {
    pub(crate) target: &'l Target,
    pub(crate) scripts: &'l BTreeMap<Owner, Vec<Recorded>>,
    pub(crate) snapshots: Option<&'l Snapshots>,
}

/// One named test.
pub struct Check {
    name: String,
    pub(crate) subject: Subject,
    /// Whether a pass says something about a tool. The other tests pass on a server whose tools all fail.
    pub(crate) counts_as_proof: bool,
    /// The kind of case that its call is, for a test that is not in the plan.
    like: Option<Kind>,
    attempt: Box<dyn Fn(&mut Driver) -> Verdict + Send + Sync>,
}

pub(crate) enum Subject {
    /// The case with this index in the tool's plan.
    Case(Arc<Tool>, usize),
    Tool(Arc<Tool>),
    /// The tool's schema. No call is made.
    Schema(Arc<Tool>),
    /// The `[tests.NAME]` with this name.
    Steps(String),
    Server,
    /// The committed files.
    Files,
    /// A fault that was found while the tests were listed. Nothing excuses it.
    SetUp,
}

impl Listing<'_> {
    pub(crate) fn checks(&self) -> impl Iterator<Item = Check> {
        LISTS.iter().flat_map(|list| list(self))
    }

    /// The tools that have cases.
    fn tools(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.target.suite.tools.iter().filter(|tool| !tool.plan.cases.is_empty())
    }

    /// Those that work against the stand-in backend.
    fn wrappers(&self) -> impl Iterator<Item = &Arc<Tool>> {
        let state = &self.target.state;
        self.tools().filter(|tool| state.reaches_backend(tool.name()))
    }

    /// Those that store what they are given, each with its markers.
    fn writers(&self) -> impl Iterator<Item = (&Arc<Tool>, &Markers)> {
        let tools = self.tools().filter(|tool| !tool.is_read_only());
        tools.filter_map(|tool| Some((tool, self.target.state.markers(tool.name())?)))
    }
}

impl Check {
    fn new(
        name: impl Into<String>,
        subject: Subject,
        attempt: impl Fn(&mut Driver) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let counts_as_proof =
            matches!(subject, Subject::Case(..) | Subject::Tool(_) | Subject::Steps(_));
        Self { name: name.into(), subject, counts_as_proof, like: None, attempt: Box::new(attempt) }
    }

    /// The test `TOOL::ENDING`.
    fn of_tool(
        tool: &Arc<Tool>,
        ending: &str,
        attempt: impl Fn(&mut Driver, &Tool) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let (name, own) = (format!("{}::{ending}", tool_prefix(tool.name())), Arc::clone(tool));
        Self::new(name, Subject::Tool(Arc::clone(tool)), move |driver| attempt(driver, &own))
    }

    pub(crate) fn of_set_up(name: &str, finding: Finding) -> Self {
        Self::new(name, Subject::SetUp, move |_| Err(finding.clone()))
    }

    /// The name that filters and reports use.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn tool(&self) -> Option<&Tool> {
        match &self.subject {
            Subject::Case(tool, _) | Subject::Tool(tool) | Subject::Schema(tool) => Some(tool),
            _ => None,
        }
    }

    pub(crate) fn case(&self) -> Option<&Case> {
        if let Subject::Case(tool, index) = &self.subject {
            Some(&tool.plan.cases[*index])
        } else {
            None
        }
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        self.case().map(|case| case.kind).or(self.like)
    }

    /// Whether this test's own call is the one after which the server breaks down.
    pub(crate) fn has_caused(&self, breakdown: &Breakdown) -> bool {
        let own = self.tool().zip(self.case()).map(|(tool, case)| (tool.name(), &case.arguments));
        breakdown.culprit.as_ref().is_some_and(|call| own == Some((&call.tool, &call.arguments)))
    }

    pub(crate) fn attempt(&self, driver: &mut Driver) -> Verdict {
        (driver.is_in_sequence, driver.noticed) = (false, None);
        (self.attempt)(driver)
    }
}
