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
