//! `verdict.toml`.

use mcp_verdict_fuzzer::{Settings, fuzz_with};
use serde_json::{Value, json};

use crate::{Planned, tools};

fn schema() -> Value {
    json!({"properties": {
        "mode": {"enum": ["fast", "safe"]},
        "filter": {"type": "object", "properties": {"owner": {"type": "string"}, "limit": {"type": "integer", "maximum": 5}}},
    }})
}

#[test]
fn known_good_values_are_used_wherever_the_property_is_sent() {
    let plan =
        Planned::with("\u{feff}[tools.t.arguments]\r\nfilter = { owner = 'ada' }\r\n", schema());
    assert_eq!(plan.accepts("valid_minimal"), json!({}));
    assert_eq!(plan.accepts("valid_full")["filter"], json!({"owner": "ada"}));
    assert_eq!(
        plan.rejects("boundary_above_max::filter.limit"),
        json!({"filter": {"owner": "ada", "limit": 6}})
    );
}

#[test]
fn a_mistake_is_named_with_the_nearest_spelling() {
    for (text, message) in [
        ("timeuot = 3", "unknown key `timeuot`; the nearest is `timeout`"),
        ("business_errors = []", "the nearest is `business-errors`"),
        ("timeout = 0", "`timeout` must be a number of seconds"),
        ("strict = 'yes'", "`strict` must be true or false"),
        ("skip = ['nul-value']", "unknown kind `nul-value`; the nearest is `null-value`"),
        ("rejections = ['(']", "in `rejections`"),
        ("skip = [", "line 1"),
        ("[lint]\nallow = ['nulable']", "the nearest is `nullable`"),
        ("[tools.t]\nargs = {}", "in [tools.t]: unknown key `args`"),
        ("[tools.t]\nstrict = true", "`strict` belongs at the top of the file"),
        ("[tools.files.read]\nrun = true", "[tools.\"files.read\"]"),
        ("[tools.tt]\nrun = true", "unknown tool `tt`; the nearest is `t`"),
        (
            "[tools.t]\narguments = { mod = 'fast' }",
            "unknown argument `mod`; the nearest is `mode`",
        ),
        ("[tools.t]\narguments = { mode = 'fsat' }", "unknown value `fsat`; the nearest is `fast`"),
        (
            "[tools.t]\narguments = { filter = { limit = 6 } }",
            "at #/properties/filter/properties/limit/maximum",
        ),
    ] {
        let error = Settings::parse(text)
            .and_then(|settings| fuzz_with(&tools(&schema()), &settings))
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn known_good_values_remove_no_case() {
    let mut compared = 0;
    for (_, schema) in crate::properties::schemas() {
        let plain = mcp_verdict_fuzzer::fuzz(&tools(&schema)).plans.remove(0);
        let Some(full) = plain.cases.iter().find(|case| case.name == "t::valid_full") else {
            continue;
        };
        let mut settings = Settings::default();
        let known = serde_json::from_str(full.arguments.as_deref().unwrap()).unwrap();
        settings.run.state.learned.tools.entry("t".to_owned()).or_default().arguments = known;
        let planned = fuzz_with(&tools(&schema), &settings).unwrap().plans.remove(0);
        for case in &plain.cases {
            assert!(
                planned.cases.iter().any(|other| other.name == case.name),
                "{} of {schema}",
                case.name
            );
        }
        compared += usize::from(planned != plain);
    }
    assert!(compared > 10);
}

#[test]
fn multi_byte_text_is_sent_at_a_known_good_value_and_at_a_free_one() {
    let schema = json!({"properties": {"id": {"type": "string"}, "text": {"type": "string"}}, "required": ["id", "text"]});
    let plan = Planned::with("arguments.id = 'c_1'", schema);
    assert!(!plan.accepts("valid_unicode")["id"].as_str().unwrap().is_ascii());
    let second = plan.accepts("valid_unicode::text");
    assert!(second["id"] == "c_1" && !second["text"].as_str().unwrap().is_ascii());
}

#[test]
fn valid_calls_honour_unadvertised_rules_which_get_no_reject_case() {
    let settings = Settings::parse("tools.t.unadvertised.required = ['mode']").unwrap();
    let plan = fuzz_with(&tools(&schema()), &settings).unwrap().plans.remove(0);
    let accepted =
        plan.cases.iter().filter(|case| case.expected == mcp_verdict_fuzzer::Verdict::Accept);
    assert!(accepted.clone().count() > 3);
    assert!(
        accepted
            .into_iter()
            .all(|case| case.arguments.as_ref().is_some_and(|call| call.contains("mode")))
    );
    assert!(plan.cases.iter().all(|case| !case.name.contains("missing_required")));
}
