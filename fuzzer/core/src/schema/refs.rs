//! Resolving `$ref` within one document, and finding references that never end or expand too far.

use std::collections::HashMap;

use oxiri::Iri;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{BY_NAME, Dialect, LITERALS, NodeId, Rule, Schema, SchemaError, SchemaErrorKind};
use crate::{json, limits};

/// The parts of a document that `$id` and `$anchor` give a name to.
pub(super) struct Names<'s> {
    document: &'s Value,
    /// Pointers by URI. An anchor is its resource's URI, `#` and its name.
    places: HashMap<String, String>,
    /// Whether draft-04's `id` names a subschema, as it may in a document that names no later dialect.
    reads_plain_id: bool,
    /// The pointer and URI of each resource, outermost first.
    resources: Vec<(String, String)>,
    /// The pointers that carry each `$dynamicAnchor`, and under "" those with a `$recursiveAnchor`.
    dynamic: HashMap<&'s str, Vec<String>>,
}

/// A subschema and the pointer to it.
type Target<'s> = (String, &'s Value);

const BASE: &str = "json-schema:///";

impl<'s> Names<'s> {
    pub(super) fn of(document: &'s Value) -> Self {
        let mut names = Self {
            document,
            places: HashMap::new(),
            reads_plain_id: Dialect::Draft4.within(document) == Dialect::Draft4,
            resources: Vec::new(),
            dynamic: HashMap::new(),
        };
        names.add_resource("", BASE);
        names.scan(document, "", BASE, Dialect::assumed(document));
        names
    }

    fn add_resource(&mut self, pointer: &str, uri: &str) {
        self.places.insert(uri.to_owned(), pointer.to_owned());
        self.resources.push((pointer.to_owned(), uri.to_owned()));
    }

    fn scan(&mut self, value: &'s Value, pointer: &str, base: &str, outer: Dialect) {
        let dialect = outer.within(value);
        let base = self.add_names(value, pointer, base, dialect);
        let mut enter = |parent: &str, step: &str, child: &'s Value| {
            if child.is_object() || child.is_array() {
                self.scan(child, &json::pointer(parent, step), &base, dialect);
            }
        };
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            enter(pointer, &index.to_string(), item);
        }
        for (key, child) in value.as_object().into_iter().flatten() {
            if BY_NAME.contains(&key.as_str()) {
                let parent = json::pointer(pointer, key);
                for (name, schema) in child.as_object().into_iter().flatten() {
                    enter(&parent, name, schema);
                }
            } else if !LITERALS.contains(&key.as_str()) {
                enter(pointer, key, child);
            }
        }
    }

    /// Records the names that a subschema gives itself, and returns the base of the references in it.
    fn add_names(
        &mut self,
        schema: &'s Value,
        pointer: &str,
        base: &str,
        dialect: Dialect,
    ) -> String {
        let mut base = base.to_owned();
        let (uri, id_anchor) = split_fragment(dialect.id(schema).unwrap_or_default());
        if !uri.is_empty()
            && let Some(uri) = resolve(&base, uri)
        {
            self.add_resource(pointer, &uri);
            base = uri;
        }
        let dynamic_anchor = schema["$dynamicAnchor"].as_str();
        let anchors = [Some(id_anchor), schema["$anchor"].as_str(), dynamic_anchor];
        for anchor in anchors.into_iter().flatten().filter(|anchor| !anchor.is_empty()) {
            self.places.insert(format!("{base}#{anchor}"), pointer.to_owned());
        }
        if self.reads_plain_id
            && let Some(id) = Dialect::Draft4.id(schema)
        {
            self.add_alias(id, pointer, &base);
        }
        let is_recursive =
            schema["$recursiveAnchor"] == true && self.resource_of(pointer).0 == pointer;
        for anchor in dynamic_anchor.into_iter().chain(is_recursive.then_some("")) {
            self.dynamic.entry(anchor).or_default().push(pointer.to_owned());
        }
        base
    }

    /// Records a draft-04 `id` in a document that names no dialect. Any other name wins over it, and it
    /// changes no base URI, so a reference that resolves without it keeps its target.
    fn add_alias(&mut self, id: &str, pointer: &str, base: &str) {
        let name = match split_fragment(id) {
            (uri, "") => resolve(base, uri),
            ("", anchor) => Some(format!("{base}#{anchor}")),
            _ => None,
        };
        if let Some(name) = name {
            self.places.entry(name).or_insert_with(|| pointer.to_owned());
        }
    }

    /// The pointer and the URI of the innermost resource around `pointer`.
    fn resource_of(&self, pointer: &str) -> &(String, String) {
        let encloses = |(outer, _): &&(String, String)| {
            pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.resources.iter().rfind(encloses).unwrap_or(&self.resources[0])
    }

    /// What the reference under `keyword`, in the subschema at `from`, can stand for.
    ///
    /// A dynamic one leads to the outermost resource on the way that has its anchor. That is known
    /// here only if the root has it. Otherwise all that have it are returned, the plain target first.
    pub(super) fn targets(
        &self,
        from: &str,
        keyword: &str,
        reference: &str,
    ) -> Result<Vec<Target<'s>>, SchemaErrorKind> {
        let plain = self.target(from, reference)?;
        let anchor = split_fragment(reference).1;
        let is_dynamic = keyword == if anchor.is_empty() { "$recursiveRef" } else { "$dynamicRef" };
        let holders = self.dynamic.get(anchor).filter(|all| is_dynamic && all.contains(&plain.0));
        let Some(holders) = holders else { return Ok(vec![plain]) };
        let mut pointers: Vec<_> = holders.iter().collect();
        if let Some(in_root) = holders.iter().find(|holder| self.resource_of(holder).0.is_empty()) {
            pointers = vec![in_root];
        }
        pointers.sort_by_key(|pointer| **pointer != plain.0);
        pointers.into_iter().map(|pointer| self.schema_at(pointer.clone())).collect()
    }

    fn target(&self, from: &str, reference: &str) -> Result<Target<'s>, SchemaErrorKind> {
        let (_, base) = self.resource_of(from);
        let (uri, fragment) = split_fragment(reference);
        let uri = resolve(base, uri).ok_or(SchemaErrorKind::RemoteRef)?;
        let resource = self.places.get(&uri).ok_or(SchemaErrorKind::RemoteRef)?;
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let pointer = if fragment.is_empty() || fragment.starts_with('/') {
            format!("{resource}{fragment}")
        } else {
            self.places
                .get(&format!("{uri}#{fragment}"))
                .or_else(|| {
                    self.places.get(&format!("{}#{fragment}", self.resource_of(resource).1))
                })
                .ok_or(SchemaErrorKind::DanglingRef)?
                .clone()
        };
        self.schema_at(pointer)
    }

    fn schema_at(&self, pointer: String) -> Result<Target<'s>, SchemaErrorKind> {
        let target = self
            .document
            .pointer(&pointer)
            .filter(|target| target.is_object() || target.is_boolean());
        Ok((pointer, target.ok_or(SchemaErrorKind::DanglingRef)?))
    }
}

