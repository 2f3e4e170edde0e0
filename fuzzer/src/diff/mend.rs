//! Makes invalid schemas readable, so that one malformed keyword hides no other change.
//!
//! A keyword whose meaning is plain is respelled. Any other is left out of both versions: leaving it
//! out of one would make that one look looser than its author meant.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value, json};

use super::change::{Change, Effect, Harm};
use super::{view, words};
use crate::pattern::Patterns;
use crate::schema::{Loaded, SchemaErrorKind};
use crate::{json, limits};

/// A valid copy of a schema.
pub(super) struct Mended {
    pub(super) document: Value,
    /// What could not be read, by its pointer.
    left_out: BTreeMap<String, Value>,
}

impl Mended {
    /// `None` if the schema is past a limit, or nothing of it can be read.
    pub(super) fn new(document: &Value, patterns: &mut Patterns) -> Option<Self> {
        let mut mended = Self { document: document.clone(), left_out: BTreeMap::new() };
        // Each round reads the whole document again.
        for _ in 0..limits::TOOL_BYTES / json::compact(document).len() {
            let Err(error) = Loaded::new(&mended.document, patterns) else { return Some(mended) };
            if error.kind == SchemaErrorKind::PastLimit {
                return None;
            }
            if mended.respell(&error.pointer).is_none() {
                mended.leave_out(&error.pointer)?;
            }
        }
        None
    }

    fn respell(&mut self, pointer: &str) -> Option<()> {
        let (parent, keyword) =
            pointer.rsplit_once('/').filter(|(parent, _)| !parent.ends_with("/properties"))?;
        let schema = self.document.pointer_mut(parent)?.as_object_mut()?;
        match (keyword, schema.get(keyword)?.clone()) {
            ("items", Value::Array(tuple)) if !schema.contains_key("prefixItems") => {
                schema.remove("items");
                schema.insert("prefixItems".to_owned(), tuple.into());
                rename(schema, "additionalItems", "items");
            }
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(is_exclusive)) => {
                schema.remove(keyword);
                if is_exclusive {
                    rename(schema, &keyword["exclusive".len()..].to_lowercase(), keyword);
                }
            }
            ("required", Value::Array(names)) if names.is_empty() => drop(schema.remove(keyword)),
            ("required" | "type" | "enum", Value::Array(mut list)) => {
                let (length, mut seen) = (list.len(), HashSet::new());
                list.retain(|member| seen.insert(json::compact(member)));
                (list.len() < length).then(|| schema.insert(keyword.to_owned(), list.into()))?;
            }
            // Serializers write null for a field that was never set.
            (_, Value::Null) => drop(schema.remove(keyword)),
            _ => return None,
        }
        Some(())
    }

    /// First puts `{}` in the place, which mends a subschema. A keyword that is still wrong then goes.
    fn leave_out(&mut self, pointer: &str) -> Option<()> {
        if self.document.pointer(pointer)? != &json!({}) {
            return self.blank(pointer);
        }
        let (parent, _) = pointer.rsplit_once('/')?;
        if self.document.pointer(parent)?.is_array() {
            // Put the item back, since it is the whole list that is left out.
            *self.document.pointer_mut(pointer)? =
                self.left_out.remove(pointer).unwrap_or_default();
            return self.remove(parent);
        }
        self.remove(pointer)
    }

    fn blank(&mut self, pointer: &str) -> Option<()> {
        let value = std::mem::replace(self.document.pointer_mut(pointer)?, json!({}));
        self.left_out.entry(pointer.to_owned()).or_insert(value);
        Some(())
    }

    fn remove(&mut self, pointer: &str) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let key = key.replace("~1", "/").replace("~0", "~");
        let value = self.document.pointer_mut(parent)?.as_object_mut()?.remove(&key)?;
        self.left_out.entry(pointer.to_owned()).or_insert(value);
        Some(())
    }

    /// Leaves out the keywords that could not be read in `other`.
    fn follow(&mut self, other: &mut Self) {
        for pointer in Vec::from_iter(other.left_out.keys().cloned()) {
            if other.document.pointer(&pointer).is_some() {
                self.blank(&pointer);
            } else if self.remove(&pointer).is_none()
                && !self.left_out.contains_key(&pointer)
                && let Some(parent) = pointer.strip_suffix("/$ref").filter(|at| !at.is_empty())
                && self.blank(parent).is_some()
            {
                // What stands in place of a broken reference may be just what it was meant to say.
                if let Some(Value::Object(schema)) = other.document.pointer_mut(parent) {
                    schema.extend(other.left_out.remove(&pointer).map(|to| ("$ref".into(), to)));
                }
                other.blank(parent);
            }
        }
    }
}

fn rename(schema: &mut Map<String, Value>, from: &str, to: &str) {
    if let Some(value) = schema.remove(from) {
        schema.insert(to.to_owned(), value);
    }
}

/// Valid copies of both versions, and the changes to what had to be left out of them.
pub(super) fn both(
    documents: [&Value; 2],
    patterns: &mut Patterns,
) -> Option<([Value; 2], Vec<Change>)> {
    let [old, new] = documents.map(|document| Mended::new(document, patterns));
    let (mut old, mut new) = (old?, new?);
    new.follow(&mut old);
    old.follow(&mut new);
    let mut changes = Vec::new();
    for pointer in view::keys([&old.left_out, &new.left_out]) {
        let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
        let operands = [&old, &new].map(|mended| Vec::from_iter(mended.left_out.get(pointer)));
        // A subschema that came or went as a whole has a line of its own.
        let is_in_both =
            [&old, &new].iter().all(|mended| mended.document.pointer(parent).is_some());
        if is_in_both && operands[0] != operands[1] {
            let what = words::describe(&format!("#{pointer}"), &operands);
            let harm = Harm::Possible("it is malformed in one version, so it is not judged".into());
            changes.push(Change { effect: Effect::Changed, what, harm });
        }
    }
    // A reference can have led into something that only the other version had to leave out.
    let [old, new] = [old, new].map(|mended| Mended::new(&mended.document, patterns));
    Some(([old?.document, new?.document], changes))
}
