//! What `learn` says while it runs, and afterwards.

use std::fmt::Write;

use mcp_verdict_core::text::{count, printable};

use super::groups::some_of;
use super::{ProgressBar, Renderer};
use crate::learn::{Answer, Event, Left, Stop};
use crate::run::{LearnError, LearnSummary};

const MOST_NAMES: usize = 5;

/// Shows the search on standard error while it runs.
pub struct LearnProgress {
    bar: ProgressBar,
}

impl LearnProgress {
    /// If it is verbose, it shows each try in the place of a progress bar.
    pub fn new(_renderer: &Renderer, _is_verbose: bool) -> Self {
        Self { bar: ProgressBar::default() }
    }

    /// Takes in one event.
    pub fn show(&mut self, Event::Progress { learned, tools, calls, .. }: Event<'_>) {
        self.bar.show(
            learned,
            tools,
            format_args!("{learned}/{tools} tools learned, {calls} calls"),
        );
    }
}

impl Renderer {
    /// Why nothing was written.
    pub fn learn_error(&self, error: &LearnError) -> String {
        match error {
            LearnError::Stop(Stop::Interrupted) => {
                "interrupted; verdict.learned.toml is as it was".to_owned()
            }
            LearnError::Stop(Stop::NoServer(failed)) => self.no_reply_with_stderr(failed),
            LearnError::Settings(error) => error.to_string(),
            LearnError::NotWritten(error) => error.to_string(),
        }
    }

    /// The text that ends a `learn`.
    pub fn learn_summary(&self, summary: &LearnSummary) -> String {
        let mut out = String::new();
        if !summary.learned.left.is_empty() {
            out += "no working call was found for these. Correct the values, and put the lines into verdict.toml:\n";
        }
        for left in &summary.learned.left {
            let _ = write!(
                out,
                "\n# {}\n{}",
                self.last_answer(left),
                self.secrets.hide(&left.recipe.to_toml(&left.tool))
            );
        }
        if !summary.learned.left.is_empty() {
            out += "\nthen learn again, since other tools may build on them.\n";
            if !summary.has_scratch {
                out += "with a [scratch] table in verdict.toml, files and folders can be made for the tools too.\n";
            }
        }
        if !summary.held_back.is_empty() {
            let _ = writeln!(
                out,
                "held back as destructive: {}\n  if all data is scratch, set `run-destructive = true` in verdict.toml and learn again",
                some_of(&summary.held_back, MOST_NAMES)
            );
        }
        let _ = writeln!(
            out,
            "learned {} of {} in {}; {} {}",
            summary.learned.tools - summary.learned.left.len(),
            count(summary.learned.tools, "tool"),
            count(summary.learned.calls, "call"),
            printable(&summary.path.to_string_lossy()),
            if summary.has_changed { "is written" } else { "is unchanged" },
        );
        out
    }

    fn last_answer(&self, left: &Left) -> String {
        match &left.answer {
            Some(Answer::Tool(answer)) if left.is_idle => {
                format!("succeeds, but seems to do nothing: {}", self.answer(answer))
            }
            Some(Answer::Tool(answer)) => {
                format!("last error: {}", self.answer(answer).replace('\n', " "))
            }
            Some(Answer::Step(error)) => format!("last error: {}", self.step_error(error)),
            Some(Answer::Transient(sign)) => format!("last error: {}", self.quote(sign)),
            None => "not tried: the calls ran out".to_owned(),
        }
    }
}
