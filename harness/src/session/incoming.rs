//! From the bytes of one message to JSON-RPC, with room for what servers get slightly wrong.

use mcp_verdict_core::json;
use serde_json::Value;

use crate::session::error::CallError;

pub(super) struct Parsed {
    /// `Null` if it is not JSON.
    pub(super) value: Value,
    pub(super) had_lone_surrogate: bool,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Parsed, CallError> {
    let mut parsed = json::parse_bytes(bytes);
    let mended = parsed.is_err().then(|| without_lone_surrogates(bytes)).flatten();
    if let Some(mended) = &mended {
        parsed = json::parse_bytes(mended);
    }
    match parsed {
        Ok(value) => Ok(Parsed { value, had_lone_surrogate: mended.is_some() }),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(CallError::TooDeep),
        Err(_) => Ok(Parsed { value: Value::Null, had_lone_surrogate: false }),
    }
}

/// JavaScript's `slice` cuts an emoji in two, and `JSON.stringify` escapes the half. `None` if there is none.
fn without_lone_surrogates(bytes: &[u8]) -> Option<Vec<u8>> {
    let unit_at = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (None::<Vec<u8>>, 0);
    while let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += skipped;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
            (Some(0xd800..0xe000), _) => {
                mended.get_or_insert_with(|| bytes.to_vec())[at + 2..at + 6]
                    .copy_from_slice(b"fffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_half_a_pair_is_replaced() {
        let parsed = super::parse(br#""\ud83d\ude00 \\ud83d \ude00\ud83d""#).unwrap();
        assert!(parsed.had_lone_surrogate && parsed.value == "😀 \\ud83d \u{fffd}\u{fffd}");
    }
}
