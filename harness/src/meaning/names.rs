//! What the names of tools and properties say about them.

use serde_json::Value;

use super::vocabulary::{self, WordList};

/// What a tool does to its data. Tools are learned in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verb {
    Create,
    Read,
    Change,
    Remove,
}

/// What sort of value a property holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Id,
    Name,
    Path,
    Text,
    Query,
}

pub(crate) fn is_among(word: &str, list: WordList) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(crate) fn has_any(words: &[String], list: WordList) -> bool {
    words.iter().any(|word| is_among(word, list))
}

pub(crate) fn overlap(one: &[String], other: &[String]) -> bool {
    one.iter().any(|word| other.contains(word))
}

/// Whether `text` has all the words of `name` in a row.
pub(crate) fn mentions(text: &[String], name: &[String]) -> bool {
    !name.is_empty() && text.windows(name.len()).any(|window| window == name)
}

/// Splits a name or a text into words in lower case and the singular: `entityNames` has `entity` and `name`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lower) = (String::new(), false);
    for letter in text.chars() {
        if letter.is_uppercase() && is_after_lower {
            spaced.push(' ');
        }
        is_after_lower = letter.is_lowercase();
        spaced.extend(if letter.is_alphanumeric() { letter } else { ' ' }.to_lowercase());
    }
    spaced.split_whitespace().map(singular).collect()
}

fn singular(word: &str) -> String {
    let ends_with = |endings: WordList| endings.split(' ').any(|ending| word.ends_with(ending));
    match word.len() {
        5.. if word.ends_with("ies") => format!("{}y", &word[..word.len() - 3]),
        5.. if ends_with(vocabulary::ES_PLURAL_ENDINGS) => word[..word.len() - 2].to_owned(),
        3.. if word.ends_with('s') && !ends_with(vocabulary::SINGULAR_ENDINGS) => {
            word[..word.len() - 1].to_owned()
        }
        _ => word.to_owned(),
    }
}

/// The words that say what a name is about. For `parent_task_id` that is only `task`.
pub(crate) fn nouns(words: &[String]) -> Vec<String> {
    let words = if is_position_of_something(words) { &words[..words.len() - 1] } else { words };
    let other_lists = [vocabulary::SOURCE_WORDS, vocabulary::TARGET_WORDS, vocabulary::FILLERS];
    let is_noun = |word: &&String| {
        class_of_word(word).is_none() && !other_lists.iter().any(|list| is_among(word, list))
    };
    words.iter().filter(is_noun).cloned().collect()
}

/// Whether a name such as `idx` or `row_index` holds a position, which starts at 0.
pub(crate) fn is_position(words: &[String]) -> bool {
    words.last().is_some_and(|last| is_among(last, vocabulary::POSITIONS))
}

/// A `row_index` identifies a row. A bare `index` may be a noun itself, such as a search index.
fn is_position_of_something(words: &[String]) -> bool {
    words.len() > 1 && is_position(words)
}

pub(crate) fn class_of_word(word: &str) -> Option<Class> {
    let lists = [
        (Class::Id, vocabulary::ID_WORDS),
        (Class::Name, vocabulary::NAME_WORDS),
        (Class::Path, vocabulary::PATH_WORDS),
        (Class::Text, vocabulary::TEXT_WORDS),
        (Class::Query, vocabulary::QUERY_WORDS),
    ];
    lists.iter().find(|(_, list)| is_among(word, list)).map(|(class, _)| *class)
}

/// The last word decides, except that `file_name` is a path, `row_index` an id and `text_to_find` a query.
pub(crate) fn class(words: &[String]) -> Option<Class> {
    if let [.., before, last] = words
        && is_among(last, vocabulary::PATH_SUFFIXES)
        && class_of_word(before) == Some(Class::Path)
    {
        Some(Class::Path)
    } else if is_position_of_something(words) {
        Some(Class::Id)
    } else if has_any(words, vocabulary::SEARCH_VERBS) && has_any(words, vocabulary::SEARCHED_TEXT)
    {
        Some(Class::Query)
    } else {
        class_of_word(words.last()?)
    }
}

pub(crate) fn verb_of_word(word: &str) -> Option<Verb> {
    let lists = [
        (Verb::Create, vocabulary::CREATE_VERBS),
        (Verb::Read, vocabulary::READ_VERBS),
        (Verb::Change, vocabulary::CHANGE_VERBS),
        (Verb::Remove, vocabulary::REMOVE_VERBS),
    ];
    lists.iter().find(|(_, list)| is_among(word, list)).map(|(verb, _)| *verb)
}

