use serde_json::{Value, json};

use super::{Flaw, check_request, check_response};

const LEGACY: &str = "2025-11-25";
const MODERN: &str = "2026-07-28";

fn shown(flaws: &[Flaw]) -> String {
    let show = |flaw: &Flaw| format!("{} {} [{}]", flaw.pointer, flaw.problem, flaw.refused_by);
    flaws.iter().map(show).collect::<Vec<_>>().join("; ")
}

fn of_result(method: &str, result: Value, version: &str) -> String {
    shown(&check_response(method, &json!({"jsonrpc": "2.0", "id": 1, "result": result}), version))
}

#[test]
fn a_flaw_names_its_place_and_its_clients() {
    let block = |block: Value| json!({"content": [block]});
    let link = |uri| block(json!({"type": "resource_link", "name": "a", "uri": uri}));
    let image = |data| block(json!({"type": "image", "mimeType": "image/png", "data": data}));
    let dated =
        |at| block(json!({"type": "text", "text": "", "annotations": {"lastModified": at}}));
    for (result, expected) in [
        (json!({}), "/result/content is missing [Python 1 and 2]"),
        (json!({"content": [], "_meta": null}), "/result/_meta is null [TypeScript 1 and 2]"),
        (json!({"content": [], "isError": "no"}), "must be true or false [TypeScript 1 and 2]"),
        (json!({"content": [], "isError": 7}), "[TypeScript 1 and 2, Python 1 and 2]"),
        (json!({"content": [], "is_error": true}), "/result/isError is spelled `is_error` []"),
        (block(json!({"type": "json"})), r#"/0/type must be "text", "image", "audio""#),
        (block(json!({"type": "resource", "resource": {"uri": "a:b"}})), "/blob is missing"),
        (link("notes/a"), "must be a valid URI with a scheme [Python 1]"),
        (link("db://table:users"), "[Python 1]"),
        (link("file://C:/a b"), ""),
        (image("AA-_"), "must be base64"),
        (image("AAAAA"), "must be base64"),
        (image("AA\nA"), ""),
        (image("AA=="), ""),
        (dated("2030-01-02T03:04:05"), "with a zone"),
        (dated("2030-01-02T03:04+01:00"), ""),
    ] {
        let found = of_result("tools/call", result, LEGACY);
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{found}");
    }
}

#[test]
fn each_era_has_its_own_rules_and_clients() {
    let schema = json!({"type": "object", "properties": {"any": true}});
    let mut list = json!({"tools": [{"name": "t", "inputSchema": schema}], "ttlMs": 0, "cacheScope": "public"});
    assert_eq!(
        of_result("tools/list", list.clone(), LEGACY),
        "/result/tools/0/inputSchema/properties/any has a boolean for its schema [TypeScript 1]"
    );
    assert_eq!(
        of_result("tools/list", list.clone(), MODERN),
        "/result/resultType is missing [TypeScript 2, Python 2]"
    );
    list["resultType"] = "complete".into();
    assert_eq!(of_result("tools/list", list, MODERN), "");
}

#[test]
fn a_block_from_a_later_version_is_refused_by_no_client() {
    let result = json!({"content": [{"type": "resource_link", "name": "a", "uri": "a:b"}]});
    assert!(of_result("tools/call", result.clone(), "2025-03-26").ends_with("and later have []"));
    assert_eq!(of_result("tools/call", result, "2025-06-18"), "");
}

#[test]
fn the_envelope_has_a_result_or_an_error_and_nothing_else() {
    for (response, expected) in [
        (json!({"id": 1, "result": {}}), "/jsonrpc is missing"),
        (json!({"jsonrpc": "2.0", "id": 1, "result": {}, "error": null}), "/error does not belong"),
        (json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1}}), "/error/message is missing"),
        (json!({"jsonrpc": "2.0", "id": 1, "error": "no"}), "/error must be an object"),
        (json!({"jsonrpc": "2.0", "id": 1}), "/result is missing"),
    ] {
        assert!(
            shown(&check_response("ping", &response, LEGACY)).starts_with(expected),
            "{response}"
        );
    }
}

#[test]
fn an_output_schema_must_compile() {
    for (property, expected) in [
        (json!({"nullable": true}), "needs a `type` beside it [TypeScript 1 and 2]"),
        (json!({"$ref": "#/$defs/absent"}), "[TypeScript 1 and 2, Python 1 and 2]"),
        (json!({"pattern": "\\p{L}"}), "have no `\\p{L}` [Python 1 and 2]"),
    ] {
        let output = json!({"type": "object", "properties": {"a": property}});
        let tool = json!({"name": "t", "inputSchema": {"type": "object"}, "outputSchema": output});
        let found = of_result("tools/list", json!({"tools": [tool]}), LEGACY);
        assert!(
            found.contains("/outputSchema/properties/a") && found.ends_with(expected),
            "{found}"
        );
    }
}

#[test]
fn a_form_holds_only_plain_values() {
    let form = |field: Value| {
        let schema = json!({"type": "object", "properties": {"a": field}});
        let params = json!({"message": "?", "requestedSchema": schema});
        shown(&check_request(&json!({"method": "elicitation/create", "params": params}), LEGACY))
    };
    assert_eq!(form(json!({"type": "array", "items": {"type": "string", "enum": ["a"]}})), "");
    assert!(form(json!({"type": "object"})).contains("/properties/a/type must be"));
    assert!(form(json!({"type": "string", "default": null})).contains("/a/default is null"));
}
