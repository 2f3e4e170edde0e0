//! The test `verdict::lint`: the tool list has no lint error. It calls no server.

use mcp_verdict_core::text::count;
use mcp_verdict_fuzzer::lint;
use mcp_verdict_fuzzer::{Settings, Tools};

use super::{Check, Listing, Subject};
use crate::driver::Driver;
use crate::secrets;
use crate::verdict::{Proof, Verdict, failure};

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    Vec::from_iter(
        listing
            .target
            .settings
            .has_lint_test
            .then(|| Check::new("verdict::lint", Subject::Files, check)),
    )
}

fn check(driver: &mut Driver) -> Verdict {
    let definitions = driver.target.suite.tools.iter().map(|tool| tool.definition.clone());
    let tools = Tools::from_value(definitions.collect()).expect("they come from a tool list");
    let mut settings = Settings::default();
    settings.run = driver.target.settings.clone();
    let mut report = lint(&tools, &settings);
    report.findings.retain(|finding| finding.is_error());
    if report.errors() == 0 {
        return Proof::of_matches(driver.target.suite.tools.len());
    }
    let (errors, report) =
        (count(report.errors(), "lint error"), secrets::hide(report.to_string().trim_end()));
    Err(failure("lint", format!("the tool list has {errors}\n{report}"), ""))
}
