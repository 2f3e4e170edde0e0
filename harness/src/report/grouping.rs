//! What makes results alike, and a few words for them.

use super::Renderer;
use super::advice::Advice;
use crate::cause::{Cause, Status};
use crate::driver::StepProblem;
use crate::reply::wordings::{URL, WRAPPER};
use crate::run::Outcome;
use crate::scratch::has_unique_word;

const SHOWN_CHARS: usize = 72;
const COMPARED_WORDS: usize = 5;

/// Equal for results that have one cause, as far as a reader is concerned.
#[derive(PartialEq, Eq)]
pub struct GroupKey {
    cause: std::mem::Discriminant<Cause>,
    advice: Option<Advice>,
    words: Vec<String>,
}

impl Renderer {
    /// For a list of results. For an inconclusive one, that is the error behind it.
    pub(super) fn one_line(&self, outcome: &Outcome) -> String {
        match (&outcome.cause, telling_error(outcome)) {
            _ if outcome.known_failure.is_some() => self.headline(outcome),
            (Cause::Transient(transient), _) => self.quote(&transient.sign),
            (Cause::Step(error), _) => match error.message() {
                Some(message) => {
                    format!("{}: {}", self.step_error(error), self.quote(&message.text))
                }
                _ => self.step_error(error),
            },
            (cause, Some(error)) if cause.status() == Status::Inconclusive => self.quote(error),
            _ => self.cause(outcome).lines().next().unwrap_or_default().to_owned(),
        }
    }

    /// The start of a server's text, on one line and between quotes.
    pub(super) fn quote(&self, text: &str) -> String {
        let text = self.server_text(&WRAPPER.remove_from(text), usize::MAX);
        match text.char_indices().nth(SHOWN_CHARS) {
            Some((end, _)) => format!("\"{}…\"", &text[..end]),
            None => format!("\"{text}\""),
        }
    }

    /// Results with equal likenesses are shown together.
    pub fn group_key(&self, outcome: &Outcome) -> GroupKey {
        let words = match (&outcome.cause, telling_error(outcome)) {
            (_, Some(error)) if outcome.known_failure.is_none() => lasting_words(error, outcome),
            (Cause::Step(error), _) => match &error.problem {
                StepProblem::Folder(_) => error.step.iter().cloned().collect(),
                _ => vec![self.step_error(error)],
            },
            (Cause::BreaksOutputSchema(violation), _) => violation
                .split(' ')
                .filter(|word| word.starts_with("#/"))
                .skip(1)
                .take(1)
                .map(str::to_owned)
                .collect(),
            (Cause::NoReply(_) | Cause::BreaksAfterReply(_), _) => {
                lasting_words(&self.one_line(outcome), outcome)
            }
            _ => vec![self.one_line(outcome)],
        };
        let cause = match outcome.cause {
            Cause::ControlFails | Cause::UnclearCrash => &Cause::SameError,
            ref cause => cause,
        };
        GroupKey { cause: std::mem::discriminant(cause), advice: Advice::of(outcome), words }
    }
}

/// The error that a result hangs on, if it is one that the server worded.
fn telling_error(outcome: &Outcome) -> Option<&str> {
    use Cause::{
        ControlFails, Crashed, InternalError, NotTheTool, OnlyThisFails, RefusedValid, SameError,
        UnclearCrash, Unrepeatable,
    };
    let is_telling = matches!(
        outcome.cause,
        RefusedValid
            | OnlyThisFails
            | InternalError
            | Crashed
            | NotTheTool
            | ControlFails
            | SameError
            | Unrepeatable
            | UnclearCrash
    );
    outcome
        .message()
        .map(|message| message.text.as_str())
        .filter(|text| is_telling && !text.is_empty())
}

/// The first words of an error that do not vary with the tool or the call.
fn lasting_words(error: &str, outcome: &Outcome) -> Vec<String> {
    let arguments = outcome.arguments().unwrap_or_default();
    let tool = outcome.test.tool().map_or("", |tool| tool.name());
    let text = URL.remove_from(&WRAPPER.remove_from(error));
    let words = text.split_whitespace().map(|word| word.trim_matches([':', ',', '.', ';']));
    let is_lasting = |word: &&str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && *word != tool
            && !has_unique_word(word)
            && !arguments.contains(&format!("\"{word}\""))
    };
    words.filter(is_lasting).take(COMPARED_WORDS).map(str::to_owned).collect()
}
