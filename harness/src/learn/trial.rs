//! Trying a draft on the server.

use mcp_verdict_core::recipes::State;
use serde_json::Value;

use super::ToolServer;
use super::draft::Draft;
use super::form::Form;
use super::grade::{self, Grade};
use crate::driver::StepError;
use crate::interrupt::is_interrupted;
use crate::reply::{Message, Reply};
use crate::session::SessionError;

/// Why learning ended early. Nothing is written then.
#[derive(Debug)]
pub enum Stop {
    /// By Ctrl-C.
    Interrupted,
    /// The server does not start.
    NoServer(Box<SessionError>),
}

/// One call and its steps.
#[derive(Clone)]
pub(super) struct Attempt {
    pub(super) grade: Grade,
    pub(super) answer: Answer,
    /// The arguments, with their references put in.
    pub(super) sent: Value,
    pub(super) result: Value,
    /// Those of `${unique}`.
    pub(super) words: Vec<String>,
    /// Whether a timeout or an outage came in the place of an answer, so that other values will not help.
    pub(super) is_futile: bool,
}

#[derive(Clone)]
pub(crate) enum Answer {
    Tool(Result<Message, SessionError>),
    Step(Box<StepError>),
    /// With the words by which the trouble is known.
    Transient(String),
}

impl Attempt {
    pub(super) fn text(&self) -> &str {
        if let Answer::Tool(Ok(message)) = &self.answer { &message.text } else { "" }
    }
}

pub(super) struct Bench<'r> {
    pub(super) server: &'r mut dyn ToolServer,
    /// Its `learned` is what has been found so far.
    pub(super) state: State,
}

impl Bench<'_> {
    pub(super) fn start_afresh(&mut self) {
        self.server.start_afresh();
    }

    pub(super) fn attempt(&mut self, form: &Form<'_>, draft: &Draft) -> Result<Attempt, Stop> {
        let (arguments, needs) = (draft.arguments(form), draft.needs(form, &self.state));
        let exchange = self.server.call(&self.state, form.tool, &arguments, &needs);
        if is_interrupted() {
            return Err(Stop::Interrupted);
        }
        let exchange = match exchange {
            Ok(exchange) => exchange,
            Err(error) => {
                let (sent, result, words) = Default::default();
                let (grade, answer) = (Grade::Failed, Answer::Step(error));
                return Ok(Attempt { grade, answer, sent, result, words, is_futile: false });
            }
        };
        let sent =
            exchange.sent.and_then(|sent| serde_json::from_str(&sent).ok()).unwrap_or_default();
        let (answer, result) = match (exchange.reply.answer(), exchange.response) {
            (Reply::Missing(failed), _) if failed.is_start_failure() => {
                return Err(Stop::NoServer(failed.clone()));
            }
            (_, Some(Ok(mut response))) => {
                (Answer::Tool(Ok(Message::of(&response))), response["result"].take())
            }
            (_, Some(Err(failed))) => (Answer::Tool(Err(failed)), Value::Null),
            (Reply::Missing(failed), None) => (Answer::Tool(Err(*failed.clone())), Value::Null),
            (Reply::Transient(transient), None) => {
                (Answer::Transient(transient.sign.clone()), Value::Null)
            }
            (_, None) => unreachable!("any other reply is read from a response"),
        };
        let is_futile = match exchange.reply.answer() {
            Reply::Missing(failed) => failed.error.is_timeout(),
            other => matches!(other, Reply::Transient(_) | Reply::NotTheTool),
        };
        let words = exchange.scope.iter().flat_map(|scope| scope.unique_words()).map(str::to_owned);
        let grade = grade::of(exchange.reply.answer(), &result, &sent, form.purpose.verb);
        Ok(Attempt { grade, words: words.collect(), answer, sent, result, is_futile })
    }

    /// A call that worked on used data often fails on fresh data, so it has to work twice from a fresh start.
    /// Starting takes most of the time, so only one that does not work twice in a row gets a second start.
    ///
    /// Gives two calls in a row on one connection, of which the second may have failed, or else the failure.
    pub(super) fn confirm(
        &mut self,
        form: &Form<'_>,
        draft: &Draft,
    ) -> Result<Result<[Attempt; 2], Attempt>, Stop> {
        let first = self.attempt_afresh(form, draft)?;
        if first.grade == Grade::Failed {
            return Ok(Err(first));
        }
        let again = self.attempt(form, draft)?;
        if again.grade >= first.grade {
            return Ok(Ok([first, again]));
        }
        let second = self.attempt_afresh(form, draft)?;
        if second.grade == Grade::Failed {
            return Ok(Err(second));
        }
        Ok(Ok([Attempt { grade: first.grade.min(second.grade), ..first }, again]))
    }

    fn attempt_afresh(&mut self, form: &Form<'_>, draft: &Draft) -> Result<Attempt, Stop> {
        self.start_afresh();
        self.attempt(form, draft)
    }
}
