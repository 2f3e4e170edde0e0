//! Single characters, escapes and classes.

use regex_syntax::hir::{Class, HirKind};

use super::{Expr, Parser, SyntaxError};

const POSIX: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];
const LONGEST_RUST_CLASS: usize = 500;
const DIGIT: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACE: &str =
    r"\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
pub(super) const ANYTHING: &str = r"[\x{0}-\x{10ffff}]";
const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";

pub(super) enum Member {
    One(u32),
    Set(String),
}

impl Member {
    pub(super) fn spelled(&self) -> String {
        match self {
            Self::One(code) if char::from_u32(*code).is_some() => format!(r"\x{{{code:x}}}"),
            Self::One(_) => NOTHING.to_owned(),
            Self::Set(set) => set.clone(),
        }
    }
}

impl Parser<'_> {
    pub(super) fn escaped_member(&mut self) -> Result<Member, SyntaxError> {
        let letter = self.next().ok_or(SyntaxError::EndsEarly)?;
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
                Some(property) if property.starts_with('^') => {
                    self.foreign = Some(r"\p{^…}");
                    return Ok(Member::Set(format!(r"[^\{letter}{{{}}}]", &property[1..])));
                }
                Some(property) => return Ok(Member::Set(format!(r"\{letter}{{{property}}}"))),
                // Rust, Go and Perl need no braces around one letter.
                None if self.rest.starts_with(['C', 'L', 'M', 'N', 'P', 'S', 'Z']) => {
                    self.foreign = Some(r"\pL");
                    return Ok(Member::Set(format!(r"\{letter}{}", self.next().unwrap_or('L'))));
                }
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
            'x' => {
                let braced = self.between("{", '}', |text| u32::from_str_radix(text, 16).ok());
                self.foreign = braced.map(|_| r"\x{…}").or(self.foreign);
                braced.or_else(|| self.hex(2))
            }
            'u' => self.code_point(),
            'U' => self.hex(8).inspect(|_| self.foreign = Some(r"\U…")),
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

    /// What follows a `[`, in Rust's spelling.
    pub(super) fn class(&mut self) -> Result<String, SyntaxError> {
        let start = self.rest;
        let own = self.ecma_class();
        let Some(inside) = rust_class(start) else { return own };
        // Where Rust reads further, ECMA-262 would be left with a stray `]`.
        let is_longer = own.is_err() || inside.len() > start.len() - self.rest.len();
        let has_operator = ["&&\\", "--\\", "~~\\"].iter().any(|sign| {
            inside
                .split(sign)
                .skip(1)
                .any(|rest| rest.starts_with(['d', 'D', 'p', 'P', 's', 'S', 'w', 'W']))
        });
        let spelled = format!("[{inside}");
        if !(is_longer || has_operator) || matches!(class_of(&spelled, false), Expr::Unknown) {
            return own;
        }
        let is_bracket_first = inside.trim_start_matches('^').starts_with(']');
        self.foreign = Some(if is_bracket_first { "[]…]" } else { "[…&&[…]]" });
        self.rest = &start[inside.len()..];
        Ok(spelled)
    }

    fn ecma_class(&mut self) -> Result<String, SyntaxError> {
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

    fn class_member(&mut self) -> Result<Member, SyntaxError> {
        let posix = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"));
        if let Some((name, rest)) =
            posix.filter(|(name, _)| POSIX.contains(&name.trim_start_matches('^')))
        {
            (self.rest, self.foreign) = (rest, Some("[[:alpha:]]"));
            return Ok(Member::Set(format!("[[:{name}:]]")));
        }
        match self.next().ok_or(SyntaxError::Unmatched('[', ']'))? {
            '\\' => self.escaped_member(),
            literal => Ok(Member::One(literal.into())),
        }
    }
}

/// The start of `text`, up to the `]` with which Rust would close a class. There classes nest, and a
/// `]` that comes first is a member.
fn rust_class(text: &str) -> Option<&str> {
    let (mut depth, mut is_first) = (1, true);
    let mut characters = text.char_indices().take(LONGEST_RUST_CLASS);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' => depth += 1,
            ']' if !is_first => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(&text[..=at]);
        }
        is_first = character == '[' || is_first && character == '^';
    }
    None
}

/// The characters of a class in Rust's spelling.
pub(super) fn class_of(spelled: &str, ignores_case: bool) -> Expr {
    let mut parser = regex_syntax::ParserBuilder::new().case_insensitive(ignores_case).build();
    let Ok(parsed) = parser.parse(spelled) else { return Expr::Unknown };
    Expr::Class(match parsed.kind() {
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
fn range(low: u32, high: u32) -> Result<String, SyntaxError> {
    if low > high {
        return Err(SyntaxError::OutOfOrder);
    }
    let low = if char::from_u32(low).is_some() { low } else { 0xe000 };
    let high = if char::from_u32(high).is_some() { high } else { 0xd7ff };
    Ok(if low <= high { format!(r"\x{{{low:x}}}-\x{{{high:x}}}") } else { NOTHING.to_owned() })
}
