//! What a reply says about the call: which error it is, and which slots it points at.

use std::cmp::Reverse;

use serde_json::Value;

use super::attempt::Attempt;
use super::slot::Slot;
use super::sources::{message_in, quoted_part};
use super::{json, names};
use crate::reply::wordings::WRAPPER;
use crate::unique::has_unique_word;
use crate::verdict::Grade;

/// A shorter value could be in an error by chance.
const SHORTEST_ECHO: usize = 3;

pub(super) struct Diagnosis {
    /// The words of the error, without the values in it. "No task x1" and "No task y2" have the same.
    pub(super) signature: Vec<String>,
    /// The pointers to the slots that the error seems to be about.
    pub(super) blamed: Vec<String>,
}

/// A value that was sent, and that the error repeats.
struct Echo<'s> {
    text: String,
    slot: &'s Slot,
}

impl Diagnosis {
    pub(super) fn of(attempt: &Attempt, slots: &[Slot]) -> Self {
        let error = WRAPPER.remove_from(&attempt.text);
        let echoes = echoes(&error, &attempt.sent, slots);
        let with_part = with_quoted_part(&message_in(&error), &attempt.sent, slots);
        let signature = signature(error, &echoes, &attempt.unique_words);
        let blamed = match attempt.grade {
            Grade::Failed if !with_part.is_empty() => with_part,
            Grade::Failed => blamed_slots(slots, &echoes, &signature),
            Grade::DidNothing | Grade::Worked => Vec::new(),
        };
        Self { signature, blamed: blamed.iter().map(|slot| slot.pointer.clone()).collect() }
    }

    pub(super) fn blames(&self, pointer: &str) -> bool {
        self.blamed.iter().any(|blamed| blamed == pointer)
    }
}

/// The longest comes first, so that removing one does not break up another that contains it.
fn echoes<'s>(error: &str, sent: &Value, slots: &'s [Slot]) -> Vec<Echo<'s>> {
    let mut echoes = Vec::new();
    for slot in slots {
        let text = match sent.pointer(&slot.pointer) {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => continue,
        };
        if text.len() >= SHORTEST_ECHO && error.contains(&text) {
            echoes.push(Echo { text, slot });
        }
    }
    echoes.sort_by_key(|echo| Reverse(echo.text.len()));
    echoes
}

/// The slots of whose value the error quotes a part, unless that is another whole value or a slot's name.
fn with_quoted_part<'s>(error: &str, sent: &Value, slots: &'s [Slot]) -> Vec<&'s Slot> {
    let is_known = |part: &str| {
        json::has_leaf(sent, &part.into())
            || slots.iter().any(|slot| slot.words == names::words(part))
    };
    let has_part = |slot: &&Slot| {
        let value = sent.pointer(&slot.pointer).and_then(Value::as_str).unwrap_or_default();
        quoted_part(value, error).is_some_and(|[_, part, _]| !is_known(part))
    };
    slots.iter().filter(has_part).collect()
}

fn signature(mut error: String, echoes: &[Echo<'_>], unique_words: &[String]) -> Vec<String> {
    for value in echoes.iter().map(|echo| &echo.text).chain(unique_words) {
        error = error.replace(value, " ");
    }
    let mut words = names::words(&error);
    words.retain(|word| {
        !word.contains(|letter: char| letter.is_ascii_digit()) && !has_unique_word(word)
    });
    words
}

/// The surest sign wins: the slot's value in the error, then its name (`task_id`), then its noun (`task`).
fn blamed_slots<'s>(slots: &'s [Slot], echoes: &[Echo<'s>], signature: &[String]) -> Vec<&'s Slot> {
    if !echoes.is_empty() {
        return echoes.iter().map(|echo| echo.slot).collect();
    }
    let named: Vec<_> =
        slots.iter().filter(|slot| names::mentions(signature, &slot.words)).collect();
    if !named.is_empty() {
        return named;
    }
    slots.iter().filter(|slot| names::overlap(&slot.nouns, signature)).collect()
}
