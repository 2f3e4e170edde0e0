//! The ways in which a fact can come to hold. Each way is a list of simpler facts.

use std::slice;

use serde_json::Value;

use super::{Fact, Hint, Shape, Step, Task};
use crate::budget::NoValue;
use crate::json;
use crate::schema::{Bound, Measure, Members, NodeId, Rule, RuleId, Side, Truth, Types};

type Ways<'g> = Vec<Vec<Fact<'g>>>;

/// How many positions are tried for an item that breaks a rule about "the other items".
const STRAY_POSITIONS: usize = 6;
const OVERLAPPING_BRANCHES: usize = 32;

impl<'g> Task<'g> {
    /// Takes from `shape` the first deferred fact that `value` misses, and gives the ways to meet it.
    pub(super) fn ways_to_mend(&self, shape: &mut Shape<'g>, value: &Value) -> Option<Ways<'g>> {
        let Some(missed) = shape.deferred.iter().position(|fact| !fact.holds(self.checker, value))
        else {
            let excluded = shape
                .outside
                .iter()
                .flat_map(|members| *members)
                .find(|member| json::equal(member, value));
            return excluded.map(ways_to_differ);
        };
        Some(match shape.deferred.remove(missed) {
            Fact::Fails(node) => self.ways_to_fail(node, shape),
            Fact::Breaks(rule) => self.ways_to_break(rule, shape),
            Fact::Keeps(rule) => self.ways_to_keep(rule, value),
            other => vec![vec![other]],
        })
    }

    fn ways_to_keep(&self, id: RuleId, value: &Value) -> Ways<'g> {
        match self.solver.schema.keyword(id).rule {
            Rule::Needs { trigger, name } => {
                vec![vec![Fact::has(name)], vec![Fact::Lacks(trigger)]]
            }
            Rule::When { trigger, then } => {
                vec![vec![Fact::Passes(then)], vec![Fact::Lacks(trigger)]]
            }
            Rule::If { test, then, otherwise } => {
                let way = |condition, outcome: Option<NodeId>| {
                    [condition].into_iter().chain(outcome.map(Fact::Passes)).collect()
                };
                let mut ways =
                    vec![way(Fact::Passes(test), then), way(Fact::Fails(test), otherwise)];
                if self.checker.passes(test, value) == Truth::No {
                    ways.reverse();
                }
                ways
            }
            _ => Vec::new(),
        }
    }

