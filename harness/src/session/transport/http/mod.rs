//! Streamable HTTP.
//!
//! Each response is read on a thread of its own, into one inbox. So the server's requests can be answered
//! while a POST is waiting, and a deadline can move after the request has been sent.

mod agent;
mod client;
mod mirror;
mod oauth;
mod probes;
mod sse;

use std::io::BufReader;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::wire::Sdks;
use ureq::Body;
use ureq::http::{HeaderValue, Method, Response};

use self::client::{HttpClient, HttpRequest, SESSION, Timeouts};
use self::sse::{Event, Events, ResumePoint};
use super::{Framing, Transport};
use crate::server::Endpoint;
use crate::session::error::CallError;
use crate::session::message::{EXTENSION, HttpHead, HttpProbe, LARGEST_MESSAGE, MODERN, Outgoing};
use crate::sync::lock;

/// For requests that only tidy up, or only improve an error message.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);
/// Before a cut stream is taken up again, unless the server says how long.
const RESUME_AFTER: Duration = Duration::from_millis(100);
/// The number of the GET stream, which belongs to no request.
const LISTENER: u64 = 0;
const CLOSED: u64 = u64::MAX;

enum Incoming {
    Message(Vec<u8>, Option<Framing>),
    Ended(ResumePoint),
    Failed(CallError),
}

struct Http {
    shared: Arc<Shared>,
    inbox: Receiver<(u64, Incoming)>,
    /// What the request in flight was given, and whether its stream can be resumed.
    timeouts: Duration,
    may_resume: bool,
    /// How many requests are in flight beside the first, less those whose responses have ended.
    others: usize,
    framing: Option<Framing>,
}

/// What the reading threads have too.
struct Shared {
    client: HttpClient,
    inbox: SyncSender<(u64, Incoming)>,
    /// The number of the request in flight. The readers of earlier ones stop.
    current: AtomicU64,
}

pub(super) fn open(endpoint: &Endpoint) -> Result<Box<dyn Transport>, CallError> {
    let (sender, inbox) = mpsc::sync_channel(4);
    let shared = Shared {
        client: HttpClient::new(endpoint)?,
        inbox: sender,
        current: AtomicU64::new(LISTENER),
    };
    Ok(Box::new(Http {
        shared: Arc::new(shared),
        inbox,
        timeouts: SHORT_TIMEOUT,
        may_resume: false,
        others: 0,
        framing: None,
    }))
}

impl Shared {
    fn is_wanted(&self, number: u64) -> bool {
        let current = self.current.load(Ordering::Relaxed);
        current != CLOSED && (number == LISTENER || number == current)
    }

    fn deliver(&self, number: u64, incoming: Incoming) -> bool {
        self.is_wanted(number) && self.inbox.send((number, incoming)).is_ok()
    }

    fn get(
        &self,
        resume_point: &ResumePoint,
        timeouts: Timeouts,
    ) -> Result<Response<Body>, CallError> {
        let last_id = resume_point
            .last_id
            .iter()
            .map(|id| ("last-event-id".to_owned(), String::from_utf8_lossy(id).into_owned()));
        let headers = &last_id.collect::<Vec<_>>();
        self.client.send(&HttpRequest { headers, ..HttpRequest::new(Method::GET, timeouts) })
    }

    /// Delivers the messages of a response, and gives the place at which it ended.
    fn read(
        &self,
        number: u64,
        response: Response<Body>,
        resume_point: ResumePoint,
    ) -> Result<ResumePoint, CallError> {
        if !is_event_stream(&response) {
            let is_json = has_type(&response, "application/json");
            let framing = (!is_json)
                .then_some(("with a `Content-Type` other than `application/json`", Sdks::ALL));
            let body = self.client.read(response.into_body())?;
            if !body.is_empty() {
                self.deliver(number, Incoming::Message(body, framing));
            }
            return Ok(ResumePoint::default());
        }
        let mut events =
            Events::new(BufReader::new(response.into_body().into_reader()), resume_point);
        // An error in mid-stream is a cut like any other.
        while let Ok(Some(event)) = events.next() {
            let goes_on = if event.is_message() {
                let framing = framing_of(&event).filter(|_| number != LISTENER);
                self.deliver(number, Incoming::Message(event.data, framing))
            } else if event.name == b"endpoint" && number != LISTENER {
                return Err(CallError::OldTransport(self.client.path()));
            } else {
                self.is_wanted(number)
            };
            if !goes_on {
                break;
            }
        }
        Ok(events.resume_point)
    }

    fn post(&self, method: &str, request: &HttpRequest<'_>) -> Result<Response<Body>, CallError> {
        match self.client.send(request) {
            Ok(response) if method == "initialize" => {
                lock(&self.client.headers).extend(
                    response.headers().get(SESSION).cloned().map(|id| (SESSION.parse().ok(), id)),
                );
                Ok(response)
            }
            Err(error @ CallError::HttpStatus { status: 400 | 404 | 405, .. })
                if method == "initialize" =>
            {
                Err(probes::old_transport(&self.client).map_or(error, CallError::OldTransport))
            }
            other => other,
        }
    }

    /// Keeps the GET stream open for as long as the server offers one. `opened` is dropped once it has answered.
    fn listen(&self, opened: mpsc::Sender<()>) {
        let (mut resume_point, mut opened) = (ResumePoint::default(), Some(opened));
        while self.is_wanted(LISTENER) {
            let Some(response) =
                self.get(&resume_point, Timeouts::default()).ok().filter(is_event_stream)
            else {
                return;
            };
            drop(opened.take());
            resume_point = self.read(LISTENER, response, resume_point).unwrap_or_default();
            thread::sleep(resume_point.retry.unwrap_or(SHORT_TIMEOUT).max(RESUME_AFTER));
        }
    }
}

