//! What the names of tools and properties say about them.

use serde_json::Value;

/// What a tool does to its data, in the order in which tools are learned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verb {
    Create,
    Read,
    Change,
    Remove,
}

/// What sort of value a property holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Id,
    Name,
    Path,
    Text,
    Query,
}

const VERBS: [(Verb, &str); 4] = [
    (
        Verb::Create,
        "create add new make insert register save store write put init initialize post record log remember \
         upload import generate define plan submit schedule start",
    ),
    (
        Verb::Read,
        "get list read search find show describe view fetch query lookup recall inspect count check \
         validate export retrieve browse grep",
    ),
    (
        Verb::Change,
        "update edit set modify patch append rename move copy mark complete approve close reopen assign \
         link select use switch open checkout apply replace toggle restore stop run execute",
    ),
    (
        Verb::Remove,
        "delete remove drop destroy clear purge forget erase reset unlink rm trash prune",
    ),
];
const CLASSES: [(Class, &str); 5] = [
    (Class::Id, "id uuid guid ulid uid identifier key handle slug sha hash ref number"),
    (Class::Name, "name title label subject alias"),
    (Class::Path, "path file filename filepath dir directory folder cwd root"),
    (Class::Text, "content text body message description summary comment detail value markdown"),
    (Class::Query, "query q search term keyword pattern regex"),
];
/// As the last word, they point at a thing by its place.
const POSITIONS: &str = "index idx";
/// They point at a thing that is there already, and do not say what sort of thing.
const OLD: &str =
    "old from source src parent base child before after existing original other left right";
/// They stand for a new thing in a move or a copy, and for an old one in a link.
const NEW: &str = "new to destination dest dst target output out";
/// They name where a tool works, rather than what it works on.
pub(super) const PLACES: &str = "repo repository root workspace cwd project vault working workdir";
const FILLERS: &str = "a an the of for by in on at with and or is to from all this that be as it if mcp \
                       tool multiple many one batch result data item info";

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

pub(super) fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_among(word, list))
}

pub(super) fn overlap(one: &[String], other: &[String]) -> bool {
    one.iter().any(|word| other.contains(word))
}

/// In lower case and in the singular: `entityNames` has `entity` and `name`.
pub(super) fn words(text: &str) -> Vec<String> {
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
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.len() {
        5.. if word.ends_with("ies") => format!("{}y", &word[..word.len() - 3]),
        5.. if ends_with(&["ches", "shes", "sses", "xes"]) => word[..word.len() - 2].to_owned(),
        3.. if word.ends_with('s') && !ends_with(&["ss", "us", "is", "ias"]) => {
            word[..word.len() - 1].to_owned()
        }
        _ => word.to_owned(),
    }
}

/// Whether a text, as [`words`], has these in a row.
pub(super) fn mentions(text: &[String], name: &[String]) -> bool {
    !name.is_empty() && text.windows(name.len()).any(|window| window == name)
}

/// The words that say what sort of thing is meant: of `parent_task_id`, only `task`.
pub(super) fn things(words: &[String]) -> Vec<String> {
    let is_thing = |word: &&String| {
        class_of(word).is_none() && ![OLD, NEW, FILLERS].iter().any(|list| is_among(word, list))
    };
    let named = &words[..words.len() - usize::from(is_position_of_something(words))];
    named.iter().filter(is_thing).cloned().collect()
}

pub(super) fn is_position(words: &[String]) -> bool {
    words.last().is_some_and(|last| is_among(last, POSITIONS))
}

/// A `row_index` identifies a row. A bare `index` may be a thing itself, such as a search index.
fn is_position_of_something(words: &[String]) -> bool {
    words.len() > 1 && is_position(words)
}

pub(super) fn means_old(words: &[String]) -> bool {
    has_any(words, OLD)
}

pub(super) fn means_new(words: &[String]) -> bool {
    has_any(words, NEW)
}

pub(super) fn class_of(word: &str) -> Option<Class> {
    CLASSES.iter().find(|(_, list)| is_among(word, list)).map(|(class, _)| *class)
}

/// By the last word, but `file_name` is a path, `row_index` an id and `text_to_find` a query.
pub(super) fn class(words: &[String]) -> Option<Class> {
    match words {
        [.., what, last] if last == "name" && class_of(what) == Some(Class::Path) => class_of(what),
        _ if is_position_of_something(words) => Some(Class::Id),
        _ if has_any(words, "find search") && has_any(words, "text string") => Some(Class::Query),
        _ => class_of(words.last()?),
    }
}

fn verb_of(word: &str) -> Option<Verb> {
    VERBS.iter().find(|(_, list)| is_among(word, list)).map(|(verb, _)| *verb)
}

/// What a tool's name and description say about it.
pub(super) struct Purpose {
    pub(super) verb: Verb,
    pub(super) name: Vec<String>,
    /// Its name less the verb, or else the object of its description.
    pub(super) nouns: Vec<String>,
    pub(super) description: Vec<String>,
    /// Whether a path that it requires is what it makes, and not a document that it makes something in.
    pub(super) makes_file: bool,
}

impl Purpose {
    pub(super) fn of(definition: &Value) -> Self {
        let [name, description] =
            ["name", "description"].map(|key| words(definition[key].as_str().unwrap_or_default()));
        let place = name.iter().position(|word| verb_of(word).is_some());
        let verb = place.map(|place| &name[place]).or(description.first());
        let verb = match definition["annotations"]["readOnlyHint"] == true {
            true => Verb::Read,
            false => verb.and_then(|word| verb_of(word)).unwrap_or(Verb::Change),
        };
        let mut nouns = name.clone();
        place.map(|place| nouns.remove(place));
        nouns.retain(|word| !is_among(word, FILLERS));
        if nouns.is_empty() {
            nouns.extend(things(description.get(1..).unwrap_or_default()).into_iter().take(1));
        }
        let required = definition["inputSchema"]["required"].as_array().into_iter().flatten();
        let is_part = |name: &str| {
            let words = words(name);
            !matches!(class(&words), Some(Class::Path | Class::Text)) && !has_any(&words, PLACES)
        };
        let has_parts = required.filter_map(Value::as_str).any(is_part);
        let makes_file = verb == Verb::Create
            && (!has_parts || has_any(&name, "file note document directory folder"));
        Self { verb, name, nouns, description, makes_file }
    }

    /// Whether it can spoil what is there, as making and reading do not.
    pub(super) fn changes_things(&self) -> bool {
        matches!(self.verb, Verb::Change | Verb::Remove)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Class, Purpose, Verb, class, is_position, things, words};

    #[test]
    fn a_name_is_read_in_any_style() {
        for name in ["parentEntityIds", "parent_entities_id", "Parent-Entity ID"] {
            let words = words(name);
            assert_eq!((things(&words), class(&words)), (vec!["entity".into()], Some(Class::Id)));
        }
        assert_eq!(class(&words("fileName")), Some(Class::Path));
        assert_eq!(class(&words("text_to_find")), Some(Class::Query));
        let position = words("slide_index");
        assert_eq!((things(&position), class(&position)), (vec!["slide".into()], Some(Class::Id)));
        assert_eq!(things(&words("index_name")), ["index"]);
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
