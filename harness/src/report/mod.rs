//! Every sentence that a user reads: failures, the closing summary, and the reports for files.

mod advice;
mod html;
mod json;
mod junit;
mod no_reply;
mod notice;
mod secrets;
mod suggestion;
mod summary;
mod words;

use std::path::Path;

use mcp_verdict_fuzzer::internal;

pub(crate) use self::notice::Notice;
pub use self::words::Words;
use crate::cause::{Cause, Status};
use crate::run::{Findings, Outcome};
use crate::snapshot::{WriteError, write_atomically};
use crate::suite::Suite;

/// The forms in which a report can be written.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// For programs.
    Json,
    /// For CI systems.
    Junit,
    /// For people.
    Html,
}

/// The outcomes of a run. It displays as the closing summary.
pub struct Report {
    suite: Suite,
    outcomes: Vec<Outcome>,
    words: Words,
}

impl Report {
    /// Nothing is worded until it is shown or written.
    pub fn new(Findings { suite, outcomes }: Findings, words: Words) -> Self {
        Self { suite, outcomes, words }
    }

    /// Whether a test failed, or cases ran and proved nothing.
    pub fn has_failed(&self) -> bool {
        self.count(Status::Failed) > 0 || self.lacks_evidence()
    }

    /// Writes the report to a file.
    pub fn write(&self, format: Format, path: &Path) -> Result<(), WriteError> {
        let text = match format {
            Format::Json => json::render(self),
            Format::Junit => junit::render(self),
            Format::Html => html::render(self),
        };
        write_atomically(path, text)
    }

    fn count(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    fn proven(&self) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.status == Status::Passed && outcome.test.case().is_some())
            .count()
    }

    fn untested(&self) -> usize {
        self.suite.tools.iter().map(|tool| tool.plan.untested.len()).sum()
    }

    fn lacks_evidence(&self) -> bool {
        let is_conclusive = |outcome: &Outcome| {
            matches!(outcome.status, Status::Passed | Status::Failed)
                || outcome.known_failure.is_some()
        };
        let is_in_doubt = |outcome: &Outcome| {
            outcome.status == Status::Inconclusive || outcome.cause == Cause::Stale
        };
        self.outcomes.iter().any(is_in_doubt)
            && !self
                .outcomes
                .iter()
                .any(|outcome| outcome.test.case().is_some() && is_conclusive(outcome))
    }
}

/// Text as XML and HTML take it, in an element or between double quotes.
fn escape(text: &str) -> String {
    internal::printable_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
