//! The headers in which protocol 2026-07-28 repeats parts of a request.

use serde_json::Value;

use crate::session::message::Outgoing;

pub(super) fn headers(message: &Outgoing<'_>) -> Vec<(String, String)> {
    let mut headers: Vec<_> = message
        .request
        .map(|method| ("Mcp-Method".to_owned(), method.to_owned()))
        .into_iter()
        .collect();
    let Some(call) = message.call else { return headers };
    headers.push(("Mcp-Name".to_owned(), encoded(&call.tool)));
    // What is really sent is mirrored, even of the wrong type: a header that disagrees with the body is
    // refused before the arguments are looked at.
    for (name, value) in &call.mirrored {
        let text = match value {
            Value::String(text) => encoded(text),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            _ => continue,
        };
        let name = format!("Mcp-Param-{name}");
        if ureq::http::HeaderName::try_from(&name).is_ok() {
            headers.push((name, text));
        }
    }
    headers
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
