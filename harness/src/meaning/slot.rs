//! A place in a call whose value can be chosen, and what the schema says about it.

use mcp_verdict_core::json::sorted;
use serde_json::Value;

use super::json::{self, Arguments, Leaf};
use super::names::{self, Class};
use super::vocabulary;

/// How many schemas are read for one slot. The limit also ends a cycle of `$ref`s.
const MOST_SCHEMAS: usize = 32;
const MOST_SLOTS_PER_ARGUMENT: usize = 12;
/// A later word of a description is seldom about the value itself.
const WORDS_READ_FOR_CLASS: usize = 5;

pub(crate) struct Slot {
    pub(crate) pointer: String,
    /// The top-level argument that the slot is, or is inside.
    pub(crate) argument: String,
    /// The words of the slot's own name. An item has the name of its array.
    pub(crate) words: Vec<String>,
    pub(crate) nouns: Vec<String>,
    pub(crate) class: Option<Class>,
    pub(crate) description: String,
    pub(crate) description_words: Vec<String>,
    /// The value that the planner made up.
    pub(crate) planned: Value,
    /// Whether the schema has an `enum` or a `const`.
    pub(crate) is_enum: bool,
    /// Whether the schema has a `format`, a `pattern` or a `default` for the planner to follow.
    pub(crate) has_format: bool,
    pub(crate) format: Option<String>,
    /// Whether the schema's `type` has `integer` or `number`.
    pub(crate) takes_numbers: bool,
    /// Whether it is an object whose schema names no property.
    pub(crate) is_free_form: bool,
    /// What the schema's `enum` lists.
    pub(crate) members: Vec<Value>,
    /// The schema's `examples` and `default`.
    pub(crate) examples: Vec<Value>,
}

impl Slot {
    pub(crate) fn all_in_call(definition: &Value, arguments: &Arguments) -> Vec<Self> {
        sorted(arguments)
            .into_iter()
            .flat_map(|(name, value)| Self::all_in(definition, name, value))
            .collect()
    }

    pub(crate) fn all_in(definition: &Value, argument: &str, value: &Value) -> Vec<Self> {
        let leaves = json::leaves_of_argument(argument, value).into_iter();
        leaves
            .take(MOST_SLOTS_PER_ARGUMENT)
            .map(|leaf| Self::new(definition, argument, leaf))
            .collect()
    }

    pub(crate) fn new(definition: &Value, argument: &str, leaf: Leaf<'_>) -> Self {
        let (schemas, description) = look_up(&definition["inputSchema"], &leaf.pointer);
        let description =
            description.or_else(|| in_docstring(definition, leaf.name)).unwrap_or_default();
        let (words, description_words) = (names::words(leaf.name), names::words(description));
        let has = |keyword: &str| schemas.iter().any(|schema| !schema[keyword].is_null());
        let examples = schemas.iter().flat_map(|schema| {
            schema["examples"].as_array().into_iter().flatten().chain(schema.get("default"))
        });
        let types = schemas.iter().flat_map(|schema| json::leaves(&schema["type"]));
        let members = schemas.iter().filter_map(|schema| schema["enum"].as_array()).flatten();
        Self {
            format: schemas.iter().find_map(|schema| schema["format"].as_str()).map(str::to_owned),
            takes_numbers: types
                .into_iter()
                .any(|name| name.value == "integer" || name.value == "number"),
            is_free_form: leaf.value.is_object() && !has("properties"),
            members: members.cloned().collect(),
            pointer: leaf.pointer,
            argument: argument.to_owned(),
            nouns: names::nouns(&words),
            class: names::class(&words).or_else(|| class_by_description(&description_words)),
            words,
            description: description.to_owned(),
            description_words,
            planned: leaf.value.clone(),
            is_enum: has("enum") || has("const"),
            has_format: has("format") || has("pattern") || has("default"),
            examples: examples.filter(|example| !example.is_null()).cloned().collect(),
        }
    }

    /// Whether the name has a word such as `from` or `parent`.
    pub(crate) fn is_source(&self) -> bool {
        names::has_any(&self.words, vocabulary::SOURCE_WORDS)
    }

    /// Whether the name has a word such as `to` or `destination`.
    pub(crate) fn is_target(&self) -> bool {
        names::has_any(&self.words, vocabulary::TARGET_WORDS)
    }

    pub(crate) fn is_source_or_target(&self) -> bool {
        self.is_source() || self.is_target()
    }

    /// Whether the slot says where the tool works, as `repo_path` does.
    pub(crate) fn is_workspace(&self) -> bool {
        names::has_any(&self.words, vocabulary::WORKSPACES)
    }

    /// Whether the name ends in a word of the list.
    pub(crate) fn ends_in(&self, list: vocabulary::WordList) -> bool {
        self.words.last().is_some_and(|word| names::is_among(word, list))
    }

    pub(crate) fn is_id_name_or_path(&self) -> bool {
        matches!(self.class, Some(Class::Id | Class::Name | Class::Path))
    }
}

/// Reads descriptions such as "The name of the entity" and "Task ID".
fn class_by_description(description: &[String]) -> Option<Class> {
    let mut start = description.iter().take(WORDS_READ_FOR_CLASS);
    names::class_of_word(start.find(|word| names::is_among(word, vocabulary::DESCRIBES_CLASS))?)
}

/// Python tools describe an argument in their own description: after `path:`, and on the lines that are indented
/// below it. In `path : str`, what follows the colon is only the type.
fn in_docstring<'d>(definition: &'d Value, name: &str) -> Option<&'d str> {
    let mut rest = definition["description"].as_str()?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    while let Some(line) = rest.split_inclusive('\n').next() {
        let (entry, below) = (rest, &rest[line.len()..]);
        rest = below;
        let Some((head, _)) = line.split_once(':') else { continue };
        if head.trim_start_matches([' ', '\t', '-', '*', '`']).split([' ', '`']).next()
            == Some(name)
        {
            let more: usize = below
                .split_inclusive('\n')
                .take_while(|next| indent(next) > indent(line) && !next.trim().is_empty())
                .map(str::len)
                .sum();
            let start = if head.ends_with(' ') && more > 0 { line.len() } else { head.len() + 1 };
            return Some(entry[start..line.len() + more].trim());
        }
    }
    None
}

/// Finds the schemas that may apply to a slot, and its description. An item inherits that of its array.
fn look_up<'s>(root: &'s Value, pointer: &str) -> (Vec<&'s Value>, Option<&'s str>) {
    let (mut schemas, mut description) = (with_branches(root, vec![root]), None);
    for segment in pointer.split('/').skip(1) {
        let name = segment.replace("~1", "/").replace("~0", "~");
        let mut children: Vec<_> =
            schemas.iter().filter_map(|schema| schema["properties"].get(&name)).collect();
        if children.is_empty() {
            children = schemas.iter().filter_map(|schema| schema.get("items")).collect();
        } else {
            description = None;
        }
        schemas = with_branches(root, children);
        description =
            schemas.iter().find_map(|schema| schema["description"].as_str()).or(description);
    }
    (schemas, description)
}

/// Adds the schemas that `$ref`, `allOf`, `anyOf` and `oneOf` lead to.
fn with_branches<'s>(root: &'s Value, mut schemas: Vec<&'s Value>) -> Vec<&'s Value> {
    for index in 0..MOST_SCHEMAS {
        let Some(&schema) = schemas.get(index) else { break };
        let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
        let lists = ["allOf", "anyOf", "oneOf"].map(|key| schema[key].as_array());
        schemas.extend(target.into_iter().chain(lists.into_iter().flatten().flatten()));
    }
    schemas
}
