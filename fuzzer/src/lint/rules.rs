//! The lints that look inside a valid schema.

use serde_json::Value;

use super::{Lint, shown};
use crate::budget::NoValue;
use crate::cases::known;
use crate::schema::{Dialect, Loaded, Measure, Node, NodeId, Rule, Schema, Side, Types};
use crate::solve::{Fact, Hint, Solver};
use crate::{format, json};

struct Linter<'a, R> {
    schema: &'a Schema<'a>,
    solver: Solver<'a>,
    report: &'a mut R,
}

pub(super) fn check(loaded: &Loaded<'_>, report: &mut impl FnMut(Lint, &str, String)) {
    let schema = &loaded.schema;
    let mut linter = Linter { schema, solver: Solver::new(schema), report };
    // The subschemas of a whole value, such as a property's, and not those under `allOf` or in a union.
    let mut values = vec![loaded.root];
    for rule in schema.nodes.iter().flat_map(Node::rules) {
        match rule {
            Rule::Members(members) => {
                let patterned = members.patterned.iter().map(|(_, node)| node);
                values.extend(members.named.values().chain(patterned).chain(&members.additional));
            }
            Rule::Items(items) => values.extend(items.prefix.iter().chain(&items.rest)),
            _ => {}
        }
    }
    linter.root(loaded.root);
    linter.readings(loaded.root);
    linter.unsatisfiable(&values);
    for header in crate::headers::invalid_headers(loaded) {
        (linter.report)(Lint::InvalidHeader, &header.pointer, header.message);
    }
    values.iter().for_each(|value| linter.value(*value));
    (0..schema.nodes.len()).for_each(|node| linter.own_values(node));
}

