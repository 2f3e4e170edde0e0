//! The pipes on Windows, where one cannot be waited for with a limit. So each has a thread.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use super::CHUNK;
use crate::session::transport::stderr::Stderr;

/// An empty chunk is the end of its pipe.
enum Chunk {
    Output(Vec<u8>),
    Errors(Vec<u8>),
}

pub(crate) struct Pipes {
    input: Option<SyncSender<Vec<u8>>>,
    chunks: Receiver<Chunk>,
    /// With this, a wait still lasts its time after both pipes have ended.
    _sender: SyncSender<Chunk>,
    unread: VecDeque<u8>,
    is_output_closed: bool,
    is_stderr_closed: bool,
    pub(crate) stderr: Stderr,
}

impl Pipes {
    pub(crate) fn of(child: &mut Child) -> io::Result<Self> {
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let ((input, to_write), (sender, chunks)) = (sync_channel::<Vec<u8>>(1), sync_channel(4));
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;
        pump(stdout, Chunk::Output, sender.clone())?;
        pump(stderr, Chunk::Errors, sender.clone())?;
        Ok(Self {
            input: Some(input),
            chunks,
            _sender: sender,
            unread: VecDeque::new(),
            is_output_closed: false,
            is_stderr_closed: false,
            stderr: Stderr::default(),
        })
    }

    pub(crate) fn read(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        let is_ready = |pipes: &Self| !pipes.unread.is_empty() || pipes.is_output_closed;
        if !is_ready(self) {
            self.watch(until);
        }
        if is_ready(self) {
            self.unread.read(buffer)
        } else {
            Err(io::ErrorKind::WouldBlock.into())
        }
    }

    pub(crate) fn write(&mut self, bytes: &[u8], until: Instant) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK)];
        match self.input.as_ref().map(|input| input.try_send(chunk.to_vec())) {
            Some(Ok(())) => Ok(chunk.len()),
            Some(Err(TrySendError::Full(_))) => {
                self.watch(until.min(Instant::now() + Duration::from_millis(1)));
                Err(io::ErrorKind::WouldBlock.into())
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    pub(crate) fn watch(&mut self, until: Instant) {
        match self.chunks.recv_timeout(until.saturating_duration_since(Instant::now())) {
            Ok(Chunk::Output(bytes)) if bytes.is_empty() => self.is_output_closed = true,
            Ok(Chunk::Output(bytes)) => self.unread.extend(bytes),
            Ok(Chunk::Errors(bytes)) if bytes.is_empty() => self.is_stderr_closed = true,
            Ok(Chunk::Errors(bytes)) => self.stderr.push(&bytes),
            Err(_) => {}
        }
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    pub(crate) fn is_stderr_closed(&self) -> bool {
        self.is_stderr_closed
    }
}

fn pump(
    mut pipe: impl Read + Send + 'static,
    as_chunk: fn(Vec<u8>) -> Chunk,
    sender: SyncSender<Chunk>,
) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    let work = move || {
        loop {
            let length = pipe.read(&mut buffer).unwrap_or(0);
            if sender.send(as_chunk(buffer[..length].to_vec())).is_err() || length == 0 {
                return;
            }
        }
    };
    thread::Builder::new().spawn(work).map(drop)
}
