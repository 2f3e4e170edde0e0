//! Keeping what earlier tests have left, or have used up, from deciding a result.

use std::mem::discriminant;
use std::sync::Arc;

use super::ValidCalls;
use crate::driver::{Arguments, Driver, Label, StepProblem};
use crate::outcome::{ArgumentFault, BehaviourFault, Cause, Doubt, Outcome, Status};
use crate::reply::Resend;
use crate::suite::Tool;

/// Where a restart keeps the server's data, it helps only if the server has run out of something. A tool gets
/// this many that change nothing.
const MOST_FUTILE_STARTS: usize = 2;

/// Runs a check of the tool. If earlier calls could explain its result, it runs again from a fresh start.
pub(crate) fn rule_out(
    driver: &mut Driver,
    valid_calls: &ValidCalls,
    tool: &Tool,
    check: &dyn Fn(&mut Driver) -> Outcome,
) -> Outcome {
    let (has_leftovers, is_used) = (driver.can_drop_leftovers(), driver.has_used_server());
    let outcome = check(driver);
    let is_suspect = could_come_of_leftovers(&outcome.cause);
    let is_outage = matches!(&outcome.cause, Cause::Inconclusive(Doubt::Transient(error)) if error.resend == Resend::Harmless && !error.is_rate_limit && error.refused.is_empty());
    let is_worth_a_start = has_leftovers && is_suspect
        || is_used && (is_suspect || is_outage) && may_be_exhausted(driver, valid_calls, tool);
    if !is_worth_a_start || !valid_calls.start_over(tool, outcome.cause.status() == Status::Failed)
    {
        return outcome;
    }
    let afresh = match driver.start_afresh() {
        Ok(()) => check(driver),
        Err(failed) => failed.into(),
    };
    if discriminant(&afresh.cause) == discriminant(&outcome.cause) {
        valid_calls.note_futile_start(tool);
    }
    afresh
}

/// Whether the server may have run out of something. A call that has worked shows that faster than a restart.
fn may_be_exhausted(driver: &mut Driver, valid_calls: &ValidCalls, tool: &Tool) -> bool {
    let target = Arc::clone(driver.target());
    let still_works = |driver: &mut Driver, witness: &Tool, arguments: &str| {
        let exchange = driver.call(witness, Arguments::Planned(Some(arguments)), &Label::Control);
        exchange.is_ok_and(|exchange| exchange.reply.has_succeeded())
    };
    valid_calls.futile_starts(tool) < MOST_FUTILE_STARTS
        && match valid_calls.working_call(tool) {
            Some(arguments) => !still_works(driver, tool, &arguments),
            None if target.state.has_learned(tool.name()) => true,
            None => {
                let mut earlier =
                    target.suite.tools.iter().rev().skip_while(|other| other.name() != tool.name());
                let witness =
                    earlier.find_map(|other| Some((other, valid_calls.working_call(other)?)));
                witness
                    .is_some_and(|(witness, arguments)| !still_works(driver, witness, &arguments))
            }
        }
}

/// Whether data that earlier tests have made, or have taken away, could explain it.
fn could_come_of_leftovers(cause: &Cause) -> bool {
    use ArgumentFault::{Clash, InternalError, OnlyThisFails, Wants};
    use Doubt::{ControlFails, NotAboutTheChange, SameError, UnclearCrash, Unrepeatable};
    match cause {
        Cause::Step(error) => {
            error.message().is_some() || matches!(error.problem, StepProblem::NoSuchValue { .. })
        }
        Cause::Arguments(OnlyThisFails | Clash(_) | Wants { .. } | InternalError)
        | Cause::Behaviour(
            BehaviourFault::NeverWorked
            | BehaviourFault::StoppedWorking(_)
            | BehaviourFault::NotStored,
        )
        | Cause::Inconclusive(Doubt::NotShown)
        | Cause::Inconclusive(
            ControlFails | NotAboutTheChange | SameError | Unrepeatable | UnclearCrash,
        ) => true,
        _ => false,
    }
}
