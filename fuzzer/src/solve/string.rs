//! Building strings.

use serde_json::Value;

use super::shape::Sizes;
use super::string_search::StringSearch;
use super::{Hint, Shape, Solver};
use crate::budget::NoValue;
use crate::pattern::Automaton;
use crate::schema::{Measure, Types};
use crate::{format, limits};

const USUAL_LENGTH: usize = 6;
/// Four, two and three bytes in UTF-8. The first is also two units in UTF-16.
const WIDE: &str = "😀é語";
/// How far from the preferred length a pattern is searched.
const LENGTHS_TRIED: usize = 1_024;
/// How many strings that the automata allow may be turned down by the real pattern or the format.
const ATTEMPTS: usize = 256;

impl Solver<'_> {
    pub(super) fn string(&self, shape: &Shape<'_>, hint: Hint<'_>) -> Option<Value> {
        let sizes = shape.sizes(Measure::Length, limits::STRING_CHARS, &self.budget)?;
        let format = shape.format.filter(|name| format::is_known(name));
        let mut text = self.text(shape, hint, &sizes, format);
        if text.is_none() && format.is_some() {
            // `format` asserts nothing by itself, so it gives way to the rules that do.
            if shape.insists_on_format {
                self.budget.note(NoValue::OffFormat);
            } else {
                text = self.text(shape, hint, &sizes, None);
            }
        }
        text.map(Value::String)
    }

    fn text(
        &self,
        shape: &Shape<'_>,
        hint: Hint<'_>,
        sizes: &Sizes,
        format: Option<&str>,
    ) -> Option<String> {
        let fits = |text: &str| {
            self.budget.spend(1 + text.len() as u64 / 8)
                && (sizes.least..=sizes.most).contains(&text.chars().count())
                && (shape.outside.is_empty() || !shape.excludes(&text.into()))
                && shape.patterns.iter().all(|(pattern, wanted)| {
                    self.budget.or_give_up(pattern.matches_within(text, &self.budget))
                        == Some(*wanted)
                })
        };
        let plain = |nth: usize| match format {
            Some(name) => {
                let usual = format::sample(name, nth, None)?;
                let length = sizes.nearest(usual.len());
                if length == usual.len() {
                    Some(usual)
                } else {
                    format::sample(name, nth, Some(length))
                        .filter(|text| format::honours(name, text))
                }
            }
            None if shape.wide && shape.type_in_string.is_none() => {
                Some(WIDE.chars().cycle().take(sizes.nearest(USUAL_LENGTH)).collect())
            }
            None => {
                let spelled = shape.type_in_string.map(|types| {
                    if types == Types::NUMBER {
                        (nth + 1).to_string()
                    } else {
                        (nth % 2 == 1).to_string()
                    }
                });
                let is_usable = |text: &String| nth < 2 && sizes.nearest(text.len()) == text.len();
                spelled
                    .filter(is_usable)
                    .or_else(|| Some(format::word(nth, sizes.nearest(USUAL_LENGTH))))
            }
        };
        let excluded: usize = shape.outside.iter().map(|members| members.len()).sum();
        let tries = if shape.patterns.is_empty() { excluded + 1 } else { 1 };
        // A string near the valid one shows that the pattern is checked to its end.
        let like = if shape.wide { None } else { hint.like.and_then(Value::as_str) };
        let stays_close = like.is_some() && shape.patterns.iter().any(|(_, wanted)| !wanted);
        if !stays_close
            && let Some(text) =
                (hint.variant..).take(tries).filter_map(plain).find(|text| fits(text))
        {
            return Some(text);
        }
        if shape.patterns.is_empty() && (format.is_some() || sizes.most == 0) {
            return None;
        }
        let model = like
            .map(str::to_owned)
            .or_else(|| plain(0))
            .or_else(|| format::sample(format?, 0, None))?;
        let fits = |text: &str| fits(text) && format.is_none_or(|name| format::honours(name, text));
        self.conditions(shape)?.iter().find_map(|automata| {
            let spell = |skip| {
                self.spell(automata, shape, sizes, &model, (skip, ATTEMPTS + excluded), &fits)
            };
            spell(hint.variant).or_else(|| (hint.variant > 0).then(|| spell(0))?)
        })
    }

    /// Sets of automata, any one of which gives strings worth trying on the patterns.
    fn conditions<'g>(&self, shape: &Shape<'g>) -> Option<Vec<Vec<(&'g Automaton, bool)>>> {
        let mut sets = vec![Vec::new()];
        for (pattern, wanted) in &shape.patterns {
            let parts = self.budget.or_give_up(pattern.automata())?;
            let flipping = |flipped: Option<usize>| {
                let parts = parts.iter().enumerate();
                parts
                    .map(|(index, (automaton, inside))| {
                        (automaton, *inside != (Some(index) == flipped))
                    })
                    .collect::<Vec<_>>()
            };
            let mut options = vec![flipping(None)];
            if !wanted {
                self.budget.note(NoValue::NotFound);
                // To miss the pattern, first break one automaton and keep the others, then break one and
                // ignore the others. Last, keep them all: a back-reference can still fail.
                let separable = if parts.len() > 1 { parts } else { &[] };
                let alone = separable.iter().map(|(automaton, inside)| vec![(automaton, !inside)]);
                options = (0..parts.len())
                    .map(|index| flipping(Some(index)))
                    .chain(alone)
                    .chain(options)
                    .collect();
            }
            let joined = sets.iter().flat_map(|set| {
                options.iter().map(move |option| [set.as_slice(), option].concat())
            });
            sets = joined.take(ATTEMPTS).collect();
        }
        Some(sets)
    }

    fn spell(
        &self,
        automata: &[(&Automaton, bool)],
        shape: &Shape<'_>,
        sizes: &Sizes,
        model: &str,
        (mut skip, allowance): (usize, usize),
        fits: &impl Fn(&str) -> bool,
    ) -> Option<String> {
        let mut search = self.budget.or_give_up(StringSearch::new(
            automata,
            if shape.wide { WIDE } else { "" },
            &self.budget,
        ))?;
        let model: Vec<char> = model.chars().collect();
        let first = sizes.nearest(model.len().max(1));
        let shorter = (sizes.least.max(1)..=first).rev().take(LENGTHS_TRIED);
        let longer = (first + 1..=sizes.most).take(LENGTHS_TRIED);
        let mut attempts = allowance;
        let mut lengths = shorter.chain(longer).chain((sizes.least == 0).then_some(0));
        let found = lengths.find_map(|length| {
            // One length may not use up all the attempts, since the right string may be longer.
            let mut share = attempts.div_ceil(2);
            attempts -= share;
            let found = search.find(&model, length, (&mut skip, &mut share), fits);
            attempts += share;
            found
        });
        if found.is_none() && (attempts < allowance || sizes.most - sizes.least >= LENGTHS_TRIED) {
            self.budget.note(NoValue::NotFound);
        }
        found
    }
}
