use mcp_verdict_fuzzer::lint;
use mcp_verdict_fuzzer::{Settings, Tools};
use serde_json::{Value, json};

use crate::{tools, with_x};

/// Each finding as its heading and its place, such as `error[unsatisfiable] #/properties/x`.
pub(crate) fn findings(tools: &Tools, settings: &str) -> Vec<String> {
    let brief = |text: String| {
        let place = text.lines().nth(1).unwrap().rsplit(' ').next().unwrap();
        format!("{} {place}", text.split(':').next().unwrap())
    };
    lint(tools, &Settings::parse(settings).unwrap())
        .findings
        .iter()
        .map(|finding| brief(finding.to_string()))
        .collect()
}

fn of_x(x: Value) -> Vec<String> {
    findings(&tools(&with_x(x)), "")
}

#[test]
fn each_lint_has_its_name_and_its_place() {
    for (x, heading, place) in [
        (json!({"type": "text"}), "error[invalid-schema]", "/type"),
        (json!({"pattern": "^[[:alpha:]]$"}), "warning[foreign-pattern]", "/pattern"),
        (json!({"$schema": "urn:ours"}), "warning[unknown-dialect]", "/$schema"),
        (json!({"$ref": "#/nowhere"}), "error[dangling-ref]", "/$ref"),
        (json!({"$ref": "other.json"}), "error[remote-ref]", "/$ref"),
        (json!({"type": "string", "minLength": 2, "maxLength": 1}), "error[unsatisfiable]", ""),
        (json!({"type": "string", "default": null}), "error[invalid-default]", "/default"),
        (json!({"maximum": 1, "examples": [1, 2]}), "error[invalid-example]", "/examples/1"),
        (json!({"type": "string", "enum": ["a", 1]}), "error[invalid-enum-member]", "/enum/1"),
        (
            json!({"type": "string", "x-mcp-header": "a b"}),
            "error[invalid-x-mcp-header]",
            "/x-mcp-header",
        ),
        (
            json!({"type": "number", "x-mcp-header": "N"}),
            "error[invalid-x-mcp-header]",
            "/x-mcp-header",
        ),
        (
            json!({"items": {"type": "string", "x-mcp-header": "N"}}),
            "error[invalid-x-mcp-header]",
            "/items/x-mcp-header",
        ),
        (json!({"required": ["y"]}), "warning[undeclared-required]", "/required"),
        (json!({"type": "integer", "format": "uint32"}), "warning[unbounded-integer]", ""),
        (json!({"type": "string", "nullable": true}), "warning[nullable]", "/nullable"),
        (json!({"type": "array"}), "warning[array-without-items]", ""),
    ] {
        assert_eq!(of_x(x), [format!("{heading} #/properties/x{place}")]);
    }
    let list = Tools::parse(r#"[{"name": "a b", "inputSchema": {"anyOf": [{}]}}]"#).unwrap();
    assert_eq!(
        findings(&list, ""),
        [
            "error[root-not-object] #",
            "warning[tool-name] /name",
            "warning[root-combinator] #/anyOf"
        ]
    );
    assert_eq!(
        findings(&list, "[lint]\nallow = ['tool-name', 'root-not-object']"),
        ["warning[root-combinator] #/anyOf"]
    );
}

#[test]
fn what_is_fine_is_not_reported() {
    for x in [
        json!({"properties": {"a": {}, "b": {}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}),
        json!({"type": "integer", "format": "uint32", "allOf": [{"maximum": 9}]}),
        json!({"type": "integer", "format": "int64"}),
        json!({"anyOf": [{"type": "string"}, {"type": "null"}], "default": null, "x-mcp-header": "Region"}),
        json!({"properties": {"gone": false, "nullable": {}, "default": {"type": "string"}}}),
    ] {
        assert_eq!(of_x(x), [""; 0]);
    }
}

#[test]
fn items_as_an_array_with_no_dialect_is_a_warning() {
    assert_eq!(of_x(json!({"items": [{}]})), ["warning[assumed-dialect] #"]);
    assert_eq!(of_x(json!({"default": {"items": []}, "properties": {"items": {}}})), [""; 0]);
}
