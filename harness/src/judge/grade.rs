//! Whether a call did anything. `learn` and `run` both count a tool as working by this.

use crate::backend::Request;
use serde_json::Value;

use crate::driver::Output;
use crate::exchange::Exchange;
use crate::meaning::json::{self, Leaf};
use crate::meaning::names::{self, Verb};
use crate::meaning::vocabulary;
use crate::reply::Reply;
use crate::reply::crashes::UNPARSED_JSON;
use crate::reply::wordings::{NOT_DONE, NOTHING_DONE};
use crate::suite::Tool;
use crate::verdict::Grade;

/// A longer first line is content, whatever words it has.
const LONGEST_STATUS_LINE: usize = 300;

pub(crate) fn of_exchange(tool: &Tool, exchange: &Exchange) -> Grade {
    // What the reply shows is our own invention. The request is the tool's work.
    if exchange.has_succeeded() && exchange.requests.iter().any(Request::has_succeeded) {
        return Grade::Worked;
    }
    of(
        exchange.reply.answer(),
        &exchange.response["result"],
        &exchange.arguments(),
        tool.purpose().verb,
    )
}

fn of(reply: &Reply, result: &Value, sent: &Value, verb: Verb) -> Grade {
    match reply {
        Reply::Success => {}
        // The result breaks `outputSchema`. The call is kept, since later runs need it to show that fault.
        Reply::OutputFault(_) => return Grade::DidNothing,
        _ => return Grade::Failed,
    }
    let output = Output::of_result(result, None);
    let is_json = output.text.is_empty() || output.text.starts_with(['{', '[']);
    match output.documents.last() {
        Some(body) if is_json => of_data(body, sent, verb).min(of_status_fields(body)),
        _ if has_media(result) => Grade::Worked,
        _ => of_text(&output.text),
    }
}

fn has_media(result: &Value) -> bool {
    result["content"].as_array().into_iter().flatten().any(|block| block.get("text").is_none())
}

fn of_text(text: &str) -> Grade {
    match text.trim().lines().next() {
        None => Grade::DidNothing,
        Some(line) if names::is_among(line, vocabulary::EMPTY_RESULTS) => Grade::DidNothing,
        Some(line) if UNPARSED_JSON.is_in(line) => Grade::DidNothing,
        Some(line) if line.len() > LONGEST_STATUS_LINE => Grade::Worked,
        Some(line) if NOTHING_DONE.is_in(line) => Grade::DidNothing,
        Some(line) if NOT_DONE.is_in(line) => Grade::Failed,
        Some(_) => Grade::Worked,
    }
}

/// Reads fields such as `"status": "already_done"`.
fn of_status_fields(body: &Value) -> Grade {
    let texts = vocabulary::STATUS_FIELDS.split(' ').filter_map(|field| body[field].as_str());
    texts.filter(|text| !text.is_empty()).map(of_text).min().unwrap_or(Grade::Worked)
}

/// In `{"query": "ada", "hits": [], "limit": 20}`, neither the echoed query nor the limit counts as data.
fn of_data(body: &Value, sent: &Value, verb: Verb) -> Grade {
    let looks_empty = verb != Verb::Create && has_empty_list_or_count(body);
    let is_echo_or_bookkeeping = |leaf: &Leaf<'_>| {
        json::has_leaf(sent, leaf.value)
            || names::has_any(&names::words(leaf.name), vocabulary::BOOKKEEPING_FIELDS)
    };
    let is_ignored =
        |leaf: &Leaf<'_>| is_blank(leaf.value) || looks_empty && is_echo_or_bookkeeping(leaf);
    if json::leaves(body).iter().all(is_ignored) { Grade::DidNothing } else { Grade::Worked }
}

/// A leaf that is an object is an empty one.
fn is_blank(leaf: &Value) -> bool {
    leaf.is_null() || *leaf == false || *leaf == 0 || *leaf == "" || leaf.is_object()
}

/// Whether a field is `[]`, 0 or false, while no field is a list with anything in it.
fn has_empty_list_or_count(body: &Value) -> bool {
    let Some(fields) = body.as_object() else { return false };
    fields.values().filter_map(Value::as_array).all(Vec::is_empty)
        && fields.values().any(|value| value.is_array() || *value == 0 || *value == false)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Grade, Reply, Verb};

    #[test]
    fn a_success_that_did_nothing_is_told_from_one_that_did_something() {
        let table = [
            (r#"{"query": "ada", "hits": [], "limit": 20}"#, Grade::DidNothing),
            (r#"{"query": "ada", "hits": ["ada"]}"#, Grade::Worked),
            (r#"{"success": true, "deleted": 0}"#, Grade::DidNothing),
            (r#"{"success": true}"#, Grade::Worked),
            (r#"{"id": 7, "tags": []}"#, Grade::Worked),
            (r#"{"status": "already_done", "id": 7}"#, Grade::Failed),
            ("[]", Grade::DidNothing),
            ("", Grade::DidNothing),
            ("No notes found.", Grade::DidNothing),
            ("Removed 0 rows", Grade::DidNothing),
            ("Removed 10 rows", Grade::Worked),
            ("Note `ada` does not exist", Grade::Failed),
            ("Das ging schief: Expecting value: line 1 column 1 (char 0)", Grade::DidNothing),
            ("[FILE] ada.txt", Grade::Worked),
        ];
        for (text, grade) in table {
            let result = json!({"content": [{"type": "text", "text": text}]});
            assert_eq!(
                super::of(&Reply::Success, &result, &json!({"query": "ada"}), Verb::Read),
                grade,
                "{text}"
            );
        }
    }
}
