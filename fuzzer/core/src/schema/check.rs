//! A validator that can leave one rule out, and that admits it when validators would disagree.

use std::collections::HashSet;

use serde_json::Value;

use super::{Dialect, Keyword, NodeId, Rule, RuleId, Schema, Types};
use crate::budget::{Budget, NoValue};
use crate::json;
use crate::number::Number;

/// Ordered so that "and" is the minimum and "or" the maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Unsure,
    Yes,
}

impl From<bool> for Truth {
    fn from(known: bool) -> Self {
        if known { Self::Yes } else { Self::No }
    }
}

impl From<Option<bool>> for Truth {
    fn from(known: Option<bool>) -> Self {
        known.map_or(Self::Unsure, Self::from)
    }
}

impl Truth {
    fn negated(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unsure => Self::Unsure,
            Self::Yes => Self::No,
        }
    }

    pub fn all(parts: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::Yes;
        for part in parts {
            if part == Self::No {
                return Self::No;
            }
            all = all.min(part);
        }
        all
    }

    fn any(parts: impl Iterator<Item = Self>) -> Self {
        Self::all(parts.map(Self::negated)).negated()
    }

    fn unanimous(first: Self, mut others: impl Iterator<Item = Self>) -> Self {
        if others.all(|other| other == first) { first } else { Self::Unsure }
    }

    /// Whether the number of true parts is one that `wanted` takes, whatever the unsure ones are.
    fn count(parts: impl Iterator<Item = Self>, wanted: impl Fn(usize) -> bool) -> Self {
        let (mut least, mut most) = (0, 0);
        for part in parts {
            least += usize::from(part == Self::Yes);
            most += usize::from(part != Self::No);
        }
        let first = wanted(least);
        (least..=most).all(|count| wanted(count) == first).then_some(first).into()
    }
}

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub schema: &'a Schema<'a>,
    pub budget: &'a Budget,
    /// The rule that a faulty server would not enforce.
    pub waived: Option<RuleId>,
}

/// A property or an item, as `unevaluatedProperties` and `unevaluatedItems` ask about it.
#[derive(Clone, Copy)]
enum Child<'v> {
    Key(&'v str),
    Item(usize),
}

