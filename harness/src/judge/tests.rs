use std::collections::BTreeMap;

use mcp_verdict_fuzzer::Verdict;
use mcp_verdict_fuzzer::internal::RunSettings;
use serde_json::{Value, json};

use super::{Need, Question, Reply, ToolError, judge, sameness};
use crate::cause::Cause;

fn classify(response: &Value) -> Reply {
    Reply::of(response, &RunSettings::default())
}

#[test]
fn only_the_start_of_an_error_is_taken_for_an_sdk_refusal() {
    for (text, is_refusal) in [
        ("failed to deserialize parameters: missing field `id`", true),
        ("MCP error -32602: Input validation error: Invalid arguments for tool t", true),
        ("Error executing tool a.b: 2 validation errors for a_bArguments", true),
        ("1 validation error for call[t]\nid", true),
        ("validating \"arguments\": validating root: required", true),
        ("Error executing tool t: 1 validation error for Opts", false),
        ("upstream said: Input validation error: no", false),
        ("MCP error -32602: not found", false),
    ] {
        let in_result =
            json!({"result": {"isError": true, "content": [{"type": "text", "text": text}]}});
        for response in [in_result, json!({"error": {"code": -32602, "message": text}})] {
            assert_eq!(matches!(classify(&response), Reply::Refusal(_)), is_refusal, "{response}");
        }
    }
}

#[test]
fn errors_are_the_same_when_only_their_echoes_differ() {
    let error = |text: &str| ToolError { code: None, text: text.into() };
    let long = "sample".repeat(30);
    for (case, arguments, control, is_same) in [
        ("no such id: 42", json!({"id": 42}), "no such id: ada", true),
        ("no such id: undefined", json!({}), "no such id: ada", true),
        ("no such id: guest", json!({}), "no such id: ada", true),
        ("no such id: samplesamplesa...", json!({"id": long}), "no such id: ada", true),
        ("未找到five", json!({"id": "five"}), "未找到ada", true),
        ("failed on {}", json!({}), r#"failed on {"id": "ada"}"#, true),
        ("down (request 7f3a, 12:00:01)", json!({}), "down (request 9c1e, 12:00:02)", true),
        ("id is too long", json!({"id": long}), "no such id: ada", false),
        ("required argument id not found", json!({}), "ada not found", false),
        ("bad field: qty", json!({"id": "ada", "qty": 0}), "bad field: id", false),
    ] {
        let found = sameness::is_same(
            (&error(case), &arguments.to_string()),
            (&error(control), r#"{"id":"ada"}"#),
        );
        assert_eq!(found, is_same, "{case} and {control}");
    }
    let on_other_channel = ToolError { code: Some(-32602), ..error("no") };
    assert!(!sameness::is_same((&error("no"), "{}"), (&on_other_channel, "{}")));
}

/// Each row is one call to a real SDK, labelled by whether its handler ran.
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
            tools
                .entry(
                    json!([row["sdk"], row["sdk_version"], row["protocol"], row["tool"]])
                        .to_string(),
                )
                .or_default()
                .push(row);
        }
    }
    let (mut errors, mut rejections) = (0, 0);
    for rows in tools.values() {
        let is_control = |row: &&Value| {
            row["case"] == row["tool"]
                || row["case"]
                    .as_str()
                    .is_some_and(|case| case == "valid" || case.ends_with(":other_valid"))
        };
        for row in rows {
            let reply =
                if row["reply"].is_null() { Reply::Broken } else { classify(&row["reply"]) };
            let controls: Vec<_> = rows
                .iter()
                .filter(is_control)
                .map(|control| (control["arguments"].to_string(), &control["reply"]))
                .collect();
            let is_rejection = match is_control(&row) {
                true => matches!(reply, Reply::Refusal(_)),
                false => {
                    let arguments = row["arguments"].to_string();
                    let calls = controls.iter().map(|(call, _)| call.as_str()).collect();
                    let question = Question {
                        expected: Verdict::Reject,
                        arguments: Some(&arguments),
                        controls: calls,
                    };
                    let mut replies = Vec::new();
                    loop {
                        replies.push(match judge(&question, &replies) {
                            Ok(cause) => break cause == Cause::Proven,
                            Err(Need::Case) => Some(reply.clone()),
                            Err(Need::Recall(_)) => None,
                            Err(Need::Control(call)) => controls
                                .iter()
                                .find(|known| known.0 == call)
                                .map(|known| classify(known.1)),
                        });
                    }
                }
            };
            assert_eq!(is_rejection, row["truth"] == "rejected", "{row}");
            errors += usize::from(reply.error().is_some());
            rejections += usize::from(is_rejection);
        }
    }
    println!("{errors} error replies, {rejections} of them rejections; none false and none missed");
    assert!(rejections > 0 && errors > rejections);
}
