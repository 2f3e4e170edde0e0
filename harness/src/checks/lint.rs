//! The test `verdict::lint`: the tool list has no lint error. It calls no server.

use mcp_verdict_fuzzer::{Finding, Settings, Tools, lint};

use crate::driver::Target;
use crate::outcome::{Cause, Outcome, ServerFault};

pub(crate) fn check(target: &Target) -> Outcome {
    let definitions = target.suite.tools.iter().map(|tool| tool.definition.clone());
    let tools = Tools::from_value(definitions.collect()).expect("they come from a tool list");
    let mut settings = Settings::default();
    settings.run = target.settings.clone();
    let mut report = lint(&tools, &settings);
    report.findings.retain(Finding::is_error);
    match report.errors() {
        0 => Cause::Proven.into(),
        errors => ServerFault::Lint { errors, report: report.to_string() }.into(),
    }
}
