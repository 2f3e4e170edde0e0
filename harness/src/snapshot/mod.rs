//! The committed `tools.json`, `verdict.plan` and `verdict.replies`: checking them, and writing them on request.

mod change;
mod file;
mod plan_file;
pub(crate) mod replies;

use std::path::PathBuf;
use std::{fs, io};

use mcp_verdict_core::files;
use mcp_verdict_core::text::decode_any_size;
use mcp_verdict_fuzzer::{Diff, Error, Tools};

pub(crate) use self::file::check_writable;
pub use self::file::{WriteError, write_atomically};
pub(crate) use self::plan_file::{ChangedLine, PlanError, header};
use crate::session::SessionError;
use crate::suite::Suite;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SnapshotError {
    ToolsUnreadable(Error),
    /// With the report of `diff`.
    ToolsDiffer(PathBuf, String),
    Plan(PathBuf, PlanError),
    /// The server's tools could not be got, so nothing was overwritten.
    NotCaptured(SessionError),
    NotWritten(WriteError),
}

pub(crate) struct Snapshots {
    pub(crate) tools_path: PathBuf,
}

impl Snapshots {
    fn plan_path(&self) -> PathBuf {
        self.tools_path.with_file_name("verdict.plan")
    }

    pub(crate) fn read_tools(&self) -> Result<Tools, SnapshotError> {
        files::read_tools(&self.tools_path).map_err(SnapshotError::ToolsUnreadable)
    }

    pub(crate) fn check_tools(&self, live: &Tools) -> Result<(), SnapshotError> {
        let diff = Diff::new(&self.read_tools()?, live);
        if diff.is_empty() {
            Ok(())
        } else {
            Err(SnapshotError::ToolsDiffer(self.tools_path.clone(), diff.to_string()))
        }
    }

    pub(crate) fn check_plan(&self, suite: &Suite) -> Result<(), SnapshotError> {
        self.compare_plan(&plan_file::render(suite))
            .map_err(|error| SnapshotError::Plan(self.plan_path(), error))
    }

    pub(crate) fn is_plan_outdated(&self) -> bool {
        self.compare_plan("") == Err(PlanError::Outdated)
    }

    fn compare_plan(&self, current: &str) -> Result<(), PlanError> {
        let bytes = fs::read(self.plan_path()).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => PlanError::Missing,
            _ => PlanError::Unreadable(error.to_string()),
        })?;
        let saved =
            decode_any_size(&bytes).map_err(|error| PlanError::Unreadable(error.to_string()))?;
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
