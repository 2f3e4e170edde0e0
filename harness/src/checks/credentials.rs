//! Credentials that expire during a run. They would leave the rest of it inconclusive, and green.

use std::sync::Arc;

use super::ValidCalls;
use crate::driver::{Arguments, Driver, Label};
use crate::outcome::{BehaviourFault, Cause, Outcome, Status};
use crate::reply::Message;
use crate::session::{CallError, SessionError};
use crate::suite::Tool;

/// Not every tool needs the credentials, so several that have worked are tried.
const MOST_WITNESSES: usize = 3;

/// Fails an inconclusive test that was refused for its credentials, if what worked earlier now is too.
pub(crate) fn check(
    driver: &mut Driver,
    valid_calls: &ValidCalls,
    tool: &Tool,
    outcome: Outcome,
) -> Outcome {
    let answer = match &outcome.cause {
        cause if cause.status() != Status::Inconclusive => None,
        Cause::Step(error) => error.answer(),
        _ => outcome.evidence.as_ref().map(|evidence| &evidence.answer),
    };
    let has_expired = match answer {
        Some(answer @ Ok(_)) if is_refusal(answer) => {
            refuses_a_working_call(driver, valid_calls, tool)
        }
        Some(answer) if is_refusal(answer) => {
            driver.list_tools().is_err_and(|failed| is_refusal(&Err(failed)))
        }
        _ => false,
    };
    if has_expired {
        Outcome { cause: BehaviourFault::CredentialsExpired.into(), ..outcome }
    } else {
        outcome
    }
}

fn is_refusal(answer: &Result<Message, SessionError>) -> bool {
    match answer {
        Ok(message) => message.is_about_credentials(),
        Err(failed) => matches!(failed.error, CallError::Unauthorized(_)),
    }
}

/// The tool itself is asked first, and then those whose tests came last before it.
fn refuses_a_working_call(driver: &mut Driver, valid_calls: &ValidCalls, tool: &Tool) -> bool {
    let target = Arc::clone(driver.target());
    let earlier = target.suite.tools.iter().rev().skip_while(|other| other.name() != tool.name());
    let witnesses = earlier.filter_map(|other| Some((other, valid_calls.working_call(other)?)));
    witnesses.take(MOST_WITNESSES).any(|(witness, arguments)| {
        match driver.call(witness, Arguments::Planned(Some(&arguments)), &Label::Control) {
            Ok(exchange) => exchange.reply.error().is_some_and(Message::is_about_credentials),
            Err(error) => error.answer().is_some_and(is_refusal),
        }
    })
}
