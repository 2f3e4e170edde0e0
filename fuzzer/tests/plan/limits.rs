//! Schemas that would take forever or fill the memory. Each ends with what could be tested.

use mcp_verdict_fuzzer::Diff;
use serde_json::{Value, json};

use crate::{Planned, tools, with_x};

/// An optional `x` on top of 40 definitions, each made by `level` from a reference to the next.
fn chain(levels: usize, level: impl Fn(&Value) -> Value) -> Value {
    let reference = |index: usize| json!({"$ref": format!("#/$defs/d{index}")});
    let mut definitions: Value =
        (0..levels).map(|index| (format!("d{index}"), level(&reference(index + 1)))).collect();
    definitions[format!("d{levels}")] = json!({"type": "integer", "maximum": 9});
    json!({"type": "object", "properties": {"x": reference(0), "y": {"type": "boolean"}}, "$defs": definitions})
}

#[test]
fn the_largest_values_are_made_and_larger_ones_are_untested() {
    let plan = Planned::of(with_x(json!({"type": "string", "maxLength": 100_000})));
    assert_eq!(plan.rejects("boundary_above_max::x")["x"].as_str().unwrap().len(), 100_001);
    let plan = Planned::of(with_x(
        json!({"type": "string", "pattern": "^([a-z]|-)+$", "maxLength": 100_000}),
    ));
    assert_eq!(plan.accepts("boundary_max::x")["x"].as_str().unwrap().len(), 100_000);
    let plan = Planned::of(with_x(
        json!({"type": "array", "maxItems": 1_000, "uniqueItems": true, "items": {"type": "string"}}),
    ));
    assert_eq!(plan.rejects("boundary_above_max::x")["x"].as_array().unwrap().len(), 1_001);

    for keyword in ["maxLength", "maxItems", "maxProperties"] {
        let plan = Planned::of(with_x(json!({keyword: u32::MAX})));
        assert!(plan.is_untested(&format!("/properties/x/{keyword}"), "size limit"), "{keyword}");
    }
    assert!(
        Planned::of(with_x(json!({"type": "string", "minLength": u32::MAX})))
            .is_untested("", "size limit")
    );
}

#[test]
fn a_required_value_past_a_limit_leaves_the_other_rules_tested() {
    let vector = json!({"type": "array", "items": {"type": "number"}, "minItems": 8_192, "maxItems": 1_000_000});
    let properties = json!({"v": vector, "k": {"type": "integer", "maximum": 5}});
    let plan = Planned::of(json!({"type": "object", "properties": properties, "required": ["v"]}));
    assert_eq!(plan.rejects("boundary_above_max::k")["v"].as_array().unwrap().len(), 8_192);
    assert_eq!(plan.rejects("boundary_below_min::v")["v"].as_array().unwrap().len(), 8_191);
    assert!(plan.is_untested("/properties/v/maxItems", "size limit"));
}

#[test]
fn doubling_references_leave_the_other_properties_tested() {
    let doublings: [fn(&Value) -> Value; 4] = [
        |next| json!({"allOf": [next, next]}),
        |next| json!({"anyOf": [next, next]}),
        |next| json!({"type": "object", "properties": {"a": next, "b": next}, "required": ["a", "b"]}),
        |next| json!({"allOf": [{"properties": {"a": next}, "required": ["a"]}, {"properties": {"a": next}}], "type": "object"}),
    ];
    for doubling in doublings {
        let plan = Planned::of(chain(40, doubling));
        assert!(!plan.0.untested.is_empty());
        assert_eq!(plan.rejects("wrong_type::y"), json!({"y": "five"}));
    }
}

#[test]
fn every_rule_is_tested_once_before_repeats_are_cut() {
    let plan = Planned::of(chain(
        40,
        |next| json!({"type": "object", "properties": {"a": next, "b": next}}),
    ));
    assert!(plan.0.cases.len() < 11_000);
    plan.rejects(&format!("boundary_above_max::x{}", ".a".repeat(40)));
    plan.rejects("wrong_type::y");
    assert!(plan.is_untested("/$defs/d0/properties/b/$ref", "limit on repeats"));
}

#[test]
fn definitions_that_refer_to_each_other_are_tested_once_per_reference() {
    let shapes = ["row", "column", "stack", "frame", "scroll"];
    let reference = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
    let any_shape = json!({"anyOf": shapes.map(reference)});
    for child in [any_shape.clone(), reference("shape")] {
        let shape = |name: &str| {
            json!({
                "type": "object",
                "properties": {"kind": {"const": name}, "child": child, "width": {"type": "integer", "maximum": 9}},
                "required": ["kind"],
            })
        };
        let mut definitions: Value = shapes.into_iter().map(|name| (name, shape(name))).collect();
        definitions["shape"] = any_shape.clone();
        let plan = Planned::of(
            json!({"type": "object", "properties": {"x": child}, "$defs": definitions}),
        );
        assert!(plan.0.cases.len() < 800, "{}", plan.0.cases.len());
        assert!(plan.0.untested.is_empty(), "{:#?}", plan.0.untested);
        for name in shapes {
            plan.rejects(&format!("boundary_above_max::x@{name}.width"));
            let nested = format!("@{name}.child@scroll");
            assert!(plan.0.cases.iter().any(|case| case.name.ends_with(&nested)), "{nested}");
        }
    }
}

#[test]
fn a_diff_ends_however_many_changes_are_out_of_reach() {
    let level = |required: Value| move |next: &Value| json!({"type": "object", "properties": {"a": next, "b": next}, "required": required});
    let [old, new] = [json!(["a", "b"]), json!(["a", "b", "c", "d", "e"])]
        .map(|required| tools(&chain(40, level(required))));
    let deepest = format!("`x{}`: required `c` was added", ".a".repeat(39));
    assert!(Diff::new(&old, &new).to_string().contains(&deepest));
}

#[test]
fn many_unions_are_not_multiplied_out() {
    let unions: Value = (0..40).map(|index| json!({"anyOf": [{"required": [format!("a{index}")]}, {"required": [format!("b{index}")]}]})).collect();
    let plan = Planned::of(json!({"type": "object", "allOf": unions}));
    assert_eq!(plan.accepts("valid_minimal").as_object().unwrap().len(), 40);
    assert_eq!(plan.rejects("missing_required::@0.a39").as_object().unwrap().len(), 39);
}

#[test]
fn a_backtracking_pattern_ends() {
    let plan =
        Planned::of(with_x(json!({"type": "string", "pattern": "^(a+)+$", "minLength": 60})));
    plan.rejects("pattern_violation::x");
    let plan = Planned::of(with_x(
        json!({"type": "string", "pattern": r"^(a*)*\1(?=b)b$", "minLength": 60}),
    ));
    assert!(
        plan.find("pattern_violation::x").is_some()
            || plan.is_untested("/properties/x/pattern", "pattern-violation")
    );
}

#[test]
fn a_very_long_chain_of_references_is_past_the_limit() {
    assert!(Planned::of(chain(5_000, Value::clone)).is_untested("", "limit of 2000"));
    Planned::of(chain(900, Value::clone)).rejects("boundary_above_max::x");
}

#[test]
fn members_past_the_limit_are_listed_as_untested() {
    let plan = Planned::of(with_x(json!({"enum": (0..100).collect::<Vec<_>>()})));
    assert!(plan.find("valid_member::x=63").is_some() && plan.find("valid_member::x=64").is_none());
    assert!(plan.is_untested("/properties/x/enum", "limit of 64"));
    assert_eq!(plan.rejects("enum_violation::x"), json!({"x": 100}));
}
