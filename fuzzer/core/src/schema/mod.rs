//! A schema as a graph of small rules, each of which a case can keep or break.

mod check;
mod compile;
mod dialect;
mod error;
mod form;
mod members;
mod refs;
mod rule;
mod types;
mod violation;

use std::sync::OnceLock;

use serde_json::Value;

pub use self::check::{Checker, Truth};
pub use self::dialect::Dialect;
pub use self::error::SchemaError;
pub use self::error::SchemaErrorKind;
pub use self::rule::{Bound, Items, Measure, Members, Rule, Side};
pub use self::types::Types;
use crate::budget::Budget;
use crate::pattern::Patterns;
use crate::{json, limits};

/// The keywords whose values are data, and hold no subschemas.
pub(crate) const LITERALS: [&str; 5] = ["const", "enum", "default", "examples", "example"];
/// The keywords whose values have names as their keys, and not keywords.
pub const BY_NAME: [&str; 7] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
];

pub type NodeId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RuleId {
    pub node: NodeId,
    pub index: usize,
}

/// The subschemas of one document, or of several that are to be compared.
#[derive(Default)]
pub struct Schema<'s> {
    pub nodes: Vec<Node<'s>>,
    heights: OnceLock<Vec<u32>>,
    members: OnceLock<members::MemberIndex>,
}

/// A valid schema document.
pub struct Loaded<'s> {
    pub schema: Schema<'s>,
    pub root: NodeId,
}

impl<'s> Loaded<'s> {
    pub fn new(document: &'s Value, patterns: &mut Patterns) -> Result<Self, SchemaError> {
        let mut schema = Schema::default();
        let root = schema.add(document, patterns)?;
        Ok(Self { schema, root })
    }

    pub(crate) fn assert_formats(&mut self) {
        for node in &mut self.schema.nodes {
            let format = node.source["format"].as_str();
            node.keywords.extend(format.map(|format| Keyword::new("format", Rule::Format(format))));
        }
    }

    pub fn allows(&self, value: &Value) -> Truth {
        Checker { schema: &self.schema, budget: &Budget::default(), waived: None }
            .passes(self.root, value)
    }
}

pub struct Node<'s> {
    pub pointer: String,
    pub source: &'s Value,
    pub keywords: Vec<Keyword<'s>>,
    pub format: Option<&'s str>,
    /// `examples`, `example` and `default`, valid or not.
    pub samples: Vec<&'s Value>,
    /// OpenAPI's `nullable: true`, which some validators honour and others do not.
    pub nullable: bool,
    /// The type that a string here most likely holds as text, such as a number in `"5"`.
    pub type_in_string: Option<Types>,
    dialect: Dialect,
}

pub struct Keyword<'s> {
    pub name: &'static str,
    pub rule: Rule<'s>,
    /// The schema's dialect ignores the keyword here, yet some validators enforce it.
    pub disputed: bool,
    /// The other subschemas to which a dynamic reference can lead, depending on the path to it.
    other_targets: Vec<NodeId>,
}

impl<'s> Keyword<'s> {
    fn new(name: &'static str, rule: Rule<'s>) -> Self {
        Self { name, rule, disputed: false, other_targets: Vec::new() }
    }
}

impl<'s> Node<'s> {
    pub fn rules(&self) -> impl Iterator<Item = &Rule<'s>> {
        self.keywords.iter().map(|keyword| &keyword.rule)
    }

    /// Whether it is `{"type": "string"}` with no other rule and no format.
    pub fn is_free_string(&self) -> bool {
        self.types() == Types::STRING && self.keywords.len() == 1 && self.format.is_none()
    }

    /// What the node's own `type`, `enum` and `const` allow.
    pub fn types(&self) -> Types {
        self.rules().fold(Types::ALL, |types, rule| match rule {
            Rule::Type(declared) => types.and(*declared),
            Rule::Among(members) => types.and(Types::of_all(members)),
            _ => types,
        })
    }

    pub fn members(&self) -> Option<&Members<'s>> {
        self.rules()
            .find_map(|rule| if let Rule::Members(members) = rule { Some(members) } else { None })
    }

    pub fn required(&self) -> impl Iterator<Item = &'s str> {
        self.rules()
            .filter_map(|rule| if let Rule::Required(name) = rule { Some(*name) } else { None })
    }
}

