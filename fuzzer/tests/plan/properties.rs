//! What holds for every schema, tried on seeded random ones.

use std::collections::HashSet;

use mcp_verdict_fuzzer::Diff;
use mcp_verdict_fuzzer::{Kind, Verdict};
use serde_json::{Value, json};

use crate::random::Random;
use crate::{Planned, arguments, tools};

pub(crate) fn schemas() -> impl Iterator<Item = (Random, Value)> {
    (0..300).map(|seed| {
        let mut random = Random(seed);
        let schema = random.tool();
        (random, schema)
    })
}

#[test]
fn verdicts_and_controls_agree_with_the_validator_and_names_are_unique() {
    let mut kinds = HashSet::new();
    for (_, schema) in schemas() {
        let validator = jsonschema::validator_for(&schema).unwrap();
        let plan = Planned::with("include = 'all'", schema.clone()).0;
        let mut names = HashSet::new();
        for case in &plan.cases {
            assert!(arguments(case).is_object(), "{case:?} of {schema}");
            assert_eq!(
                validator.is_valid(&arguments(case)),
                case.expected == Verdict::Accept,
                "{case:?} of {schema}"
            );
            assert!(names.insert(&case.name), "{case:?} of {schema}");
            assert!(!case.controls.is_empty(), "{case:?} of {schema}");
            assert!(schema.pointer(&case.schema_path).is_some(), "{case:?} of {schema}");
            kinds.insert(case.kind);
        }
        for control in &plan.controls {
            assert!(
                validator.is_valid(&serde_json::from_str(control).unwrap()),
                "{control} of {schema}"
            );
        }
    }
    let unseen: Vec<_> = Kind::ALL
        .iter()
        .filter(|kind| !kinds.contains(kind) && **kind != Kind::Stringified)
        .collect();
    assert_eq!(
        unseen,
        [&Kind::FormatViolation, &Kind::IntegerWidth],
        "the random schemas have no `format`"
    );
}

#[test]
fn no_value_passes_what_is_called_impossible() {
    let mut claims = 0;
    for (mut random, schema) in schemas() {
        // Each property in turn becomes the whole of a tool, for many more claims to check.
        for property in schema["properties"].as_object().unwrap().values() {
            let schema =
                json!({"properties": {"a": property}, "required": ["a"], "$defs": schema["$defs"]});
            if Planned::of(schema.clone()).0.problem.is_some() {
                claims += 1;
                let validator = jsonschema::validator_for(&schema).unwrap();
                let witness = (0..200)
                    .map(|_| json!({"a": random.value(2)}))
                    .find(|call| validator.is_valid(call));
                assert_eq!(witness, None, "{schema}");
            }
        }
    }
    assert!(claims > 20);
}

#[test]
fn adding_a_property_renames_no_other_test() {
    for (_, schema) in schemas() {
        // With these at the root, a new property changes what the other rules mean.
        let coupled = ["minProperties", "maxProperties", "propertyNames", "const", "enum"];
        if coupled.iter().any(|keyword| schema.get(keyword).is_some()) {
            continue;
        }
        let mut larger = schema.clone();
        larger["properties"]["_added"] = json!({"type": "string", "maxLength": 5});
        let (before, after) = (Planned::of(schema.clone()).0, Planned::of(larger).0);
        let names: HashSet<_> = after.cases.iter().map(|case| &case.name).collect();
        let lost: Vec<_> = before
            .cases
            .iter()
            .map(|case| &case.name)
            .filter(|name| !names.contains(name))
            .collect();
        assert!(lost.is_empty(), "{lost:?} of {schema}");
    }
}

#[test]
fn a_breaking_call_was_valid_and_no_longer_is() {
    let mut breaking = 0;
    for (mut random, old) in schemas().take(100) {
        let mut new = old.clone();
        new["properties"]["a"] =
            random.tool()["properties"].as_object().unwrap().values().next().unwrap().clone();
        let report = Diff::new(&tools(&old), &tools(&new)).to_string();
        for (_, call) in report.lines().filter_map(|line| line.split_once("no longer is: ")) {
            let call = serde_json::from_str(call).unwrap();
            assert!(
                jsonschema::is_valid(&old, &call) && !jsonschema::is_valid(&new, &call),
                "{call}: {old} to {new}"
            );
            breaking += 1;
        }
    }
    assert!(breaking > 20);
}
