//! The thread that answers the kernel.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use libc::{EACCES, ENOSYS, c_int};
use mcp_verdict_core::settings::scratch::Service;

use super::caller::Caller;
use super::files::Files;
use super::ipc::SharedObjects;
use super::kernel::Listener;
use super::processes::Processes;
use super::sockets::Sockets;
use super::system_calls::{Request, request_of};
use crate::seal::{Refusal, Rules};
use crate::sync::lock;

/// A server can try without end.
const MOST_REFUSALS: usize = 16;

/// What becomes of a system call.
pub(super) enum Answer {
    Allow,
    /// It goes to this port of this machine. A server that waits for its helper has tried that in vain before.
    AllowLocal(u16),
    /// It goes ahead, for Landlock to refuse it.
    LeaveToLandlock(Refusal),
    /// It fails with this error number. What every runtime tries and does without is not worth a word.
    Fail(c_int, Option<Refusal>),
}

pub(super) struct Watcher {
    listeners: Option<Sender<Listener>>,
    stop: PipeWriter,
    thread: Option<JoinHandle<()>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    refusals: Mutex<Vec<Refusal>>,
    has_died: AtomicBool,
}

/// What the server owns so far. Dropping it removes what would outlive the server.
#[derive(Default)]
struct Belongings {
    processes: Processes,
    files: Files,
    sockets: Sockets,
    objects: SharedObjects,
}

/// Unless it is told otherwise, it takes the end of the thread for its death, as in a panic.
struct Post<'s> {
    listener: Listener,
    shared: &'s Shared,
    is_done: bool,
}

impl Watcher {
    /// The thread has to be started from outside the seal, or it would wait for its own answer.
    pub(super) fn start(rules: Rules) -> io::Result<Self> {
        let ((stopped, stop), (listeners, received)) = (io::pipe()?, mpsc::channel());
        let shared = Arc::<Shared>::default();
        let of_thread = Arc::clone(&shared);
        let thread =
            thread::Builder::new().spawn(move || watch(&received, &stopped, &rules, &of_thread))?;
        Ok(Self { listeners: Some(listeners), stop, thread: Some(thread), shared })
    }

    pub(super) fn answer(&self, listener: Listener) {
        self.listeners.as_ref().map(|listeners| listeners.send(listener));
    }

    pub(super) fn take_refusals(&self) -> Vec<Refusal> {
        std::mem::take(&mut lock(&self.shared.refusals))
    }

    pub(super) fn has_died(&self) -> bool {
        self.shared.has_died.load(Ordering::Acquire)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.listeners = None;
        let _ = self.stop.write_all(b"\n");
        self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Post<'_> {
    /// The listener closes after this, so whoever meets a refused call can know why.
    fn drop(&mut self) {
        self.shared.has_died.store(!self.is_done, Ordering::Release);
    }
}

fn watch(listeners: &Receiver<Listener>, stop: &PipeReader, rules: &Rules, shared: &Shared) {
    let Ok(listener) = listeners.recv() else { return };
    let (mut post, mut belongings) =
        (Post { listener, shared, is_done: false }, Belongings::default());
    let mut answer_all = || {
        while let Some(call) = post.listener.next(stop)? {
            let caller = Caller { thread: call.pid.cast_signed(), arguments: call.data.args };
            let answer = match request_of(call.data.nr) {
                Some(request) => belongings.decide(request, &caller, rules),
                None => Answer::Fail(ENOSYS, None),
            };
            post.listener.answer(&call, shared.note(answer))?;
        }
        io::Result::Ok(())
    };
    post.is_done = answer_all().is_ok();
}

impl Shared {
    /// Gives the error with which the call is to fail.
    fn note(&self, answer: Answer) -> Option<c_int> {
        let (error, refusal) = match answer {
            Answer::Allow => return None,
            Answer::AllowLocal(port) => {
                lock(&self.refusals).retain(|refusal| !is_to_loopback(refusal, port));
                return None;
            }
            Answer::LeaveToLandlock(refusal) => (None, Some(refusal)),
            Answer::Fail(error, refusal) => (Some(error), refusal),
        };
        #[cfg(test)]
        super::tests::die_if_asked(refusal.as_ref());
        let mut refusals = lock(&self.refusals);
        if let Some(refusal) = refusal.filter(|new| !refusals.iter().any(|old| old.is_like(new))) {
            // The last is the likeliest to have ended a call.
            refusals.truncate(MOST_REFUSALS - 1);
            refusals.push(refusal);
        }
        error
    }
}

fn is_to_loopback(refusal: &Refusal, wanted: u16) -> bool {
    matches!(refusal, Refusal::Connection(Service::Network { host, port })
        if *port == wanted && host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}

impl Belongings {
    fn decide(&mut self, request: Request, caller: &Caller, rules: &Rules) -> Answer {
        let Self { processes, files, sockets, objects } = self;
        match request {
            Request::Unavailable(error) => Answer::Fail(error, None),
            Request::Open(place, flags) => files.open(caller, place, flags, rules),
            Request::Create(place) => files.create(caller, place, rules),
            Request::Remove(place) => files.remove(caller, place, rules),
            Request::Rename(from, to) => files.rename(caller, from, to, rules),
            Request::Alter(place, links) => files.alter(caller, place, links, rules),
            Request::SetMode(place, links) => files.set_mode(caller, place, links, rules),
            Request::Bind => sockets.adopt(caller),
            Request::Connect => sockets.connect(caller, rules),
            Request::SendTo => sockets.send_to(caller, rules),
            Request::SendMessage => sockets.send_messages(caller, 1, rules),
            Request::SendMessages => sockets.send_messages(caller, caller.int(2), rules),
            Request::NewSession => processes.join_group(caller, 0, 0),
            Request::JoinGroup => processes.join_group(caller, caller.int(0), caller.int(1)),
            Request::Affect(position) => processes.affect(caller, caller.int(position)),
            Request::Prioritise(for_process) => processes.prioritise(caller, for_process),
            Request::SetLimit if caller.arguments[2] == 0 => Answer::Allow,
            Request::SetLimit => processes.affect(caller, caller.int(0)),
            Request::SignalDescriptor => processes.signal_descriptor(caller),
            Request::GetShared(table) => objects.get(table, caller.int(0)),
            Request::UseShared(table) => objects.access(table, caller.int(0)),
            Request::OpenQueue => Answer::Fail(EACCES, Some(Refusal::SharedObject)),
        }
    }
}