/// What a tool's name and description say about it.
#[derive(Clone)]
pub(crate) struct Purpose {
    pub(crate) verb: Verb,
    /// False if no known word or hint gives the verb, as with a name in another language.
    pub(crate) is_verb_known: bool,
    pub(crate) name: Vec<String>,
    /// What the tool works on: its name without the verb, or else the first noun of its description.
    pub(crate) nouns: Vec<String>,
    pub(crate) description: Vec<String>,
    /// Whether the tool creates the file at its path. `create_workbook` does, and `create_chart` does not.
    pub(crate) creates_file: bool,
}

impl Purpose {
    pub(crate) fn of(definition: &Value) -> Self {
        let name = words(definition["name"].as_str().unwrap_or_default());
        let description = words(definition["description"].as_str().unwrap_or_default());

        let mut tool_nouns = name.clone();
        // `recall_store` has two verbs, and its description says which one is meant.
        let is_verb = |word: &String| verb_of_word(word).is_some();
        let described =
            name.iter().position(|word| is_verb(word) && description.first() == Some(word));
        let verb_word = match described.or_else(|| name.iter().position(is_verb)) {
            Some(position) => Some(tool_nouns.remove(position)),
            None => description.first().cloned(),
        };
        let verb = if definition["annotations"]["readOnlyHint"] == true {
            Some(Verb::Read)
        } else {
            verb_word.as_deref().and_then(verb_of_word)
        };
        let is_verb_known = verb.is_some() || definition["annotations"]["readOnlyHint"] == false;
        let verb = verb.unwrap_or(Verb::Change);

        tool_nouns.retain(|word| !is_among(word, vocabulary::FILLERS));
        if tool_nouns.is_empty() {
            tool_nouns = nouns(description.get(1..).unwrap_or_default());
            tool_nouns.truncate(1);
        }
        let creates_file = verb == Verb::Create
            && (requires_only_paths_and_text(definition)
                || has_any(&name, vocabulary::STORED_AS_FILES));
        Self { verb, is_verb_known, name, nouns: tool_nouns, description, creates_file }
    }

    pub(crate) fn changes_existing_data(&self) -> bool {
        matches!(self.verb, Verb::Change | Verb::Remove)
    }
}

/// A tool that also requires something like a `sheet_name` makes a part of a file, and not the file.
fn requires_only_paths_and_text(definition: &Value) -> bool {
    let required = definition["inputSchema"]["required"].as_array().into_iter().flatten();
    required.filter_map(Value::as_str).map(words).all(|words| {
        matches!(class(&words), Some(Class::Path | Class::Text))
            || has_any(&words, vocabulary::WORKSPACES)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Class, Purpose, Verb, class, is_position, nouns, words};

    #[test]
    fn a_name_is_read_in_any_style() {
        for name in ["parentEntityIds", "parent_entities_id", "Parent-Entity ID"] {
            let words = words(name);
            assert_eq!((nouns(&words), class(&words)), (vec!["entity".into()], Some(Class::Id)));
        }
        assert_eq!(class(&words("fileName")), Some(Class::Path));
        assert_eq!(class(&words("text_to_find")), Some(Class::Query));
        let position = words("slide_index");
        assert_eq!((nouns(&position), class(&position)), (vec!["slide".into()], Some(Class::Id)));
        assert_eq!(nouns(&words("index_name")), ["index"]);
        assert_eq!(words("branches status aliás"), ["branch", "status", "aliá"]);
    }

    #[test]
    fn a_position_is_known_by_its_last_word() {
        let names = ["index", "idx", "row_index", "rowIdx", "index_name"];
        assert_eq!(names.map(|name| is_position(&words(name))), [true, true, true, true, false]);
    }

    #[test]
    fn the_verb_is_anywhere_in_the_name_or_else_starts_the_description() {
        let verb = |tool| Purpose::of(&tool).verb;
        assert_eq!(verb(json!({"name": "node_create"})), Verb::Create);
        assert_eq!(verb(json!({"name": "zap", "description": "Deletes a row."})), Verb::Remove);
        assert_eq!(verb(json!({"name": "log", "annotations": {"readOnlyHint": true}})), Verb::Read);
    }
}