fn is_event_stream(response: &Response<Body>) -> bool {
    has_type(response, "text/event-stream")
}

fn has_type(response: &Response<Body>, wanted: &str) -> bool {
    response.body().mime_type().is_some_and(|mime| mime.trim().eq_ignore_ascii_case(wanted))
}

fn framing_of(event: &Event) -> Option<Framing> {
    if !event.has_usual_name() {
        Some(("in an event with a name other than `message`", Sdks::ALL))
    } else {
        event.is_unclosed.then_some(("in an event with no blank line after it", Sdks::TYPESCRIPT))
    }
}

impl Http {
    /// Gets a response for the request in flight on another thread, and reads it into the inbox.
    fn fetch(
        &self,
        resume_point: ResumePoint,
        get: impl FnOnce(&Shared, &ResumePoint) -> Result<Response<Body>, CallError> + Send + 'static,
    ) {
        let (shared, number) =
            (Arc::clone(&self.shared), self.shared.current.load(Ordering::Relaxed));
        thread::spawn(move || {
            let ended = get(&shared, &resume_point)
                .and_then(|response| shared.read(number, response, resume_point));
            shared.deliver(number, ended.map_or_else(Incoming::Failed, Incoming::Ended));
        });
    }

    fn resume(&self, resume_point: ResumePoint) {
        let timeouts = Timeouts::of(self.timeouts * EXTENSION);
        self.fetch(resume_point, move |shared, resume_point| {
            thread::sleep(
                resume_point.retry.unwrap_or(RESUME_AFTER).max(Duration::from_millis(10)),
            );
            shared.get(resume_point, timeouts).map_err(|error| match error {
                CallError::HttpStatus { .. } => CallError::CLOSED,
                other => other,
            })
        });
    }
}

impl Transport for Http {
    fn send(&mut self, message: &Outgoing<'_>, deadline: Instant) -> Result<(), CallError> {
        match message.version.and_then(|version| HeaderValue::try_from(version).ok()) {
            Some(version) => {
                lock(&self.shared.client.headers).insert("mcp-protocol-version", version)
            }
            None => lock(&self.shared.client.headers).remove("mcp-protocol-version"),
        };
        let is_modern = message.version >= Some(MODERN);
        let headers = if is_modern { mirror::headers(message) } else { Vec::new() };
        let (body, timeouts) = (
            message.text.trim_end().to_owned(),
            deadline.saturating_duration_since(Instant::now()),
        );
        let Some(method) = message.request.map(str::to_owned) else {
            let request = HttpRequest {
                headers: &headers,
                body: &body,
                ..HttpRequest::new(Method::POST, Timeouts::of(timeouts))
            };
            return self.shared.client.send(&request).map(drop);
        };
        (self.timeouts, self.may_resume) = (timeouts, !is_modern && !message.joins_others);
        let wants_new_connection = message.call.is_some_and(|call| !call.is_repeatable);
        if message.joins_others {
            self.others += 1;
        } else {
            self.others = 0;
            self.shared.current.fetch_add(1, Ordering::Relaxed);
        }
        self.fetch(ResumePoint::default(), move |shared, _| {
            // In 2026-07-28 closing the connection cancels the request, and progress comes only on it.
            let timeouts = Timeouts {
                idle: is_modern.then_some(timeouts),
                ..Timeouts::of(timeouts * EXTENSION)
            };
            shared.post(
                &method,
                &HttpRequest {
                    method: Method::POST,
                    headers: &headers,
                    body: &body,
                    timeouts,
                    is_idempotent: false,
                    wants_new_connection,
                },
            )
        });
        Ok(())
    }

    fn receive(&mut self, deadline: Instant) -> Result<Vec<u8>, CallError> {
        loop {
            let left = deadline.checked_duration_since(Instant::now()).ok_or(CallError::TIMEOUT)?;
            let (number, incoming) =
                self.inbox.recv_timeout(left).map_err(|_| CallError::TIMEOUT)?;
            match incoming {
                _ if !self.shared.is_wanted(number) => {}
                Incoming::Message(bytes, _) if bytes.len() > LARGEST_MESSAGE => {
                    return Err(CallError::TooLarge);
                }
                Incoming::Message(bytes, framing) => {
                    self.framing = self.framing.or(framing);
                    return Ok(bytes);
                }
                Incoming::Ended(_) if self.others > 0 => self.others -= 1,
                Incoming::Ended(resume_point)
                    if self.may_resume && resume_point.last_id.is_some() =>
                {
                    self.resume(resume_point)
                }
                Incoming::Ended(_) if Instant::now() >= deadline => return Err(CallError::TIMEOUT),
                Incoming::Ended(_) => return Err(CallError::CLOSED),
                Incoming::Failed(error) => return Err(error),
            }
        }
    }

    fn take_framing(&mut self) -> Option<Framing> {
        self.framing.take()
    }

    fn probe_http(
        &mut self,
        probe: HttpProbe,
        message: &Outgoing<'_>,
        timeout: Duration,
    ) -> Result<Option<HttpHead>, CallError> {
        probes::send(&self.shared.client, probe, message, timeout)
    }

    fn listen(&mut self) {
        let (shared, (opened, has_opened)) = (Arc::clone(&self.shared), mpsc::channel());
        thread::spawn(move || shared.listen(opened));
        // A server drops what it would send before the stream is open, but some send no head until then.
        let _ = has_opened.recv_timeout(RESUME_AFTER);
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        self.shared.current.store(CLOSED, Ordering::Relaxed);
        if lock(&self.shared.client.headers).contains_key(SESSION) {
            let request = HttpRequest::new(Method::DELETE, Timeouts::of(SHORT_TIMEOUT));
            let _ = self.shared.client.send(&request);
        }
    }
}
