//! Values that the server spells out, in a schema, a description or an error.

use std::collections::HashSet;

use crate::learn::candidate::{Candidate, Origin};
use crate::learn::context::Context;
use crate::learn::slot::Slot;
use crate::learn::weights::{Score, hint};
use crate::learn::{json, names, safety, vocabulary};
use crate::reply::wordings::{
    ALL_CHOICES, BARE_CHOICES, BEFORE_CHOICES, OFFERED_NUMBER, QUOTED, SOME_CHOICES,
};
use crate::unique::has_unique_word;

const MOST_HINTS: usize = 4;
const LONGEST_HINT: usize = 60;

/// The slot's examples and default, and then the values in its description.
pub(super) fn in_schema(context: &Context<'_>, slot: &Slot) -> Vec<Candidate> {
    let examples = slot.examples.iter().map(|value| (value.clone(), Origin::SchemaExample));
    let described =
        values_in(&slot.description).into_iter().map(|value| (value.into(), Origin::Description));
    let mut found = Vec::new();
    for ((value, origin), position) in examples.chain(described).zip(0..) {
        if safety::may_take_from_server(context, slot, &value) {
            let score = score_of_example(slot) - hint::LATER_EXAMPLE * position;
            found.push(Candidate::new(value, score, origin));
        }
    }
    if slot.planned.is_number() {
        let offered = numbers_in(&slot.description)
            .map(|number| Candidate::new(number, hint::OFFERED_NUMBER, Origin::Description));
        found.extend(
            offered.filter(|offered| safety::may_take_from_server(context, slot, &offered.value)),
        );
    }
    found
}

/// The slot's first example, unless that names something which seldom exists.
pub(super) fn example_after_error(context: &Context<'_>, slot: &Slot) -> Option<Candidate> {
    let example = in_schema(context, slot).into_iter().next();
    let example =
        example.filter(|example| example.value.is_string() && !safety::may_name_data(slot))?;
    Some(Candidate { score: hint::EXAMPLE_AFTER_ERROR, ..example })
}

fn numbers_in(text: &str) -> impl Iterator<Item = i64> {
    let number = |phrase: &str| {
        phrase
            .split(|mark: char| !mark.is_ascii_digit() && mark != '-')
            .find_map(|word| word.parse().ok())
    };
    OFFERED_NUMBER.places_in(text).filter_map(move |place| number(&text[place])).take(MOST_HINTS)
}

fn score_of_example(slot: &Slot) -> Score {
    if slot.words.last().is_some_and(|word| names::is_among(word, vocabulary::CHOICES)) {
        hint::EXAMPLE_OF_CHOICE
    } else if safety::may_name_data(slot) {
        hint::EXAMPLE_OF_DATA
    } else {
        hint::OTHER_EXAMPLE
    }
}

/// The text of an error, which may be JSON. The quotation marks of the JSON itself do not mark values.
pub(crate) fn message_in(error: &str) -> String {
    let body = json::parse(error).unwrap_or_default();
    let mut pointers = vocabulary::ERROR_TEXT_POINTERS.iter();
    pointers.find_map(|pointer| body.pointer(pointer)?.as_str()).unwrap_or(error).to_owned()
}

pub(super) fn in_error(context: &Context<'_>, slot: &Slot, error: &str) -> Vec<Candidate> {
    let mut values = values_in(error);
    // A list of tables or projects is data, and no rule.
    let is_plain_string = slot.planned.is_string()
        && slot.class.is_none()
        && !slot.is_workspace()
        && !slot.ends_in(vocabulary::CONTAINERS);
    let listed = if is_plain_string { complete_list(error) } else { Vec::new() };
    // An error also quotes what we sent, and the name of the argument.
    values.retain(|value| !has_unique_word(value) && names::words(value) != slot.words);
    let mut found = Vec::new();
    for (text, position) in values.into_iter().zip(0..) {
        let choices =
            if listed.iter().any(|choice| choice == text) { listed.clone() } else { Vec::new() };
        let (value, score) = (text.into(), hint::IN_ERROR - hint::LATER_IN_ERROR * position);
        if safety::may_take_from_server(context, slot, &value) {
            found.push(Candidate { choices, ..Candidate::new(value, score, Origin::ErrorMessage) });
        }
    }
    found
}

