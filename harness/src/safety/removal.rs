//! Whether a tool without hints removes things, by its name and its description.

use serde_json::Value;

use crate::meaning::names::{self, Verb, is_among, verb_of_word};
use crate::meaning::vocabulary::{
    ALSO_NO_VERBS, BEFORE_VERBS, CONJUNCTIONS, FILLERS, REMOVE_VERBS,
};

/// Whether the tool says itself if it removes things. Then its word counts, and not our reading.
pub(crate) fn has_hint(definition: &Value) -> bool {
    let hints = &definition["annotations"];
    hints["readOnlyHint"] == true || hints["destructiveHint"].is_boolean()
}

pub(crate) fn removes(definition: &Value) -> bool {
    if has_hint(definition) {
        return false;
    }
    let name = names::words(definition["name"].as_str().unwrap_or_default());
    let verb = name.iter().find_map(|word| verb_of_word(word));
    let is_joined = |pair: &[String]| is_among(&pair[0], CONJUNCTIONS) && is_removal(&pair[1]);
    let name_says_so = match verb {
        // The `trash` of `list_trash` is a noun, and the `empty` of `create_empty_file` an adjective.
        Some(Verb::Read | Verb::Create) => name.windows(2).any(is_joined),
        _ => name.iter().any(|word| is_removal(word)),
    };
    name_says_so || description_says_so(definition, verb)
}

fn description_says_so(definition: &Value, verb: Option<Verb>) -> bool {
    let description = definition["description"].as_str().unwrap_or_default().trim_start();
    let sentence = description.split(". ").next().and_then(|text| text.lines().next());
    let mut words = names::words(sentence.unwrap_or_default());
    let is_adverb = |word: &str| word.ends_with("ly") && verb_of_word(word).is_none();
    words.retain(|word| !is_among(word, FILLERS) && !is_adverb(word));
    // "Manages tasks: add, edit or delete" need not be held back whole if a choice says which.
    let has_later_verb =
        words.iter().any(|word| is_removal(word) && !is_among(word, ALSO_NO_VERBS));
    starts_with_removal(&words)
        || has_later_verb
            && verb != Some(Verb::Read)
            && !has_removing_member(&definition["inputSchema"])
}

fn has_removing_member(schema: &Value) -> bool {
    let mut members = Vec::new();
    super::collect(schema, &["enum", "const"], &mut members);
    members
        .iter()
        .filter_map(|member| member.as_str())
        .any(|text| starts_with_removal(&names::words(text)))
}

pub(super) fn starts_with_removal(words: &[String]) -> bool {
    let mut words = words.iter().skip_while(|word| is_among(word, BEFORE_VERBS));
    words.next().is_some_and(|word| is_removal(word))
}

fn is_removal(word: &str) -> bool {
    is_among(word, REMOVE_VERBS)
}
