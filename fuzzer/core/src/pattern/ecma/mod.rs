//! Reads an ECMA-262 pattern: into an expression to match, and respelled for Rust's automata, whose `\d`, `\w`,
//! `.` and classes mean other things.
//!
//! Pydantic and schemars copy patterns into schemas unchanged, and so do Go's SDKs. So their syntax is
//! read as its author meant it: flags, `(?P<name>`, `\A`, `\Z`, `\Q…\E`, `\pL`, `\x{…}`, POSIX classes, and classes
//! that nest or intersect.

mod class;
mod flags;

use std::fmt;

use self::class::{ANYTHING, Member, class_of};
use self::flags::Flags;
use super::matcher::Expr;

const DEEPEST_GROUP: usize = 60;
const LONGEST_COPIED_GROUP: usize = 1_000;

#[derive(Debug, Clone, Copy)]
pub enum SyntaxError {
    Unmatched(char, char),
    NothingToRepeat(char),
    OutOfOrder,
    EndsEarly,
    TooDeep,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unmatched(one, other) => write!(out, "a `{one}` has no `{other}`"),
            Self::NothingToRepeat(sign) => write!(out, "a `{sign}` has nothing to repeat"),
            Self::OutOfOrder => write!(out, "the ends of a range or of a count are out of order"),
            Self::EndsEarly => write!(out, "it ends in the middle of an escape"),
            Self::TooDeep => write!(out, "groups are nested deeper than {DEEPEST_GROUP}"),
        }
    }
}

pub(super) struct Translation {
    pub(super) exact: Expr,
    /// The groups that a back-reference names.
    pub(super) referred: Vec<usize>,
    /// Regular expressions, each with whether a match of the pattern matches it too.
    pub(super) conditions: Vec<(String, bool)>,
    /// A piece of syntax in it that ECMA-262 refuses, or reads otherwise.
    pub(super) foreign: Option<&'static str>,
    pub(super) nesting: usize,
}

pub(super) fn translate(source: &str) -> Result<Translation, SyntaxError> {
    let mut parser = Parser { rest: source, ..Parser::default() };

    let whole = parser.alternatives(0)?;
    if !parser.rest.is_empty() {
        return Err(SyntaxError::Unmatched(')', '('));
    }
    // Engines differ on whether a reference to a group that does not exist is an octal escape.
    let is_known = parser.referred.iter().all(|group| *group < parser.groups.len());
    let conditions = [(whole.regular, true)].into_iter().chain(parser.lookaheads);
    Ok(Translation {
        exact: if is_known { whole.exact } else { Expr::Unknown },
        referred: parser.referred,
        conditions: conditions.collect(),
        foreign: parser.foreign,
        nesting: parser.nesting,
    })
}

struct Piece {
    exact: Expr,
    /// Free of look-around and back-references, and so it may match more.
    regular: String,
    matches_more: bool,
}

impl Piece {
    fn new(exact: Expr, regular: impl Into<String>) -> Self {
        Self { exact, regular: regular.into(), matches_more: false }
    }
}

#[derive(Default)]
struct Parser<'p> {
    rest: &'p str,
    /// The name of each capture group, and a regular expression for all that it can capture.
    groups: Vec<(&'p str, String)>,
    /// The look-aheads that stand at the very start, where they are conditions on the whole string.
    lookaheads: Vec<(String, bool)>,
    referred: Vec<usize>,
    /// How many of `^`, `$`, `\b` and `\B` have been read.
    assertions: usize,
    /// Whether any character was read without `(?i)`.
    has_exact_case: bool,
    /// The depth of the innermost group so far.
    nesting: usize,
    flags: Flags,
    /// Between `\Q` and `\E`.
    is_quoting: bool,
    foreign: Option<&'static str>,
}

