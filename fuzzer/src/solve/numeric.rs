//! Building numbers.

use serde_json::Value;

use super::{Hint, Shape, Solver};
use crate::budget::NoValue;
use crate::number::{Decimal, Number};
use crate::schema::{Bound, Measure, Side, Types};

/// Enough to get past the multiples on which decimal and binary arithmetic disagree.
const TRIES_PER_STEP: usize = 64;
const FINEST_SCALE: u32 = 15;

impl Solver<'_> {
    pub(super) fn number(&self, shape: &Shape<'_>, hint: Hint<'_>) -> Option<Value> {
        let bounds: Vec<&Bound> =
            shape.bounds.iter().filter(|bound| bound.measure == Measure::Value).collect();
        let on = |side| bounds.iter().copied().filter(move |bound| bound.side == side);
        if on(Side::Min)
            .any(|min| on(Side::Max).any(|max| !min.admits(max.limit) || !max.admits(min.limit)))
        {
            return None;
        }
        let fits = |number: &Number| {
            self.budget.spend(1)
                && shape.types.meets(if number.is_whole() {
                    Types::INTEGER
                } else {
                    Types::FRACTION
                })
                && bounds.iter().all(|bound| bound.admits(*number))
                && shape.multiples.iter().all(|(step, wanted)| {
                    let is_multiple = number.is_multiple_of(*step);
                    self.budget.or_give_up(is_multiple) == Some(*wanted)
                })
                && (shape.outside.len() < 32 || self.budget.spend(shape.outside.len() as u64))
                && !shape.excludes(&number.to_value())
        };
        let target = shape.near.unwrap_or(Number::Whole(1));
        let tries =
            TRIES_PER_STEP + shape.outside.iter().map(|members| members.len()).sum::<usize>();
        let mut tried_all = false;
        let is_exact_target = shape.near.is_some_and(|near| fits(&near));
        let on_a_step = steps(shape, target).take_while(|_| !is_exact_target).find_map(|step| {
            let first = on(Side::Min)
                .map(|min| step.steps_to(min.limit))
                .max()
                .unwrap_or(crate::number::LOWEST);
            let last = on(Side::Max)
                .map(|max| step.steps_to(max.limit))
                .min()
                .unwrap_or(crate::number::HIGHEST);
            let count = (last - first + 1).max(1);
            tried_all = count <= tries as i128
                && first > crate::number::LOWEST
                && last < crate::number::HIGHEST;
            let start = step.steps_to(target).clamp(first, last.max(first));
            // Up from the target to the last step, then down from the target.
            let nth =
                |index: i128| if start + index <= last { start + index } else { last - index };
            (0..count)
                .take(tries)
                .filter_map(|index| step.times(nth((index + hint.variant as i128) % count)))
                .find(fits)
        });
        // Out of reach of any step, a neighbour could round to the bound itself, so go well past it.
        let far = |bound: &&Bound| [1.0, 2.0, 0.5].map(|factor| bound.limit.to_float() * factor);
        let beyond_steps = || {
            bounds
                .iter()
                .flat_map(far)
                .filter(|float| float.is_finite())
                .map(Number::from_float)
                .find(|number| {
                    fits(number)
                        && bounds.iter().all(|bound| {
                            !bound.exclusive || bound.limit.to_float() != number.to_float()
                        })
                })
        };
        let found = if is_exact_target { shape.near } else { on_a_step.or_else(beyond_steps) };
        let is_discrete = !shape.types.meets(Types::FRACTION)
            || shape.multiples.iter().any(|(_, wanted)| *wanted);
        if found.is_none() && !(tried_all && is_discrete) {
            self.budget.note(NoValue::NotFound);
        }
        found.map(Number::to_value)
    }
}

/// The distances between candidates, plainest first.
fn steps(shape: &Shape<'_>, target: Number) -> impl Iterator<Item = Decimal> {
    let whole = (!shape.types.meets(Types::FRACTION)).then_some(Some(Decimal::ONE));
    let demanded =
        shape.multiples.iter().filter(|(_, wanted)| *wanted).map(|(step, _)| Decimal::of(*step));
    let forced = demanded.chain(whole).reduce(|one, other| one?.least_common_multiple(other?));
    let free = forced.is_none().then(|| {
        let own =
            Decimal { digits: 1, scale: Decimal::of(target).map_or(0, |target| target.scale) };
        let finer =
            (1..=FINEST_SCALE).flat_map(|scale| [5, 1].map(|digits| Decimal { digits, scale }));
        [own].into_iter().chain(finer)
    });
    forced.flatten().into_iter().chain(free.into_iter().flatten())
}
