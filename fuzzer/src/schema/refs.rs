//! Resolving `$ref` within one document, and finding references that never end or expand too far.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Flaw, FlawKind, NodeId, Rule, Schema};
use crate::{json, limits};

/// The parts of a document that `$id` and `$anchor` give a name to.
pub(super) struct Names<'s> {
    document: &'s Value,
    /// Pointers by URI. An anchor is its resource's URI, `#` and its name.
    places: HashMap<String, String>,
    /// The pointer and URI of each resource, outermost first.
    resources: Vec<(String, String)>,
}

impl<'s> Names<'s> {
    pub(super) fn of(document: &'s Value) -> Self {
        const BASE: &str = "json-schema:///";
        let mut names = Self { document, places: HashMap::new(), resources: Vec::new() };
        names.add_resource("", BASE);
        names.scan(document, &mut String::new(), BASE);
        names
    }

    fn add_resource(&mut self, pointer: &str, uri: &str) {
        self.places.insert(uri.to_owned(), pointer.to_owned());
        self.resources.push((pointer.to_owned(), uri.to_owned()));
    }

    fn scan(&mut self, value: &Value, pointer: &mut String, base: &str) {
        let mut base = base.to_owned();
        if let Some((uri, anchor)) = value["$id"].as_str().map(split_fragment) {
            if let Some(uri) = resolve(&base, uri).filter(|_| !uri.is_empty()) {
                self.add_resource(pointer, &uri);
                base = uri;
            }
            if !anchor.is_empty() {
                self.places.insert(format!("{base}#{anchor}"), pointer.clone());
            }
        }
        for anchor in ["$anchor", "$dynamicAnchor"].iter().filter_map(|key| value[key].as_str()) {
            self.places.insert(format!("{base}#{anchor}"), pointer.clone());
        }
        let length = pointer.len();
        let mut enter = |step: &str, child: &Value| {
            if child.is_object() || child.is_array() {
                *pointer += &json::pointer("", step);
                self.scan(child, pointer, &base);
                pointer.truncate(length);
            }
        };
        match value {
            Value::Object(members) => members.iter().for_each(|(key, child)| enter(key, child)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, child)| enter(&index.to_string(), child))
            }
            _ => {}
        }
    }

    /// The pointer and the value that `reference`, written in the subschema at `from`, stands for.
    pub(super) fn target(
        &self,
        from: &str,
        reference: &str,
    ) -> Result<(String, &'s Value), FlawKind> {
        let encloses = |pointer: &str| {
            from.strip_prefix(pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let base = self
            .resources
            .iter()
            .rfind(|(pointer, _)| encloses(pointer))
            .map_or("", |(_, uri)| uri);
        let (uri, fragment) = split_fragment(reference);
        let uri = resolve(base, uri).ok_or(FlawKind::RemoteRef)?;
        let resource = self.places.get(&uri).ok_or(FlawKind::RemoteRef)?;
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let pointer = if fragment.is_empty() || fragment.starts_with('/') {
            format!("{resource}{fragment}")
        } else {
            self.places.get(&format!("{uri}#{fragment}")).ok_or(FlawKind::DanglingRef)?.clone()
        };
        let target = self
            .document
            .pointer(&pointer)
            .filter(|target| target.is_object() || target.is_boolean());
        Ok((pointer, target.ok_or(FlawKind::DanglingRef)?))
    }
}

fn split_fragment(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

fn resolve(base: &str, reference: &str) -> Option<String> {
    if reference.is_empty() {
        return Some(base.to_owned());
    }
    let base = jsonschema::uri::from_str(base).ok()?;
    Some(jsonschema::uri::resolve_against(&base.borrow(), reference).ok()?.to_string())
}

#[derive(Clone, Copy)]
enum Weight {
    Unknown,
    Weighing,
    Known(usize),
}

impl Schema<'_> {
    /// Refuses references that loop without entering a value, on which validators never return.
    /// Those that apply too many subschemas to one value become [`Rule::Unexplored`].
    pub(super) fn bound_references(&mut self, first: NodeId) -> Result<(), Flaw> {
        let limit = limits::REF_EXPANSION.max(2 * self.nodes.len());
        let mut weights = vec![Weight::Unknown; self.nodes.len()];
        for node in first..self.nodes.len() {
            self.weigh(node, &mut weights, 0)?;
        }
        for keyword in self.nodes[first..].iter_mut().flat_map(|node| &mut node.keywords) {
            if matches!(keyword.rule, Rule::Ref(target) if matches!(weights[target], Weight::Known(weight) if weight > limit))
            {
                keyword.rule = Rule::Unexplored;
            }
        }
        Ok(())
    }

    fn weigh(&self, node: NodeId, weights: &mut [Weight], depth: usize) -> Result<usize, Flaw> {
        let pointer = &self.nodes[node].pointer;
        match weights[node] {
            Weight::Known(weight) => return Ok(weight),
            Weight::Weighing => {
                return Err(Flaw::new(
                    FlawKind::Invalid,
                    pointer,
                    "a `$ref` cycle leads back here without entering a value",
                ));
            }
            Weight::Unknown if depth > limits::SCHEMA_DEPTH => return Err(Flaw::too_deep(pointer)),
            Weight::Unknown => weights[node] = Weight::Weighing,
        }
        let mut weight: usize = 1;
        for target in self.nodes[node].rules().flat_map(Rule::in_place) {
            weight = weight.saturating_add(self.weigh(target, weights, depth + 1)?);
        }
        weights[node] = Weight::Known(weight);
        Ok(weight)
    }
}
