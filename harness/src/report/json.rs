use mcp_verdict_core::json::pretty;
use serde_json::{Value, json};

use super::{Report, cause_name};
use crate::cause::Status;
use crate::run::Outcome;

pub(super) fn render(report: &Report) -> String {
    let untested = report.findings.suite.tools.iter().flat_map(|tool| {
        tool.plan.untested.iter().map(|rule| json!({"tool": tool.name(), "schemaPath": rule.schema_path, "reason": rule.reason}))
    });
    let (worked, tried) = report.tools_that_worked();
    let warnings = report.warnings().into_iter();
    let warnings = warnings.map(
        |warning| json!({"name": warning.name, "tool": warning.tool, "message": warning.message}),
    );
    pretty(&json!({
        "version": 1,
        "ok": !report.has_failed(),
        "summary": {
            "proven": report.proven(),
            "failed": report.count(Status::Failed),
            "inconclusive": report.count(Status::Inconclusive),
            "ignored": report.count(Status::Ignored),
            "untested": report.untested(),
            "toolsWorked": worked.len(),
            "toolsCalled": tried,
        },
        "worked": worked,
        "warnings": warnings.collect::<Value>(),
        "results": report.outcomes().iter().map(|outcome| result(outcome, report)).collect::<Value>(),
        "untested": untested.collect::<Value>(),
    }))
}

fn result(outcome: &Outcome, report: &Report) -> Value {
    let status = match outcome.status {
        Status::Passed => "passed",
        Status::Ignored => "ignored",
        Status::Inconclusive => "inconclusive",
        Status::Failed => "failed",
    };
    let mut result = json!({"name": outcome.test.name(), "status": status, "cause": cause_name::of(&outcome.cause)});
    if let Some(message) = outcome.message() {
        result["reply"] = report.renderer.secrets.hide(&message.text).into();
    }
    if let Some(tool) = outcome.test.tool() {
        result["tool"] = tool.name().into();
    }
    if let Some(case) = outcome.test.case() {
        result["kind"] = case.kind.as_str().into();
        result["expected"] = case.expected.as_str().into();
        result["schemaPath"] = case.schema_path.as_str().into();
    }
    if outcome.status != Status::Passed {
        let suggestion = report.suggestion(outcome).map(|line| format!("   to allow: {line}\n"));
        result["message"] =
            (report.renderer.details(outcome) + &suggestion.unwrap_or_default()).into();
        if outcome.fails_for_strictness() {
            result["inconclusive"] = true.into();
        }
        let was_sent = outcome.status != Status::Ignored || outcome.known_failure.is_some();
        if let Some(arguments) = outcome.arguments().filter(|_| was_sent) {
            result["arguments"] = serde_json::from_str(arguments).unwrap_or_default();
        }
    }
    result
}
