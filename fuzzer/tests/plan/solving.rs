//! Rules that have to be met together, and the dialects.

use serde_json::{Value, json};

use crate::{Planned, with_x};

fn text(call: &Value) -> &str {
    call["x"].as_str().unwrap()
}

#[test]
fn a_pattern_holds_at_each_length_bound() {
    let plan = Planned::of(with_x(
        json!({"type": "string", "pattern": r"^[A-Z]{2}-\d+$", "minLength": 5, "maxLength": 900}),
    ));
    assert_eq!(text(&plan.accepts("boundary_min::x")), "AA-11");
    assert_eq!(text(&plan.rejects("boundary_below_min::x")), "AA-1");
    assert_eq!(text(&plan.rejects("boundary_above_max::x")), format!("AA-{}", "1".repeat(898)));
}

#[test]
fn a_pattern_and_a_format_hold_together() {
    let plan = Planned::of(with_x(
        json!({"type": "string", "format": "date-time", "pattern": r"^[\dT:-]+\.\d{3}Z$"}),
    ));
    assert_eq!(text(&plan.accepts("valid_minimal")), "2024-01-15T12:30:00.111Z");
    let plan = Planned::of(with_x(json!({"type": "string", "format": "email", "maxLength": 40})));
    let longest = plan.accepts("boundary_max::x");
    assert!(text(&longest).len() == 40 && text(&longest).ends_with("@example.com"));
}

#[test]
fn a_length_that_the_format_rules_out_is_untested() {
    let plan = Planned::of(with_x(json!({"type": "string", "format": "uuid", "maxLength": 50})));
    assert!(plan.is_untested("/properties/x/maxLength", "honours the `format`"));
    assert_eq!(text(&plan.rejects("boundary_above_max::x")).len(), 51);
}

#[test]
fn look_around_and_back_references_are_met() {
    for (pattern, valid) in [
        (r"^(?=.*\d)(?=.*[A-Z])(?!.*s)\w{8}$", "aample1A"),
        (r"^(\d{2})-\1$", "11-11"),
        (r"^[a-z]+(?<!e)$", "samplf"),
    ] {
        let plan = Planned::of(with_x(json!({"type": "string", "pattern": pattern})));
        assert_eq!(text(&plan.accepts("valid_minimal")), valid);
        plan.rejects("pattern_violation::x");
    }
}

#[test]
fn items_stay_unique_at_the_largest_size() {
    for items in [
        json!({"type": "string", "format": "uuid"}),
        json!({"type": "string", "pattern": "^[a-f]{4}$"}),
        json!({"type": "number", "minimum": 0, "maximum": 1}),
        json!({"type": "object"}),
    ] {
        let plan = Planned::of(with_x(
            json!({"type": "array", "uniqueItems": true, "maxItems": 100, "items": items}),
        ));
        assert_eq!(plan.accepts("boundary_max::x")["x"].as_array().unwrap().len(), 100);
    }
}

#[test]
fn a_property_brings_its_dependents() {
    let plan = Planned::of(
        json!({"properties": {"card": {"type": "string"}, "cvv": {"type": "integer"}}, "dependentRequired": {"card": ["cvv"]}}),
    );
    assert_eq!(plan.accepts("valid_optional::card"), json!({"card": "sample", "cvv": 1}));
    assert_eq!(plan.rejects("wrong_type::card"), json!({"card": 42, "cvv": 1}));
    assert_eq!(
        plan.rejects("rule_violation::+dependentRequired.card.cvv"),
        json!({"card": "sample"})
    );
}

#[test]
fn overlapping_branches_get_no_wrong_verdict() {
    let branches =
        json!([{"type": "integer", "maximum": 5}, {"type": "integer", "minimum": 3, "maximum": 9}]);
    let plan = Planned::of(with_x(json!({"anyOf": branches})));
    assert!(
        plan.is_untested("/properties/x/anyOf/0/maximum", "boundary-above-max")
            || plan.rejects("boundary_above_max::x@0") == json!({"x": 10})
    );
    assert_eq!(plan.rejects("boundary_above_max::x@1"), json!({"x": 10}));
    let plan = Planned::of(with_x(json!({"oneOf": branches})));
    assert_eq!(plan.rejects("rule_violation::x+oneOf"), json!({"x": 3}));
}

#[test]
fn conditions_and_negation_are_tested() {
    let plan = Planned::of(json!({
        "properties": {"by": {"enum": ["post", "mail"]}, "to": {"type": "string", "not": {"const": "root"}}},
        "required": ["by"],
        "if": {"properties": {"by": {"const": "mail"}}},
        "then": {"required": ["to"]},
    }));
    assert_eq!(plan.rejects("missing_required::@then.to"), json!({"by": "mail"}));
    assert_eq!(plan.accepts("valid_member::by=mail"), json!({"by": "mail", "to": "sample"}));
    assert_eq!(plan.rejects("rule_violation::to+not"), json!({"by": "post", "to": "root"}));
}

