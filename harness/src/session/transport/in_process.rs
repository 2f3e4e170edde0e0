//! A server inside the test process. It has threads of its own, so a handler that blocks cannot
//! hold up the timeout, and a panic can be traced to its connection.

use std::cell::RefCell;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::{Arc, Mutex, Once};
use std::task::{Context, Poll};
use std::{io, panic, thread};

use tokio::io::DuplexStream;
use tokio::runtime::Builder;
use tokio::sync::{mpsc, oneshot};

use super::lines::{Lines, Monitor};
use super::{CallError, Transport};
use crate::server::Factory;
use crate::sync::lock;

thread_local! {
    /// Where a panic on this thread is reported, if the thread belongs to a server.
    static PANICS: RefCell<Option<mpsc::UnboundedSender<String>>> = const { RefCell::new(None) };
}

pub(super) fn open(factory: Factory, scratch: PathBuf) -> Result<Box<dyn Transport>, CallError> {
    report_panics();
    let lines = Lines::open(|| {
        let (ours, theirs) = tokio::io::duplex(64 << 10);
        let (reader, writer) = tokio::io::split(ours);
        Ok((reader, writer, Threads::start(factory, theirs, scratch)?))
    });
    Ok(Box::new(lines.map_err(|error| CallError::CannotStartThreads(error.to_string()))?))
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
    panics: mpsc::UnboundedReceiver<String>,
    panic: Option<String>,
    /// What the factory's future returned, which stands for standard error.
    returned: Arc<Mutex<String>>,
    /// Dropping it stops the server.
    _stop: oneshot::Sender<()>,
}

impl Threads {
    fn start(factory: Factory, stream: DuplexStream, scratch: PathBuf) -> io::Result<Self> {
        let (panic_sender, panics) = mpsc::unbounded_channel();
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
                let mut serving = Some(factory(stream, scratch));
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
        Ok(Self { panics, panic: None, returned, _stop: stop })
    }
}

impl Monitor for Threads {
    fn poll(&mut self, context: &mut Context<'_>) {
        if self.panic.is_none()
            && let Poll::Ready(panic) = self.panics.poll_recv(context)
        {
            self.panic = panic;
        }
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
