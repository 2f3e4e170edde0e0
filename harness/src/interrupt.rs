//! Ctrl-C: the first ends the run with what it has found, and a second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{process, thread};

use tokio::runtime::Builder;
use tokio::signal::ctrl_c;

/// The exit code that shells give a process which Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);

/// Where the signal cannot be caught, it ends the process as usual.
pub fn catch_interrupt() {
    thread::spawn(|| {
        let Ok(runtime) = Builder::new_current_thread().enable_io().build() else { return };
        while runtime.block_on(ctrl_c()).is_ok() {
            if HAS_HAPPENED.swap(true, Ordering::Relaxed) {
                process::exit(INTERRUPTED.into());
            }
        }
    });
}

/// Whether Ctrl-C has been caught.
pub fn is_interrupted() -> bool {
    HAS_HAPPENED.load(Ordering::Relaxed)
}
