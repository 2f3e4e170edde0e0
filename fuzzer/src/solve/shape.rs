//! A goal flattened into everything that is known about the value.

use serde_json::{Map, Value};

use super::{Fact, PathStep};
use crate::budget::{Budget, NoValue};
use crate::limits;
use crate::number::Number;
use crate::pattern::Pattern;
use crate::schema::{Bound, Items, Measure, Members, NodeId, Rule, RuleId, Schema, Side, Types};

#[derive(Clone)]
pub(super) struct Shape<'g> {
    schema: &'g Schema<'g>,
    waived: Option<RuleId>,
    pub(super) passing: Vec<NodeId>,
    /// Unions whose branch is still to be chosen, and whether only one may pass.
    pub(super) unions: Vec<(&'g [NodeId], bool)>,
    /// Facts that can hold in several ways. One is split up only when a built value misses it.
    pub(super) deferred: Vec<Fact<'g>>,

    pub(super) types: Types,
    /// The types that the rules are about, such as numbers for `maximum`. They are tried first.
    pub(super) concerned: Types,
    pub(super) among: Option<&'g [Value]>,
    pub(super) outside: Vec<&'g [Value]>,
    pub(super) samples: Vec<&'g Value>,
    pub(super) bounds: Vec<Bound>,
    pub(super) near: Option<Number>,
    pub(super) multiples: Vec<(Number, bool)>,

    pub(super) patterns: Vec<(&'g Pattern, bool)>,
    pub(super) format: Option<&'g str>,
    pub(super) type_in_string: Option<Types>,
    pub(super) insists_on_format: bool,
    pub(super) wide: bool,

    pub(super) children: Vec<(PathStep, Vec<Fact<'g>>)>,
    /// Each `unevaluated*` rule, with the subschema for what is left over.
    pub(super) unevaluated: Vec<(RuleId, NodeId)>,
    pub(super) full: u8,

    pub(super) required: Vec<&'g str>,
    pub(super) absent: Vec<&'g str>,
    pub(super) members: Vec<&'g Members<'g>>,
    pub(super) names: Vec<NodeId>,
    pub(super) known: Option<&'g Map<String, Value>>,

    pub(super) items: Vec<&'g Items>,
    pub(super) contains: Vec<(NodeId, Bound)>,
    pub(super) unique: bool,
    pub(super) repeats: bool,
}

/// The sizes that a string, an array or an object may have.
pub(super) struct Sizes {
    pub(super) least: usize,
    pub(super) most: usize,
    pub(super) wanted: Option<usize>,
}

impl Sizes {
    pub(super) fn nearest(&self, usual: usize) -> usize {
        self.wanted.unwrap_or(usual).clamp(self.least, self.most)
    }
}

impl<'g> Shape<'g> {
    pub(super) fn new(schema: &'g Schema<'g>, goal: &[Fact<'g>]) -> Self {
        let mut shape = Self {
            schema,
            waived: goal
                .iter()
                .find_map(|fact| if let Fact::Breaks(rule) = fact { Some(*rule) } else { None }),
            passing: Vec::new(),
            unions: Vec::new(),
            deferred: Vec::new(),
            types: Types::ALL,
            concerned: Types::NONE,
            among: None,
            outside: Vec::new(),
            samples: Vec::new(),
            bounds: Vec::new(),
            near: None,
            multiples: Vec::new(),
            patterns: Vec::new(),
            format: None,
            type_in_string: None,
            insists_on_format: false,
            wide: false,
            children: Vec::new(),
            unevaluated: Vec::new(),
            full: 0,
            required: Vec::new(),
            absent: Vec::new(),
            members: Vec::new(),
            names: Vec::new(),
            known: None,
            items: Vec::new(),
            contains: Vec::new(),
            unique: false,
            repeats: false,
        };
        goal.iter().for_each(|fact| shape.assume(fact.clone()));
        shape
    }

    /// What a copy of the shape costs, in steps.
    pub(super) fn weight(&self) -> u64 {
        8 + (self.passing.len() + self.deferred.len() + self.required.len() + self.children.len())
            as u64
            / 2
    }

    fn restrict(&mut self, types: Types) {
        self.types = self.types.and(types);
    }

    pub(super) fn assume(&mut self, fact: Fact<'g>) {
        match fact {
            Fact::Passes(node) => self.pass(node),
            Fact::Fails(node) if self.passing.contains(&node) && self.waived.is_none() => {
                self.restrict(Types::NONE)
            }
            Fact::Fails(_) | Fact::Keeps(_) | Fact::Breaks(_) => self.deferred.push(fact),
            Fact::Is(types) => self.restrict(types),
            Fact::Among(members) => {
                self.restrict(Types::of_all(members));
                self.among =
                    self.among.filter(|other| other.len() <= members.len()).or(Some(members));
            }
            Fact::Outside(members) => self.outside.push(members),
            Fact::Within(bound) => {
                self.restrict(bound.measure.types());
                self.bounds.push(bound);
            }
            Fact::NoMultipleOf(step) => {
                self.restrict(Types::NUMBER);
                self.multiples.push((step, false));
            }
            Fact::Matches(pattern, wanted) => {
                self.restrict(Types::STRING);
                self.patterns.push((pattern, wanted));
            }
            Fact::Child(step, goal) => {
                self.restrict(if matches!(step, PathStep::Key(_)) {
                    Types::OBJECT
                } else {
                    Types::ARRAY
                });
                self.children.push((step, goal));
            }
            Fact::Lacks(name) => self.absent.push(name),
            Fact::Repeats => {
                self.restrict(Types::ARRAY);
                self.repeats = true;
            }
            Fact::Contains(node, count) => {
                self.restrict(Types::ARRAY);
                self.contains.push((node, count));
            }
            Fact::Near(target) => self.near = Some(target),
            Fact::Wide => self.wide = true,
            Fact::Formatted => self.insists_on_format = true,
            Fact::Full(levels) => self.full = levels,
            Fact::Known(values) => self.known = Some(values),
        }
    }

    fn pass(&mut self, id: NodeId) {
        if self.passing.contains(&id) {
            return;
        }
        self.passing.push(id);
        let node = &self.schema.nodes[id];
        self.format = self.format.or(node.format);
        self.type_in_string = self.type_in_string.or(node.type_in_string);
        self.samples.extend(&node.samples);
        for (rule, keyword) in self.schema.rules_of(id) {
            if Some(rule) != self.waived {
                self.keep(rule, &keyword.rule);
            }
        }
    }

    fn keep(&mut self, id: RuleId, rule: &'g Rule<'g>) {
        if rule.concerns() != Types::ALL {
            self.concerned = self.concerned.or(rule.concerns());
        }
        match rule {
            Rule::Never => self.restrict(Types::NONE),
            Rule::Unexplored | Rule::Format(_) => {}
            Rule::Type(types) => self.restrict(*types),
            Rule::Among(members) => self.assume(Fact::Among(members)),
            Rule::Bound(bound) => self.bounds.push(*bound),
            Rule::MultipleOf(step) => self.multiples.push((*step, true)),
            Rule::Pattern(pattern) => self.patterns.push((pattern, true)),
            Rule::Required(name) => self.required.push(name),
            Rule::Members(members) => self.members.push(members),
            Rule::Names(node) => self.names.push(*node),
            Rule::UnevaluatedMembers(rest) | Rule::UnevaluatedItems(rest) => {
                self.unevaluated.push((id, *rest))
            }
            Rule::Items(items) => self.items.push(items),
            Rule::Contains { node, count } => self.contains.push((*node, *count)),
            Rule::Unique => self.unique = true,
            Rule::Ref(node) | Rule::All(node) => self.pass(*node),
            Rule::Union { branches, exclusive } => self.unions.push((branches, *exclusive)),
            Rule::Not(node) => self.assume(Fact::Fails(*node)),
            Rule::Needs { .. } | Rule::When { .. } | Rule::If { .. } => {
                self.deferred.push(Fact::Keeps(id))
            }
        }
    }

    pub(super) fn excludes(&self, value: &Value) -> bool {
        self.outside.iter().any(|members| self.schema.is_among(members, value))
    }

    /// `None` if no size is left, or none up to `limit`.
    pub(super) fn sizes(&self, measure: Measure, limit: usize, budget: &Budget) -> Option<Sizes> {
        let edges = |side| {
            self.bounds
                .iter()
                .filter(move |bound| bound.measure == measure && bound.side == side)
                .map(Bound::edge)
        };
        let least = edges(Side::Min).max().unwrap_or(0).max(0);
        let most = edges(Side::Max).min().unwrap_or(i64::MAX);
        if least > most {
            return None;
        }
        // One past the limit is allowed, so that a bound at the limit can be broken.
        let mut largest = limit as i64 + 1;
        if least > largest {
            largest = largest.max(self.largest_minimum(measure, limit) + 1);
        }
        if least > largest {
            budget.note(NoValue::TooLarge);
            return None;
        }
        let wanted = self.near.map(|near| near.to_float().clamp(0.0, largest as f64) as usize);
        Some(Sizes { least: least as usize, most: most.min(largest) as usize, wanted })
    }

    /// A minimum gets more room than `limit`, since there may be no valid call without it.
    fn largest_minimum(&self, measure: Measure, limit: usize) -> i64 {
        let rules = self.schema.nodes.iter().flat_map(|node| node.rules());
        let minimums = rules.filter_map(|rule| match rule {
            Rule::Bound(bound) if (bound.measure, bound.side) == (measure, Side::Min) => {
                Some(bound.edge())
            }
            _ => None,
        });
        minimums
            .filter(|size| *size <= (limit * limits::ROOM_FOR_MINIMUM) as i64)
            .max()
            .unwrap_or(0)
    }

    /// What one property or item must meet: the goal's facts about it, and each `unevaluated*` rule that
    /// applies to it. `covers` tells whether another rule evaluates it.
    pub(super) fn demands_on(
        &self,
        step: &PathStep,
        covers: impl Fn(&Rule<'g>) -> bool,
    ) -> Vec<Fact<'g>> {
        let container = if matches!(step, PathStep::Key(_)) { Types::OBJECT } else { Types::ARRAY };
        let mut goal = Vec::new();
        for &(asking, rest) in &self.unevaluated {
            let scope = self.schema.in_place(asking.node, |rule| !matches!(rule, Rule::Not(_)));
            let mut others = scope
                .iter()
                .filter(|node| self.passing.contains(node))
                .flat_map(|node| self.schema.rules_of(*node));
            let is_catch_all = |rule: &Rule<'_>| {
                matches!(rule, Rule::UnevaluatedMembers(_) | Rule::UnevaluatedItems(_))
                    && rule.concerns() == container
            };
            let applies = is_catch_all(&self.schema.keyword(asking).rule);
            if applies
                && !others.any(|(id, other)| {
                    id != asking && (is_catch_all(&other.rule) || covers(&other.rule))
                })
            {
                goal.push(Fact::Passes(rest));
            }
        }
        for (_, demands) in self.children.iter().filter(|(at, _)| at == step) {
            goal.extend_from_slice(demands);
        }
        if self.full > 1 {
            goal.push(Fact::Full(self.full - 1));
        }
        goal
    }
}
