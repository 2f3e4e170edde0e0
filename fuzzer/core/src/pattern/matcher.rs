//! Whether a pattern matches, with look-around and back-references, in a counted number of steps.
//!
//! Only yes or no is asked, so nothing backtracks: each part of the pattern takes the set of places
//! that a match can have reached, and gives the next set. For `a+b` on `xaab`, the start is every
//! place, `a+` leaves 2 and 3, and `b` leaves 4. The pattern matches if any place is left.

use std::collections::HashSet;
use std::ops::Range;

#[derive(Debug)]
pub(super) enum Part {
    /// One character from these sorted ranges.
    Class(Vec<(char, char)>),
    /// Something of which the meaning is not known here, such as a rare Unicode property.
    Unknown,
    Sequence(Vec<Part>),
    Either(Vec<Part>),
    /// `groups` are the capture groups in the body, which each round starts without.
    Repeat {
        body: Box<Part>,
        least: u64,
        most: u64,
        groups: Range<usize>,
    },
    Group {
        index: usize,
        body: Box<Part>,
    },
    BackReference {
        index: usize,
        ignores_case: bool,
    },
    Start {
        of_line: bool,
    },
    End {
        of_line: bool,
    },
    WordBoundary {
        wanted: bool,
    },
    Look {
        behind: bool,
        wanted: bool,
        body: Box<Part>,
    },
}

/// How far one way of matching has come.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    at: usize,
    /// The text of each group that a back-reference names, as byte offsets.
    captures: Vec<(usize, usize)>,
}

pub(super) struct Matcher<'m> {
    pub(super) text: &'m str,
    /// The groups that a back-reference names. No others are worth telling places apart by.
    pub(super) referred: &'m [usize],
    pub(super) steps_left: u64,
}

