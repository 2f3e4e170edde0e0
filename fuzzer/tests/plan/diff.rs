use mcp_verdict_fuzzer::Tools;
use mcp_verdict_fuzzer::internal::Diff;
use serde_json::{Value, json};

use crate::{tools, with_x};

/// The lines about the tool, with the breaking call cut down to its arguments.
fn changes(old: &Value, new: &Value) -> Vec<String> {
    let diff = Diff::new(&tools(old), &tools(new));
    let report = diff.to_string();
    assert_eq!(diff.is_breaking(), report.contains("breaking: "));
    let lines = report.lines().filter(|line| line.starts_with(' '));
    lines
        .map(|line| line.trim().replace("breaking: this call was valid and no longer is: ", ""))
        .collect()
}

#[test]
fn a_change_to_a_rule_is_put_in_words() {
    let nested = |n| json!({"type": "array", "items": {"properties": {"n": n}}});
    for (old, new, expected) in [
        (
            json!({"maximum": 9}),
            json!({"maximum": 5}),
            &["tightened: `x`: maximum changed from 9 to 5", r#"{"x":6}"#][..],
        ),
        (json!({"maximum": 5}), json!({}), &["loosened: `x`: maximum 5 was removed"]),
        (
            json!({"enum": ["a", "b"]}),
            json!({"enum": ["c", "a"]}),
            &[r#"changed: `x`: enum lost ["b"] and gained ["c"]"#, r#"{"x":"b"}"#],
        ),
        (
            json!({"type": "number"}),
            json!({"type": "integer"}),
            &["tightened: `x`: type changed from number to integer", r#"{"x":1.5}"#],
        ),
        (
            json!({"type": "string"}),
            json!({"anyOf": [{"type": "string"}, {"type": "null"}]}),
            &["loosened: `x`: type changed from string to string or null"],
        ),
        (
            nested(json!({})),
            nested(json!({"maxLength": 1})),
            &["tightened: `x[].n`: maxLength 1 was added", r#"{"x":[{"n":"sample"}]}"#],
        ),
        (
            json!({"oneOf": [{"const": 1}, {"const": 2}, {"const": 3}]}),
            json!({"oneOf": [{"const": 3}, {"const": 1}]}),
            &["tightened: `x`: the branch `2` was removed", r#"{"x":2}"#],
        ),
        (
            json!({"default": 1}),
            json!({"default": 2}),
            &["changed: `x`: default changed from 1 to 2"],
        ),
        (
            json!({"description": "a"}),
            json!({"description": "b"}),
            &["wording: `x`: the description"],
        ),
        (
            json!({"maximum": 5}),
            json!({"allOf": [{"maximum": 5}]}),
            &["changed: how the schema is written; no rule differs"],
        ),
    ] {
        assert_eq!(changes(&with_x(old), &with_x(new)), expected);
    }
}

#[test]
fn a_property_breaks_callers_only_if_it_is_newly_demanded_or_refused() {
    let (none, optional) = (
        json!({"type": "object"}),
        json!({"type": "object", "properties": {"x": {"type": "boolean"}}}),
    );
    assert_eq!(changes(&none, &optional), ["added: the property `x`"]);
    assert_eq!(changes(&optional, &none), ["removed: the property `x`"]);
    assert_eq!(
        changes(&optional, &with_x(json!({"type": "boolean"}))),
        ["tightened: required `x` was added", "{}"]
    );
    let closed = json!({"type": "object", "additionalProperties": false});
    let expected = [
        "removed: the property `x`",
        r#"{"x":false}"#,
        "tightened: undeclared properties are now refused",
        r#"{"unexpected_field":"sample"}"#,
    ];
    assert_eq!(changes(&optional, &closed), expected);
}

#[test]
fn tools_come_and_go_and_descriptions_are_told_apart() {
    let list = |text: &str| Tools::parse(text).unwrap();
    let a = list(r#"[{"name": "a", "description": "Old", "inputSchema": {"required": ["id"]}}]"#);
    let report = Diff::new(&a, &list(r#"[{"name": "b", "inputSchema": {}}]"#)).to_string();
    assert!(
        report.contains("a\n  removed: the tool\n    breaking")
            && report.contains(r#"{"id":"sample"}"#)
            && report.contains("b\n  added: the tool")
    );
    let reworded = Diff::new(
        &a,
        &list(r#"[{"name": "a", "description": "New", "inputSchema": {"required": ["id"]}}]"#),
    );
    assert!(
        !reworded.is_breaking()
            && reworded.to_string().ends_with("1 change, to descriptions only\n")
    );
    assert_eq!(Diff::new(&a, &a).to_string(), "no changes\n");
}

#[test]
fn only_a_change_of_rules_makes_cases_stale() {
    let list = |x: Value| tools(&json!({"properties": x, "required": ["x"]}));
    let saved = list(json!({"x": {"enum": [1, {"title": "a"}], "default": 1}, "title": {}}));
    for (live, is_stale) in [
        (json!({"x": {"enum": [{"title": "a"}, 1], "description": "new"}, "title": {}}), false),
        (json!({"x": {"enum": [1, {"title": "b"}]}, "title": {}}), true),
        (json!({"x": {"enum": [1, {"title": "a"}], "maximum": 3}, "title": {}}), true),
        (json!({"x": {"enum": [1, {"title": "a"}]}}), true),
    ] {
        let drifted = mcp_verdict_fuzzer::internal::drifted_tools(&saved, &list(live.clone()));
        assert_eq!(drifted == ["t"], is_stale, "{live}");
    }
}
