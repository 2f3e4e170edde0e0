//! Trying a draft on the server.

use mcp_verdict_core::recipes::State;
use serde_json::Value;

use super::draft::Draft;
use super::form::Form;
use super::grade::{self, Grade};
use crate::interrupt::is_interrupted;
use crate::judge::{Reply, Said};
use crate::run::{Caller, Request, Runner};
use crate::session::SessionError;
use crate::state::StepError;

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
    Tool(Result<Said, SessionError>),
    Step(Box<StepError>),
    /// With the words by which the trouble is known.
    Trouble(String),
}

impl Attempt {
    pub(super) fn text(&self) -> &str {
        if let Answer::Tool(Ok(said)) = &self.answer { &said.text } else { "" }
    }
}

pub(super) struct Bench<'r> {
    runner: &'r Runner,
    /// Its `learned` is what has been found so far.
    pub(super) state: State,
    pub(super) calls: usize,
    /// Whether a tool has changed or removed something on this connection.
    pub(super) has_changed_things: bool,
    is_fresh: bool,
}

impl<'r> Bench<'r> {
    pub(super) fn new(runner: &'r Runner, state: State) -> Self {
        Self { runner, state, calls: 0, has_changed_things: false, is_fresh: true }
    }

    pub(super) fn start_afresh(&mut self) {
        self.has_changed_things = false;
        if !std::mem::replace(&mut self.is_fresh, true) {
            Caller::with_state(self.runner, &self.state).start_afresh();
        }
    }

    pub(super) fn attempt(&mut self, form: &Form<'_>, draft: &Draft) -> Result<Attempt, Stop> {
        let (arguments, needs) = (draft.arguments(form), draft.needs(form, &self.state));
        let mut caller = Caller::with_state(self.runner, &self.state);
        let heard = caller.call(form.tool, Request::Written(&arguments, &needs));
        self.calls += caller.calls;
        self.is_fresh = false;
        if is_interrupted() {
            return Err(Stop::Interrupted);
        }
        let sent = heard.sent.and_then(|sent| serde_json::from_str(&sent).ok()).unwrap_or_default();
        let (answer, result) = match (heard.reply.answer(), heard.response) {
            (Reply::Missing(failed), _) if failed.is_start_failure() => {
                return Err(Stop::NoServer(failed.clone()));
            }
            (_, Some(Ok(mut response))) => {
                (Answer::Tool(Ok(Said::by(&response))), response["result"].take())
            }
            (_, Some(Err(failed))) => (Answer::Tool(Err(failed)), Value::Null),
            (Reply::Unsent(error), None) => (Answer::Step(error.clone()), Value::Null),
            (Reply::Missing(failed), None) => (Answer::Tool(Err(*failed.clone())), Value::Null),
            (Reply::Trouble(trouble), None) => (Answer::Trouble(trouble.sign.clone()), Value::Null),
            (_, None) => unreachable!("any other reply is read from a response"),
        };
        let is_futile = match heard.reply.answer() {
            Reply::Missing(failed) => failed.error.is_timeout(),
            other => matches!(other, Reply::Trouble(_) | Reply::NotTheTool),
        };
        let words = heard.scope.iter().flat_map(|scope| scope.unique_words()).map(str::to_owned);
        let grade = grade::of(heard.reply.answer(), &result, &sent, form.purpose.verb);
        self.has_changed_things |= grade > Grade::Failed && form.purpose.changes_things();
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
