//! What any reply owes to a client, whatever the verdict on the arguments.

use mcp_verdict_core::validator::Fit;
use serde_json::Value;

use crate::driver::Exchange;
use crate::outcome::{Cause, Crash, Doubt, ResultFault, ServerFault};
use crate::reply::{Clarity, Message, Reply};
use crate::suite::Tool;

/// Whether the server says that it has no such tool.
pub(crate) fn denies_tool(tool: &Tool, exchange: &Exchange) -> bool {
    let Some(Ok(response)) = &exchange.response else { return false };
    let takes_tool_names =
        || tool.definition["inputSchema"].to_string().to_lowercase().contains("tool");
    !matches!(exchange.reply.answer(), Reply::Success)
        && Message::of(response).denies(tool.name(), takes_tool_names)
}

/// A request of the server's that clients refuse. The tool's reply then only tells of that refusal.
pub(crate) fn refused_request(exchange: &Exchange) -> Option<Cause> {
    let refusals = &exchange.observed.refusals;
    refusals
        .iter()
        .any(|refusal| refusal.is_request)
        .then(|| ResultFault::Refused(refusals.clone()).into())
}

/// Why the tool did not get to answer.
pub(crate) fn not_the_tool(exchange: &Exchange) -> Cause {
    exchange.observed.unmet.map_or(Doubt::NotTheTool, Doubt::Unmet).into()
}

/// What clients refuse in a reply, or what is wrong with its `structuredContent`, if anything.
pub(crate) fn flaw(tool: &Tool, exchange: &Exchange) -> Option<Cause> {
    let response = exchange.response.as_ref()?.as_ref().ok()?;
    if !exchange.observed.refusals.is_empty() {
        return Some(ResultFault::Refused(exchange.observed.refusals.clone()).into());
    }
    let result = response.get("result").filter(|result| result.is_object())?;
    if matches!(exchange.reply.answer(), Reply::NotTheTool) {
        return None;
    }
    flaw_in_structured_content(tool, result)
}

fn flaw_in_structured_content(tool: &Tool, result: &Value) -> Option<Cause> {
    // An error needs no `structuredContent`, but clients check one that it has, and then hide the error.
    let is_error = result["isError"] == true;
    match (tool.output_schema()?, result.get("structuredContent")) {
        (Err(_), _) | (_, None) if is_error => None,
        (Err(error), _) => Some(Doubt::InvalidOutputSchema(error.clone()).into()),
        (Ok(_), None) => Some(ResultFault::NoStructuredContent.into()),
        (Ok(schema), Some(content)) => match schema.check(content) {
            Fit::Fits | Fit::Disputed => None,
            Fit::Breaks(violation) => Some(ResultFault::BreaksOutputSchema(violation).into()),
            Fit::TooLarge => Some(Doubt::ResultTooLarge.into()),
        },
    }
}

/// For a call that a user wrote: why its reply is neither a usable result nor an orderly error.
pub(crate) fn not_an_answer(tool: &Tool, exchange: &Exchange) -> Option<Cause> {
    match &exchange.reply {
        Reply::Missing(failed) => Some(Cause::NoReply(failed.clone())),
        Reply::Transient(error) => Some(Doubt::Transient(error.clone()).into()),
        Reply::Panicked(_, panic) => Some(Crash::Panic(panic.clone()).into()),
        Reply::Crash(_, Clarity::Clear) => Some(Crash::InReply.into()),
        Reply::Malformed => Some(ResultFault::NotAnObject.into()),
        Reply::OutputFault(_) => Some(ResultFault::RefusedBySdk.into()),
        _ if denies_tool(tool, exchange) => Some(ServerFault::DeniesListedTool.into()),
        Reply::NotTheTool => flaw(tool, exchange).or_else(|| Some(not_the_tool(exchange))),
        _ => flaw(tool, exchange),
    }
}
