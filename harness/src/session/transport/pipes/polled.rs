//! The pipes on Unix. They are served on the test's own thread, so that a call needs no hand-over.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use std::time::Instant;

use super::CHUNK;
use crate::os::{self, Interest};
use crate::session::transport::stderr::Stderr;

pub(crate) struct Pipes {
    input: Option<ChildStdin>,
    output: ChildStdout,
    errors: Option<ChildStderr>,
    chunk: Vec<u8>,
    pub(crate) stderr: Stderr,
}

impl Pipes {
    pub(crate) fn of(child: &mut Child) -> io::Result<Self> {
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        os::set_nonblocking(&input)?;
        let (errors, stderr) = (child.stderr.take(), Stderr::default());
        Ok(Self { input: Some(input), output, errors, chunk: vec![0; CHUNK], stderr })
    }

    pub(crate) fn read(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        if self.wait_for(Interest::to_read(&self.output), until) {
            self.output.read(buffer)
        } else {
            Err(io::ErrorKind::WouldBlock.into())
        }
    }

    pub(crate) fn write(&mut self, bytes: &[u8], until: Instant) -> io::Result<usize> {
        let input = self.input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        let (written, room) = (input.write(bytes), Interest::to_write(input));
        if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
            self.wait_for(room, until);
        }
        written
    }

    pub(crate) fn watch(&mut self, until: Instant) {
        self.wait_for(Interest::NONE, until);
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    pub(crate) fn is_stderr_closed(&self) -> bool {
        self.errors.is_none()
    }

    /// Standard error is looked at second, so that what was logged before a reply is seen with it.
    fn wait_for(&mut self, wanted: Interest, until: Instant) -> bool {
        let logged = self.errors.as_ref().map_or(Interest::NONE, Interest::to_read);
        let [is_ready, has_logged] = os::poll([wanted, logged], until);
        if let Some(errors) = self.errors.as_mut().filter(|_| has_logged) {
            match errors.read(&mut self.chunk) {
                Ok(0) | Err(_) => self.errors = None,
                Ok(length) => self.stderr.push(&self.chunk[..length]),
            }
        }
        is_ready
    }
}
