use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::{NodeId, Types};
use crate::number::Number;
use crate::pattern::Pattern;

/// One assertion. A keyword that lists several, such as `required`, becomes one rule for each.
pub enum Rule<'s> {
    /// The schema `false`.
    Never,
    /// A `$ref` that expands past the limit, so that nothing is known about it.
    Unexplored,
    Type(Types),
    Among(&'s [Value]),
    Bound(Bound),
    MultipleOf(Number),
    Pattern(Arc<Pattern>),
    /// Only in a schema for results, where clients assert it. The planner never meets one.
    Format(&'s str),

    Required(&'s str),
    Members(Members<'s>),
    Names(NodeId),
    /// If `trigger` is present, so is `name`.
    Needs {
        trigger: &'s str,
        name: &'s str,
    },
    /// If `trigger` is present, the object passes `then`.
    When {
        trigger: &'s str,
        then: NodeId,
    },
    UnevaluatedMembers(NodeId),

    Items(Items),
    /// The number of items that pass `node` is within `count`.
    Contains {
        node: NodeId,
        count: Bound,
    },
    Unique,
    UnevaluatedItems(NodeId),

    Ref(NodeId),
    All(NodeId),
    /// `anyOf`, or `oneOf` when `exclusive`.
    Union {
        branches: Vec<NodeId>,
        exclusive: bool,
    },
    Not(NodeId),
    If {
        test: NodeId,
        then: Option<NodeId>,
        otherwise: Option<NodeId>,
    },
}

impl Rule<'_> {
    /// The subschemas that the rule applies to the value itself.
    pub fn in_place(&self) -> Vec<NodeId> {
        match self {
            Self::Ref(node) | Self::All(node) | Self::Not(node) | Self::When { then: node, .. } => {
                vec![*node]
            }
            Self::Union { branches, .. } => branches.clone(),
            Self::If { test, then, otherwise } => {
                [Some(*test), *then, *otherwise].into_iter().flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    /// The types of value about which the rule says something.
    pub fn concerns(&self) -> Types {
        match self {
            Self::Bound(bound) => bound.measure.types(),
            Self::MultipleOf(_) => Types::NUMBER,
            Self::Pattern(_) => Types::STRING,
            Self::Required(_)
            | Self::Members(_)
            | Self::Names(_)
            | Self::Needs { .. }
            | Self::When { .. }
            | Self::UnevaluatedMembers(_) => Types::OBJECT,
            Self::Items(_) | Self::Contains { .. } | Self::Unique | Self::UnevaluatedItems(_) => {
                Types::ARRAY
            }
            _ => Types::ALL,
        }
    }
}

/// `properties`, `patternProperties` and `additionalProperties`.
#[derive(Default)]
pub struct Members<'s> {
    pub named: BTreeMap<&'s str, NodeId>,
    /// `named` as a hash map, which is faster for looking up each key of a call.
    index: HashMap<&'s str, NodeId>,
    pub patterned: Vec<(Arc<Pattern>, NodeId)>,
    pub additional: Option<NodeId>,
}

impl<'s> Members<'s> {
    pub(super) fn declare(&mut self, name: &'s str, node: NodeId) {
        self.named.insert(name, node);
        self.index.insert(name, node);
    }

    /// Hands `visit` each subschema that applies to `key`. `None` if a pattern could not be matched.
    pub fn for_key(&self, key: &str, mut visit: impl FnMut(NodeId)) -> Option<()> {
        let mut declared = self.index.get(key).map(|node| visit(*node)).is_some();
        for (pattern, node) in &self.patterned {
            if pattern.matches(key)? {
                declared = true;
                visit(*node);
            }
        }
        if !declared && let Some(node) = self.additional {
            visit(node);
        }
        Some(())
    }

    /// `None` if that rests on a pattern that could not be matched.
    pub fn covers(&self, key: &str) -> Option<bool> {
        let mut covered = self.additional.is_some();
        let matched = self.for_key(key, |_| covered = true);
        (covered || matched.is_some()).then_some(covered)
    }
}

/// `prefixItems` and `items`, or the older `items` and `additionalItems`.
pub struct Items {
    pub prefix: Vec<NodeId>,
    pub rest: Option<NodeId>,
}

impl Items {
    pub fn at(&self, index: usize) -> Option<NodeId> {
        self.prefix.get(index).copied().or(self.rest)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Value,
    Length,
    Items,
    Properties,
}

impl Measure {
    pub fn types(self) -> Types {
        match self {
            Self::Value => Types::NUMBER,
            Self::Length => Types::STRING,
            Self::Items => Types::ARRAY,
            Self::Properties => Types::OBJECT,
        }
    }

    /// `None` for a value of another type.
    pub fn of(self, value: &Value) -> Option<Number> {
        match self {
            Self::Value => Number::of(value),
            Self::Length => value.as_str().map(|text| Number::from_size(text.chars().count())),
            Self::Items => value.as_array().map(|items| Number::from_size(items.len())),
            Self::Properties => value.as_object().map(|members| Number::from_size(members.len())),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Min,
    Max,
}

#[derive(Debug, Clone, Copy)]
pub struct Bound {
    pub measure: Measure,
    pub side: Side,
    pub limit: Number,
    pub exclusive: bool,
}

impl Bound {
    pub fn size(measure: Measure, side: Side, size: usize) -> Self {
        Self { measure, side, limit: Number::from_size(size), exclusive: false }
    }

    pub fn admits(&self, measured: Number) -> bool {
        let order = measured.compare(self.limit);
        let inside = if self.side == Side::Min { order.is_gt() } else { order.is_lt() };
        inside || order.is_eq() && !self.exclusive
    }

    /// The bound that admits exactly what this one does not.
    pub fn opposite(&self) -> Self {
        let side = if self.side == Side::Min { Side::Max } else { Side::Min };
        Self { side, exclusive: !self.exclusive, ..*self }
    }

    /// The first size that a bound on a size admits. It is -1 for "fewer than none".
    pub fn edge(&self) -> i64 {
        let inward = if self.side == Side::Min { 1 } else { -1 };
        (self.limit.to_float() as i64).saturating_add(if self.exclusive { inward } else { 0 })
    }
}
