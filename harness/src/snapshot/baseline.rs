//! How each test ended when the baseline was recorded. Only the exceptions are listed: any other test was proven.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_core::text::digest;

use crate::suite::{Suite, Tool};
use crate::verdict::{Level, NOTHING_TO_TEST, Verdict};

/// The causes that say that the server crashed, ended or hung.
pub(crate) const CRASHES: [&str; 5] =
    ["crashed", "panicked", "flaky", "breaks-after-reply", "no-reply"];
/// In the place of a cause, for a test that failed in only one of two runs.
const UNSTEADY: &str = "unsteady";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Baseline {
    /// The second parts of the names of the tests that are no cases. A later release or setting can add others.
    pub(crate) kinds: BTreeSet<String>,
    /// By the start of its tests' names.
    pub(crate) tools: BTreeMap<String, Digests>,
    pub(crate) exceptions: BTreeMap<String, Ending>,
}

/// What a tool was like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digests {
    pub(crate) schema: u32,
    /// Of the names of its cases.
    pub(crate) cases: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Ending {
    /// With the parts of the proof.
    Proven(BTreeSet<String>),
    /// A valid call was taken, and got an error such as "not found".
    ByError,
    /// It was inconclusive or not run, or its result depends on what other tests have left.
    Unproven,
    Failed {
        cause: String,
        is_accepted: bool,
    },
}

impl Digests {
    pub(crate) fn of(tool: &Tool) -> Self {
        let names: Vec<_> = tool.plan.cases.iter().map(|case| &*case.name).collect();
        let [schema, cases] = [compact(&tool.definition["inputSchema"]), names.join(" ")];
        Self { schema: digest(schema.as_bytes()) as u32, cases: digest(cases.as_bytes()) as u32 }
    }
}

impl Ending {
    pub(crate) const PROVEN: Self = Self::Proven(BTreeSet::new());

    /// `None` for a test that was not run, or has only a warning.
    pub(crate) fn of(verdict: &Verdict) -> Option<Self> {
        Some(match verdict {
            Ok(proof) if proof.is_by_error() => Self::ByError,
            Ok(proof) => Self::Proven(proof.parts().clone()),
            Err(finding) if finding.has_failed() => {
                Self::Failed { cause: finding.cause.to_owned(), is_accepted: false }
            }
            Err(finding) => {
                let was_run =
                    finding.level == Level::Inconclusive || finding.is(&[NOTHING_TO_TEST]);
                was_run.then_some(Self::Unproven)?
            }
        })
    }

    pub(crate) fn is_accepted(&self) -> bool {
        matches!(self, Self::Failed { is_accepted: true, .. })
    }

    /// Whether it failed in a way that shows only now and then, so that a pass is no sign of a fix.
    pub(crate) fn is_by_chance(&self) -> bool {
        matches!(self, Self::Failed { cause, .. } if ["flaky", UNSTEADY, "lost-writes"].contains(&&**cause))
    }

    pub(crate) fn has_other_replies(&self) -> bool {
        matches!(self, Self::Failed { cause, .. } if cause == "other-replies")
    }

    pub(crate) fn is_crash(&self) -> bool {
        matches!(self, Self::Failed { cause, .. } if CRASHES.contains(&&**cause))
    }

    pub(crate) fn is_weaker_than(&self, earlier: &Self) -> bool {
        match (earlier, self) {
            (Self::Proven(had), Self::Proven(has)) => !had.is_subset(has),
            (Self::Proven(_), _) | (Self::ByError, Self::Unproven | Self::Failed { .. }) => true,
            _ => self.is_crash() && !earlier.is_crash(),
        }
    }

