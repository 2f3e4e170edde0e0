//! Why a call could not be prepared, in words.

use std::fmt;

use mcp_verdict_core::text::{excerpt, printable};

use super::Renderer;
use super::renderer::SHOWN_TEXT;
use crate::driver::{StepError, StepProblem};
use crate::scratch::FolderError;

impl Renderer {
    /// It is the same for every test that the step spoils, so that they are listed once.
    pub(super) fn step_error(&self, error: &StepError) -> String {
        let place = match &error.step {
            Some(step) => format!("[steps.{}]", printable(step)),
            None => "the tool's known-good `arguments`".to_owned(),
        };
        let problem = match &error.problem {
            StepProblem::Failed { tool, .. } => format!("the call to `{}` failed", printable(tool)),
            StepProblem::HeldBack(tool) => format!("`{}` is held back", printable(tool)),
            StepProblem::NotListed(tool) => format!("there is no tool `{}`", printable(tool)),
            StepProblem::NoSuchValue { reference, .. } => {
                format!("the step's result has nothing for `{}`", printable(reference))
            }
            StepProblem::Unfit { references, .. } => format!(
                "with the real value of `{}`, the call does not fit the schema as planned",
                printable(&references.join("` and `"))
            ),
            StepProblem::NoScratch => "there is no scratch folder".to_owned(),
            StepProblem::Folder(error) => error.to_string(),
        };
        format!("in {place}: {problem}")
    }

    pub(super) fn step_rows(&self, error: &StepError) -> Vec<(&'static str, String)> {
        match &error.problem {
            StepProblem::Failed { arguments, answer, .. } => {
                let arguments = self.secrets.excerpt(arguments, SHOWN_TEXT);
                vec![("step", format!("{arguments}\ngot {}", self.answer(answer)))]
            }
            StepProblem::NoSuchValue { result, .. } => {
                vec![("result", self.server_text(result, SHOWN_TEXT))]
            }
            StepProblem::Unfit { arguments, .. } => {
                vec![("not sent", self.secrets.excerpt(arguments, SHOWN_TEXT))]
            }
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for FolderError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Outside(path) | Self::LinkOut(path) | Self::NotOurs(path) | Self::Io(path, _)) =
            self;
        let path = excerpt(&path.to_string_lossy(), SHOWN_TEXT);
        match self {
            Self::Outside(_) => write!(out, "the path `{path}` leaves the scratch folder"),
            Self::LinkOut(_) => write!(out, "the link `{path}` leads out of the folder to `copy`"),
            Self::NotOurs(_) => {
                write!(out, "`{path}` is there already, and is not ours to replace")
            }
            Self::Io(_, cause) => write!(out, "`{path}`: {cause}"),
        }
    }
}
