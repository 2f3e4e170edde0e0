//! One MCP session with a server, over any transport.
//!
//! Unlike an SDK's client, it sends argument text as it stands, and it reports what an SDK would hide:
//! noise on stdout, a wrong id, an error with no id. It never sends a tool call twice.

mod error;
mod handshake;
mod incoming;
mod message;
mod observed;
mod offer;
mod probing;
mod receiving;
mod tools;
mod transport;

use std::fmt::Write;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use mcp_verdict_core::json;
use serde_json::{Value, json};

pub use self::error::SessionError;
pub(crate) use self::error::{CallError, Denial, FailedStart, LoginError, Quirk, Stage};
pub(crate) use self::handshake::{Greeting, KnownFacts, LEGACY, versions_in};
use self::message::Outgoing;
pub(crate) use self::message::{
    EXTENSION, HttpProbe, LARGEST_MESSAGE, LONGEST_RETRY_WAIT, MODERN, ToolCall,
};
pub(crate) use self::observed::{MessageFlaw, Observed};
pub(crate) use self::offer::{Offer, Unmet};
pub(crate) use self::probing::{Envelope, Probe};
use self::receiving::InFlight;
pub(crate) use self::receiving::{INVALID_PARAMS, METHOD_NOT_FOUND};
pub(crate) use self::tools::Order;
use self::transport::Transport;
use crate::backend::Traffic;
use crate::scratch::Scratch;
use crate::seal::{Refusal, Seal};

/// How often a request is continued after an `input_required`.
const MOST_ROUNDS: usize = 10;
const CANCEL_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Session {
    transport: Box<dyn Transport>,
    /// This field comes after the transport, so that the server has ended when its folder is removed.
    pub(crate) scratch: Arc<Scratch>,
    /// `None` until the handshake has settled it.
    pub(crate) version: Option<&'static str>,
    pub(crate) greeting: Greeting,
    offer: Arc<Offer>,
    /// The members of `_meta` that every request has in 2026-07-28.
    modern_meta: String,
    facts: KnownFacts,
    takes_tasks: bool,
    has_first_list: bool,
    last_id: u64,
    /// A request that was given up on or answered without an id, and whose reply may yet come.
    abandoned: Option<u64>,
    late_reply: Option<Value>,
    /// Whether a notification is the last thing that the server can have read, apart from the request in flight.
    follows_notification: bool,
    is_starting: bool,
    /// The first line on stdout that was not JSON-RPC, if one came before the handshake was done.
    pub(crate) startup_noise: Option<Vec<u8>>,
    /// What the server has got slightly wrong, since the driver last took these.
    pub(crate) quirks: Vec<Quirk>,
    /// During the last call or other request, for the driver to take.
    pub(crate) observed: Observed,
    /// Whether a `notifications/resources/updated` has come since this was last cleared.
    pub(crate) has_heard_of_update: bool,
}

impl Session {
    fn new(
        transport: Box<dyn Transport>,
        facts: KnownFacts,
        scratch: Arc<Scratch>,
        offer: &Arc<Offer>,
    ) -> Self {
        Self {
            transport,
            scratch,
            version: None,
            greeting: Greeting::default(),
            offer: Arc::clone(offer),
            modern_meta: handshake::meta(MODERN, offer),
            facts,
            takes_tasks: false,
            has_first_list: false,
            last_id: 0,
            abandoned: None,
            late_reply: None,
            follows_notification: false,
            is_starting: true,
            startup_noise: None,
            quirks: Vec::new(),
            observed: Observed::default(),
            has_heard_of_update: false,
        }
    }

    pub(crate) fn facts(&self) -> KnownFacts {
        self.facts
    }

    pub(crate) fn stderr(&self) -> String {
        self.transport.stderr()
    }

    /// What the seal has refused since this was last asked.
    pub(crate) fn take_refusals(&self) -> Vec<Refusal> {
        self.transport.seal().map(Seal::take_refusals).unwrap_or_default()
    }

