//! Reading the values of a settings file, with errors that name the key.

use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use crate::{Error, text};

pub(crate) const TOP_KEYS: [&str; 25] = [
    "server",
    "server-env",
    "skip",
    "include",
    "timeout",
    "startup-timeout",
    "rate-limit",
    "strict",
    "require-success",
    "tolerate",
    "capabilities",
    "answers",
    "run-destructive",
    "connect",
    "rejections",
    "business-errors",
    "mask",
    "scratch",
    "backend",
    "arguments",
    "steps",
    "tests",
    "tools",
    "known-failures",
    "lint",
];

pub(crate) fn unknown_key(table: &str, key: &str, valid: &[&str]) -> Error {
    if TOP_KEYS.contains(&key) {
        return Error::new(format!(
            "in {table}: `{key}` belongs at the top of the file, above the first table"
        ));
    }
    Error::new(format!("in {table}: {}", text::unknown("key", key, valid.iter().copied())))
}

pub(crate) fn expect<T>(key: &str, wanted: &str, found: Option<T>) -> Result<T, Error> {
    found.ok_or_else(|| Error::new(format!("`{key}` must be {wanted}")))
}

pub(crate) fn flag(key: &str, value: &Value) -> Result<bool, Error> {
    expect(key, "true or false", value.as_bool())
}

pub(crate) fn string<'t>(key: &str, value: &'t Value) -> Result<&'t str, Error> {
    expect(key, "a string", value.as_str())
}

pub(crate) fn table<'t>(key: &str, value: &'t Value) -> Result<&'t Map<String, Value>, Error> {
    expect(key, "a table", value.as_object())
}

/// A list of strings, or one string on its own.
pub(crate) fn strings<'t>(key: &str, value: &'t Value) -> Result<Vec<&'t str>, Error> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    expect(key, "a list of strings", items.iter().map(Value::as_str).collect())
}

pub(crate) fn regex(key: &str, source: &str) -> Result<Regex, Error> {
    Regex::new(source).map_err(|error| {
        let cause = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
        Error::new(format!("in `{key}`: {cause}"))
    })
}
