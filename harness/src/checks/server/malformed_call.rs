//! The test `server::malformed_call`: the server survives `arguments` that is no object.

use std::sync::Arc;

use serde_json::json;

use super::probe::{self, Probe};
use crate::driver::Driver;
use crate::outcome::{Cause, Doubt, Outcome, Skip};
use crate::session::CallError;

pub(crate) fn check(driver: &mut Driver) -> Outcome {
    probe::run(driver, send_malformed_calls)
}

fn send_malformed_calls(probe: &mut Probe<'_>) -> Result<(), Cause> {
    let target = Arc::clone(probe.driver.target());
    let tools = target.suite.tools.iter().filter(|tool| target.may_call(tool));
    let tools =
        tools.filter(|tool| !target.pool.mirrors_arguments() || tool.invalid_header().is_none());
    let tool = tools.min_by_key(|tool| !tool.is_read_only()).ok_or(Skip::NoToolToCall)?;
    for arguments in [json!("five"), json!([5])] {
        let call = tool.call(Some(&arguments.to_string()));
        match probe.call(&call, &json!({"name": tool.name(), "arguments": arguments})) {
            // The server may drop what it cannot read, or HTTP may turn it away.
            Err(Cause::NoReply(failed)) if failed.error.is_timeout() => {
                return Err(Doubt::SilentOnMalformed.into());
            }
            Err(Cause::NoReply(failed))
                if matches!(failed.error, CallError::HttpStatus { status: 400..500, .. }) => {}
            Err(cause) => return Err(cause),
            Ok(_) => {}
        }
    }
    Ok(())
}
