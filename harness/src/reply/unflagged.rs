//! Errors in a result that lacks `isError`.

use mcp_verdict_core::json;
use serde_json::{Map, Value};

use super::{KEPT_BYTES, wordings};

const STATUS_FIELDS: [&str; 4] = ["status", "status_code", "statusCode", "http_status"];
/// These hold what came of each item of a batch, or wrap a whole result.
const RESULT_FIELDS: [&str; 3] = ["result", "results", "responses"];

pub(super) fn is_error(result: &Value) -> bool {
    // An error is short. Anything longer is content, whatever it starts with.
    let text = result["content"][0]["text"]
        .as_str()
        .filter(|text| text.len() <= KEPT_BYTES)
        .map(str::trim);
    let json_in = |text: &str| json::parse(text).is_ok_and(|body| is_error_body(&body));
    // Python's SDK gives each item of a list a block of its own.
    let mut other_blocks = result["content"]
        .as_array()
        .into_iter()
        .flatten()
        .skip(1)
        .filter_map(|block| block["text"].as_str());
    is_error_body(&result["structuredContent"])
        || text.is_some_and(|text| match text.starts_with(['{', '[']) {
            true => {
                json_in(text) && other_blocks.all(|text| !text.starts_with('{') || json_in(text))
            }
            false => wordings::ERROR_TEXT.is_in(text),
        })
}

/// A list is an error only if all its items are, since a batch that is partly done has done work.
fn is_error_body(body: &Value) -> bool {
    match body {
        Value::Array(items) => !items.is_empty() && items.iter().all(is_failed_item),
        Value::Object(fields) => {
            says_it_failed(body)
                || STATUS_FIELDS.iter().any(|field| is_bad_status(&body[field]))
                || RESULT_FIELDS.iter().any(|field| is_error_body(&body[field]))
                || has_nothing_but_errors(fields)
        }
        _ => false,
    }
}

/// An item's `status` alone says nothing of the call: a list of failed jobs is a true answer.
fn is_failed_item(item: &Value) -> bool {
    let is_record =
        item.get("id").is_some() && item.as_object().is_some_and(|fields| fields.len() > 3);
    says_it_failed(item) && !is_record
        || item["status"] == "error" && item["message"].is_string() && !is_record
}

fn says_it_failed(body: &Value) -> bool {
    let has_error = match &body["error"] {
        Value::String(text) => !text.is_empty(),
        Value::Object(details) => !details.is_empty(),
        flag => flag == true,
    };
    has_error && !gives_a_ruling(body)
        || body["isError"] == true
        || body["success"] == false
        || body["ok"] == false
        || body["object"] == "error"
}

/// In `{"valid": false, "error": "…"}` the error is the reason for the answer. `"deleted": false` is no answer.
fn gives_a_ruling(body: &Value) -> bool {
    let is_ruling = |(name, value): (&String, &Value)| {
        *value == false
            && !name.ends_with("ed")
            && !["found", "sent", "done", "status", "retryable"].contains(&&**name)
    };
    body["error"].is_string() && body.as_object().is_some_and(|fields| fields.iter().any(is_ruling))
}

fn is_bad_status(status: &Value) -> bool {
    match status {
        Value::String(word) => {
            ["error", "failed", "failure"].contains(&word.as_str()) || word.ends_with("not_found")
        }
        code => code.as_u64().is_some_and(|code| (400..600).contains(&code)),
    }
}

/// `{"created": [], "errors": ["…"]}` did nothing. A checker's `{"valid": false, "errors": ["…"]}` did its work.
fn has_nothing_but_errors(fields: &Map<String, Value>) -> bool {
    let is_empty = |value: &Value| {
        value.is_null() || *value == 0 || value.as_array().is_some_and(Vec::is_empty)
    };
    let is_about_failures =
        |name: &str| name.starts_with("error") || name.starts_with("fail") || name == "total";
    let is_about_findings = |name: &String| name.starts_with("warning");
    fields.get("errors").and_then(Value::as_array).is_some_and(|errors| !errors.is_empty())
        && !fields.keys().any(is_about_findings)
        && fields.iter().all(|(name, value)| is_about_failures(name) || is_empty(value))
}
