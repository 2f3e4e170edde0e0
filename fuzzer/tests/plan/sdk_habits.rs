//! Schemas whose servers mean more than JSON Schema says, and must get no false alarm for it.

use mcp_verdict_fuzzer::{Tools, Verdict, fuzz};
use serde_json::{Value, json};

use crate::tools;

/// The values of `v` in the cases of this verdict.
fn sent(property: Value, verdict: Verdict) -> Vec<Value> {
    let plan =
        fuzz(&tools(&json!({"properties": {"v": property}, "required": ["v"]}))).plans.remove(0);
    let calls = plan
        .cases
        .iter()
        .filter(|case| case.expected == verdict)
        .filter_map(|case| case.arguments.as_deref());
    calls
        .filter_map(|call| serde_json::from_str::<Value>(call).unwrap().get("v").cloned())
        .collect()
}

#[test]
fn a_number_is_no_wrong_type_for_a_date() {
    let refused = sent(json!({"type": "string", "format": "date"}), Verdict::Reject);
    assert!(refused.iter().any(Value::is_object) && !refused.iter().any(Value::is_number));
}

#[test]
fn a_discriminator_s_tag_is_always_sent() {
    let branch = |tag: &str, field: &str| json!({"type": "object", "properties": {"is": {"const": tag}, field: {"type": "integer"}}, "required": [field]});
    let union = json!({"oneOf": [branch("a", "x"), branch("b", "y")], "discriminator": {"propertyName": "is"}});
    let taken = sent(union, Verdict::Accept);
    assert!(
        taken.iter().all(|value| value["is"].is_string())
            && taken.iter().any(|value| value["is"] == "b")
    );
}

#[test]
fn a_string_beside_a_number_or_a_boolean_comes_second_and_spells_one() {
    let amounts = sent(json!({"anyOf": [{"type": "string"}, {"type": "number"}]}), Verdict::Accept);
    assert!(amounts[0].is_number() && amounts.contains(&json!("1")), "{amounts:?}");
    let flags = sent(json!({"type": ["string", "boolean"]}), Verdict::Accept);
    assert!(flags[0].is_boolean() && flags.contains(&json!("false")), "{flags:?}");
}

#[test]
fn an_embedding_has_its_cases() {
    let vector =
        json!({"type": "array", "items": {"type": "number"}, "minItems": 3072, "maxItems": 3072});
    let sizes: Vec<_> = sent(vector, Verdict::Reject)
        .iter()
        .filter_map(|value| Some(value.as_array()?.len()))
        .collect();
    assert!(sizes.contains(&3071) && sizes.contains(&3073));
}

#[test]
fn items_as_an_array_is_read_as_in_draft_7() {
    let pair =
        json!({"type": "array", "items": [{"type": "integer"}, {"const": "b"}], "minItems": 2});
    assert_eq!(sent(pair, Verdict::Accept)[0], json!([1, "b"]));
}

#[test]
fn a_list_in_another_shape_is_pointed_to_capture() {
    let error = Tools::parse(r#"[{"name": "t", "parameters": {}}]"#).unwrap_err().to_string();
    assert!(error.contains("`parameters`") && error.contains("mcp-verdict capture"), "{error}");
}
