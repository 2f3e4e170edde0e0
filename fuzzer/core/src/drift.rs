//! Finds the tools whose schemas have changed since `tools.json` was saved, so that their cases are out of date.

use serde_json::Value;

use crate::Tools;
use crate::schema::{BY_NAME, LITERALS};

/// The keywords that cannot change a verdict.
const NOTES: [&str; 7] =
    ["title", "description", "$comment", "default", "examples", "example", "deprecated"];

/// The saved tools that are gone, or of which a schema differs in more than its notes.
pub fn drifted_tools(saved: &Tools, live: &Tools) -> Vec<String> {
    let mut drifted = Vec::new();
    for (name, old) in &saved.definitions {
        let is_current = live.definition(name).is_some_and(|new| {
            ["inputSchema", "outputSchema"].iter().all(|key| has_same_rules(&old[key], &new[key]))
        });
        if !is_current {
            drifted.push(name.clone());
        }
    }
    drifted
}

fn has_same_rules(old: &Value, new: &Value) -> bool {
    match (old, new) {
        _ if old == new => true,
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| has_same_rules(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            let is_note = |keyword: &String| NOTES.contains(&keyword.as_str());
            new.keys().all(|keyword| is_note(keyword) || old.contains_key(keyword))
                && old.iter().all(|(keyword, old)| {
                    is_note(keyword)
                        || new.get(keyword).is_some_and(|new| is_same_operand(keyword, old, new))
                })
        }
        _ => false,
    }
}

fn is_same_operand(keyword: &str, old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new))
            if matches!(keyword, "required" | "enum" | "type") =>
        {
            old == new
                || old.iter().all(|item| new.contains(item))
                    && new.iter().all(|item| old.contains(item))
        }
        _ if LITERALS.contains(&keyword) => old == new,
        (Value::Object(old), Value::Object(new)) if BY_NAME.contains(&keyword) => {
            old.len() == new.len()
                && old
                    .iter()
                    .all(|(name, old)| new.get(name).is_some_and(|new| has_same_rules(old, new)))
        }
        _ => has_same_rules(old, new),
    }
}
