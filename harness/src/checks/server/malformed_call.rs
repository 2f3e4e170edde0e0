//! The test `server::malformed_call`: the server survives `arguments` that is no object.

use std::sync::Arc;

use serde_json::json;

use super::Requests;
use super::requests::probe;
use crate::outcome::{Cause, Skip};

const REQUEST: &str = "a call whose `arguments` is no object";

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let target = Arc::clone(requests.driver.target());
    let tools = target.suite.tools.iter().filter(|tool| target.may_call(tool));
    let tools =
        tools.filter(|tool| !target.pool.mirrors_arguments() || tool.invalid_header().is_none());
    let tool = tools.min_by_key(|tool| !tool.is_read_only()).ok_or(Skip::NoToolToCall)?;
    for arguments in [json!("five"), json!([5])] {
        if requests.warnings.is_empty() {
            let params = json!({"name": tool.name(), "arguments": arguments});
            requests.expect_refusal(REQUEST, &probe("tools/call", tool.name(), &params), &[])?;
        }
    }
    Ok(())
}
