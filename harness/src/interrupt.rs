//! Ctrl-C: the first ends the run with what it has found, and a second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{process, thread};

use tokio::runtime::Builder;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::ctrl_c;

/// The exit code that shells give a process which Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

/// A launcher such as npm passes on the signal that the terminal has sent to us too.
const SAME_KEYPRESS: Duration = Duration::from_millis(300);

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);

/// Where the signal cannot be caught, it ends the process as usual.
pub fn catch_interrupt() {
    let Ok(runtime) = Builder::new_current_thread().enable_io().build() else { return };
    // The handler is in place before this returns, so before any server is started.
    let _context = runtime.enter();
    #[cfg(unix)]
    let signals = signal(SignalKind::interrupt());
    #[cfg(windows)]
    let signals = ctrl_c();
    let Ok(mut signals) = signals else { return };
    thread::spawn(move || {
        let mut first = None;
        while runtime.block_on(signals.recv()).is_some() {
            HAS_HAPPENED.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(Instant::now).elapsed() > SAME_KEYPRESS {
                process::exit(INTERRUPTED.into());
            }
        }
    });
}

/// Whether Ctrl-C has been caught.
pub fn is_interrupted() -> bool {
    HAS_HAPPENED.load(Ordering::Relaxed)
}
