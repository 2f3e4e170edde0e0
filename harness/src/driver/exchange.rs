//! One request, and what came of it.

use std::sync::Arc;

use serde_json::Value;

use super::{Entry, Scope, StepError};
use crate::reply::{Message, Reply, Transient};
use crate::seal::Refusal;
use crate::session::{Observed, SessionError};

pub(crate) struct Exchange {
    pub(crate) reply: Reply,
    /// `None` if the request was not even sent.
    pub(crate) response: Option<Result<Value, SessionError>>,
    /// The arguments, where they are not the planned ones.
    pub(crate) sent: Option<String>,
    /// What the call's steps gave, and its unique words.
    pub(crate) scope: Option<Box<Scope>>,
    /// What the server wrote to standard error during the request.
    pub(crate) stderr: String,
    /// What the seal refused during the request.
    pub(crate) refused: Vec<Refusal>,
    /// The request and its answer, as the transcript has them.
    pub(crate) entry: Option<Arc<Entry>>,
    pub(crate) observed: Observed,
}

impl From<Reply> for Exchange {
    fn from(reply: Reply) -> Self {
        Self {
            reply,
            response: None,
            sent: None,
            scope: None,
            stderr: String::new(),
            refused: Vec::new(),
            entry: None,
            observed: Observed::default(),
        }
    }
}

impl Exchange {
    pub(super) fn has_timed_out(&self) -> bool {
        matches!(&self.response, Some(Err(failed)) if failed.error.is_timeout())
    }

    /// The text of the response, or why none came. `None` if the request was not sent.
    pub(crate) fn answer(&self) -> Option<Result<Message, SessionError>> {
        Some(self.response.as_ref()?.as_ref().map(Message::of).map_err(SessionError::clone))
    }
}

/// Why a request was not sent.
pub(crate) enum Unsent {
    NoConnection(Box<SessionError>),
    /// A step met a rate limit or an outage, or the server has asked to be left alone.
    Transient(Transient),
    Step(Box<StepError>),
}

impl From<SessionError> for Unsent {
    fn from(failed: SessionError) -> Self {
        Self::NoConnection(Box::new(failed))
    }
}

impl Unsent {
    /// What the request itself would have met stands as its reply. Only a step's own failure stays an error.
    pub(super) fn into_exchange(self) -> Result<Exchange, Box<StepError>> {
        match self {
            Self::NoConnection(failed) => Ok(Reply::Missing(failed).into()),
            Self::Transient(error) => Ok(Reply::Transient(error).into()),
            Self::Step(error) => Err(error),
        }
    }
}
