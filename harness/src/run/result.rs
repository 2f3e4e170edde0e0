//! What any result owes to a client, whatever the verdict on the arguments.

use mcp_verdict_core::validator::Fit;
use serde_json::Value;

use crate::cause::Cause;
use crate::judge::shape_error;
use crate::reply::Reply;
use crate::suite::Tool;

/// `None` if there is nothing against the response.
pub(super) fn check(tool: &Tool, reply: &Reply, response: &Value, version: &str) -> Option<Cause> {
    let result = response.get("result").filter(|result| result.is_object())?;
    if matches!(reply, Reply::NotTheTool) {
        return None;
    }
    if let Some(flaw) = shape_error(result, version) {
        return Some(Cause::Misshapen(flaw));
    }
    // An error needs no `structuredContent`, but clients check one that it has, and then hide the error.
    let is_error = result["isError"] == true;
    match (tool.output_schema()?, result.get("structuredContent")) {
        (Err(_), _) | (_, None) if is_error => None,
        (Err(error), _) => Some(Cause::InvalidOutputSchema(error.clone())),
        (Ok(_), None) => Some(Cause::NoStructuredContent),
        (Ok(schema), Some(content)) => match schema.check(content) {
            Fit::Fits | Fit::Disputed => None,
            Fit::Breaks(violation) => Some(Cause::BreaksOutputSchema(violation)),
            Fit::TooLarge => Some(Cause::ResultTooLarge),
        },
    }
}
