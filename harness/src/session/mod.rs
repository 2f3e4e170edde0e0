//! One MCP session with a server, over any transport.
//!
//! Unlike an SDK's client, it sends argument text as it stands, and it reports what an SDK would hide:
//! noise on stdout, a wrong id, an error with no id. It never sends a tool call twice.

mod error;
mod handshake;
mod incoming;
mod message;
mod tools;
mod transport;

use std::fmt::Write;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use self::error::SessionError;
pub(crate) use self::error::{CallError, Quirk, Stage};
pub(crate) use self::handshake::KnownFacts;
pub(crate) use self::message::{Call, EXTENSION, LARGEST_MESSAGE, LONGEST_RETRY_WAIT};
use self::message::{MODERN, Outgoing};
use self::transport::Transport;
use crate::scratch::Scratch;

const METHOD_NOT_FOUND: i64 = -32601;
/// The only version in which messages can come in an array.
const WITH_BATCHES: &str = "2025-03-26";
const CANCEL_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Session {
    transport: Box<dyn Transport>,
    /// This field comes after the transport, so that the server has ended when its folder is removed.
    pub(crate) scratch: Option<Arc<Scratch>>,
    /// `None` until the handshake has settled it.
    pub(crate) version: Option<&'static str>,
    pub(crate) capabilities: Value,
    facts: KnownFacts,
    takes_tasks: bool,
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
}

/// A request that awaits its response.
struct InFlight<'c> {
    call: Option<&'c Call>,
    timeout: Duration,
    deadline: Instant,
    /// How far progress notifications can move the deadline.
    last_deadline: Instant,
    response: Option<Value>,
    /// The responses to the requests just before it, if those are in flight too.
    earlier: Vec<Option<Value>>,
}

impl Session {
    fn new(
        transport: Box<dyn Transport>,
        facts: KnownFacts,
        scratch: Option<Arc<Scratch>>,
    ) -> Self {
        Self {
            transport,
            scratch,
            version: None,
            capabilities: Value::Null,
            facts,
            takes_tasks: false,
            last_id: 0,
            abandoned: None,
            late_reply: None,
            follows_notification: false,
            is_starting: true,
            startup_noise: None,
            quirks: Vec::new(),
        }
    }

    pub(crate) fn facts(&self) -> KnownFacts {
        self.facts
    }

