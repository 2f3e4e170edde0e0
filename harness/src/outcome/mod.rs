//! What a check finds, before it is put into words. Text from the server is raw here.

mod cause;
mod departure;
mod warning;

use std::sync::Arc;

use mcp_verdict_core::settings::habits::Habit;

pub use self::cause::Status;
pub(crate) use self::cause::{
    ArgumentFault, BehaviourFault, Cause, Crash, Doubt, ProjectFault, ResultFault, ServerFault,
    Skip,
};
pub(crate) use self::departure::Departure;
pub(crate) use self::warning::{Sign, Warning};
use crate::driver::{Entry, Exchange};
use crate::reply::{Language, Message};
use crate::seal::Refusal;
use crate::session::SessionError;

#[derive(Clone)]
pub(crate) struct Outcome {
    pub(crate) cause: Cause,
    /// `None` for a pass, so that a long run keeps no replies.
    pub(crate) evidence: Option<Box<Evidence>>,
    pub(crate) warnings: Vec<Warning>,
    /// The language of the server's SDK, if a refusal has given it away.
    pub(crate) language: Option<Language>,
    /// The error that an invalid call got, if it is in the server's own words.
    pub(crate) own_refusal: Option<Box<str>>,
    /// The harmless habit that a failure comes down to.
    pub(crate) habit: Option<Habit>,
}

/// The call that a result hangs on.
#[derive(Clone)]
pub(crate) struct Evidence {
    /// The steps that were taken before it.
    pub(crate) steps: Vec<Arc<Entry>>,
    /// The arguments, where they are not the planned ones.
    pub(crate) sent: Option<String>,
    /// The request, if it is not to the tool under test but reads what that has done.
    pub(crate) reader: Option<String>,
    pub(crate) answer: Result<Message, SessionError>,
    /// The arguments of the last control that was sent, and what came back.
    pub(crate) control: Option<(String, Result<Message, SessionError>)>,
    pub(crate) stderr: String,
    /// What the seal refused during the call.
    pub(crate) refused: Vec<Refusal>,
}

impl Outcome {
    pub(crate) fn new(cause: impl Into<Cause>, evidence: Option<Box<Evidence>>) -> Self {
        Self {
            cause: cause.into(),
            evidence,
            warnings: Vec::new(),
            language: None,
            own_refusal: None,
            habit: None,
        }
    }

    /// The text of the reply that the result hangs on.
    pub(crate) fn message(&self) -> Option<&Message> {
        self.evidence.as_ref()?.answer.as_ref().ok()
    }
}

impl<C: Into<Cause>> From<C> for Outcome {
    fn from(cause: C) -> Self {
        Self::new(cause, None)
    }
}

impl Evidence {
    /// `None` if the request was not sent.
    pub(crate) fn of(exchange: &Exchange) -> Option<Box<Self>> {
        Some(Box::new(Self {
            steps: exchange.scope.as_ref().map(|scope| scope.steps.clone()).unwrap_or_default(),
            sent: exchange.sent.clone(),
            answer: exchange.answer()?,
            reader: None,
            control: None,
            stderr: exchange.stderr.clone(),
            refused: exchange.refused.clone(),
        }))
    }
}
