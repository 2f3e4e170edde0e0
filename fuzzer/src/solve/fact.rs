//! What can be asked of a value.

use std::rc::Rc;

use serde_json::{Map, Value};

use crate::number::Number;
use crate::pattern::Pattern;
use crate::schema::{Bound, Checker, NodeId, RuleId, Truth, Types};

/// From a container to one of its parts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PathStep {
    Key(Rc<str>),
    Index(usize),
}

impl PathStep {
    pub(crate) fn key(name: &str) -> Self {
        Self::Key(name.into())
    }

    pub(crate) fn of<'v>(&self, container: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Key(key) => container.get(&**key),
            Self::Index(index) => container.get(index),
        }
    }

    pub(crate) fn of_mut<'v>(&self, container: &'v mut Value) -> Option<&'v mut Value> {
        match self {
            Self::Key(key) => container.get_mut(&**key),
            Self::Index(index) => container.get_mut(index),
        }
    }
}

/// One demand on a value. A goal is a list of these, all of which must hold.
#[derive(Debug, Clone)]
pub(crate) enum Fact<'g> {
    Passes(NodeId),
    Fails(NodeId),
    Keeps(RuleId),
    /// Also excuses the rule from every `Passes` in the same goal.
    Breaks(RuleId),

    Is(Types),
    Among(&'g [Value]),
    Outside(&'g [Value]),
    /// Holds only for the type that the bound measures.
    Within(Bound),
    NoMultipleOf(Number),
    Matches(&'g Pattern, bool),
    /// The part is present and meets the goal.
    Child(PathStep, Vec<Fact<'g>>),
    Lacks(&'g str),
    Repeats,
    Contains(NodeId, Bound),

    // The rest steer which value is made. Any value counts as meeting them.
    /// The number, or the size, to come closest to.
    Near(Number),
    /// Text outside ASCII.
    Wide,
    /// Give up rather than depart from `format`.
    Formatted,
    /// Optional properties too, this many levels down.
    Full(u8),
    /// Values to use for the properties that are sent.
    Known(&'g Map<String, Value>),
}

impl Fact<'_> {
    pub(crate) fn has(name: &str) -> Self {
        Self::Child(PathStep::key(name), Vec::new())
    }

    /// Whether a value that meets the goal already could still be the wrong one to return.
    pub(super) fn wants_new_value(&self) -> bool {
        match self {
            Self::Near(_) | Self::Wide => true,
            Self::Child(_, goal) => goal.iter().any(Self::wants_new_value),
            _ => false,
        }
    }

    pub(super) fn broken_rule(&self) -> Option<RuleId> {
        match self {
            Self::Breaks(rule) => Some(*rule),
            Self::Child(_, goal) => goal.iter().find_map(Self::broken_rule),
            _ => None,
        }
    }

    pub(crate) fn holds(&self, checker: Checker<'_>, value: &Value) -> bool {
        let listed = |members: &[Value]| checker.schema.is_among(members, value);
        match self {
            Self::Passes(node) => checker.passes(*node, value) == Truth::Yes,
            Self::Fails(node) => checker.passes(*node, value) == Truth::No,
            Self::Keeps(rule) => checker.keeps(*rule, value) == Truth::Yes,
            Self::Breaks(rule) => checker.waiving(None).keeps(*rule, value) == Truth::No,
            Self::Is(types) => types.meets(Types::of(value)),
            Self::Among(members) => listed(members),
            Self::Outside(members) => {
                checker.budget.spend(members.len() as u64 / 8) && !listed(members)
            }
            Self::Within(bound) => {
                bound.measure.of(value).is_some_and(|measured| bound.admits(measured))
            }
            Self::NoMultipleOf(step) => {
                Number::of(value).and_then(|number| number.is_multiple_of(*step)) == Some(false)
            }
            Self::Matches(pattern, wanted) => {
                value.as_str().and_then(|text| pattern.matches(text)) == Some(*wanted)
            }
            Self::Child(step, goal) => {
                step.of(value).is_some_and(|part| goal.iter().all(|fact| fact.holds(checker, part)))
            }
            Self::Lacks(name) => value.get(name).is_none(),
            Self::Repeats => value.as_array().is_some_and(|items| Checker::has_repeat(items)),
            Self::Contains(node, count) => value.as_array().is_some_and(|items| {
                let found =
                    items.iter().filter(|item| checker.passes(*node, item) == Truth::Yes).count();
                count.admits(Number::from_size(found))
            }),
            Self::Near(_) | Self::Wide | Self::Formatted | Self::Full(_) | Self::Known(_) => true,
        }
    }
}
