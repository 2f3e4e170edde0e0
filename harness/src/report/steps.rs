//! Why a call could not be prepared, in words.

use std::fmt;

use mcp_verdict_core::text::{excerpt, printable};

use super::Renderer;
use super::advice::{Advice, plain};
use super::causes::Description;
use super::causes::skip::{GIVE_VALUE, advice_for, why_withheld};
use super::renderer::SHOWN_TEXT;
use crate::driver::{Mismatch, StepError, StepProblem};
use crate::scratch::FolderError;
use crate::secrets;

impl Renderer {
    pub(super) fn describe_step(&self, error: &StepError) -> Description {
        Description::new("step", self.step_error(error), advice(&error.problem))
    }

    /// It is the same for every test that the step spoils, so that they are listed once.
    pub(super) fn step_error(&self, error: &StepError) -> String {
        let place = match &error.step {
            Some(step) => format!("[steps.{}]", printable(step)),
            None => "the tool's known-good `arguments`".to_owned(),
        };
        let problem = match &error.problem {
            StepProblem::Failed { tool, mismatch, .. } => {
                let tool = printable(tool);
                match mismatch.as_deref() {
                    None | Some(Mismatch::NoSuccess) => format!("the call to `{tool}` failed"),
                    Some(Mismatch::NoError) => {
                        format!("the call to `{tool}` was to fail, and did not")
                    }
                    Some(_) => format!("the reply of `{tool}` is not the one expected"),
                }
            }
            StepProblem::InvalidRegex(regex) => {
                format!(
                    "with its references filled in, `{}` is no regex",
                    secrets::excerpt(regex, SHOWN_TEXT)
                )
            }
            StepProblem::Withheld(withheld) => why_withheld(withheld),
            StepProblem::HeldBack(tool, _) => {
                format!("`{}` is held back", printable(tool))
            }
            StepProblem::NotListed(tool) => format!("there is no tool `{}`", printable(tool)),
            StepProblem::NoSuchValue { reference, .. } => {
                format!("the step's result has nothing for `{}`", printable(reference))
            }
            StepProblem::Unfit { references, .. } => format!(
                "with the real value of `{}`, the call does not fit the schema as planned",
                printable(&references.join("` and `"))
            ),
            StepProblem::Folder(error) => error.to_string(),
        };
        format!("in {place}: {problem}")
    }

    pub(super) fn step_rows(&self, error: &StepError) -> Vec<(&'static str, String)> {
        let mut rows = vec![("steps", self.entries(&error.earlier_steps))];
        match &error.problem {
            StepProblem::Failed { arguments, answer, mismatch, .. } => {
                let arguments = secrets::excerpt(arguments, SHOWN_TEXT);
                rows.push(("step", format!("{arguments}\ngot {}", self.answer(answer))));
                rows.extend(
                    mismatch.as_ref().map(|mismatch| ("expected", self.expected(mismatch))),
                );
            }
            StepProblem::NoSuchValue { result, .. } => {
                rows.push(("result", self.server_text(result, SHOWN_TEXT)))
            }
            StepProblem::Unfit { arguments, .. } => {
                rows.push(("not sent", secrets::excerpt(arguments, SHOWN_TEXT)))
            }
            _ => {}
        }
        rows
    }

    fn expected(&self, mismatch: &Mismatch) -> String {
        let shown = |text: &str| secrets::excerpt(text, SHOWN_TEXT);
        match mismatch {
            Mismatch::NoSuccess => "a success".to_owned(),
            Mismatch::NoError => "an error".to_owned(),
            Mismatch::Text(regex) => format!("a text that matches `{}`", shown(regex)),
            Mismatch::NoJson => {
                "a result with JSON in it; for prose, give `expect` a regex".to_owned()
            }
            Mismatch::Json { pointer, expected, found } => {
                let found = found.as_deref().map_or_else(|| "nothing".to_owned(), shown);
                format!("{} at #{}, but found {found}", shown(expected), shown(pointer))
            }
        }
    }
}

fn advice(problem: &StepProblem) -> Advice {
    plain(match problem {
        StepProblem::Withheld(_) => return GIVE_VALUE,
        StepProblem::HeldBack(_, why) => return advice_for(*why),
        StepProblem::Folder(_) => {
            "Give the step a new path inside the scratch folder, such as `${unique}.txt`."
        }
        _ => "Correct it in verdict.toml. If it stands in verdict.learned.toml, run `learn` again.",
    })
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
