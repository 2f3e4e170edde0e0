//! Values that a slot's name, description or type suggests.

use serde_json::{Value, json};

use crate::learn::candidate::{Candidate, Origin};
use crate::learn::names::{self, Class, Purpose, Verb};
use crate::learn::references::UNIQUE_WORD;
use crate::learn::slot::Slot;
use crate::learn::vocabulary::{self, WordList};
use crate::learn::weights::{Score, guess};

pub(super) fn candidates(slot: &Slot, purpose: &Purpose) -> Vec<Candidate> {
    match &slot.planned {
        Value::Bool(flag) => vec![by_type(json!(!flag), guess::OPPOSITE_BOOLEAN)],
        Value::Number(_) => numbers(slot),
        Value::Object(_) => {
            let score = if purpose.verb == Verb::Read || !slot.is_free_form {
                guess::OBJECT_WITH_NAME
            } else {
                guess::OBJECT_TO_STORE
            };
            vec![by_type(json!({"name": UNIQUE_WORD}), score)]
        }
        _ => strings(slot, purpose),
    }
}

fn by_type(value: Value, score: Score) -> Candidate {
    Candidate::new(value, score, Origin::GuessFromType)
}

fn by_name(value: Value, score: Score) -> Candidate {
    Candidate::new(value, score, Origin::GuessFromName)
}

fn numbers(slot: &Slot) -> Vec<Candidate> {
    let zero = if names::is_position(&slot.words) {
        by_name(json!(0), guess::ZERO_AS_POSITION)
    } else {
        by_type(json!(0), guess::ZERO)
    };
    let mut found = vec![by_type(json!(1), guess::ONE), zero, by_type(json!(2), guess::TWO)];
    if slot.ends_in(vocabulary::YEARS) && is_about_birth(slot) {
        found.push(by_name(json!(vocabulary::YEAR_OF_BIRTH), guess::BY_NAME));
    }
    found
}

fn is_about_birth(slot: &Slot) -> bool {
    [&slot.words, &slot.description_words]
        .into_iter()
        .any(|words| names::has_any(words, vocabulary::BIRTH_WORDS))
}

fn in_the_past(date: &str) -> String {
    date.replace(vocabulary::FUTURE_YEAR, &vocabulary::YEAR_OF_BIRTH.to_string())
}

fn strings(slot: &Slot, purpose: &Purpose) -> Vec<Candidate> {
    let (mut found, is_birth) = (Vec::new(), is_about_birth(slot));
    for (name_words, description_words, values) in
        vocabulary::USUAL_NAMES.iter().chain(vocabulary::USUAL_VALUES)
    {
        let Some(score) = score_of_entry(slot, purpose, name_words, description_words) else {
            continue;
        };
        for (value, position) in values.iter().zip(0..) {
            let value = if is_birth { in_the_past(value) } else { (*value).to_owned() };
            found.push(by_name(value.into(), score - guess::LATER_VALUE * position));
        }
    }
    if slot.class == Some(Class::Query) {
        found.push(by_name(vocabulary::COMMON_LETTER.into(), guess::QUERY_COMMON_LETTER));
        found.push(by_name(vocabulary::WILDCARD.into(), guess::QUERY_WILDCARD));
    }
    found
}

/// Scores an entry of `USUAL_VALUES`, or gives `None` if nothing suggests it.
fn score_of_entry(
    slot: &Slot,
    purpose: &Purpose,
    name_words: WordList,
    description_words: WordList,
) -> Option<Score> {
    let tool_mentions = |list| names::has_any(&purpose.description, list);
    let has_vague_name = slot.nouns.is_empty() && slot.class != Some(Class::Text);
    if is_named_as(slot, name_words) {
        Some(guess::BY_NAME)
    } else if names::has_any(&slot.description_words, description_words) {
        Some(guess::BY_DESCRIPTION)
    } else if slot.class == Some(Class::Query) && tool_mentions(description_words) {
        Some(guess::QUERY_BY_TOOL_DESCRIPTION)
    } else if has_vague_name && (tool_mentions(name_words) || tool_mentions(description_words)) {
        // An example is the `target` of a tool that "compares branches".
        Some(guess::BY_TOOL_DESCRIPTION)
    } else {
        None
    }
}

/// `branch` and `branch_name` are named as a branch, and `branch_type` is not.
fn is_named_as(slot: &Slot, list: WordList) -> bool {
    // `starts_at` is a time, but a bare `at` may as well be a place.
    let says_enough =
        |word: &str| slot.words.len() > 1 || !names::is_among(word, vocabulary::FILLERS);
    let position =
        slot.words.iter().rposition(|word| names::is_among(word, list) && says_enough(word));
    position.is_some_and(|position| {
        slot.words[position + 1..].iter().all(|word| names::class_of_word(word).is_some())
    })
}
