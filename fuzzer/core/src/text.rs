//! Text that comes from users and servers: decoding it, and showing it safely.

use std::borrow::Cow;

use crate::{Error, limits};

/// Decodes an input file, unless it is past the size limit.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    if bytes.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        return Err(Error::new(format!("the file is larger than the limit of {limit} MiB")));
    }
    decode_any_size(bytes)
}

/// Decodes UTF-8, or the encoding that a byte-order mark names.
pub fn decode_any_size(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) + 1;
        let name = encoding.name();
        return Err(Error::new(format!("line {line} is not valid {name}; save the file as UTF-8")));
    }
    Ok(text)
}

/// Whether a character can move the cursor, break a line or reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with every character that could steer a terminal spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// Like [`printable`], but keeps the line breaks.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// The start of `text`, printable, with its full length if it was cut.
pub fn excerpt(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}… ({} bytes)", printable(&text[..end]), text.len()),
        None => printable(text).into_owned(),
    }
}

/// FNV-1a. It is written into files that users commit, so it must never change.
pub fn digest(bytes: &[u8]) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    hash
}

/// "1 rule", "2 rules".
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// Says that `found` is not a known `what`, and names the nearest valid spelling.
pub fn unknown<'a>(what: &str, found: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    match valid.into_iter().min_by_key(|name| strsim::damerau_levenshtein(name, found)) {
        Some(nearest) => format!("unknown {what} `{found}`; the nearest is `{nearest}`"),
        None => format!("unknown {what} `{found}`"),
    }
}