    fn ways_to_fail(&self, node: NodeId, shape: &Shape<'g>) -> Ways<'g> {
        let mut rules: Vec<_> = self.solver.schema.rules_of(node).collect();
        // Leaving a property out is a smaller change than adding a bad one, or than changing the type.
        rules.sort_by_key(|(_, keyword)| match keyword.rule {
            Rule::Required(_) => 0,
            Rule::Members(_) => 2,
            Rule::Type(_) => 3,
            _ => 1,
        });
        rules.into_iter().flat_map(|(rule, _)| self.ways_to_break(rule, shape)).collect()
    }

    fn ways_to_break(&self, id: RuleId, shape: &Shape<'g>) -> Ways<'g> {
        let one = |fact| vec![vec![fact]];
        let bad_item = |index, node| vec![Fact::Child(Step::Index(index), vec![Fact::Fails(node)])];
        match &self.solver.schema.keyword(id).rule {
            Rule::Never => vec![Vec::new()],
            Rule::Unexplored | Rule::Format(_) => Vec::new(),
            Rule::Type(types) => one(Fact::Is(types.complement())),
            Rule::Among(members) => one(Fact::Outside(members)),
            Rule::Bound(bound) => one(Fact::Within(bound.opposite())),
            Rule::MultipleOf(step) => one(Fact::NoMultipleOf(*step)),
            Rule::Pattern(pattern) => one(Fact::Matches(pattern, false)),

            Rule::Required(name) => vec![vec![Fact::Is(Types::OBJECT), Fact::Lacks(name)]],
            Rule::Members(members) => self.ways_to_break_members(members, shape),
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
                    items.prefix.len() + items.rest.map_or(0, |_| self.stray_positions(shape));
                (0..positions).filter_map(|index| Some(bad_item(index, items.at(index)?))).collect()
            }
            Rule::Contains { node, count } => one(Fact::Contains(*node, count.opposite())),
            Rule::Unique => one(Fact::Repeats),
            Rule::UnevaluatedItems(rest) => {
                self.solver.budget.note(NoValue::NotFound);
                let covered = shape.items.iter().map(|items| items.prefix.len()).max().unwrap_or(0);
                (covered..covered + STRAY_POSITIONS).map(|index| bad_item(index, *rest)).collect()
            }

            Rule::Ref(node) | Rule::All(node) => one(Fact::Fails(*node)),
            Rule::Union { branches, exclusive } => {
                let mut ways = vec![branches.iter().copied().map(Fact::Fails).collect()];
                if *exclusive {
                    if branches.len() > OVERLAPPING_BRANCHES {
                        self.solver.budget.note(NoValue::NotFound);
                    }
                    for (index, one) in branches.iter().enumerate().take(OVERLAPPING_BRANCHES) {
                        ways.extend(
                            branches[..index]
                                .iter()
                                .map(|other| vec![Fact::Passes(*other), Fact::Passes(*one)]),
                        );
                    }
                }
                ways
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
    fn stray_positions(&self, shape: &Shape<'g>) -> usize {
        shape.items.iter().map(|items| items.prefix.len()).max().unwrap_or(0)
            + shape.children.len()
            + 1
    }

    fn ways_to_break_members(&self, members: &'g Members<'g>, shape: &Shape<'g>) -> Ways<'g> {
        let bad = |name: &str, node| vec![Fact::Child(Step::key(name), vec![Fact::Fails(node)])];
        let mut ways: Ways<'g> =
            members.named.iter().map(|(name, node)| bad(name, *node)).collect();
        // Spoiling a property that is sent anyway is the smaller change.
        ways.sort_by_key(|way| !matches!(&way[0], Fact::Child(Step::Key(name), _) if shape.required.contains(&&**name)));
        if members.patterned.is_empty() && members.additional.is_none() {
            return ways;
        }
        let mut widened = shape.clone();
        widened.members.push(members);
        ways.extend(
            members
                .patterned
                .iter()
                .filter_map(|(pattern, node)| self.bad_new_member(&widened, Some(pattern), *node)),
        );
        ways.extend(members.additional.and_then(|node| self.bad_new_member(&widened, None, node)));
        let declared_elsewhere =
            shape.members.iter().flat_map(|other| other.named.keys()).chain(&shape.required);
        for name in declared_elsewhere.filter(|name| !members.named.contains_key(**name)) {
            members.for_key(name, |node| ways.push(bad(name, node)));
        }
        ways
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
        Some(vec![Fact::Child(Step::key(&key), vec![Fact::Fails(node)])])
    }
}

/// The ways to be other than an array or an object.
fn ways_to_differ(value: &Value) -> Ways<'_> {
    let other_part =
        |step, part| vec![Fact::Child(step, vec![Fact::Outside(slice::from_ref(part))])];
    let size = |measure, side, size| {
        vec![Fact::Within(Bound { exclusive: true, ..Bound::size(measure, side, size) })]
    };
    let mut ways = Vec::new();
    match value {
        Value::Array(items) => {
            ways.extend(
                items.iter().enumerate().map(|(index, item)| other_part(Step::Index(index), item)),
            );
            ways.extend([Side::Min, Side::Max].map(|side| size(Measure::Items, side, items.len())));
        }
        Value::Object(members) => {
            ways.extend(members.iter().map(|(key, member)| other_part(Step::key(key), member)));
            ways.extend(members.keys().map(|key| vec![Fact::Lacks(key)]));
            ways.push(size(Measure::Properties, Side::Min, members.len()));
        }
        _ => {}
    }
    ways.push(vec![Fact::Is(Types::of(value).complement())]);
    ways
}
