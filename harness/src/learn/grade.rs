//! Whether a call did anything.

use serde_json::Value;

use super::names::{self, Verb};
use super::slot::leaves;
use crate::driver::Output;
use crate::reply::Reply;
use crate::reply::wordings::{NOT_DONE, NOTHING_DONE};

/// The fields that a result has whether or not it found anything.
const BOOKKEEPING: &str =
    "success ok status limit offset page size took ms time elapsed duration mode type";
/// A longer first line is content.
const LONGEST_REMARK: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    Failed,
    /// It succeeded with nothing to show, as a search with no hits does.
    Idle,
    Worked,
}

pub(super) fn of(reply: &Reply, result: &Value, sent: &Value, verb: Verb) -> Grade {
    match reply {
        Reply::Success => {}
        // The tool got as far as a result, and only this call can show what is wrong with that.
        Reply::OutputFault(_) => return Grade::Idle,
        _ => return Grade::Failed,
    }
    let output = Output::of_result(result, None);
    let is_json = output.text.is_empty() || output.text.starts_with(['{', '[']);
    let Some(body) = output.documents.last().filter(|_| is_json) else {
        let mut blocks = result["content"].as_array().into_iter().flatten();
        let has_media = blocks.any(|block| block.get("text").is_none());
        return if has_media { Grade::Worked } else { of_text(&output.text) };
    };
    let remarks = ["status", "message", "result"].into_iter().filter_map(|key| body[key].as_str());
    let remarked = remarks.filter(|text| !text.is_empty()).map(of_text).min();
    let sent: Vec<_> = leaves("", "", sent).into_iter().map(|(.., value)| value).collect();
    let says_something = |(_, name, value): &(String, &str, &Value)| {
        let is_expected = sent.contains(value) || names::has_any(&names::words(name), BOOKKEEPING);
        !is_nothing(value) && (verb == Verb::Create || !is_expected || !has_nothing(body))
    };
    let found =
        if leaves("", "", body).iter().any(says_something) { Grade::Worked } else { Grade::Idle };
    found.min(remarked.unwrap_or(found))
}

fn of_text(text: &str) -> Grade {
    match text.trim().lines().next() {
        None | Some("null" | "None" | "false" | "0") => Grade::Idle,
        Some(line) if line.len() > LONGEST_REMARK => Grade::Worked,
        Some(line) if NOTHING_DONE.is_in(line) => Grade::Idle,
        Some(line) if NOT_DONE.is_in(line) => Grade::Failed,
        Some(_) => Grade::Worked,
    }
}

fn is_nothing(value: &Value) -> bool {
    value.is_null() || *value == false || *value == 0 || *value == "" || value.is_object()
}

/// Whether it has an empty list or a count of none, and no list with anything in it.
fn has_nothing(body: &Value) -> bool {
    let fields = || body.as_object().into_iter().flat_map(|members| members.values());
    let lists = || fields().filter_map(Value::as_array);
    lists().all(Vec::is_empty)
        && fields().any(|value| value.is_array() || *value == 0 || *value == false)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Grade, Reply, Verb};

    #[test]
    fn a_success_that_did_nothing_is_told_from_one_that_did_something() {
        let table = [
            (r#"{"query": "ada", "hits": [], "limit": 20}"#, Grade::Idle),
            (r#"{"query": "ada", "hits": ["ada"]}"#, Grade::Worked),
            (r#"{"success": true, "deleted": 0}"#, Grade::Idle),
            (r#"{"success": true}"#, Grade::Worked),
            (r#"{"id": 7, "tags": []}"#, Grade::Worked),
            (r#"{"status": "already_done", "id": 7}"#, Grade::Failed),
            ("[]", Grade::Idle),
            ("", Grade::Idle),
            ("No notes found.", Grade::Idle),
            ("Removed 0 rows", Grade::Idle),
            ("Removed 10 rows", Grade::Worked),
            ("Note `ada` does not exist", Grade::Failed),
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
