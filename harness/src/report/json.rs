//! The report for programs.

use mcp_verdict_core::json::{self, pretty};
use serde_json::{Value, json};

use super::Report;
use crate::run::TestResult;
use crate::secrets;
use crate::verdict::Status;

pub(super) fn render(report: &Report) -> String {
    let untested = report.results.suite.tools.iter().flat_map(|tool| {
        tool.plan.untested.iter().map(|rule| json!({"tool": tool.name(), "schemaPath": rule.schema_path, "reason": rule.reason}))
    });
    let (worked, tried) = (report.results.tools_that_worked(), report.results.tools_called().len());
    let warnings = report.results.warnings.iter();
    let warnings = warnings.map(
        |warning| json!({"name": warning.cause, "tool": warning.tool, "message": warning.headline}),
    );
    pretty(&json!({
        "version": 1,
        "ok": !report.results.has_failed(),
        "summary": {
            "proven": report.results.proven(),
            "failed": report.results.count(Status::Failed),
            "inconclusive": report.results.count(Status::Inconclusive),
            "ignored": report.results.count(Status::Ignored),
            "tolerated": report.results.habits(Status::Passed).values().sum::<usize>(),
            "untested": report.results.untested(),
            "toolsWorked": worked.len(),
            "toolsCalled": tried,
        },
        "worked": worked,
        "warnings": warnings.collect::<Value>(),
        "results": report.results.tests.iter().map(|result| entry(result, report)).collect::<Value>(),
        "untested": untested.collect::<Value>(),
    }))
}

fn entry(result: &TestResult, report: &Report) -> Value {
    let status = match result.status {
        Status::Passed => "passed",
        Status::Ignored => "ignored",
        Status::Inconclusive => "inconclusive",
        Status::Failed => "failed",
    };
    let mut entry = json!({"name": result.test.name(), "status": status, "cause": result.cause()});
    if let Some(message) = result.finding().and_then(|finding| finding.message.as_ref()) {
        entry["reply"] = secrets::hide(&message.text).into();
    }
    if let Some(habit) = result.finding().and_then(|finding| finding.habit) {
        entry["habit"] = habit.name().into();
    }
    if let Some(tool) = result.test.tool() {
        entry["tool"] = tool.name().into();
    }
    if let Some(case) = result.test.case() {
        entry["kind"] = case.kind.as_str().into();
        entry["expected"] = case.expected.as_str().into();
        entry["schemaPath"] = case.schema_path.as_str().into();
    }
    if result.status != Status::Passed {
        let suggestion = report.suggestion(result).map(|line| format!("   to allow: {line}\n"));
        entry["message"] =
            (report.renderer.details(result) + &suggestion.unwrap_or_default()).into();
        if result.fails_for_strictness() {
            entry["inconclusive"] = true.into();
        }
        let was_sent = result.status != Status::Ignored || result.known_failure.is_some();
        if was_sent && let Some(arguments) = result.arguments() {
            entry["arguments"] = json::parse(arguments).unwrap_or_default();
            secrets::hide_in(&mut entry["arguments"]);
        }
    }
    entry
}
