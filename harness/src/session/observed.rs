//! What a session has seen during a request, beside the response itself.

use mcp_verdict_fuzzer::wire::{self, Flaw, Problem, Sdks};
use serde_json::Value;

use super::{Quirk, Session, Unmet};

#[derive(Default)]
pub(crate) struct Observed {
    /// What an official client refuses in the response, or in a request that the server sent before it.
    pub(crate) refusals: Vec<MessageFlaw>,
    pub(crate) unmet: Option<Unmet>,
}

/// A flaw, with the message that has it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct MessageFlaw {
    pub(crate) method: String,
    /// Whether the server sent a message with this method, and not the response to one.
    pub(crate) is_request: bool,
    pub(crate) flaw: Flaw,
}

impl MessageFlaw {
    pub(super) fn of_request(method: &str, flaw: Flaw) -> Self {
        Self { method: method.to_owned(), is_request: true, flaw }
    }
}

impl Session {
    /// Forgets what belongs to earlier requests.
    pub(super) fn begin(&mut self) {
        self.transport.forget_stderr();
        self.transport.take_framing();
        self.observed = Observed::default();
    }

    /// Reads a response as the official clients do.
    pub(super) fn observe(&mut self, method: &str, tool: Option<&str>, response: &Value) {
        let version = self.version.unwrap_or_default();
        let framing = self.transport.take_framing();
        let framing = framing
            .map(|(how, by)| Flaw::new("", Problem::Framing(how), by.and(Sdks::speaking(version))));
        let flaws = wire::check_response(method, response, version);
        for flaw in framing.into_iter().chain(flaws) {
            let flaw = MessageFlaw { method: method.to_owned(), is_request: false, flaw };
            if flaw.flaw.refused_by.is_empty() {
                self.note(Quirk::OffSpec { tool: tool.map(str::to_owned), flaw });
            } else {
                self.observed.refusals.push(flaw);
            }
        }
    }

    /// A server can send the same thing without end.
    pub(super) fn note(&mut self, quirk: Quirk) {
        if !self.quirks.iter().any(|earlier| earlier.is_like(&quirk)) {
            self.quirks.push(quirk);
        }
    }
}
