//! A `match` for the ids in a result that is prose.
//!
//! From "Saved draft 41 (revision a9f3c1)" and "Saved draft 42 (revision 77b0e2)" it makes
//! `draft (?<draft_id>…)(?s:.*?)\(revision (?<revision_id>…)`.

use std::ops::Range;

use mcp_verdict_core::recipes::Match;
use regex_automata::meta::Regex;

use super::names;
use crate::reply::wordings::{MEASURE, TOKEN, UUID};
use crate::scratch::has_unique_word;

const MOST_GROUPS: usize = 3;
const MOST_TRIED: usize = 12;
/// Of a text, how much is read. An id comes early.
const READ_BYTES: usize = 2_000;
const ANY_ID: &str = "[0-9A-Za-z](?:[0-9A-Za-z_./-]*[0-9A-Za-z])?";
const ANY_UUID: &str = "[0-9A-Fa-f]{8}-[0-9A-Fa-f-]{27}";

struct Group {
    start: usize,
    /// What comes before the id.
    lead: String,
    name: String,
    body: &'static str,
    is_new: bool,
}

/// `sent` are the words that the first call had in its own arguments, which need not be read back.
pub(super) fn pattern([text, next]: [&str; 2], sent: &[String]) -> Option<Match> {
    let tokens: Vec<_> =
        TOKEN.places_in(text).take_while(|place| place.end <= READ_BYTES).collect();
    let is_variable = |place: &&Range<usize>| {
        let token = &text[(*place).clone()];
        token.contains(|letter: char| letter.is_ascii_digit()) || has_unique_word(token)
    };
    let (mut groups, mut fixed_from) = (Vec::new(), 0);
    for place in tokens.iter().filter(is_variable).take(MOST_TRIED) {
        let before = std::mem::replace(&mut fixed_from, place.end)..place.start;
        let token = &text[place.clone()];
        if MEASURE.is_in(token) || sent.iter().any(|word| word == token) {
            continue;
        }
        let mut group = group(&text[before.clone()], before.start == 0, token, place.start);
        let Ok(regex) = Regex::new(&format!("{}({})", group.lead, group.body)) else { continue };
        let read = |text: &str| {
            let mut found = regex.create_captures();
            regex.captures(text, &mut found);
            found.get_group(1).map(|span| span.range())
        };
        if let Some(again) = read(next).filter(|_| read(text).as_ref() == Some(place)) {
            group.is_new = next[again] != *token;
            groups.push(group);
        }
    }
    groups.sort_by_key(|group| (!group.is_new, group.body != ANY_UUID));
    (1..=MOST_GROUPS.min(groups.len())).rev().find_map(|count| {
        joined(&groups[..count])
            .filter(|joined| joined.regex.is_match(text) && joined.regex.is_match(next))
    })
}

/// `before` is the text since the last id or number.
fn group(before: &str, is_at_start: bool, token: &str, start: usize) -> Group {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let last_word = TOKEN.places_in(line).last();
    let lead = &line[last_word.as_ref().map_or(0, |word| word.start)..];
    let starts_line = lead.len() == line.len() && (is_at_start || line.len() < before.len());
    let lead = format!("{}{}", if starts_line { "(?m:^)" } else { "" }, regex_syntax::escape(lead));

    let mut name = names::words(last_word.map_or("", |word| &line[word]));
    name.retain(|word| {
        word.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !word.ends_with("ed")
    });
    if names::class(&name).is_none() {
        name.push(if token.contains('/') { "path" } else { "id" }.to_owned());
    }
    let is_uuid = UUID.is_in(token);
    Group {
        start,
        lead,
        name: name.join("_"),
        body: if is_uuid { ANY_UUID } else { ANY_ID },
        is_new: false,
    }
}

fn joined(groups: &[Group]) -> Option<Match> {
    let mut parts = Vec::new();
    for (nth, group) in groups.iter().enumerate() {
        let is_taken = groups[..nth].iter().any(|earlier| earlier.name == group.name);
        let name = format!("{}{}", "other_".repeat(if is_taken { nth } else { 0 }), group.name);
        parts.push((group.start, format!("{}(?<{name}>{})", group.lead, group.body)));
    }
    parts.sort();
    let source = parts.into_iter().map(|(_, part)| part).collect::<Vec<_>>().join("(?s:.*?)");
    Some(Match { regex: Regex::new(&source).ok()?, source })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::driver::Output;

    fn read(texts: [&str; 3]) -> Option<Value> {
        let pattern = super::pattern([texts[0], texts[1]], &["zqaaaaaaaa".to_owned()])?;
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
        assert_eq!(read(["Done in 12ms", "Done in 9ms", "Done in 1ms"]), None);
    }
}
