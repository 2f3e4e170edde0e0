use mcp_verdict_fuzzer::internal;
use serde_json::{Value, json};

use super::Report;
use crate::outcome::{Outcome, Status};

pub(super) fn render(report: &Report) -> String {
    let untested = report.tools.iter().flat_map(|tool| {
        tool.untested.iter().map(|(schema_path, reason)| json!({"tool": tool.name, "schemaPath": schema_path, "reason": reason}))
    });
    internal::pretty(&json!({
        "version": 1,
        "ok": !report.has_failed(),
        "summary": {
            "proven": report.proven(),
            "failed": report.count(Status::Failed),
            "inconclusive": report.count(Status::Inconclusive),
            "ignored": report.count(Status::Ignored),
            "untested": report.untested(),
        },
        "results": report.outcomes.iter().map(result).collect::<Value>(),
        "untested": untested.collect::<Value>(),
    }))
}

fn result(outcome: &Outcome) -> Value {
    let mut result = json!({"name": outcome.name, "status": outcome.status.as_str()});
    if let Some(tool) = outcome.tool {
        result["tool"] = tool.name.into();
    }
    if let Some(case) = outcome.case {
        result["kind"] = case.kind.as_str().into();
        result["expected"] = case.expected.as_str().into();
        result["schemaPath"] = case.schema_path.into();
    }
    if outcome.status != Status::Passed {
        result["message"] = outcome.to_string().into();
        let was_sent = outcome.status != Status::Ignored || outcome.is_known_failure;
        if let Some(arguments) = outcome.case.and_then(|case| case.arguments).filter(|_| was_sent) {
            result["arguments"] = serde_json::from_str(arguments).unwrap_or_default();
        }
    }
    result
}
