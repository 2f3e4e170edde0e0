use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::Kind;
use mcp_verdict_fuzzer::Verdict::{self, Accept, Reject};
use regex_automata::meta::Regex;
use serde_json::{Value, json};

use super::{Need, Question, judge, sameness};
use crate::reply::{Channel, Message, Reply};

const BASE: &str = r#"{"id":"ada","maxQty":1}"#;
const OTHER: &str = r#"{"id":"ada","maxQty":2}"#;
const CHANGED: &str = r#"{"id":"ada","maxQty":11}"#;

/// `ok`, `ok TEXT`, `-32603 TEXT`, or the text of a result with `isError`.
fn reply(short: &str) -> Reply {
    let result = |text: &str, is_error| json!({"result": {"isError": is_error, "content": [{"text": text}]}});
    let (first, rest) = short.split_once(' ').unwrap_or((short, ""));
    let response = match first.parse::<i64>() {
        Ok(code @ ..0) => json!({"error": {"code": code, "message": rest}}),
        _ if first == "ok" => result(rest, false),
        _ => result(short, true),
    };
    let mut settings = RunSettings::default();
    settings.business_errors.push(Regex::new("sold out").unwrap());
    Reply::of(&response, &settings)
}

#[test]
fn each_wording_is_taken_for_its_kind() {
    let zod = r#"[{"code": "too_big", "path": ["qty"], "message": "no"}]"#;
    let zod_by_hand = format!("Error: {zod}");
    let kinds: [(&str, &[&str]); 8] = [
        (
            "Refusal",
            &[
                "failed to deserialize parameters: missing field `id`",
                "-32602 MCP error -32602: Input validation error: Invalid arguments for tool t",
                "Error executing tool a.b: 2 validation errors for a_bArguments",
                "1 validation error for call[t]\nid",
                "validating \"arguments\": validating root: required",
                "-32602 MCP error -32602: Tool 't' parameter validation failed: qty",
                "Tool (t) input validation failed: no",
                "-32602 Invalid parameters for tool 't': no",
                "Missing required arguments: id",
                "required argument \"id\" not found",
                &zod_by_hand,
            ],
        ),
        (
            "Crash",
            &[
                "Error executing tool t",
                "Error executing tool t: 'qty'",
                "Error calling tool 't': float division by zero",
                "Error listing orders: Cannot read properties of null (reading 'map')",
                "-32603 java.lang.ArrayIndexOutOfBoundsException",
                "The given key 'a' was not present in the dictionary.",
                "-32603 internal panic: oops",
                "ok Error: 'dict' object has no attribute 'sort'",
                "The \"path\" argument must be of type string. Received undefined",
                "An error occurred invoking 't'.",
            ],
        ),
        (
            "OutputFault",
            &[
                "MCP error -32602: Output validation error: total",
                "Error executing tool t: 1 validation error for tOutput",
                "-32603 validating tool output: no",
            ],
        ),
        (
            "Transient",
            &[
                "Rate limit exceeded for client: a",
                "Get \"http://127.0.0.1:9/?limit=0\": dial tcp: connection refused",
                "-32603 connect ECONNREFUSED 127.0.0.1:9",
                "ok Error: the service is temporarily unavailable",
            ],
        ),
        (
            "UnflaggedError",
            &[
                "ok Error: no such user",
                r#"ok {"error": "no"}"#,
                r#"ok {"success": false}"#,
                r#"ok {"deleted": false, "error": "it is locked"}"#,
                r#"ok [{"error": "a row"}]"#,
                r#"ok {"results": [{"success": false}]}"#,
                r#"ok {"created": [], "errors": ["no title"]}"#,
                r#"ok {"status": 404, "body": {}}"#,
                "ok ❌ Failed to save",
                "ok Error occurred: no",
                "ok An unexpected error has occurred",
                "ok ## System Error\n\nno",
                "ok **Error**: no",
                "ok ValueError: no",
                "ok Export failed: no",
                "ok Document a.docx does not exist",
                "ok Note not found: a.md",
                "ok Unknown tool: t",
                "ok Row 7 is out of range",
                "ok Must provide an id or a title",
            ],
        ),
        (
            "Success",
            &[
                "ok",
                "ok Errors found: 0",
                "ok Tests failed: 0",
                "ok # Error handling\n\nA guide",
                "ok No notes found.",
                "ok Created it, since it was not found before",
                "ok 12:00 start\n12:01 page not found",
                r#"ok {"error": null}"#,
                r#"ok [{"error": "a row"}, {"id": 2}]"#,
                r#"ok [{"id": 1, "name": "build", "status": "failed", "error": "no disk"}]"#,
                r#"ok {"valid": false, "errors": ["no title"]}"#,
                r#"ok {"is_even": false, "error": "7 is odd"}"#,
            ],
        ),
        ("NotTheTool", &["-32042 open this page", "-32601 no such method"]),
        (
            "Unexplained",
            &[
                zod,
                "Error executing tool t: 1 validation error for Opts",
                "Error executing tool t: qty is too large",
                "An error occurred invoking 't': qty is too large",
                "upstream said: Input validation error: no",
                "division by zero is not allowed",
                "rate_limit must be positive, and request timeout too",
            ],
        ),
    ];
    for (kind, texts) in kinds {
        for text in texts {
            assert!(format!("{:?}", reply(text)).starts_with(kind), "{text}: {:?}", reply(text));
        }
    }
}

