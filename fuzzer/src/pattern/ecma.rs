//! Reads an ECMA-262 pattern: into parts to match, and respelled for Rust's automata, whose `\d`, `\w`,
//! `.` and classes mean other things.
//!
//! Pydantic and schemars copy patterns into schemas unchanged, so `(?i)`, `(?P<name>`, `\A` and `\Z`
//! are understood too.

use regex_syntax::hir::{Class, HirKind};

use super::matcher::Part;

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str =
    r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const ANYTHING: &str = r"[\x{0}-\x{10ffff}]";
const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";
const DEEPEST_GROUP: usize = 60;
const LONGEST_COPIED_GROUP: usize = 1_000;

pub(super) struct Translation {
    pub(super) exact: Part,
    /// The groups that a back-reference names.
    pub(super) referred: Vec<usize>,
    /// Regular expressions, each with whether a match of the pattern matches it too.
    pub(super) conditions: Vec<(String, bool)>,
}

pub(super) fn translate(source: &str) -> Result<Translation, String> {
    let mut parser = Parser { rest: source, ..Parser::default() };
    let flags = parser.leading_flags();
    let whole = parser.alternatives(0)?;
    if !parser.rest.is_empty() {
        return Err("a `)` has no `(`".into());
    }
    // Engines differ on whether a reference to a group that does not exist is an octal escape.
    let is_known = parser.referred.iter().all(|group| *group < parser.groups.len());
    let conditions = [(whole.regular, true)].into_iter().chain(parser.lookaheads);
    Ok(Translation {
        exact: if is_known { whole.exact } else { Part::Unknown },
        referred: parser.referred,
        conditions: conditions.map(|(regex, inside)| (format!("{flags}{regex}"), inside)).collect(),
    })
}

struct Piece {
    exact: Part,
    /// Free of look-around and back-references, and so it may match more.
    regular: String,
    matches_more: bool,
}

impl Piece {
    fn new(exact: Part, regular: impl Into<String>) -> Self {
        Self { exact, regular: regular.into(), matches_more: false }
    }
}

enum Member {
    One(u32),
    Set(String),
}

impl Member {
    fn spelled(&self) -> String {
        match self {
            Self::One(code) if char::from_u32(*code).is_some() => format!(r"\x{{{code:x}}}"),
            Self::One(_) => NOTHING.to_owned(),
            Self::Set(set) => set.clone(),
        }
    }
}

