//! Turns a schema document into nodes and rules, smoothing over the dialects.

use std::sync::Arc;

use serde_json::{Map, Value};
use std::collections::HashMap;

use super::form::{self, Scrutiny};
use super::refs::Names;
use super::{
    Bound, Dialect, Items, Keyword, Measure, Members, Node, NodeId, Rule, Schema, SchemaError,
    SchemaErrorKind, Side, Types,
};
use crate::number::Number;
use crate::pattern::{Pattern, Patterns};
use crate::{json, limits, text};

impl<'s> Schema<'s> {
    /// Adds the subschemas that `document` can reach, and returns its root.
    pub fn add(
        &mut self,
        document: &'s Value,
        patterns: &mut Patterns,
    ) -> Result<NodeId, SchemaError> {
        let dialect = Dialect::assumed(document).within(document);
        form::check(document, "", dialect, Scrutiny::Whole)?;
        let mut compiler = Compiler {
            schema: self,
            patterns,
            document,
            root_dialect: dialect,
            dialect,
            names: None,
            ids: HashMap::new(),
            depth: 0,
        };
        let root = compiler.node(String::new(), document)?;
        self.bound_references(root)?;
        Ok(root)
    }
}

struct Compiler<'c, 's> {
    schema: &'c mut Schema<'s>,
    patterns: &'c mut Patterns,
    document: &'s Value,
    root_dialect: Dialect,
    /// Of the subschema being compiled, which can have a `$schema` of its own.
    dialect: Dialect,
    names: Option<Names<'s>>,
    /// Nodes by the address of their JSON, so that each `$ref` to it finds the same one.
    ids: HashMap<*const Value, NodeId>,
    depth: usize,
}

/// The subschema being compiled.
struct Source<'s> {
    pointer: String,
    map: &'s Map<String, Value>,
    keywords: Vec<Keyword<'s>>,
}

impl<'s> Source<'s> {
    fn add(&mut self, name: &'static str, rule: Rule<'s>) {
        self.keywords.push(Keyword::new(name, rule));
    }

    fn list(&self, name: &str) -> &'s [Value] {
        self.map.get(name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = (&'s String, &'s Value)> + use<'s> {
        self.map.get(name).and_then(Value::as_object).into_iter().flatten()
    }

    fn number(&self, name: &str) -> Option<Number> {
        self.map.get(name).and_then(Number::of)
    }
}

const BOUNDS: [(&str, Measure, Side); 10] = [
    ("minimum", Measure::Value, Side::Min),
    ("exclusiveMinimum", Measure::Value, Side::Min),
    ("maximum", Measure::Value, Side::Max),
    ("exclusiveMaximum", Measure::Value, Side::Max),
    ("minLength", Measure::Length, Side::Min),
    ("maxLength", Measure::Length, Side::Max),
    ("minItems", Measure::Items, Side::Min),
    ("maxItems", Measure::Items, Side::Max),
    ("minProperties", Measure::Properties, Side::Min),
    ("maxProperties", Measure::Properties, Side::Max),
];

/// The type that a string here is meant to hold. With `"type": ["string", "integer"]`, a server nearly
/// always expects `"5"`, and not any word.
fn type_in_string(schema: &Value) -> Option<Types> {
    let branches =
        ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let mut types = Types::NONE;
    for listed in branches.chain([schema]).map(|schema| &schema["type"]) {
        let names = listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice);
        types = names
            .iter()
            .filter_map(Value::as_str)
            .fold(types, |types, name| types.or(Types::named(name)));
    }
    let is_any_value = types.meets(Types::OBJECT) && types.meets(Types::ARRAY);
    [Types::NUMBER, Types::BOOLEAN]
        .into_iter()
        .find(|other| types.meets(Types::STRING) && types.meets(*other) && !is_any_value)
}