#[test]
fn valid_examples_come_first_and_a_bad_default_is_passed_over() {
    let minimal = |x| Planned::of(with_x(x)).accepts("valid_minimal")["x"].clone();
    assert_eq!(minimal(json!({"type": "string", "examples": [1, "Europe/Oslo"]})), "Europe/Oslo");
    assert_eq!(minimal(json!({"type": "integer", "default": 20.0})), 20);
    assert_eq!(minimal(json!({"type": "integer", "minimum": 5, "default": 0})), 5);
    assert_eq!(
        minimal(json!({"type": "string", "format": "uri", "default": "none"})),
        "https://example.invalid/sample"
    );
}

#[test]
fn wide_bounds_lose_nothing() {
    let plan = Planned::of(with_x(
        json!({"type": "integer", "minimum": i64::MIN + 1, "maximum": u64::MAX - 1}),
    ));
    assert_eq!(plan.accepts("boundary_max::x")["x"], u64::MAX - 1);
    assert_eq!(plan.rejects("boundary_above_max::x")["x"], u64::MAX);
    assert_eq!(plan.rejects("boundary_below_min::x")["x"], i64::MIN);
}

#[test]
fn each_dialect_means_what_it_says() {
    let in_dialect = |dialect: &str, x: Value| {
        let mut schema = with_x(x);
        schema["$schema"] = dialect.into();
        schema["definitions"] = json!({"n": {"type": "integer"}});
        Planned::of(schema)
    };
    let (draft7, draft2019) =
        ("http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2019-09/schema");
    let beside_ref = json!({"$ref": "#/definitions/n", "maximum": 5});
    assert!(in_dialect(draft7, beside_ref.clone()).is_untested("/properties/x/maximum", "dialect"));
    assert_eq!(in_dialect(draft2019, beside_ref).rejects("boundary_above_max::x"), json!({"x": 6}));

    let tuple = in_dialect(
        draft7,
        json!({"type": "array", "items": [{"type": "boolean"}], "additionalItems": false}),
    );
    assert_eq!(tuple.rejects("wrong_type::x[0]"), json!({"x": ["five"]}));
    assert_eq!(tuple.rejects("rule_violation::x[]+false"), json!({"x": [false, "sample"]}));
    let needs = in_dialect(draft7, json!({"type": "object", "dependencies": {"a": ["b"]}}));
    assert_eq!(needs.rejects("rule_violation::x+dependencies.a.b"), json!({"x": {"a": "sample"}}));
    let flagged = in_dialect(
        "http://json-schema.org/draft-04/schema#",
        json!({"type": "integer", "maximum": 5, "exclusiveMaximum": true}),
    );
    assert_eq!(flagged.rejects("boundary_above_max::x"), json!({"x": 5}));
    assert_eq!(
        in_dialect("https://example.invalid/mine", json!({"type": "string"}))
            .rejects("wrong_type::x"),
        json!({"x": 42})
    );
    assert_eq!(
        text(
            &in_dialect(draft7, json!({"type": "string", "pattern": r"(?i)^(?P<n>\d)\Z"}))
                .accepts("valid_minimal")
        ),
        "1"
    );
}

#[test]
fn references_reach_any_local_place() {
    for reference in ["#/$defs/a~1b%20c", "#small", "inner.json", "inner.json#/not/not"] {
        let mut schema = with_x(json!({"$ref": reference}));
        schema["$defs"] = json!({
            "a/b c": {"$anchor": "small", "maximum": 3},
            "inner": {"$id": "inner.json", "maximum": 3, "not": {"not": {"maximum": 3}}},
        });
        assert_eq!(
            Planned::of(schema).rejects("boundary_above_max::x"),
            json!({"x": 4}),
            "{reference}"
        );
    }
}

#[test]
fn unevaluated_properties_close_a_composed_object() {
    let plan = Planned::of(
        json!({"allOf": [{"properties": {"a": {"type": "integer"}}}], "unevaluatedProperties": false}),
    );
    assert_eq!(plan.accepts("valid_optional::a"), json!({"a": 1}));
    assert_eq!(plan.rejects("extra_field"), json!({"unexpected_field": "sample"}));
}

