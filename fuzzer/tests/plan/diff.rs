use mcp_verdict_fuzzer::Diff;
use mcp_verdict_fuzzer::Tools;
use serde_json::{Value, json};

use crate::{tools, with_x};

/// The lines about the tool, with a witness cut down to its value, and a doubt to "possibly".
fn lines(diff: &Diff) -> Vec<String> {
    let report = diff.to_string();
    assert_eq!(diff.is_breaking(), report.contains("  breaking: "));
    let shorten = |line: &str| match line.split_once(": ") {
        Some(("possibly breaking", _)) => "possibly".to_owned(),
        Some(("breaking", claim)) => claim.split_once(": ").unwrap().1.to_owned(),
        _ => line.replace("outputSchema: ", ""),
    };
    report.lines().filter(|line| line.starts_with(' ')).map(str::trim).map(shorten).collect()
}

fn changes(old: &Value, new: &Value) -> Vec<String> {
    lines(&Diff::new(&tools(old), &tools(new)))
}

fn returning(schema: &Value) -> Tools {
    Tools::parse(json!([{"name": "t", "inputSchema": {}, "outputSchema": schema}]).to_string())
        .unwrap()
}

fn result_changes(old: &Value, new: &Value) -> Vec<String> {
    lines(&Diff::new(&returning(old), &returning(new)))
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn with(mut schema: Value, keyword: &str, operand: Value) -> Value {
    schema[keyword] = operand;
    schema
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
        let drifted = mcp_verdict_core::drift::drifted_tools(&saved, &list(live.clone()));
        assert_eq!(drifted == ["t"], is_stale, "{live}");
    }
}

