//! A planner that plans otherwise must say so, or an upgrade would fail every `snapshot::plan`.

use mcp_verdict_core::plan::EDITION;
use mcp_verdict_core::text::digest;
use mcp_verdict_fuzzer::{Settings, fuzz_with};

use crate::properties::schemas;
use crate::tools;

#[test]
fn other_plans_need_another_edition() {
    let settings = Settings::parse("include = 'all'").unwrap();
    let mut plans = Vec::new();
    for (_, schema) in schemas() {
        fuzz_with(&tools(&schema), &settings).unwrap().write_json(&mut plans).unwrap();
    }
    let advice = "raise EDITION, unless that has been done since the last release, and record the new digest";
    assert_eq!((EDITION, digest(&plans)), (3, 18_123_514_294_559_608_275), "{advice}");
}
