//! Waiting for a response, and dealing with whatever else the server sends meanwhile.

use std::time::{Duration, Instant};

use mcp_verdict_core::settings::offer::Capability;
use mcp_verdict_fuzzer::wire;
use serde_json::{Value, json};

use super::message::{EXTENSION, ToolCall};
use super::{CallError, Quirk, Session, Unmet, incoming};

pub(crate) const METHOD_NOT_FOUND: i64 = -32601;
pub(crate) const INVALID_PARAMS: i64 = -32602;
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
/// The only version in which messages can come in an array.
const WITH_BATCHES: &str = "2025-03-26";

/// A request that awaits its response.
pub(super) struct InFlight<'c> {
    call: Option<&'c ToolCall>,
    timeout: Duration,
    pub(super) deadline: Instant,
    /// How far progress notifications can move the deadline.
    pub(super) last_deadline: Instant,
    progress: Option<f64>,
    pub(super) response: Option<Value>,
    /// The responses to the requests just before it, if those are in flight too.
    pub(super) earlier: Vec<Option<Value>>,
    /// How long those are still waited for once its own has come, if not to the deadline.
    pub(super) grace: Option<Duration>,
}

impl<'c> InFlight<'c> {
    pub(super) fn new(call: Option<&'c ToolCall>, timeout: Duration) -> Self {
        let start = Instant::now();
        Self {
            call,
            timeout,
            deadline: start + timeout,
            last_deadline: start + timeout * EXTENSION,
            progress: None,
            response: None,
            earlier: Vec::new(),
            grace: None,
        }
    }

    fn tool(&self) -> Option<String> {
        self.call.map(|call| call.tool.clone())
    }
}

impl Session {
    pub(super) fn await_response(&mut self, flight: &mut InFlight<'_>) -> Result<Value, CallError> {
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
                self.quirks.push(Quirk::LoneSurrogate { tool: flight.tool() });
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
        let has_envelope = message["jsonrpc"] == "2.0";
        let has_outcome = message.get("result").is_some() || message.get("error").is_some();
        // A response with a flaw in its envelope is taken, so that the flaw can be named.
        let is_response = match message.get("method") {
            None if message["id"] == self.last_id => has_envelope || has_outcome,
            _ => has_envelope && (message["error"].is_object() || message.get("result").is_some()),
        };
        if is_response {
            return self.take_response(message, line, flight);
        }
        if !has_envelope || !message["method"].is_string() {
            match line.trim_ascii() {
                [] => {}
                _ if self.is_starting => {
                    self.startup_noise.get_or_insert_with(|| line.to_vec());
                }
                _ => return Err(CallError::NotJsonRpc(line.to_vec())),
            }
        } else if message["method"] == ACKNOWLEDGED
            && let Some(id) = message["params"]["_meta"][SUBSCRIPTION].as_u64()
        {
            // A subscription gets its response only when it ends, so this stands in for one.
            let response = json!({"jsonrpc": "2.0", "id": id, "result": message["params"]});
            return self.take_response(response, line, flight);
        } else if message["id"].is_null() {
            self.take_notification(&message, flight);
        } else if self.is_modern() {
            self.note(Quirk::RequestInModernEra);
        } else {
            let response = self.response_to(&message);
            self.send_without_reply(&response, flight.deadline)?;
        }
        Ok(())
    }

    /// Clients drop a notification that they cannot read, so its flaws fail nothing.
    fn take_notification(&mut self, message: &Value, flight: &mut InFlight<'_>) {
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        if let Some(flaw) =
            wire::check_request(message, self.version.unwrap_or_default()).into_iter().next()
        {
            self.note(Quirk::OffSpec {
                tool: None,
                flaw: super::MessageFlaw::of_request(method, flaw),
            });
        }
        if method == "notifications/cancelled" && self.is_modern() && flight.call.is_some() {
            self.note(Quirk::StrayCancellation);
        }
        self.has_heard_of_update |= method == "notifications/resources/updated";
        let Some(token) =
            params["progressToken"].as_u64().filter(|_| method == "notifications/progress")
        else {
            return;
        };
        if token == self.last_id && flight.response.is_none() {
            flight.deadline = flight.last_deadline.min(Instant::now() + flight.timeout);
            let earlier = std::mem::replace(&mut flight.progress, params["progress"].as_f64());
            if earlier.zip(flight.progress).is_some_and(|(earlier, now)| now <= earlier) {
                self.note(Quirk::ProgressDoesNotRise { tool: flight.tool() });
            }
        } else if flight.earlier.is_empty()
            && token <= self.last_id
            && self.abandoned != Some(token)
        {
            self.note(Quirk::ProgressAfterReply);
        }
    }

    fn response_to(&mut self, request: &Value) -> Value {
        let outcome =
            if request["method"] == "ping" { Ok(json!({})) } else { self.answer(request) };
        match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": request["id"], "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": request["id"], "error": error}),
        }
    }

    /// The result or the error that a real client gives for a request of the server's.
    pub(super) fn answer(&mut self, request: &Value) -> Result<Value, Value> {
        let method = request["method"].as_str().unwrap_or_default();
        let mut flaws = wire::check_request(request, self.version.unwrap_or_default());
        flaws.retain(|flaw| !flaw.refused_by.is_empty());
        if let Some(flaw) = flaws.into_iter().next() {
            let message = format!("{} {}", flaw.pointer, flaw.problem);
            self.observed.refusals.push(super::MessageFlaw::of_request(method, flaw));
            return Err(json!({"code": INVALID_PARAMS, "message": message}));
        }
        let answer = self.offer.answer(request, self.scratch.path());
        self.observed.unmet = self.observed.unmet.or(answer.unmet);
        // Asking for anything else makes the test inconclusive, and its advice then says the same.
        if answer.unmet == Some(Unmet::NotOffered(Some(Capability::Roots))) {
            self.note(Quirk::AsksForUndeclaredRoots);
        }
        let message = "mcp-verdict has not offered this capability";
        answer.result.ok_or_else(|| json!({"code": METHOD_NOT_FOUND, "message": message}))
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
            flight.deadline = flight.grace.map_or(flight.deadline, |grace| Instant::now() + grace);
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

    pub(super) fn note_answered_notification(&mut self) {
        self.facts.answers_notifications = true;
        self.note(Quirk::AnswersNotification);
    }
}
