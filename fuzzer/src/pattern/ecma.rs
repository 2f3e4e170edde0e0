//! Respells an ECMA-262 pattern for Rust's engines, whose `\d`, `\w`, `.` and classes mean other things.
//!
//! Pydantic and schemars copy patterns into schemas unchanged, so `(?i)`, `(?P<name>`, `\A` and `\Z`
//! are understood too.

const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str =
    r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const ANYTHING: &str = r"[\x{0}-\x{10ffff}]";
const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";
const DEEPEST_GROUP: usize = 60;
const LONGEST_COPIED_GROUP: usize = 1_000;

pub(super) struct Translation {
    /// For a backtracking engine.
    pub(super) exact: String,
    /// Regular expressions, each with whether a match of the pattern matches it too.
    pub(super) conditions: Vec<(String, bool)>,
}

pub(super) fn translate(source: &str) -> Result<Translation, String> {
    let mut parser =
        Parser { rest: source, groups: Vec::new(), lookaheads: Vec::new(), dot_all: false };
    let flags = parser.leading_flags();
    let whole = parser.alternatives(0)?;
    if !parser.rest.is_empty() {
        return Err("a `)` has no `(`".into());
    }
    let conditions = [(whole.regular, true)].into_iter().chain(parser.lookaheads);
    Ok(Translation {
        exact: format!("{flags}{}", whole.exact),
        conditions: conditions.map(|(regex, inside)| (format!("{flags}{regex}"), inside)).collect(),
    })
}

#[derive(Default)]
struct Piece {
    exact: String,
    /// Free of look-around and back-references, and so it may match more.
    regular: String,
    matches_more: bool,
}

impl Piece {
    fn plain(text: impl Into<String>) -> Self {
        let exact = text.into();
        Self { regular: exact.clone(), exact, matches_more: false }
    }

    fn push(&mut self, next: &Self) {
        self.exact += &next.exact;
        self.regular += &next.regular;
        self.matches_more |= next.matches_more;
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

struct Parser<'p> {
    rest: &'p str,
    /// The name and the regular form of each capture group.
    groups: Vec<(&'p str, String)>,
    /// The look-aheads that stand at the very start, where they are conditions on the whole string.
    lookaheads: Vec<(String, bool)>,
    dot_all: bool,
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
        self.dot_all = flags.is_some_and(|flags| flags.contains('s'));
        flags.map(|flags| format!("(?{flags})")).unwrap_or_default()
    }

    fn alternatives(&mut self, depth: usize) -> Result<Piece, String> {
        if depth > DEEPEST_GROUP {
            return Err(format!("groups are nested deeper than {DEEPEST_GROUP}"));
        }
        let mut whole = Piece::default();
        let mut has_alternatives = false;
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if self.eat("|") {
                has_alternatives = true;
                whole.push(&Piece::plain("|"));
                continue;
            }
            let at_start = depth == 0 && whole.regular.replace("(?:)", "") == "^";
            let (mut atom, quantifier) = (self.atom(depth, at_start)?, self.quantifier()?);
            if quantifier.starts_with('{') && atom.exact.to_ascii_lowercase().contains(r"\p{") {
                // A look-ahead makes the engine count, rather than compile 255 copies of `\p{L}`.
                atom.exact = format!("(?:(?!{NOTHING}){})", atom.exact);
            }
            whole.push(&atom);
            whole.push(&Piece::plain(quantifier));
        }
        if depth == 0 && has_alternatives {
            self.lookaheads.clear();
        }
        Ok(whole)
    }

