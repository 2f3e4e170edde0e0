//! Building arrays.

use std::collections::HashSet;

use serde_json::Value;

use super::{Fact, Hint, LEAN_DEPTH, PathStep, Shape, Solver};
use crate::budget::NoValue;
use crate::schema::{Measure, NodeId, Rule, Side, Truth};
use crate::{json, limits};

const STEPS_PER_ITEM: u64 = 4;

/// An array under construction.
struct PartialArray<'s, 'g> {
    shape: &'s Shape<'g>,
    items: Vec<Value>,
    spellings: HashSet<String>,
    /// For each `contains` of the shape, how many items pass it.
    counts: Vec<i64>,
    needs_repeat: bool,
}

impl PartialArray<'_, '_> {
    /// The `contains` subschemas that need more items (`Side::Min`), or that allow no more (`Side::Max`).
    fn at_edge(&self, side: Side) -> Vec<NodeId> {
        let counted = self.shape.contains.iter().zip(&self.counts);
        let at_edge = counted.filter(|((_, bound), count)| {
            bound.side == side && (**count < bound.edge()) == (side == Side::Min)
        });
        at_edge.map(|((node, _), _)| *node).collect()
    }

    fn is_unfinished(&self) -> bool {
        self.needs_repeat || !self.at_edge(Side::Min).is_empty()
    }
}

impl Solver<'_> {
    pub(super) fn array(&self, shape: &Shape<'_>, hint: Hint<'_>) -> Option<Value> {
        let mut sizes = shape.sizes(Measure::Items, limits::ARRAY_ITEMS, &self.budget)?;
        let singled_out = shape.children.iter().filter_map(|(step, _)| {
            if let PathStep::Index(index) = step { Some(index + 1) } else { None }
        });
        sizes.least = sizes.least.max(singled_out.max().unwrap_or(0));
        let no_count_fits = shape.contains.iter().any(|(_, bound)| bound.edge() < 0);
        if sizes.least > sizes.most || shape.unique && shape.repeats || no_count_fits {
            return None;
        }
        let tuple = shape.items.iter().map(|items| items.prefix.len()).max().unwrap_or(0);
        let usual = match hint.like.and_then(Value::as_array) {
            Some(like) if !like.is_empty() => like.len(),
            _ if hint.depth > LEAN_DEPTH => 0,
            _ => tuple.max(1),
        };
        let wanted = sizes.nearest(usual);
        let counts = vec![0; shape.contains.len()];
        let mut array = PartialArray {
            shape,
            items: Vec::new(),
            spellings: HashSet::new(),
            counts,
            needs_repeat: shape.repeats,
        };
        while array.items.len() < sizes.most
            && (array.items.len() < wanted || array.is_unfinished())
        {
            let was_short = array.at_edge(Side::Min);
            let counts_before = array.counts.clone();
            let Some(item) = self.next_item(&mut array, hint) else { break };
            for ((node, _), count) in shape.contains.iter().zip(&mut array.counts) {
                *count += i64::from(self.checker().passes(*node, &item) == Truth::Yes);
            }
            array.items.push(item);
            let is_stuck = !was_short.is_empty() && array.counts == counts_before;
            if is_stuck && array.items.len() > wanted.max(tuple) + shape.children.len() {
                break;
            }
        }
        if array.items.len() >= sizes.least && !array.is_unfinished() {
            return Some(Value::Array(array.items));
        }
        if shape.unique || shape.repeats || !shape.contains.is_empty() {
            // Items are chosen one by one and never taken back, so another order might have worked.
            self.budget.note(NoValue::NotFound);
        }
        None
    }

    fn next_item(&self, array: &mut PartialArray<'_, '_>, hint: Hint<'_>) -> Option<Value> {
        let (shape, index) = (array.shape, array.items.len());
        let step = PathStep::Index(index);
        let hint = Hint { variant: hint.variant + index, ..hint.part(&step) };
        let goal_with = |contained: &[NodeId]| {
            let covers = |rule: &Rule<'_>| match rule {
                Rule::Items(items) => items.at(index).is_some(),
                Rule::Contains { node, .. } => contained.contains(node),
                _ => false,
            };
            let mut goal = shape.demands_on(&step, covers);
            goal.extend(
                shape
                    .items
                    .iter()
                    .filter_map(|items| items.at(index))
                    .chain(contained.iter().copied())
                    .map(Fact::Passes),
            );
            goal.extend(array.at_edge(Side::Max).into_iter().map(Fact::Fails));
            goal
        };
        // Try to count towards every unmet `contains` at once, then towards one, then towards none.
        let short = array.at_edge(Side::Min);
        let mut goals = vec![goal_with(&short)];
        if !short.is_empty() {
            if short.len() > 1 {
                goals.extend(short.chunks(1).map(goal_with));
            }
            goals.push(goal_with(&[]));
        }
        if !shape.unevaluated.is_empty() {
            goals.extend(shape.contains.iter().map(|(node, _)| goal_with(&[*node])));
        }
        let item = goals.into_iter().take_while(|_| self.budget.spend(STEPS_PER_ITEM)).find_map(
            |goal| {
                let with = |fact| self.value(&[goal.as_slice(), &[fact]].concat(), hint);
                if array.needs_repeat
                    && let Some(repeat) = with(Fact::Among(&array.items))
                {
                    array.needs_repeat = false;
                    return Some(repeat);
                }
                let item = self.value(&goal, hint)?;
                if shape.unique && array.spellings.contains(&json::compact(&item)) {
                    with(Fact::Outside(&array.items))
                } else {
                    Some(item)
                }
            },
        )?;
        array.spellings.extend(shape.unique.then(|| json::compact(&item)));
        Some(item)
    }
}
