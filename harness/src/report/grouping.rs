//! What makes results alike, and a few words for them.

use super::renderer::headline;
use crate::driver::STEP;
use crate::exchange::faults::NO_REPLY;
use crate::judge::causes::{CONTROL_FAILS, SAME_ERROR, UNCLEAR_CRASH};
use crate::reply::wordings::{URL, WRAPPER};
use crate::run::TestResult;
use crate::unique::has_unique_word;
use crate::verdict::{Finding, Level};
use crate::words::quote;

const COMPARED_WORDS: usize = 5;

/// Equal for results that have one cause, as far as a reader is concerned.
#[derive(PartialEq, Eq)]
pub struct GroupKey {
    cause: &'static str,
    advice: &'static str,
    words: Vec<String>,
}

impl GroupKey {
    /// Results with equal keys are shown together.
    pub fn of(result: &TestResult) -> Self {
        let Some(finding) = result.finding() else {
            return Self { cause: result.cause(), advice: "", words: Vec::new() };
        };
        let words = match (&finding.group, telling_error(finding)) {
            _ if result.known_failure.is_some() => vec![one_line(result)],
            (Some(group), _) => vec![group.clone()],
            _ if finding.is(&[STEP]) => vec![finding.headline.clone()],
            (_, Some(error)) => lasting_words(error, result),
            _ if finding.is(&[NO_REPLY]) => lasting_words(&finding.headline, result),
            _ => vec![one_line(result)],
        };
        let cause = if finding.is(&[CONTROL_FAILS, UNCLEAR_CRASH]) {
            SAME_ERROR.name
        } else {
            finding.cause
        };
        Self { cause, advice: finding.advice.text, words }
    }
}

/// A result in one line, for a list. For an inconclusive result, that is the error behind it.
pub(super) fn one_line(result: &TestResult) -> String {
    let Some(finding) = result.finding().filter(|_| result.known_failure.is_none()) else {
        return headline(result);
    };
    let (first_line, is_doubt) =
        (finding.headline.lines().next().unwrap_or_default(), finding.level == Level::Inconclusive);
    match telling_error(finding) {
        Some(error) if is_doubt && !finding.is(&[STEP]) => quote(error),
        Some(error) => format!("{first_line}: {}", quote(error)),
        None => first_line.to_owned(),
    }
}

/// The error that a finding hangs on, if it is one that the server worded.
fn telling_error(finding: &Finding) -> Option<&str> {
    let outage =
        finding.transient().filter(|error| error.refused.is_empty()).map(|error| &*error.sign);
    let message = finding.message.as_ref().filter(|_| finding.quotes_reply || finding.is(&[STEP]));
    outage.or(message.map(|message| &*message.text)).filter(|text| !text.is_empty())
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
