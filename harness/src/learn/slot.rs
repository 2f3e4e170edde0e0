//! A place in a call whose value can be chosen, and what the schema says about it.

use mcp_verdict_core::json::pointer;
use serde_json::Value;

use super::names::{self, Class};

/// Of the schemas that apply to one place. It also ends a cycle of `$ref`s.
const MOST_SCHEMAS: usize = 32;
const MOST_PER_ARGUMENT: usize = 12;

pub(super) struct Slot {
    pub(super) pointer: String,
    /// The argument that it is, or is in.
    pub(super) argument: String,
    /// Of its own name. An item has the name of its array.
    pub(super) words: Vec<String>,
    pub(super) things: Vec<String>,
    pub(super) class: Option<Class>,
    pub(super) description: String,
    /// The words of the description.
    pub(super) about: Vec<String>,
    /// The planner's value.
    pub(super) made_up: Value,
    /// Whether the schema lists its values.
    pub(super) is_listed: bool,
    /// Whether the planner had a format, a pattern or a default to go by.
    pub(super) is_shaped: bool,
    /// Its `default` and `examples`.
    pub(super) examples: Vec<Value>,
}

/// Each scalar or empty object in a value: the pointer to it, the name that it stands under, and itself.
pub(super) fn leaves<'v>(
    at: &str,
    name: &'v str,
    value: &'v Value,
) -> Vec<(String, &'v str, &'v Value)> {
    let mut found = Vec::new();
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                found.extend(leaves(&format!("{at}/{index}"), name, item));
            }
        }
        Value::Object(members) if !members.is_empty() => {
            for (name, member) in super::sorted(members) {
                found.extend(leaves(&pointer(at, name), name, member));
            }
        }
        _ => found.push((at.to_owned(), name, value)),
    }
    found
}

impl Slot {
    pub(super) fn all_in(definition: &Value, argument: &str, value: &Value) -> Vec<Self> {
        let leaves = leaves(&pointer("", argument), argument, value).into_iter();
        let slots = leaves.take(MOST_PER_ARGUMENT).map(|(pointer, name, made_up)| {
            let (schemas, description) = look_up(&definition["inputSchema"], &pointer);
            let description =
                description.or_else(|| documented(definition, name)).unwrap_or_default();
            let (words, about) = (names::words(name), names::words(description));
            let has = |key: &str| schemas.iter().any(|schema| !schema[key].is_null());
            let examples = schemas.iter().flat_map(|schema| {
                schema["examples"].as_array().into_iter().flatten().chain(schema.get("default"))
            });
            Self {
                argument: argument.to_owned(),
                things: names::things(&words),
                class: names::class(&words).or_else(|| class_by_description(&about)),
                description: description.to_owned(),
                made_up: made_up.clone(),
                is_listed: has("enum") || has("const"),
                is_shaped: has("format") || has("pattern") || has("default"),
                examples: examples.filter(|example| !example.is_null()).cloned().collect(),
                pointer,
                words,
                about,
            }
        });
        slots.collect()
    }
}

/// As in "The name of the entity" and "Task ID".
fn class_by_description(about: &[String]) -> Option<Class> {
    let class = about.iter().take(5).find(|word| names::is_among(word, "id uuid name path"));
    names::class_of(class?)
}

/// The line about an argument in a docstring, which is where Python's tools describe them.
fn documented<'d>(definition: &'d Value, name: &str) -> Option<&'d str> {
    definition["description"].as_str()?.lines().find_map(|line| {
        let (head, rest) = line.split_once(':')?;
        let named = head.trim_start_matches([' ', '\t', '-', '*', '`']).split([' ', '`']).next();
        (named == Some(name)).then(|| rest.trim())
    })
}

/// The schemas that may apply to a place, and its description or else that of its array.
fn look_up<'s>(root: &'s Value, pointer: &str) -> (Vec<&'s Value>, Option<&'s str>) {
    let (mut schemas, mut description) = (with_branches(root, vec![root]), None);
    for step in pointer.split('/').skip(1) {
        let name = step.replace("~1", "/").replace("~0", "~");
        let members: Vec<_> =
            schemas.iter().filter_map(|schema| schema["properties"].get(&name)).collect();
        description = description.filter(|_| members.is_empty());
        let items = || schemas.iter().filter_map(|schema| schema.get("items")).collect();
        schemas = with_branches(root, if members.is_empty() { items() } else { members });
        description =
            schemas.iter().find_map(|schema| schema["description"].as_str()).or(description);
    }
    (schemas, description)
}

fn with_branches<'s>(root: &'s Value, mut schemas: Vec<&'s Value>) -> Vec<&'s Value> {
    for index in 0..MOST_SCHEMAS {
        let Some(&schema) = schemas.get(index) else { break };
        let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
        let lists = ["allOf", "anyOf", "oneOf"].map(|key| schema[key].as_array());
        schemas.extend(target.into_iter().chain(lists.into_iter().flatten().flatten()));
    }
    schemas
}