    fn quantifier(&mut self) -> Result<String, String> {
        let counts = |inside: &'p str| {
            let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
            let most = if most.is_empty() { u64::MAX } else { most.parse().ok()? };
            Some((least.parse::<u64>().ok()? <= most, inside))
        };
        let quantifier = match self.between("{", '}', counts) {
            Some((true, inside)) => format!("{{{inside}}}"),
            Some((false, inside)) => {
                return Err(format!("the counts in `{{{inside}}}` are out of order"));
            }
            None if self.rest.starts_with(['*', '+', '?']) => self.next().into_iter().collect(),
            None => return Ok(String::new()),
        };
        Ok(if self.eat("?") { quantifier + "?" } else { quantifier })
    }

    fn atom(&mut self, depth: usize, at_start: bool) -> Result<Piece, String> {
        Ok(match self.next().ok_or("the pattern ends early")? {
            '^' => Piece::plain("^"),
            '$' => Piece::plain("$"),
            '.' if self.dot_all => Piece::plain(ANYTHING),
            '.' => Piece::plain(r"[^\n\r\x{2028}\x{2029}]"),
            '(' => self.group(depth, at_start)?,
            '[' => Piece::plain(self.class()?),
            '\\' => self.escape()?,
            quantifier @ ('*' | '+' | '?') => {
                return Err(format!("a `{quantifier}` has nothing to repeat"));
            }
            literal => Piece::plain(Member::One(literal.into()).spelled()),
        })
    }

    fn group(&mut self, depth: usize, at_start: bool) -> Result<Piece, String> {
        let marker =
            ["?:", "?i:", "?=", "?!", "?<=", "?<!"].into_iter().find(|marker| self.eat(marker));
        let slot = self.groups.len();
        if marker.is_none() {
            let name = self.between("?<", '>', Some).or_else(|| self.between("?P<", '>', Some));
            self.groups.push((name.unwrap_or(""), format!("{ANYTHING}*")));
        }
        let inner = self.alternatives(depth + 1)?;
        if !self.eat(")") {
            return Err("a `(` has no `)`".into());
        }
        let exact = format!("({}{})", marker.unwrap_or(""), inner.exact);
        let regular = format!(
            "({}{})",
            marker.filter(|marker| marker.ends_with(':')).unwrap_or("?:"),
            inner.regular
        );
        match marker {
            None if regular.len() <= LONGEST_COPIED_GROUP => {
                self.groups[slot].1.clone_from(&regular)
            }
            None | Some("?:" | "?i:") => {}
            Some(look) => {
                // A string must stay out of a negative look-ahead, so there "more" would be too much.
                if at_start && (look == "?=" || look == "?!" && !inner.matches_more) {
                    self.lookaheads.push((format!("^{regular}"), look == "?="));
                }
                return Ok(Piece { exact, regular: "(?:)".into(), matches_more: true });
            }
        }
        Ok(Piece { exact, regular, matches_more: inner.matches_more })
    }

    fn escape(&mut self) -> Result<Piece, String> {
        let after_word = format!("(?<=[{WORD}])");
        let after_other = format!("(?<![{WORD}])");
        for (letter, word_side, other_side) in [("b", "!", "="), ("B", "=", "!")] {
            if self.eat(letter) {
                let exact = format!(
                    "(?:{after_word}(?{word_side}[{WORD}])|{after_other}(?{other_side}[{WORD}]))"
                );
                return Ok(Piece {
                    exact,
                    regular: format!(r"(?-u:\{letter})"),
                    matches_more: false,
                });
            }
        }
        if self.eat("A") {
            return Ok(Piece::plain("^"));
        }
        if self.eat("Z") || self.eat("z") {
            return Ok(Piece::plain("$"));
        }
        match self.back_reference() {
            Some(number) => {
                // A reference to a group that took no part matches the empty string.
                let group = self.groups.get(number - 1).map_or("", |(_, regular)| regular);
                let exact = format!(r"(?({number})\{number}|)");
                Ok(Piece { exact, regular: format!("(?:{group}|)"), matches_more: true })
            }
            None => Ok(Piece::plain(self.escaped_member()?.spelled())),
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

/// A range in a class, less the surrogates, which no string holds.
fn range(low: u32, high: u32) -> Result<String, String> {
    if low > high {
        return Err("a range in a class is out of order".into());
    }
    let low = if char::from_u32(low).is_some() { low } else { 0xe000 };
    let high = if char::from_u32(high).is_some() { high } else { 0xd7ff };
    Ok(if low <= high { format!(r"\x{{{low:x}}}-\x{{{high:x}}}") } else { NOTHING.to_owned() })
}
