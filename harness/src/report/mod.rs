//! Every sentence that a user reads: failures, the closing summary, and the reports for files.

mod advice;
mod cause_name;
mod contract;
mod grouping;
mod groups;
mod html;
mod json;
mod junit;
mod language;
mod learn;
mod markdown;
mod no_reply;
mod notice;
mod progress_bar;
mod renderer;
mod rerun;
mod secrets;
mod steps;
mod suggestion;
mod summary;
mod warnings;

use std::path::Path;

use mcp_verdict_core::text::{count, printable_lines};

#[cfg(feature = "cli")]
pub use self::grouping::GroupKey;
pub use self::learn::LearnProgress;
pub(crate) use self::notice::Notice;
pub use self::notice::to_stderr;
pub use self::progress_bar::ProgressBar;
pub use self::renderer::Renderer;
use crate::cause::{Cause, Status};
use crate::judge::Change;
use crate::run::{Findings, Outcome};
use crate::snapshot::{WriteError, write_atomically};

/// The forms in which a report can be written.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// For programs.
    Json,
    /// For CI systems.
    Junit,
    /// For people.
    Html,
    /// For a pull request.
    Markdown,
}

/// The outcomes of a run. It displays as the closing summary.
pub struct Report {
    findings: Findings,
    renderer: Renderer,
}

impl Report {
    /// Nothing is worded until it is shown or written.
    pub fn new(findings: Findings, renderer: Renderer) -> Self {
        Self { findings, renderer }
    }

    /// Whether a test failed, cases ran and proved nothing, or the run was cut short.
    pub fn has_failed(&self) -> bool {
        self.count(Status::Failed) > 0
            || self.lacks_evidence()
            || self.outcomes().iter().any(|outcome| outcome.cause == Cause::Interrupted)
    }

    /// Writes the report to a file.
    pub fn write(&self, format: Format, path: &Path) -> Result<(), WriteError> {
        let text = match format {
            Format::Json => json::render(self),
            Format::Junit => junit::render(self),
            Format::Html => html::render(self),
            Format::Markdown => markdown::render(self),
        };
        write_atomically(path, text)
    }

    /// The failures that came to light only after their tests had been reported as passed.
    pub(crate) fn late_failures(&self) -> String {
        self.findings
            .late
            .iter()
            .map(|index| self.renderer.in_full(&self.outcomes()[*index]) + "\n")
            .collect()
    }

    fn outcomes(&self) -> &[Outcome] {
        &self.findings.outcomes
    }

    /// Their names, and the number of tools that were called.
    fn tools_that_worked(&self) -> (Vec<&str>, usize) {
        let mut tried: Vec<_> = self
            .outcomes()
            .iter()
            .filter(|outcome| outcome.is_case_that_ran())
            .filter_map(|outcome| outcome.test.tool())
            .map(|tool| tool.name())
            .collect();
        tried.dedup();
        (
            tried.iter().copied().filter(|tool| self.findings.memory.has_worked(tool)).collect(),
            tried.len(),
        )
    }

    /// As in "9 of 23 tools worked".
    fn worked(&self) -> String {
        let (worked, tried) = self.tools_that_worked();
        format!("{} of {} worked", worked.len(), count(tried, "tool"))
    }

    fn counts(&self) -> String {
        let [failed, inconclusive, ignored] =
            [Status::Failed, Status::Inconclusive, Status::Ignored]
                .map(|status| self.count(status));
        let (proven, untested) = (self.proven(), count(self.untested(), "rule"));
        format!(
            "{proven} proven, {failed} failed, {inconclusive} inconclusive, {ignored} ignored, {untested} untested"
        )
    }

    /// The setting that would allow a failure, where that is safe to offer.
    fn suggestion(&self, outcome: &Outcome) -> Option<String> {
        let (tool, case) = outcome.test.tool().zip(outcome.test.case())?;
        let message = outcome.message().filter(|_| outcome.cause == Cause::OnlyThisFails)?;
        if Change::of(&tool.plan, case).is_refused_by_name_in(message) {
            return None;
        }
        let arguments = outcome.arguments().unwrap_or_default();
        suggestion::business_errors_line(
            &self.renderer.secrets.hide(&message.text),
            arguments,
            &self.findings.memory.possible_refusals,
        )
    }

    fn count(&self, status: Status) -> usize {
        self.outcomes().iter().filter(|outcome| outcome.status == status).count()
    }

    fn proven(&self) -> usize {
        self.outcomes()
            .iter()
            .filter(|outcome| outcome.status == Status::Passed && outcome.test.case().is_some())
            .count()
    }

    fn untested(&self) -> usize {
        self.findings.suite.tools.iter().map(|tool| tool.plan.untested.len()).sum()
    }

    fn lacks_evidence(&self) -> bool {
        let is_conclusive = |outcome: &Outcome| {
            matches!(outcome.status, Status::Passed | Status::Failed)
                || outcome.known_failure.is_some()
        };
        let is_in_doubt = |outcome: &Outcome| {
            outcome.status == Status::Inconclusive || outcome.cause.is_skipped()
        };
        self.outcomes().iter().any(is_in_doubt)
            && !self
                .outcomes()
                .iter()
                .any(|outcome| outcome.test.case().is_some() && is_conclusive(outcome))
    }
}

/// Text as XML and HTML take it, in an element or between double quotes.
fn escape(text: &str) -> String {
    printable_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
