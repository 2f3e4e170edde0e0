//! A server inside the test process. It has threads of its own, so a handler that blocks cannot
//! hold up the timeout, and a panic can be traced to its connection.

use std::cell::RefCell;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Once, mpsc};
use std::task::Poll;
use std::time::Instant;
use std::{io, panic, thread};

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use super::lines::{Lines, Peer};
use super::{CallError, Transport};
use crate::server::Factory;
use crate::sync::lock;

thread_local! {
    /// Where a panic on this thread is reported, if the thread belongs to a server.
    static PANICS: RefCell<Option<mpsc::Sender<String>>> = const { RefCell::new(None) };
}

pub(super) fn open(factory: Factory, scratch: PathBuf) -> Result<Box<dyn Transport>, CallError> {
    report_panics();
    let threads = Threads::start(factory, scratch);
    threads.map(Lines::over).map_err(|error| CallError::CannotStartThreads(error.to_string()))
}

fn report_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let message = || panic.to_string().replace('\n', " ");
            let sent = PANICS.try_with(|sender| {
                sender.borrow().as_ref().is_some_and(|sender| sender.send(message()).is_ok())
            });
            if sent != Ok(true) {
                previous(panic);
            }
        }));
    });
}

struct Threads {
    stream: DuplexStream,
    /// For our end of the stream, on the test's own thread.
    waiting: Runtime,
    panics: mpsc::Receiver<String>,
    panic: Option<String>,
    /// What the factory's future returned, which stands for standard error.
    returned: Arc<Mutex<String>>,
    /// Dropping it stops the server.
    _stop: oneshot::Sender<()>,
}

impl Threads {
    fn start(factory: Factory, scratch: PathBuf) -> io::Result<Self> {
        let (stream, theirs) = tokio::io::duplex(64 << 10);
        let waiting = Builder::new_current_thread().enable_time().build()?;
        let (panic_sender, panics) = mpsc::channel();
        let (stop, mut stopped) = oneshot::channel();
        let adopt_thread = move || PANICS.set(Some(panic_sender.clone()));
        let runtime = Builder::new_multi_thread()
            .worker_threads(2)
            .on_thread_start(adopt_thread.clone())
            .enable_all()
            .build()?;
        let returned = Arc::<Mutex<String>>::default();
        let end_text = Arc::clone(&returned);
        thread::Builder::new().spawn(move || {
            adopt_thread();
            runtime.block_on(async {
                // The factory may spawn its server and return, so only `stop` ends the runtime.
                let mut serving = Some(factory(theirs, scratch));
                poll_fn(|context| {
                    if let Some(Poll::Ready(end)) =
                        serving.as_mut().map(|serving| serving.as_mut().poll(context))
                    {
                        (serving, *lock(&end_text)) = (None, end.unwrap_or_default());
                    }
                    Pin::new(&mut stopped).poll(context).map(drop)
                })
                .await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { stream, waiting, panics, panic: None, returned, _stop: stop })
    }
}

fn within(
    runtime: &Runtime,
    until: Instant,
    work: impl Future<Output = io::Result<usize>>,
) -> io::Result<usize> {
    let done = runtime.block_on(async { timeout_at(until.into(), work).await });
    done.unwrap_or_else(|_| Err(io::ErrorKind::WouldBlock.into()))
}

impl Peer for Threads {
    fn read(&mut self, buffer: &mut [u8], until: Instant) -> io::Result<usize> {
        let read = within(&self.waiting, until, self.stream.read(buffer));
        self.watch(Instant::now());
        read
    }

    fn write(&mut self, bytes: &[u8], until: Instant) -> io::Result<usize> {
        within(&self.waiting, until, self.stream.write(bytes))
    }

    fn watch(&mut self, until: Instant) {
        thread::sleep(until.saturating_duration_since(Instant::now()));
        self.panic = self.panic.take().or_else(|| self.panics.try_recv().ok());
    }

    fn close_input(&mut self) {
        let _ = self.waiting.block_on(self.stream.shutdown());
    }

    fn panic(&self) -> Option<String> {
        self.panic.clone()
    }

    fn end(&self) -> Option<String> {
        None
    }

    fn stderr(&self) -> String {
        lock(&self.returned).clone()
    }

    fn forget_stderr(&mut self) {
        self.panic = None;
    }
}