    pub(crate) fn stderr(&self) -> String {
        self.transport.stderr()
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
        self.transport.forget_stderr();
        let params = params.to_string();
        let about = (!name.is_empty()).then(|| Call::plain(name, ""));
        self.request(method, &params[1..params.len() - 1], about.as_ref(), timeout)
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
        call: Option<&Call>,
        timeout: Duration,
    ) -> Result<Value, CallError> {
        self.last_id += 1;
        let text = self.request_text(method, params, call.is_some());
        let start = Instant::now();
        let mut flight = InFlight {
            call,
            timeout,
            deadline: start + timeout,
            last_deadline: start + timeout * EXTENSION,
            response: None,
            earlier: Vec::new(),
        };
        self.transport.send(
            &Outgoing {
                text: &text,
                request: Some(method),
                version: self.version,
                call,
                joins_others: false,
            },
            flight.deadline,
        )?;
        match self.await_response(&mut flight) {
            // An error in the body of an HTTP error answers this request, whatever its id says.
            Err(CallError::HttpStatus { status, body }) => {
                json_rpc_error(&body).ok_or(CallError::HttpStatus { status, body })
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

    fn request_text(&self, method: &str, params: &str, wants_progress: bool) -> String {
        let id = self.last_id;
        let mut text = String::with_capacity(384 + params.len());
        let _ =
            write!(text, r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params}"#);
        let comma = if params.is_empty() { "" } else { "," };
        let _ = match (self.is_modern(), wants_progress) {
            (true, true) => {
                write!(text, r#"{comma}"_meta":{{{},"progressToken":{id}}}"#, handshake::META)
            }
            (true, false) => write!(text, r#"{comma}"_meta":{{{}}}"#, handshake::META),
            (false, true) => write!(text, r#"{comma}"_meta":{{"progressToken":{id}}}"#),
            (false, false) => Ok(()),
        };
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

    fn await_response(&mut self, flight: &mut InFlight<'_>) -> Result<Value, CallError> {
        loop {
            // What came along with the reply is still this call's doing, not the next one's.
            if let Some(response) = flight.response.take_if(|_| {
                !self.transport.has_more() && flight.earlier.iter().all(Option::is_some)
            }) {
                return Ok(response);
            }
            if Instant::now() > flight.deadline {
                return flight.response.take().ok_or(CallError::TIMEOUT);
            }
            let line = self.transport.receive(flight.deadline)?;
            let parsed = incoming::parse(&line)?;
            if parsed.had_lone_surrogate {
                self.quirks
                    .push(Quirk::LoneSurrogate { tool: flight.call.map(|call| call.tool.clone()) });
            }
            match parsed.value {
                Value::Array(batch)
                    if !batch.is_empty()
                        && self.version.is_none_or(|version| version == WITH_BATCHES) =>
                {
                    batch
                        .into_iter()
                        .try_for_each(|message| self.take_in(message, &line, flight))?;
                }
                message => self.take_in(message, &line, flight)?,
            }
        }
    }

    fn take_in(
        &mut self,
        message: Value,
        line: &[u8],
        flight: &mut InFlight<'_>,
    ) -> Result<(), CallError> {
        let is_response = message["error"].is_object() || message.get("result").is_some();
        if message["jsonrpc"] == "2.0" && is_response {
            return self.take_response(message, line, flight);
        }
        if message["jsonrpc"] != "2.0" || !message["method"].is_string() {
            match line.trim_ascii() {
                [] => {}
                _ if self.is_starting => {
                    self.startup_noise.get_or_insert_with(|| line.to_vec());
                }
                _ => return Err(CallError::NotJsonRpc(line.to_vec())),
            }
        } else if !message["id"].is_null() && !self.is_modern() {
            self.send_without_reply(&answer_to(&message), flight.deadline)?;
        } else if message["method"] == "notifications/progress"
            && message["params"]["progressToken"] == self.last_id
        {
            flight.deadline = flight.last_deadline.min(Instant::now() + flight.timeout);
        }
        Ok(())
    }

    fn take_response(
        &mut self,
        response: Value,
        line: &[u8],
        flight: &mut InFlight<'_>,
    ) -> Result<(), CallError> {
        let id = &response["id"];
        if self.abandoned.take_if(|abandoned| *id == *abandoned).is_some() {
            self.late_reply = Some(response);
            return Ok(());
        }
        let follows_notification = std::mem::take(&mut self.follows_notification);
        let first_id = self.last_id - flight.earlier.len() as u64;
        let nth = id.as_u64().and_then(|id| usize::try_from(id.checked_sub(first_id)?).ok());
        if let Some(awaited @ None) = nth.and_then(|nth| flight.earlier.get_mut(nth)) {
            *awaited = Some(response);
            return Ok(());
        }
        let is_awaited = flight.response.is_none();
        if is_awaited && *id == self.last_id {
            flight.response = Some(response);
            return Ok(());
        }
        // A server that cannot tell which request failed sends an error with no id.
        let could_be_ours = id.is_null() && response["error"].is_object();
        let is_for_call =
            could_be_ours && flight.call.is_some() && response["error"]["code"] != METHOD_NOT_FOUND;
        let is_idless = id.is_null() || *id == 0;
        if follows_notification && is_idless && (self.facts.answers_notifications || !is_for_call) {
            self.note_answered_notification();
        } else if !could_be_ours {
            return Err(CallError::WrongId(line.to_vec()));
        } else if is_awaited {
            self.abandoned = Some(self.last_id);
            flight.response = Some(response);
        }
        Ok(())
    }

    fn note_answered_notification(&mut self) {
        self.facts.answers_notifications = true;
        self.quirks.push(Quirk::AnswersNotification);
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

fn json_rpc_error(body: &[u8]) -> Option<Value> {
    let response: Value = serde_json::from_slice(body).ok()?;
    (response["error"]["code"].is_i64() && response["jsonrpc"] == "2.0").then_some(response)
}

/// The client declares no capabilities, so `ping` is all that a server may ask of it.
fn answer_to(request: &Value) -> Value {
    if request["method"] == "ping" {
        return json!({"jsonrpc": "2.0", "id": request["id"], "result": {}});
    }
    let error =
        json!({"code": METHOD_NOT_FOUND, "message": "mcp-verdict has no client capabilities"});
    json!({"jsonrpc": "2.0", "id": request["id"], "error": error})
}
