//! The test `server::unknown_tool`: a call to a tool that is not listed gets an error.

use serde_json::json;

use super::{Requests, tool_order};
use crate::outcome::{Cause, ServerFault};
use crate::reply::Reply;
use crate::session::Call;

const NO_SUCH_TOOL: &str = "mcp_verdict_no_such_tool";

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let answer = requests.call(&Call::plain(NO_SUCH_TOOL, "{}"), &json!({"name": NO_SUCH_TOOL}))?;
    if matches!(answer.reply, Reply::Success | Reply::UnflaggedError(_)) {
        return Err(ServerFault::TakesUnknownTool.into());
    }
    let warning = tool_order::check(requests);
    requests.warnings.extend(warning);
    Ok(())
}
