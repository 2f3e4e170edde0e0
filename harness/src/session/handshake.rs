//! Finding out which era of the protocol a server speaks, and connecting in it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mcp_verdict_core::settings::offer::Capability;
use serde_json::{Value, json};

use super::error::{CallError, Quirk};
use super::message::MODERN;
use super::{
    FailedStart, MessageFlaw, Offer, Order, Session, SessionError, Stage, json_rpc_error,
    retry_housekeeping, transport,
};
use crate::scratch::{Scratch, Start};
use crate::seal::{Reach, Refusal, World};
use crate::server::ServerKind;
use crate::sync::lock;

/// Newest first. Only the first has tasks.
pub(crate) const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const CLIENT_INFO: &str =
    concat!(r#"{"name":"mcp-verdict","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

/// Some older servers never answer a method that they do not know.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// What one session has found out about the server, so that the next need not find it out again.
#[derive(Clone, Copy, Default)]
pub(crate) struct KnownFacts {
    /// Whether it speaks 2026-07-28, which has no `initialize`.
    pub(crate) is_modern: Option<bool>,
    /// Whether a second request can be sent while the answer to the first may still come.
    pub(crate) is_stream: bool,
    pub(crate) start: Start,
    pub(crate) answers_notifications: bool,
    pub(crate) time_to_list: Duration,
    /// That of the first list which any session has got.
    pub(crate) first_order: Option<Order>,
    /// The only version to ask for, as a client of that version would. A refusal is then no error.
    pub(crate) asks_for: Option<&'static str>,
}

/// The response that ended the handshake.
#[derive(Clone, Default)]
pub(crate) struct Greeting {
    pub(crate) response: Value,
    pub(crate) refusals: Vec<MessageFlaw>,
}

/// The members of `_meta` that every request has in 2026-07-28.
pub(super) fn meta(version: &str, offer: &Offer) -> String {
    let members = [
        ("protocolVersion", &*format!("\"{version}\"")),
        ("clientCapabilities", offer.declared(true)),
        ("clientInfo", CLIENT_INFO),
    ]
    .map(|(key, value)| format!("\"io.modelcontextprotocol/{key}\":{value}"));
    members.join(",")
}

impl Session {
    /// Starts the server and connects. It gets a new scratch folder, unless one is `kept`.
    pub(crate) fn connect(
        kind: &Mutex<ServerKind>,
        world: &World,
        offer: &Arc<Offer>,
        facts: KnownFacts,
        timeout: Duration,
        kept: Option<&Arc<Scratch>>,
    ) -> Result<Self, SessionError> {
        let open = || {
            let scratch = kept
                .cloned()
                .map_or_else(|| world.folders.open(), Ok)
                .map_err(|error| CallError::NoScratch(error.into()))?;
            let transport = transport::open(&mut lock(kind), world, &scratch, facts.start)?;
            Ok(Self::new(transport, facts, scratch, offer))
        };
        let mut session =
            open().map_err(|error| SessionError::new(Stage::Connecting, error, timeout))?;
        let may_try_again = facts.is_modern.is_none();
        let error = match session.handshake(timeout) {
            _ if session.is_seal_broken() => CallError::SealBroken,
            Ok(true) => return Ok(Self { is_starting: false, ..session }),
            // rmcp before 3 ends the connection over a first message that is not `initialize`.
            Ok(false) | Err(CallError::Closed { .. } | CallError::Panic(_)) if may_try_again => {
                let is_modern = session.facts.is_modern.or(Some(false));
                drop(session);
                return Self::connect(
                    kind,
                    world,
                    offer,
                    KnownFacts { is_modern, ..facts },
                    timeout,
                    kept,
                );
            }
            Ok(false) => CallError::ProtocolChanged,
            Err(error) => match (error, session.startup_noise.take()) {
                (CallError::Timeout { .. }, Some(noise)) => CallError::NotJsonRpc(noise),
                (error, _) => error,
            },
        };
        let (mut failed, traffic) =
            (session.failure(Stage::Connecting, error, timeout), session.take_traffic("", None));
        failed.refused = failed
            .refused
            .into_iter()
            .chain(traffic.without_tls.into_iter().map(Refusal::Tls))
            .collect();
        let start =
            FailedStart { bounds: world.bounds, in_project: None, requests: traffic.requests };
        Err(SessionError {
            start: (world.reach == Reach::Command).then(|| Box::new(start)),
            ..failed
        })
    }

    /// False if the era is now known, but a fresh connection is needed to speak it.
    fn handshake(&mut self, timeout: Duration) -> Result<bool, CallError> {
        if let Some(version) = self.facts.asks_for {
            return self.ask_only_for(version, timeout).map(|()| true);
        }
        let mut offered = Vec::new();
        if self.facts.is_modern != Some(false) {
            let response = self.discover(timeout)?;
            if offers_modern(&response) {
                self.facts.is_modern = Some(true);
                self.greet("server/discover", response);
                return Ok(true);
            }
            offered = versions_in(&response);
            self.version = None;
        }
        let initialized = self.initialize(offered, timeout);
        // A server that was only slow to start has now been spoken to in both eras.
        if let Some(response) = self.late_reply.take().filter(offers_modern) {
            (self.facts.is_modern, self.version) = (Some(true), Some(MODERN));
            self.greet("server/discover", response);
            return Ok(matches!(
                initialized,
                Err(CallError::UnknownVersions(_) | CallError::HandshakeRefused(_))
            ));
        }
        initialized?;
        self.facts.is_modern = Some(false);
        Ok(true)
    }

    /// `Null` for the ways in which a server of the older era shows that it does not know the method.
    fn discover(&mut self, timeout: Duration) -> Result<Value, CallError> {
        let is_probing = self.facts.is_modern.is_none();
        let wait =
            if is_probing && self.facts.is_stream { PROBE_TIMEOUT.min(timeout) } else { timeout };
        self.version = Some(MODERN);
        let mut answer = self.housekeeping_request("server/discover", "", wait);
        // One that refuses the version and lists it all the same, as in the middle of a roll-out, gets another try.
        if answer.as_ref().is_ok_and(|response| {
            response["error"].is_object()
                && versions_in(response).iter().any(|version| version == MODERN)
        }) {
            answer = self.housekeeping_request("server/discover", "", wait);
        }
        match answer {
            Err(CallError::Timeout { .. }) if is_probing => {
                self.abandoned = Some(self.last_id);
                Ok(Value::Null)
            }
            Err(CallError::Unauthorized(denial)) if is_probing && denial.status == 403 => {
                self.note(Quirk::ForbidsDiscovery);
                Ok(Value::Null)
            }
            Err(CallError::HttpStatus { .. } | CallError::WrongId(_)) if is_probing => {
                Ok(Value::Null)
            }
            other => other,
        }
    }

    /// `offered` are the versions that the server has said it speaks, if it has.
    fn initialize(&mut self, mut offered: Vec<String>, timeout: Duration) -> Result<(), CallError> {
        let mut first_refusal = None;
        // A server should offer its own version in return, but some refuse one that they do not know.
        for version in LEGACY {
            if !offered.is_empty() && !offered.iter().any(|known| known == version) {
                continue;
            }
            let response = self.ask_for(version, timeout)?;
            if response["result"].is_object() {
                return self.accept(response, version, timeout);
            }
            offered =
                Some(versions_in(&response)).filter(|listed| !listed.is_empty()).unwrap_or(offered);
            first_refusal.get_or_insert(response);
        }
        Err(match first_refusal {
            Some(refusal)
                if offered.is_empty() || offered.iter().any(|known| LEGACY.contains(&&**known)) =>
            {
                CallError::HandshakeRefused(refusal.to_string())
            }
            _ => CallError::UnknownVersions(offered),
        })
    }

    fn ask_for(&mut self, version: &str, timeout: Duration) -> Result<Value, CallError> {
        let capabilities = self.offer.declared(false);
        let params = format!(
            r#""protocolVersion":"{version}","capabilities":{capabilities},"clientInfo":{CLIENT_INFO}"#
        );
        self.transport.take_framing();
        self.housekeeping_request("initialize", &params, timeout)
    }

    fn ask_only_for(&mut self, version: &str, timeout: Duration) -> Result<(), CallError> {
        let response = self.ask_for(version, timeout)?;
        if LEGACY.iter().any(|known| response["result"]["protocolVersion"] == *known) {
            return self.accept(response, version, timeout);
        }
        self.greet("initialize", response);
        Ok(())
    }

    fn greet(&mut self, method: &str, response: Value) {
        self.observe(method, None, &response);
        self.greeting =
            Greeting { response, refusals: std::mem::take(&mut self.observed.refusals) };
    }

    fn accept(&mut self, response: Value, asked: &str, timeout: Duration) -> Result<(), CallError> {
        let result = &response["result"];
        let agreed = result["protocolVersion"].as_str().unwrap_or(asked);
        let known = LEGACY.into_iter().find(|known| *known == agreed);
        self.version =
            Some(known.ok_or_else(|| CallError::UnknownVersions(vec![agreed.to_owned()]))?);
        self.takes_tasks = agreed == LEGACY[0]
            && result["capabilities"]["tasks"]["requests"]["tools"]["call"].is_object();
        self.greet("initialize", response);

        let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        match retry_housekeeping(|| {
            self.send_without_reply(&notification, Instant::now() + timeout)
        }) {
            Err(CallError::HttpStatus { body, .. }) if json_rpc_error(&body, 0).is_some() => {
                self.note_answered_notification()
            }
            sent => sent?,
        }
        self.follows_notification = self.facts.is_stream;
        self.transport.listen();
        // A server asks for the roots now, and a call must not overtake the answer.
        if self.offer.has(Capability::Roots) {
            self.check_alive(timeout)?;
            self.check_alive(timeout)?;
        }
        Ok(())
    }
}

/// The versions that a result of `server/discover` or an error about the version lists.
pub(crate) fn versions_in(response: &Value) -> Vec<String> {
    let error = &response["error"];
    let listed = if error.is_object() {
        &error["data"]["supported"]
    } else {
        &response["result"]["supportedVersions"]
    };
    listed.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn offers_modern(response: &Value) -> bool {
    response["result"].is_object() && versions_in(response).iter().any(|version| version == MODERN)
}
