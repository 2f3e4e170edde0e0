//! Newline-delimited JSON over a pair of byte streams, with an eye on the server behind them.

use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use super::{CallError, LARGEST_MESSAGE, Outgoing, Transport};
use crate::interrupt::is_interrupted;
use crate::seal::Seal;

/// How often a wait for a message looks for Ctrl-C, and for the end of a server whose pipes stay open.
const TICK: Duration = Duration::from_millis(50);
/// How often a wait for the server's end looks for that.
const SHORT_TICK: Duration = Duration::from_millis(1);
/// How long a failing server gets to finish saying why.
const STDERR_WAIT: Duration = Duration::from_millis(100);
/// How long a reply is waited for after a panic. rmcp sends none, but a log may only be quoting one.
const AFTER_PANIC: Duration = Duration::from_millis(400);
/// How long a server gets to clean up once its input is closed, and then after TERM.
const GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];
const GRACE_WHEN_BROKEN: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(500)];

/// The server's end of a connection. A read or a write that has got nowhere gives `WouldBlock`, at `until` or sooner.
pub(super) trait Peer: Send {
    fn read(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize>;

    fn write(&mut self, bytes: &[u8], until: Instant) -> io::Result<usize>;

    /// Waits, and takes in what the server logs, and whether it ends.
    fn watch(&mut self, until: Instant);

    fn close_input(&mut self);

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

/// A peer whose reads end at a time that is set beforehand.
struct Timed {
    peer: Box<dyn Peer>,
    until: Instant,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.peer.read(buffer, self.until)
    }
}

pub(super) struct Lines {
    reader: BufReader<Timed>,
    line: Vec<u8>,
    is_broken: bool,
    /// Whether a tool has been called. Before that, a panic in the log is from another day.
    is_busy: bool,
    /// When waiting ends, since the server has panicked.
    after_panic: Option<Instant>,
}

impl Lines {
    pub(super) fn over(peer: impl Peer + 'static) -> Box<dyn Transport> {
        let timed = Timed { peer: Box::new(peer), until: Instant::now() };
        Box::new(Self {
            reader: BufReader::with_capacity(64 << 10, timed),
            line: Vec::new(),
            is_broken: false,
            is_busy: false,
            after_panic: None,
        })
    }

    fn peer(&self) -> &dyn Peer {
        &*self.reader.get_ref().peer
    }

    fn peer_mut(&mut self) -> &mut dyn Peer {
        &mut *self.reader.get_mut().peer
    }

    /// Repeats `attempt` while it would block. `None` if the deadline passes, the server ends or Ctrl-C comes first.
    fn persist(
        &mut self,
        deadline: Instant,
        attempt: &mut dyn FnMut(&mut Self, Instant) -> io::Result<usize>,
    ) -> Option<io::Result<usize>> {
        // What a server has written before its end is still read.
        let mut has_ended = false;
        loop {
            let (now, end) = (Instant::now(), self.after_panic.unwrap_or(deadline).min(deadline));
            match attempt(self, if has_ended { now } else { end.min(now + TICK) }) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                done => return Some(done),
            }
            self.peer_mut().watch(now);
            if self.is_busy && self.peer().panic().is_some() {
                self.after_panic.get_or_insert_with(|| Instant::now() + AFTER_PANIC);
            }
            if has_ended || now >= end || is_interrupted() {
                return None;
            }
            has_ended = self.peer().end().is_some();
        }
    }

    fn wait(&mut self, longest: Duration, is_over: fn(&dyn Peer) -> bool) {
        let deadline = Instant::now() + longest;
        while !is_over(self.peer()) && Instant::now() < deadline {
            self.peer_mut().watch(Instant::now() + SHORT_TICK);
        }
    }

    /// Says what went wrong, once the server has had a moment to explain itself.
    fn diagnose(&mut self, if_running: CallError) -> CallError {
        self.is_broken = true;
        if self.peer().end().is_some() || matches!(if_running, CallError::Closed { .. }) {
            self.wait(STDERR_WAIT, |peer| peer.end().is_some() && peer.has_stopped());
        }
        match (self.peer().panic(), self.peer().end()) {
            (Some(message), _) => CallError::Panic(message),
            (None, Some(end)) => CallError::Closed { end: Some(end), partial: self.line.clone() },
            (None, None) => if_running,
        }
    }

    fn read_line(&mut self, until: Instant) -> io::Result<usize> {
        self.reader.get_mut().until = until;
        let room = LARGEST_MESSAGE + 1 - self.line.len();
        (&mut self.reader).take(room as u64).read_until(b'\n', &mut self.line)
    }
}

impl Transport for Lines {
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), CallError> {
        let mut rest = message.text.as_bytes();
        while !rest.is_empty() {
            match self.persist(deadline, &mut |lines, until| lines.peer_mut().write(rest, until)) {
                Some(Ok(written @ 1..)) => rest = &rest[written..],
                Some(_) => return Err(self.diagnose(CallError::CLOSED)),
                None => return Err(self.diagnose(CallError::NotReading)),
            }
        }
        Ok(())
    }

    fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, CallError> {
        // What was logged before a line that is there already would otherwise go to the next call.
        if !self.reader.buffer().is_empty() {
            self.peer_mut().watch(Instant::now());
        }
        match self.persist(deadline, &mut Self::read_line) {
            Some(Ok(_)) if self.line.ends_with(b"\n") => Ok(std::mem::take(&mut self.line)),
            _ if self.line.len() > LARGEST_MESSAGE => Err(self.diagnose(CallError::TooLarge)),
            Some(_) => {
                Err(self.diagnose(CallError::Closed { end: None, partial: self.line.clone() }))
            }
            None => Err(self.diagnose(CallError::Timeout { partial: self.line.clone() })),
        }
        .inspect(|_| (self.is_broken, self.after_panic) = (false, None))
    }

    fn has_more(&self) -> bool {
        self.reader.buffer().contains(&b'\n')
    }

    fn ends_with_input(&mut self, limit: Duration) -> bool {
        self.is_broken = true;
        let (peer, deadline) = (self.peer_mut(), Instant::now() + limit);
        peer.close_input();
        while peer.end().is_none() && Instant::now() < deadline && !is_interrupted() {
            // What the server still writes is read, or a full pipe would hold it up.
            let has_read = matches!(peer.read(&mut [0; 4096], Instant::now()), Ok(1..));
            peer.watch(Instant::now() + if has_read { Duration::ZERO } else { SHORT_TICK });
        }
        peer.end().is_some()
    }

    fn forget_stderr(&mut self) {
        self.peer_mut().forget_stderr();
        (self.is_busy, self.after_panic) = (true, None);
    }

    fn seal(&self) -> Option<&Seal> {
        self.peer().seal()
    }

    fn panic(&self) -> Option<String> {
        self.peer().panic()
    }

    fn stderr(&self) -> String {
        self.peer().stderr()
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.peer_mut().close_input();
        let [to_end, after_term] = if self.is_broken { GRACE_WHEN_BROKEN } else { GRACE };
        self.wait(to_end, |peer| peer.has_stopped());
        self.peer_mut().terminate();
        self.wait(after_term, |peer| peer.has_stopped());
    }
}
