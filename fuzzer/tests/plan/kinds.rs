//! The case that each kind makes, and its name.

use mcp_verdict_core::text::digest;
use mcp_verdict_fuzzer::{Kind, Tools, fuzz};
use serde_json::{Value, json};

use crate::{Planned, tools, with_x};

fn order() -> Value {
    json!({
        "type": "object",
        "properties": {
            "id": {"type": "string", "pattern": "^c_[0-9]+$"},
            "qty": {"type": "integer", "minimum": 1, "maximum": 10},
            "price": {"type": "number", "exclusiveMinimum": 0, "maximum": 99.95},
            "note": {"type": ["string", "null"], "maxLength": 3},
            "mode": {"type": "string", "enum": ["fast", "safe"]},
            "lines": {"type": "array", "maxItems": 2, "uniqueItems": true, "items": {"$ref": "#/$defs/Line"}},
        },
        "required": ["id", "qty"],
        "$defs": {"Line": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false}},
    })
}

#[test]
fn each_case_is_one_change_to_a_valid_call() {
    let plan = Planned::with("[tools.t]\narguments = { id = 'c_7' }", order());
    let with = |name: &str, value: Value| {
        let mut call = json!({"id": "c_7", "qty": 1});
        call[name] = value;
        call
    };
    for (name, call) in [
        ("valid_minimal", with("qty", json!(1))),
        ("valid_optional::note", with("note", json!("sam"))),
        ("valid_member::mode=fast", with("mode", json!("fast"))),
        ("valid_member::mode=safe", with("mode", json!("safe"))),
        ("valid_member::note@null", with("note", json!(null))),
        ("valid_unicode::note", with("note", json!("😀é語"))),
        ("extra_field", with("unexpected_field", json!("sample"))),
        ("boundary_min::price", with("price", json!(0.5))),
        ("boundary_max::price", with("price", json!(99.95))),
        ("boundary_max::qty", with("qty", json!(10))),
        ("boundary_max::lines", with("lines", json!([{"n": 1}, {"n": 2}]))),
    ] {
        assert_eq!(plan.accepts(name), call, "{name}");
    }
    for (name, call) in [
        ("no_arguments::empty", json!({})),
        ("missing_required::qty", json!({"id": "c_7"})),
        ("missing_required::lines[].n", with("lines", json!([{}]))),
        ("wrong_type::qty", with("qty", json!("five"))),
        ("wrong_type::mode", with("mode", json!(42))),
        ("null_value::qty", with("qty", json!(null))),
        ("fraction::qty", with("qty", json!(1.5))),
        ("extra_field::lines[]", with("lines", json!([{"n": 1, "unexpected_field": "sample"}]))),
        ("boundary_below_min::qty", with("qty", json!(0))),
        ("boundary_below_min::price", with("price", json!(0))),
        ("boundary_above_max::qty", with("qty", json!(11))),
        ("boundary_above_max::price", with("price", json!(99.96))),
        ("boundary_above_max::note", with("note", json!("samp"))),
        ("enum_violation::mode", with("mode", json!("sample"))),
        ("pattern_violation::id", with("id", json!("c_a"))),
        ("rule_violation::lines+uniqueItems", with("lines", json!([{"n": 1}, {"n": 1}]))),
    ] {
        assert_eq!(plan.rejects(name), call, "{name}");
    }
    assert_eq!(plan.accepts("valid_full").as_object().unwrap().len(), 6);
    assert_eq!(plan.find("no_arguments::omitted").unwrap().arguments, None);
    assert_eq!(
        plan.find("boundary_above_max::qty").unwrap().schema_path,
        "/properties/qty/maximum"
    );
    assert!(plan.find("null_value::note").is_none());
    assert_eq!(plan.0.untested, []);
}

