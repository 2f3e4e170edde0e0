//! A server in a child process.

use std::pin::{Pin, pin};
use std::process::Stdio;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::process::{Child, ChildStderr, Command};

use super::lines::{Lines, Watch};
use super::process_tree::ProcessTree;
use super::{CallError, Transport};

const LOG_BYTES: usize = 4 << 10;
const LOG_LINES: usize = 10;
const PANIC: &[u8] = b" panicked at ";

pub(super) fn open(command: &mut Command) -> Result<Box<dyn Transport>, CallError> {
    let lines = Lines::open(|| {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (tree, mut child) = ProcessTree::spawn(command)?;
        let (stdout, stdin) =
            child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = child.stderr.take();
        Ok((
            stdout,
            stdin,
            Process {
                tree: Some(tree),
                child,
                stderr,
                chunk: vec![0; 64 << 10],
                log: Log::default(),
                end: None,
            },
        ))
    });
    match lines {
        Ok(lines) => Ok(Box::new(lines)),
        Err(error) => Err(CallError::CannotRun {
            program: command.as_std().get_program().display().to_string(),
            cause: error.to_string(),
        }),
    }
}

struct Process {
    tree: Option<ProcessTree>,
    child: Child,
    stderr: Option<ChildStderr>,
    chunk: Vec<u8>,
    log: Log,
    end: Option<String>,
}

impl Watch for Process {
    fn poll(&mut self, context: &mut Context<'_>) {
        // A few reads at a time, so that a flood on stderr cannot starve the replies.
        for reads_left in (0..4).rev() {
            let Some(stderr) = &mut self.stderr else { break };
            let mut chunk = ReadBuf::new(&mut self.chunk);
            match Pin::new(stderr).poll_read(context, &mut chunk) {
                Poll::Pending => break,
                Poll::Ready(_) if chunk.filled().is_empty() => self.stderr = None,
                Poll::Ready(_) => self.log.push(chunk.filled()),
            }
            if reads_left == 0 {
                context.waker().wake_by_ref();
            }
        }
        if self.end.is_none()
            && let Poll::Ready(status) = pin!(self.child.wait()).poll(context)
        {
            self.end =
                Some(status.map_or_else(|error| error.to_string(), |status| status.to_string()));
        }
    }

    fn panic(&self) -> Option<String> {
        self.log.has_panic.then(|| self.stderr().lines().take(2).collect::<Vec<_>>().join(" "))
    }

    fn end(&self) -> Option<String> {
        self.end.clone()
    }

    fn stderr(&self) -> String {
        let text = String::from_utf8_lossy(&self.log.bytes);
        let lines: Vec<_> = text.trim().lines().collect();
        let first = if self.log.has_panic { 0 } else { lines.len().saturating_sub(LOG_LINES) };
        lines[first..].iter().take(LOG_LINES).copied().collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree = None;
        let _ = self.child.start_kill();
        // The next server may need a port or a lock that this one still holds.
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// The end of standard error. After a panic it starts at the panic, or a backtrace would push that out.
#[derive(Default)]
struct Log {
    bytes: Vec<u8>,
    has_panic: bool,
}

impl Log {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        if !self.has_panic {
            let line_start =
                |at| memchr::memrchr(b'\n', &self.bytes[..at]).map_or(0, |end| end + 1);
            let mut mentions =
                memchr::memmem::find_iter(&self.bytes, PANIC).map(|at| line_start(at)..at);
            let panic = mentions.find(|lead| {
                memchr::memmem::find(&self.bytes[lead.clone()], b"thread '").is_some()
            });
            self.has_panic = panic.is_some();
            self.bytes.drain(
                ..panic.map_or(self.bytes.len().saturating_sub(LOG_BYTES), |lead| lead.start),
            );
        }
        self.bytes.truncate(LOG_BYTES);
    }
}
