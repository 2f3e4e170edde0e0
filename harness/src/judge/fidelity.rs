//! Whether a text between two markers has come back as it was written, in whatever way a reader spells it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::meaning::json;
use crate::reply::wordings::ELISION;

/// How many escapings may lie on top of each other, as with HTML inside JSON inside JSON.
const MOST_DECODINGS: usize = 3;
/// How many characters are shown on either side of the place where two long texts part.
const CONTEXT: usize = 8;
const ENTITIES: [(&str, char); 6] =
    [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", ' ')];

/// A text with a unique word on either side.
pub(crate) struct Framed {
    pub(crate) start: String,
    pub(crate) text: String,
    pub(crate) end: String,
}

/// From the least evidence for the text to the most.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fidelity {
    /// The reply has neither marker.
    Absent,
    /// It has the first marker only, and does not say that it has left anything out.
    CutShort,
    /// It has a slug or an excerpt of the text.
    Unclear,
    /// The parts of the written text and of the one that came back, around their first difference.
    Changed(String, String),
    /// With the names of the escapings that the reader has put on it.
    Same(BTreeSet<&'static str>),
}

impl Framed {
    pub(crate) fn whole(&self) -> String {
        format!("{} {} {}", self.start, self.text, self.end)
    }

    /// A result may have the text several times, and one true copy is enough.
    pub(crate) fn fidelity_in(&self, result: &Value) -> Fidelity {
        let texts = json::leaves(result).into_iter().filter_map(|leaf| leaf.value.as_str());
        let of_text = |text: &str| {
            let text = text.to_lowercase();
            let after_starts = text.split(&self.start).skip(1);
            let fidelity = |after: &str| match after.split_once(&self.end) {
                Some((between, _)) => self.compare(between),
                None if ELISION.is_in(after) => Fidelity::Unclear,
                None => Fidelity::CutShort,
            };
            after_starts
                .map(fidelity)
                .chain(text.contains(&self.end).then_some(Fidelity::Unclear))
                .max()
        };
        texts.filter_map(of_text).max().unwrap_or(Fidelity::Absent)
    }

    fn compare(&self, between: &str) -> Fidelity {
        let wanted = squeezed(&self.text);
        let mut readings = BTreeMap::from([(between.to_owned(), BTreeSet::new())]);
        for _ in 0..MOST_DECODINGS {
            for (text, escapings) in readings.clone() {
                // JSON inside JSON doubles its backslashes. Nothing else is rightly escaped twice.
                for (name, decode) in ESCAPINGS
                    .iter()
                    .filter(|(name, _)| *name == "json" || !escapings.contains(name))
                {
                    readings
                        .entry(decode(&text))
                        .or_insert_with(|| &escapings | &BTreeSet::from([*name]));
                }
            }
        }
        let is_slug =
            between.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        // A reader may put a number, a bullet or a tag at the start of each line.
        let has_each_line =
            self.text.contains('\n') && self.text.lines().all(|line| between.contains(line));
        let same = readings.iter().filter(|(text, _)| has_each_line || squeezed(text) == wanted);
        if let Some(escapings) = same.map(|(_, escapings)| escapings).min_by_key(|all| all.len()) {
            return Fidelity::Same(escapings.clone());
        } else if is_slug || ELISION.is_in(between) {
            return Fidelity::Unclear;
        }
        let shared = |text: &str| {
            self.text
                .chars()
                .zip(text.trim().chars())
                .take_while(|(one, other)| one == other)
                .count()
        };
        let closest = readings
            .keys()
            .max_by_key(|text| (shared(text), *text == between))
            .expect("there is one");
        let from = shared(closest).saturating_sub(CONTEXT);
        let around = |text: &str| text.trim().chars().skip(from).take(3 * CONTEXT).collect();
        Fidelity::Changed(around(&self.text), around(closest))
    }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

type Decode = fn(&str) -> String;
const ESCAPINGS: [(&str, Decode); 5] = [
    ("json", without_backslashes),
    ("html", without_entities),
    ("url", |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()),
    ("csv", |text| text.replace("\"\"", "\"")),
    ("sql", |text| text.replace("''", "'")),
];

/// Undoes the escapes of JSON, Python, C, YAML and Markdown, in a text that is in lower case.
fn without_backslashes(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let number =
            |from: usize, to: usize, radix| u32::from_str_radix(escape.get(from..to)?, radix).ok();
        let (decoded, length) = match escape.chars().next() {
            Some('x') if number(1, 3, 16).is_some() => {
                (number(1, 3, 16).map(|byte| vec![byte as u8]), 3)
            }
            Some('0'..='3') if number(0, 3, 8).is_some() => {
                (number(0, 3, 8).map(|byte| vec![byte as u8]), 3)
            }
            Some('u') => code_point(escape)
                .map_or((None, 0), |(letter, length)| (Some(letter.to_string().into()), length)),
            Some('n' | 'r' | 't') => (Some(vec![b' ']), 1),
            Some(mark) if mark.is_ascii() && !mark.is_alphanumeric() => (Some(vec![mark as u8]), 1),
            _ => (None, 0),
        };
        bytes.extend(decoded.unwrap_or_else(|| vec![b'\\']));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    // `\xf8` by itself is a character of Latin-1.
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| {
            chunk.valid().chars().chain(chunk.invalid().iter().map(|byte| char::from(*byte)))
        })
        .collect()
}

/// Reads `u00f8`, `u{f8}`, `u0001f600` or `ud83d\ude00`, and gives its length too.
fn code_point(escape: &str) -> Option<(char, usize)> {
    let hex = |from: usize, to: usize| u32::from_str_radix(escape.get(from..to)?, 16).ok();
    let (code, length) = match hex(1, 5) {
        Some(1) => (hex(1, 9)?, 9),
        Some(high @ 0xd800..0xdc00) => {
            (0x10000 + ((high - 0xd800) << 10) + hex(7, 11)?.checked_sub(0xdc00)?, 11)
        }
        Some(code) => (code, 5),
        None => escape.find('}').and_then(|end| Some((hex(2, end)?, end + 1)))?,
    };
    Some((char::from_u32(code)?, length))
}

fn without_entities(text: &str) -> String {
    let entity = |name: &str| match name.strip_prefix('#') {
        Some(code) => char::from_u32(
            code.strip_prefix('x')
                .map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16))
                .ok()?,
        ),
        None => ENTITIES.iter().find(|(known, _)| *known == name).map(|(_, letter)| *letter),
    };
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (letter, rest) = part
            .split_once(';')
            .and_then(|(name, rest)| Some((entity(name)?, rest)))
            .unwrap_or(('&', part));
        plain.push(letter);
        plain += rest;
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::{Fidelity, Framed};

    fn fidelity(text: &str, shown: &str) -> Fidelity {
        Framed { start: "zqa".into(), text: text.into(), end: "zqb".into() }
            .fidelity_in(&shown.into())
    }

    #[test]
    fn escaping_is_no_change_and_a_slug_or_an_excerpt_proves_nothing() {
        let changed = |written: &str, read: &str| Fidelity::Changed(written.into(), read.into());
        let same = |names: &'static str| Fidelity::Same(names.split_whitespace().collect());
        for (text, shown, expected) in [
            (r#"a "b" \n"#, r#"{"x": "zqa a \"b\" \\n zqb"}"#, same("json")),
            (r#"a "b""#, r#"ZQA  a \\\"b\\\" zqb"#, same("json")),
            (r#"'a' "$&""#, "zqa &#x27;a&#39; &quot;$&amp;&quot; zqb", same("html")),
            (r#"a "b""#, r#""zqa a ""b"" zqb""#, same("csv")),
            ("ø語😀", r"zqa \u00f8\u8a9e\ud83d\ude00 zqb", same("json")),
            ("ø語😀", r"zqa \xf8\u8a9e\U0001f600 zqb", same("json")),
            ("ø 100%", r"zqa \303\270 100%25 zqb", same("json url")),
            ("one\ntwo", "1: zqa one\n2: two zqb", same("")),
            ("a $&", "zqa-a-zqb, and zqa a $& zqb", same("")),
            ("a $&", "zqa-a-zqb", Fidelity::Unclear),
            ("a $&", "zqa a…", Fidelity::Unclear),
            ("a $&", "zqa a", Fidelity::CutShort),
            ("a $&", "nothing", Fidelity::Absent),
            ("a&b", "zqa a&amp;amp;b zqb", changed("a&b", "a&amp;amp;b")),
            ("a $&", "zqa a old zqb", changed("a $&", "a old")),
            (r"a \\", r"zqa a \ zqb", changed(r"a \\", r"a \")),
            ("ø語", "zqa ø? zqb", changed("ø語", "ø?")),
        ] {
            assert_eq!(fidelity(text, shown), expected, "{shown}");
        }
    }

    #[test]
    fn a_long_text_is_shown_around_its_first_difference() {
        let long = "語".repeat(900);
        let Fidelity::Changed(written, read) =
            fidelity(&long, &format!("zqa {}\u{fffd}{} zqb", &long[..999], &long[1002..]))
        else {
            panic!("it has changed")
        };
        assert!(
            written.chars().count() < 30 && read.contains('\u{fffd}') && read.chars().count() < 30
        );
    }
}
