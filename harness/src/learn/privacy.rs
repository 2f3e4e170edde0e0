//! Which words of a reply may go into the learned file, where replies may hold somebody's real data.
//!
//! A recipe points into a result, as in `${list_patients.items.0.name}`, and so needs its keys. But a key can be
//! data too. So only what the tool list has as well, or what any API has, is taken.

use std::collections::HashSet;

use serde_json::Value;

use super::names::{self, class_of_word, verb_of_word};
use super::sources::ANY_TEXT;
use super::{json, vocabulary};
use crate::suite::Suite;

/// `None` where all data is scratch, and anything may be saved.
pub(super) struct Privacy(Option<Public>);

struct Public {
    /// The whole tool list.
    text: String,
    words: HashSet<String>,
}

impl Privacy {
    pub(super) fn new(suite: &Suite, has_private_data: bool) -> Self {
        Self(has_private_data.then(|| {
            let text: String = suite.tools.iter().map(|tool| tool.definition.to_string()).collect();
            Public { words: names::words(&text).into_iter().collect(), text }
        }))
    }

    /// For a value that an error suggests. Two public words can be a name together, so the list needs all of it.
    pub(super) fn allows_value(&self, value: &Value) -> bool {
        let Some(public) = &self.0 else { return true };
        let is_listed = |text: &str| public.text.contains(text) && self.allows_key(text);
        json::leaves(value).iter().all(|leaf| {
            leaf.value.as_str().is_none_or(|text| text == ANY_TEXT || is_listed(text))
                && leaf.pointer.split('/').all(|key| self.allows_key(key))
        })
    }

    /// For a key of a result, or the word before an id in prose.
    pub(super) fn allows_key(&self, key: &str) -> bool {
        let Some(public) = &self.0 else { return true };
        let is_verb = |word: &str| {
            let stems = [word.strip_suffix('d'), word.strip_suffix(vocabulary::PAST_TENSE_ENDING)];
            stems.into_iter().flatten().any(|stem| verb_of_word(stem).is_some())
        };
        names::words(key).iter().all(|word| {
            word == "0"
                || public.words.contains(word)
                || class_of_word(word).is_some()
                || names::is_among(word, vocabulary::ENVELOPES)
                || is_verb(word)
        })
    }
}
