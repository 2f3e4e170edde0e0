//! One request and all that it caused. It is the transcript's entry, and a verdict's evidence.

pub(crate) mod faults;
mod flaws;
mod transcript;

use crate::meaning::json;
use std::time::Duration;

use serde_json::Value;

use self::faults::NO_REPLY;
pub(crate) use self::flaws::{quirk_warning, refused_by_clients};
pub(crate) use self::transcript::{Entry, transcript_text};
use crate::backend::Request;
use crate::reply::{Message, Reply};
use crate::seal::Refusal;
use crate::session::{MessageFlaw, SessionError, Unmet};
use crate::verdict::Finding;
use crate::words::{answer_text, requests_text};

#[derive(Debug, Clone)]
pub(crate) struct Exchange {
    pub(crate) sent: Sent,
    pub(crate) reply: Reply,
    /// The start of the response's text, or why none came.
    pub(crate) answer: Result<Message, SessionError>,
    /// Null if none came.
    pub(crate) response: Value,
    pub(crate) effects: Vec<Effect>,
    /// What the server has sent to the stand-in backend meanwhile.
    pub(crate) requests: Vec<Request>,
    /// What the server wrote to standard error meanwhile.
    pub(crate) stderr: String,
    pub(crate) took: Duration,
}

#[derive(Debug, Clone)]
pub(crate) struct Sent {
    pub(crate) label: Label,
    /// The tool, or the method of a request that calls none.
    pub(crate) name: String,
    /// JSON text.
    pub(crate) arguments: Option<String>,
}

/// What a request is sent for, as far as a reader of the transcript needs to be told.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Label {
    None,
    /// A valid call to compare with.
    Control,
    Step(String),
    /// One of several calls that were in flight together.
    Together,
    /// An earlier call, to see whether it breaks the server.
    Suspect,
}

/// What the server did during a request, beside answering it.
#[derive(Debug, Clone)]
pub(crate) enum Effect {
    Refused(Refusal),
    /// It asked the client for something, and did not get it.
    AskedClient(Unmet),
    /// It sent a message that an official client refuses.
    Flawed(MessageFlaw),
}

impl Exchange {
    pub(crate) fn has_succeeded(&self) -> bool {
        matches!(self.reply.answer(), Reply::Success)
    }

    pub(crate) fn has_timed_out(&self) -> bool {
        self.answer.as_ref().is_err_and(|failed| failed.error.is_timeout())
    }

    /// Whether the reply hangs on an answer of the stand-in backend that no real API need ever give.
    pub(crate) fn has_invented_answer(&self) -> bool {
        self.requests.iter().any(|request| request.is_answer_invented)
    }

    /// Whether the stand-in backend has cut a loop of requests short.
    pub(crate) fn has_met_request_limit(&self) -> bool {
        self.requests.iter().any(|request| request.is_past_limit)
    }

    /// What was sent, or null.
    pub(crate) fn arguments(&self) -> Value {
        json::parse(self.sent.arguments.as_deref().unwrap_or_default()).unwrap_or_default()
    }

    /// Each value in what was sent, as text.
    pub(crate) fn values(&self) -> Vec<String> {
        json::leaves(&self.arguments()).iter().map(|leaf| json::plain(leaf.value)).collect()
    }

    pub(crate) fn refused(&self) -> Vec<Refusal> {
        let refusal = |effect: &Effect| match effect {
            Effect::Refused(refusal) => Some(refusal.clone()),
            _ => None,
        };
        self.effects.iter().filter_map(refusal).collect()
    }

    /// The finding with this exchange as its evidence.
    pub(crate) fn shows(&self, finding: impl Into<Finding>) -> Finding {
        let mut finding = finding.into();
        finding.rows.push(("sent", requests_text(&self.requests)));
        // The headline has said already that no reply came.
        if self.answer.is_ok() || !finding.is(&[NO_REPLY]) {
            finding.rows.push(("reply", answer_text(&self.answer)));
        }
        finding.sent.clone_from(&self.sent.arguments);
        finding.reply.get_or_insert_with(|| self.reply.clone());
        (finding.message, finding.refused) = (self.answer.clone().ok(), self.refused());
        finding.stderr.clone_from(&self.stderr);
        finding
    }
}
