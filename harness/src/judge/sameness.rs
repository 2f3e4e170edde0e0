//! Whether two errors are the same but for the argument values that they echo.

use std::collections::HashSet;

use mcp_verdict_core::json;
use serde_json::Value;

use crate::reply::Message;

/// How languages print a value that is absent, or that is not text.
const STAND_INS: [&str; 8] = ["null", "none", "nil", "undefined", "nan", "true", "false", "object"];
/// The word after one of these differs from call to call, even if it has no digit.
const ID_LABELS: [&str; 7] =
    ["id", "request_id", "requestid", "trace_id", "traceid", "ref", "reference"];
/// Errors are told apart by their start, however long they are.
const MOST_WORDS: usize = 200;
/// A word this long that begins or ends an argument is taken for a shortened echo of it.
const SHORTEST_FRAGMENT: usize = 8;

/// Each error comes with the arguments of its call, as JSON text.
pub(super) fn is_same(
    (case, case_arguments): (&Message, &str),
    (control, control_arguments): (&Message, &str),
) -> bool {
    if case.channel != control.channel {
        return false;
    }
    let mut echoes = Echoes::default();
    for arguments in [case_arguments, control_arguments] {
        echoes.collect(&json::parse(arguments).unwrap_or_default());
    }
    // A server may list its complaints in any order.
    have_same_words(&echoes, &case.text, &control.text)
        || have_same_words(&echoes, &in_order(&case.text), &in_order(&control.text))
}

fn in_order(text: &str) -> String {
    let mut complaints: Vec<_> = text.split(['\n', ';']).map(str::trim).collect();
    complaints.sort_unstable();
    complaints.join("\n")
}

fn have_same_words(echoes: &Echoes, case: &str, control: &str) -> bool {
    let case_words: Vec<_> = echoes.blank_out(case).into_iter().flatten().collect();
    // Where the control echoes a value, the case may show a default that stood in for a missing one.
    let mut positions = HashSet::from([0]);
    for expected in echoes.blank_out(control) {
        positions = match expected {
            Some(word) => positions
                .into_iter()
                .filter(|at| case_words.get(*at) == Some(&word))
                .map(|at| at + 1)
                .collect(),
            None => positions.into_iter().flat_map(|at| [at, at + 1]).collect(),
        };
    }
    positions.contains(&case_words.len())
}

#[derive(Default)]
struct Echoes {
    values: HashSet<String>,
    keys: HashSet<String>,
}

impl Echoes {
    fn collect(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.values.extend(words(text).map(|(word, _)| word)),
            Value::Array(items) => items.iter().for_each(|item| self.collect(item)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.keys.extend(words(key).map(|(word, _)| word));
                    self.collect(member);
                }
            }
            _ => {}
        }
    }

    /// The words of an error, with `None` for each echo.
    fn blank_out(&self, text: &str) -> Vec<Option<String>> {
        let is_fragment = |word: &str| {
            word.len() >= SHORTEST_FRAGMENT
                && self.values.iter().any(|value| value.len() > word.len() && value.contains(word))
        };
        let (mut kept, mut follows_label) = (0, false);
        let blanked = words(text).map(|(word, rest)| {
            // A name is an echo only as the key of an echoed object. Elsewhere it says what was wrong.
            let is_key = || {
                let before = &text[..text.len() - rest.len()];
                self.keys.contains(&word)
                    && before.contains('{')
                    && rest.trim_start_matches(['"', '\'', '\\']).starts_with([':', '='])
            };
            // Numbers are echoes, or else request ids and times, which differ from call to call too.
            let is_echo = word.bytes().any(|byte| byte.is_ascii_digit())
                || STAND_INS.contains(&&*word)
                || self.values.contains(&word);
            let is_id = std::mem::replace(&mut follows_label, ID_LABELS.contains(&&*word))
                && word.len() >= SHORTEST_FRAGMENT;
            (!(is_echo || is_id || is_fragment(&word) || is_key())).then_some(word)
        });
        let mut blanked: Vec<_> = blanked
            .take_while(|word| {
                kept += usize::from(word.is_some());
                kept <= MOST_WORDS
            })
            .collect();
        blanked.dedup_by(|one, other| one.is_none() && other.is_none());
        blanked
    }
}

/// Runs of ASCII letters, digits and `_` in lower case, and each other letter by itself, since not
/// every script puts spaces around an echo. Each comes with the text after it.
fn words(mut text: &str) -> impl Iterator<Item = (String, &str)> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|character: char| !character.is_alphanumeric());
        let first = text.chars().next()?;
        let run = text
            .find(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .unwrap_or(text.len());
        let word;
        (word, text) = text.split_at(run.max(first.len_utf8()));
        Some((word.to_ascii_lowercase(), text))
    })
}
