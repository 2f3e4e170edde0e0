//! Results in words: failures, transcripts, the closing summary, and the reports for files. It decides nothing.

mod grouping;
mod groups;
mod html;
mod json;
mod junit;
mod language;
mod learn;
mod markdown;
mod notice;
#[cfg(feature = "cli")]
mod program;
mod progress_bar;
mod renderer;
mod rerun;
mod shell;
mod suggestion;
mod summary;
mod terms;
mod update;

use mcp_verdict_core::text::{count, printable_lines};

pub use self::grouping::GroupKey;
use self::grouping::one_line;
pub use self::learn::LearnProgress;
pub(crate) use self::notice::Notice;
pub use self::notice::to_stderr;
#[cfg(feature = "cli")]
pub use self::program::program;
pub use self::progress_bar::ProgressBar;
#[cfg(feature = "cli")]
pub use self::renderer::status_text;
pub use self::renderer::{Renderer, transcript_of};
pub(crate) use self::renderer::{indented_transcript, reason};
pub use self::shell::Shell;
use crate::judge::Change;
use crate::judge::causes::ONLY_THIS_FAILS;
use crate::reply::Language;
use crate::reply::wordings::FROM_BELOW;
use crate::run::{Results, TestResult};
use crate::seal::Refusal;
use crate::secrets;
use crate::verdict::Status;
use crate::words::{Advice, quote};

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

/// The results of a run in words. It displays as the closing summary.
pub struct Report {
    /// What it is about.
    pub results: Results,
    renderer: Renderer,
}

impl Report {
    /// Nothing is worded until it is shown.
    pub fn new(results: Results, renderer: Renderer) -> Self {
        Self { results, renderer }
    }

    /// The text of a report file.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Json => json::render(self),
            Format::Junit => junit::render(self),
            Format::Html => html::render(self),
            Format::Markdown => markdown::render(self),
        }
    }

    /// The failures that came to light only after their tests had been reported as passed.
    pub(crate) fn late_failures(&self) -> String {
        self.results.late_failures().map(|result| self.renderer.in_full(result) + "\n").collect()
    }

    /// As in "9 of 23 tools worked".
    fn worked(&self) -> String {
        let (worked, called) = (self.results.tools_that_worked(), self.results.tools_called());
        format!("{} of {} worked", worked.len(), count(called.len(), "tool"))
    }

    /// Each tool that never worked, with what its first valid call got.
    fn idle_tools(&self) -> Vec<(&str, String)> {
        let is_of = |result: &&TestResult, name| {
            result.is_case_that_ran() && result.test.tool().is_some_and(|tool| tool.name() == name)
        };
        let with_reply = |name| {
            let first = self.results.tests.iter().find(|result| is_of(result, name));
            let reply = match first.map(|result| (result, self.results.first_error(name))) {
                Some((_, Some(error))) => quote(error),
                Some((result, None)) if result.status != Status::Passed => one_line(result),
                _ => "its replies show no work".to_owned(),
            };
            (name, reply)
        };
        self.results.tools_that_never_worked().into_iter().map(with_reply).collect()
    }

    /// What to do about those.
    fn advice_on_idle_tools(&self) -> String {
        let lead = "Only the argument checks of such a tool were tested.";
        if self.results.tests.iter().any(|result| result.has_learned_file) {
            format!(
                "{lead} `learn` found no call that works, so give it known-good `arguments` in a verdict.toml."
            )
        } else {
            format!("{lead} Run `{}` to search for calls that work.", self.renderer.rerun.learn())
        }
    }

    /// What the seal refused, where that may be why a tool never worked or a test proves nothing. A server may
    /// have been refused its database as it started, and then fail every call with no further try.
    fn telling_refusals(&self) -> &[Refusal] {
        let is_in_doubt =
            |result: &TestResult| result.has(|finding| !finding.refusals().is_empty());
        let may_tell = !self.results.tools_that_never_worked().is_empty()
            || self.results.tests.iter().any(is_in_doubt);
        if may_tell { &self.results.refused } else { &[] }
    }

    /// `None` if there is nothing to advise.
    fn advice(&self, advice: Advice) -> Option<String> {
        let has_learned = self.results.tests.iter().any(|result| result.has_learned_file);
        self.renderer.advice(advice, self.language(), has_learned)
    }

    fn language(&self) -> Option<Language> {
        let by_schema =
            || self.results.tests.iter().find_map(|result| self.renderer.language_for(result));
        self.results.tests.iter().find_map(|result| result.language).or_else(by_schema)
    }

    fn counts(&self) -> String {
        let [failed, inconclusive, ignored] =
            [Status::Failed, Status::Inconclusive, Status::Ignored]
                .map(|status| self.results.count(status));
        let (proven, untested) = (self.results.proven(), count(self.results.untested(), "rule"));
        format!(
            "{proven} proven, {failed} failed, {inconclusive} inconclusive, {ignored} ignored, {untested} untested"
        )
    }

    /// The setting that would allow a failure, where that is safe to offer.
    fn suggestion(&self, result: &TestResult) -> Option<String> {
        let (tool, case) = result.test.tool().zip(result.test.case())?;
        let finding = result
            .finding()
            .filter(|finding| finding.is(&[ONLY_THIS_FAILS]) && finding.habit.is_none())?;
        let error = finding.message.as_ref()?;
        if FROM_BELOW.is_in(&error.text)
            || Change::of(&tool.plan, case).is_refused_by_name_in(error)
        {
            return None;
        }
        let (error, arguments) = (secrets::hide(&error.text), result.arguments());
        suggestion::business_errors_line(
            &error,
            arguments.unwrap_or_default(),
            &self.results.own_refusals,
        )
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