#[test]
fn a_result_breaks_callers_when_it_may_hold_more() {
    let rows = |state: Value| {
        let list = json!({"type": "array", "items": {"$ref": "#/$defs/row"}});
        with(with_x(list), "$defs", json!({"row": object(json!({"state": {"enum": state}}))}))
    };
    let (few, more) = (rows(json!(["open"])), rows(json!(["open", "held"])));
    assert_eq!(
        Diff::new(&returning(&few), &returning(&more)).to_string(),
        r#"t
  loosened: outputSchema: `x[].state`: enum gained ["held"]
    breaking: this result was ruled out and is now valid: {"x":[{"state":"held"}]}

1 change, 1 breaking
"#
    );
    assert_eq!(result_changes(&more, &few), [r#"tightened: `x[].state`: enum lost ["held"]"#]);
    assert_eq!(
        result_changes(&with_x(json!({"type": "string"})), &with_x(json!({"type": "boolean"}))),
        ["changed: `x`: type changed from string to boolean", r#"{"x":false}"#]
    );
}

#[test]
fn result_fields_come_and_go() {
    let flag = json!({"type": "boolean"});
    let (none, optional, required) = (object(json!({})), object(json!({"x": flag})), with_x(flag));
    let no_longer = "loosened: required `x` was removed";
    assert_eq!(result_changes(&required, &optional), [no_longer, "{}"]);
    assert_eq!(result_changes(&required, &none), ["removed: the property `x`", no_longer, "{}"]);
    assert_eq!(result_changes(&optional, &none), ["removed: the property `x`", "possibly"]);
    assert_eq!(result_changes(&none, &optional), ["added: the property `x`"]);
    assert_eq!(result_changes(&optional, &required), ["tightened: required `x` was added"]);
    for keyword in ["additionalProperties", "unevaluatedProperties"] {
        let [old, new] = [&none, &optional].map(|open| with(open.clone(), keyword, json!(false)));
        assert_eq!(result_changes(&old, &new), ["added: the property `x`", r#"{"x":false}"#]);
    }
}

#[test]
fn an_output_schema_is_a_promise_that_may_be_made_but_not_withdrawn() {
    let (promise, none) = (with_x(json!({"description": "a"})), Value::Null);
    let removed = "removed: the tool's outputSchema";
    assert_eq!(result_changes(&none, &promise), ["added: the tool's outputSchema"]);
    assert_eq!(result_changes(&promise, &none), [removed, "{}"]);
    assert_eq!(
        result_changes(&json!({"type": "object"}), &none),
        [removed, "one without `structuredContent`"]
    );
    assert_eq!(
        result_changes(&promise, &with_x(json!({"description": "b"}))),
        ["wording: the tool's outputSchema"]
    );
}

#[test]
fn format_and_nullable_possibly_break_in_the_direction_that_values_travel() {
    let text = |keyword, operand| with_x(with(json!({"type": "string"}), keyword, operand));
    let (plain, nullable) = (with_x(json!({"type": "string"})), text("nullable", json!(true)));
    let (email, uuid) = (text("format", json!("email")), text("format", json!("uuid")));
    let or_null = with_x(json!({"type": ["string", "null"]}));
    let is_doubtful = |lines: Vec<String>| lines.contains(&"possibly".to_owned());
    for (old, new, for_calls, for_results) in [
        (&nullable, &plain, true, false),
        (&plain, &nullable, false, true),
        (&nullable, &or_null, false, false),
        (&email, &uuid, true, true),
        (&plain, &uuid, true, false),
        (&uuid, &plain, false, true),
    ] {
        assert_eq!(is_doubtful(changes(old, new)), for_calls, "{old} to {new}");
        assert_eq!(is_doubtful(result_changes(old, new)), for_results, "{old} to {new}");
    }
    let diff = Diff::new(&tools(&email), &tools(&uuid));
    assert!(!diff.is_breaking() && diff.to_string().ends_with("1 change, 1 possibly breaking\n"));
}

#[test]
fn a_renamed_optional_property_breaks_and_one_that_only_shares_a_type_possibly_does() {
    let old = with_x(object(json!({"sort": {"type": "string"}})));
    for (new, is_breaking, text) in [
        (
            json!({"order": {"type": "string"}, "zip": {"type": "boolean"}}),
            true,
            "it seems to be `x.order` now",
        ),
        (json!({"sort_by": {"enum": ["a"]}}), true, "it seems to be `x.sort_by` now"),
        (json!({"zip": {"type": "string", "maxLength": 5}}), false, "if it was renamed to `x.zip`"),
    ] {
        let diff = Diff::new(&tools(&old), &tools(&with_x(object(new))));
        assert!(diff.is_breaking() == is_breaking && diff.to_string().contains(text), "{diff}");
    }

    let unrelated = with_x(object(json!({"zip": {"type": "boolean"}})));
    assert_eq!(
        changes(&old, &unrelated),
        ["removed: the property `x.sort`", "added: the property `x.zip`"]
    );
}

#[test]
fn an_invalid_old_schema_hides_no_other_change() {
    for flawed in [
        json!({"items": "string"}),
        json!({"type": "text", "required": true}),
        json!({"type": ["string", "text"]}),
        json!({"minimum": 0, "exclusiveMinimum": true}),
        json!({"pattern": "("}),
        json!({"$ref": "#/$defs/gone"}),
        json!({"$ref": "#/properties/y"}),
        json!({"description": null}),
        json!("string"),
    ] {
        let schema = |most: u8| object(json!({"x": {"maximum": most}, "y": flawed}));
        let found = changes(&schema(9), &schema(5));
        assert_eq!(found[..2], ["tightened: `x`: maximum changed from 9 to 5", r#"{"x":6}"#]);
        assert!(
            found.len() == 3 && found[2].contains("still invalid at #/properties/y"),
            "{found:?}"
        );
        assert!(result_changes(&schema(5), &schema(9)).contains(&r#"{"x":6}"#.to_owned()));
    }
}

#[test]
fn mending_a_schema_is_not_breaking() {
    let text = json!({"type": "string"});
    for (old, new, is_doubtful) in [
        (json!({"items": [text]}), json!({"prefixItems": [text]}), false),
        (json!({"minimum": 0, "exclusiveMinimum": true}), json!({"exclusiveMinimum": 0}), false),
        (json!({"type": "text"}), text.clone(), true),
        (json!({"$ref": "#/$defs/gone"}), text.clone(), true),
    ] {
        let diff = Diff::new(&tools(&with_x(old)), &tools(&with_x(new)));
        assert!(!diff.is_breaking(), "{diff}");
        assert_eq!(diff.to_string().contains("possibly breaking"), is_doubtful, "{diff}");
    }
}

/// `then` applies when `mode` is one of `modes`.
fn conditional(modes: Value, then: Value) -> Value {
    json!({
        "type": "object",
        "properties": {"mode": {"enum": [1, 2]}, "note": {"type": "string"}},
        "required": ["mode"],
        "if": {"properties": {"mode": {"enum": modes}}},
        "then": then,
    })
}

#[test]
fn a_new_optional_property_under_a_condition_is_not_breaking() {
    let (none, one) = (json!({}), json!({"properties": {"depth": {"type": "integer"}}}));
    let old = conditional(json!([1]), none.clone());
    assert_eq!(
        changes(&old, &conditional(json!([1]), one.clone())),
        ["added: the property `@then.depth`"]
    );
    assert_eq!(
        changes(&old, &with(old.clone(), "else", one.clone())),
        ["added: the property `@else.depth`"]
    );
    let [before, after] = [&none, &one].map(|then| json!({"dependentSchemas": {"mode": then}}));
    assert_eq!(changes(&before, &after), ["added: the property `@mode.depth`"]);
    let retested = changes(&old, &conditional(json!([2]), one));
    assert!(retested.len() == 1 && retested[0].starts_with("changed: the condition"));
}

#[test]
fn a_condition_that_demands_more_is_breaking() {
    let old = conditional(json!([1]), json!({}));
    let demanding = |modes| conditional(modes, json!({"required": ["note"]}));
    assert_eq!(
        changes(&old, &demanding(json!([1]))),
        ["tightened: `@then`: required `note` was added", r#"{"mode":1}"#]
    );
    assert_eq!(changes(&demanding(json!([1])), &demanding(json!([1, 2])))[1], r#"{"mode":2}"#);
    assert_eq!(
        changes(&old, &conditional(json!([1]), json!({"properties": {"note": {"maxLength": 2}}}))),
        ["tightened: `@then.note`: maxLength 2 was added", r#"{"mode":1,"note":"sample"}"#]
    );
    let referring = |modes: Value| {
        let test = json!({"properties": {"mode": {"$ref": "#/$defs/modes"}}});
        with(with(demanding(json!([])), "if", test), "$defs", json!({"modes": {"enum": modes}}))
    };
    assert_eq!(
        changes(&referring(json!([1])), &referring(json!([1, 2]))),
        ["tightened: a definition under the condition changed", r#"{"mode":2}"#]
    );
}

#[test]
fn a_witness_may_hold_a_longer_array_than_a_plan_does() {
    let search = |size: usize, most: u8| {
        let vector = json!({"type": "array", "minItems": size, "maxItems": size});
        with(object(json!({"x": vector, "top": {"maximum": most}})), "required", json!(["x"]))
    };
    let old = search(3072, 9);
    for new in [search(3072, 5), search(4096, 9), search(256, 9)] {
        let call = serde_json::from_str(&changes(&old, &new)[1]).unwrap();
        assert!(jsonschema::is_valid(&old, &call) && !jsonschema::is_valid(&new, &call));
    }
    assert_eq!(changes(&old, &search(3072, 20)), ["loosened: `top`: maximum changed from 9 to 20"]);
    assert_eq!(
        changes(&search(1 << 30, 9), &search(1 << 30, 5)),
        ["changed: `top`: maximum changed from 9 to 5", "possibly"]
    );
}

#[test]
fn long_operands_are_shown_where_they_differ() {
    let [old, new] =
        ["cat", "dog"].map(|end| with_x(json!({"default": format!("{}{end}", "-".repeat(300))})));
    let line = &changes(&old, &new)[0];
    assert!(line.contains("-cat\" to …") && line.ends_with("-dog\""), "{line}");
}

#[test]
fn a_change_that_several_tools_share_is_shown_once() {
    let tools = |levels: Value| {
        let schema = object(json!({"level": {"enum": levels}}));
        let list = ["a", "b", "c"].map(|name| json!({"name": name, "inputSchema": schema}));
        Tools::parse(json!(list).to_string()).unwrap()
    };
    let mut diff = Diff::new(&tools(json!([1, 2, 3])), &tools(json!([1, 2])));
    assert!(diff.to_string().starts_with("a, b, c\n  tightened: `level`: enum lost [3]\n"));
    assert!(diff.to_string().ends_with("\n\n1 change, 1 breaking\n"));

    diff.allow("b");
    let page = diff.to_markdown();
    assert!(
        page.contains("#### ` a `, ` c `\n") && page.contains("2 changes, 1 breaking, 1 allowed")
    );
}
