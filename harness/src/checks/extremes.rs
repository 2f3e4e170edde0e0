//! The test `TOOL::survives_extremes`: values far past any that the schema's author had in mind.

use mcp_verdict_fuzzer::{Case, Kind, plan_kind};

use crate::driver::{Arguments, Driver, Exchange, Label, StepError, StepProblem};
use crate::judge::is_crash;
use crate::outcome::{Cause, Crash, Doubt, Evidence, Outcome, ProjectFault};
use crate::reply::Reply;
use crate::suite::Tool;

pub(crate) fn check(driver: &mut Driver, tool: &Tool) -> Outcome {
    // These cases are planned only now, since they are large and no part of the plan.
    let cases = match plan_kind(&tool.definition, &driver.target().state, Kind::UndeclaredLimit) {
        Ok(plan) => plan.cases,
        Err(error) => return ProjectFault::Settings(error).into(),
    };
    for case in cases {
        let mut exchange = match send(driver, tool, &case) {
            Ok(exchange) => exchange,
            Err(error) if matches!(error.problem, StepProblem::Withheld(_)) => continue,
            Err(error) => return error.into(),
        };
        let Some(cause) = cause_of(&exchange.reply) else { continue };
        if cause.is_start_failure() {
            return cause.into();
        }
        exchange.sent = exchange.sent.or(case.arguments);
        let smallest = &tool.plan.cases[0];
        let control =
            driver.call(tool, Arguments::Planned(smallest.arguments.as_deref()), &Label::Control);
        let cause = match control {
            Ok(control) if is_crash(&control.reply) => {
                Doubt::ValidCallFails { test: smallest.name.clone() }.into()
            }
            _ => cause,
        };
        return Outcome::new(cause, Evidence::of(&exchange));
    }
    Cause::Proven.into()
}

/// A crash has to come twice to count.
fn send(driver: &mut Driver, tool: &Tool, case: &Case) -> Result<Exchange, Box<StepError>> {
    let arguments = Arguments::Planned(case.arguments.as_deref());
    let exchange = driver.call(tool, arguments, &Label::None)?;
    if is_crash(&exchange.reply) && !has_timed_out(&exchange.reply) {
        return driver.call(tool, arguments, &Label::None);
    }
    Ok(exchange)
}

/// `None` for any orderly answer.
fn cause_of(reply: &Reply) -> Option<Cause> {
    match reply {
        _ if has_timed_out(reply) => Some(Doubt::SlowOnExtreme.into()),
        Reply::Transient(error) => Some(Doubt::Transient(error.clone()).into()),
        Reply::Missing(failed) if failed.is_start_failure() || is_crash(reply) => {
            Some(Cause::NoReply(failed.clone()))
        }
        Reply::Panicked(_, panic) => Some(Crash::Panic(panic.clone()).into()),
        _ => is_crash(reply).then(|| Crash::InReply.into()),
    }
}

fn has_timed_out(reply: &Reply) -> bool {
    matches!(reply, Reply::Missing(failed) if failed.error.is_timeout() && !failed.is_start_failure())
}
