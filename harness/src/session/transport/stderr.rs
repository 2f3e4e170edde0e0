//! What a server wrote to standard error during one request.

const KEPT_BYTES: usize = 4 << 10;
const KEPT_LINES: usize = 10;

/// The end of it. After a panic it starts at the panic, or a backtrace would push that out.
#[derive(Default)]
pub(super) struct Stderr {
    bytes: Vec<u8>,
    has_panic: bool,
}

impl Stderr {
    pub(super) fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        if !self.has_panic {
            let panic = find_panic(&self.bytes);
            self.has_panic = panic.is_some();
            self.bytes.drain(..panic.unwrap_or(self.bytes.len().saturating_sub(KEPT_BYTES)));
        }
        self.bytes.truncate(KEPT_BYTES);
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.has_panic = false;
    }

    pub(super) fn panic(&self) -> Option<String> {
        self.has_panic.then(|| self.text().lines().take(2).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let lines: Vec<_> = text.trim().lines().collect();
        let first = if self.has_panic { 0 } else { lines.len().saturating_sub(KEPT_LINES) };
        lines[first..lines.len().min(first + KEPT_LINES)].join("\n")
    }
}

/// Rust starts a line with its panic. Further in, a log is only quoting one.
fn find_panic(bytes: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(bytes, b" panicked at ")
        .map(|at| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1))
        .find(|line| bytes[*line..].starts_with(b"thread '"))
}
