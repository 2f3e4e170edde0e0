//! Newline-delimited JSON over a pair of byte streams, with an eye on the server behind them.

use std::future::poll_fn;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;
use tokio::time::{Sleep, sleep};

use super::{CallError, LARGEST_MESSAGE, Outgoing, Transport};
use crate::interrupt::is_interrupted;
use crate::seal::Seal;

/// How often a wait looks for Ctrl-C.
const INTERRUPT_POLL: Duration = Duration::from_millis(100);
/// How long a failing server gets to finish saying why.
const STDERR_WAIT: Duration = Duration::from_millis(100);
/// How long a reply is waited for after a panic. rmcp sends none, but a log may only be quoting one.
const AFTER_PANIC: Duration = Duration::from_millis(400);
/// How long a server gets to clean up once its input is closed, and then after TERM.
const GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];
const GRACE_WHEN_BROKEN: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(500)];

/// What can be seen of a server apart from its replies.
pub(super) trait Monitor: Send {
    /// Takes in what has happened since the last time.
    fn poll(&mut self, context: &mut Context<'_>);

    fn panic(&self) -> Option<String>;

    fn seal(&self) -> Option<&Seal> {
        None
    }

    /// Asks the server to end.
    fn terminate(&mut self) {}

    /// Whether nothing is left that is worth waiting for.
    fn has_stopped(&self) -> bool {
        true
    }

    /// How the server ended, if it has.
    fn end(&self) -> Option<String>;

    fn stderr(&self) -> String;

    fn forget_stderr(&mut self);
}

pub(super) struct Lines<R, W, V: Monitor> {
    reader: BufReader<R>,
    writer: Option<W>,
    line: Vec<u8>,
    is_broken: bool,
    poller: Poller<V>,
}

struct Poller<V> {
    monitor: V,
    /// Whether a tool has been called. Before that, a panic in the log is from another day.
    is_busy: bool,
    /// When waiting ends, since the server has panicked.
    after_panic: Option<Instant>,
    /// Whether the last work had to wait, which is when the runtime learns of other output.
    has_waited: bool,
    /// One timer, moved on for each message, since registering a new one costs a system call.
    timer: Pin<Box<Sleep>>,
    /// Runs on the test's own thread, so that a call needs no hand-over. Dropped last.
    runtime: Runtime,
}

impl<R, W, V: Monitor> Lines<R, W, V> {
    /// `start` runs inside the connection's runtime.
    pub(super) fn open(start: impl FnOnce() -> io::Result<(R, W, V)>) -> io::Result<Self>
    where
        R: AsyncRead,
    {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let ((reader, writer, monitor), timer) = {
            let _inside = runtime.enter();
            (start()?, Box::pin(sleep(Duration::ZERO)))
        };
        let reader = BufReader::with_capacity(64 << 10, reader);
        Ok(Self {
            reader,
            writer: Some(writer),
            line: Vec::new(),
            is_broken: false,
            poller: Poller {
                monitor,
                is_busy: false,
                after_panic: None,
                has_waited: false,
                timer,
                runtime,
            },
        })
    }

    /// Says what went wrong, once the server has had a moment to explain itself.
    fn diagnose(&mut self, if_running: CallError) -> CallError {
        self.is_broken = true;
        let monitor = &self.poller.monitor;
        if monitor.end().is_some() || matches!(if_running, CallError::Closed { .. }) {
            self.poller.wait(STDERR_WAIT, |_| false);
        }
        match (self.poller.monitor.panic(), self.poller.monitor.end()) {
            (Some(message), _) => CallError::Panic(message),
            (None, Some(end)) => CallError::Closed { end: Some(end), partial: self.line.clone() },
            (None, None) => if_running,
        }
    }
}

impl<V: Monitor> Poller<V> {
    /// `None` if the deadline passes, the server ends or Ctrl-C comes before `work` is done.
    fn run<T>(&mut self, deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        self.timer.as_mut().reset(deadline.min(Instant::now() + INTERRUPT_POLL).into());
        self.has_waited = false;
        self.runtime.block_on(poll_fn(|context| {
            self.monitor.poll(context);
            if self.is_busy && self.monitor.panic().is_some() {
                self.after_panic.get_or_insert_with(|| Instant::now() + AFTER_PANIC);
            }
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(Some(done));
            }
            self.has_waited = true;
            let end = self.after_panic.map_or(deadline, |soon| soon.min(deadline));
            while self.timer.as_mut().poll(context).is_ready() {
                let now = Instant::now();
                if now >= end || is_interrupted() {
                    return Poll::Ready(None);
                }
                self.timer.as_mut().reset(end.min(now + INTERRUPT_POLL).into());
            }
            if self.monitor.end().is_some() { Poll::Ready(None) } else { Poll::Pending }
        }))
    }

