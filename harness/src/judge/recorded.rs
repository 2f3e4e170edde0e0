//! The judge on recorded calls to real SDKs, each labelled by whether its handler ran.

use std::collections::BTreeMap;

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Kind, Verdict};
use serde_json::{Value, json};

use super::{Need, Question, judge};
use crate::reply::Reply;

fn reply(row: &Value) -> Reply {
    Reply::of(&row["reply"], &RunSettings::default())
}

fn is_control(row: &Value) -> bool {
    row["case"] == row["tool"]
        || row["case"]
            .as_str()
            .is_some_and(|case| case == "valid" || case.ends_with(":other_valid"))
}

/// Each call is taken to get its recorded reply every time.
fn is_rejection(row: &Value, of_tool: &[Value]) -> bool {
    if is_control(row) {
        return matches!(reply(row), Reply::Refusal(..));
    }
    let controls: Vec<_> = of_tool
        .iter()
        .filter(|row| is_control(row))
        .map(|row| (row["arguments"].to_string(), row))
        .collect();
    let arguments = row["arguments"].to_string();
    let question = Question {
        kind: Kind::RuleViolation,
        expected: Verdict::Reject,
        arguments: Some(&arguments),
        controls: controls.iter().map(|(call, _)| call.as_str()).collect(),
        earlier: (&[], &[]),
        has_worked: false,
        is_known_good: &|_| false,
        is_member: &|_| false,
        is_valid: &|_| false,
    };
    let mut replies = Vec::new();
    loop {
        replies.push(match judge(&question, &replies) {
            Ok(verdict) => return verdict.is_ok(),
            Err(Need::Case) => Some(reply(row)),
            Err(Need::Recall(_)) => None,
            Err(Need::Control(call)) => {
                let recorded = controls.iter().find(|(known, _)| *known == call);
                Some(recorded.map_or(Reply::NotTheTool, |(_, row)| reply(row)))
            }
        });
    }
}

#[test]
#[ignore = "needs recorded replies, at the path in RECORDED_REPLIES"]
fn recorded_replies_have_no_false_and_no_missed_rejection() {
    let text = std::fs::read_to_string(std::env::var("RECORDED_REPLIES").unwrap()).unwrap();
    let mut tools: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for row in text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        // These test the envelope rather than a tool, and no plan has such calls.
        if !["unknown_tool", "arguments_null", "arguments_array"]
            .iter()
            .any(|case| row["case"] == *case)
        {
            let tool = json!([row["sdk"], row["sdk_version"], row["protocol"], row["tool"]]);
            tools.entry(tool.to_string()).or_default().push(row);
        }
    }
    let (mut errors, mut rejections) = (0, 0);
    for rows in tools.values() {
        for row in rows {
            assert_eq!(is_rejection(row, rows), row["truth"] == "rejected", "{row}");
            errors += usize::from(reply(row).error().is_some());
            rejections += usize::from(row["truth"] == "rejected");
        }
    }
    println!("{errors} error replies, {rejections} of them rejections; none false and none missed");
    assert!(rejections > 0 && errors > rejections);
}