    /// What the stand-in backend has seen since a call with these arguments began.
    pub(crate) fn take_traffic(&self, arguments: &str, response: Option<&Value>) -> Traffic {
        let has_failed = response.is_some_and(|response| {
            response["error"].is_object() || response["result"]["isError"] == true
        });
        let backend = self.scratch.backend();
        let mut traffic = backend.map(|backend| backend.end(has_failed)).unwrap_or_default();
        let response = response
            .filter(|_| !traffic.requests.is_empty())
            .map(Value::to_string)
            .unwrap_or_default();
        traffic
            .requests
            .iter_mut()
            .for_each(|request| request.hide_credentials(arguments, &response));
        traffic
    }

    pub(crate) fn is_seal_broken(&self) -> bool {
        self.transport.seal().is_some_and(Seal::is_broken)
    }

    /// An error with what the server has logged, and has been refused.
    pub(crate) fn failure(
        &self,
        stage: Stage,
        error: CallError,
        timeout: Duration,
    ) -> SessionError {
        let error = if self.is_seal_broken() { CallError::SealBroken } else { error };
        let (stderr, refused) = (self.stderr().into(), self.take_refusals().into());
        SessionError { stderr, refused, ..SessionError::new(stage, error, timeout) }
    }

    pub(crate) fn panic(&self) -> Option<String> {
        self.transport.panic()
    }

    fn is_modern(&self) -> bool {
        self.version == Some(MODERN)
    }

    /// Any request but a tool call. `name` is what it is about, if anything, which HTTP repeats in a header.
    pub(crate) fn ask(
        &mut self,
        method: &str,
        name: &str,
        params: &Value,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        self.begin();
        let params = params.to_string();
        let about = (!name.is_empty()).then(|| ToolCall::plain(name, ""));
        let response =
            self.request_to_end(method, &params[1..params.len() - 1], about.as_ref(), timeout)?;
        self.observe(method, None, &response);
        Ok(response)
    }

    /// Sends the request again for as long as the server answers `input_required`, and the input can be given.
    fn request_to_end(
        &mut self,
        method: &str,
        params: &str,
        call: Option<&ToolCall>,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        let mut response = self.request(method, params, call, timeout)?;
        for _ in 0..MOST_ROUNDS {
            let Some(input) = self.input_for(&response["result"]) else { break };
            response = self.request(method, &format!("{params}{input}"), call, timeout)?;
        }
        Ok(response)
    }

    /// The further members of the parameters, each after a comma.
    fn input_for(&mut self, result: &Value) -> Option<String> {
        if result["resultType"] != "input_required" {
            return None;
        }
        let mut input = String::new();
        if let Some(requests) = result["inputRequests"].as_object().filter(|all| !all.is_empty()) {
            let answers = requests
                .iter()
                .map(|(key, request)| Some((key.clone(), self.answer(request).ok()?)));
            input +=
                &format!(",\"inputResponses\":{}", Value::Object(answers.collect::<Option<_>>()?));
        }
        if result["requestState"].is_string() {
            input += &format!(",\"requestState\":{}", result["requestState"]);
        }
        (!input.is_empty()).then_some(input)
    }

    /// A request that changes nothing and is a part of a larger one: of the handshake, a list or a task.
    fn housekeeping_request(
        &mut self,
        method: &str,
        params: &str,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        retry_housekeeping(|| self.request(method, params, None, timeout))
    }

    /// Gives the response. `params` is the members of the parameters object, without the braces.
    fn request(
        &mut self,
        method: &str,
        params: &str,
        call: Option<&ToolCall>,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        let mut flight = InFlight::new(call, timeout);
        self.send_request(method, params, call, flight.deadline, false)?;
        match self.await_response(&mut flight) {
            // An error in the body of an HTTP error answers this request, whatever its id says.
            Err(CallError::HttpStatus { status, body }) => {
                json_rpc_error(&body, self.last_id).ok_or(CallError::HttpStatus { status, body })
            }
            Err(timeout @ CallError::Timeout { .. }) if !self.is_starting => {
                self.cancel();
                Err(if flight.deadline == flight.last_deadline {
                    CallError::Unfinished
                } else {
                    timeout
                })
            }
            other => other,
        }
    }

