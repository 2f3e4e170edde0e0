//! Why a call could not be prepared. Text from the server is raw here.

use std::sync::Arc;

use super::{Entry, Mismatch};
use crate::outside::Withheld;
use crate::reply::Message;
use crate::scratch::FolderError;
use crate::session::SessionError;
use crate::suite::HeldBack;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StepError {
    /// `None` for the known-good arguments of the tool under test.
    pub(crate) step: Option<String>,
    pub(crate) problem: StepProblem,
    /// The steps that had been taken before it.
    pub(crate) earlier_steps: Vec<Arc<Entry>>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum StepProblem {
    /// The step's call got an error, or not the reply that the step expects.
    Failed {
        tool: String,
        arguments: String,
        answer: Box<Result<Message, SessionError>>,
        mismatch: Option<Box<Mismatch>>,
    },
    HeldBack(String, HeldBack),
    Withheld(Withheld),
    NotListed(String),
    /// The `result` of a step has nothing at the path of a `reference`.
    NoSuchValue {
        reference: String,
        result: String,
    },
    /// With the real values, the call no longer has the verdict that was planned.
    Unfit {
        references: Vec<String>,
        arguments: String,
    },
    /// With the values of its references, this regex of `expect` does not compile.
    InvalidRegex(String),
    Folder(FolderError),
}

impl StepError {
    /// What the step's call got, if it was sent.
    pub(crate) fn answer(&self) -> Option<&Result<Message, SessionError>> {
        if let StepProblem::Failed { answer, .. } = &self.problem { Some(answer) } else { None }
    }

    /// The text that the step's tool answered with.
    pub(crate) fn message(&self) -> Option<&Message> {
        self.answer()?.as_ref().ok()
    }
}
