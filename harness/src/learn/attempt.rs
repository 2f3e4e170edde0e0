//! What came of one call and its steps.

use std::sync::Arc;

use serde_json::Value;

use super::Stop;
use crate::driver::{Answered, STEP, WITHHELD};
use crate::exchange::Exchange;
use crate::judge::grade;
use crate::reply::{Message, Reply};
use crate::seal::Refusal;
use crate::secrets;
use crate::session::SessionError;
use crate::suite::Tool;
use crate::verdict::{Finding, Grade};

#[derive(Clone)]
pub(crate) struct Attempt {
    pub(crate) grade: Grade,
    /// Whether it succeeded just as it does with an id that was never made.
    pub(super) is_idle: bool,
    /// The exchange, or why the call was not made.
    pub(crate) made: Result<Arc<Exchange>, Finding>,
    /// The arguments, with real values in the place of references.
    pub(super) sent: Value,
    /// The `result` of the response, or null. It has no secret in it.
    pub(super) result: Value,
    /// The text of the tool's result or error.
    pub(super) text: String,
    /// The words that `${unique}` gave to the call and its steps.
    pub(super) unique_words: Vec<String>,
}

/// The same call, made twice in a row on a fresh connection. The repeat may have failed.
pub(super) struct CallPair {
    pub(super) first: Attempt,
    pub(super) repeat: Attempt,
}

impl Attempt {
    /// Fails if the server did not start.
    pub(super) fn new(tool: &Tool, made: &Result<Answered, Finding>) -> Result<Self, Stop> {
        let answered = made.as_ref().ok();
        let mut result =
            answered.map(|answered| answered.response["result"].clone()).unwrap_or_default();
        secrets::hide_in(&mut result);
        let message = answered.and_then(|answered| answered.answer.as_ref().ok());
        let words = answered.iter().flat_map(|answered| answered.scope.unique_words());
        let attempt = Self {
            grade: answered.map_or(Grade::Failed, |answered| grade::of_exchange(tool, answered)),
            is_idle: false,
            made: made.clone().map(|answered| answered.exchange),
            sent: answered.map(|answered| answered.arguments()).unwrap_or_default(),
            result,
            text: message.map(|message| secrets::hide(&message.text)).unwrap_or_default(),
            unique_words: words.map(str::to_owned).collect(),
        };
        match attempt.missing_reply() {
            Some(failed) if failed.is_start_failure() => Err(Stop::NoServer(failed.clone().into())),
            _ => Ok(attempt),
        }
    }

    fn reply(&self) -> Option<&Reply> {
        match &self.made {
            Ok(exchange) => Some(exchange.reply.answer()),
            Err(finding) => finding.reply.as_ref().filter(|_| !self.has_failed_step()),
        }
    }

    pub(super) fn missing_reply(&self) -> Option<&SessionError> {
        if let Reply::Missing(failed) = self.reply()? { Some(failed) } else { None }
    }

    pub(super) fn has_timed_out(&self) -> bool {
        self.missing_reply().is_some_and(|failed| failed.error.is_timeout())
    }

    /// What the tool has answered, or else its step.
    pub(super) fn message(&self) -> Option<&Message> {
        self.made.as_ref().map_or_else(
            |finding| finding.message.as_ref(),
            |exchange| exchange.answer.as_ref().ok(),
        )
    }

    /// Whether the tool never judged the arguments, as in a timeout or an outage. Other values will not help.
    pub(super) fn is_inconclusive(&self) -> bool {
        match self.reply() {
            Some(Reply::Missing(failed)) => failed.error.is_timeout(),
            // Another path may lead into the scratch folder.
            Some(Reply::Transient(error)) => {
                error.refused.is_empty() || !error.refused.iter().all(Refusal::is_write)
            }
            other => matches!(other, Some(Reply::NotTheTool)),
        }
    }

    pub(super) fn has_reached_backend(&self) -> bool {
        self.made.as_ref().is_ok_and(|exchange| !exchange.requests.is_empty())
    }

    pub(super) fn has_failed_step(&self) -> bool {
        self.made.as_ref().is_err_and(|finding| finding.is(&[STEP, WITHHELD]))
    }

    pub(super) fn has_unique_word_in(&self, text: &str) -> bool {
        self.unique_words.iter().any(|word| text.contains(word))
    }
}