#[test]
fn errors_are_the_same_when_only_their_echoes_differ() {
    let error = |text: &str| Message { channel: Channel::IsError, text: text.into() };
    let long = "sample".repeat(30);
    for (case, arguments, control, is_same) in [
        ("no such id: 42", json!({"id": 42}), "no such id: ada", true),
        ("no such id: undefined", json!({}), "no such id: ada", true),
        ("no such id: guest", json!({}), "no such id: ada", true),
        ("no such id: samplesamplesa...", json!({"id": long}), "no such id: ada", true),
        ("未找到five", json!({"id": "five"}), "未找到ada", true),
        ("failed on {}", json!({}), r#"failed on {"id": "ada"}"#, true),
        ("down (request 7f3a, 12:00:01)", json!({}), "down (request 9c1e, 12:00:02)", true),
        ("down (request id qwErtyUiop)", json!({}), "down (request id asDfghJklz)", true),
        ("no such id: 42\nno desk", json!({"id": 42}), "no desk\nno such id: ada", true),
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
    let on_other_channel = Message { channel: Channel::JsonRpcError(-32602), ..error("no") };
    assert!(!sameness::is_same((&error("no"), "{}"), (&on_other_channel, "{}")));
}

/// The cause, and the number of calls. `answer` gets each call's arguments, and how often it came before.
fn ruling(
    question: &Question<'_>,
    recalled: Option<&str>,
    answer: impl Fn(&str, usize) -> Reply,
) -> (&'static str, usize) {
    let (mut replies, mut sent) = (Vec::new(), Vec::new());
    loop {
        let call = match judge(question, &replies) {
            Ok(verdict) => {
                return (verdict.map_or_else(|found| found.cause, |_| "proven"), sent.len());
            }
            Err(Need::Recall(_)) => {
                replies.push(recalled.map(reply));
                continue;
            }
            Err(Need::Case) => question.arguments.unwrap().to_owned(),
            Err(Need::Control(call)) => call.into_owned(),
        };
        replies.push(Some(answer(&call, sent.iter().filter(|earlier| **earlier == call).count())));
        sent.push(call);
    }
}

fn question(expected: Verdict) -> Question<'static> {
    Question {
        kind: Kind::BoundaryMax,
        expected,
        arguments: Some(CHANGED),
        controls: vec![BASE, OTHER],
        earlier: (&[], &[]),
        has_worked: false,
        is_known_good: &|_| false,
        is_member: &|_| false,
        is_valid: &|_| true,
    }
}

#[test]
fn the_table_of_rulings() {
    const DOWN: &str = "the store has halted";
    const SDK: &str = "Input validation error: no";
    // The case's replies in turn, of which the last goes on, and the reply of the controls.
    let table: &[(Verdict, &[&str], &str, &str)] = &[
        (Accept, &["ok"], DOWN, "proven"),
        (Accept, &["ok Error: no"], DOWN, "proven"),
        (Accept, &["sold out"], DOWN, "proven"),
        (Accept, &["ada not found"], DOWN, "proven"),
        (Accept, &["ada could not be found"], DOWN, "proven"),
        (Accept, &["-32602 tool not found"], "-32602 tool not found", "same-error"),
        (Accept, &[SDK], "ok", "refused-valid"),
        (Accept, &["Output validation error: no"], "ok", "output-refused-by-sdk"),
        (Accept, &["no way"], "ok", "only-this-fails"),
        (Accept, &["no way"], "sold out", "only-this-fails"),
        (Accept, &["no way"], DOWN, "control-fails"),
        (Accept, &["no way", "ok"], "ok", "proven"),
        (Accept, &["no way", "no way", "ok"], "ok", "proven"),
        (Accept, &["bad max_qty"], DOWN, "only-this-fails"),
        (Accept, &["x is not a function"], DOWN, "crashed"),
        (Accept, &["x is not a function", "ok"], "ok", "crashed"),
        (Accept, &["Internal error", "ok"], "ok", "proven"),
        (Reject, &["ok"], "ok", "accepted-invalid"),
        (Reject, &["ok Error: too many"], "ok", "refused-without-flag"),
        (Reject, &["sold out"], "ok", "accepted-then-failed"),
        (Reject, &["Output validation error: no"], "ok", "accepted-then-failed"),
        (Reject, &[SDK], DOWN, "proven"),
        (Reject, &[SDK], SDK, "control-fails"),
        (Reject, &["no way"], "ok", "proven"),
        (Reject, &["no way", "ok"], "ok", "accepted-invalid"),
        (Reject, &["no way", "no way", "ok"], "ok", "accepted-invalid"),
        (Reject, &["a", "b", "c", "d", "e", "f", "g", "h", "i"], "ok", "unrepeatable"),
        (Reject, &["no way", "hiccup", "no way"], "ok", "proven"),
        (Reject, &["no way"], DOWN, "control-fails"),
        (Reject, &[DOWN], DOWN, "same-error"),
        (Reject, &["Max Qty must be less"], DOWN, "proven"),
        (Reject, &["maxQty must be less", DOWN], DOWN, "same-error"),
        (Reject, &["maxQty must be less"], "maxQty must be less", "same-error"),
        (Reject, &["tenant must be less"], DOWN, "control-fails"),
        (Reject, &["maxQty is required"], DOWN, "control-fails"),
        (Reject, &["bad reply from http://a.invalid/?maxQty=11"], DOWN, "control-fails"),
        (Reject, &["we ship 10 at most"], "ada not found", "proven"),
        (Reject, &["log in first"], "ada not found", "control-fails"),
        (Reject, &["-32603 no way"], "ok", "internal-error"),
        (Reject, &["-32603 invalid quantity"], "ok", "proven"),
        (Reject, &["division by zero"], "ok", "crashed"),
        (Reject, &["Error executing tool t"], "ok", "crashed"),
        (Reject, &["Error executing tool t"], "no such day", "crashed"),
        (Reject, &["Error executing tool t"], "Error executing tool t", "unclear-crash"),
        (Reject, &["Error executing tool t"], "connection refused", "unclear-crash"),
        (Reject, &["item 11 not found"], "ok", "about-data"),
        (Reject, &["maxQty 11 already exists"], "ok", "about-data"),
        (Accept, &["No module named pandas"], "No module named pandas", "same-error"),
        (Reject, &["An error occurred invoking 't'."], "ok", "crashed"),
    ];
    for (expected, own, control, cause) in table {
        let answer = |call: &str, nth: usize| {
            reply(if call == CHANGED { own[nth.min(own.len() - 1)] } else { control })
        };
        for recalled in [None, Some(*control)] {
            let (found, _) = ruling(&question(*expected), recalled, answer);
            assert_eq!(
                found, *cause,
                "{expected}: {own:?} beside {control:?}, recalling {recalled:?}"
            );
        }
    }
}

#[test]
fn an_error_about_state_or_another_value_fails_no_option() {
    let option = Question {
        kind: Kind::ValidMember,
        arguments: Some(r#"{"name":"ada","strict":true}"#),
        controls: vec![r#"{"name":"ada"}"#],
        ..question(Accept)
    };
    for (error, cause) in [
        ("The job is not running", "proven"),
        ("There is nothing to undo", "proven"),
        ("Row 3 is not empty, and strict needs it", "proven"),
        ("cannot parse ada", "not-about-the-change"),
        ("strict is not supported", "only-this-fails"),
    ] {
        let answer = |call: &str, _| reply(if call.contains("strict") { error } else { "ok" });
        assert_eq!(ruling(&option, None, answer).0, cause, "{error}");
    }
}

#[test]
fn an_error_about_an_option_that_we_added_fails_no_member() {
    let member = |is_valid| Question {
        kind: Kind::ValidMember,
        arguments: Some(r#"{"rule":{"choices":["ada"],"type":"date"}}"#),
        controls: vec![r#"{"rule":{"choices":["ada"],"type":"list"}}"#],
        is_member: &|text| text != "ada",
        is_valid,
        ..question(Accept)
    };
    let is_optional = |call: &Value| call["rule"]["type"].is_string();
    let is_required = |call: &Value| call["rule"]["choices"].is_array();
    for (question, error, cause) in [
        (member(&is_optional), "choices are not allowed here", "not-about-the-change"),
        (member(&is_required), "choices are not allowed here", "only-this-fails"),
        (member(&is_optional), "choices are not allowed with date", "only-this-fails"),
        (member(&is_optional), "that is not allowed here", "only-this-fails"),
    ] {
        let answer = |call: &str, _| reply(if call.contains("date") { error } else { "ok" });
        assert_eq!(ruling(&question, None, answer).0, cause, "{error}");
    }
}

#[test]
fn a_member_that_does_not_work_fails_even_if_another_does_not_either() {
    let member = Question {
        kind: Kind::ValidMember,
        arguments: Some(r#"{"lang":"fr","room":"attic"}"#),
        controls: vec![r#"{"room":"attic"}"#, r#"{"lang":"de","room":"attic"}"#],
        is_member: &|_| true,
        ..question(Accept)
    };
    let answer =
        |call: &str, _| reply(if call.contains("lang") { "kein Raum: attic" } else { "ok" });
    assert_eq!(ruling(&member, None, answer).0, "only-this-fails");
    let made_up = Question { is_member: &|_| false, ..member };
    assert_eq!(ruling(&made_up, None, answer).0, "same-error");
}

#[test]
fn multi_byte_text_fails_only_where_plain_text_is_not_refused_too() {
    let unicode = Question {
        kind: Kind::ValidUnicode,
        arguments: Some(r#"{"endTime":"😀é"}"#),
        controls: vec![r#"{"endTime":"sample"}"#, r#"{"endTime":"samplf"}"#],
        ..question(Accept)
    };
    for (plain, cause) in [("end time: unexpected word", "same-error"), ("ok", "only-this-fails")] {
        let answer = |call: &str, _| {
            reply(if call.is_ascii() { plain } else { "end time: unexpected byte at the start" })
        };
        assert_eq!(ruling(&unicode, None, answer).0, cause, "{plain}");
    }
}

#[test]
fn what_is_remembered_saves_calls() {
    for (own, control, calls) in [
        ("Input validation error: no", "ok", 1),
        ("invalid maxQty", "ok", 1),
        ("invalid maxQty", "halted", 2),
        ("halted", "halted", 1),
        ("no way", "ok", 5),
    ] {
        let answer = |call: &str, _| reply(if call == CHANGED { own } else { control });
        assert_eq!(
            ruling(&question(Reject), Some(control), answer).1,
            calls,
            "{own} beside {control}"
        );
    }
}

#[test]
fn a_failure_to_bind_is_not_called_a_crash() {
    let retyped =
        Question { arguments: Some(r#"{"id":"ada","maxQty":"five"}"#), ..question(Reject) };
    let answer = |call: &str, _| {
        reply(if call.contains("five") { "An error occurred invoking 't'." } else { "ok" })
    };
    assert_eq!(ruling(&retyped, None, answer).0, "crash-or-binding");
}

#[test]
fn a_made_up_name_does_not_fail_a_full_call() {
    let full = Question {
        kind: Kind::ValidFull,
        arguments: Some(r#"{"branch":"sample","path":"."}"#),
        controls: vec!["{}", r#"{"branch":"samplf","path":"samplf"}"#],
        ..question(Accept)
    };
    // The first error is worded as validation, and the second is evidence only if it repeats.
    for (error, smallest) in
        [("invalid branch 'sample'", "nothing is checked out"), ("branch 'sample' is cold", "ok")]
    {
        let beside = |other: &'static str| {
            move |call: &str, _| match call {
                "{}" => reply(smallest),
                _ if call.contains("samplf") => reply(other),
                _ => reply(error),
            }
        };
        assert_eq!(ruling(&full, None, beside("no such path")).0, "control-fails");
        assert_eq!(ruling(&full, None, beside("ok")).0, "only-this-fails");
    }
}

#[test]
fn a_full_call_is_narrowed_to_the_properties_that_clash() {
    let full = |is_valid| Question {
        kind: Kind::ValidFull,
        arguments: Some(r#"{"a":1,"head":1,"id":1,"tail":1,"z":1}"#),
        controls: vec![r#"{"id":1}"#, r#"{"a":2,"head":2,"id":2,"tail":2,"z":2}"#],
        is_valid,
        ..question(Accept)
    };
    let refusing = |names: &'static [&str]| {
        move |call: &str, _| {
            reply(if names.iter().all(|name| call.contains(name)) { "not both" } else { "ok" })
        }
    };
    let clash = "clash";
    assert_eq!(ruling(&full(&|_| true), None, refusing(&["head", "tail"])).0, clash);
    assert_eq!(ruling(&full(&|_| true), None, refusing(&["head"])).0, "same-error");
    // Where `head` depends on `tail`, it cannot be tried alone.
    let has_dependency = |call: &Value| call.get("head").is_none() || call.get("tail").is_some();
    assert_eq!(ruling(&full(&has_dependency), None, refusing(&["head", "tail"])).0, "same-error");
}

#[test]
fn each_way_to_say_not_found_is_known_with_and_without_the_flag() {
    for words in ["not found", "does not exist", "doesn't exist", "could not be located"] {
        let text = format!("task 7 {words}");
        assert!(reply(&text).error().unwrap().is_about_data(), "{text}");
        assert!(matches!(reply(&format!("ok {text}")), Reply::UnflaggedError(_)), "{text}");
        assert!(crate::reply::wordings::NOT_DONE.is_in(&text), "{text}");
    }
}
