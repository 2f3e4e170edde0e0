//! Kinds of fault that people have reported in real servers, each with the case that exposes it.

use serde_json::{Value, json};

use crate::{Planned, with_x};

fn required(x: Value) -> Planned {
    Planned::with("include = 'all'", with_x(x))
}

fn optional(x: Value) -> Planned {
    Planned::of(json!({"type": "object", "properties": {"x": x}}))
}

#[test]
fn validation_is_skipped_when_there_are_no_arguments() {
    let plan = required(json!({"type": "boolean"}));
    assert_eq!(
        [plan.rejects("no_arguments::empty"), plan.rejects("no_arguments::omitted")],
        [json!({}), json!({})]
    );
}

#[test]
fn a_closed_object_drops_unknown_keys() {
    let plan = Planned::of(
        json!({"properties": {"x": {"type": "boolean"}}, "required": ["x"], "additionalProperties": false}),
    );
    assert_eq!(plan.rejects("extra_field"), json!({"x": false, "unexpected_field": "sample"}));
}

#[test]
fn only_the_upper_bound_is_checked() {
    assert_eq!(
        optional(json!({"type": "integer", "minimum": 10, "maximum": 20}))
            .rejects("boundary_below_min::x"),
        json!({"x": 9})
    );
}

#[test]
fn a_fraction_is_truncated_to_an_integer() {
    assert_eq!(
        required(json!({"type": "integer", "minimum": 7})).rejects("fraction::x"),
        json!({"x": 7.5})
    );
}

#[test]
fn null_is_taken_for_an_absent_value() {
    assert_eq!(optional(json!({"type": "boolean"})).rejects("null_value::x"), json!({"x": null}));
}

#[test]
fn an_optional_filter_takes_any_word() {
    assert_eq!(
        optional(json!({"type": "string", "enum": ["open", "shut"]})).rejects("enum_violation::x"),
        json!({"x": "sample"})
    );
}

#[test]
fn a_call_without_the_arguments_member_is_refused() {
    let plan = optional(json!({"type": "boolean"}));
    plan.accepts("no_arguments::omitted");
    assert_eq!(plan.find("no_arguments::omitted").unwrap().arguments, None);
}

#[test]
fn an_optional_property_is_demanded() {
    assert_eq!(optional(json!({"type": "object"})).accepts("valid_minimal"), json!({}));
}

#[test]
fn an_open_object_refuses_unknown_keys() {
    assert_eq!(
        optional(json!({"type": "boolean"})).accepts("extra_field"),
        json!({"unexpected_field": "sample"})
    );
}

#[test]
fn an_integer_with_a_decimal_point_is_refused() {
    assert!(
        required(json!({"type": "integer", "format": "uint16"})).accepts("whole_float::x")["x"]
            .is_f64()
    );
}

#[test]
fn a_narrow_integer_has_no_maximum() {
    assert_eq!(
        required(json!({"type": "integer", "format": "int32"})).accepts("integer_width::x=past")["x"],
        1_u64 << 31
    );
}

#[test]
fn a_huge_count_overflows() {
    assert_eq!(
        required(json!({"type": "integer", "format": "int64"})).accepts("integer_width::x=largest")
            ["x"],
        i64::MAX
    );
}

#[test]
fn an_empty_string_is_refused_with_no_minimum_length() {
    assert_eq!(
        required(json!({"type": "string"})).accepts("undeclared_limit::x=empty"),
        json!({"x": ""})
    );
}

#[test]
fn text_outside_ascii_breaks_the_reply() {
    assert!(
        !optional(json!({"type": "string"})).accepts("valid_unicode")["x"]
            .as_str()
            .unwrap()
            .is_ascii()
    );
}

#[test]
fn a_decimal_step_is_multiplied_with_a_rounding_error() {
    // 0.3 and 0.7 are multiples of 0.1 on paper, but not once they are divided as floats.
    let plan =
        required(json!({"type": "number", "multipleOf": 0.1, "minimum": 0.21, "maximum": 0.79}));
    assert_eq!(
        [plan.accepts("boundary_min::x"), plan.accepts("boundary_max::x")],
        [json!({"x": 0.4}), json!({"x": 0.5})]
    );
}

#[test]
fn the_inner_level_of_a_recursive_schema_is_never_reached() {
    let plan = Planned::of(
        json!({"properties": {"n": {"type": "integer"}, "replies": {"type": "array", "items": {"$ref": "#"}}}, "required": ["n"]}),
    );
    assert_eq!(plan.accepts("valid_optional::replies")["replies"], json!([{"n": 1}]));
    assert_eq!(plan.rejects("wrong_type::replies[].n")["replies"], json!([{"n": "five"}]));
    assert!(plan.find("wrong_type::replies[].replies[].n").is_none());
}
