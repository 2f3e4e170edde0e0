//! Calls that a user has put in order: the test `tests::NAME`, and the steps that a `Client` takes.

use std::sync::Arc;

use mcp_verdict_core::recipes::Action;

use crate::driver::{Driver, Exchange, Scope, StepProblem, Unsent};
use crate::judge::result;
use crate::outcome::{BehaviourFault, Cause, Evidence, Outcome};
use crate::suite::Tool;

pub(crate) fn check(driver: &mut Driver, steps: &[String]) -> Outcome {
    let mut scope = match driver.begin_sequence() {
        Ok(scope) => scope,
        Err(unsent) => return unsent.into(),
    };
    let taken = steps.iter().try_for_each(|step| take_step(driver, step, &mut scope));
    // No later test is to meet what these steps have done.
    driver.disconnect();
    taken.err().map_or_else(|| Cause::Proven.into(), |outcome| *outcome)
}

/// Takes a step, after those that it builds on and that the sequence has not taken yet.
pub(crate) fn take_step(
    driver: &mut Driver,
    name: &str,
    scope: &mut Scope,
) -> Result<(), Box<Outcome>> {
    let target = Arc::clone(driver.target());
    for step in driver.steps_due(name, scope) {
        let Some(exchange) = driver.start_step(&step, scope).map_err(failure)? else { continue };
        if let Some(Action::Call { tool, .. }) = target.state.step(&step).map(|step| &step.action)
            && let Some(tool) = target.suite.tool(tool)
        {
            check_reply(tool, &exchange, scope)?;
        }
        driver.finish_step(&step, &exchange, scope).map_err(failure)?;
    }
    Ok(())
}

/// Gives a reply the checks that a case's reply gets.
pub(crate) fn check_reply(
    tool: &Tool,
    exchange: &Exchange,
    scope: &Scope,
) -> Result<(), Box<Outcome>> {
    let Some(cause) = result::not_an_answer(tool, exchange) else {
        return Ok(());
    };
    let mut evidence = Evidence::of(exchange);
    if let Some(evidence) = &mut evidence {
        if exchange.scope.is_none() {
            evidence.steps.clone_from(&scope.steps);
        }
        evidence.sent =
            Some(format!("{} {}", tool.name(), exchange.sent.as_deref().unwrap_or("{}")));
    }
    Err(Box::new(Outcome::new(cause, evidence)))
}

/// Before a case, a step that gets the wrong reply proves nothing. Here it is the very thing under test.
fn failure(unsent: Unsent) -> Box<Outcome> {
    Box::new(match unsent {
        Unsent::Step(error) if matches!(error.problem, StepProblem::Failed { .. }) => {
            BehaviourFault::UnexpectedReply(error).into()
        }
        other => other.into(),
    })
}
