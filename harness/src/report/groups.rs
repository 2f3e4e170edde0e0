//! Results by cause, as every report for people lists them.

use std::cmp::Reverse;

use mcp_verdict_core::text::{count, excerpt};

use super::Report;
use super::grouping::GroupKey;
use crate::outcome::{ArgumentFault, Cause, Status};
use crate::run::TestResult;

const MOST_TOOLS: usize = 3;

/// Under which heading a result is listed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heading {
    Failed,
    /// Inconclusive, which fails under `strict`.
    Strict,
    Inconclusive,
    Ignored,
}

/// The heading over the tools that never worked.
pub(super) const NEVER_WORKED: &str = "never worked";

impl Heading {
    /// The same in every report.
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Strict => "inconclusive, which fails under `strict`",
            Self::Inconclusive => "inconclusive",
            Self::Ignored => "ignored",
        }
    }

    fn of(result: &TestResult) -> Option<Self> {
        match result.status {
            Status::Passed => None,
            Status::Failed if result.fails_for_strictness() => Some(Self::Strict),
            Status::Failed => Some(Self::Failed),
            Status::Inconclusive => Some(Self::Inconclusive),
            // Tests that never ran for want of a server would only bury the one that says why.
            Status::Ignored if result.cause().is_start_failure() => None,
            Status::Ignored => Some(Self::Ignored),
        }
    }
}

/// Results with one cause. It is never empty.
pub(super) struct Group<'r>(pub(super) Vec<&'r TestResult>);

impl<'r> Group<'r> {
    pub(super) fn first(&self) -> &'r TestResult {
        self.0[0]
    }

    /// As in "39 tests in 4 tools".
    pub(super) fn size(&self) -> String {
        match (count(self.0.len(), "test"), self.tools().len()) {
            (tests, 0) => tests,
            (tests, tools) => format!("{tests} in {}", count(tools, "tool")),
        }
    }

    /// The first few tools, or the test itself if it belongs to none.
    pub(super) fn place(&self) -> String {
        match &self.tools()[..] {
            [] => self.first().test.name().into(),
            tools => some_of(tools, MOST_TOOLS),
        }
    }

    fn tools(&self) -> Vec<&str> {
        let tools = self.0.iter().filter_map(|result| result.test.tool());
        let mut names: Vec<_> = tools.map(|tool| tool.name()).collect();
        names.dedup();
        names
    }
}

impl Report {
    pub(super) fn groups_under(&self, heading: Heading) -> Vec<Group<'_>> {
        self.groups(|result| Heading::of(result) == Some(heading))
    }

    /// The most harmful first, and then the largest.
    pub(super) fn groups(&self, belongs: impl Fn(&TestResult) -> bool) -> Vec<Group<'_>> {
        let mut groups: Vec<(GroupKey, Vec<&TestResult>)> = Vec::new();
        for result in self.results.tests.iter().filter(|result| belongs(result)) {
            let group_key = self.renderer.group_key(result);
            match groups.iter_mut().find(|(other, _)| *other == group_key) {
                Some((_, group)) => group.push(result),
                None => groups.push((group_key, vec![result])),
            }
        }
        groups.sort_by_key(|(_, group)| {
            (harm_order(group[0].cause()), group[0].outcome.habit.is_some(), Reverse(group.len()))
        });
        groups.into_iter().map(|(_, group)| Group(group)).collect()
    }
}

/// Crashes and unusable results, refused valid calls, accepted invalid ones, and the rest.
fn harm_order(cause: &Cause) -> u8 {
    use ArgumentFault::{AcceptedInvalid, AcceptedThenFailed, InternalError, RefusedWithoutFlag};
    match cause {
        _ if cause.status() != Status::Failed => 4,
        Cause::Crash(_)
        | Cause::NoReply(_)
        | Cause::Result(_)
        | Cause::Arguments(InternalError) => 0,
        Cause::Arguments(AcceptedInvalid | AcceptedThenFailed) => 2,
        Cause::Arguments(RefusedWithoutFlag) => 3,
        Cause::Arguments(_) | Cause::Behaviour(_) => 1,
        _ => 3,
    }
}

pub(super) fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let mut shown: Vec<_> =
        names.iter().take(most).map(|name| excerpt(name.as_ref(), 100)).collect();
    if names.len() > most {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}
