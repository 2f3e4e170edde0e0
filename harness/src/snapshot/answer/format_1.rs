//! Comparing with an answer that format 1 has saved: one line for each value, in any order, with `<*>` for any text.

use std::cmp::Reverse;

use mcp_verdict_core::json::{self, compact, sorted};
use mcp_verdict_core::text::spelled_out;
use serde_json::Value;

use super::pattern::Text;
use super::{Answer, Change, Context, ERROR_CODE, FLAGGED_ERROR, Rest, without_padding};
use crate::reply::{Channel, Message};

pub(super) fn changes(saved: &Answer, context: &Context) -> Vec<Change> {
    let (mut new, structured) = lines_of(&context.response);
    let mut unexpected = new.len();
    new.extend(structured);
    let mut missing: Vec<_> = saved.items.iter().map(|line| &line.text).collect();
    // The vaguest come last, or they would take the lines that the others need.
    missing.sort_by_key(|line| Reverse(pattern_of(line).replace("<*>", "").len()));
    missing.retain(|line| {
        let pattern = pattern_of(line);
        let place = new.iter().position(|raw| Text { raw, path: "", context }.fits(&pattern));
        place
            .inspect(|place| unexpected -= usize::from(*place < unexpected))
            .map(|place| new.remove(place))
            .is_none()
    });
    new.truncate(if saved.rest == Rest::Nothing { unexpected } else { missing.len() });
    let missing = missing.into_iter().map(|line| Change { saved: Some(line.clone()), new: None });
    missing.chain(new.into_iter().map(|line| Change { saved: None, new: Some(line) })).collect()
}

/// Its names and digests were made in other ways, so they stand for any text.
fn pattern_of(line: &str) -> String {
    let line =
        line.rsplit_once("… digest ").map_or(line.to_owned(), |(start, _)| format!("{start}<*>"));
    let mut parts =
        line.split("<*>").map(|part| part.replace('<', "<<>")).collect::<Vec<_>>().join("<*>");
    while let Some((start, end)) =
        parts.find("${").and_then(|start| Some((start, start + parts[start..].find('}')?)))
    {
        parts.replace_range(start..=end, "<*>");
    }
    parts
}

/// The lines of the text, and those of `structuredContent`, which was saved only if it said more.
fn lines_of(response: &Value) -> (Vec<String>, Vec<String>) {
    let (result, mut lines, mut structured) = (&response["result"], Vec::new(), Vec::new());
    match Message::whole(response) {
        Message { channel: Channel::Result, .. } => {}
        Message { channel: Channel::IsError, .. } => lines.push(FLAGGED_ERROR.to_owned()),
        Message { channel: Channel::JsonRpcError(code), text } => {
            add_text("", &format!("{ERROR_CODE}{code})\n{text}"), &mut lines)
        }
    }
    for block in
        [&result["content"], &result["contents"]].into_iter().filter_map(Value::as_array).flatten()
    {
        let field = |key| block[key].as_str().or(block["resource"][key].as_str());
        match field("text").map(|text| (text, json::parse(text))) {
            Some((_, Ok(body @ (Value::Object(_) | Value::Array(_))))) => {
                add_fields("", &body, &mut lines)
            }
            Some((text, _)) => add_text("", text, &mut lines),
            None => lines.push(format!(
                "({})",
                ["type", "mimeType", "uri"]
                    .into_iter()
                    .filter_map(field)
                    .collect::<Vec<_>>()
                    .join(" ")
            )),
        }
    }
    result.get("structuredContent").inspect(|content| add_fields("", content, &mut structured));
    (lines, structured)
}

/// One line for each value, such as `tasks[].title: milk`.
fn add_fields(path: &str, value: &Value, lines: &mut Vec<String>) {
    let lead = if path.is_empty() { String::new() } else { format!("{path}: ") };
    match value {
        Value::Array(items) if !items.is_empty() => {
            items.iter().for_each(|item| add_fields(&format!("{path}[]"), item, lines))
        }
        Value::Object(members) if !members.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            sorted(members).into_iter().for_each(|(name, member)| {
                add_fields(&format!("{path}{dot}{name}"), member, lines)
            });
        }
        Value::String(text) if !text.trim().is_empty() => add_text(&lead, text, lines),
        other => lines.push(lead + &compact(other)),
    }
}

fn add_text(lead: &str, text: &str, lines: &mut Vec<String>) {
    let filled = text.lines().filter(|line| !line.trim().is_empty());
    lines.extend(
        filled.map(|line| spelled_out(&without_padding(&format!("{lead}{line}"))).into_owned()),
    );
}
