//! What a server wrote to standard error during one request.

const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 10;

/// The end of it. After a panic or an abort it starts at the reason, or a backtrace would push that out.
#[derive(Default)]
pub(super) struct Stderr {
    bytes: Vec<u8>,
    has_panic: bool,
    starts_at_reason: bool,
}

impl Stderr {
    pub(super) fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        if !self.starts_at_reason {
            let panic = find_panic(&self.bytes);
            let reason = panic.or_else(|| find_abort(&self.bytes));
            (self.has_panic, self.starts_at_reason) = (panic.is_some(), reason.is_some());
            self.bytes.drain(..reason.unwrap_or(self.bytes.len().saturating_sub(KEPT_BYTES)));
        }
        self.bytes.truncate(KEPT_BYTES);
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        (self.has_panic, self.starts_at_reason) = (false, false);
    }

    pub(super) fn panic(&self) -> Option<String> {
        self.has_panic.then(|| self.text().lines().take(2).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let lines: Vec<_> = text.trim().lines().collect();
        let first = if self.starts_at_reason { 0 } else { lines.len().saturating_sub(KEPT_LINES) };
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
}
