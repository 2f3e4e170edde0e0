//! Noticing that the server has run out of something, as in "Too many connections".
//!
//! The signs are that a step which has worked fails, or that two tools in a row give the same error. Each such
//! error gets one restart, which shows whether restarts mend it.

use std::collections::HashMap;

use super::attempt::Attempt;
use super::names;
use crate::unique::has_unique_word;
use crate::verdict::Grade;

/// The words of an error, less those that vary.
pub(super) type Words = Vec<String>;

#[derive(Default)]
pub(super) struct Restarts {
    /// The last error, and the index of the tool that gave it.
    last: Option<(usize, Words)>,
    helps: HashMap<Words, bool>,
}

impl Restarts {
    /// The attempt's error, if the call is worth making again after a restart.
    pub(super) fn suspect(&mut self, tool: usize, attempt: &Attempt) -> Option<Words> {
        let words = words_of_error(attempt)?;
        let last = self.last.replace((tool, words.clone()));
        let is_shared = last.is_some_and(|(other, error)| other != tool && error == words);
        self.helps
            .get(&words)
            .copied()
            .unwrap_or(is_shared || attempt.has_failed_step())
            .then_some(words)
    }

    pub(super) fn note(&mut self, error: Words, after_restart: &Attempt) {
        let helps = words_of_error(after_restart).as_ref() != Some(&error);
        self.helps.insert(error, helps);
    }
}

fn words_of_error(attempt: &Attempt) -> Option<Words> {
    let message = attempt.message().filter(|_| attempt.grade == Grade::Failed)?;
    let mut words = names::words(&message.text);
    words.retain(|word| {
        !word.contains(|letter: char| letter.is_ascii_digit()) && !has_unique_word(word)
    });
    (!message.is_about_data()).then_some(words)
}
