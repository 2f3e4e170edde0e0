//! Finds a plain value that meets a goal.
//!
//! The goal is flattened into a shape, a branch is chosen for each union, and a value is built.
//! Facts that can hold in several ways are left aside until a built value misses one, and only then
//! are its alternatives tried. So the usual schema costs one attempt, and nothing is returned unchecked.

mod alternatives;
mod array;
mod fact;
mod numeric;
mod object;
mod shape;
mod string;
mod string_search;

use std::cell::RefCell;

use serde_json::Value;

pub(crate) use self::alternatives::Alternatives;
pub(crate) use self::fact::{Fact, PathStep};
use self::shape::Shape;
use crate::budget::{Budget, NoValue};
use crate::schema::{Checker, NodeId, Rule, Schema, Types};
use crate::{format, limits};

/// From this depth on, null and `[]` are preferred, or recursive schemas would give huge values.
const LEAN_DEPTH: usize = 6;
const TYPE_ORDER: [Types; 6] =
    [Types::STRING, Types::NUMBER, Types::BOOLEAN, Types::OBJECT, Types::ARRAY, Types::NULL];

/// Which of the values that meet a goal to prefer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hint<'v> {
    like: Option<&'v Value>,
    /// Whether the optional parts of `like` stay too.
    whole: bool,
    /// Different variants give different values where they can.
    variant: usize,
    depth: usize,
}

impl<'v> Hint<'v> {
    /// Change as little of `value` as possible.
    pub(crate) fn keep(value: Option<&'v Value>) -> Self {
        Self { like: value, whole: true, ..Self::default() }
    }

    /// Reuse the parts of `value` that are needed.
    pub(crate) fn reuse(value: Option<&'v Value>) -> Self {
        Self { like: value, ..Self::default() }
    }

    pub(crate) fn variant(variant: usize) -> Self {
        Self { variant, ..Self::default() }
    }

    fn part(self, step: &PathStep) -> Self {
        Self { like: self.like.and_then(|like| step.of(like)), depth: self.depth + 1, ..self }
    }
}

pub(crate) struct Solver<'a> {
    pub(crate) schema: &'a Schema<'a>,
    pub(crate) budget: Budget,
    /// The subschemas of each container under construction. Meeting them again is endless recursion.
    building: RefCell<Vec<Vec<NodeId>>>,
}

