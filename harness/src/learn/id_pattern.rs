//! A `match` for the ids in a result that is prose.
//!
//! From "Saved draft 41 (revision a9f3c1)" and "Saved draft 42 (revision 77b0e2)" it makes
//! `draft (?<draft_id>…)(?s:.*?)\(revision (?<revision_id>…)`.

use std::ops::Range;

use mcp_verdict_core::recipes::Match;
use regex_automata::meta::Regex;

use super::names::{self, Class};
use super::vocabulary;
use crate::reply::wordings::{MEASURE, TOKEN, UUID};
use crate::unique::has_unique_word;

const MOST_GROUPS: usize = 3;
const MOST_TOKENS: usize = 12;
/// Only the start of a text is read, since an id comes early.
const MOST_BYTES: usize = 2_000;
const ANY_ID: &str = r"[\w./-]*\w";
const ANY_UUID: &str = r"[\w-]{36}";
const SHORTEST_HASH: usize = 7;
const LINE_START: &str = "(?m:^)";
const GAP: &str = "(?s:.*?)";

/// A capture group for one id.
struct Group {
    /// Where the id starts in the first text.
    start: usize,
    /// A regex for what comes just before the id.
    prefix: String,
    name: String,
    /// A regex for the id.
    body: &'static str,
    /// Whether the two texts have different ids here.
    is_new_each_time: bool,
    /// As in `id: 7`, `#7` and `commit a9f3c1e`.
    is_called_an_id: bool,
}

/// Infers a pattern from the texts of two calls. What was `sent` needs no group, since a recipe knows it.
/// The pattern has the word before each id, so there is a group only where that word `may_be_saved`.
pub(super) fn infer(
    first: &str,
    second: &str,
    sent_words: &[String],
    sent: &str,
    may_be_saved: &dyn Fn(&str) -> bool,
) -> Option<Match> {
    let mut groups = Vec::new();
    let mut previous_end = 0;
    for place in variable_tokens(first) {
        let (token, fixed_from) = (&first[place.clone()], previous_end);
        previous_end = place.end;
        let is_echoed_path =
            token.contains(['/', '.']) && has_unique_word(token) && sent.contains(token);
        if MEASURE.is_in(token) || is_echoed_path || sent_words.iter().any(|word| word == token) {
            continue;
        }
        let mut group = Group::new(first, fixed_from, place.clone());
        if may_be_saved(&group.prefix.replace(LINE_START, ""))
            && let Some(second_id) = group.check(first, place, second)
        {
            group.is_new_each_time = second_id != token;
            // What both texts have may be a banner or a count, unless its words say that it is an id.
            if group.is_new_each_time || group.is_called_an_id {
                groups.push(group);
            }
        }
    }
    // The likeliest ids come first, and the last groups are dropped until the pattern fits both texts.
    groups.sort_by_key(|group| (!group.is_new_each_time, group.body != ANY_UUID));
    let counts = (1..=MOST_GROUPS.min(groups.len())).rev();
    let mut patterns = counts.filter_map(|count| join(&groups[..count]));
    patterns.find(|pattern| pattern.regex.is_match(first) && pattern.regex.is_match(second))
}

/// The pattern with only the groups that are read. Each part of one that `infer` made finds its id by itself.
pub(super) fn with_groups(pattern: &Match, is_read: &dyn Fn(&str) -> bool) -> Option<Match> {
    let has_read_group = |part: &&str| {
        part.split("(?<")
            .skip(1)
            .filter_map(|group| group.split_once('>'))
            .any(|(name, _)| is_read(name))
    };
    let source = pattern.source.split(GAP).filter(has_read_group).collect::<Vec<_>>().join(GAP);
    if source.is_empty() {
        return None;
    }
    Some(Regex::new(&source).map_or_else(|_| pattern.clone(), |regex| Match { source, regex }))
}

/// The places of the tokens that could differ in another call: those with a digit or a unique word.
fn variable_tokens(text: &str) -> Vec<Range<usize>> {
    let is_variable = |place: &Range<usize>| {
        let token = &text[place.clone()];
        token.contains(|letter: char| letter.is_ascii_digit()) || has_unique_word(token)
    };
    let tokens = TOKEN.places_in(text).take_while(|place| place.end <= MOST_BYTES);
    // An id can look like a path.
    let with_root = |place: Range<usize>| {
        place.start - usize::from(text[..place.start].ends_with('/'))..place.end
    };
    tokens.filter(is_variable).map(with_root).take(MOST_TOKENS).collect()
}

