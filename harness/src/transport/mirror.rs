//! The headers in which protocol 2026-07-28 repeats parts of a request.

use mcp_verdict_fuzzer::internal;
use serde_json::Value;

use super::Outgoing;

pub(super) fn headers(message: &Outgoing<'_>) -> Vec<(String, String)> {
    let mut headers: Vec<_> = message
        .request
        .map(|method| ("Mcp-Method".to_owned(), method.to_owned()))
        .into_iter()
        .collect();
    if let Some((tool, arguments)) = message.call {
        headers.push(("Mcp-Name".to_owned(), encoded(tool.name)));
        if let Some(arguments) = arguments.filter(|_| tool.may_have("x-mcp-header")) {
            let arguments = serde_json::from_str(arguments).unwrap_or_default();
            mirror(&tool.parse_definition()["inputSchema"], &arguments, &mut headers);
        }
    }
    headers
}

/// Mirrors what is really sent, even of the wrong type: a header that disagrees with the body is
/// refused before the arguments are looked at.
fn mirror(schema: &Value, value: &Value, headers: &mut Vec<(String, String)>) {
    let text = match value {
        Value::String(text) => Some(encoded(text)),
        Value::Number(_) | Value::Bool(_) => Some(internal::compact(value)),
        _ => None,
    };
    let name = schema["x-mcp-header"].as_str().map(|name| format!("Mcp-Param-{name}"));
    headers.extend(name.filter(|name| ureq::http::HeaderName::try_from(name).is_ok()).zip(text));
    for (key, member) in value.as_object().into_iter().flatten() {
        mirror(&schema["properties"][key], member, headers);
    }
}

fn encoded(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && !text.starts_with("=?base64?");
    if is_plain {
        text.to_owned()
    } else {
        format!("=?base64?{}?=", data_encoding::BASE64.encode(text.as_bytes()))
    }
}