impl Matcher<'_> {
    /// `None` if the steps run out, or the answer rests on something that is not known.
    pub(super) fn finds(&mut self, pattern: &Part) -> Option<bool> {
        let is_anchored = matches!(pattern, Part::Sequence(parts) if matches!(parts.first(), Some(Part::Start { of_line: false })));
        let mut starts = Vec::new();
        for at in 0..=if is_anchored { 0 } else { self.text.len() } {
            if self.text.is_char_boundary(at) {
                starts.push(Place { at, captures: vec![(0, 0); self.referred.len()] });
            }
        }
        Some(!self.advance(pattern, starts, false)?.is_empty())
    }

    /// Inside a look-behind, the text is read `backwards`.
    fn advance(
        &mut self,
        part: &Part,
        mut places: Vec<Place>,
        backwards: bool,
    ) -> Option<Vec<Place>> {
        if places.is_empty() {
            return Some(places);
        }
        self.steps_left = self.steps_left.checked_sub(places.len() as u64)?;
        let text = self.text;
        let before = |place: &Place| text[..place.at].chars().next_back();
        let after = |place: &Place| text[place.at..].chars().next();
        match part {
            Part::Class(ranges) => places.retain_mut(|place| {
                let next = if backwards { before(place) } else { after(place) };
                let Some(next) = next else { return false };
                place.pass(next.len_utf8(), backwards);
                let range = ranges.get(ranges.partition_point(|(_, last)| *last < next));
                range.is_some_and(|(first, _)| *first <= next)
            }),
            Part::Unknown => return None,
            Part::Start { of_line } => places.retain(|place| is_edge(before(place), *of_line)),
            Part::End { of_line } => places.retain(|place| is_edge(after(place), *of_line)),
            Part::WordBoundary { wanted } => {
                places.retain(|place| (is_word(before(place)) != is_word(after(place))) == *wanted);
            }
            Part::Sequence(parts) => {
                for index in 0..parts.len() {
                    let index = if backwards { parts.len() - 1 - index } else { index };
                    places = self.advance(&parts[index], places, backwards)?;
                }
            }
            Part::Either(choices) => {
                let mut reached = Vec::new();
                for choice in choices {
                    reached.append(&mut self.advance(choice, places.clone(), backwards)?);
                }
                places = distinct(reached);
            }
            Part::Repeat { body, least, most, groups } => {
                places = self.repeat(body, *least..*most, groups, places, backwards)?;
            }
            Part::Group { index, body } => {
                places = self.capture(*index, body, places, backwards)?
            }
            Part::BackReference { index, ignores_case } => {
                let slot = self.slot(*index)?;
                places.retain_mut(|place| place.pass_again(text, slot, *ignores_case, backwards));
                places = distinct(places);
            }
            Part::Look { behind, wanted, body } => {
                places = self.look(body, *behind, *wanted, places)?
            }
        }
        Some(places)
    }

    fn slot(&self, group: usize) -> Option<usize> {
        self.referred.iter().position(|referred| *referred == group)
    }

    /// The rounds up to `optional.start` are needed, and those in `optional` are not.
    fn repeat(
        &mut self,
        body: &Part,
        optional: Range<u64>,
        groups: &Range<usize>,
        mut places: Vec<Place>,
        backwards: bool,
    ) -> Option<Vec<Place>> {
        let round = |matcher: &mut Self, mut places: Vec<Place>| {
            for (slot, group) in matcher.referred.iter().enumerate() {
                if groups.contains(group) {
                    places.iter_mut().for_each(|place| place.captures[slot] = (0, 0));
                }
            }
            matcher.advance(body, places, backwards)
        };
        for _ in 0..optional.start {
            let next = round(self, places.clone())?;
            if next == places {
                break;
            }
            places = next;
        }
        // A place that an earlier round reached has had more rounds left, so it is not followed again.
        let mut seen: HashSet<Place> = places.iter().cloned().collect();
        let mut newest = places.clone();
        for _ in optional {
            newest = round(self, newest)?;
            newest.retain(|place| seen.insert(place.clone()));
            if newest.is_empty() {
                break;
            }
            places.extend_from_slice(&newest);
        }
        Some(places)
    }

    fn capture(
        &mut self,
        group: usize,
        body: &Part,
        places: Vec<Place>,
        backwards: bool,
    ) -> Option<Vec<Place>> {
        let Some(slot) = self.slot(group) else { return self.advance(body, places, backwards) };
        let mut reached = Vec::new();
        for place in places {
            let from = place.at;
            for mut end in self.advance(body, vec![place], backwards)? {
                end.captures[slot] = (from.min(end.at), from.max(end.at));
                reached.push(end);
            }
        }
        Some(distinct(reached))
    }

    fn look(
        &mut self,
        body: &Part,
        behind: bool,
        wanted: bool,
        places: Vec<Place>,
    ) -> Option<Vec<Place>> {
        let mut kept = Vec::new();
        for place in places {
            let found = self.advance(body, vec![place.clone()], behind)?;
            match found.first() {
                None if !wanted => kept.push(place),
                // A look-around keeps the captures of its first match, and a set has no first.
                Some(one) if wanted && found.iter().any(|other| other.captures != one.captures) => {
                    return None;
                }
                Some(one) if wanted => {
                    kept.push(Place { at: place.at, captures: one.captures.clone() })
                }
                _ => {}
            }
        }
        Some(kept)
    }
}

impl Place {
    fn pass(&mut self, bytes: usize, backwards: bool) {
        self.at = if backwards { self.at - bytes } else { self.at + bytes };
    }

    /// Moves over another copy of a captured text, if there is one.
    fn pass_again(&mut self, text: &str, slot: usize, ignores_case: bool, backwards: bool) -> bool {
        let (start, end) = self.captures[slot];
        let captured = &text[start..end];
        let from = if backwards { self.at.checked_sub(captured.len()) } else { Some(self.at) };
        let Some(next) = from.and_then(|from| text.get(from..from + captured.len())) else {
            return false;
        };
        self.pass(captured.len(), backwards);
        next == captured || ignores_case && next.to_lowercase() == captured.to_lowercase()
    }
}

fn distinct(mut places: Vec<Place>) -> Vec<Place> {
    places.sort_unstable();
    places.dedup();
    places
}

fn is_edge(beside: Option<char>, of_line: bool) -> bool {
    beside.is_none_or(|character| of_line && character == '\n')
}

fn is_word(character: Option<char>) -> bool {
    character.is_some_and(|character| character.is_ascii_alphanumeric() || character == '_')
}
