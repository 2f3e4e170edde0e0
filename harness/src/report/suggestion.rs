//! The `business-errors` line that a failure offers.

use mcp_verdict_fuzzer::{Case, internal};
use serde_json::Value;

const SUGGESTED_WORDS: usize = 8;

/// The setting that would class this error as business: its longest stretch that echoes no value.
pub(super) fn business_errors_line(error: &str, case: &Case) -> String {
    fn values(value: &Value) -> Vec<String> {
        match value {
            Value::String(text) if text.is_empty() => Vec::new(),
            Value::String(text) => vec![text.clone()],
            Value::Array(items) => items.iter().flat_map(values).collect(),
            Value::Object(members) => members.values().flat_map(values).collect(),
            other => vec![other.to_string()],
        }
    }
    let echoes = values(
        &case
            .arguments
            .as_ref()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default(),
    );
    let is_echo = |word: &&str| {
        echoes.iter().any(|echo| {
            word.contains(echo.as_str()) && (echo.len() > 2 || !word.contains(char::is_alphabetic))
        })
    };
    let words: Vec<_> = error.lines().next().unwrap_or_default().split(' ').collect();
    let stretch = words
        .split(is_echo)
        .max_by_key(|stretch| stretch.len())
        .filter(|stretch| !stretch.is_empty())
        .unwrap_or(&words);
    let text: String =
        stretch[..stretch.len().min(SUGGESTED_WORDS)].join(" ").chars().take(100).collect();
    let regex = if text.is_empty() { "^$".to_owned() } else { regex_syntax::escape(&text) };
    format!("business-errors = [{}]", internal::compact(&regex.into()))
}
