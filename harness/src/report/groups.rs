//! Results by cause, as every report for people lists them.

use std::cmp::Reverse;

use mcp_verdict_core::text::count;

use super::{GroupKey, Report};
use crate::judge::causes::{
    ACCEPTED_INVALID, ACCEPTED_THEN_FAILED, INTERNAL_ERROR, REFUSED_WITHOUT_FLAG,
};
use crate::run::TestResult;
use crate::snapshot::baseline::CRASHES;
use crate::verdict::{Found, Status};
use crate::words::some_of;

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
            Status::Ignored if result.has(Found::is_start_failure) => None,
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
        names.sort_unstable();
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
            let group_key = GroupKey::of(result);
            match groups.iter_mut().find(|(other, _)| *other == group_key) {
                Some((_, group)) => group.push(result),
                None => groups.push((group_key, vec![result])),
            }
        }
        groups.sort_by_key(|(_, group)| {
            (
                harm_order(group[0]),
                group[0].has(|finding| finding.habit.is_some()),
                Reverse(group.len()),
            )
        });
        groups.into_iter().map(|(_, group)| Group(group)).collect()
    }
}

/// Crashes and unusable results, refused valid calls and wrong answers, accepted invalid calls, and the rest.
fn harm_order(result: &TestResult) -> u8 {
    let is_unusable = |cause: &str| {
        CRASHES.contains(&cause) || cause.contains("result") || cause.contains("output")
    };
    match result.cause() {
        _ if !result.has(Found::has_failed) => 4,
        cause if is_unusable(cause) || cause == INTERNAL_ERROR.name => 0,
        _ if result.has(|finding| finding.is(&[ACCEPTED_INVALID, ACCEPTED_THEN_FAILED])) => 2,
        cause if cause == REFUSED_WITHOUT_FLAG.name || result.test.tool().is_none() => 3,
        _ => 1,
    }
}
