//! JSON that reads and writes the same whichever serde_json features a user's build turns on.

mod parse;

use std::fmt::Write;

use serde_json::{Map, Value};

pub use self::parse::{parse, parse_bytes, parse_object, parse_start};
use crate::Error;
use crate::number::Number;
use crate::text::is_unprintable;

/// Sorts keys and gives each number one spelling. Fails on a number that no float can hold.
pub(crate) fn normalize(value: &mut Value) -> Result<(), Error> {
    match value {
        Value::Number(number) => {
            let number = number.clone();
            let out_of_range = || Error::new(format!("the number {number} is out of range"));
            *value = Number::of(value).ok_or_else(out_of_range)?.to_value();
        }
        Value::Array(items) => items.iter_mut().try_for_each(normalize)?,
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().try_for_each(normalize)?;
        }
        _ => {}
    }
    Ok(())
}

/// Equality as JSON Schema defines it: `1.0` is `1`.
pub fn equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(_), Value::Number(_)) => {
            Number::of(one).zip(Number::of(other)).is_some_and(|(a, b)| a.compare(b).is_eq())
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        _ => one == other,
    }
}

/// The members by name, whether or not serde_json keeps their order.
pub fn sorted(members: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = members.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

/// One line of JSON with sorted keys, safe to print.
pub fn compact(value: &Value) -> String {
    let mut text = String::with_capacity(128);
    write_value(&mut text, value, None);
    text
}

/// Indented JSON with sorted keys and a final line break.
pub fn pretty(value: &Value) -> String {
    let mut text = String::new();
    write_value(&mut text, value, Some(0));
    text + "\n"
}

fn write_value(out: &mut String, value: &Value, depth: Option<usize>) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => {
            let _ = match number.as_f64() {
                Some(float) if number.is_f64() => write!(out, "{float:?}"),
                _ => write!(out, "{number}"),
            };
        }
        Value::String(text) => write_string(out, text),
        Value::Array(items) => {
            write_entries(out, ['[', ']'], items.iter().map(|item| (None, item)), depth)
        }
        Value::Object(members) if members.keys().is_sorted() => {
            write_entries(
                out,
                ['{', '}'],
                members.iter().map(|(key, item)| (Some(key), item)),
                depth,
            );
        }
        Value::Object(members) => {
            let entries = sorted(members).into_iter().map(|(key, item)| (Some(key), item));
            write_entries(out, ['{', '}'], entries, depth);
        }
    }
}

fn write_entries<'v>(
    out: &mut String,
    [open, close]: [char; 2],
    entries: impl Iterator<Item = (Option<&'v String>, &'v Value)>,
    depth: Option<usize>,
) {
    let new_line = |out: &mut String, depth: Option<usize>| {
        if let Some(depth) = depth {
            out.push('\n');
            out.push_str(&"  ".repeat(depth));
        }
    };
    let inner = depth.map(|depth| depth + 1);
    let mut empty = true;
    out.push(open);
    for (key, value) in entries {
        if !std::mem::take(&mut empty) {
            out.push(',');
        }
        new_line(out, inner);
        if let Some(key) = key {
            write_string(out, key);
            out.push_str(if depth.is_some() { ": " } else { ":" });
        }
        write_value(out, value, inner);
    }
    if !empty {
        new_line(out, depth);
    }
    out.push(close);
}

/// Appends `text` as a JSON string.
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    let plain =
        text.bytes().position(|byte| !matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~'));
    let (plain, rest) = text.split_at(plain.unwrap_or(text.len()));
    out.push_str(plain);
    for character in rest.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            _ if is_unprintable(character) => drop(write!(out, "\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// The JSON pointer `parent` with one more step.
pub fn pointer(parent: &str, step: &str) -> String {
    if step.contains(['~', '/']) {
        return [parent, "/", &step.replace('~', "~0").replace('/', "~1")].concat();
    }
    [parent, "/", step].concat()
}