/// One goal being solved.
struct Task<'g> {
    solver: &'g Solver<'g>,
    goal: &'g [Fact<'g>],
    checker: Checker<'g>,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(schema: &'a Schema<'a>) -> Self {
        Self { schema, budget: Budget::default(), building: RefCell::default() }
    }

    pub(crate) fn checker(&self) -> Checker<'_> {
        Checker { schema: self.schema, budget: &self.budget, waived: None }
    }

    pub(crate) fn solve(&self, goal: &[Fact<'_>], hint: Hint<'_>) -> Result<Value, NoValue> {
        self.budget.attempt(|| self.value(goal, hint))
    }

    /// The name for one more property of an object that meets `goal`: one that is not declared, and
    /// that matches `pattern` or else none of the object's `patternProperties`.
    pub(crate) fn new_key<'g>(
        &'g self,
        goal: &[Fact<'g>],
        pattern: Option<&'g crate::pattern::Pattern>,
    ) -> Result<String, NoValue> {
        self.budget.attempt(|| self.key(&Shape::new(self.schema, goal), pattern, 0))
    }

    fn value(&self, goal: &[Fact<'_>], hint: Hint<'_>) -> Option<Value> {
        if hint.depth > limits::VALUE_DEPTH {
            self.budget.note(NoValue::TooLarge);
            return None;
        }
        let checker = self.checker().waiving(goal.iter().find_map(Fact::broken_rule));
        let task = Task { solver: self, goal, checker };
        let kept = hint.like.filter(|like| {
            hint.whole && !goal.iter().any(Fact::wants_new_value) && task.is_met_by(like)
        });
        kept.cloned().or_else(|| task.search(Shape::new(self.schema, goal), hint))
    }
}

impl<'g> Task<'g> {
    fn is_met_by(&self, value: &Value) -> bool {
        self.goal.iter().all(|fact| fact.holds(self.checker, value))
    }

    fn search(&self, mut shape: Shape<'g>, hint: Hint<'_>) -> Option<Value> {
        if shape.types == Types::NONE || !self.solver.budget.spend(shape.weight()) {
            return None;
        }
        if let Some((branches, exclusive)) = shape.unions.pop() {
            return self.choose_branch(&shape, branches, exclusive, hint);
        }
        let sample = self.suggestion(&shape, hint);
        if let Some(scalar) = sample.filter(|sample| !sample.is_array() && !sample.is_object()) {
            return Some(scalar.clone());
        }
        if let Some(members) = shape.among {
            let (passed_over, first) = members.split_at(hint.variant % members.len());
            let ordered = first.iter().chain(passed_over);
            let (values, nulls) = (
                ordered.clone().filter(|member| !member.is_null()),
                ordered.filter(|member| member.is_null()),
            );
            let fits =
                |member: &&Value| shape.types.meets(Types::of(member)) && self.is_met_by(member);
            return sample.into_iter().chain(values).chain(nulls).find(fits).cloned();
        }
        let hint =
            if hint.like.is_none() { Hint { like: sample, whole: false, ..hint } } else { hint };
        let first = match hint.like.filter(|like| !like.is_null()) {
            Some(like) => Types::of(like),
            None if hint.depth > LEAN_DEPTH && shape.types.meets(Types::NULL) => Types::NULL,
            None if shape.concerned == Types::NONE && shape.format.is_none() => {
                shape.type_in_string.unwrap_or(Types::NONE)
            }
            None => shape.concerned,
        };
        let preferred = TYPE_ORDER.into_iter().filter(|types| types.meets(first));
        let others = TYPE_ORDER.into_iter().filter(|types| !types.meets(first));
        let allowed = shape.types;
        for types in preferred.chain(others).filter(|types| types.meets(allowed)) {
            let Some(value) = self.build(types, &shape, hint) else { continue };
            if let Some(alternatives) = self.alternatives_to_mend(&mut shape, &value) {
                return alternatives
                    .into_iter()
                    .find_map(|facts| self.search_with(&shape, facts, hint));
            }
            if self.is_met_by(&value) {
                return Some(value);
            }
            self.solver.budget.note(NoValue::NotFound);
        }
        None
    }

    fn search_with(
        &self,
        shape: &Shape<'g>,
        facts: impl IntoIterator<Item = Fact<'g>>,
        hint: Hint<'_>,
    ) -> Option<Value> {
        let mut shape = self.solver.budget.spend(shape.weight()).then(|| shape.clone())?;
        facts.into_iter().for_each(|fact| shape.assume(fact));
        self.search(shape, hint)
    }

    fn choose_branch(
        &self,
        shape: &Shape<'g>,
        branches: &[NodeId],
        exclusive: bool,
        hint: Hint<'_>,
    ) -> Option<Value> {
        let schema = self.solver.schema;
        let mut order: Vec<NodeId> = branches
            .iter()
            .copied()
            .filter(|branch| shape.passing.contains(branch))
            .take(1)
            .collect();
        if order.is_empty() {
            order.extend(branches);
            let is_null = |branch: NodeId| schema.nodes[branch].types() == Types::NULL;
            let has_choice = branches.iter().filter(|branch| !is_null(**branch)).count() > 1;
            let height = |branch| if has_choice { schema.height(branch) } else { 0 };
            order.sort_by_key(|branch| {
                // A plain string comes last: beside stricter branches, the server seldom takes just any text.
                let is_free_string = schema.nodes[*branch].is_free_string();
                (is_null(*branch) != (hint.depth > LEAN_DEPTH), height(*branch), is_free_string)
            });
        }
        order.into_iter().find_map(|chosen| {
            let others_fail = branches
                .iter()
                .filter(|branch| exclusive && **branch != chosen)
                .map(|other| Fact::Fails(*other));
            self.search_with(shape, [Fact::Passes(chosen)].into_iter().chain(others_fail), hint)
        })
    }

    /// The hinted value or one of the schema's own, if it will do.
    fn suggestion<'v>(&self, shape: &Shape<'g>, hint: Hint<'v>) -> Option<&'v Value>
    where
        'g: 'v,
    {
        if shape.near.is_some() || shape.wide {
            return None;
        }
        let is_useful = |sample: &&Value| match sample {
            Value::Null => false,
            Value::Array(items) => !items.is_empty(),
            Value::String(text) => shape
                .format
                .is_none_or(|name| !format::is_known(name) || format::honours(name, text)),
            _ => true,
        };
        let scalar_like =
            hint.like.filter(|like| shape.among.is_some() || !like.is_array() && !like.is_object());
        let samples = shape.samples.iter().copied().skip(hint.variant);
        scalar_like
            .into_iter()
            .chain(samples)
            .filter(is_useful)
            .find(|sample| self.is_met_by(sample))
    }

    fn build(&self, types: Types, shape: &Shape<'g>, hint: Hint<'_>) -> Option<Value> {
        let allowed = |value: &Value| !shape.excludes(value);
        match types {
            Types::NULL => Some(Value::Null).filter(allowed),
            Types::BOOLEAN => {
                // False comes first, since it is the safer value of a flag such as `force`.
                let first = hint.variant % 2 == 1;
                [first, !first].map(Value::Bool).into_iter().find(allowed)
            }
            Types::NUMBER => self.solver.number(shape, hint),
            Types::STRING => self.solver.string(shape, hint),
            Types::ARRAY => self.unless_recursing(shape, || self.solver.array(shape, hint)),
            _ => self.unless_recursing(shape, || self.solver.object(shape, hint)),
        }
    }

    fn unless_recursing(
        &self,
        shape: &Shape<'g>,
        build: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        if !self.goal.iter().all(|fact| {
            matches!(fact, Fact::Passes(_) | Fact::Full(_) | Fact::Known(_) | Fact::Is(_))
        }) {
            return build();
        }
        let is_wrapper =
            |rule: &Rule<'_>| matches!(rule, Rule::Ref(_) | Rule::All(_) | Rule::Union { .. });
        let mut nodes = shape.passing.clone();
        nodes.retain(|node| !self.solver.schema.nodes[*node].rules().all(is_wrapper));
        if !nodes.is_empty() && self.solver.building.borrow().contains(&nodes) {
            return None;
        }
        self.solver.building.borrow_mut().push(nodes);
        let value = build();
        self.solver.building.borrow_mut().pop();
        value
    }
}
