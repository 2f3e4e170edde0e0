//! A progress bar on standard error.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use super::to_stderr;

const WIDTH: usize = 30;
const REDRAW_AFTER: Duration = Duration::from_millis(50);
/// Where standard error is no terminal, as in CI.
const NEW_LINE_AFTER: Duration = Duration::from_secs(5);

/// Dropping it takes the bar off the screen.
pub struct ProgressBar {
    is_terminal: bool,
    shown_at: Instant,
    /// Of the bar that is on the screen.
    width: usize,
}

impl Default for ProgressBar {
    fn default() -> Self {
        Self { is_terminal: io::stderr().is_terminal(), shown_at: Instant::now(), width: 0 }
    }
}

impl ProgressBar {
    /// Does nothing if the last was shown just now.
    pub fn show(&mut self, done: usize, total: usize, counts: std::fmt::Arguments<'_>) {
        if self.shown_at.elapsed() < if self.is_terminal { REDRAW_AFTER } else { NEW_LINE_AFTER } {
            return;
        }
        if self.is_terminal {
            let bar = format!("[{:WIDTH$}] {counts}", "#".repeat(WIDTH * done / total));
            to_stderr(format_args!("\r{bar:0$}", self.width));
            self.width = self.width.max(bar.len());
        } else {
            to_stderr(format_args!("progress: {counts}\n"));
        }
        self.shown_at = Instant::now();
    }

    /// Makes room for other output.
    pub fn clear(&mut self) {
        if let width @ 1.. = std::mem::take(&mut self.width) {
            to_stderr(format_args!("\r{:width$}\r", ""));
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.clear();
    }
}