/// The values after words such as "must be one of", unless the text says that there are more.
fn complete_list(error: &str) -> Vec<String> {
    let mut values = if ALL_CHOICES.is_in(error) && !SOME_CHOICES.is_in(error) {
        introduced_lists(error)
    } else {
        Vec::new()
    };
    let mut seen = HashSet::new();
    values.retain(|value| !value.is_empty() && seen.insert(*value));
    values.into_iter().map(str::to_owned).collect()
}

/// The first few harmless values that a text lists or quotes.
pub(crate) fn values_in(text: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for value in [introduced_lists(text), quotations(text), bare_lists(text)].concat() {
        if (1..=LONGEST_HINT).contains(&value.len())
            && !values.contains(&value)
            && safety::is_harmless(&value.into())
        {
            values.push(value);
        }
    }
    values.truncate(MOST_HINTS);
    values
}

/// Reads "one of: open, done or late" and "e.g. A4".
fn introduced_lists(text: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for introduction in BEFORE_CHOICES.places_in(text) {
        let clause =
            text[introduction.end..].split(['\n', ')', ']', ';']).next().unwrap_or_default();
        let list = clause.split(". ").next().unwrap_or_default();
        for item in list.split([',', '|']).flat_map(|item| item.split(" or ")) {
            let item = item.trim_matches([' ', '.', '[', '(', '"', '\'', '`']);
            if !item.contains([' ', '"', '\'']) {
                values.push(item);
            }
        }
    }
    values
}

pub(super) fn quotations(text: &str) -> Vec<&str> {
    let mut values = Vec::new();
    for place in QUOTED.places_in(text) {
        // A match may start with the character before the quotation mark.
        let quoted = text[place].trim_start_matches(|mark| !"\"'`".contains(mark));
        values.push(&quoted[1..quoted.len() - 1]);
    }
    values
}

/// Reads "Priority: P0 | P1".
fn bare_lists(text: &str) -> Vec<&str> {
    let lists = BARE_CHOICES.places_in(text).map(|place| &text[place]);
    lists
        .flat_map(|list| list.split([':', '(', ',', '|', '/', ' ']))
        .filter(|item| *item != "or")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::values_in;

    #[test]
    fn lists_and_quotations_are_read() {
        assert_eq!(
            values_in("bad state; must be one of: open, done or late. Try again"),
            ["open", "done", "late"]
        );
        assert_eq!(values_in("The user's own ('local') or all of them('all')."), ["local", "all"]);
        assert_eq!(values_in("A size (e.g. A4)"), ["A4"]);
        assert_eq!(values_in("Priority: P0 | P1"), ["P0", "P1"]);
        assert_eq!(values_in("No such shape. Use: dot, line or ring"), ["dot", "line", "ring"]);
    }

    #[test]
    fn a_number_is_taken_if_the_text_offers_it() {
        let numbers = |text| super::numbers_in(text).collect::<Vec<_>>();
        assert_eq!(numbers("The 0-based line (-1 for the last). Use 0 to start"), [-1, 0]);
        assert_eq!(numbers("A year, e.g. 1999. See RFC 3339, or page 12."), [1999]);
    }

    #[test]
    fn nothing_is_taken_that_reaches_beyond_the_scratch_folder() {
        let text = r"'/etc/hosts' '~/a' '../a' 'C:\a' 'https://a.io' 'a.com' 'me@a.de' '10.0.0.1' '${scratch}' 'a; b' 'a.md'";
        assert_eq!(values_in(text), ["a.md"]);
    }
}