impl Checker<'_> {
    pub fn waiving(self, waived: Option<RuleId>) -> Self {
        Self { waived, ..self }
    }

    pub fn passes(&self, id: NodeId, value: &Value) -> Truth {
        let node = &self.schema.nodes[id];
        if !self.budget.spend(1) {
            return Truth::Unsure;
        }
        let mut all = Truth::Yes;
        for (index, keyword) in node.keywords.iter().enumerate() {
            let rule = RuleId { node: id, index };
            if Some(rule) == self.waived {
                continue;
            }
            match self.keeps(rule, value) {
                Truth::Yes => {}
                Truth::No if !(keyword.disputed || node.nullable && value.is_null()) => {
                    return Truth::No;
                }
                _ => {
                    self.budget.note(NoValue::Disputed);
                    all = Truth::Unsure;
                }
            }
        }
        all
    }

    pub fn keeps(&self, id: RuleId, value: &Value) -> Truth {
        let passes = |node: &NodeId| self.passes(*node, value);
        let keyword = self.schema.keyword(id);
        match (&keyword.rule, value) {
            (Rule::Never, _) => Truth::No,
            (Rule::Unexplored, _) => {
                self.budget.note(NoValue::TooMuchWork);
                Truth::Unsure
            }
            // In draft 4 alone, `5.0` need not count as an integer.
            (Rule::Type(types), Value::Number(number))
                if self.schema.nodes[id.node].dialect == Dialect::Draft4
                    && number.is_f64()
                    && types.and(Types::NUMBER) == Types::of(value)
                    && !types.meets(Types::FRACTION) =>
            {
                Truth::Unsure
            }
            (Rule::Type(types), _) => types.meets(Types::of(value)).into(),
            (Rule::Among(members), _) => self.schema.is_among(members, value).into(),
            (Rule::Bound(bound), _) => {
                bound.measure.of(value).is_none_or(|measured| bound.admits(measured)).into()
            }
            (Rule::MultipleOf(step), Value::Number(_)) => {
                Number::of(value).and_then(|number| number.is_multiple_of(*step)).into()
            }
            (Rule::Pattern(pattern), Value::String(text)) => {
                pattern.matches_within(text, self.budget).into()
            }

            (Rule::Format(name), Value::String(text)) => {
                crate::format::passes_in_clients(name, text).into()
            }

            (Rule::Required(name), Value::Object(object)) => object.contains_key(*name).into(),
            (Rule::Members(members), Value::Object(object)) => {
                // Scalars go first, so that a wrong tag rules out a branch before its subtrees are read.
                let nested = |is_nested| {
                    object.iter().filter(move |(_, member)| {
                        (member.is_object() || member.is_array()) == is_nested
                    })
                };
                Truth::all(nested(false).chain(nested(true)).map(|(key, member)| {
                    let mut all = Truth::Yes;
                    members
                        .for_key(key, |node| all = all.min(self.passes(node, member)))
                        .map_or(Truth::Unsure, |()| all)
                }))
            }
            (Rule::Names(node), Value::Object(object)) => {
                Truth::all(object.keys().map(|key| self.passes(*node, &key.as_str().into())))
            }
            (Rule::Needs { trigger, name }, Value::Object(object)) => {
                (!object.contains_key(*trigger) || object.contains_key(*name)).into()
            }
            (Rule::When { trigger, then }, Value::Object(object))
                if object.contains_key(*trigger) =>
            {
                passes(then)
            }
            (Rule::UnevaluatedMembers(rest), Value::Object(object)) => {
                Truth::all(object.iter().map(|(key, member)| {
                    self.evaluates(id.node, Some(id), value, Child::Key(key))
                        .max(self.passes(*rest, member))
                }))
            }

            (Rule::Items(items), Value::Array(array)) => Truth::all(
                array
                    .iter()
                    .enumerate()
                    .map_while(|(index, item)| Some(self.passes(items.at(index)?, item))),
            ),
            (Rule::Contains { node, count }, Value::Array(array)) => {
                Truth::count(array.iter().map(|item| self.passes(*node, item)), |found| {
                    count.admits(Number::from_size(found))
                })
            }
            (Rule::Unique, Value::Array(array)) => (!Self::has_repeat(array)).into(),
            (Rule::UnevaluatedItems(rest), Value::Array(array)) => {
                Truth::all(array.iter().enumerate().map(|(index, item)| {
                    self.evaluates(id.node, Some(id), value, Child::Item(index))
                        .max(self.passes(*rest, item))
                }))
            }

            (Rule::Ref(node) | Rule::All(node), _) => {
                Truth::unanimous(passes(node), keyword.other_targets.iter().map(passes))
            }
            (Rule::Union { branches, exclusive: false }, _) => {
                Truth::any(branches.iter().map(passes))
            }
            (Rule::Union { branches, exclusive: true }, _) => {
                Truth::count(branches.iter().map(passes), |count| count == 1)
            }
            (Rule::Not(node), _) => passes(node).negated(),
            (Rule::If { test, then, otherwise }, _) => {
                let outcome = |branch: &Option<NodeId>| branch.as_ref().map_or(Truth::Yes, passes);
                match passes(test) {
                    Truth::Yes => outcome(then),
                    Truth::No => outcome(otherwise),
                    Truth::Unsure => Truth::Unsure,
                }
            }
            _ => Truth::Yes,
        }
    }

    pub fn has_repeat(array: &[Value]) -> bool {
        let mut seen = HashSet::new();
        array.iter().any(|item| {
            let mut item = item.clone();
            json::normalize(&mut item).is_ok() && !seen.insert(json::compact(&item))
        })
    }

    /// Whether `key` is surely left to the `unevaluatedProperties` that is `rule`.
    pub(super) fn is_unevaluated(&self, rule: RuleId, object: &Value, key: &str) -> bool {
        self.evaluates(rule.node, Some(rule), object, Child::Key(key)) == Truth::No
    }

    /// Whether a rule of `node` other than `asking`, or of a subschema that `value` passes, covers `child`.
    fn evaluates(
        &self,
        node: NodeId,
        asking: Option<RuleId>,
        value: &Value,
        child: Child<'_>,
    ) -> Truth {
        if !self.budget.spend(1) {
            return Truth::Unsure;
        }
        let others = self.schema.rules_of(node).filter(|(id, _)| Some(*id) != asking);
        Truth::any(others.map(|(_, keyword)| {
            let covers = self.covers(keyword, value, child);
            // `contains` has counted towards `unevaluatedItems` only since 2020-12.
            let is_early = matches!(keyword.rule, Rule::Contains { .. })
                && self.schema.nodes[node].dialect < Dialect::Draft2020;
            if keyword.disputed || is_early { covers.min(Truth::Unsure) } else { covers }
        }))
    }

    fn covers(&self, keyword: &Keyword<'_>, value: &Value, child: Child<'_>) -> Truth {
        let within = |node: NodeId| self.evaluates(node, None, value, child);
        let if_passed = |node: NodeId| match within(node) {
            Truth::No => Truth::No,
            covered => covered.min(self.passes(node, value)),
        };
        match (&keyword.rule, child) {
            (Rule::Members(members), Child::Key(key)) => members.covers(key).into(),
            (Rule::Items(items), Child::Item(index)) => items.at(index).is_some().into(),
            (Rule::Contains { node, .. }, Child::Item(index)) => self.passes(*node, &value[index]),
            (Rule::UnevaluatedMembers(_), Child::Key(_))
            | (Rule::UnevaluatedItems(_), Child::Item(_)) => Truth::Yes,
            (Rule::Unexplored, _) => Truth::Unsure,
            (Rule::Ref(node) | Rule::All(node), _) => {
                Truth::unanimous(within(*node), keyword.other_targets.iter().copied().map(within))
            }
            (Rule::When { trigger, then }, _) if value.get(trigger).is_some() => within(*then),
            (Rule::Union { branches, .. }, _) => {
                Truth::any(branches.iter().copied().map(if_passed))
            }
            (Rule::If { test, then, otherwise }, _) => match self.passes(*test, value) {
                Truth::Yes => within(*test).max(then.map_or(Truth::No, within)),
                Truth::No => otherwise.map_or(Truth::No, within),
                Truth::Unsure => Truth::Unsure,
            },
            _ => Truth::No,
        }
    }
}
