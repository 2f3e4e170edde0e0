//! Whether a pattern matches, with look-around and back-references, in a counted number of steps.
//!
//! Only yes or no is asked, so nothing backtracks: each piece of the pattern takes the set of positions
//! that a match can have reached, and gives the next set. For `a+b` on `xaab`, the start is every
//! position, `a+` leaves 2 and 3, and `b` leaves 4. The pattern matches if any position is left.

use std::collections::HashSet;
use std::ops::Range;

/// A parsed pattern, or a piece of one.
#[derive(Debug)]
pub(super) enum Expr {
    /// One character from these sorted ranges.
    Class(Vec<(char, char)>),
    /// Something of which the meaning is not known here, such as a rare Unicode property.
    Unknown,
    Sequence(Vec<Expr>),
    Either(Vec<Expr>),
    /// `groups` are the capture groups in the body, which each round starts without.
    Repeat {
        body: Box<Expr>,
        least: u64,
        most: u64,
        groups: Range<usize>,
    },
    Group {
        index: usize,
        body: Box<Expr>,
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
        body: Box<Expr>,
    },
}

/// How far one attempt at a match has come.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Position {
    at: usize,
    /// The text of each group that a back-reference names, as byte offsets.
    captures: Vec<(usize, usize)>,
}

pub(super) struct Matcher<'m> {
    pub(super) text: &'m str,
    /// The groups that a back-reference names. No others are worth telling positions apart by.
    pub(super) referred: &'m [usize],
    pub(super) steps_left: u64,
}

impl Matcher<'_> {
    /// `None` if the steps run out, or the answer rests on something that is not known.
    pub(super) fn finds(&mut self, pattern: &Expr) -> Option<bool> {
        let is_anchored = matches!(pattern, Expr::Sequence(exprs) if matches!(exprs.first(), Some(Expr::Start { of_line: false })));
        let mut starts = Vec::new();
        for at in 0..=if is_anchored { 0 } else { self.text.len() } {
            if self.text.is_char_boundary(at) {
                starts.push(Position { at, captures: vec![(0, 0); self.referred.len()] });
            }
        }
        Some(!self.advance(pattern, starts, false)?.is_empty())
    }

    /// Inside a look-behind, the text is read `backwards`.
    fn advance(
        &mut self,
        expr: &Expr,
        mut positions: Vec<Position>,
        backwards: bool,
    ) -> Option<Vec<Position>> {
        if positions.is_empty() {
            return Some(positions);
        }
        self.steps_left = self.steps_left.checked_sub(positions.len() as u64)?;
        let text = self.text;
        let before = |position: &Position| text[..position.at].chars().next_back();
        let after = |position: &Position| text[position.at..].chars().next();
        match expr {
            Expr::Class(ranges) => positions.retain_mut(|position| {
                let next = if backwards { before(position) } else { after(position) };
                let Some(next) = next else { return false };
                position.pass(next.len_utf8(), backwards);
                let range = ranges.get(ranges.partition_point(|(_, last)| *last < next));
                range.is_some_and(|(first, _)| *first <= next)
            }),
            Expr::Unknown => return None,
            Expr::Start { of_line } => {
                positions.retain(|position| is_edge(before(position), *of_line))
            }
            Expr::End { of_line } => {
                positions.retain(|position| is_edge(after(position), *of_line))
            }
            Expr::WordBoundary { wanted } => {
                positions.retain(|position| {
                    (is_word(before(position)) != is_word(after(position))) == *wanted
                });
            }
            Expr::Sequence(exprs) => {
                for index in 0..exprs.len() {
                    let index = if backwards { exprs.len() - 1 - index } else { index };
                    positions = self.advance(&exprs[index], positions, backwards)?;
                }
            }
            Expr::Either(choices) => {
                let mut reached = Vec::new();
                for choice in choices {
                    reached.append(&mut self.advance(choice, positions.clone(), backwards)?);
                }
                positions = distinct(reached);
            }
            Expr::Repeat { body, least, most, groups } => {
                positions = self.repeat(body, *least..*most, groups, positions, backwards)?;
            }
            Expr::Group { index, body } => {
                positions = self.capture(*index, body, positions, backwards)?
            }
            Expr::BackReference { index, ignores_case } => {
                let slot = self.slot(*index)?;
                positions.retain_mut(|position| {
                    position.pass_again(text, slot, *ignores_case, backwards)
                });
                positions = distinct(positions);
            }
            Expr::Look { behind, wanted, body } => {
                positions = self.look(body, *behind, *wanted, positions)?
            }
        }
        Some(positions)
    }

    fn slot(&self, group: usize) -> Option<usize> {
        self.referred.iter().position(|referred| *referred == group)
    }

    /// The rounds up to `optional.start` are needed, and those in `optional` are not.
    fn repeat(
        &mut self,
        body: &Expr,
        optional: Range<u64>,
        groups: &Range<usize>,
        mut positions: Vec<Position>,
        backwards: bool,
    ) -> Option<Vec<Position>> {
        let round = |matcher: &mut Self, mut positions: Vec<Position>| {
            for (slot, group) in matcher.referred.iter().enumerate() {
                if groups.contains(group) {
                    positions.iter_mut().for_each(|position| position.captures[slot] = (0, 0));
                }
            }
            matcher.advance(body, positions, backwards)
        };
        for _ in 0..optional.start {
            let next = round(self, positions.clone())?;
            if next == positions {
                break;
            }
            positions = next;
        }
        // A position that an earlier round reached has had more rounds left, so it is not followed again.
        let mut seen: HashSet<Position> = positions.iter().cloned().collect();
        let mut newest = positions.clone();
        for _ in optional {
            newest = round(self, newest)?;
            newest.retain(|position| seen.insert(position.clone()));
            if newest.is_empty() {
                break;
            }
            positions.extend_from_slice(&newest);
        }
        Some(positions)
    }

    fn capture(
        &mut self,
        group: usize,
        body: &Expr,
        positions: Vec<Position>,
        backwards: bool,
    ) -> Option<Vec<Position>> {
        let Some(slot) = self.slot(group) else { return self.advance(body, positions, backwards) };
        let mut reached = Vec::new();
        for position in positions {
            let from = position.at;
            for mut end in self.advance(body, vec![position], backwards)? {
                end.captures[slot] = (from.min(end.at), from.max(end.at));
                reached.push(end);
            }
        }
        Some(distinct(reached))
    }

    fn look(
        &mut self,
        body: &Expr,
        behind: bool,
        wanted: bool,
        positions: Vec<Position>,
    ) -> Option<Vec<Position>> {
        let mut kept = Vec::new();
        for position in positions {
            let found = self.advance(body, vec![position.clone()], behind)?;
            match found.first() {
                None if !wanted => kept.push(position),
                // A look-around keeps the captures of its first match, and a set has no first.
                Some(one) if wanted && found.iter().any(|other| other.captures != one.captures) => {
                    return None;
                }
                Some(one) if wanted => {
                    kept.push(Position { at: position.at, captures: one.captures.clone() })
                }
                _ => {}
            }
        }
        Some(kept)
    }
}

impl Position {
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

fn distinct(mut positions: Vec<Position>) -> Vec<Position> {
    positions.sort_unstable();
    positions.dedup();
    positions
}

fn is_edge(beside: Option<char>, of_line: bool) -> bool {
    beside.is_none_or(|character| of_line && character == '\n')
}

fn is_word(character: Option<char>) -> bool {
    character.is_some_and(|character| character.is_ascii_alphanumeric() || character == '_')
}