#[test]
fn a_schema_that_cannot_be_used_is_a_problem_that_names_its_cause() {
    for (x, cause) in [
        (json!({"type": "text"}), "invalid at #/properties/x/type"),
        (json!({"pattern": "("}), "invalid at #/properties/x/pattern"),
        (json!({"$ref": "#/$defs/gone"}), "points at no schema"),
        (json!({"$ref": "https://example.invalid/x.json"}), "never fetched"),
        (json!({"$ref": "#/properties/x"}), "cycle"),
        (json!({"$ref": "#"}), "unsatisfiable"),
        (json!({"type": "integer", "minimum": 5, "maximum": 4}), "unsatisfiable"),
        (json!({"type": "integer", "minimum": 1.2, "maximum": 1.8}), "unsatisfiable"),
        (json!({"type": "string", "pattern": "^a{5}$", "maxLength": 4}), "unsatisfiable"),
    ] {
        let plan = Planned::of(with_x(x)).0;
        assert!(
            plan.cases.is_empty()
                && plan.problem.as_ref().is_some_and(|problem| problem.contains(cause)),
            "{cause}: {plan:?}"
        );
    }
}

#[test]
fn a_forbidden_name_is_one_that_the_object_takes_otherwise() {
    let closed = |keyword: &str, members: Value| {
        Planned::of(with_x(json!({
            "type": "object",
            keyword: members,
            "additionalProperties": false,
            "propertyNames": {"maxLength": 4},
        })))
    };
    let case = "rule_violation::x+propertyNames.maxLength";
    let call = closed("patternProperties", json!({"^env_": {"type": "boolean"}})).rejects(case);
    let (name, value) = call["x"].as_object().unwrap().iter().next().unwrap();
    assert!(name.starts_with("env_") && name.len() > 4 && value.is_boolean(), "{call}");

    let plan = closed("properties", json!({"id": {}, "colour": {"const": 3}}));
    assert_eq!(plan.rejects(case), json!({"x": {"colour": 3}}));

    let plan = closed("properties", json!({"id": {}}));
    plan.rejects(case);
    assert!(plan.is_untested("/properties/x/propertyNames/maxLength", "another rule too"));
}

#[test]
fn each_rule_for_names_behind_a_reference_has_a_case() {
    let mut schema = with_x(json!({"type": "object", "propertyNames": {"$ref": "#/$defs/key"}}));
    schema["$defs"] = json!({"key": {"pattern": "^[a-z]+$", "maxLength": 8}});
    let plan = Planned::of(schema);
    let faults = |keyword: &str| {
        let call = plan.rejects(&format!("rule_violation::x+propertyNames.{keyword}"));
        let name = call["x"].as_object().unwrap().keys().next().unwrap();
        (name.len() > 8, name.is_empty() || name.contains(|c: char| !c.is_ascii_lowercase()))
    };
    assert_eq!([faults("maxLength"), faults("pattern")], [(true, false), (false, true)]);
}

#[test]
fn a_rule_whose_case_breaks_another_is_listed_unless_it_is_redundant() {
    let plan = Planned::of(with_x(
        json!({"type": "string", "maxLength": 3, "pattern": "^a{0,3}$|^b{200000}$"}),
    ));
    plan.rejects("boundary_above_max::x");
    assert!(plan.is_untested("/properties/x/maxLength", "another rule too"));

    let plan = Planned::of(with_x(json!({"type": "string", "enum": ["on", "off"]})));
    plan.rejects("wrong_type::x");
    assert!(plan.0.untested.is_empty());
}

#[test]
fn a_member_that_the_type_forbids_is_the_wrong_type() {
    for stray in [json!(443), json!(0.25), Value::Null] {
        let items = json!({"type": "string", "enum": ["auto", stray]});
        let plan = Planned::of(with_x(json!({"type": "array", "items": items})));
        assert_eq!(plan.rejects("wrong_type::x[]"), json!({"x": [stray]}));
    }
}

#[test]
fn the_id_of_draft_4_names_a_subschema_unless_a_later_dialect_is_declared() {
    let schema = |id: &str, reference: &str| {
        let mut schema = with_x(json!({"$ref": reference}));
        schema["id"] = json!("https://example.invalid/order.json#");
        schema["definitions"] = json!({"count": {"id": id, "type": "integer", "maximum": 7}});
        schema
    };
    for (id, reference) in [
        ("#count", "#count"),
        ("#count", "https://example.invalid/order.json#count"),
        ("count.json", "count.json"),
        ("count.json", "#/definitions/count"),
    ] {
        let mut schema = schema(id, reference);
        let past_the_bound =
            |schema: &Value| Planned::of(schema.clone()).rejects("boundary_above_max::x");
        assert_eq!(past_the_bound(&schema), json!({"x": 8}), "{reference}");
        schema["$schema"] = json!("http://json-schema.org/draft-04/schema#");
        assert_eq!(past_the_bound(&schema), json!({"x": 8}), "{reference}");
    }

    let mut later = schema("#count", "#count");
    later["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    assert!(Planned::of(later).0.cases.is_empty());

    let mut contested = schema("#count", "#count");
    contested["definitions"]["bound"] =
        json!({"$anchor": "count", "type": "integer", "maximum": 2});
    assert_eq!(Planned::of(contested).rejects("boundary_above_max::x"), json!({"x": 3}));
}
