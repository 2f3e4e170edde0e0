//! The tests `server::tools_list`, `server::unknown_tool` and `server::malformed_call`.

use std::sync::Arc;

use mcp_verdict_fuzzer::Tools;
use serde_json::json;

use super::requests::Requests;
use crate::reply::Channel;
use crate::session::{Order, Probe};
use crate::verdict::{Proof, Verdict, failure, skip};
use crate::words::{SHOWN_TEXT, server_text};

const NO_SUCH_TOOL: &str = "mcp_verdict_no_such_tool";
const UNSTABLE_ORDER: &str = "unstable-tool-order";

/// Clients take every page of the list, each tool has a name of its own, and the order stays.
pub(super) fn check_list(requests: &mut Requests<'_>) -> Verdict {
    let listed = requests.list("tools")?;
    let (order, has_several) = (Order::of(&listed), listed.len() > 1);
    let errors = Tools::of_server(listed)
        .map_or_else(|error| vec![error], |tools| tools.left_out().to_vec());
    if !errors.is_empty() {
        let errors: Vec<_> =
            errors.iter().map(|error| server_text(&error.to_string(), SHOWN_TEXT)).collect();
        let advice = "Give each tool a name of its own and an `inputSchema`. Some clients refuse the whole list otherwise.";
        return Err(failure(
            "unusable-tools",
            format!("in the server's `tools/list`: {}", errors.join("; ")),
            advice,
        ));
    }
    // An order that comes from a hash map changes only with a restart.
    if has_several && !requests.driver.target.settings.allowed.contains(&UNSTABLE_ORDER) {
        let earlier = requests.driver.in_session(&|session, _| Ok(session.earlier_order()))?;
        if earlier.is_none() {
            requests.driver.disconnect();
            requests.driver.start_afresh()?;
        }
        let other =
            earlier.map_or_else(|| requests.list("tools").map(|all| Order::of(&all)), Ok)?;
        if order.differs_from(other) {
            let headline = "`tools/list` has another order after a restart, which spoils clients' prompt caches; sort it";
            requests.warn(UNSTABLE_ORDER, headline);
        }
    }
    requests.proof()
}

/// A call to a tool that is not listed gets an error.
pub(super) fn check_unknown_tool(requests: &mut Requests<'_>) -> Verdict {
    let answered = requests.ask(
        "tools/call",
        NO_SUCH_TOOL,
        &json!({"name": NO_SUCH_TOOL, "arguments": {}}),
    )?;
    match &answered.answer {
        Ok(error) if error.channel != Channel::Result => Ok(Proof::of_refusal(error)),
        _ => {
            let headline = "a call to a tool that is not listed got no error";
            Err(answered.shows(failure(
                "takes-unknown-tool",
                headline,
                "Answer it with the error -32602.",
            )))
        }
    }
}

/// The server survives `arguments` that is no object.
pub(super) fn check_malformed_call(requests: &mut Requests<'_>) -> Verdict {
    let target = Arc::clone(&requests.driver.target);
    let tools = target.suite.tools.iter().filter(|tool| target.may_call(tool));
    let tools =
        tools.filter(|tool| !target.pool.mirrors_arguments() || tool.invalid_header().is_none());
    let tool = tools
        .min_by_key(|tool| !tool.is_read_only())
        .ok_or_else(|| skip("no-tool-to-call", "every tool is held back", ""))?;
    for arguments in [json!("five"), json!([5])] {
        let params = json!({"name": tool.name(), "arguments": arguments});
        requests.expect_refusal(
            "a call whose `arguments` is no object",
            &Probe::new("tools/call", tool.name(), &params),
            &[],
        )?;
        if let Some(suspect) = requests.driver.warnings.last() {
            return Err(suspect.clone());
        }
    }
    requests.proof()
}
