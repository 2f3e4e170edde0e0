//! Finding the call after which a server breaks down, though it had replied to that call.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::{Driver, Template, bind};
use crate::exchange::Label;
use crate::session::{Session, SessionError, ToolCall};
use crate::verdict::{Finding, failure, warning};
use crate::words::no_reply;

/// How long a server is given to break down after the suspect call.
const WATCH_TIME: Duration = Duration::from_millis(250);

/// A server that exited, hung or wrote nonsense between two calls.
#[derive(Clone)]
pub(crate) struct Breakdown {
    /// The planned call after which it does so again, if one was found.
    pub(crate) culprit: Option<ToolCall>,
    error: SessionError,
}

impl Breakdown {
    /// For the test whose call is the culprit.
    pub(crate) fn failure(&self) -> Finding {
        let then = no_reply(&self.error);
        let mut finding = failure(
            "breaks-after-reply",
            format!("the server replies, and then breaks down. For the next request, {then}"),
            "Look at what the tool leaves running after it has replied.",
        );
        finding.group = Some(then);
        finding.stderr = self.error.stderr.to_string();
        finding
    }

    /// Whether the process has ended by itself, and no call makes it do so again.
    pub(crate) fn is_chance_exit(&self) -> bool {
        self.culprit.is_none() && self.error.has_exited()
    }

    pub(crate) fn warning(&self) -> Finding {
        let headline = format!("once, and for no test's own call, {}", no_reply(&self.error));
        warning("unrepeatable-breakdown", headline, "")
            .about(self.culprit.as_ref().map(|call| &*call.tool))
    }
}

/// Checks that the server is still in order after the last call, for when no other call will show it.
pub(crate) fn check_last_call(driver: &mut Driver) {
    if let Some(last) =
        driver.connection.as_mut().and_then(|connection| connection.last_call.take())
        && let Err(failed) = driver.in_session(&Session::check_alive)
        && failed.is_breakdown()
    {
        investigate(driver, last, failed);
    }
}

/// Makes the suspect call on a connection of its own, and watches what follows.
pub(super) fn investigate(driver: &mut Driver, suspect: ToolCall, error: SessionError) {
    driver.disconnect();
    let target = Arc::clone(&driver.target);
    let tool = target.suite.tool(&suspect.tool).expect("it has been called");
    let prepared = bind::prepare(driver, tool, Template::Planned(suspect.arguments.as_deref()));
    let repeated = prepared.ok().and_then(|(arguments, _)| {
        let exchange = driver.call_tool(tool.call(arguments.as_deref()), &Label::Suspect, true);
        driver.keep(exchange).answer.clone().err().or_else(|| {
            thread::sleep(WATCH_TIME);
            driver.in_session(&Session::check_alive).err()
        })
    });
    driver.disconnect();
    driver.breakdowns.push(match repeated.filter(SessionError::is_breakdown) {
        Some(error) => Breakdown { culprit: Some(suspect), error },
        None => Breakdown { culprit: None, error },
    });
}
