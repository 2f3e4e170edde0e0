//! Finding out which era of the protocol a server speaks, and connecting in it.

use std::time::{Duration, Instant};

use mcp_verdict_fuzzer::internal;
use serde_json::json;

use super::{Client, Response};
use crate::Server;
use crate::transport::Fault;

pub(crate) const MODERN: &str = "2026-07-28";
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
pub(crate) enum Era {
    /// `server/discover`, and `_meta` on every request.
    Modern,
    /// `initialize`.
    Legacy,
}

impl Client {
    /// Starts the server and connects. `era` is filled in, so that a restart need not probe again.
    /// A fault comes with the end of the server's standard error.
    pub(crate) fn connect(
        server: &mut Server,
        era: &mut Option<Era>,
        timeout: Duration,
    ) -> Result<Self, (Fault, String)> {
        let mut client = Self::new(server.open().map_err(|fault| (fault, String::new()))?);
        let was_probing = era.is_none();
        let patience = if was_probing && server.is_stream() { PROBE_PATIENCE } else { timeout };
        match client.shake_hands(era, patience, timeout) {
            Ok(true) => Ok(Self { is_starting: false, ..client }),
            // rmcp before 3 ends the connection over a first message that is not `initialize`.
            Ok(false) | Err(Fault::Closed(..) | Fault::Panic(_)) if was_probing => {
                drop(client);
                era.get_or_insert(Era::Legacy);
                Self::connect(server, era, timeout)
            }
            Ok(false) => Err((
                Fault::Other("the server no longer speaks the protocol that it did".into()),
                client.log(),
            )),
            Err(Fault::Silence(_)) if client.startup_noise.is_some() => Err((
                Fault::NotJsonRpc(client.startup_noise.take().unwrap_or_default()),
                client.log(),
            )),
            Err(fault) => Err((fault, client.log())),
        }
    }

    /// False if the era is now known, but a fresh connection is needed to speak it.
    fn shake_hands(
        &mut self,
        era: &mut Option<Era>,
        patience: Duration,
        timeout: Duration,
    ) -> Result<bool, Fault> {
        if *era != Some(Era::Legacy) {
            self.version = Some(MODERN.to_owned());
            match self.request("server/discover", "", None, patience) {
                Ok(response) if offers_modern(&response) => {
                    *era = Some(Era::Modern);
                    return Ok(true);
                }
                Err(fault) if era.is_some() => return Err(fault),
                Err(Fault::Silence(_)) => self.abandoned = Some(self.last_id),
                Ok(_) | Err(Fault::Status(..) | Fault::WrongId(_)) => {}
                Err(fault) => return Err(fault),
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

    fn initialize(&mut self, timeout: Duration) -> Result<(), Fault> {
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
        let refusal = first_refusal.as_ref().map(internal::compact).unwrap_or_default();
        Err(Fault::Other(format!(
            "the server takes neither `server/discover` for {MODERN} nor `initialize`: {refusal}"
        )))
    }
}

fn offers_modern(response: &Response) -> bool {
    response["result"]["supportedVersions"]
        .as_array()
        .is_some_and(|versions| versions.iter().any(|version| version == MODERN))
}