    /// Sends all the requests before it waits for any response. Gives the responses in the same order.
    fn request_together(
        &mut self,
        method: &str,
        requests: &[(String, Option<&ToolCall>)],
        timeout: Duration,
    ) -> Result<Vec<Value>, CallError> {
        // The server may well take them one after another.
        let mut flight =
            InFlight::new(requests.last().and_then(|last| last.1), timeout * requests.len() as u32);
        flight.last_deadline = flight.deadline;
        flight.earlier = vec![None; requests.len().saturating_sub(1)];
        for (nth, (params, call)) in requests.iter().enumerate() {
            self.send_request(method, params, *call, flight.deadline, nth > 0)?;
        }
        let last = self.await_response(&mut flight)?;
        flight
            .earlier
            .into_iter()
            .chain([Some(last)])
            .collect::<Option<_>>()
            .ok_or(CallError::TIMEOUT)
    }

    fn send_request(
        &mut self,
        method: &str,
        params: &str,
        call: Option<&ToolCall>,
        deadline: Instant,
        joins_others: bool,
    ) -> Result<(), CallError> {
        self.last_id += 1;
        let text = &self.request_text(method, params, call.is_some());
        let message =
            Outgoing { text, request: Some(method), version: self.version, call, joins_others };
        self.transport.send(&message, deadline)
    }

    fn request_text(&self, method: &str, params: &str, wants_progress: bool) -> String {
        let meta = if self.is_modern() { &self.modern_meta[..] } else { "" };
        if !wants_progress {
            return self.request_with_meta(method, params, meta);
        }
        let (comma, token) = (if meta.is_empty() { "" } else { "," }, self.last_id.to_string());
        self.request_with_meta(
            method,
            params,
            &[meta, comma, "\"progressToken\":", &token].concat(),
        )
    }

    /// `meta` is the members of `_meta`, without the braces.
    fn request_with_meta(&self, method: &str, params: &str, meta: &str) -> String {
        let (id, mut text) = (self.last_id, String::with_capacity(128 + params.len() + meta.len()));
        let _ =
            write!(text, r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params}"#);
        if !meta.is_empty() {
            text.extend([if params.is_empty() { "" } else { "," }, "\"_meta\":{", meta, "}"]);
        }
        text + "}}\n"
    }

    /// Over HTTP, 2026-07-28 has no such notification: closing the stream does it.
    fn cancel(&mut self) {
        if self.facts.is_stream || !self.is_modern() {
            let params = json!({"requestId": self.last_id, "reason": "timed out"});
            let notification =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
            let _ = self.send_without_reply(&notification, Instant::now() + CANCEL_TIMEOUT);
        }
    }

    fn send_without_reply(&mut self, message: &Value, deadline: Instant) -> Result<(), CallError> {
        let text = format!("{message}\n");
        self.transport
            .send(&Outgoing { text: &text, version: self.version, ..Outgoing::default() }, deadline)
    }
}

/// Sends a message again while HTTP says that the server is busy, and once after a hang-up.
fn retry_housekeeping<T>(
    mut attempt: impl FnMut() -> Result<T, CallError>,
) -> Result<T, CallError> {
    let (mut waited, mut pause) = (Duration::ZERO, Duration::from_millis(100));
    loop {
        let answer = match attempt() {
            Err(error) if error.is_hang_up() => attempt(),
            answer => answer,
        };
        let wait = match answer {
            Err(CallError::Busy { retry_after: Some(asked), .. })
                if waited.saturating_add(asked) < LONGEST_RETRY_WAIT =>
            {
                asked.max(pause)
            }
            Err(CallError::Busy { retry_after: None, .. }) if pause < Duration::from_secs(4) => {
                pause
            }
            other => return other,
        };
        thread::sleep(wait);
        (waited, pause) = (waited + wait, pause * 2);
    }
}

/// The error in the body of an HTTP error, as the response to the request with this id.
fn json_rpc_error(body: &[u8], id: u64) -> Option<Value> {
    let mut response = json::parse_bytes(body).ok()?;
    response.as_object_mut()?.insert("id".to_owned(), id.into());
    (response["error"]["code"].is_i64() && response["jsonrpc"] == "2.0").then_some(response)
}
