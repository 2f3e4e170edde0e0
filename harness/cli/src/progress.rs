//! A progress bar on standard error, when that is a terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

const WIDTH: usize = 30;
const REDRAW_AFTER: Duration = Duration::from_millis(50);

pub(crate) struct Progress {
    total: usize,
    is_shown: bool,
    /// When the bar was drawn, and how wide it is.
    drawn: Option<(Instant, usize)>,
}

impl Progress {
    pub(crate) fn new(total: usize) -> Self {
        Self { total, is_shown: io::stderr().is_terminal(), drawn: None }
    }

    pub(crate) fn show(&mut self, done: usize, failed: usize) {
        if !self.is_shown || self.drawn.is_some_and(|(when, _)| when.elapsed() < REDRAW_AFTER) {
            return;
        }
        let bar = format!(
            "[{:WIDTH$}] {done}/{}, {failed} failed",
            "#".repeat(WIDTH * done / self.total),
            self.total
        );
        eprint!("\r{bar}");
        self.drawn = Some((Instant::now(), bar.len()));
    }

    /// Makes room for other output.
    pub(crate) fn clear(&mut self) {
        if let Some((_, width)) = self.drawn.take() {
            eprint!("\r{:width$}\r", "");
        }
    }
}
