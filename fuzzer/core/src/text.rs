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
    match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes, "UTF-16LE"),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes, "UTF-16BE"),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest)
            .map(Cow::Borrowed)
            .map_err(|error| malformed(&rest[..error.valid_up_to()], "UTF-8")),
    }
}

fn decode_utf16(
    bytes: &[u8],
    unit: fn([u8; 2]) -> u16,
    name: &str,
) -> Result<Cow<'static, str>, Error> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| malformed(text.as_bytes(), name))?);
    }
    if odd_byte.is_empty() { Ok(Cow::Owned(text)) } else { Err(malformed(text.as_bytes(), name)) }
}

/// `before` is the text up to the mistake.
fn malformed(before: &[u8], encoding: &str) -> Error {
    let line = before.split(|byte| *byte == b'\n').count();
    Error::new(format!("line {line} is not valid {encoding}; save the file as UTF-8"))
}

/// The error for a file in which git has left the markers of a merge conflict.
pub fn merge_conflict(text: &str) -> Option<Error> {
    let is_marker = |line: &str| {
        ["<<<<<<<", "|||||||", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
            || line == "======="
    };
    let line = text.lines().position(is_marker)? + 1;
    Some(Error::new(format!(
        "line {line} is a marker of a merge conflict that has not been resolved"
    )))
}

/// The text with the first side of each merge conflict, as `git merge -X ours` would have left it.
pub fn our_side(text: &str) -> String {
    let mut is_theirs = false;
    let is_ours = |line: &&str| {
        let is_end = line.starts_with(">>>>>>>");
        is_theirs = !is_end && (is_theirs || line.starts_with("|||||||") || *line == "=======");
        !is_theirs && !is_end && !line.starts_with("<<<<<<<")
    };
    text.lines().filter(is_ours).flat_map(|line| [line, "\n"]).collect()
}

/// Whether a character can move the cursor, break a line or reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with every character that could steer a terminal spelled out. A backslash defuses what a
/// CI runner would take for a command: `::name::` at the start of a line, and `##[` or `##vso[` anywhere.
pub fn printable(text: &str) -> Cow<'_, str> {
    let mut shown = spelled_out(text);
    if shown.contains("##") {
        shown = shown.replace("##[", "##\\[").replace("##vso[", "##vso\\[").into();
    }
    let is_command = shown.trim_start().strip_prefix("::").is_some_and(|rest| rest.contains("::"));
    if is_command { shown.replacen("::", "\\::", 1).into() } else { shown }
}

/// [`printable`] for a stored file, which no CI runner reads.
pub fn spelled_out(text: &str) -> Cow<'_, str> {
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

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn a_byte_order_mark_names_the_encoding_and_a_mistake_names_its_line() {
        for bytes in [
            &b"a\xf0\x9f\x98\x80"[..],
            b"\xef\xbb\xbfa\xf0\x9f\x98\x80",
            b"\xff\xfea\0\x3d\xd8\0\xde",
            b"\xfe\xff\0a\xd8\x3d\xde\0",
        ] {
            assert_eq!(decode(bytes).unwrap(), "a😀");
        }
        for (bytes, expected) in [
            (&b"\xef\xbf\xbd\n\n\xe9"[..], "line 3 is not valid UTF-8"),
            (b"\xff\xfe\n\0\x3d\xd8a\0", "line 2 is not valid UTF-16LE"),
            (b"\xfe\xff\0a\0", "line 1 is not valid UTF-16BE"),
        ] {
            let error = decode(bytes).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
