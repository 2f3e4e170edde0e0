//! Values that can take the place of one that might name somebody's data, plainest first.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use mcp_verdict_core::format;
use serde_json::Value;

use super::place::Place;
use super::{Risk, Withheld, is_outside};
use crate::scratch::unique_word;

/// No counter gets this far, and twice as much still fits a 32-bit integer.
pub(super) const LARGE: u64 = 1_000_000_000;
/// How the planner's multi-byte text starts.
pub(super) const WIDE_START: char = '😀';
/// It stands for that in a text whose characters each take one UTF-16 unit.
pub(crate) const ONE_UNIT: char = '界';
/// With this many random characters, a text is no part of another.
const FEWEST_RANDOM: usize = 8;
const FORMATS_WITH_A_WORD: [&str; 9] =
    ["uuid", "guid", "uuid4", "email", "idn-email", "hostname", "uri", "url", "iri"];

/// `is_exact` is for the value that a case is about, as at a bound. A text then keeps its length and shape.
pub(super) fn candidates(
    withheld: &Withheld,
    place: &Place,
    is_exact: bool,
    scratch: Option<&str>,
) -> Vec<Value> {
    match &withheld.value {
        Value::String(text) if is_exact => scrambled(text).collect(),
        _ if is_exact => Vec::new(),
        _ if withheld.risk == Risk::Removes => {
            let others = place.members.iter().cloned().chain([false.into()]);
            others.filter(|other| !place.is_removing(other, true)).collect()
        }
        Value::String(text) => texts(text, place, scratch),
        Value::Number(number) if is_wide_enough(place) => match number.as_f64() {
            Some(float) if number.is_f64() => {
                vec![(large_number() as f64 + float.fract().abs()).into()]
            }
            _ => vec![large_number().into()],
        },
        _ => Vec::new(),
    }
}

fn is_wide_enough(place: &Place) -> bool {
    let largest = place.format.as_deref().and_then(format::largest_integer);
    largest.is_none_or(|largest| largest >= i128::from(2 * LARGE))
}

fn large_number() -> u64 {
    LARGE + random() % LARGE
}

fn random() -> u64 {
    RandomState::new().hash_one(())
}

fn texts(text: &str, place: &Place, scratch: Option<&str>) -> Vec<Value> {
    let word = unique_word();
    let mut texts = Vec::new();
    if let Some(name) = place.format.as_deref().filter(|name| FORMATS_WITH_A_WORD.contains(name)) {
        let nth = large_number() as usize;
        texts.extend(
            format::sample(name, nth, None)
                .map(|sample| sample.replace(&format::word(nth, 6), &word)),
        );
    }
    if text.parse::<f64>().is_ok() {
        texts.push(large_number().to_string());
    } else if text.contains("://") {
        texts.push(format!("https://example.invalid/{word}"));
    } else if text.contains('@') {
        texts.push(format!("{word}@example.com"));
    }
    let extension = Path::new(text).extension().and_then(|extension| extension.to_str());
    let file = match extension {
        Some(extension) if !is_outside(&format!("a.{extension}").into()) => {
            format!("{word}.{extension}")
        }
        _ => word.clone(),
    };
    if text.starts_with(['/', '~']) {
        texts.extend(scratch.map(|scratch| format!("{scratch}/{file}")));
    }
    texts.extend([file, word[..FEWEST_RANDOM].to_owned()]);

    // For a pattern such as `^[A-Z]+-\d+$`, the text itself is the best model.
    let last = text.chars().last().unwrap_or('a');
    let longer = format!("{text}{}", last.to_string().repeat(FEWEST_RANDOM));
    texts.into_iter().map(Value::from).chain(scrambled(text)).chain(scrambled(&longer)).collect()
}

/// The text with other letters and digits: any letters, and then only those of hexadecimal numbers.
fn scrambled(text: &str) -> impl Iterator<Item = Value> {
    let is_long_enough = text.chars().filter(char::is_ascii_alphanumeric).count() >= FEWEST_RANDOM;
    let letter_counts: &[u8] =
        if is_long_enough && !is_outside(&text.into()) { &[26, 6] } else { &[] };
    letter_counts.iter().map(move |letters| {
        let any = |first: u8, count: u8| char::from(first + (random() % u64::from(count)) as u8);
        let other = |character: char| match character {
            'a'..='z' => any(b'a', *letters),
            'A'..='Z' => any(b'A', *letters),
            '0'..='9' => any(b'1', 9),
            mark => mark,
        };
        text.chars().map(other).collect::<String>().into()
    })
}
