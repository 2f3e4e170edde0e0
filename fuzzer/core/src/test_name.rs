//! The parts of a test's name. Any text can become one, and no two texts become the same.

use std::fmt::Write;

use serde_json::Value;

use crate::{json, text};

const LONGEST_WORD: usize = 64;

/// A tool's name as the first part of its tests' names.
pub fn tool_prefix(tool: &str) -> String {
    let escaped = escape(tool, "./", 2 * LONGEST_WORD);
    // A test runner would read a leading `-` as a flag.
    escaped.strip_prefix('-').map(|rest| format!("%2D{rest}")).unwrap_or(escaped)
}

/// A property name, as a step of a path.
pub fn word(name: &str) -> String {
    escape(name, "$", LONGEST_WORD)
}

/// An enum member. A string that could be mistaken for another type is in quotes.
pub fn member(value: &Value) -> String {
    match value {
        Value::String(text) if json::parse(text).is_err() => escape(text, "$./", LONGEST_WORD),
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