fn split_fragment(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

fn resolve(base: &str, reference: &str) -> Option<String> {
    if reference.is_empty() {
        return Some(base.to_owned());
    }
    Some(Iri::parse(base).ok()?.resolve(reference).ok()?.into_inner())
}

/// How many subschemas a node applies to one value, with every `$ref` followed.
#[derive(Clone, Copy)]
enum Expansion {
    Unknown,
    InProgress,
    Known(usize),
}

impl Schema<'_> {
    /// Refuses references that loop without entering a value, on which validators never return.
    /// Those that apply too many subschemas to one value become [`Rule::Unexplored`].
    pub(super) fn bound_references(&mut self, first: NodeId) -> Result<(), SchemaError> {
        let limit = limits::REF_EXPANSION.max(2 * self.nodes.len());
        let mut sizes = vec![Expansion::Unknown; self.nodes.len()];
        for node in first..self.nodes.len() {
            self.expansion_size(node, &mut sizes, 0)?;
        }
        for keyword in self.nodes[first..].iter_mut().flat_map(|node| &mut node.keywords) {
            let is_too_large =
                |node: &NodeId| matches!(sizes[*node], Expansion::Known(size) if size > limit);
            if let Rule::Ref(target) = &keyword.rule
                && keyword.other_targets.iter().chain([target]).any(is_too_large)
            {
                keyword.rule = Rule::Unexplored;
            }
        }
        Ok(())
    }

    fn expansion_size(
        &self,
        node: NodeId,
        sizes: &mut [Expansion],
        depth: usize,
    ) -> Result<usize, SchemaError> {
        let pointer = &self.nodes[node].pointer;
        match sizes[node] {
            Expansion::Known(size) => return Ok(size),
            Expansion::InProgress => {
                return Err(SchemaError::new(
                    SchemaErrorKind::Invalid,
                    pointer,
                    "a `$ref` cycle leads back here without entering a value",
                ));
            }
            Expansion::Unknown if depth > limits::SCHEMA_DEPTH => {
                return Err(SchemaError::too_deep(pointer));
            }
            Expansion::Unknown => sizes[node] = Expansion::InProgress,
        }
        let mut size: usize = 1;
        for keyword in &self.nodes[node].keywords {
            for target in keyword.rule.in_place().iter().chain(&keyword.other_targets) {
                size = size.saturating_add(self.expansion_size(*target, sizes, depth + 1)?);
            }
        }
        sizes[node] = Expansion::Known(size);
        Ok(size)
    }
}
