//! What `run` shows while it runs: the first failure of each cause, and how far it has come.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use mcp_verdict::__cli::{Likeness, Outcome, Status, Words, tell};

use crate::print;

const WIDTH: usize = 30;
const REDRAW_AFTER: Duration = Duration::from_millis(50);
/// Where standard error is no terminal, as in CI.
const NEW_LINE_AFTER: Duration = Duration::from_secs(5);

pub(crate) struct Progress<'w> {
    words: &'w Words,
    total: usize,
    done: usize,
    failed: usize,
    is_clean: bool,
    shown_causes: Vec<Likeness>,
    is_terminal: bool,
    shown_at: Instant,
    /// Of the bar that is on the screen.
    width: usize,
}

impl<'w> Progress<'w> {
    pub(crate) fn new(total: usize, words: &'w Words) -> Self {
        let (is_terminal, shown_at) = (io::stderr().is_terminal(), Instant::now());
        Self {
            words,
            total,
            done: 0,
            failed: 0,
            is_clean: true,
            shown_causes: Vec::new(),
            is_terminal,
            shown_at,
            width: 0,
        }
    }

    pub(crate) fn add(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.done += 1;
        self.failed += usize::from(outcome.status == Status::Failed);
        self.is_clean &= matches!(outcome.status, Status::Passed | Status::Ignored);
        if outcome.status == Status::Failed && !outcome.fails_for_strictness() {
            let likeness = self.words.likeness(outcome);
            if !self.shown_causes.contains(&likeness) {
                self.shown_causes.push(likeness);
                self.clear();
                print(|out| writeln!(out, "{}", self.words.in_full(outcome)))?;
            }
        }
        if self.shown_at.elapsed() >= if self.is_terminal { REDRAW_AFTER } else { NEW_LINE_AFTER } {
            self.show();
        }
        Ok(())
    }

    /// True if nothing failed or was inconclusive.
    pub(crate) fn finish(mut self) -> bool {
        self.clear();
        self.is_clean
    }

    fn show(&mut self) {
        let counts = format!("{}/{} tests, {} failed", self.done, self.total, self.failed);
        if self.is_terminal {
            let bar = format!("[{:WIDTH$}] {counts}", "#".repeat(WIDTH * self.done / self.total));
            tell(format_args!("\r{bar}"));
            self.width = bar.len();
        } else {
            tell(format_args!("progress: {counts}\n"));
        }
        self.shown_at = Instant::now();
    }

    /// Makes room for other output.
    fn clear(&mut self) {
        if let width @ 1.. = std::mem::take(&mut self.width) {
            tell(format_args!("\r{:width$}\r", ""));
        }
    }
}
