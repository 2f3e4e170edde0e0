//! A value of which an error quotes one part, as `shop` of `shop.orders`, with something else in that place.

use super::hints::{quotations, values_in};
use crate::learn::candidate::{Candidate, Origin};
use crate::learn::draft::Draft;
use crate::learn::slot::Slot;
use crate::learn::weights::hint;
use crate::unique::has_unique_word;

/// A shorter part could be in a value by chance.
const SHORTEST_PART: usize = 2;

/// The first quotation of the error that is a part of the value, with the text before and after it.
pub(crate) fn quoted_part<'v>(value: &'v str, error: &str) -> Option<[&'v str; 3]> {
    let is_in_word = |mark: char| mark.is_alphanumeric() || mark == '_';
    let quoted = quotations(error);
    let part = quoted.first().filter(|part| part.len() >= SHORTEST_PART && **part != value)?;
    value
        .match_indices(part)
        .map(|(start, part)| [&value[..start], part, &value[start + part.len()..]])
        .find(|[before, _, after]| !before.ends_with(is_in_word) && !after.starts_with(is_in_word))
}

/// The part gives way to a name of ours from the same call, to what the error offers, or to nothing.
pub(super) fn in_error(slot: &Slot, draft: &Draft, error: &str) -> Vec<Candidate> {
    let tried = draft.chosen.get(&slot.pointer).map_or(&slot.planned, |chosen| &chosen.value);
    let literal = tried.as_str().filter(|text| !text.contains("${"));
    let Some([before, part, after]) = literal.and_then(|text| quoted_part(text, error)) else {
        return Vec::new();
    };
    let chosen = draft.chosen.values().filter_map(|chosen| chosen.value.as_str());
    let ours = chosen.filter(|name| name.starts_with("${unique.") && name.ends_with('}'));
    let offered =
        values_in(error).into_iter().filter(|name| *name != part && !has_unique_word(name));
    let rest = format!("{before}{after}");
    let without = rest.trim_matches(|mark: char| !mark.is_alphanumeric()).to_owned();
    let replaced = ours.chain(offered).map(|name| format!("{before}{name}{after}"));
    let values = replaced.chain((!without.is_empty() && before.is_empty()).then_some(without));
    let candidate = |(value, position)| {
        let score = hint::OTHER_PART - hint::LATER_IN_ERROR * position;
        Candidate::new(value, score, Origin::ErrorMessage)
    };
    values.zip(0..).map(candidate).collect()
}