impl<'p> Parser<'p> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Takes the text between `open` and `close`, if both follow and it passes `read`.
    fn between<T>(
        &mut self,
        open: &str,
        close: char,
        read: impl Fn(&'p str) -> Option<T>,
    ) -> Option<T> {
        let (inside, rest) = self.rest.strip_prefix(open)?.split_once(close)?;
        read(inside).inspect(|_| self.rest = rest)
    }

    fn alternatives(&mut self, depth: usize) -> Result<Piece, SyntaxError> {
        if depth > DEEPEST_GROUP {
            return Err(SyntaxError::TooDeep);
        }
        self.nesting = self.nesting.max(depth);
        let (mut choices, mut parts) = (Vec::new(), Vec::new());
        let (mut regular, mut matches_more) = (String::new(), false);
        while self.skip_to_syntax() && (self.is_quoting || !self.rest.starts_with(')')) {
            if !self.is_quoting && self.eat("|") {
                choices.push(Expr::Sequence(std::mem::take(&mut parts)));
                regular.push('|');
                continue;
            }
            let at_start = depth == 0 && is_only_start_anchor(&regular);
            let piece = self.repeated_atom(depth, at_start)?;
            parts.push(piece.exact);
            regular += &piece.regular;
            matches_more |= piece.matches_more;
        }
        let mut exact = Expr::Sequence(parts);
        if !choices.is_empty() {
            choices.push(exact);
            exact = Expr::Either(choices);
            if depth == 0 {
                self.lookaheads.clear();
            }
        }
        Ok(Piece { exact, regular, matches_more })
    }

    fn repeated_atom(&mut self, depth: usize, at_start: bool) -> Result<Piece, SyntaxError> {
        let (first_group, first_lookahead) = (self.groups.len(), self.lookaheads.len());
        let atom = self.atom(depth, at_start)?;
        if matches!(atom.exact, Expr::Start { .. } | Expr::End { .. } | Expr::WordBoundary { .. }) {
            self.assertions += 1;
        }
        self.skip_to_syntax();
        let before = self.rest;
        let Some((least, most)) = (!self.is_quoting).then(|| self.counts()).flatten() else {
            return Ok(atom);
        };
        let quantifier = &before[..before.len() - self.rest.len()];
        if least > most {
            return Err(SyntaxError::OutOfOrder);
        }
        // An optional look-ahead, as in `^(?=a)?`, asks nothing of the string.
        if least == 0 {
            self.lookaheads.truncate(first_lookahead);
        }
        // Laziness changes which match is found, but not whether one is.
        self.eat("?");
        let groups = first_group..self.groups.len();
        let exact = Expr::Repeat { body: Box::new(atom.exact), least, most, groups };
        Ok(Piece { exact, regular: atom.regular + quantifier, ..atom })
    }

    fn counts(&mut self) -> Option<(u64, u64)> {
        for (sign, counts) in [("*", (0, u64::MAX)), ("+", (1, u64::MAX)), ("?", (0, 1))] {
            if self.eat(sign) {
                return Some(counts);
            }
        }
        self.between("{", '}', |inside| {
            let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
            Some((least.parse().ok()?, if most.is_empty() { u64::MAX } else { most.parse().ok()? }))
        })
    }

    fn atom(&mut self, depth: usize, at_start: bool) -> Result<Piece, SyntaxError> {
        Ok(match self.next().ok_or(SyntaxError::EndsEarly)? {
            literal if self.is_quoting => self.one_of(Member::One(literal.into())),
            '^' if self.flags.multiline => Piece::new(Expr::Start { of_line: true }, "(?m:^)"),
            '$' if self.flags.multiline => Piece::new(Expr::End { of_line: true }, "(?m:$)"),
            '^' => Piece::new(Expr::Start { of_line: false }, "^"),
            '$' => Piece::new(Expr::End { of_line: false }, "$"),
            '.' if self.flags.dot_all => self.one_of(Member::Set(ANYTHING.to_owned())),
            '.' => self.one_of(Member::Set(r"[^\n\r\x{2028}\x{2029}]".to_owned())),
            '(' => self.group(depth, at_start)?,
            '[' => self.class().map(|class| self.one_of(Member::Set(class)))?,
            '\\' => self.escape()?,
            quantifier @ ('*' | '+' | '?') => {
                return Err(SyntaxError::NothingToRepeat(quantifier));
            }
            literal => self.one_of(Member::One(literal.into())),
        })
    }

    fn one_of(&mut self, member: Member) -> Piece {
        self.has_exact_case |= !self.flags.ignores_case;
        let regular = member.spelled();
        let exact = match member {
            Member::One(code) if !self.flags.ignores_case => {
                Expr::Class(char::from_u32(code).map(|only| (only, only)).into_iter().collect())
            }
            _ => class_of(&regular, self.flags.ignores_case),
        };
        Piece::new(exact, if self.flags.ignores_case { format!("(?i:{regular})") } else { regular })
    }

    fn group(&mut self, depth: usize, at_start: bool) -> Result<Piece, SyntaxError> {
        let outer_flags = self.flags;
        let marker = ["?:", "?=", "?!", "?<=", "?<!"].into_iter().find(|marker| self.eat(marker));
        let marker = marker.or_else(|| self.set_flags("?", ':').then_some("?:"));
        let (slot, assertions_before) = (self.groups.len(), self.assertions);
        if marker.is_none() {
            let name = self.between("?<", '>', Some).or_else(|| {
                self.between("?P<", '>', Some).inspect(|_| self.foreign = Some("(?P<name>"))
            });
            self.groups.push((name.unwrap_or(""), format!("{ANYTHING}*")));
        }

        let inner = self.alternatives(depth + 1)?;
        self.flags = outer_flags;
        if !self.eat(")") {
            return Err(SyntaxError::Unmatched('(', ')'));
        }
        let regular = format!("(?:{})", inner.regular);
        let exact = match marker {
            None => {
                // A back-reference repeats the text and not the assertions: `(^a)\1` matches `aa`.
                if regular.len() <= LONGEST_COPIED_GROUP && self.assertions == assertions_before {
                    self.groups[slot].1.clone_from(&regular);
                }
                Expr::Group { index: slot, body: Box::new(inner.exact) }
            }
            Some("?:") => inner.exact,
            Some(look) => {
                // Negating an expression that matches too much would rule out strings that do match.
                if at_start && (look == "?=" || look == "?!" && !inner.matches_more) {
                    self.lookaheads.push((format!("^{regular}"), look == "?="));
                }
                let (behind, wanted) = (look.contains('<'), look.ends_with('='));
                let exact = Expr::Look { behind, wanted, body: Box::new(inner.exact) };
                return Ok(Piece { exact, regular: "(?:)".into(), matches_more: true });
            }
        };
        Ok(Piece { exact, regular, matches_more: inner.matches_more })
    }

    fn escape(&mut self) -> Result<Piece, SyntaxError> {
        for (letter, wanted) in [("b", true), ("B", false)] {
            if self.eat(letter) {
                return Ok(Piece::new(Expr::WordBoundary { wanted }, format!(r"(?-u:\{letter})")));
            }
        }
        if self.eat("A") {
            self.foreign = Some(r"\A");
            return Ok(Piece::new(Expr::Start { of_line: false }, "^"));
        }
        if self.eat("Z") || self.eat("z") {
            self.foreign = Some(r"\z");
            return Ok(Piece::new(Expr::End { of_line: false }, "$"));
        }
        match self.back_reference() {
            Some(number) => {
                // A reference to a group that took no part matches the empty string.
                let index = number - 1;
                // In `(a)(?i)\1`, the reference matches `A`, which the group does not.
                let regular = if self.flags.ignores_case && self.has_exact_case {
                    format!("(?:{ANYTHING}*)")
                } else {
                    format!("(?:{}|)", self.groups.get(index).map_or("", |(_, regular)| regular))
                };
                let exact = Expr::BackReference { index, ignores_case: self.flags.ignores_case };
                if !self.referred.contains(&index) {
                    self.referred.push(index);
                }
                Ok(Piece { exact, regular, matches_more: true })
            }
            None => self.escaped_member().map(|member| self.one_of(member)),
        }
    }

    fn back_reference(&mut self) -> Option<usize> {
        if let Some(name) = self.between("k<", '>', Some) {
            return Some(
                self.groups.iter().position(|group| group.0 == name).unwrap_or(self.groups.len())
                    + 1,
            );
        }
        let rest = self.rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let digits = &self.rest[..self.rest.len() - rest.len()];
        if digits.starts_with('0') {
            return None;
        }
        digits.parse().ok().inspect(|_| self.rest = rest)
    }
}

/// Whether it is `^` alone, apart from the empty groups that stand for look-arounds.
fn is_only_start_anchor(regular: &str) -> bool {
    regular.trim_start_matches("(?:)").trim_end_matches("(?:)") == "^"
}
