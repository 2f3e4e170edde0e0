//! The checker, on which every verdict rests, against the jsonschema crate and the official suite.

use std::path::Path;

use mcp_verdict_core::validator::{Fit, Validator};
use serde_json::{Value, json};

use crate::properties::schemas;
use crate::random::Random;
use crate::{Planned, with_x};

const DIALECTS: [(&str, &str); 5] = [
    ("draft4", "http://json-schema.org/draft-04/schema#"),
    ("draft6", "http://json-schema.org/draft-06/schema#"),
    ("draft7", "http://json-schema.org/draft-07/schema#"),
    ("draft2019-09", "https://json-schema.org/draft/2019-09/schema"),
    ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
];

fn in_dialect(mut schema: Value, dialect: &str) -> Value {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.insert("$schema".into(), dialect.into());
    }
    schema
}

/// `None` for unsure.
fn answer(checker: &Validator, value: &Value) -> Option<bool> {
    match checker.check(value) {
        Fit::Fits => Some(true),
        Fit::Breaks(_) => Some(false),
        Fit::Disputed | Fit::TooLarge => None,
    }
}

/// The pointer to each object in a document.
fn objects(value: &Value, pointer: &str) -> Vec<String> {
    let parts: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(key, part)| (key.clone(), part)).collect(),
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let inner =
        parts.into_iter().flat_map(|(step, part)| objects(part, &format!("{pointer}/{step}")));
    value.is_object().then(|| pointer.to_owned()).into_iter().chain(inner).collect()
}

#[test]
fn it_agrees_with_jsonschema_on_values_that_nothing_has_filtered() {
    for (name, dialect) in DIALECTS {
        let [mut valid, mut invalid, mut unsure] = [0; 3];
        for (mut random, schema) in schemas() {
            let schema = in_dialect(schema, dialect);
            let (Ok(ours), Ok(theirs)) =
                (Validator::new(&schema), jsonschema::validator_for(&schema))
            else {
                continue;
            };
            for value in (0..20).map(|_| random.object(3)) {
                let answer = answer(&ours, &value);
                assert!(
                    answer.is_none_or(|ours| ours == theirs.is_valid(&value)),
                    "{value} in {schema}"
                );
                *answer.map_or(&mut unsure, |fits| if fits { &mut valid } else { &mut invalid }) +=
                    1;
            }
        }
        assert!(valid > 500 && invalid > 500, "{name}: {valid} valid, {invalid} invalid");
        // Only the older dialects ignore some of the keywords that the random schemas use.
        assert!(unsure <= if name == "draft2020-12" { 0 } else { valid / 4 }, "{name}: {unsure}");
    }
}

#[test]
fn it_matches_patterns_as_jsonschema_does() {
    let mut matches = 0;
    for mut random in (0..400).map(Random) {
        let [start, end] = random.pick(&[["", ""], ["^", "$"], ["([ab]+)", r"\1"]]);
        let schema = json!({"pattern": format!("{start}{}{end}", random.pattern(2))});
        let (ours, theirs) =
            (Validator::new(&schema).unwrap(), jsonschema::validator_for(&schema).unwrap());
        for _ in 0..15 {
            let text =
                json!(random.several::<_, String>(0, 7, |random| random.pick(&["a", "b", "-"])));
            assert_eq!(answer(&ours, &text), Some(theirs.is_valid(&text)), "{text} in {schema}");
            matches += usize::from(theirs.is_valid(&text));
        }
    }
    assert!((1_000..5_000).contains(&matches), "{matches}");
}

