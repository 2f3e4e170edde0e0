//! Test names. They depend only on the place that a case is about, so they outlast other changes.

use std::fmt::Write;

use serde_json::Value;

use crate::schema::{NodeId, Schema, Types};
use crate::{json, text};

const LONGEST_WORD: usize = 64;

/// A tool's name as the first part of its tests' names.
pub fn tool_prefix(tool: &str) -> String {
    let escaped = escape(tool, "./", 2 * LONGEST_WORD);
    // A test runner would read a leading `-` as a flag.
    escaped.strip_prefix('-').map(|rest| format!("%2D{rest}")).unwrap_or(escaped)
}

/// A property name, as a step of a path.
pub(crate) fn word(name: &str) -> String {
    escape(name, "$", LONGEST_WORD)
}

/// An enum member. A string that could be mistaken for another type is in quotes.
pub(super) fn member(value: &Value) -> String {
    match value {
        Value::String(text) if serde_json::from_str::<Value>(text).is_err() => {
            escape(text, "$./", LONGEST_WORD)
        }
        Value::String(text) => format!("'{}'", escape(text, ".", LONGEST_WORD)),
        other => escape(&json::compact(other), ".", LONGEST_WORD),
    }
}

/// Percent-encodes all but letters, digits, `_`, `-` and `also`, so that no two texts share a name.
fn escape(raw: &str, also: &str, longest: usize) -> String {
    if raw.is_empty() {
        return "''".to_owned();
    }
    let mut name = String::with_capacity(raw.len());
    for (index, character) in raw.chars().enumerate() {
        if index == longest {
            let _ = write!(name, "~{:08x}", text::digest(raw.as_bytes()) as u32);
            break;
        }
        if character.is_ascii_alphanumeric()
            || matches!(character, '_' | '-')
            || also.contains(character)
        {
            name.push(character);
        } else {
            name.extend(
                character
                    .encode_utf8(&mut [0; 4])
                    .bytes()
                    .map(percent_encoding::percent_encode_byte),
            );
        }
    }
    name
}

/// A name for each branch of a union: its constant, definition, tag or type, and else its index.
pub(crate) fn branch_labels(schema: &Schema<'_>, branches: &[NodeId]) -> Vec<String> {
    let tag_name = common_tag(schema, branches);
    let label = |branch: &NodeId| {
        let node = &schema.nodes[*branch];
        let definition = || {
            node.source["$ref"].as_str()?.rsplit('/').next().filter(|name| *name != "#").map(word)
        };
        let tag = || tag(schema, *branch, tag_name?).map(member);
        let of_type = || {
            Some(node.types())
                .filter(|types| *types != Types::ALL)
                .map(|types| types.names().join("-"))
        };
        schema.constant(*branch).map(member).or_else(definition).or_else(tag).or_else(of_type)
    };
    let labels: Vec<_> = branches.iter().map(label).collect();
    let unique = |(index, label): (usize, &Option<String>)| match label {
        Some(name) if labels.iter().filter(|other| *other == label).count() == 1 => name.clone(),
        _ => index.to_string(),
    };
    labels.iter().enumerate().map(unique).collect()
}

/// The property to which every branch that is an object gives a constant.
pub(super) fn common_tag<'s>(schema: &Schema<'s>, branches: &[NodeId]) -> Option<&'s str> {
    let is_object =
        |branch: &&NodeId| schema.conjuncts(**branch).any(|node| node.members().is_some());
    let objects: Vec<NodeId> = branches.iter().filter(is_object).copied().collect();
    let mut names = schema
        .conjuncts(*objects.first()?)
        .filter_map(|node| node.members())
        .flat_map(|members| members.named.keys().copied());
    names.find(|name| {
        let tags: Option<Vec<_>> =
            objects.iter().map(|branch| tag(schema, *branch, name)).collect();
        tags.is_some_and(|tags| tags.len() > 1 && tags[0] != tags[1])
    })
}

pub(super) fn tag<'s>(schema: &Schema<'s>, branch: NodeId, name: &str) -> Option<&'s Value> {
    schema.conjuncts(branch).find_map(|node| schema.constant(*node.members()?.named.get(name)?))
}
