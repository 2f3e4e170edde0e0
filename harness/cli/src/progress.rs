//! What `run` shows while it runs: the first failure of each cause, how far it has come, and under
//! `--verbose` every test with its calls.

use std::io;

use mcp_verdict::__cli::{
    GroupKey, ProgressBar, Renderer, Status, TestResult, status_text, transcript_of,
};

use crate::print;

pub(crate) struct Progress<'w> {
    renderer: &'w Renderer,
    total: usize,
    done: usize,
    failed: usize,
    is_verbose: bool,
    shown_causes: Vec<GroupKey>,
    bar: ProgressBar,
}

impl<'w> Progress<'w> {
    pub(crate) fn new(total: usize, renderer: &'w Renderer, is_verbose: bool) -> Self {
        let bar = ProgressBar::default();
        Self { renderer, total, done: 0, failed: 0, is_verbose, shown_causes: Vec::new(), bar }
    }

    pub(crate) fn add(&mut self, result: &TestResult) -> io::Result<()> {
        self.done += 1;
        self.failed += usize::from(result.status == Status::Failed);
        if self.is_verbose {
            let (status, transcript) = (status_text(result), transcript_of(result));
            self.bar.clear();
            print(|out| write!(out, "{} ... {status}\n{transcript}", result.test.name()))?;
        }
        if result.status == Status::Failed && !result.fails_for_strictness() {
            let group_key = GroupKey::of(result);
            if !self.shown_causes.contains(&group_key) {
                self.shown_causes.push(group_key);
                self.bar.clear();
                print(|out| writeln!(out, "{}", self.renderer.in_full(result)))?;
            }
        }
        let Self { done, total, failed, .. } = *self;
        self.bar.show(done, total, format_args!("{done}/{total} tests, {failed} failed"));
        Ok(())
    }
}