#[test]
fn controls_are_the_valid_call_and_one_with_another_value() {
    let plan = Planned::with("[tools.t]\narguments = { id = 'c_7' }", order());
    let base = r#"{"id":"c_7","qty":1}"#;
    assert_eq!(plan.controls("boundary_above_max::qty"), [base, r#"{"id":"c_7","qty":2}"#]);
    assert_eq!(plan.controls("missing_required::id"), [base, r#"{"id":"c_1112","qty":1}"#]);
    assert_eq!(
        plan.controls("valid_optional::note"),
        [base, r#"{"id":"c_7","note":"san","qty":1}"#]
    );
    assert_eq!(
        plan.controls("valid_minimal"),
        [plan.find("valid_full").unwrap().arguments.as_deref().unwrap()]
    );
}

#[test]
fn opt_in_kinds_come_only_on_request_and_any_kind_can_be_skipped() {
    let schema = json!({"properties": {"n": {"type": "integer", "format": "uint8"}, "to": {"type": "string", "format": "email"}}});
    assert!(Planned::of(schema.clone()).0.cases.iter().all(|case| !case.kind.is_opt_in()));

    let plan = Planned::with("include = 'all'\nskip = ['wrong_type', 'null-value']", schema);
    assert_eq!(plan.find("whole_float::n").unwrap().arguments.as_deref(), Some(r#"{"n":1.0}"#));
    assert_eq!(plan.rejects("numeric_string::n"), json!({"n": "1"}));
    assert_eq!(plan.accepts("integer_width::n=past"), json!({"n": 256}));
    assert_eq!(plan.accepts("undeclared_limit::n=negative"), json!({"n": -1}));
    assert!(!plan.rejects("format_violation::to")["to"].as_str().unwrap().contains('@'));
    assert!(
        plan.0.cases.iter().all(|case| !matches!(case.kind, Kind::WrongType | Kind::NullValue))
    );
}

#[test]
fn nullable_gets_no_verdict_on_null() {
    let plan = Planned::of(with_x(json!({"type": "integer", "nullable": true})));
    assert!(plan.0.cases.iter().all(|case| case.arguments.as_deref() != Some(r#"{"x":null}"#)));
    plan.rejects("wrong_type::x");
}

#[test]
fn odd_names_stay_apart_and_on_one_line() {
    let names = [
        "",
        "a.b",
        "a b",
        "a%20b",
        "-x",
        "line\nbreak",
        "\u{1b}[31m",
        "é",
        &"long".repeat(99),
        &"long".repeat(98),
    ];
    let properties: Value = names.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    let list: Value = names
        .iter()
        .map(|name| json!({"name": name, "inputSchema": {"properties": properties}}))
        .collect();
    let plan = fuzz(&Tools::parse(list.to_string()).unwrap());
    let mut tests: Vec<_> =
        plan.plans.iter().flat_map(|tool| &tool.cases).map(|case| &case.name).collect();
    assert!(tests.iter().all(|name| !name.starts_with('-')
        && name.bytes().all(|byte| byte.is_ascii_graphic())
        && !name.ends_with("~2")));
    assert!(tests.contains(&&"%2Dx::wrong_type::a%2Eb".to_owned()));
    let count = tests.len();
    tests.sort();
    tests.dedup();
    assert_eq!(tests.len(), count);
}

/// `.ci/run` repeats this with serde_json's `preserve_order` and `arbitrary_precision` on.
#[test]
fn the_bytes_of_a_plan_are_the_same_everywhere() {
    let mut schema = order();
    schema["properties"]["far"] = json!({"type": "number", "maximum": 1e300, "examples": [2.50]});
    let mut bytes = Vec::new();
    fuzz(&tools(&schema)).write_json(&mut bytes).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&bytes).unwrap()["version"], 1);
    assert_eq!(digest(&bytes), 17_954_232_920_715_538_086, "{}", String::from_utf8_lossy(&bytes));
}

#[test]
fn stringified_sends_a_whole_argument_as_text_and_is_no_part_of_all() {
    let names = |include: &str, schema: Value| {
        let settings =
            mcp_verdict_fuzzer::Settings::parse(format!("include = '{include}'")).unwrap();
        let plan = mcp_verdict_fuzzer::fuzz_with(&tools(&schema), &settings).unwrap();
        let cases = plan.plans[0].cases.iter().filter(|case| case.kind == Kind::Stringified);
        cases
            .map(|case| {
                format!("{} {} {}", case.name, case.expected, case.arguments.as_ref().unwrap())
            })
            .collect::<Vec<_>>()
    };
    let nested = json!({"type": "object", "properties": {"a": {"type": "array"}, "n": {"const": 1}}, "required": ["n"]});
    assert_eq!(
        names("stringified", with_x(nested.clone())),
        [r#"t::stringified::x accept {"x":"{\"n\":1}"}"#]
    );
    assert_eq!(names("all", with_x(nested)), [""; 0]);
    assert_eq!(names("stringified", with_x(json!({"type": ["array", "string"]}))), [""; 0]);
}
