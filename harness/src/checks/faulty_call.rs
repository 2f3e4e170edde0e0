//! The test `TOOL::found_by_learn::N`: a valid call with which `learn` has met a crash or an unusable result.

use mcp_verdict_core::recipes::FaultyCall;

use crate::driver::{Arguments, Driver, Label};
use crate::judge::result;
use crate::outcome::{Cause, Doubt, Evidence, Outcome, Status};
use crate::suite::Tool;

pub(crate) fn check(driver: &mut Driver, tool: &Tool, call: &FaultyCall) -> Outcome {
    let mut send = || match driver.call(
        tool,
        Arguments::Written(&call.arguments, &call.needs),
        &Label::None,
    ) {
        Ok(exchange) => match result::not_an_answer(tool, &exchange) {
            Some(cause) => Outcome::new(cause, Evidence::of(&exchange)),
            None => Cause::Proven.into(),
        },
        Err(error) => error.into(),
    };
    let first = send();
    if first.cause.status() != Status::Failed {
        return first;
    }
    match send() {
        again if again.cause == Cause::Proven => Outcome::new(Doubt::Unrepeatable, first.evidence),
        again => again,
    }
}