    /// What can be expected of a test that has ended in both ways.
    pub(crate) fn least(self, other: Self) -> Self {
        match (self, other) {
            (Self::Proven(one), Self::Proven(other)) => Self::Proven(&one & &other),
            (failed @ Self::Failed { .. }, Self::Failed { .. }) => failed,
            (failed @ Self::Failed { .. }, _) | (_, failed @ Self::Failed { .. }) => {
                let cause = if failed.is_crash() { "flaky" } else { UNSTEADY };
                Self::Failed { cause: cause.to_owned(), is_accepted: false }
            }
            (one, other) => {
                if other.is_weaker_than(&one) {
                    other
                } else {
                    one
                }
            }
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proven(parts) => write!(
                out,
                "proven{}",
                parts.iter().flat_map(|part| [" ", part]).collect::<String>()
            ),
            Self::ByError => out.write_str("by-error"),
            Self::Unproven => out.write_str("inconclusive"),
            Self::Failed { cause, is_accepted: true } => write!(out, "accepted {cause}"),
            Self::Failed { cause, .. } => write!(out, "failed {cause}"),
        }
    }
}

pub(crate) fn kind_of(test: &str) -> &str {
    test.split("::").nth(1).unwrap_or_default()
}

impl Baseline {
    /// `None` if the test was not recorded, or its tool has changed since. `tool` is what that is like now.
    pub(crate) fn ending(
        &self,
        test: &str,
        tool: Option<Digests>,
        is_case: bool,
    ) -> Option<Ending> {
        let then = test.split("::").next().and_then(|prefix| self.tools.get(prefix));
        let is_same = |now: Digests| {
            then.is_some_and(|then| {
                then.schema == now.schema && (!is_case || then.cases == now.cases)
            })
        };
        let is_held = tool.is_none_or(is_same) && (is_case || self.kinds.contains(kind_of(test)));
        is_held.then(|| self.exceptions.get(test).cloned().unwrap_or(Ending::PROVEN))
    }

    /// Whether the tool was recorded with another schema.
    pub(crate) fn has_changed(&self, tool: &Tool) -> bool {
        self.tools
            .get(&tool_prefix(tool.name()))
            .is_some_and(|then| then.schema != Digests::of(tool).schema)
    }

    /// The tools that it has and the suite has not.
    pub(crate) fn lost_tools(&self, suite: &Suite) -> Vec<String> {
        let listed: HashSet<_> = suite.tools.iter().map(|tool| tool_prefix(tool.name())).collect();
        self.tools.keys().filter(|tool| !listed.contains(*tool)).cloned().collect()
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let kinds = self.kinds.iter().flat_map(|kind| [" ", kind]).collect::<String>();
        let mut lines = Vec::from_iter((!kinds.is_empty()).then(|| format!("kinds{kinds}")));
        lines.extend(
            self.tools
                .iter()
                .map(|(tool, was)| format!("tool {tool} {:08x} {:08x}", was.schema, was.cases)),
        );
        lines.extend(self.exceptions.iter().map(|(test, ending)| format!("{test} {ending}")));
        lines
    }

    /// `None` if the line makes no sense.
    pub(super) fn add(&mut self, line: &str) -> Option<()> {
        let owned =
            |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<BTreeSet<_>>();
        let (test, ending) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["kinds", ref kinds @ ..] => {
                self.kinds.extend(owned(kinds));
                return Some(());
            }
            ["tool", tool, schema, cases] => {
                let [schema, cases] = [schema, cases].map(|hex| u32::from_str_radix(hex, 16).ok());
                self.tools.insert(tool.to_owned(), Digests { schema: schema?, cases: cases? });
                return Some(());
            }
            [test, "proven", ref parts @ ..] => (test, Ending::Proven(owned(parts))),
            [test, "by-error"] => (test, Ending::ByError),
            [test, "inconclusive"] => (test, Ending::Unproven),
            [test, how @ ("failed" | "accepted"), cause] => {
                (test, Ending::Failed { cause: cause.to_owned(), is_accepted: how == "accepted" })
            }
            _ => return None,
        };
        self.exceptions.insert(test.to_owned(), ending);
        Some(())
    }
}
