//! Syntax in a pattern that JavaScript refuses under its `u` flag, or that Python's `re` refuses.

use super::Sdks;

const SYNTAX_CHARACTERS: &str = r"^$\.*+?()[]{}|/";
const CLASS_ESCAPES: [&str; 6] = [r"\d", r"\D", r"\w", r"\W", r"\s", r"\S"];

/// The first piece of the pattern that a client refuses, and who does.
pub(super) fn refusal(pattern: &str) -> Option<(&str, Sdks)> {
    let (mut rest, mut in_class) = (pattern, false);
    while let Some(first) = rest.chars().next() {
        let (length, by) = match first {
            '\\' => escape(rest, in_class),
            ']' if in_class => (1, Sdks::NONE),
            _ if in_class => (first.len_utf8(), Sdks::NONE),
            '(' if rest.starts_with("(?") => group(rest),
            '{' => quantifier(rest).map_or((1, Sdks::TYPESCRIPT), |length| (length, Sdks::NONE)),
            ']' | '}' => (1, Sdks::TYPESCRIPT),
            '*' | '+' | '?' if rest[1..].starts_with('+') => (2, Sdks::TYPESCRIPT),
            _ => (first.len_utf8(), Sdks::NONE),
        };
        if !by.is_empty() {
            return Some((&rest[..length], by));
        }
        in_class = first == '[' || in_class && first != ']';
        rest = &rest[length..];
    }
    None
}

/// The length of the escape that `text` starts with, and who refuses it.
fn escape(text: &str, in_class: bool) -> (usize, Sdks) {
    let Some(letter) = text[1..].chars().next() else { return (1, Sdks::ALL) };
    let (length, after) = (1 + letter.len_utf8(), &text[1 + letter.len_utf8()..]);
    let is_range = after.starts_with('-') && !after.starts_with("-]");
    let by = match letter {
        _ if in_class && is_range && CLASS_ESCAPES.contains(&&text[..length]) => {
            return (length + 1, Sdks::ALL);
        }
        'p' | 'P' | 'u' if after.starts_with('{') => {
            return (text.find('}').map_or(length, |end| end + 1), Sdks::PYTHON);
        }
        'x' if after.starts_with('{') => Sdks::ALL,
        'c' | 'k' => Sdks::PYTHON,
        'a' | 'A' | 'Z' | 'U' | 'N' => Sdks::TYPESCRIPT,
        '-' if in_class => Sdks::NONE,
        _ if "bBdDsSwWfnrtvux".contains(letter) || letter.is_ascii_digit() => Sdks::NONE,
        _ if SYNTAX_CHARACTERS.contains(letter) => Sdks::NONE,
        _ if letter.is_ascii_alphabetic() => Sdks::ALL,
        _ => Sdks::TYPESCRIPT,
    };
    (length, by)
}

/// The same for the opening of a group that starts with `(?`.
fn group(text: &str) -> (usize, Sdks) {
    let shared =
        ["(?:", "(?=", "(?!", "(?<=", "(?<!"].into_iter().find(|own| text.starts_with(own));
    match (shared, text[2..].chars().next()) {
        (Some(opening), _) => (opening.len(), Sdks::NONE),
        (None, Some('<')) => (3, Sdks::PYTHON),
        (None, other) => (2 + other.map_or(0, char::len_utf8), Sdks::TYPESCRIPT),
    }
}

/// The length of `{2}`, `{2,}` or `{2,5}`.
fn quantifier(text: &str) -> Option<usize> {
    let (bounds, _) = text[1..].split_once('}')?;
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
    let is_sound =
        !least.is_empty() && [least, most].concat().bytes().all(|byte| byte.is_ascii_digit());
    is_sound.then_some(bounds.len() + 2)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_dialect_refuses_the_other_s_own_syntax() {
        let (javascript, python) = ("TypeScript 1 and 2", "Python 1 and 2");
        for (pattern, expected) in [
            (r"^(?:[a-z\-\]{}]{2,}|\d{3}\.\/)(?<!é)[\w-]$", None),
            (r"(?i)a", Some(("(?i", javascript))),
            (r"(?P<a>b)", Some(("(?P", javascript))),
            (r"a\-b", Some((r"\-", javascript))),
            (r"\é", Some((r"\é", javascript))),
            (r"[[:alpha:]]", Some(("]", javascript))),
            (r"a{,2}", Some(("{", javascript))),
            (r"a++", Some(("++", javascript))),
            (r"\p{L}", Some((r"\p{L}", python))),
            (r"(?<a>b)", Some(("(?<", python))),
            (r"[\w-.]", Some((r"\w-", "TypeScript 1 and 2, Python 1 and 2"))),
        ] {
            let found = super::refusal(pattern).map(|(syntax, by)| (syntax, by.to_string()));
            assert_eq!(found, expected.map(|(syntax, by)| (syntax, by.to_owned())), "{pattern}");
        }
    }
}
