//! Lets the solver work on arrays past its size limit, such as embeddings.
//!
//! Large bounds are swapped for smaller ones in the same order: 1,536 and 3,072 become 903 and 906.
//! An array of 904 items is then "one more than the first bound", and is padded to 1,537.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::budget::Budget;
use crate::number::Number;
use crate::schema::{Measure, Rule, Schema};
use crate::{json, limits};

/// Sizes up to this one stand for themselves.
const EXACT: usize = limits::ARRAY_ITEMS - 100;
/// Each bound needs a size below it, its own, and one above it.
const SPACING: usize = 3;

pub(super) struct Scale {
    /// The bounds that were swapped, in order.
    bounds: Vec<usize>,
}

impl Scale {
    /// Leaves a schema alone if the solver can reach all its bounds.
    pub(super) fn shrink(schema: &mut Schema<'_>) -> Self {
        let size = |limit: &Number| limit.to_float() as usize;
        let mut large = Vec::new();
        for keyword in schema.nodes.iter_mut().flat_map(|node| &mut node.keywords) {
            if let Rule::Bound(bound) = &mut keyword.rule
                && bound.measure == Measure::Items
                && size(&bound.limit) > EXACT
            {
                large.push(&mut bound.limit);
            }
        }
        let bounds = Vec::from_iter(large.iter().map(|limit| size(limit)).collect::<BTreeSet<_>>());
        if bounds.last().is_none_or(|largest| *largest <= limits::ARRAY_ITEMS) {
            return Self { bounds: Vec::new() };
        }
        for limit in large {
            let rank = bounds.partition_point(|bound| *bound < size(limit));
            *limit = Number::from_size(EXACT + SPACING * (rank + 1));
        }
        Self { bounds }
    }

    pub(super) fn is_reduced(&self) -> bool {
        !self.bounds.is_empty()
    }

    /// Brings each array to the size that it stands for, by repeating its last item.
    /// `None` if that is more than the budget pays for.
    pub(super) fn restore(&self, value: &mut Value, budget: &Budget) -> Option<()> {
        match value {
            Value::Object(members) => {
                members.values_mut().try_for_each(|member| self.restore(member, budget))
            }
            Value::Array(items) => {
                items.iter_mut().try_for_each(|item| self.restore(item, budget))?;
                if let Some(size) = self.real_size(items.len()) {
                    let filler = items.last()?.clone();
                    let bytes = size.saturating_mul(json::compact(&filler).len() + 1);
                    budget.spend(bytes as u64).then(|| items.resize(size, filler))?;
                }
                Some(())
            }
            _ => Some(()),
        }
    }

    fn real_size(&self, size: usize) -> Option<usize> {
        let past = size.checked_sub(EXACT + SPACING - 1)?;
        Some((self.bounds.get(past / SPACING)? - 1).saturating_add(past % SPACING))
    }
}
