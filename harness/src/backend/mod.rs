//! The stand-in backend: an HTTP server on loopback that answers a server's requests in the place of any API.
//!
//! It forwards nothing. Each start of a server gets one of its own, so a request belongs to the call in flight.

pub(crate) mod answers;
mod connection;
mod graphql;
mod http;
mod request;
mod routing;
#[cfg(test)]
mod tests;
#[cfg(feature = "tls")]
mod tls;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{io, mem, thread};

use mcp_verdict_core::recipes::{Routes, State};
use serde_json::Value;

use self::answers::Response;
pub use self::request::Request;
pub(crate) use self::routing::{PLACEHOLDER, routing_variables};
use crate::sync::lock;

/// One call may send this many requests. Any more get an error, which ends a loop of pages or retries.
pub(crate) const MOST_REQUESTS: usize = 60;
/// It may ask this often in a row for the same made-up answer.
pub(crate) const MOST_POLLS: usize = 3;
const FEWEST_IN_FAN_OUT: usize = 4;
const QUIET: Duration = Duration::from_millis(50);

/// After a fault, or an answer that is on trial, a server that retries or polls is not waited for any longer.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// JSON ignores this white space. For an answer that starts with it, `preload.cjs` logs each read of a member that
/// is not there, as a line with `MISSED`.
const WATCHED: &str = "\t \t \t";
pub(crate) const MISSED: &str = "mcp-verdict: the answer lacks ";

/// Dropping it stops it.
pub(crate) struct Backend {
    pub(crate) address: SocketAddr,
    desk: Arc<Mutex<Desk>>,
}

/// What decides the answers during one call.
#[derive(Clone, Default)]
pub(crate) struct Script {
    /// With the settings' answers, and the learned ones.
    pub(crate) state: Arc<State>,
    pub(crate) tool: String,
    /// Those of a test, which go before all others.
    pub(crate) own: Routes,
    pub(crate) is_watched: bool,
}

/// What the stand-in has seen during one call.
#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) requests: Vec<Request>,
    /// The hosts for which a TLS handshake was begun and not finished.
    pub(crate) without_tls: Vec<String>,
}

/// What the threads of all connections share.
struct Desk {
    /// The script outside any call.
    usual: Script,
    script: Option<Script>,
    traffic: Traffic,
    is_closed: bool,
}

fn listen() -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
}

impl Backend {
    /// Loopback may be down, as in a bare network namespace.
    pub(crate) fn is_possible() -> bool {
        static IS_UP: LazyLock<bool> = LazyLock::new(|| {
            listen().and_then(|listener| TcpStream::connect(listener.local_addr()?)).is_ok()
        });
        *IS_UP
    }

    pub(crate) fn start(state: &Arc<State>) -> io::Result<Self> {
        let (listener, usual) =
            (listen()?, Script { state: Arc::clone(state), ..Script::default() });
        let desk = Arc::new(Mutex::new(Desk {
            usual,
            script: None,
            traffic: Traffic::default(),
            is_closed: false,
        }));
        let backend = Self { address: listener.local_addr()?, desk: Arc::clone(&desk) };
        let origin = Arc::new(backend.url());
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming().take_while(|_| !lock(&desk).is_closed).flatten() {
                let (desk, origin) = (Arc::clone(&desk), Arc::clone(&origin));
                let _ =
                    thread::Builder::new().spawn(move || connection::serve(stream, &desk, &origin));
            }
        })?;
        Ok(backend)
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Forgets the requests so far, which no call has caused.
    pub(crate) fn begin(&self, script: Script) {
        let mut desk = lock(&self.desk);
        (desk.script, desk.traffic) = (Some(script), Traffic::default());
    }

    /// A call that has failed at the first of many requests leaves the others under way. They are waited for, so
    /// that they do not count for the next call.
    pub(crate) fn end(&self, has_failed: bool) -> Traffic {
        let (mut desk, mut seen) = (lock(&self.desk), FEWEST_IN_FAN_OUT - 1);
        while has_failed && desk.traffic.requests.len() > seen {
            seen = desk.traffic.requests.len();
            drop(desk);
            thread::sleep(QUIET);
            desk = lock(&self.desk);
        }
        desk.script = None;
        // A client that has got through to a host trusts us, and has only given up a spare connection.
        let Traffic { requests, without_tls } = &mut desk.traffic;
        without_tls.retain(|host| {
            let origin = format!("https://{}", host.trim_end_matches(":443"));
            !requests.iter().any(|request| request.url.starts_with(&origin))
        });
        mem::take(&mut desk.traffic)
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        lock(&self.desk).is_closed = true;
        // That wakes the thread that listens.
        let _ = TcpStream::connect(self.address);
    }
}

impl Desk {
    /// Notes the request. `None` if its connection is to be reset.
    fn answer(&mut self, mut request: Request) -> Option<Response> {
        let (script, earlier) =
            (self.script.as_ref().unwrap_or(&self.usual), &self.traffic.requests);
        let is_poll = |other: &&Request| {
            other.is_answer_invented && other.method == "GET" && other.url == request.url
        };
        request.is_past_limit = self.script.is_some()
            && (earlier.len() >= MOST_REQUESTS
                || request.method == "GET"
                    && earlier.iter().rev().take_while(is_poll).count() >= MOST_POLLS);
        let (answer, is_invented) = match request.is_past_limit {
            true => (Value::from(400), true),
            false => answers::choose(script, &request),
        };
        // A server that pages until it gets an empty list has to get one.
        let is_next_page = |other: &Request| {
            other.path() == request.path() && other.method == "GET" && other.url != request.url
        };
        let mut response =
            Response::of(&answer, &request, is_invented && earlier.iter().any(is_next_page));
        if let Some(response) = response
            .as_mut()
            .filter(|response| script.is_watched && response.body.starts_with(['{', '[']))
        {
            response.body.insert_str(0, WATCHED);
        }
        (request.status, request.is_answer_invented) =
            (response.as_ref().map(|response| response.status), is_invented);
        request.answer =
            response.as_ref().map(|response| response.body.clone()).unwrap_or_default();
        let ignored = [&script.state.own, &script.state.learned].map(|file| &file.ignored_requests);
        if !ignored.into_iter().flatten().any(|line| *line == request.line()) {
            self.note(request);
        }
        response
    }

    fn note(&mut self, request: Request) {
        // Outside a call, only what a server asks for as it starts is of interest.
        if self.traffic.requests.len() <= MOST_REQUESTS {
            self.traffic.requests.push(request);
        }
    }
}
