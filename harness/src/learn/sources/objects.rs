//! Members for a free-form object or a JSON text, from its description or an error.

use serde_json::{Map, Value};

use super::hints::{quotations, values_in};
use crate::learn::candidate::{Candidate, Origin};
use crate::learn::draft::Draft;
use crate::learn::slot::Slot;
use crate::learn::wanted_shape::value_like;
use crate::learn::weights::hint;
use crate::learn::{json, names, safety};
use crate::reply::wordings::KEYS;

const MOST_KEYS: usize = 6;
pub(crate) const ANY_TEXT: &str = "sample";

pub(super) fn in_description(slot: &Slot) -> Vec<Candidate> {
    if slot.planned.is_string() {
        return Vec::from_iter(
            json_text(slot)
                .map(|text| Candidate::new(text.to_string(), hint::JSON_TEXT, Origin::Description)),
        );
    } else if !slot.is_free_form {
        return Vec::new();
    }
    let example = example_in(&slot.description)
        .map(|example| Candidate::new(example, hint::EXAMPLE_OBJECT, Origin::Description));
    let with_keys = with_keys(slot, Map::new(), &slot.description);
    example
        .into_iter()
        .chain(
            with_keys
                .map(|object| Candidate::new(object, hint::OBJECT_WITH_KEYS, Origin::Description)),
        )
        .collect()
}

/// For a string that is to hold JSON: the example in its description, or else an object with the keys that it names.
fn json_text(slot: &Slot) -> Option<Value> {
    let says = |words| {
        names::has_any(&slot.description_words, words) || names::has_any(&slot.words, words)
    };
    let text = Some(&slot.description).filter(|_| says("json"))?;
    // A form such as `{name, size: number}` is no JSON itself.
    let in_braces = || {
        let (_, form) = text.split_once('{')?;
        let member = |part: &str| {
            let (key, kind) = part.split_once(':').unwrap_or((part, ""));
            let value = value_like(kind, key)?;
            Some((
                key.trim_matches(|mark: char| !mark.is_alphanumeric() && mark != '_').to_owned(),
                value,
            ))
            .filter(|(key, _)| !key.is_empty())
        };
        Some(Value::Object(
            form.split('}').next()?.split(',').filter_map(member).take(MOST_KEYS).collect(),
        ))
    };
    let object =
        example_in(text).or_else(in_braces).or_else(|| with_keys(slot, Map::new(), text))?;
    let is_list = text.split_once('{').map_or(says("array list"), |(before, _)| {
        before.trim_end().ends_with('[') || says("array list") && !before.contains("object:")
    });
    Some(if is_list { vec![object].into() } else { object })
}

/// The object that was tried, with the keys that the error names as well.
pub(super) fn in_error(slot: &Slot, draft: &Draft, error: &str) -> Option<Candidate> {
    let tried = draft.chosen.get(&slot.pointer).map_or(&slot.planned, |chosen| &chosen.value);
    let mut members = tried.as_object()?.clone();
    // Our own guess at a key has not helped.
    members.retain(|_, value| !value.to_string().contains("${"));
    Some(Candidate::new(with_keys(slot, members, error)?, hint::IN_ERROR, Origin::ErrorMessage))
}

/// The first JSON object in a text that has members, and nothing in it that could do harm.
fn example_in(text: &str) -> Option<Value> {
    let is_harmless = |value: &Value| match value {
        Value::String(text) => safety::is_harmless(&text.replace('\n', " ").into()),
        other => !other.is_null(),
    };
    text.match_indices('{').find_map(|(start, _)| {
        // A docstring may have a real line break where its author wrote `\n`.
        let example = json::parse_start(&text[start..].replace('\n', " "))?.0;
        (!example.as_object()?.is_empty()
            && json::leaves(&example).iter().all(|leaf| is_harmless(leaf.value)))
        .then_some(example)
    })
}

/// Adds the keys that the text quotes. `None` if it has no new one.
fn with_keys(slot: &Slot, mut members: Map<String, Value>, text: &str) -> Option<Value> {
    let known = members.len();
    let is_key = |key: &&str| {
        key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && names::words(key) != slot.words
    };
    let in_sentences = text
        .split(". ")
        .flat_map(str::lines)
        .filter(|sentence| KEYS.is_in(sentence))
        .flat_map(quotations);
    // A list has one key on each line, as in `- "kind": one of 'a' or 'b'`.
    let in_list = text.lines().filter(|_| KEYS.is_in(text)).filter_map(|line| {
        Some(
            line.trim()
                .strip_prefix(['-', '*'])?
                .split_once(':')?
                .0
                .trim_matches([' ', '"', '\'', '`']),
        )
    });
    for key in in_sentences.chain(in_list).filter(is_key).take(MOST_KEYS) {
        let about = slot
            .description
            .lines()
            .find_map(|line| Some(line.split_once(':').filter(|(head, _)| head.contains(key))?.1));
        members.entry(key).or_insert_with(|| {
            about.and_then(|about| values_in(about).first().copied()).unwrap_or(ANY_TEXT).into()
        });
    }
    (members.len() > known).then(|| members.into())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::learn::draft::Draft;
    use crate::learn::slot::Slot;

    fn slot(description: &str) -> Slot {
        let tool = json!({"description": format!("Draws.\n\nshape : dict\n{description}\nsize : int\n    'no' keys"), "inputSchema": {}});
        Slot::all_in(&tool, "shape", &json!({})).remove(0)
    }

    #[test]
    fn a_json_text_has_the_form_of_its_description() {
        for (description, text) in [
            (r#"    JSON, such as [{"row": 2}]"#, r#"[{"row":2}]"#),
            ("    A JSON array of {label, size: number}", r#"[{"label":"sample","size":1}]"#),
        ] {
            assert_eq!(
                super::in_description(&Slot { planned: "sample".into(), ..slot(description) })[0]
                    .value,
                text
            );
        }
    }

    #[test]
    fn keys_come_from_an_example_a_list_or_an_error() {
        let first = |description| {
            super::in_description(&slot(description))
                .into_iter()
                .next()
                .map_or(Value::Null, |found| found.value)
        };
        assert_eq!(first(r#"    Such as `{"sides": 3}`."#), json!({"sides": 3}));
        assert_eq!(first(r#"    Such as `{"log": "/var/log/a"}`."#), Value::Null);
        assert_eq!(
            first("    It has two keys:\n    - kind: 'ring' or 'dot'\n    - label: any text"),
            json!({"kind": "ring", "label": "sample"})
        );
        let asked =
            super::in_error(&slot("    Any."), &Draft::default(), "'shape' lacks the key 'kind'");
        assert_eq!(asked.unwrap().value, json!({"kind": "sample"}));
    }
}
