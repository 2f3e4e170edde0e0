//! What makes results alike, and a few words for them.

use super::Renderer;
use super::advice::Advice;
use super::seal;
use crate::driver::StepProblem;
use crate::outcome::{
    ArgumentFault, BehaviourFault, Cause, Crash, Doubt, ResultFault, Skip, Status,
};
use crate::reply::Transient;
use crate::reply::wordings::{URL, WRAPPER};
use crate::run::TestResult;
use crate::scratch::has_unique_word;

const SHOWN_CHARS: usize = 72;
const COMPARED_WORDS: usize = 5;

/// Equal for results that have one cause, as far as a reader is concerned.
#[derive(PartialEq, Eq)]
pub struct GroupKey {
    cause: &'static str,
    advice: Option<Advice>,
    words: Vec<String>,
}

impl Renderer {
    /// A result in one line, for a list. For an inconclusive result, that is the error behind it.
    pub(super) fn one_line(&self, result: &TestResult) -> String {
        match (result.cause(), telling_error(result)) {
            _ if result.known_failure.is_some() => self.headline(result),
            (Cause::Inconclusive(Doubt::Transient(transient)), _) => self.transient(transient),
            (
                Cause::Step(error) | Cause::Behaviour(BehaviourFault::StoppedWorking(Some(error))),
                _,
            ) => {
                let headline = self.describe_cause(result.cause()).headline;
                match error.message() {
                    Some(message) => format!("{headline}: {}", self.quote(&message.text)),
                    None => headline,
                }
            }
            (cause, Some(error)) if cause.status() == Status::Inconclusive => self.quote(error),
            (_, error) => {
                let headline = self.describe(result).headline;
                let first_line = headline.lines().next().unwrap_or_default();
                match error {
                    Some(error) => format!("{first_line}: {}", self.quote(error)),
                    None => first_line.to_owned(),
                }
            }
        }
    }

    pub(super) fn transient(&self, error: &Transient) -> String {
        if error.refused.is_empty() {
            self.quote(&error.sign)
        } else {
            seal::headline(&error.refused)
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

    /// Results with equal keys are shown together.
    pub fn group_key(&self, result: &TestResult) -> GroupKey {
        let words = match (result.cause(), telling_error(result)) {
            (_, Some(error)) if result.known_failure.is_none() => lasting_words(error, result),
            (
                Cause::Step(error) | Cause::Behaviour(BehaviourFault::StoppedWorking(Some(error))),
                _,
            ) => match &error.problem {
                StepProblem::Folder(_) => error.step.iter().cloned().collect(),
                _ => vec![self.step_error(error)],
            },
            (Cause::Result(ResultFault::BreaksOutputSchema(violation)), _) => violation
                .split(' ')
                .filter(|word| word.starts_with("#/"))
                .skip(1)
                .take(1)
                .map(str::to_owned)
                .collect(),
            (Cause::Ignored(Skip::Withheld(_)), _) => Vec::new(),
            // A temporary file has a new name in each call.
            (cause, _) if !cause.refusals().is_empty() => {
                seal::line_to_allow(cause.refusals()).into_iter().collect()
            }
            (Cause::NoReply(_) | Cause::Crash(Crash::AfterReply(_)), _) => {
                lasting_words(&self.one_line(result), result)
            }
            _ => vec![self.one_line(result)],
        };
        let description = self.describe(result);
        let cause = match result.cause() {
            Cause::Inconclusive(Doubt::ControlFails | Doubt::UnclearCrash) => "same-error",
            _ => description.name,
        };
        GroupKey { cause, advice: description.advice, words }
    }
}

/// The error that a result hangs on, if it is one that the server worded.
fn telling_error(result: &TestResult) -> Option<&str> {
    use ArgumentFault::{InternalError, OnlyThisFails, RefusedValid};
    use Doubt::{
        AboutData, ControlFails, NotAboutTheChange, NotTheTool, SameError, UnclearCrash,
        Unrepeatable,
    };
    match result.cause() {
        // A habit is one cause, however the server words it.
        _ if result.outcome.habit.is_some() && result.status == Status::Failed => None,
        Cause::Arguments(RefusedValid | OnlyThisFails | InternalError)
        | Cause::Crash(Crash::InReply)
        | Cause::Behaviour(BehaviourFault::StoppedWorking(None))
        | Cause::Inconclusive(
            AboutData | NotAboutTheChange | NotTheTool | ControlFails | SameError | Unrepeatable
            | UnclearCrash,
        ) => Some(result.outcome.message()?.text.as_str()).filter(|text| !text.is_empty()),
        _ => None,
    }
}

/// The first words of an error that do not vary with the tool or the call.
fn lasting_words(error: &str, result: &TestResult) -> Vec<String> {
    let arguments = result.arguments().unwrap_or_default();
    let tool = result.test.tool().map_or("", |tool| tool.name());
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