impl<'s> Schema<'s> {
    pub fn keyword(&self, id: RuleId) -> &Keyword<'s> {
        &self.nodes[id.node].keywords[id.index]
    }

    pub fn rules_of(&self, node: NodeId) -> impl Iterator<Item = (RuleId, &Keyword<'s>)> {
        let keywords = self.nodes[node].keywords.iter().enumerate();
        keywords.map(move |(index, keyword)| (RuleId { node, index }, keyword))
    }

    pub fn pointer(&self, id: RuleId) -> String {
        let (node, keyword) = (&self.nodes[id.node], self.keyword(id));
        if keyword.name.is_empty() {
            node.pointer.clone()
        } else {
            json::pointer(&node.pointer, keyword.name)
        }
    }

    /// `node` and every subschema that applies to the same value, through the rules that `follow` picks.
    pub fn in_place(&self, node: NodeId, follow: impl Fn(&Rule<'s>) -> bool) -> Vec<NodeId> {
        let mut found = vec![node];
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            for target in
                self.nodes[node].rules().filter(|rule| follow(rule)).flat_map(Rule::in_place)
            {
                if !found.contains(&target) {
                    found.push(target);
                }
            }
            next += 1;
        }
        found
    }

    /// `node` and the subschemas that always apply with it.
    pub fn conjuncts(&self, node: NodeId) -> impl Iterator<Item = &Node<'s>> {
        self.in_place(node, |rule| matches!(rule, Rule::Ref(_) | Rule::All(_)))
            .into_iter()
            .map(|id| &self.nodes[id])
    }

    /// The only value that `node` allows, if it has a `const` or an `enum` of one.
    pub fn constant(&self, node: NodeId) -> Option<&'s Value> {
        let mut rules = self.conjuncts(node).flat_map(|node| node.rules());
        rules.find_map(|rule| if let Rule::Among([only]) = rule { Some(only) } else { None })
    }

    /// The most subschemas that apply to one value from inside one another, through `$ref`, `allOf` and
    /// their like. A check recurses once for each of them, at each level of the value.
    pub(crate) fn longest_chain(&self) -> usize {
        let mut known = vec![None; self.nodes.len()];
        (0..self.nodes.len()).map(|node| self.chain_from(node, &mut known)).max().unwrap_or(0)
    }

    /// It ends, since a schema with a cycle of such references is refused.
    fn chain_from(&self, node: NodeId, known: &mut [Option<usize>]) -> usize {
        if let Some(length) = known[node] {
            return length;
        }
        let mut length = 1;
        for keyword in &self.nodes[node].keywords {
            for target in keyword.rule.in_place().iter().chain(&keyword.other_targets) {
                length = length.max(1 + self.chain_from(*target, known));
            }
        }
        known[node] = Some(length);
        length
    }

    /// Roughly how deeply the smallest valid value is nested. Taking a union's lowest branch keeps
    /// the values of recursive schemas small.
    pub fn height(&self, node: NodeId) -> u32 {
        self.heights.get_or_init(|| {
            let mut heights = vec![u32::MAX; self.nodes.len()];
            for _ in 0..limits::VALUE_DEPTH {
                let before = heights.clone();
                for (id, node) in self.nodes.iter().enumerate().rev() {
                    heights[id] = height_of(node, &heights);
                }
                if heights == before {
                    break;
                }
            }
            heights
        })[node]
    }
}

fn height_of(node: &Node<'_>, heights: &[u32]) -> u32 {
    let members = node.members();
    let of_rule = |rule: &Rule<'_>| match rule {
        Rule::Ref(target) | Rule::All(target) => heights[*target],
        Rule::Union { branches, .. } => {
            branches.iter().map(|branch| heights[*branch]).min().unwrap_or(0)
        }
        Rule::Required(name) => members
            .and_then(|members| members.named.get(name))
            .map_or(1, |child| heights[*child].saturating_add(1)),
        Rule::Items(_) | Rule::Members(_) => 1,
        _ => 0,
    };
    node.rules().map(of_rule).max().unwrap_or(0)
}
