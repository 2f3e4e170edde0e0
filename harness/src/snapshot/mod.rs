//! The committed `tools.json`, `verdict.plan` and `verdict.replies`: checking them, and writing them on request.

pub(crate) mod answer;
pub(crate) mod baseline;
mod change;
mod file;
mod plan_file;
pub(crate) mod replies;

use std::path::PathBuf;
use std::{fs, io};

use mcp_verdict_core::drift::drifted_tools;
use mcp_verdict_core::{files, text};
use mcp_verdict_fuzzer::Diff;
use mcp_verdict_fuzzer::Tools;

pub use self::file::{WriteError, write_atomically};
pub(crate) use self::file::{check_writable, remove_stale_drafts};
use self::plan_file::{PlanError, header};
use crate::secrets;
use crate::suite::Suite;
use crate::verdict::{Cause, Finding, Proof, Verdict, failure};
use crate::words::{Advice, first_lines};

pub(crate) const SNAPSHOT: Cause = Cause::failure("snapshot", "", "");
pub(crate) const OUTDATED_PLAN: Cause = Cause::skip(
    "outdated-plan",
    "an older mcp-verdict wrote verdict.plan",
    "Run `{overwrite}`, and commit verdict.plan.",
);
const OVERWRITE: &str =
    "If the change is meant, run `{overwrite}` and commit the files that it writes.";
/// `overwrite` would leave the learned calls as they are, though they may no longer fit.
const TAKE_CHANGE: Advice = Advice::until_learned(
    OVERWRITE,
    "If the change is meant, run `{learn}` and commit the files that it writes.",
);
const SHOWN_LINES: usize = 60;
/// A plan is far larger than its tool list.
const LARGEST_PLAN: u64 = 256 << 20;

#[derive(Clone)]
pub(crate) struct Snapshots {
    pub(crate) tools_path: PathBuf,
}

impl Snapshots {
    fn plan_path(&self) -> PathBuf {
        self.tools_path.with_file_name("verdict.plan")
    }

    pub(crate) fn read_tools(&self) -> Result<Tools, Finding> {
        let advice = "Run `{learn}` to save the server's tools and find working calls, or `{overwrite}` only to \
                      save them. Commit the files that it writes.";
        files::read_tools(&self.tools_path)
            .map_err(|error| failure(SNAPSHOT.name, error.to_string(), advice))
    }

    pub(crate) fn check_tools(&self, live: &Tools) -> Verdict {
        let saved = self.read_tools()?;
        let diff = Diff::new(&saved, live);
        if diff.is_empty() {
            return Proof::of_matches(1);
        }
        let (path, diff) = (self.tools_path.display(), secrets::hide(&diff.to_string()));
        let has_same_rules = saved.definitions.len() == live.definitions.len()
            && drifted_tools(&saved, live).is_empty();
        Err(failure(
            SNAPSHOT.name,
            format!("the server's tools differ from {path}\n\n{diff}"),
            if has_same_rules { Advice::plain(OVERWRITE) } else { TAKE_CHANGE },
        ))
    }

    pub(crate) fn check_plan(&self, suite: &Suite) -> Verdict {
        let Err(problem) = self.compare_plan(&plan_file::render(suite)) else {
            return Proof::of_matches(1);
        };
        let path = self.plan_path().display().to_string();
        let headline = match problem {
            PlanError::Outdated => return Err(OUTDATED_PLAN.into()),
            PlanError::Unreadable(cause) => format!("{path}: {cause}"),
            PlanError::NoHeader => format!("{path}: does not start with `{}`", header()),
            PlanError::Newer => {
                format!("{path}: a newer mcp-verdict wrote it, so update that dependency")
            }
            PlanError::Differs(lines) => {
                format!("the plan differs from {path}\n\n{}\n", first_lines(&lines, SHOWN_LINES))
            }
        };
        Err(failure(SNAPSHOT.name, headline, TAKE_CHANGE))
    }

    pub(crate) fn is_plan_outdated(&self) -> bool {
        self.compare_plan("") == Err(PlanError::Outdated)
    }

    fn compare_plan(&self, current: &str) -> Result<(), PlanError> {
        let path = self.plan_path();
        let bytes = match fs::metadata(&path) {
            Ok(file) if file.len() > LARGEST_PLAN => {
                Err(format!("the file is larger than the limit of {} MiB", LARGEST_PLAN >> 20))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err("the file does not exist".to_owned())
            }
            _ => fs::read(&path).map_err(|error| error.to_string()),
        };
        let bytes = bytes.map_err(PlanError::Unreadable)?;
        let saved = text::decode_any_size(&bytes)
            .map_err(|error| PlanError::Unreadable(error.to_string()))?;
        plan_file::compare(&saved, current)
    }

    /// Writes the files that do not say the same already, so that cargo sees no needless change.
    pub(crate) fn overwrite(&self, live: &Tools, suite: &Suite) -> Result<(), WriteError> {
        let list = live.to_json();
        if !self.read_tools().is_ok_and(|saved| saved.to_json() == list) {
            write_atomically(&self.tools_path, list)?;
        }
        let plan = plan_file::render(suite);
        if self.compare_plan(&plan).is_err() {
            write_atomically(&self.plan_path(), &plan)?;
        }
        Ok(())
    }
}
