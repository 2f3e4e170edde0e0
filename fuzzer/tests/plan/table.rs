//! A plan as the static data that `build.rs` generates.

use mcp_verdict_core::plan::table::{decode_row, encode_row};
use mcp_verdict_core::text;
use mcp_verdict_fuzzer::{Tools, fuzz};
use serde_json::json;

#[test]
fn every_case_comes_back_from_its_row() {
    let awkward = "a\tb\r\n%41\"#\u{202e}é";
    let properties =
        json!({awkward: {"enum": [awkward, 1], "pattern": "\t|%"}, "n": {"maximum": 3}});
    let list = json!([{"name": awkward, "inputSchema": {"properties": properties}}]);
    let cases = fuzz(&Tools::from_value(list).unwrap()).plans.remove(0).cases;
    assert!(cases.iter().any(|case| case.arguments.is_none()));
    assert!(cases.iter().any(|case| case.schema_path.contains('\t')));
    for case in cases {
        let row = encode_row(&case);
        assert!(!row.replace('\t', "").contains(text::is_unprintable), "{row:?}");
        assert_eq!(decode_row(&row), Some(case));
    }
}