impl Group {
    /// The text from `fixed_from` up to the id has no variable token, so the prefix can be taken from it.
    fn new(text: &str, fixed_from: usize, id: Range<usize>) -> Self {
        let (fixed, token) = (&text[fixed_from..id.start], &text[id.clone()]);
        let line = fixed.rsplit('\n').next().unwrap_or_default();
        let last_word = TOKEN.places_in(line).last().unwrap_or(0..0);
        let starts_line = last_word.start == 0 && (fixed_from == 0 || fixed.contains('\n'));
        let anchor = if starts_line { LINE_START } else { "" };
        Self {
            start: id.start,
            prefix: format!("{anchor}{}", regex_syntax::escape(&line[last_word.start..])),
            is_called_an_id: line.ends_with('#')
                || names::class(&names::words(&line[last_word.clone()])) == Some(Class::Id)
                || token.len() >= SHORTEST_HASH
                    && token.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'),
            name: group_name(&line[last_word], token),
            body: if UUID.is_in(token) { ANY_UUID } else { ANY_ID },
            is_new_each_time: false,
        }
    }

    /// Gives the id in the second text, if the group finds one there and finds the right one in the first.
    fn check<'t>(&self, first: &str, id: Range<usize>, second: &'t str) -> Option<&'t str> {
        let regex = Regex::new(&format!("{}({})", self.prefix, self.body)).ok()?;
        let find = |text: &str| {
            let mut captures = regex.create_captures();
            regex.captures(text, &mut captures);
            captures.get_group(1).map(|span| span.range())
        };
        if find(first)? == id { Some(&second[find(second)?]) } else { None }
    }
}

/// "draft 41" gives `draft_id`, and "Created 41" gives `id`.
fn group_name(word_before: &str, token: &str) -> String {
    let mut name = names::words(word_before);
    name.retain(|word| {
        word.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && !word.ends_with(vocabulary::PAST_TENSE_ENDING)
    });
    if names::class(&name).is_none() {
        name.push(if token.contains('/') { "path" } else { "id" }.to_owned());
    }
    name.join("_")
}

/// Makes one regex of the groups, in the order of the text.
fn join(groups: &[Group]) -> Option<Match> {
    let mut parts = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let mut name = group.name.clone();
        if groups[..index].iter().any(|earlier| earlier.name == name) {
            name = "other_".repeat(index) + &name;
        }
        parts.push((group.start, format!("{}(?<{name}>{})", group.prefix, group.body)));
    }
    parts.sort();
    let source = parts.into_iter().map(|(_, part)| part).collect::<Vec<_>>().join(GAP);
    Some(Match { regex: Regex::new(&source).ok()?, source })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::driver::Output;

    fn read(texts: [&str; 3]) -> Option<Value> {
        let pattern =
            super::infer(texts[0], texts[1], &["zqaaaaaaaa".to_owned()], "zqaaaaaaaa.md", &|_| {
                true
            })?;
        let result = json!({"content": [{"type": "text", "text": texts[2]}]});
        Output::of_result(&result, Some(&pattern)).documents.pop()
    }

    #[test]
    fn the_ids_of_a_third_text_are_read_by_what_two_have_shown() {
        let saved = [
            "Saved zqaaaaaaaa as draft #9 at 2030-01-02.",
            "Saved zqbbbbbbbb as draft #10 at 2030-01-02.",
            "Saved x as draft #77.",
        ];
        assert_eq!(read(saved), Some(json!({"draft_id": "77"})));
        let listed = ["T-1 is in\n(id: a1)", "T-2 is in\n(id: b2)", "T-30 is in\n(id: cc)"];
        assert_eq!(read(listed), Some(json!({"id": "T-30", "other_id": "cc"})));
        let banner =
            ["Desk v2: wrote zqaaaaaaaa.md", "Desk v2: wrote zqbbbbbbbb.md", "Desk v2: wrote a.md"];
        assert_eq!(read(banner), None);
        assert_eq!(read(["Done in 12ms", "Done in 9ms", "Done in 1ms"]), None);
    }
}
