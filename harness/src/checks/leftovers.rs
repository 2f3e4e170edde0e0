//! Keeping the data that earlier tests have left from deciding a result.

use super::ValidCalls;
use crate::driver::{Driver, StepProblem};
use crate::outcome::{ArgumentFault, BehaviourFault, Cause, Doubt, Outcome, Status};
use crate::suite::Tool;

/// Runs a check of the tool. If leftovers could explain its result, it runs again from a fresh start.
pub(crate) fn rule_out(
    driver: &mut Driver,
    valid_calls: &ValidCalls,
    tool: &Tool,
    check: &dyn Fn(&mut Driver) -> Outcome,
) -> Outcome {
    let has_leftovers = driver.can_drop_leftovers();
    let outcome = check(driver);
    if !has_leftovers
        || !could_come_of_leftovers(&outcome.cause)
        || !valid_calls.start_over(tool, outcome.cause.status() == Status::Failed)
    {
        return outcome;
    }
    match driver.start_afresh() {
        Ok(()) => check(driver),
        Err(failed) => failed.into(),
    }
}

/// Whether data that earlier tests have made, or have taken away, could explain it.
fn could_come_of_leftovers(cause: &Cause) -> bool {
    use ArgumentFault::{Clash, InternalError, OnlyThisFails, Wants};
    use Doubt::{ControlFails, SameError, UnclearCrash, Unrepeatable};
    match cause {
        Cause::Step(error) => {
            error.message().is_some() || matches!(error.problem, StepProblem::NoSuchValue { .. })
        }
        Cause::Arguments(OnlyThisFails | Clash(_) | Wants { .. } | InternalError)
        | Cause::Behaviour(BehaviourFault::NeverWorked)
        | Cause::Inconclusive(ControlFails | SameError | Unrepeatable | UnclearCrash) => true,
        _ => false,
    }
}
