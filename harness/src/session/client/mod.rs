//! A small MCP client. Unlike an SDK's, it sends argument text as it stands, and it reports what an
//! SDK would hide: noise on stdout, a wrong id, an error with no id.

mod handshake;

use std::collections::HashSet;
use std::fmt::Write;
use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::Tools;
use serde_json::{Value, json};

pub(super) use self::handshake::Era;
use super::error::CallError;
use super::message::{Call, LARGEST_MESSAGE, MODERN, Outgoing};
use super::transport::Transport;

const METHOD_NOT_FOUND: i64 = -32601;
const MOST_PAGES: usize = 10_000;

/// A JSON-RPC response: an object with a `result` or an `error`.
pub(super) type Response = Value;

pub(super) struct Client {
    transport: Box<dyn Transport>,
    /// `None` until the handshake has settled it.
    version: Option<String>,
    last_id: u64,
    /// A request that was given up on or answered without an id, and whose reply may yet come.
    abandoned: Option<u64>,
    late_reply: Option<Response>,
    is_starting: bool,
    /// The first line on stdout that was not JSON-RPC, if one came before the handshake was done.
    pub(super) startup_noise: Option<Vec<u8>>,
    pub(super) last_call: Option<Call>,
}

impl Client {
    fn new(transport: Box<dyn Transport>) -> Self {
        Self {
            transport,
            version: None,
            last_id: 0,
            abandoned: None,
            late_reply: None,
            is_starting: true,
            startup_noise: None,
            last_call: None,
        }
    }

    pub(super) fn stderr(&self) -> String {
        self.transport.stderr()
    }

    pub(super) fn panic(&self) -> Option<String> {
        self.transport.panic()
    }

    /// Any response will do. Not every server answers `ping`, and 2026-07-28 has none.
    pub(super) fn check_alive(&mut self, timeout: Duration) -> Result<(), CallError> {
        self.request("tools/list", "", None, timeout).map(drop)
    }

    pub(super) fn call(&mut self, call: &Call, timeout: Duration) -> Result<Response, CallError> {
        self.transport.forget_stderr();
        let mut params = format!("\"name\":{}", json!(call.tool));
        if let Some(arguments) = &call.arguments {
            params.push_str(",\"arguments\":");
            params.push_str(arguments);
        }
        self.request("tools/call", &params, Some(call), timeout)
    }

    /// Every page of `tools/list`.
    pub(super) fn list_tools(&mut self, timeout: Duration) -> Result<Tools, CallError> {
        let (mut tools, mut cursors, mut bytes) = (Vec::new(), HashSet::new(), 0);
        let mut params = String::new();
        loop {
            let mut response = self.request("tools/list", &params, None, timeout)?;
            bytes += response.to_string().len();
            let Some(Value::Array(page)) = response.pointer_mut("/result/tools").map(Value::take)
            else {
                return Err(CallError::NoToolList(response.to_string()));
            };
            tools.extend(page);
            let Some(cursor) =
                response["result"].get("nextCursor").filter(|cursor| !cursor.is_null())
            else {
                break;
            };
            params = format!("\"cursor\":{cursor}");
            if !cursors.insert(params.clone())
                || cursors.len() > MOST_PAGES
                || bytes > LARGEST_MESSAGE
            {
                return Err(CallError::EndlessPages);
            }
        }
        Tools::from_value(json!({"tools": tools})).map_err(CallError::BadToolList)
    }

    /// `params` is the members of the parameters object, without the braces.
    fn request(
        &mut self,
        method: &str,
        params: &str,
        call: Option<&Call>,
        timeout: Duration,
    ) -> Result<Response, CallError> {
        let deadline = Instant::now() + timeout;
        self.last_id += 1;
        let mut text = String::with_capacity(384 + params.len());
        let _ = write!(
            text,
            r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{{{params}"#,
            self.last_id
        );
        if self.version.as_deref() == Some(MODERN) {
            text.push_str(if params.is_empty() { "" } else { "," });
            text.push_str(handshake::META);
        }
        text.push_str("}}\n");
        let message =
            Outgoing { text: &text, request: Some(method), version: self.version.as_deref(), call };
        match self.transport.send(&message, deadline) {
            // An error in the body of an HTTP error answers this request, whatever its id says.
            Err(CallError::HttpStatus { status, body }) => {
                match serde_json::from_slice::<Value>(&body) {
                    Ok(response)
                        if response["error"]["code"].is_i64() && response["jsonrpc"] == "2.0" =>
                    {
                        Ok(response)
                    }
                    _ => Err(CallError::HttpStatus { status, body }),
                }
            }
            sent => sent.and_then(|()| self.response(deadline)),
        }
    }

    fn send_without_reply(&mut self, message: &Value, deadline: Instant) -> Result<(), CallError> {
        let text = format!("{message}\n");
        self.transport.send(
            &Outgoing { text: &text, version: self.version.as_deref(), ..Outgoing::default() },
            deadline,
        )
    }

    fn response(&mut self, deadline: Instant) -> Result<Response, CallError> {
        let mut response = None;
        loop {
            // What came along with the reply is still this call's doing, not the next one's.
            if let Some(response) = response.take_if(|_| !self.transport.has_more()) {
                return Ok(response);
            }
            if Instant::now() > deadline {
                return response.ok_or(CallError::TIMEOUT);
            }
            let line = self.transport.receive(deadline)?;
            if let Some(found) = self.take_in(line, response.is_none(), deadline)? {
                response = Some(found);
            }
        }
    }

    /// Deals with one message, and returns it if it is the awaited response.
    fn take_in(
        &mut self,
        line: Vec<u8>,
        is_awaiting: bool,
        deadline: Instant,
    ) -> Result<Option<Response>, CallError> {
        let message: Value = serde_json::from_slice(&line).unwrap_or_default();
        let is_error = message["error"].is_object();
        let is_response = is_error || message.get("result").is_some();
        if message["jsonrpc"] != "2.0" || !is_response && !message["method"].is_string() {
            if !line.trim_ascii().is_empty() {
                if !self.is_starting {
                    return Err(CallError::NotJsonRpc(line));
                }
                self.startup_noise.get_or_insert(line);
            }
            return Ok(None);
        }
        let id = &message["id"];
        if !is_response {
            if !id.is_null() {
                self.send_without_reply(&answer_to(&message), deadline)?;
            }
            return Ok(None);
        }
        if self.abandoned.take_if(|abandoned| *id == *abandoned).is_some() {
            self.late_reply = Some(message);
            return Ok(None);
        }
        if is_awaiting && *id == self.last_id {
            return Ok(Some(message));
        }
        if !(id.is_null() && is_error) {
            return Err(CallError::WrongId(line));
        }
        // Some servers answer `notifications/initialized` as an unknown method.
        if !is_awaiting || !self.is_starting && message["error"]["code"] == METHOD_NOT_FOUND {
            return Ok(None);
        }
        self.abandoned = Some(self.last_id);
        Ok(Some(message))
    }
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
