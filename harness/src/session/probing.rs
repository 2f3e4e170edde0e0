//! Requests that a server may never answer, sent so that no timeout is waited for.
//!
//! If no reply comes at once, an ordinary request follows. Its answer shows that the server has read past the
//! first one.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::message::{HttpHead, HttpProbe, Outgoing, ToolCall};
use super::receiving::InFlight;
use super::{CallError, Session, handshake, json_rpc_error};

const AT_ONCE: Duration = Duration::from_millis(100);
/// A server that works on several requests at a time may answer the later one first.
const GRACE: Duration = Duration::from_millis(300);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const ORDINARY: &str = "tools/list";
const STREAMS_AT_ONCE: usize = 3;

pub(crate) struct Probe<'p> {
    pub(crate) method: &'p str,
    /// What it is about, if anything, which HTTP repeats in a header.
    pub(crate) name: &'p str,
    pub(crate) params: &'p Value,
    pub(crate) envelope: Envelope,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Envelope {
    Usual,
    /// Without the `_meta` that 2026-07-28 demands.
    NoMeta,
    /// With this protocol version in its `_meta`.
    Version(&'static str),
    /// Its line is cut short, and so is not JSON.
    Cut,
}

impl<'p> Probe<'p> {
    /// In the usual envelope.
    pub(crate) fn new(method: &'p str, name: &'p str, params: &'p Value) -> Self {
        Self { method, name, params, envelope: Envelope::Usual }
    }
}

impl Session {
    /// Fails with `Ignored` if the server answers only the request after it.
    pub(crate) fn probe(&mut self, probe: &Probe<'_>) -> Result<Value, CallError> {
        self.begin();
        let about = (!probe.name.is_empty()).then(|| ToolCall::plain(probe.name, ""));
        let wait = if self.facts.is_stream { AT_ONCE } else { self.patience() };
        self.send_probe(probe, about.as_ref())?;
        let response = match self.await_response(&mut InFlight::new(about.as_ref(), wait)) {
            Err(CallError::HttpStatus { status, body }) => {
                json_rpc_error(&body, self.last_id).ok_or(CallError::HttpStatus { status, body })
            }
            Ok(_) | Err(CallError::WrongId(_)) if probe.envelope == Envelope::Cut => {
                self.follow_up(None)
            }
            Err(CallError::Timeout { .. }) if self.facts.is_stream => {
                self.follow_up((probe.envelope != Envelope::Cut).then_some(GRACE))
            }
            other => other,
        }?;
        self.observe(probe.method, None, &response);
        Ok(response)
    }

    fn send_probe(&mut self, probe: &Probe<'_>, about: Option<&ToolCall>) -> Result<(), CallError> {
        self.last_id += 1;
        let (params, mut version) = (probe.params.to_string(), self.version);
        let params = &params[1..params.len() - 1];
        let text = match probe.envelope {
            Envelope::Usual => self.request_text(probe.method, params, false),
            Envelope::NoMeta => self.request_with_meta(probe.method, params, ""),
            Envelope::Version(other) => {
                version = Some(other);
                self.request_with_meta(probe.method, params, &handshake::meta(other, &self.offer))
            }
            Envelope::Cut => "{\"jsonrpc\":\n".to_owned(),
        };
        let message = Outgoing {
            text: &text,
            request: Some(probe.method),
            version,
            call: about,
            joins_others: false,
        };
        self.transport.send(&message, Instant::now() + self.patience())
    }

    /// Gives the response to the probe before it, if that comes within `grace` of its own.
    fn follow_up(&mut self, grace: Option<Duration>) -> Result<Value, CallError> {
        let mut flight = InFlight::new(None, self.patience());
        (flight.earlier, flight.grace) = (grace.map(|_| None).into_iter().collect(), grace);
        self.send_request(ORDINARY, "", None, flight.deadline, false)?;
        let own = match self.await_response(&mut flight) {
            Err(timeout @ CallError::Timeout { .. }) => flight.response.take().ok_or(timeout),
            other => other,
        }?;
        let idless_error = own["id"].is_null().then_some(own);
        flight.earlier.pop().flatten().or(idless_error).ok_or(CallError::Ignored)
    }

    /// Far longer than the server takes to list its tools.
    fn patience(&self) -> Duration {
        LEAST_PATIENCE + 4 * self.facts.time_to_list
    }

    /// Closes the server's input, and gives whether it then ends within `limit`.
    pub(crate) fn ends_with_input(&mut self, limit: Duration) -> bool {
        self.begin();
        self.transport.ends_with_input(limit)
    }

    /// `None` where the probe does not apply to this server.
    pub(crate) fn probe_http(&mut self, probe: HttpProbe) -> Result<Option<HttpHead>, CallError> {
        self.last_id += 1;
        let text = &self.request_text(ORDINARY, "", false);
        let message = Outgoing {
            text,
            request: Some(ORDINARY),
            version: self.version,
            ..Outgoing::default()
        };
        self.transport.probe_http(probe, &message, self.patience())
    }

    /// Whether several requests that are in flight together all get a result.
    pub(crate) fn answers_several_at_once(&mut self) -> Result<bool, CallError> {
        let requests = vec![(String::new(), None); STREAMS_AT_ONCE];
        let responses = self.request_together(ORDINARY, &requests, self.patience())?;
        Ok(responses.iter().all(|response| response["result"].is_object()))
    }
}
