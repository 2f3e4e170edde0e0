//! Making a valid call of the plan, and remembering what it shows about the tool.

use std::sync::Arc;

use mcp_verdict_core::json::{self, compact};

use crate::driver::{Answered, Driver, STEP, Template};
use crate::exchange::{Exchange, Label};
use crate::judge::grade;
use crate::learn::{answers_as_if_never_made, reads};
use crate::meaning::json::Arguments;
use crate::reply::Reply;
use crate::suite::Tool;
use crate::verdict::{Finding, Grade};

pub(crate) fn send(
    driver: &mut Driver,
    tool: &Tool,
    template: Template<'_>,
    label: &Label,
) -> Result<Answered, Finding> {
    let (planned, is_control) = match template {
        // A case that keeps its stand-in has the text of its own control, and yet is another call.
        Template::OfCase(case) => (
            case.arguments.as_deref(),
            tool.plan.bound.iter().all(|binding| !binding.except.contains(&case.name)),
        ),
        Template::Planned(planned) => (planned, true),
        Template::Written(_) | Template::Exact(_) => (None, false),
    };
    let (made, target) = (driver.attempt(tool, template, label), Arc::clone(&driver.target));
    let (Some(planned), Some(reply)) = (planned, reply_of(&made)) else { return made };
    let is_settled =
        target.valid_calls.of(tool, |calls| calls.best == Grade::Worked || calls.is_idle);
    let graded = made.as_ref().ok().filter(|answered| answered.has_succeeded() && !is_settled);
    let grade = graded.map_or(Grade::Failed, |answered| grade::of_exchange(tool, answered));
    let is_idle = graded
        .is_some_and(|answered| grade == Grade::Worked && is_idle(driver, tool, planned, answered));
    target.valid_calls.of(tool, |calls| {
        calls.is_idle |= is_idle;
        calls.best = calls.best.max(if is_idle { Grade::DidNothing } else { grade });
        calls.first_error = calls.first_error.take().or_else(|| Some(reply.error()?.text.clone()));
        if is_control {
            calls.replies.insert(
                planned.to_owned(),
                made.as_ref().map_or_else(|_| reply.clone(), |answered| as_control(answered)),
            );
            if calls.working_call.is_none() && matches!(reply, Reply::Success) {
                calls.working_call = Some(planned.to_owned());
            }
        }
    });
    made
}

/// A valid call that has led to a request was taken, whatever came of the answer.
pub(super) fn as_control(exchange: &Exchange) -> Reply {
    let error = exchange.reply.error().filter(|_| exchange.has_invented_answer());
    error.map_or_else(|| exchange.reply.clone(), |error| Reply::BusinessError(error.clone()))
}

/// What the call got, or else the outage or the failed start that kept it from being sent.
pub(super) fn reply_of(made: &Result<Answered, Finding>) -> Option<&Reply> {
    match made {
        Ok(answered) => Some(&answered.reply),
        Err(finding) => finding.reply.as_ref().filter(|_| !finding.is(&[STEP])),
    }
}

/// Whether a success is the answer to an id that was never made. `learn` has found that out for its own calls.
fn is_idle(driver: &mut Driver, tool: &Tool, planned: &str, answered: &Answered) -> bool {
    if !answered.requests.is_empty() {
        return false;
    } else if driver.state.has_learned(tool.name()) {
        return driver.state.learned.tools[tool.name()].is_idle;
    }
    let (arguments, noticed) =
        (json::parse_object(planned).unwrap_or_default(), driver.noticed.take());
    let mut send = |other: Arguments| {
        driver.attempt(tool, Template::Planned(Some(&compact(&other.into()))), &Label::Control).ok()
    };
    // Only a reader can tell whether a write to a real record has done anything.
    let is_idle = (reads(tool) || tool.plan.bound.is_empty())
        && answers_as_if_never_made(tool, &arguments, answered, &mut send);
    driver.noticed = noticed;
    is_idle
}
