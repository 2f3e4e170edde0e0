//! What `run` shows while it runs: the first failure of each cause, and how far it has come.

use std::io;

use mcp_verdict::__cli::{Likeness, Meter, Outcome, Status, Words};

use crate::print;

pub(crate) struct Progress<'w> {
    words: &'w Words,
    total: usize,
    done: usize,
    failed: usize,
    is_clean: bool,
    shown_causes: Vec<Likeness>,
    meter: Meter,
}

impl<'w> Progress<'w> {
    pub(crate) fn new(total: usize, words: &'w Words) -> Self {
        let meter = Meter::default();
        Self { words, total, done: 0, failed: 0, is_clean: true, shown_causes: Vec::new(), meter }
    }

    pub(crate) fn add(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.done += 1;
        self.failed += usize::from(outcome.status == Status::Failed);
        self.is_clean &= matches!(outcome.status, Status::Passed | Status::Ignored);
        if outcome.status == Status::Failed && !outcome.fails_for_strictness() {
            let likeness = self.words.likeness(outcome);
            if !self.shown_causes.contains(&likeness) {
                self.shown_causes.push(likeness);
                self.meter.clear();
                print(|out| writeln!(out, "{}", self.words.in_full(outcome)))?;
            }
        }
        let Self { done, total, failed, .. } = *self;
        self.meter.show(done, total, format_args!("{done}/{total} tests, {failed} failed"));
        Ok(())
    }

    /// True if nothing failed or was inconclusive.
    pub(crate) fn finish(self) -> bool {
        self.is_clean
    }
}