#[test]
fn it_calls_the_same_keywords_malformed_as_jsonschema_does() {
    const KEYWORDS: &str = "title description format $comment contentEncoding uniqueItems readOnly \
        deprecated examples default type enum const minimum exclusiveMinimum exclusiveMaximum \
        multipleOf minLength maxItems minProperties minContains required dependentRequired $anchor \
        $dynamicAnchor properties patternProperties definitions $defs dependentSchemas dependencies \
        additionalProperties additionalItems items prefixItems allOf anyOf oneOf not contains \
        propertyNames if else unevaluatedProperties unevaluatedItems contentSchema pattern";
    let operands = json!([
        null, true, -1, 0, 1.5, 2, "a", "string", "1 x", [], ["a"], ["a", "a"], ["null", "string"], [1],
        [{}], [true], {}, {"a": 1}, {"a": {}}, {"a": ["b"]}, {"a": []}, {"a": true}, {"minimum": "1"}
    ]);
    let mut disagreements = Vec::new();
    for (_, dialect) in DIALECTS {
        for keyword in KEYWORDS.split(' ') {
            for operand in operands.as_array().unwrap() {
                let schema = in_dialect(json!({"properties": {"x": {keyword: operand}}}), dialect);
                let error = Validator::new(&schema).err().map(|error| error.to_string());
                let is_placed =
                    |error: &String| error.starts_with(&format!("at #/properties/x/{keyword}"));
                if error.is_none() != jsonschema::meta::is_valid(&schema)
                    || !error.iter().all(is_placed)
                {
                    disagreements.push(format!("{schema}: {error:?}"));
                }
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn a_malformed_keyword_is_found_at_any_depth() {
    let mut found = 0;
    for (mut random, mut schema) in schemas() {
        let place = objects(&schema, "");
        let place = random.pick(&place);
        schema.pointer_mut(&place).unwrap()["minimum"] = "1".into();
        let error = Validator::new(&schema).err().map(|error| error.to_string());
        assert_eq!(error.is_none(), jsonschema::meta::is_valid(&schema), "{schema}");
        if let Some(error) = error {
            assert!(error.starts_with(&format!("at #{place}/minimum: \"1\" is not")), "{error}");
            found += 1;
        }
    }
    assert!(found > 200);
}

#[test]
fn a_definition_outside_the_meta_schema_must_only_have_readable_rules() {
    let problem = |definition| {
        let mut schema = in_dialect(with_x(json!({"$ref": "#/$defs/d"})), DIALECTS[2].1);
        schema["$defs"] = json!({"d": definition});
        Planned::of(schema).0.problem
    };
    assert_eq!(problem(json!({"type": "string", "description": null})), None);
    assert!(problem(json!({"type": "text"})).unwrap().contains("at #/$defs/d/type"));
}

#[test]
fn a_violation_names_the_field_and_the_rule() {
    let kind =
        |name: &str| json!({"properties": {"kind": {"const": name}, name: {"type": "integer"}}});
    let schema = Validator::new(&json!({
        "properties": {
            "lines": {"items": {"$ref": "#/$defs/line"}},
            "note": {"anyOf": [{"type": "string", "maxLength": 2}, {"type": "null"}]},
            "shape": {"oneOf": [kind("round"), kind("square")]},
        },
        "unevaluatedProperties": false,
        "$defs": {"line": {"required": ["sku"], "properties": {"sku": {}}, "additionalProperties": false}},
    }))
    .unwrap();
    for (content, violation) in [
        (
            json!({"lines": [{"sku": 1}, {}]}),
            "at #/lines/1: `sku` is missing, which #/$defs/line/required demands",
        ),
        (
            json!({"lines": [{"sku": 1, "a/b": 1}]}),
            "at #/lines/0/a~1b: #/$defs/line/additionalProperties allows no value here",
        ),
        (
            json!({"note": "abc"}),
            "at #/note: #/properties/note/anyOf/0/maxLength = 2 refuses \"abc\"",
        ),
        (
            json!({"shape": {"kind": "square", "square": 1.5}}),
            "at #/shape/square: #/properties/shape/oneOf/1/properties/square/type = \"integer\" refuses 1.5",
        ),
        (
            json!({"note": null, "other": 1}),
            "at #/other: #/unevaluatedProperties allows no value here",
        ),
    ] {
        assert_eq!(schema.check(&content), Fit::Breaks(violation.to_owned()));
    }
}

#[test]
fn it_is_unsure_where_validators_disagree() {
    let [draft4, _, draft7, draft2019, draft2020] = DIALECTS.map(|(_, dialect)| dialect);
    let holder = |id: &str, types: &str| json!({"$id": id, "$ref": "list", "$defs": {"item": {"$dynamicAnchor": "item", "type": types}}});
    let lists = json!({
        "properties": {"names": {"$ref": "names"}, "sizes": {"$ref": "sizes"}},
        "$defs": {
            "list": {"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"item": {"$dynamicAnchor": "item"}}},
            "names": holder("names", "string"),
            "sizes": holder("sizes", "integer"),
        },
    });
    for (dialect, schema, value, expected) in [
        (draft4, json!({"type": "integer"}), json!(5.0), None),
        (draft4, json!({"type": "integer"}), json!(5.5), Some(false)),
        (draft7, json!({"type": "integer"}), json!(5.0), Some(true)),
        (draft2019, json!({"contains": {}, "unevaluatedItems": false}), json!([1]), None),
        (draft2020, json!({"contains": {}, "unevaluatedItems": false}), json!([1]), Some(true)),
        (
            draft2020,
            json!({"items": {"$schema": draft7, "prefixItems": [false]}}),
            json!([[1]]),
            None,
        ),
        (draft2020, json!({"type": "string", "nullable": true}), json!(null), None),
        (draft2020, lists, json!({"names": [1]}), None),
    ] {
        let schema = in_dialect(schema, dialect);
        assert_eq!(
            answer(&Validator::new(&schema).unwrap(), &value),
            expected,
            "{value} in {schema}"
        );
    }
}

#[test]
fn a_dynamic_reference_leads_to_the_anchor_in_the_root() {
    let mut schema = with_x(json!({"$ref": "list"}));
    schema["$defs"] = json!({
        "item": {"$dynamicAnchor": "item", "type": "integer"},
        "list": {"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"item": {"$dynamicAnchor": "item"}}},
    });
    assert_eq!(Planned::of(schema).rejects("wrong_type::x[]"), json!({"x": ["five"]}));
}

/// Which of the causes of doubt in docs/reference/limits.md a schema of the suite has.
fn stated_doubt(draft: &str, schema: &Value) -> Option<&'static str> {
    let any = |test: &dyn Fn(&Value) -> bool| {
        objects(schema, "").iter().filter_map(|pointer| schema.pointer(pointer)).any(test)
    };
    let has = |keyword: &str| any(&|object| object.get(keyword).is_some());
    let has_siblings =
        |object: &Value| object.get("$ref").is_some() && object.as_object().unwrap().len() > 1;
    let causes = [
        ("a dynamic reference", has("$dynamicRef") || has("$recursiveRef")),
        ("a keyword beside `$ref`", !draft.starts_with("draft20") && any(&has_siblings)),
        ("a fractional `multipleOf`", any(&|object| object["multipleOf"].is_f64())),
        (
            "`contains` beside `unevaluatedItems`",
            draft == "draft2019-09" && has("contains") && has("unevaluatedItems"),
        ),
    ];
    causes.into_iter().find(|(_, applies)| *applies).map(|(cause, _)| cause)
}

#[test]
#[ignore = "needs the JSON Schema Test Suite, a file per draft, in the folder that SCHEMA_SUITE names"]
fn the_official_suite_gets_no_wrong_answer() {
    let folder = std::env::var_os("SCHEMA_SUITE").unwrap();
    let mut faults = Vec::new();
    for (draft, dialect) in DIALECTS {
        let text = std::fs::read(Path::new(&folder).join(format!("{draft}.json"))).unwrap();
        let mut counts = std::collections::BTreeMap::<_, usize>::new();
        for group in serde_json::from_slice::<Vec<Value>>(&text).unwrap() {
            let schema = in_dialect(group["schema"].clone(), dialect);
            let checker = Validator::new(&schema);
            for test in group["tests"].as_array().unwrap() {
                let result = match checker.as_ref().map(|checker| answer(checker, &test["data"])) {
                    Ok(Some(is_valid)) => (test["valid"] == is_valid).then_some("right"),
                    Ok(None) => stated_doubt(draft, &schema),
                    Err(error) => {
                        error.to_string().contains("never fetched").then_some("a remote reference")
                    }
                };
                match result {
                    Some(result) => *counts.entry(result).or_default() += 1,
                    None => faults.push(format!(
                        "{draft}, {}: {test}, {:?}",
                        group["description"],
                        checker.as_ref().err()
                    )),
                }
            }
        }
        println!("{draft}: {counts:?}");
        assert!(counts["right"] * 100 > counts.values().sum::<usize>() * 95);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
