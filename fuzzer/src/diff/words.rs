//! The wording of a change to one keyword or field.

use serde_json::Value;

use crate::{json, text};

const SHOWN_CHARS: usize = 120;
/// How many characters are shown before the first difference between two long values.
const LEAD_CHARS: usize = 40;

/// What became of the operands that `key` has in each version.
pub(super) fn describe(key: &str, operands: &[Vec<&Value>; 2]) -> String {
    if let ("enum", [Value::Array(old)], [Value::Array(new)]) =
        (key, &operands[0][..], &operands[1][..])
    {
        let only = |verb, one: &[Value], other: &[Value]| {
            let members: Value =
                one.iter().filter(|member| !other.contains(member)).cloned().collect();
            members.get(0).map(|_| format!("{verb} {}", shown(&members, 0)))
        };
        let parts: Vec<_> =
            [only("lost", old, new), only("gained", new, old)].into_iter().flatten().collect();
        return format!("enum {}", parts.join(" and "));
    }
    let skipped = match (&operands[0][..], &operands[1][..]) {
        ([old], [new]) => shared_start(old, new),
        _ => 0,
    };
    let [before, after] = operands.each_ref().map(|operands| {
        let all: Vec<_> = operands.iter().map(|operand| shown(operand, skipped)).collect();
        (!all.is_empty()).then(|| all.join(", "))
    });
    transition(key, before, after)
}

/// The characters to skip, so that two values are not both cut before they differ.
fn shared_start(old: &Value, new: &Value) -> usize {
    let [old, new] = [old, new].map(json::compact);
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    if shared < SHOWN_CHARS { 0 } else { shared - LEAD_CHARS }
}

fn shown(value: &Value, skipped: usize) -> String {
    if value.is_null() {
        return String::new();
    }
    let rest: String = json::compact(value).chars().skip(skipped).collect();
    format!("{}{}", if skipped > 0 { "…" } else { "" }, text::excerpt(&rest, SHOWN_CHARS))
}

/// "maximum changed from 9 to 5", "maximum 5 was added", "maximum 9 was removed".
pub(super) fn transition(subject: &str, before: Option<String>, after: Option<String>) -> String {
    let with = |operand: String| format!("{subject} {operand}").trim_end().to_owned();
    let or_null = |operand: String| if operand.is_empty() { "null".to_owned() } else { operand };
    match (before, after) {
        (Some(before), Some(after)) => {
            format!("{subject} changed from {} to {}", or_null(before), or_null(after))
        }
        (Some(before), None) => format!("{} was removed", with(before)),
        (None, after) => format!("{} was added", with(after.unwrap_or_default())),
    }
}
