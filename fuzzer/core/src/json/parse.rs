//! Reading JSON so that each float is the one that its text means.
//!
//! serde_json may give the float next to it, which would move a bound. Its feature `float_roundtrip` mends that, but
//! reaches the user's server in a test build, and cargo then compiles all that uses serde_json a second time.

use std::io::Write;

use serde_json::{Deserializer, Map, Result, Value};

pub fn parse(text: &str) -> Result<Value> {
    exactly(serde_json::from_str(text), text.as_bytes())
}

pub fn parse_bytes(bytes: &[u8]) -> Result<Value> {
    exactly(serde_json::from_slice(bytes), bytes)
}

pub fn parse_object(text: &str) -> Option<Map<String, Value>> {
    if let Ok(Value::Object(members)) = parse(text) { Some(members) } else { None }
}

/// The value that `text` starts with, and the place of its end.
pub fn parse_start(text: &str) -> Option<(Value, usize)> {
    let mut stream = Deserializer::from_str(text).into_iter();
    let (value, end) = (stream.next()?.ok()?, stream.byte_offset());
    Some((exactly(Ok(value), &text.as_bytes()[..end]).ok()?, end))
}

fn exactly(rough: Result<Value>, text: &[u8]) -> Result<Value> {
    let is_doubtful = match &rough {
        Ok(value) => has_float(value),
        // The largest float can be rounded past the end.
        Err(error) => error.to_string().starts_with("number out of range"),
    };
    if !is_doubtful {
        return rough;
    }
    let Some((numbered, floats)) = with_numbered_floats(text) else { return rough };
    let Ok(mut value) = serde_json::from_slice(&numbered) else { return rough };
    put_back(&mut value, &floats);
    Ok(value)
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(members) => members.values().any(has_float),
        _ => value.is_f64(),
    }
}

/// The text with `0.0`, `1.0` and so on in the place of its floats, and those as the standard library reads them.
fn with_numbered_floats(mut text: &[u8]) -> Option<(Vec<u8>, Vec<f64>)> {
    let (mut numbered, mut floats) = (Vec::with_capacity(text.len()), Vec::new());
    let mut is_in_string = false;
    while let Some(first) = text.first() {
        let is_number = !is_in_string && matches!(first, b'-' | b'0'..=b'9');
        let length = match first {
            b'\\' => 2,
            _ if is_number => {
                text.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count()
            }
            _ => 1,
        };
        let (token, rest) = text.split_at_checked(length)?;
        let is_integer =
            |token| serde_json::from_slice(token).is_ok_and(|it: Value| it.is_i64() || it.is_u64());
        if is_number && !is_integer(token) {
            write!(numbered, "{}.0", floats.len()).ok()?;
            let float: f64 = str::from_utf8(token).ok()?.parse().ok()?;
            floats.push(float.is_finite().then_some(float)?);
        } else {
            numbered.extend_from_slice(token);
        }
        (text, is_in_string) = (rest, is_in_string != (*first == b'"'));
    }
    Some((numbered, floats))
}

fn put_back(value: &mut Value, floats: &[f64]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| put_back(item, floats)),
        Value::Object(members) => members.values_mut().for_each(|item| put_back(item, floats)),
        _ if value.is_f64() => *value = floats[value.as_f64().unwrap_or_default() as usize].into(),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{exactly, parse, parse_start};

    #[test]
    fn every_float_reads_back() {
        let mut bits = 1_u64;
        let random = std::iter::repeat_with(|| {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            f64::from_bits(bits)
        });
        let edges = [f64::MAX, f64::MIN, 5e-324, -0.0, f32::MAX.into()];
        for float in random.filter(|float| float.is_finite()).take(2000).chain(edges) {
            let text = format!(r#"{{"b": [{float:?}, 7, "\\\"1.5"], "a": {float:e}}}"#);
            // The tests' own dependencies may turn `float_roundtrip` on, so the rough value is made wrong here.
            let value = exactly(Ok(json!(0.5)), text.as_bytes()).unwrap();
            assert_eq!(value, json!({"a": float, "b": [float, 7, "\\\"1.5"]}));
            assert_eq!(parse(&text).unwrap(), value);
        }
    }

    #[test]
    fn the_rest_is_read_as_serde_json_reads_it() {
        for text in
            ["[1.5,", "1e999", "[-0, 18446744073709551615, 18446744073709551616, true]", "\"\\"]
        {
            assert_eq!(parse(text).ok(), serde_json::from_str::<Value>(text).ok(), "{text}");
        }
        assert_eq!(parse_start("[0.1] and 2.5"), Some((json!([0.1]), 5)));
    }
}
