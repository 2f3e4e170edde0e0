//! Why a call could not be prepared. Text from the server is raw here.

use crate::cause::Status;
use crate::reply::Message;
use crate::scratch::FolderError;
use crate::session::SessionError;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StepError {
    /// `None` for the known-good arguments of the tool under test.
    pub(crate) step: Option<String>,
    pub(crate) problem: StepProblem,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum StepProblem {
    Failed {
        tool: String,
        arguments: String,
        answer: Box<Result<Message, SessionError>>,
    },
    HeldBack(String),
    NotListed(String),
    /// With what the step gave in its place.
    NoSuchValue {
        reference: String,
        result: String,
    },
    /// With the real values, the call no longer has the verdict that was planned.
    Unfit {
        references: Vec<String>,
        arguments: String,
    },
    NoScratch,
    Folder(FolderError),
}

impl StepError {
    /// What the step's tool answered.
    pub(crate) fn message(&self) -> Option<&Message> {
        if let StepProblem::Failed { answer, .. } = &self.problem {
            (**answer).as_ref().ok()
        } else {
            None
        }
    }

    /// A mistake in the settings fails. What the server did proves nothing about the case.
    pub(crate) fn status(&self) -> Status {
        match self.problem {
            StepProblem::Failed { .. }
            | StepProblem::HeldBack(_)
            | StepProblem::NotListed(_)
            | StepProblem::Unfit { .. }
            | StepProblem::Folder(FolderError::Io(..)) => Status::Inconclusive,
            StepProblem::NoSuchValue { .. } | StepProblem::NoScratch | StepProblem::Folder(_) => {
                Status::Failed
            }
        }
    }
}
