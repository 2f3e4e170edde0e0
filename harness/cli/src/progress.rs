//! What `run` shows while it runs: the first failure of each cause, and how far it has come.

use std::io;

use mcp_verdict::__cli::{GroupKey, Outcome, ProgressBar, Renderer, Status};

use crate::print;

pub(crate) struct Progress<'w> {
    renderer: &'w Renderer,
    total: usize,
    done: usize,
    failed: usize,
    is_clean: bool,
    shown_causes: Vec<GroupKey>,
    bar: ProgressBar,
}

impl<'w> Progress<'w> {
    pub(crate) fn new(total: usize, renderer: &'w Renderer) -> Self {
        let bar = ProgressBar::default();
        Self { renderer, total, done: 0, failed: 0, is_clean: true, shown_causes: Vec::new(), bar }
    }

    pub(crate) fn add(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.done += 1;
        self.failed += usize::from(outcome.status == Status::Failed);
        self.is_clean &= matches!(outcome.status, Status::Passed | Status::Ignored);
        if outcome.status == Status::Failed && !outcome.fails_for_strictness() {
            let group_key = self.renderer.group_key(outcome);
            if !self.shown_causes.contains(&group_key) {
                self.shown_causes.push(group_key);
                self.bar.clear();
                print(|out| writeln!(out, "{}", self.renderer.in_full(outcome)))?;
            }
        }
        let Self { done, total, failed, .. } = *self;
        self.bar.show(done, total, format_args!("{done}/{total} tests, {failed} failed"));
        Ok(())
    }

    /// True if nothing failed or was inconclusive.
    pub(crate) fn finish(self) -> bool {
        self.is_clean
    }
}
