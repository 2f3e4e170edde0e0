//! `server` and `server-env`: how the command line reaches the server when it is not told.

use serde_json::Value;

use super::fields::{expect, string, table};
use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Address {
    /// The program, and then its arguments.
    Command(Vec<String>),
    Url(String),
}

pub(super) fn address(value: &Value) -> Result<Address, Error> {
    let address = match value {
        Value::String(url) if url.starts_with("http://") || url.starts_with("https://") => {
            Some(Address::Url(url.clone()))
        }
        Value::Array(words) if words.first().is_some_and(|program| program != "") => words
            .iter()
            .map(|word| word.as_str().map(str::to_owned))
            .collect::<Option<_>>()
            .map(Address::Command),
        _ => None,
    };
    expect(
        "server",
        r#"a command as a list of words, such as ["node", "server.js"], or a URL"#,
        address,
    )
}

pub(super) fn environment(value: &Value) -> Result<Vec<(String, String)>, Error> {
    let variable = |(name, value): (&String, _)| {
        Ok((name.clone(), string(&format!("server-env.{name}"), value)?.to_owned()))
    };
    table("server-env", value)?.iter().map(variable).collect()
}
