//! Splits a fact into alternatives, any one of which makes it hold. Each is a list of simpler facts.
//!
//! To fail `{"required": ["a"], "maxProperties": 2}`, an object can lack `a`, or have three properties.

use std::slice;

use serde_json::Value;

use super::{Fact, Hint, PathStep, Shape, Task};
use crate::budget::NoValue;
use crate::json;
use crate::schema::{Bound, Measure, Members, NodeId, Rule, RuleId, Side, Truth, Types};

/// Goals, any one of which will do.
pub(crate) type Alternatives<'g> = Vec<Vec<Fact<'g>>>;

/// How many positions are tried for an item that breaks a rule about "the other items".
const OTHER_ITEM_POSITIONS: usize = 6;
const OVERLAPPING_BRANCHES: usize = 32;

impl<'g> Task<'g> {
    /// Takes from `shape` the first deferred fact that `value` misses, and gives its alternatives.
    pub(super) fn alternatives_to_mend(
        &self,
        shape: &mut Shape<'g>,
        value: &Value,
    ) -> Option<Alternatives<'g>> {
        let Some(missed) = shape.deferred.iter().position(|fact| !fact.holds(self.checker, value))
        else {
            let excluded = shape
                .outside
                .iter()
                .flat_map(|members| *members)
                .find(|member| json::equal(member, value));
            return excluded.map(alternatives_to_differ);
        };
        Some(match shape.deferred.remove(missed) {
            Fact::Fails(node) => self.alternatives_to_fail(node, shape),
            Fact::Breaks(rule) => self.alternatives_to_break(rule, shape),
            Fact::Keeps(rule) => self.alternatives_to_keep(rule, value),
            other => vec![vec![other]],
        })
    }

    fn alternatives_to_keep(&self, id: RuleId, value: &Value) -> Alternatives<'g> {
        match self.solver.schema.keyword(id).rule {
            Rule::Needs { trigger, name } => {
                vec![vec![Fact::has(name)], vec![Fact::Lacks(trigger)]]
            }
            Rule::When { trigger, then } => {
                vec![vec![Fact::Passes(then)], vec![Fact::Lacks(trigger)]]
            }
            Rule::If { test, then, otherwise } => {
                let alternative = |condition, outcome: Option<NodeId>| {
                    [condition].into_iter().chain(outcome.map(Fact::Passes)).collect()
                };
                let mut alternatives = vec![
                    alternative(Fact::Passes(test), then),
                    alternative(Fact::Fails(test), otherwise),
                ];
                if self.checker.passes(test, value) == Truth::No {
                    alternatives.reverse();
                }
                alternatives
            }
            _ => Vec::new(),
        }
    }

    fn alternatives_to_fail(&self, node: NodeId, shape: &Shape<'g>) -> Alternatives<'g> {
        let mut rules: Vec<_> = self.solver.schema.rules_of(node).collect();
        // Leaving a property out is a smaller change than adding a bad one, or than changing the type.
        rules.sort_by_key(|(_, keyword)| match keyword.rule {
            Rule::Required(_) => 0,
            Rule::Members(_) => 2,
            Rule::Type(_) => 3,
            _ => 1,
        });
        rules.into_iter().flat_map(|(rule, _)| self.alternatives_to_break(rule, shape)).collect()
    }

    fn alternatives_to_break(&self, id: RuleId, shape: &Shape<'g>) -> Alternatives<'g> {
        let one = |fact| vec![vec![fact]];
        let bad_item =
            |index, node| vec![Fact::Child(PathStep::Index(index), vec![Fact::Fails(node)])];
        match &self.solver.schema.keyword(id).rule {
            Rule::Never => vec![Vec::new()],
            Rule::Unexplored | Rule::Format(_) => Vec::new(),
            Rule::Type(types) => one(Fact::Is(types.complement())),
            Rule::Among(members) => one(Fact::Outside(members)),
            Rule::Bound(bound) => one(Fact::Within(bound.opposite())),
            Rule::MultipleOf(step) => one(Fact::NoMultipleOf(*step)),
            Rule::Pattern(pattern) => one(Fact::Matches(pattern, false)),

            Rule::Required(name) => vec![vec![Fact::Is(Types::OBJECT), Fact::Lacks(name)]],
            Rule::Members(members) => self.alternatives_to_break_members(members, shape),
            Rule::Names(names) => {
                self.solver.budget.note(NoValue::NotFound);
                let key = self
                    .solver
                    .value(&[Fact::Is(Types::STRING), Fact::Fails(*names)], Hint::default());
                key.as_ref()
                    .and_then(Value::as_str)
                    .map(|key| vec![Fact::has(key)])
                    .into_iter()
                    .collect()
            }
            Rule::Needs { trigger, name } => vec![vec![Fact::has(trigger), Fact::Lacks(name)]],
            Rule::When { trigger, then } => vec![vec![Fact::has(trigger), Fact::Fails(*then)]],
            Rule::UnevaluatedMembers(rest) => {
                self.bad_new_member(shape, None, *rest).into_iter().collect()
            }

            Rule::Items(items) => {
                let positions =
                    items.prefix.len() + items.rest.map_or(0, |_| self.other_item_positions(shape));
                (0..positions).filter_map(|index| Some(bad_item(index, items.at(index)?))).collect()
            }
            Rule::Contains { node, count } => one(Fact::Contains(*node, count.opposite())),
            Rule::Unique => one(Fact::Repeats),
            Rule::UnevaluatedItems(rest) => {
                self.solver.budget.note(NoValue::NotFound);
                let covered = shape.items.iter().map(|items| items.prefix.len()).max().unwrap_or(0);
                (covered..covered + OTHER_ITEM_POSITIONS)
                    .map(|index| bad_item(index, *rest))
                    .collect()
            }

            Rule::Ref(node) | Rule::All(node) => one(Fact::Fails(*node)),
            Rule::Union { branches, exclusive } => {
                let mut alternatives = vec![branches.iter().copied().map(Fact::Fails).collect()];
                if *exclusive {
                    if branches.len() > OVERLAPPING_BRANCHES {
                        self.solver.budget.note(NoValue::NotFound);
                    }
                    for (index, one) in branches.iter().enumerate().take(OVERLAPPING_BRANCHES) {
                        alternatives.extend(
                            branches[..index]
                                .iter()
                                .map(|other| vec![Fact::Passes(*other), Fact::Passes(*one)]),
                        );
                    }
                }
                alternatives
            }
            Rule::Not(node) => one(Fact::Passes(*node)),
            Rule::If { test, then, otherwise } => {
                [(Fact::Passes(*test), then), (Fact::Fails(*test), otherwise)]
                    .into_iter()
                    .filter_map(|(condition, outcome)| {
                        Some(vec![condition, Fact::Fails((*outcome)?)])
                    })
                    .collect()
            }
        }
    }

    /// Past every tuple and every item that the goal singles out, all positions are alike.
    fn other_item_positions(&self, shape: &Shape<'g>) -> usize {
        shape.items.iter().map(|items| items.prefix.len()).max().unwrap_or(0)
            + shape.children.len()
            + 1
    }

    fn alternatives_to_break_members(
        &self,
        members: &'g Members<'g>,
        shape: &Shape<'g>,
    ) -> Alternatives<'g> {
        let bad =
            |name: &str, node| vec![Fact::Child(PathStep::key(name), vec![Fact::Fails(node)])];
        let mut alternatives: Alternatives<'g> =
            members.named.iter().map(|(name, node)| bad(name, *node)).collect();
        // Spoiling a property that is sent anyway is the smaller change.
        alternatives.sort_by_key(|alternative| !matches!(&alternative[0], Fact::Child(PathStep::Key(name), _) if shape.required.contains(&&**name)));
        if members.patterned.is_empty() && members.additional.is_none() {
            return alternatives;
        }
        let mut widened = shape.clone();
        widened.members.push(members);
        alternatives.extend(
            members
                .patterned
                .iter()
                .filter_map(|(pattern, node)| self.bad_new_member(&widened, Some(pattern), *node)),
        );
        alternatives
            .extend(members.additional.and_then(|node| self.bad_new_member(&widened, None, node)));
        let declared_elsewhere =
            shape.members.iter().flat_map(|other| other.named.keys()).chain(&shape.required);
        for name in declared_elsewhere.filter(|name| !members.named.contains_key(**name)) {
            members.for_key(name, |node| alternatives.push(bad(name, node)));
        }
        alternatives
    }

    fn bad_new_member(
        &self,
        shape: &Shape<'g>,
        pattern: Option<&'g crate::pattern::Pattern>,
        node: NodeId,
    ) -> Option<Vec<Fact<'g>>> {
        // One name stands for all the possible ones, so a failure from here on proves nothing.
        self.solver.budget.note(NoValue::NotFound);
        let key = self.solver.key(shape, pattern, 0)?;
        Some(vec![Fact::Child(PathStep::key(&key), vec![Fact::Fails(node)])])
    }
}

/// How a value can differ from this array or object.
fn alternatives_to_differ(value: &Value) -> Alternatives<'_> {
    let other_part =
        |step, part| vec![Fact::Child(step, vec![Fact::Outside(slice::from_ref(part))])];
    let size = |measure, side, size| {
        vec![Fact::Within(Bound { exclusive: true, ..Bound::size(measure, side, size) })]
    };
    let mut alternatives = Vec::new();
    match value {
        Value::Array(items) => {
            alternatives.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| other_part(PathStep::Index(index), item)),
            );
            alternatives
                .extend([Side::Min, Side::Max].map(|side| size(Measure::Items, side, items.len())));
        }
        Value::Object(members) => {
            alternatives
                .extend(members.iter().map(|(key, member)| other_part(PathStep::key(key), member)));
            alternatives.extend(members.keys().map(|key| vec![Fact::Lacks(key)]));
            alternatives.push(size(Measure::Properties, Side::Min, members.len()));
        }
        _ => {}
    }
    alternatives.push(vec![Fact::Is(Types::of(value).complement())]);
    alternatives
}
