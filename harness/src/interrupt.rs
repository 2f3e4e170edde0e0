//! Ctrl-C: the first ends the run with what it has found, and a second ends the process.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::os;

/// The exit code that shells give a process which Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

/// A launcher such as npm passes on the signal that the terminal has sent to us too.
const SAME_KEYPRESS: Duration = Duration::from_millis(300);

const NEVER: u64 = u64::MAX;

static CAUGHT_SINCE: OnceLock<Instant> = OnceLock::new();
/// When the first one came, in milliseconds after that.
static FIRST: AtomicU64 = AtomicU64::new(NEVER);

/// Where the signal cannot be caught, it ends the process as usual.
pub fn catch_interrupt() {
    CAUGHT_SINCE.get_or_init(Instant::now);
    os::on_interrupt(note_interrupt);
}

extern "C" fn note_interrupt(_signal: c_int) {
    let now = CAUGHT_SINCE.get().map_or(0, |start| start.elapsed().as_millis() as u64);
    let first = FIRST.fetch_min(now, Ordering::Relaxed);
    if Duration::from_millis(now.saturating_sub(first)) > SAME_KEYPRESS {
        os::exit_at_once(INTERRUPTED);
    }
}

/// Whether Ctrl-C has been caught.
pub fn is_interrupted() -> bool {
    FIRST.load(Ordering::Relaxed) != NEVER
}
