//! The one place that decides whether a request is sent again.
//!
//! A call that the server may have run is sent again only if that does no harm, and never in silence.

use std::thread;

use super::backoff::Waited;
use super::{Answered, Driver, Scope, breakdown};
use crate::exchange::Entry;
use crate::reply::{Reply, Resend};
use crate::session::{SessionError, Stage};
use crate::suite::Tool;
use crate::sync::lock;
use crate::verdict::{Finding, warning};
use crate::words::server_text;

/// How often one request gets a new session at once, because the last has ended.
const MOST_RENEWALS: usize = 2;

/// What an attempt gives: an answer, or only the steps for one.
pub(super) trait Attempted {
    fn answered(&self) -> Option<&Answered>;
}

impl Attempted for Answered {
    fn answered(&self) -> Option<&Answered> {
        Some(self)
    }
}

impl Attempted for Scope {
    fn answered(&self) -> Option<&Answered> {
        None
    }
}

fn reply_of(attempt: &Result<impl Attempted, Finding>) -> Option<&Reply> {
    match attempt {
        Ok(attempted) => Some(&attempted.answered()?.reply),
        Err(finding) => finding.reply.as_ref(),
    }
}

/// Repeats `attempt` until its reply is about the request itself, or no retry is left.
pub(super) fn with_retries<T: Attempted>(
    driver: &mut Driver,
    attempt: &mut dyn FnMut(&mut Driver) -> Result<T, Finding>,
) -> Result<T, Finding> {
    if let Some(error) = driver.target.backoff.ban() {
        return Err(error.into());
    }
    let (mut renewals, mut waited, mut refused) = (0, Waited::default(), None);
    loop {
        let last = attempt(driver);
        let Some(Reply::Transient(error)) = reply_of(&last) else {
            driver
                .target
                .backoff
                .note_reply(last.is_ok() && matches!(reply_of(&last), Some(Reply::Success)));
            return refused.filter(|first| !is_explained_by(first, &last)).unwrap_or(last);
        };
        if error.resend == Resend::Forbidden || error.has_ended_session && driver.is_in_sequence {
            return last;
        }
        let why = if error.has_ended_session && renewals < MOST_RENEWALS {
            renewals += 1;
            "the session has ended, so a new one gets the call".into()
        } else {
            let Some(wait) = driver.target.backoff.next_wait(error, &mut waited) else {
                return last;
            };
            thread::sleep(wait);
            format!("tried again after {} ms", wait.as_millis()).into()
        };
        if let Resend::Noted(tool) = &error.resend {
            driver.warnings.push(resent(tool, &error.sign));
        }
        driver.transcript.push(Entry::Retry(why));
        refused = (!error.refused.is_empty()).then_some(last);
    }
}

pub(super) fn resent(tool: &str, after: &str) -> Finding {
    let headline = format!(
        "sent a call again that the server may have run already, after {}",
        server_text(after, 100)
    );
    warning("resent-call", headline, "").about(tool).grouped_by("")
}

/// Whether a second try, with no refusal, shows that the seal was not why the `first` failed. Another error does
/// not: the first try may have done half of its work, so that the name is now taken.
fn is_explained_by<T: Attempted>(first: &Result<T, Finding>, second: &Result<T, Finding>) -> bool {
    let words = |call: &Answered| Some(call.scope.as_planned(&call.answer.as_ref().ok()?.text));
    match [first, second].map(|attempt| attempt.as_ref().ok()?.answered()) {
        [Some(first), Some(second)] => {
            second.reply.has_succeeded() || words(first) == words(second)
        }
        _ => second.is_ok(),
    }
}

/// Makes `attempt`, and again on a new connection if the call before it may have broken this one.
pub(super) fn on_sound_connection(
    driver: &mut Driver,
    tool: &Tool,
    is_repeatable: bool,
    attempt: &dyn Fn(&mut Driver) -> Result<Answered, Finding>,
) -> Result<Answered, Finding> {
    let counted = |driver: &mut Driver| {
        let made = attempt(driver);
        let has_timed_out =
            matches!(reply_of(&made), Some(Reply::Missing(failed)) if failed.error.is_timeout());
        if has_timed_out || made.is_ok() {
            lock(&driver.target.hangs).note(tool.name(), has_timed_out);
        }
        made
    };
    let suspect = driver.connection.as_mut().and_then(|connection| connection.last_call.take());
    let first = counted(driver);
    let (Some(suspect), Some(Reply::Missing(failure))) = (suspect, reply_of(&first)) else {
        return first;
    };
    let has_met_backend = first.as_ref().is_ok_and(|answered| !answered.requests.is_empty());
    if has_met_backend || !failure.is_breakdown() || failure.error.is_hang_up() && !is_repeatable {
        return first;
    }
    let why = "an earlier call may have broken the server, so a new connection gets the call";
    driver.transcript.push(Entry::Retry(why.into()));
    let second = counted(driver);
    match reply_of(&second) {
        // The server does not even start now, so the first failure says more.
        Some(Reply::Missing(later)) if later.stage != Stage::Request => return first,
        Some(Reply::Missing(_) | Reply::Transient(_)) => {}
        _ => breakdown::investigate(driver, suspect, SessionError::clone(failure)),
    }
    second
}