impl<R: FnMut(Lint, &str, String)> Linter<'_, R> {
    fn root(&mut self, root: NodeId) {
        let source = self.schema.nodes[root].source;
        if source["type"] != "object" {
            let pointer = if source.get("type").is_some() { "/type" } else { "" };
            (self.report)(
                Lint::RootNotObject,
                pointer,
                "MCP demands that the root is an object schema".into(),
            );
        }
        for name in
            ["allOf", "anyOf", "oneOf"].into_iter().filter(|name| source.get(name).is_some())
        {
            let message = format!("several model APIs refuse a tool with `{name}` at its root");
            (self.report)(Lint::RootCombinator, &json::pointer("", name), message);
        }
    }

    /// Reports the syntax that we read as its author meant it, and that other validators may not.
    fn readings(&mut self, root: NodeId) {
        if Dialect::assumed(self.schema.nodes[root].source) == Dialect::Draft7 {
            let message = "`items` is an array, which MCP's default dialect refuses, so the schema is read as draft-07";
            (self.report)(Lint::AssumedDialect, "", message.into());
        }
        for node in &self.schema.nodes {
            if let Some(name) = node
                .source
                .get("$schema")
                .filter(|name| name.as_str().and_then(Dialect::named).is_none())
            {
                let message = format!(
                    "the dialect {} is not known, so it is read as if none were named",
                    shown(name)
                );
                (self.report)(
                    Lint::UnknownDialect,
                    &json::pointer(&node.pointer, "$schema"),
                    message,
                );
            }
            for rule in node.rules() {
                if let Rule::Pattern(pattern) = rule
                    && let Some(syntax) = pattern.foreign
                {
                    let message = format!(
                        "`{syntax}` is not JSON Schema's syntax, so clients may refuse or misread the pattern"
                    );
                    (self.report)(
                        Lint::ForeignPattern,
                        &json::pointer(&node.pointer, "pattern"),
                        message,
                    );
                }
            }
        }
    }

    /// Reports the innermost ones, since they are the cause of those around them.
    fn unsatisfiable(&mut self, values: &[NodeId]) {
        let is_empty = |node: &&NodeId| {
            self.solver.solve(&[Fact::Passes(**node)], Hint::default()) == Err(NoValue::Impossible)
        };
        let unmeant =
            |node: &&Node<'_>| node.source != false && node.source["not"] != serde_json::json!({});
        let empty: Vec<_> = values
            .iter()
            .filter(is_empty)
            .map(|node| &self.schema.nodes[*node])
            .filter(unmeant)
            .collect();
        for node in &empty {
            if !empty.iter().any(|inner| inner.pointer.starts_with(&format!("{}/", node.pointer))) {
                (self.report)(
                    Lint::Unsatisfiable,
                    &node.pointer,
                    "no value passes this schema".into(),
                );
            }
        }
    }

    /// The lints for which any subschema that applies to the value can supply what is missing.
    fn value(&mut self, value: NodeId) {
        let scope = self.schema.in_place(value, |rule| !matches!(rule, Rule::Not(_)));
        let nodes = || scope.iter().map(|node| &self.schema.nodes[*node]);
        let rules = || nodes().flat_map(Node::rules);
        let is_listed = rules().any(|rule| matches!(rule, Rule::Among(_)));
        for node in nodes() {
            for name in node.required() {
                let declares = |members: &crate::schema::Members<'_>| {
                    members.named.contains_key(name)
                        || members
                            .patterned
                            .iter()
                            .any(|(pattern, _)| pattern.matches(name) != Some(false))
                };
                if !nodes().filter_map(Node::members).any(declares) {
                    let message = format!(
                        "`{name}` is required but not declared, so callers cannot know its type"
                    );
                    (self.report)(
                        Lint::UndeclaredRequired,
                        &json::pointer(&node.pointer, "required"),
                        message,
                    );
                }
            }
            let has_maximum = || {
                rules().any(|rule| matches!(rule, Rule::Bound(bound) if (bound.measure, bound.side) == (Measure::Value, Side::Max)))
            };
            // No caller gets past 64 bits by accident.
            let largest = node
                .format
                .and_then(format::largest_integer)
                .filter(|largest| *largest <= u32::MAX.into());
            if let Some(largest) = largest
                && node.types().meets(Types::NUMBER)
                && !is_listed
                && !has_maximum()
            {
                let message = format!(
                    "the schema allows values above {largest}, which `{}` cannot hold",
                    node.format.unwrap_or_default()
                );
                (self.report)(Lint::UnboundedInteger, &node.pointer, message);
            }
            let describes_items = |node: &Node<'_>| {
                ["items", "prefixItems", "unevaluatedItems"]
                    .iter()
                    .any(|key| node.source.get(key).is_some())
            };
            if node.types().and(Types::NULL.complement()) == Types::ARRAY
                && !is_listed
                && !nodes().any(describes_items)
            {
                (self.report)(
                    Lint::ArrayWithoutItems,
                    &node.pointer,
                    "several model APIs refuse an array without `items`".into(),
                );
            }
        }
    }

    /// Checks the values that a subschema itself names, such as its `default`.
    fn own_values(&mut self, id: NodeId) {
        let node = &self.schema.nodes[id];
        let is_refused = |value: &Value| {
            self.solver
                .budget
                .attempt(|| Fact::Fails(id).holds(self.solver.checker(), value).then_some(()))
                .is_ok()
        };
        let single = |name: &str| {
            node.source.get(name).map(|value| (json::pointer(&node.pointer, name), value))
        };
        let listed = |name: &'static str| {
            let items = node.source[name].as_array().into_iter().flatten().enumerate();
            items.map(move |(index, value)| (format!("{}/{name}/{index}", node.pointer), value))
        };
        let defaults =
            single("default").into_iter().map(|found| (Lint::InvalidDefault, "the default", found));
        let examples = single("example")
            .into_iter()
            .chain(listed("examples"))
            .map(|found| (Lint::InvalidExample, "the example", found));
        let members =
            listed("enum").map(|found| (Lint::InvalidEnumMember, "the enum member", found));
        for (lint, what, (pointer, value)) in defaults.chain(examples).chain(members) {
            if is_refused(value) {
                let rule = known::broken_rule(&self.solver, id, value).unwrap_or_default();
                (self.report)(
                    lint,
                    &pointer,
                    format!("{what} {} breaks its own schema{rule}", shown(value)),
                );
            }
        }
        let allows_null =
            || Fact::Passes(id).holds(self.solver.checker(), &Value::Null).then_some(());
        if node.nullable && self.solver.budget.attempt(allows_null).is_err() {
            let message = "`nullable` is not JSON Schema, so validators disagree on null".into();
            (self.report)(Lint::Nullable, &json::pointer(&node.pointer, "nullable"), message);
        }
    }
}
