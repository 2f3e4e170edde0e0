//! What came of one call and its steps.

use serde_json::Value;

use super::Stop;
use super::grade::{self, Grade};
use super::names::Verb;
use crate::driver::{Exchange, StepError};
use crate::reply::{Message, Reply, Transient};
use crate::seal::Refusal;
use crate::session::SessionError;

#[derive(Clone)]
pub(super) struct Attempt {
    pub(super) grade: Grade,
    pub(super) response: Response,
    /// The arguments, with real values in the place of references.
    pub(super) sent: Value,
    /// The `result` of the response, or null.
    pub(super) result: Value,
    /// The words that `${unique}` gave to the call and its steps.
    pub(super) unique_words: Vec<String>,
    /// Whether the tool never judged the arguments, as in a timeout or an outage. Other values will not help.
    pub(super) is_inconclusive: bool,
}

/// What came back. Text from the server is raw here.
#[derive(Clone)]
pub(crate) enum Response {
    Tool(Result<Message, SessionError>),
    /// A step failed, so the call was not made.
    StepFailed(Box<StepError>),
    /// A step met an outage or a rate limit.
    Transient(Transient),
}

/// The same call, made twice in a row on a fresh connection. The repeat may have failed.
pub(super) struct CallPair {
    pub(super) first: Attempt,
    pub(super) repeat: Attempt,
}

impl Attempt {
    pub(super) fn of_failed_step(error: Box<StepError>) -> Self {
        Self {
            grade: Grade::Failed,
            response: Response::StepFailed(error),
            sent: Value::Null,
            result: Value::Null,
            unique_words: Vec::new(),
            is_inconclusive: false,
        }
    }

    /// Fails if the server did not start.
    pub(super) fn of_exchange(exchange: Exchange, verb: Verb) -> Result<Self, Stop> {
        let reply = exchange.reply.answer();
        let (response, result) = match (reply, exchange.response) {
            (Reply::Missing(error), _) if error.is_start_failure() => {
                return Err(Stop::NoServer(error.clone()));
            }
            (_, Some(Ok(mut response))) => {
                (Response::Tool(Ok(Message::of(&response))), response["result"].take())
            }
            (_, Some(Err(error))) => (Response::Tool(Err(error)), Value::Null),
            (Reply::Missing(error), None) => (Response::Tool(Err(*error.clone())), Value::Null),
            (Reply::Transient(transient), None) => {
                (Response::Transient(transient.clone()), Value::Null)
            }
            (_, None) => unreachable!("any other reply is read from a response"),
        };
        let is_inconclusive = match reply {
            Reply::Missing(failed) => failed.error.is_timeout(),
            // Another path may lead into the scratch folder.
            Reply::Transient(error) => {
                error.refused.is_empty() || !error.refused.iter().all(Refusal::is_write)
            }
            other => matches!(other, Reply::NotTheTool),
        };
        let sent =
            exchange.sent.and_then(|sent| serde_json::from_str(&sent).ok()).unwrap_or_default();
        let unique_words = exchange
            .scope
            .iter()
            .flat_map(|scope| scope.unique_words())
            .map(str::to_owned)
            .collect();
        let grade = grade::of(reply, &result, &sent, verb);
        Ok(Self { grade, response, sent, result, unique_words, is_inconclusive })
    }

    /// The text of the tool's result or error.
    pub(super) fn text(&self) -> &str {
        if let Response::Tool(Ok(message)) = &self.response { &message.text } else { "" }
    }

    pub(super) fn has_failed_step(&self) -> bool {
        matches!(self.response, Response::StepFailed(_))
    }

    pub(super) fn has_unique_word_in(&self, text: &str) -> bool {
        self.unique_words.iter().any(|word| text.contains(word))
    }
}
