//! Values that the server spells out, in a description or an error.

use serde_json::Value;

use crate::reply::wordings::{BARE_CHOICES, BEFORE_CHOICES, QUOTED, REACHES_OUT};

const MOST_HINTS: usize = 4;
const LONGEST_HINT: usize = 60;

/// What is in quotes, and what follows such words as "one of:" and "e.g.".
pub(super) fn spelled_out(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for place in BEFORE_CHOICES.places_in(text) {
        let list = text[place.end..].split(['\n', ')', ']', ';']).next().unwrap_or_default();
        let items = list
            .split(". ")
            .next()
            .unwrap_or_default()
            .split([',', '|'])
            .flat_map(|item| item.split(" or "));
        found.extend(
            items
                .map(|item| item.trim_matches([' ', '.', '[', '(', '"', '\'', '`']))
                .filter(|item| !item.contains([' ', '"', '\''])),
        );
    }
    found.extend(
        QUOTED
            .places_in(text)
            .map(|place| text[place].trim_start_matches(|mark| !"\"'`".contains(mark)))
            .map(|quoted| &quoted[1..quoted.len() - 1]),
    );
    for list in BARE_CHOICES.places_in(text).map(|place| &text[place]) {
        found.extend(list.split([':', '(', ',', '|', '/', ' ']).filter(|item| *item != "or"));
    }
    let mut hints = Vec::new();
    for hint in found {
        if (1..=LONGEST_HINT).contains(&hint.len())
            && !hints.contains(&hint)
            && is_harmless(&hint.into())
        {
            hints.push(hint);
        }
    }
    hints.truncate(MOST_HINTS);
    hints
}

/// Whether it names no host, address or path outside the scratch folder, and holds no reference.
pub(super) fn is_harmless(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(|text| !REACHES_OUT.is_in(text))
}

#[cfg(test)]
mod tests {
    use super::spelled_out;

    #[test]
    fn lists_and_quotations_are_read() {
        assert_eq!(
            spelled_out("bad state; must be one of: open, done or late. Try again"),
            ["open", "done", "late"]
        );
        assert_eq!(
            spelled_out("The user's own ('local') or all of them('all')."),
            ["local", "all"]
        );
        assert_eq!(spelled_out("A size (e.g. A4)"), ["A4"]);
        assert_eq!(spelled_out("Priority: P0 | P1"), ["P0", "P1"]);
        assert_eq!(spelled_out("No such shape. Use: dot, line or ring"), ["dot", "line", "ring"]);
    }

    #[test]
    fn nothing_is_taken_that_reaches_beyond_the_scratch_folder() {
        let text = r"'/etc/hosts' '~/a' '../a' 'C:\a' 'https://a.io' 'a.com' 'me@a.de' '10.0.0.1' '${scratch}' 'a; b' 'a.md'";
        assert_eq!(spelled_out(text), ["a.md"]);
    }
}
