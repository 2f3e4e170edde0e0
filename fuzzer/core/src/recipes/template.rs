//! The `${…}` references in the strings of the settings.

use serde_json::Value;

use super::State;
use crate::json;

/// Names a word that is new for each call.
pub const UNIQUE: &str = "unique";
/// Names the scratch folder.
pub const SCRATCH: &str = "scratch";

/// A stretch of a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'t> {
    /// Plain text.
    Text(&'t str),
    /// It looks like a reference but names nothing, and so stays as it is.
    Unknown(&'t str),
    /// What is put in at run time.
    Reference(Reference<'t>),
}

/// `${name}` or `${name.path}`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reference<'t> {
    /// As it is written.
    pub whole: &'t str,
    /// A step, `unique` or `scratch`.
    pub name: &'t str,
    /// What follows the first dot.
    pub path: &'t str,
}

/// Splits a string at each `${…}`. `is_step` tells the names of the steps.
pub(super) fn split(mut text: &str, is_step: impl Fn(&str) -> bool) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    while let Some(start) = text.find("${")
        && let Some(length) = text[start..].find('}')
    {
        let whole = &text[start..=start + length];
        let inside = &whole[2..length];
        let (name, path) = inside.split_once('.').unwrap_or((inside, ""));
        if start > 0 {
            segments.push(Segment::Text(&text[..start]));
        }
        segments.push(if name == UNIQUE || inside == SCRATCH || is_step(name) {
            Segment::Reference(Reference { whole, name, path })
        } else {
            Segment::Unknown(whole)
        });
        text = &text[start + whole.len()..];
    }
    if !text.is_empty() {
        segments.push(Segment::Text(text));
    }
    segments
}

impl State {
    /// Splits a string at its references.
    pub fn segments<'t>(&self, text: &'t str) -> Vec<Segment<'t>> {
        split(text, |name| self.step(name).is_some())
    }

    /// Whether anything in the string is put in at run time.
    pub fn has_reference(&self, text: &str) -> bool {
        self.segments(text).iter().any(|part| matches!(part, Segment::Reference(_)))
    }
}

/// Each string in a value, with the JSON pointer to it.
pub fn strings_in(value: &Value) -> Vec<(String, &str)> {
    fn collect<'v>(value: &'v Value, pointer: String, found: &mut Vec<(String, &'v str)>) {
        match value {
            Value::String(text) => found.push((pointer, text)),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    collect(item, format!("{pointer}/{index}"), found);
                }
            }
            Value::Object(members) => {
                for (name, member) in json::sorted(members) {
                    collect(member, json::pointer(&pointer, name), found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(value, String::new(), &mut found);
    found
}
