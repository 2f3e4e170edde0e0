//! The report files that a run was asked for.

use std::path::PathBuf;

use crate::report::{Format, Report};
use crate::snapshot::{WriteError, check_writable, write_atomically};

/// Paths that could be written when the run began.
#[derive(Default)]
pub struct ReportFiles(Vec<(Format, PathBuf)>);

impl ReportFiles {
    /// Checks the paths now, so that no run is made for nothing. A format with no path is not wanted.
    pub fn new(wanted: [(Format, Option<PathBuf>); 4]) -> Result<Self, WriteError> {
        let mut files = Vec::new();
        for (format, path) in wanted {
            if let Some(path) = path {
                check_writable(&path)?;
                files.push((format, path));
            }
        }
        Ok(Self(files))
    }

    /// Writes all that it can, and gives the first error.
    pub fn write(&self, report: &Report) -> Result<(), WriteError> {
        let written =
            self.0.iter().map(|(format, path)| write_atomically(path, report.render(*format)));
        written.fold(Ok(()), Result::and)
    }
}