    /// Takes in what was logged before a line that was there at once, or the next call would get it.
    fn catch_up(&mut self) {
        if !self.has_waited {
            self.runtime.block_on(async {
                yield_now().await;
                poll_fn(|context| {
                    self.monitor.poll(context);
                    Poll::Ready(())
                })
                .await;
            });
        }
    }

    fn wait(&mut self, longest: Duration, until: impl Fn(&V) -> bool) {
        self.timer.as_mut().reset((Instant::now() + longest).into());
        self.runtime.block_on(poll_fn(|context| {
            self.monitor.poll(context);
            if until(&self.monitor) { Poll::Ready(()) } else { self.timer.as_mut().poll(context) }
        }));
    }
}

impl<R, W, V> Transport for Lines<R, W, V>
where
    R: AsyncRead + Unpin + Send,
    W: AsyncWrite + Unpin + Send,
    V: Monitor,
{
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), CallError> {
        let writing = self.writer.as_mut().map(|writer| writer.write_all(message.text.as_bytes()));
        match writing.and_then(|writing| self.poller.run(deadline, writing)) {
            Some(Ok(())) => Ok(()),
            Some(Err(_)) => Err(self.diagnose(CallError::CLOSED)),
            None => Err(self.diagnose(CallError::NotReading)),
        }
    }

    fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, CallError> {
        let mut limited = (&mut self.reader).take((LARGEST_MESSAGE + 1 - self.line.len()) as u64);
        match self.poller.run(deadline, limited.read_until(b'\n', &mut self.line)) {
            Some(Ok(_)) if self.line.ends_with(b"\n") => {
                self.poller.catch_up();
                Ok(std::mem::take(&mut self.line))
            }
            _ if self.line.len() > LARGEST_MESSAGE => Err(self.diagnose(CallError::TooLarge)),
            Some(_) => {
                Err(self.diagnose(CallError::Closed { end: None, partial: self.line.clone() }))
            }
            None => Err(self.diagnose(CallError::Timeout { partial: self.line.clone() })),
        }
        .inspect(|_| (self.is_broken, self.poller.after_panic) = (false, None))
    }

    fn has_more(&self) -> bool {
        self.reader.buffer().contains(&b'\n')
    }

    fn ends_with_input(&mut self, limit: Duration) -> bool {
        (self.writer, self.is_broken) = (None, true);
        let deadline = Instant::now() + limit;
        // What the server still writes is read, or a full pipe would hold it up.
        self.poller.run(deadline, tokio::io::copy(&mut self.reader, &mut tokio::io::sink()));
        self.poller.run(deadline, std::future::pending::<()>());
        self.poller.monitor.end().is_some()
    }

    fn forget_stderr(&mut self) {
        self.poller.monitor.forget_stderr();
        (self.poller.is_busy, self.poller.after_panic) = (true, None);
    }

    fn seal(&self) -> Option<&Seal> {
        self.poller.monitor.seal()
    }

    fn panic(&self) -> Option<String> {
        self.poller.monitor.panic()
    }

    fn stderr(&self) -> String {
        self.poller.monitor.stderr()
    }
}

impl<R, W, V: Monitor> Drop for Lines<R, W, V> {
    fn drop(&mut self) {
        self.writer = None;
        let [to_end, after_term] = if self.is_broken { GRACE_WHEN_BROKEN } else { GRACE };
        self.poller.wait(to_end, V::has_stopped);
        self.poller.monitor.terminate();
        self.poller.wait(after_term, V::has_stopped);
    }
}