impl<'s> Compiler<'_, 's> {
    fn node(&mut self, pointer: String, value: &'s Value) -> Result<NodeId, SchemaError> {
        let id = self.schema.nodes.len();
        let known = *self.ids.entry(value).or_insert(id);
        if known != id {
            return Ok(known);
        }
        if self.depth > limits::SCHEMA_DEPTH {
            return Err(SchemaError::too_deep(&pointer));
        }
        let outer = self.dialect;
        self.dialect = outer.within(value);
        let examples = value["examples"].as_array().into_iter().flatten();
        self.schema.nodes.push(Node {
            pointer: String::new(),
            source: value,
            keywords: Vec::new(),
            format: value["format"].as_str().or(value["contentEncoding"].as_str()),
            samples: examples.chain(value.get("example")).chain(value.get("default")).collect(),
            nullable: value["nullable"] == true,
            type_in_string: type_in_string(value),
            dialect: self.dialect.min(self.root_dialect),
        });
        let (pointer, keywords) = match value {
            Value::Object(map) => {
                let mut source = Source { pointer, map, keywords: Vec::new() };
                self.depth += 1;
                self.scalar_rules(&mut source)?;
                self.object_rules(&mut source)?;
                self.array_rules(&mut source)?;
                self.in_place_rules(&mut source)?;
                self.depth -= 1;
                for keyword in &mut source.keywords {
                    keyword.disputed =
                        keyword.name == "discriminator" || self.is_disputed(keyword.name, map);
                }
                (source.pointer, source.keywords)
            }
            Value::Bool(false) => (pointer, vec![Keyword::new("", Rule::Never)]),
            _ => (pointer, Vec::new()),
        };
        self.dialect = outer;
        self.schema.nodes[id].pointer = pointer;
        self.schema.nodes[id].keywords = keywords;
        Ok(id)
    }

    /// Some validators heed a subschema's own `$schema`, and others keep to the root's.
    fn is_disputed(&self, name: &str, map: &Map<String, Value>) -> bool {
        self.root_dialect.ignores(name, map) || self.dialect.ignores(name, map)
    }

    fn child(&mut self, source: &Source<'s>, name: &str) -> Result<Option<NodeId>, SchemaError> {
        source
            .map
            .get(name)
            .map(|value| self.node(json::pointer(&source.pointer, name), value))
            .transpose()
    }

    fn entry(
        &mut self,
        source: &Source<'s>,
        name: &str,
        key: &str,
        value: &'s Value,
    ) -> Result<NodeId, SchemaError> {
        self.node(json::pointer(&json::pointer(&source.pointer, name), key), value)
    }

    fn children(&mut self, source: &Source<'s>, name: &str) -> Result<Vec<NodeId>, SchemaError> {
        let items = source.list(name).iter().enumerate();
        items.map(|(index, value)| self.entry(source, name, &index.to_string(), value)).collect()
    }

    fn pattern(
        &mut self,
        source: &Source<'s>,
        name: &str,
        text: &str,
    ) -> Result<Arc<Pattern>, SchemaError> {
        self.patterns.get(text).map_err(|cause| {
            let message =
                format!("`{}` is not a regular expression: {cause}", text::excerpt(text, 100));
            SchemaError::new(
                SchemaErrorKind::Invalid,
                &json::pointer(&source.pointer, name),
                &message,
            )
        })
    }

    fn scalar_rules(&mut self, source: &mut Source<'s>) -> Result<(), SchemaError> {
        let map = source.map;
        if let Some(declared) = map.get("type") {
            let names = source.list("type").iter().chain([declared]).filter_map(Value::as_str);
            source.add("type", Rule::Type(names.map(Types::named).fold(Types::NONE, Types::or)));
        }
        if let Some(Value::Array(members)) = map.get("enum") {
            source.add("enum", Rule::Among(members));
        }
        if let Some(only) = map.get("const") {
            source.add("const", Rule::Among(std::slice::from_ref(only)));
        }
        for (name, measure, side) in BOUNDS {
            if let Some(limit) = source.number(name) {
                // Draft 4 spells an exclusive bound as a flag beside the inclusive one.
                let flag = if side == Side::Min { "exclusiveMinimum" } else { "exclusiveMaximum" };
                let exclusive = name == flag
                    || measure == Measure::Value && map.get(flag) == Some(&Value::Bool(true));
                source.add(name, Rule::Bound(Bound { measure, side, limit, exclusive }));
            }
        }
        if let Some(step) = source.number("multipleOf") {
            source.add("multipleOf", Rule::MultipleOf(step));
        }
        if let Some(Value::String(text)) = map.get("pattern") {
            let pattern = self.pattern(source, "pattern", text)?;
            source.add("pattern", Rule::Pattern(pattern));
        }
        Ok(())
    }

    fn object_rules(&mut self, source: &mut Source<'s>) -> Result<(), SchemaError> {
        for name in source.list("required").iter().filter_map(Value::as_str) {
            source.add("required", Rule::Required(name));
        }
        let mut members = Members::default();
        members.additional = self.child(source, "additionalProperties")?;
        for (name, value) in source.entries("properties") {
            members.declare(name, self.entry(source, "properties", name, value)?);
        }
        for (text, value) in source.entries("patternProperties") {
            let pattern = self.pattern(source, "patternProperties", text)?;
            members
                .patterned
                .push((pattern, self.entry(source, "patternProperties", text, value)?));
        }
        let mut names = ["properties", "patternProperties", "additionalProperties"].into_iter();
        if let Some(name) = names.find(|name| source.map.contains_key(*name)) {
            source.add(name, Rule::Members(members));
        }
        if let Some(names) = self.child(source, "propertyNames")? {
            source.add("propertyNames", Rule::Names(names));
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (trigger, dependency) in source.entries(keyword) {
                if let Value::Array(names) = dependency {
                    names
                        .iter()
                        .filter_map(Value::as_str)
                        .for_each(|name| source.add(keyword, Rule::Needs { trigger, name }));
                } else {
                    let then = self.entry(source, keyword, trigger, dependency)?;
                    source.add(keyword, Rule::When { trigger, then });
                }
            }
        }
        if let Some(rest) = self.child(source, "unevaluatedProperties")? {
            source.add("unevaluatedProperties", Rule::UnevaluatedMembers(rest));
        }
        Ok(())
    }

    fn array_rules(&mut self, source: &mut Source<'s>) -> Result<(), SchemaError> {
        let mut prefix = self.children(source, "prefixItems")?;
        if !prefix.is_empty() && self.is_disputed("prefixItems", source.map) {
            source.add(
                "prefixItems",
                Rule::Items(Items { prefix: std::mem::take(&mut prefix), rest: None }),
            );
        }
        let items = match source.map.get("items") {
            Some(Value::Array(_)) => Items {
                prefix: self.children(source, "items")?,
                rest: self.child(source, "additionalItems")?,
            },
            _ => Items { prefix, rest: self.child(source, "items")? },
        };
        if !items.prefix.is_empty() || items.rest.is_some() {
            source.add(
                if source.map.contains_key("items") { "items" } else { "prefixItems" },
                Rule::Items(items),
            );
        }
        if let Some(node) = self.child(source, "contains")? {
            let counted = |side, limit| Rule::Contains {
                node,
                count: Bound { limit, ..Bound::size(Measure::Items, side, 0) },
            };
            let least = source.number("minContains");
            if least.is_none() || self.is_disputed("minContains", source.map) {
                source.add("contains", counted(Side::Min, Number::Whole(1)));
            }
            least
                .into_iter()
                .for_each(|limit| source.add("minContains", counted(Side::Min, limit)));
            source
                .number("maxContains")
                .into_iter()
                .for_each(|limit| source.add("maxContains", counted(Side::Max, limit)));
        }
        if source.map.get("uniqueItems") == Some(&Value::Bool(true)) {
            source.add("uniqueItems", Rule::Unique);
        }
        if let Some(rest) = self.child(source, "unevaluatedItems")? {
            source.add("unevaluatedItems", Rule::UnevaluatedItems(rest));
        }
        Ok(())
    }

    fn in_place_rules(&mut self, source: &mut Source<'s>) -> Result<(), SchemaError> {
        for name in ["$ref", "$dynamicRef", "$recursiveRef"] {
            if let Some(Value::String(reference)) = source.map.get(name) {
                let mut targets = self.follow(&source.pointer, name, reference)?;
                let keyword = Keyword::new(name, Rule::Ref(targets.remove(0)));
                source.keywords.push(Keyword { other_targets: targets, ..keyword });
            }
        }
        for node in self.children(source, "allOf")? {
            source.add("allOf", Rule::All(node));
        }
        for (name, exclusive) in [("anyOf", false), ("oneOf", true)] {
            if source.map.contains_key(name) {
                let branches = self.children(source, name)?;
                source.add(name, Rule::Union { branches, exclusive });
            }
        }
        // JSON Schema ignores it, but a server that dispatches on the tag cannot do without.
        if let Some(tag) =
            source.map.get("discriminator").and_then(|about| about["propertyName"].as_str())
        {
            source.add("discriminator", Rule::Required(tag));
        }
        if let Some(node) = self.child(source, "not")? {
            source.add("not", Rule::Not(node));
        }
        if let Some(test) = self.child(source, "if")? {
            let (then, otherwise) = (self.child(source, "then")?, self.child(source, "else")?);
            source.add("if", Rule::If { test, then, otherwise });
        }
        Ok(())
    }

    /// The subschemas to which a reference can lead. Only a dynamic one has more than one.
    fn follow(
        &mut self,
        from: &str,
        name: &str,
        reference: &str,
    ) -> Result<Vec<NodeId>, SchemaError> {
        let names = self.names.get_or_insert_with(|| Names::of(self.document));
        let targets = names.targets(from, name, reference).map_err(|kind| {
            let cause = match kind {
                SchemaErrorKind::RemoteRef => {
                    "is outside this schema, and remote references are never fetched"
                }
                _ => "points at no schema",
            };
            SchemaError::new(
                kind,
                &json::pointer(from, name),
                &format!("the reference `{reference}` {cause}"),
            )
        })?;
        targets.into_iter().map(|(pointer, target)| self.referred_node(pointer, target)).collect()
    }

    fn referred_node(&mut self, pointer: String, target: &'s Value) -> Result<NodeId, SchemaError> {
        if let Some(known) = self.ids.get(&std::ptr::from_ref(target)) {
            return Ok(*known);
        }
        let outer =
            std::mem::replace(&mut self.dialect, self.root_dialect.at(self.document, &pointer));
        form::check(target, &pointer, self.dialect, Scrutiny::Rules)?;
        let node = self.node(pointer, target);
        self.dialect = outer;
        node
    }
}
