//! Why a call could not be prepared. Text from the server is raw here.

use std::io;
use std::path::{Path, PathBuf};

use crate::cause::Status;
use crate::judge::Said;
use crate::session::SessionError;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StepError {
    /// `None` for the known-good arguments of the tool under test.
    pub(crate) step: Option<String>,
    pub(crate) problem: Problem,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Problem {
    Failed {
        tool: String,
        arguments: String,
        answer: Box<Result<Said, SessionError>>,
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

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FolderError {
    Outside(PathBuf),
    /// A link in the folder to copy, which would lead out of the copy.
    LinkOut(PathBuf),
    /// It is in the user's own folder already.
    NotOurs(PathBuf),
    Io(PathBuf, String),
}

impl StepError {
    /// What the step's tool answered.
    pub(crate) fn said(&self) -> Option<&Said> {
        if let Problem::Failed { answer, .. } = &self.problem {
            (**answer).as_ref().ok()
        } else {
            None
        }
    }

    /// A mistake in the settings fails. What the server did proves nothing about the case.
    pub(crate) fn status(&self) -> Status {
        match self.problem {
            Problem::Failed { .. }
            | Problem::HeldBack(_)
            | Problem::NotListed(_)
            | Problem::Unfit { .. }
            | Problem::Folder(FolderError::Io(..)) => Status::Inconclusive,
            Problem::NoSuchValue { .. } | Problem::NoScratch | Problem::Folder(_) => Status::Failed,
        }
    }
}

impl FolderError {
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(path.to_owned(), error.to_string())
    }
}
