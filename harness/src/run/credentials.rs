//! Credentials that expire during a run. They would leave the rest of it inconclusive, and green.

use std::sync::Arc;

use crate::driver::{Driver, Template, list_tools};
use crate::exchange::Label;
use crate::reply::Message;
use crate::session::CallError;
use crate::suite::Tool;
use crate::verdict::{Finding, Level, failure};

/// Not every tool needs the credentials, so several that have worked are tried.
const MOST_WITNESSES: usize = 3;

/// Fails an inconclusive test that was refused for its credentials, if what worked earlier now is too.
pub(super) fn check(driver: &mut Driver, tool: &Tool, finding: Finding) -> Finding {
    let has_expired = finding.level == Level::Inconclusive
        && is_refusal(&finding)
        && match finding.message {
            Some(_) => refuses_a_working_call(driver, tool),
            None => list_tools(driver).is_err_and(|failed| is_refusal(&failed.into())),
        };
    if !has_expired {
        return finding;
    }
    let headline = "the credentials that worked earlier in this run are now refused";
    failure(
        "credentials-expired",
        headline,
        "Renew them, with a lifetime that covers the whole run.",
    )
    .in_place_of(&finding)
}

fn is_refusal(finding: &Finding) -> bool {
    finding.message.as_ref().is_some_and(Message::is_about_credentials)
        || finding
            .missing_reply()
            .is_some_and(|failed| matches!(failed.error, CallError::Unauthorized(_)))
}

fn refuses_a_working_call(driver: &mut Driver, tool: &Tool) -> bool {
    let target = Arc::clone(&driver.target);
    target.witnesses(tool).take(MOST_WITNESSES).any(|(witness, arguments)| {
        match driver.attempt(witness, Template::Planned(Some(&arguments)), &Label::Control) {
            Ok(answered) => answered.reply.error().is_some_and(Message::is_about_credentials),
            Err(finding) => is_refusal(&finding),
        }
    })
}
