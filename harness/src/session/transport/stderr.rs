//! What a server wrote to standard error during one request.

const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 10;

/// Keeps the end of the output, or after a crash the reason for it, which a backtrace would push out.
#[derive(Default)]
pub(super) struct Stderr {
    tail: Vec<u8>,
    /// The kind of crash, and the output from its reason on.
    crash: Option<(Crash, Vec<u8>)>,
}

#[derive(PartialEq)]
enum Crash {
    Panic,
    Abort,
}

impl Stderr {
    pub(super) fn push(&mut self, chunk: &[u8]) {
        if let Some((crash, reason)) = &mut self.crash {
            reason.extend(chunk.iter().take(KEPT_BYTES - reason.len()));
            if *crash == Crash::Panic {
                return;
            }
        }
        self.tail.extend_from_slice(chunk);
        let from = |start: usize| self.tail[start..].iter().take(KEPT_BYTES).copied().collect();
        if let Some(start) = find_panic(&self.tail) {
            self.crash = Some((Crash::Panic, from(start)));
        } else if self.crash.is_none() {
            self.crash = find_abort(&self.tail).map(|start| (Crash::Abort, from(start)));
        }
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    pub(super) fn clear(&mut self) {
        self.tail.clear();
        self.crash = None;
    }

    pub(super) fn panic(&self) -> Option<String> {
        let has_panic = matches!(self.crash, Some((Crash::Panic, _)));
        has_panic.then(|| self.text().lines().take(2).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn text(&self) -> String {
        let bytes = self.crash.as_ref().map_or(&self.tail, |(_, reason)| reason);
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<_> = text.trim().lines().collect();
        let first = if self.crash.is_some() { 0 } else { lines.len().saturating_sub(KEPT_LINES) };
        lines[first..lines.len().min(first + KEPT_LINES)].join("\n")
    }
}

/// Rust starts a line with its panic. Further in, a log is only quoting one.
fn find_panic(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(bytes, b" panicked at ")
        .map(|at| start_of_line(bytes, at))
        .find(|line| bytes[*line..].starts_with(b"thread '"))
}

/// As when an allocation fails: the reason is the line before the backtrace.
fn find_abort(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find(bytes, b"\nstack backtrace:").map(|at| start_of_line(bytes, at))
}

fn start_of_line(bytes: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::Stderr;

    #[test]
    fn the_reason_for_an_abort_outlasts_its_backtrace() {
        let mut stderr = Stderr::default();
        stderr.push(b"ready\nmemory allocation of 9 bytes failed\n");
        stderr.push(b"stack backtrace:\n");
        (0..1000).for_each(|_| stderr.push(b"   0: a::frame\n"));
        assert!(stderr.text().starts_with("memory allocation of 9 bytes failed\nstack"));
        assert_eq!(stderr.panic(), None);
    }

    #[test]
    fn a_panic_is_seen_after_a_backtrace_of_any_length_and_across_chunks() {
        for frames in [0, 1000] {
            let mut stderr = Stderr::default();
            stderr.push(b"a logged error\nstack backtrace:\n");
            (0..frames).for_each(|_| stderr.push(b"   0: a::frame\n"));
            stderr.push(b"thread 'main' pani");
            stderr.push(b"cked at a.rs:1:1:\nplanted\n");
            assert_eq!(stderr.panic().unwrap(), "thread 'main' panicked at a.rs:1:1: planted");
        }
    }
}