#[derive(Default)]
struct Parser<'p> {
    rest: &'p str,
    /// The name and the regular form of each capture group.
    groups: Vec<(&'p str, String)>,
    /// The look-aheads that stand at the very start, where they are conditions on the whole string.
    lookaheads: Vec<(String, bool)>,
    referred: Vec<usize>,
    dot_all: bool,
    ignores_case: bool,
    multiline: bool,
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

    fn leading_flags(&mut self) -> String {
        let known = |flags: &'p str| {
            (!flags.is_empty() && flags.chars().all(|flag| "imsu".contains(flag))).then_some(flags)
        };
        let flags = self.between("(?", ')', known);
        [self.dot_all, self.ignores_case, self.multiline] =
            ['s', 'i', 'm'].map(|flag| flags.is_some_and(|flags| flags.contains(flag)));
        flags.map(|flags| format!("(?{flags})")).unwrap_or_default()
    }

    fn alternatives(&mut self, depth: usize) -> Result<Piece, String> {
        if depth > DEEPEST_GROUP {
            return Err(format!("groups are nested deeper than {DEEPEST_GROUP}"));
        }
        let (mut choices, mut parts) = (Vec::new(), Vec::new());
        let (mut regular, mut matches_more) = (String::new(), false);
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if self.eat("|") {
                choices.push(Part::Sequence(std::mem::take(&mut parts)));
                regular.push('|');
                continue;
            }
            let at_start = depth == 0 && regular.replace("(?:)", "") == "^";
            let piece = self.repeated_atom(depth, at_start)?;
            parts.push(piece.exact);
            regular += &piece.regular;
            matches_more |= piece.matches_more;
        }
        let mut exact = Part::Sequence(parts);
        if !choices.is_empty() {
            choices.push(exact);
            exact = Part::Either(choices);
            if depth == 0 {
                self.lookaheads.clear();
            }
        }
        Ok(Piece { exact, regular, matches_more })
    }

    fn repeated_atom(&mut self, depth: usize, at_start: bool) -> Result<Piece, String> {
        let first_group = self.groups.len();
        let atom = self.atom(depth, at_start)?;
        let before = self.rest;
        let Some((least, most)) = self.counts() else { return Ok(atom) };
        let quantifier = &before[..before.len() - self.rest.len()];
        if least > most {
            return Err(format!("the counts in `{quantifier}` are out of order"));
        }
        // Laziness changes which match is found, but not whether one is.
        self.eat("?");
        let groups = first_group..self.groups.len();
        let exact = Part::Repeat { body: Box::new(atom.exact), least, most, groups };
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

    fn atom(&mut self, depth: usize, at_start: bool) -> Result<Piece, String> {
        Ok(match self.next().ok_or("the pattern ends early")? {
            '^' => Piece::new(Part::Start { of_line: self.multiline }, "^"),
            '$' => Piece::new(Part::End { of_line: self.multiline }, "$"),
            '.' if self.dot_all => self.one_of(Member::Set(ANYTHING.to_owned())),
            '.' => self.one_of(Member::Set(r"[^\n\r\x{2028}\x{2029}]".to_owned())),
            '(' => self.group(depth, at_start)?,
            '[' => self.class().map(|class| self.one_of(Member::Set(class)))?,
            '\\' => self.escape()?,
            quantifier @ ('*' | '+' | '?') => {
                return Err(format!("a `{quantifier}` has nothing to repeat"));
            }
            literal => self.one_of(Member::One(literal.into())),
        })
    }

    fn one_of(&self, member: Member) -> Piece {
        let regular = member.spelled();
        let exact = match member {
            Member::One(code) if !self.ignores_case => {
                Part::Class(char::from_u32(code).map(|only| (only, only)).into_iter().collect())
            }
            _ => class_of(&regular, self.ignores_case),
        };
        Piece::new(exact, regular)
    }

    fn group(&mut self, depth: usize, at_start: bool) -> Result<Piece, String> {
        let marker =
            ["?:", "?i:", "?=", "?!", "?<=", "?<!"].into_iter().find(|marker| self.eat(marker));
        let slot = self.groups.len();
        if marker.is_none() {
            let name = self.between("?<", '>', Some).or_else(|| self.between("?P<", '>', Some));
            self.groups.push((name.unwrap_or(""), format!("{ANYTHING}*")));
        }
        let outer_case = self.ignores_case;
        self.ignores_case |= marker == Some("?i:");
        let inner = self.alternatives(depth + 1)?;
        self.ignores_case = outer_case;
        if !self.eat(")") {
            return Err("a `(` has no `)`".into());
        }
        let regular = format!(
            "({}{})",
            marker.filter(|marker| marker.ends_with(':')).unwrap_or("?:"),
            inner.regular
        );
        let exact = match marker {
            None => {
                if regular.len() <= LONGEST_COPIED_GROUP {
                    self.groups[slot].1.clone_from(&regular);
                }
                Part::Group { index: slot, body: Box::new(inner.exact) }
            }
            Some("?:" | "?i:") => inner.exact,
            Some(look) => {
                // A string must stay out of a negative look-ahead, so there "more" would be too much.
                if at_start && (look == "?=" || look == "?!" && !inner.matches_more) {
                    self.lookaheads.push((format!("^{regular}"), look == "?="));
                }
                let (behind, wanted) = (look.contains('<'), look.ends_with('='));
                let exact = Part::Look { behind, wanted, body: Box::new(inner.exact) };
                return Ok(Piece { exact, regular: "(?:)".into(), matches_more: true });
            }
        };
        Ok(Piece { exact, regular, matches_more: inner.matches_more })
    }

    fn escape(&mut self) -> Result<Piece, String> {
        for (letter, wanted) in [("b", true), ("B", false)] {
            if self.eat(letter) {
                return Ok(Piece::new(Part::WordBoundary { wanted }, format!(r"(?-u:\{letter})")));
            }
        }
        if self.eat("A") {
            return Ok(Piece::new(Part::Start { of_line: false }, "^"));
        }
        if self.eat("Z") || self.eat("z") {
            return Ok(Piece::new(Part::End { of_line: false }, "$"));
        }
        match self.back_reference() {
            Some(number) => {
                // A reference to a group that took no part matches the empty string.
                let index = number - 1;
                let group = self.groups.get(index).map_or("", |(_, regular)| regular);
                let exact = Part::BackReference { index, ignores_case: self.ignores_case };
                if !self.referred.contains(&index) {
                    self.referred.push(index);
                }
                Ok(Piece { exact, regular: format!("(?:{group}|)"), matches_more: true })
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
        digits.parse().ok().filter(|_| !digits.starts_with('0')).inspect(|_| self.rest = rest)
    }

    fn escaped_member(&mut self) -> Result<Member, String> {
        let letter = self.next().ok_or("the pattern ends with a `\\`")?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let code = match letter {
            'd' | 'D' => return Ok(Member::Set(format!("[{negation}{DIGIT}]"))),
            'w' | 'W' => return Ok(Member::Set(format!("[{negation}{WORD}]"))),
            's' | 'S' => return Ok(Member::Set(format!("[{negation}{SPACE}]"))),
            'p' | 'P' => match self.between("{", '}', Some) {
                // Java and Ruby spell some POSIX classes as properties.
                Some(name @ ("Alnum" | "Blank" | "Graph" | "Print" | "Word" | "XDigit")) => {
                    return Ok(Member::Set(format!("[{negation}[:{}:]]", name.to_lowercase())));
                }
                Some(property) => return Ok(Member::Set(format!(r"\{letter}{{{property}}}"))),
                None => None,
            },
            '0' => Some(0),
            'b' => Some(8),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'c' => self.next().map(|control| u32::from(control) % 32),
            'x' => self.hex(2),
            'u' => self.code_point(),
            _ => None,
        };
        Ok(Member::One(code.unwrap_or(letter.into())))
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let (text, rest) = self.rest.split_at_checked(digits)?;
        u32::from_str_radix(text, 16).ok().inspect(|_| self.rest = rest)
    }

    fn code_point(&mut self) -> Option<u32> {
        let code = self
            .between("{", '}', |text| u32::from_str_radix(text, 16).ok())
            .or_else(|| self.hex(4))?;
        let before = self.rest;
        if (0xd800..0xdc00).contains(&code) && self.eat("\\u") {
            match self.hex(4) {
                Some(low @ 0xdc00..0xe000) => {
                    return Some(0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00));
                }
                _ => self.rest = before,
            }
        }
        Some(code)
    }

    fn class(&mut self) -> Result<String, String> {
        let negated = self.eat("^");
        let mut members = String::new();
        while !self.eat("]") {
            let first = self.class_member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                members += &first.spelled();
                continue;
            }
            members += &match (first, self.class_member()?) {
                (Member::One(low), Member::One(high)) => range(low, high)?,
                (first, last) => format!(r"{}\-{}", first.spelled(), last.spelled()),
            };
        }
        Ok(match (negated, members.is_empty()) {
            (true, true) => ANYTHING.to_owned(),
            (false, true) => NOTHING.to_owned(),
            (true, false) => format!("[^{members}]"),
            (false, false) => format!("[{members}]"),
        })
    }

    fn class_member(&mut self) -> Result<Member, String> {
        match self.next().ok_or("a `[` has no `]`")? {
            '\\' => self.escaped_member(),
            literal => Ok(Member::One(literal.into())),
        }
    }
}

/// The characters of a class in Rust's spelling.
fn class_of(spelled: &str, ignores_case: bool) -> Part {
    let mut parser = regex_syntax::ParserBuilder::new().case_insensitive(ignores_case).build();
    let Ok(parsed) = parser.parse(spelled) else { return Part::Unknown };
    Part::Class(match parsed.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.ranges().iter().map(|range| (range.start(), range.end())).collect()
        }
        HirKind::Literal(only) => {
            String::from_utf8_lossy(&only.0).chars().map(|only| (only, only)).collect()
        }
        _ => Vec::new(),
    })
}

/// A range in a class, less the surrogates, which no string holds.
fn range(low: u32, high: u32) -> Result<String, String> {
    if low > high {
        return Err("a range in a class is out of order".into());
    }
    let low = if char::from_u32(low).is_some() { low } else { 0xe000 };
    let high = if char::from_u32(high).is_some() { high } else { 0xd7ff };
    Ok(if low <= high { format!(r"\x{{{low:x}}}-\x{{{high:x}}}") } else { NOTHING.to_owned() })
}
