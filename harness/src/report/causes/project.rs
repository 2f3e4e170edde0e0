//! Something is wrong with the committed files.

use std::fmt::Write;

use mcp_verdict_core::text::{excerpt, printable};

use super::Description;
use super::skip::advice_for;
use crate::outcome::ProjectFault;
use crate::report::Renderer;
use crate::report::advice::{Advice, plain};
use crate::report::renderer::wrap;
use crate::report::seal::ALL_SCRATCH;
use crate::run::{LoadError, LoadProblem};
use crate::seal::Access;
use crate::secrets;
use crate::snapshot::{self, ChangedLine, PlanError, SnapshotError};
use crate::suite::HeldBack;

const SHOWN_LINES: usize = 60;
const REMOVE_ENTRY: Advice = plain("Remove the stale entry from [known-failures] in verdict.toml.");

impl Renderer {
    pub(super) fn describe_project(&self, fault: &ProjectFault) -> Description {
        match fault {
            ProjectFault::Settings(error) => Description::new("settings", error.to_string(), None),
            ProjectFault::Snapshot(error) => {
                Description::new("snapshot", self.snapshot(error), for_snapshot(error))
            }
            ProjectFault::Replies(error) => Description::new(
                "snapshot",
                error.to_string(),
                plain("`{overwrite}` writes the file anew."),
            ),
            ProjectFault::NothingToCall(Access::ReadOnly(why)) => Description::new(
                "no-tool-to-call",
                format!("no tool may be called: access is read-only, since {why}"),
                plain(ALL_SCRATCH),
            ),
            ProjectFault::NothingToCall(_) => Description::new(
                "no-tool-to-call",
                "no tool may be called: each has `run = false`",
                advice_for(HeldBack::SwitchedOff),
            ),
            ProjectFault::StaleKnownFailure(pattern) => {
                let pattern = printable(pattern);
                let headline = format!(
                    "the known failure `{pattern}` is stale: every test that it covers passes, this one too"
                );
                Description::new("stale-known-failure", headline, REMOVE_ENTRY)
            }
            ProjectFault::UnusedKnownFailures(patterns) => {
                let patterns = patterns.join("`, `");
                let headline = format!(
                    "a known failure is stale, since no test has such a name: `{}`",
                    printable(&patterns)
                );
                Description::new("unused-known-failures", headline, REMOVE_ENTRY)
            }
        }
    }

    /// Why there are no tests to run.
    pub fn load_error(&self, LoadError(problem): &LoadError) -> String {
        match problem {
            LoadProblem::NoToolList(error) => self.no_reply_with_stderr(error),
            LoadProblem::Settings(error) => error.to_string(),
            LoadProblem::Snapshot(error) => {
                let advice = for_snapshot(error)
                    .map(|advice| format!("\n{}", wrap(&self.advice(advice, None))));
                self.snapshot(error) + &advice.unwrap_or_default()
            }
        }
    }

    fn snapshot(&self, error: &SnapshotError) -> String {
        let (path, problem) = match error {
            SnapshotError::ToolsUnreadable(error) => return error.to_string(),
            SnapshotError::ToolsDiffer(path, diff) => {
                return format!(
                    "the server's tools differ from {}\n\n{}",
                    path.display(),
                    secrets::hide(diff)
                );
            }
            SnapshotError::NotCaptured(error) => {
                return format!("nothing was overwritten: {}", self.no_reply_with_stderr(error));
            }
            SnapshotError::NotWritten(error) => return error.to_string(),
            SnapshotError::Plan(path, problem) => (path.display(), problem),
        };
        match problem {
            PlanError::Missing => format!("{path}: the file does not exist"),
            PlanError::Unreadable(cause) => format!("{path}: {cause}"),
            PlanError::NoHeader => format!("{path}: does not start with `{}`", snapshot::header()),
            PlanError::Outdated => self.rerun.with_commands(OUTDATED_PLAN),
            PlanError::Newer => {
                format!("{path}: a newer mcp-verdict wrote it, so update that dependency")
            }
            PlanError::Differs(lines) => {
                format!("the plan differs from {path}\n\n{}", changed_lines(lines))
            }
        }
    }
}

pub(super) const OUTDATED_PLAN: &str =
    "an older mcp-verdict wrote verdict.plan; update it with `{overwrite}`";

fn changed_lines(lines: &[ChangedLine]) -> String {
    let mut shown = String::new();
    for line in lines.iter().take(SHOWN_LINES) {
        let _ =
            writeln!(shown, "{} {}", if line.is_new { '+' } else { '-' }, excerpt(&line.text, 300));
    }
    if lines.len() > SHOWN_LINES {
        let _ = writeln!(shown, "and {} more lines", lines.len() - SHOWN_LINES);
    }
    shown
}

fn for_snapshot(error: &SnapshotError) -> Option<Advice> {
    Some(plain(match error {
        SnapshotError::ToolsUnreadable(_) => {
            "Run `{learn}` to save the server's tools and find working calls, or \
             `{overwrite}` only to save them. Commit the files that it writes."
        }
        SnapshotError::ToolsDiffer(..) | SnapshotError::Plan(..) => {
            "If the change is meant, run `{overwrite}` and commit tools.json and verdict.plan."
        }
        SnapshotError::NotCaptured(_) | SnapshotError::NotWritten(_) => return None,
    }))
}

/// `overwrite` would leave the learned calls as they are, though they may no longer fit.
pub(super) fn advice_with_learned_file(fault: &ProjectFault) -> Option<Advice> {
    let ProjectFault::Snapshot(error) = fault else { return None };
    matches!(**error, SnapshotError::ToolsDiffer(..) | SnapshotError::Plan(..)).then_some(plain(
        "If the change is meant, run `{learn}` and commit the files that it writes.",
    ))
}
