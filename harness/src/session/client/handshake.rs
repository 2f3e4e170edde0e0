//! Finding out which era of the protocol a server speaks, and connecting in it.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{Client, Response};
use crate::server::Way;
use crate::session::error::CallError;
use crate::session::message::MODERN;
use crate::session::transport;

const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
macro_rules! client_info {
    () => {
        concat!(r#"{"name":"mcp-verdict","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#)
    };
}
pub(super) const META: &str = concat!(
    r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","#,
    r#""io.modelcontextprotocol/clientCapabilities":{},"#,
    r#""io.modelcontextprotocol/clientInfo":"#,
    client_info!(),
    "}",
);

/// Some older servers never answer a method that they do not know.
const PROBE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::session) enum Era {
    /// `server/discover`, and `_meta` on every request.
    Modern,
    /// `initialize`.
    Legacy,
}

impl Client {
    /// Starts the server and connects. `era` is filled in, so that a restart need not probe again.
    /// An error comes with the end of the server's standard error.
    pub(in crate::session) fn connect(
        way: &mut Way,
        era: &mut Option<Era>,
        timeout: Duration,
    ) -> Result<Self, (CallError, String)> {
        let mut client = Self::new(transport::open(way).map_err(|error| (error, String::new()))?);
        let was_probing = era.is_none();
        let patience = if was_probing && way.is_stream() { PROBE_PATIENCE } else { timeout };
        match client.shake_hands(era, patience, timeout) {
            Ok(true) => Ok(Self { is_starting: false, ..client }),
            // rmcp before 3 ends the connection over a first message that is not `initialize`.
            Ok(false) | Err(CallError::Closed { .. } | CallError::Panic(_)) if was_probing => {
                drop(client);
                era.get_or_insert(Era::Legacy);
                Self::connect(way, era, timeout)
            }
            Ok(false) => Err((CallError::ProtocolChanged, client.stderr())),
            Err(CallError::Timeout { .. }) if client.startup_noise.is_some() => Err((
                CallError::NotJsonRpc(client.startup_noise.take().unwrap_or_default()),
                client.stderr(),
            )),
            Err(error) => Err((error, client.stderr())),
        }
    }

    /// False if the era is now known, but a fresh connection is needed to speak it.
    fn shake_hands(
        &mut self,
        era: &mut Option<Era>,
        patience: Duration,
        timeout: Duration,
    ) -> Result<bool, CallError> {
        if *era != Some(Era::Legacy) {
            self.version = Some(MODERN.to_owned());
            match self.request("server/discover", "", None, patience) {
                Ok(response) if offers_modern(&response) => {
                    *era = Some(Era::Modern);
                    return Ok(true);
                }
                Err(error) if era.is_some() => return Err(error),
                Err(CallError::Timeout { .. }) => self.abandoned = Some(self.last_id),
                Ok(_) | Err(CallError::HttpStatus { .. } | CallError::WrongId(_)) => {}
                Err(error) => return Err(error),
            }
            self.version = None;
        }
        let initialized = self.initialize(timeout);
        // A server that was only slow to start has now been spoken to in both eras.
        if self.late_reply.take().is_some_and(|response| offers_modern(&response)) {
            *era = Some(Era::Modern);
            return Ok(false);
        }
        initialized?;
        *era = Some(Era::Legacy);
        Ok(true)
    }

    fn initialize(&mut self, timeout: Duration) -> Result<(), CallError> {
        let mut first_refusal = None;
        // A server should offer its own version in return, but some refuse one that they do not know.
        for version in LEGACY {
            let params = format!(
                r#""protocolVersion":"{version}","capabilities":{{}},"clientInfo":{}"#,
                client_info!()
            );
            let response = self.request("initialize", &params, None, timeout)?;
            if response["result"].is_object() {
                let agreed = response["result"]["protocolVersion"]
                    .as_str()
                    .filter(|agreed| LEGACY.contains(agreed));
                self.version = Some(agreed.unwrap_or(version).to_owned());
                let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
                return self.send_without_reply(&notification, Instant::now() + timeout);
            }
            first_refusal.get_or_insert(response);
        }
        Err(CallError::HandshakeRefused(first_refusal.unwrap_or_default().to_string()))
    }
}

fn offers_modern(response: &Response) -> bool {
    response["result"]["supportedVersions"]
        .as_array()
        .is_some_and(|versions| versions.iter().any(|version| version == MODERN))
}
