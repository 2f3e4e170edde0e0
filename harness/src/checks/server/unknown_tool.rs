//! The test `server::unknown_tool`: a call to a tool that is not listed gets an error.

use serde_json::json;

use super::probe::{self, Probe};
use super::tool_order;
use crate::driver::Driver;
use crate::outcome::{Cause, Outcome, ServerFault};
use crate::reply::Reply;
use crate::session::Call;

const NO_SUCH_TOOL: &str = "mcp_verdict_no_such_tool";

pub(crate) fn check(driver: &mut Driver) -> Outcome {
    let mut outcome = probe::run(driver, call_unknown_tool);
    if outcome.cause == Cause::Proven {
        outcome.warnings.extend(tool_order::check(driver));
    }
    outcome
}

fn call_unknown_tool(probe: &mut Probe<'_>) -> Result<(), Cause> {
    match probe.call(&Call::plain(NO_SUCH_TOOL, "{}"), &json!({"name": NO_SUCH_TOOL}))?.reply {
        Reply::Success | Reply::UnflaggedError(_) => Err(ServerFault::TakesUnknownTool.into()),
        _ => Ok(()),
    }
}
