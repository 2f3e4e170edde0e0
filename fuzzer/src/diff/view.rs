//! What a schema says about one value, gathered through `$ref`, `allOf` and "or null",
//! so that moving a rule between those is no change.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::cases::name;
use crate::json;
use crate::schema::{NodeId, Rule, RuleId, Schema, Types};
use crate::solve::PathStep;

pub(super) const WORDING: [&str; 3] = ["description", "title", "$comment"];
/// The key of the rule of the schema `false`.
pub(super) const NEVER: &str = "false";
const ANNOTATIONS: [&str; 7] =
    ["default", "examples", "example", "format", "nullable", "deprecated", "x-mcp-header"];

/// Which properties or items of the value a subschema applies to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Selector<'s> {
    Property(&'s str),
    Patterned(String),
    OtherProperties,
    Item(usize),
    OtherItems,
}

#[derive(Default)]
pub(super) struct View<'s> {
    /// The subschemas that it was gathered from.
    pub(super) gathered: Vec<NodeId>,
    pub(super) types: Option<Types>,
    /// Each rule by its name, with its operand.
    pub(super) rules: BTreeMap<String, Vec<(RuleId, Value)>>,
    pub(super) notes: BTreeMap<&'static str, Vec<&'s Value>>,
    pub(super) parts: BTreeMap<Selector<'s>, Vec<NodeId>>,
    pub(super) branches: BTreeMap<String, NodeId>,
}

impl<'s> View<'s> {
    pub(super) fn of(schema: &Schema<'s>, nodes: &[NodeId]) -> Self {
        let mut view = Self::default();
        let types =
            nodes.iter().fold(Types::ALL, |types, node| types.and(view.gather(schema, *node)));
        view.types = Some(types).filter(|types| *types != Types::ALL);
        view
    }

    /// Returns the types that the node declares.
    fn gather(&mut self, schema: &Schema<'s>, id: NodeId) -> Types {
        self.gathered.push(id);
        let source = schema.nodes[id].source;
        for key in WORDING.into_iter().chain(ANNOTATIONS) {
            source.get(key).inspect(|note| self.notes.entry(key).or_default().push(note));
        }
        let mut types = Types::ALL;
        for (rule, keyword) in schema.rules_of(id) {
            let mut part = |part, node| self.parts.entry(part).or_default().push(node);
            let (key, operand) = match &keyword.rule {
                Rule::Type(declared) => {
                    types = types.and(*declared);
                    continue;
                }
                Rule::Ref(node) | Rule::All(node) => {
                    types = types.and(self.gather(schema, *node));
                    continue;
                }
                Rule::Union { branches, .. } => {
                    types = types.and(self.gather_union(schema, branches));
                    continue;
                }
                Rule::Members(members) => {
                    members
                        .named
                        .iter()
                        .for_each(|(name, node)| part(Selector::Property(name), *node));
                    members.patterned.iter().for_each(|(pattern, node)| {
                        part(Selector::Patterned(pattern.source.clone()), *node)
                    });
                    members
                        .additional
                        .into_iter()
                        .for_each(|node| part(Selector::OtherProperties, node));
                    continue;
                }
                Rule::Items(items) => {
                    items
                        .prefix
                        .iter()
                        .enumerate()
                        .for_each(|(index, node)| part(Selector::Item(index), *node));
                    items.rest.into_iter().for_each(|node| part(Selector::OtherItems, node));
                    continue;
                }
                Rule::Never => (NEVER.to_owned(), Value::Null),
                Rule::Required(name) => (format!("required `{name}`"), Value::Null),
                Rule::Needs { trigger, name } => {
                    (format!("`{trigger}` needing `{name}`"), Value::Null)
                }
                Rule::Among(members) => {
                    let mut members = members.to_vec();
                    members.sort_by_cached_key(json::compact);
                    ("enum".to_owned(), members.into())
                }
                Rule::If { .. } => {
                    let parts = ["if", "then", "else"]
                        .map(|key| Some((key, without_wording(source.get(key)?))));
                    ("the condition".to_owned(), parts.into_iter().flatten().collect())
                }
                Rule::When { trigger, then } => {
                    let then = without_wording(schema.nodes[*then].source);
                    (keyword.name.to_owned(), [(*trigger, then)].into_iter().collect())
                }
                _ => (keyword.name.to_owned(), without_wording(&source[keyword.name])),
            };
            self.rules.entry(key).or_default().push((rule, operand));
        }
        types
    }

    fn gather_union(&mut self, schema: &Schema<'s>, branches: &[NodeId]) -> Types {
        let others: Vec<_> = branches
            .iter()
            .copied()
            .filter(|branch| schema.nodes[*branch].types() != Types::NULL)
            .collect();
        let null = if others.len() < branches.len() { Types::NULL } else { Types::NONE };
        if let [only] = others[..] {
            return self.gather(schema, only).or(null);
        }
        for (mut label, branch) in name::branch_labels(schema, &others).into_iter().zip(&others) {
            while self.branches.contains_key(&label) {
                label.push('\'');
            }
            self.branches.insert(label, *branch);
        }
        let declared = |branch: &NodeId| {
            schema.conjuncts(*branch).fold(Types::ALL, |types, node| types.and(node.types()))
        };
        others.iter().map(declared).fold(null, Types::or)
    }

    pub(super) fn rules_named(&self, key: &str) -> &[(RuleId, Value)] {
        self.rules.get(key).map_or(&[], Vec::as_slice)
    }

    /// The subschemas for `part`. One that is not singled out falls under those for "the others".
    pub(super) fn nodes_for(&self, part: &Selector<'s>) -> &[NodeId] {
        let others = if matches!(part, Selector::Item(_) | Selector::OtherItems) {
            Selector::OtherItems
        } else {
            Selector::OtherProperties
        };
        self.parts.get(part).or(self.parts.get(&others)).map_or(&[], Vec::as_slice)
    }

    /// The first index after the tuple.
    pub(super) fn other_item(&self) -> PathStep {
        PathStep::Index(self.parts.keys().filter(|part| matches!(part, Selector::Item(_))).count())
    }
}

/// A schema less its prose. A property that is called `title` is an object, and so it stays.
pub(super) fn without_wording(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members
                .iter()
                .filter(|(key, member)| !(member.is_string() && WORDING.contains(&key.as_str())));
            kept.map(|(key, member)| (key, without_wording(member))).collect()
        }
        Value::Array(items) => items.iter().map(without_wording).collect(),
        other => other.clone(),
    }
}

/// The keys that either version has.
pub(super) fn keys<K: Ord, V>(both: [&BTreeMap<K, V>; 2]) -> BTreeSet<&K> {
    // `collect` would compile a sort for each type of key, in every user's build.
    let mut keys = BTreeSet::new();
    both.into_iter().for_each(|map| keys.extend(map.keys()));
    keys
}
