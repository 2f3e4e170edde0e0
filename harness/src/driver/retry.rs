//! The one place that decides whether a request is sent again. [`Retry`] lists the reasons.
//!
//! A call that the server may have run is sent again only if that does no harm, and never in silence.

use std::thread;
use std::time::Duration;

use mcp_verdict_fuzzer::Tools;

use super::backoff::Waited;
use super::{Anomaly, Driver, Entry, Exchange, Unsent};
use crate::reply::{Reply, Resend, Transient};
use crate::session::{Call, CallError, Session, SessionError, Stage};

/// How often one request gets a new session at once, because the last has ended.
const MOST_RENEWALS: usize = 2;

/// Why a request is sent again.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Retry {
    /// The server closed a kept-alive HTTP connection. The request alone is sent again, in the same session.
    HungUp,
    /// The HTTP session has ended. The steps are taken again in a new one.
    SessionEnded,
    /// A used connection is broken, which an earlier call may have caused. A new one gets the call.
    BrokenConnection,
    /// A rate limit or an outage may be over after this wait.
    Transient(Duration),
}

/// A request with its steps, made once.
pub(super) type Attempt = Result<Exchange, Unsent>;

/// What has been tried for one request.
#[derive(Default)]
struct Tried {
    renewals: usize,
    waited: Waited,
}

impl Driver {
    /// Repeats `attempt` until its reply is about the request itself, or no retry is left.
    pub(super) fn with_retries(
        &mut self,
        attempt: &mut dyn FnMut(&mut Self) -> Attempt,
    ) -> Attempt {
        if let Some(error) = self.target.backoff.ban() {
            return Err(Unsent::Transient(error));
        }
        let (mut tried, mut refused) = (Tried::default(), None);
        loop {
            let last = attempt(self);
            let Some(error) = transient_error(&last) else {
                let is_success =
                    last.as_ref().is_ok_and(|sent| matches!(sent.reply, Reply::Success));
                self.target.backoff.note_reply(is_success);
                return refused.filter(|first| !is_explained_by(first, &last)).unwrap_or(last);
            };
            let Some(retry) = self.retry_for(error, &mut tried) else { return last };
            if let Resend::Noted(tool) = &error.resend {
                self.anomalies
                    .push(Anomaly::Resent { tool: tool.clone(), after: error.sign.clone() });
            }
            if let Retry::Transient(wait) = retry {
                thread::sleep(wait);
            }
            self.transcript.push(Entry::Retry(retry));
            refused = (!error.refused.is_empty()).then_some(last);
        }
    }

    fn retry_for(&self, error: &Transient, tried: &mut Tried) -> Option<Retry> {
        if error.resend == Resend::Forbidden || error.has_ended_session && self.is_in_sequence {
            return None;
        }
        if error.has_ended_session && tried.renewals < MOST_RENEWALS {
            tried.renewals += 1;
            return Some(Retry::SessionEnded);
        }
        self.target.backoff.next_wait(error, &mut tried.waited).map(Retry::Transient)
    }

    /// Makes `attempt`, and again on a new connection if the call before it may have broken this one.
    pub(super) fn on_sound_connection(
        &mut self,
        is_repeatable: bool,
        attempt: &dyn Fn(&mut Self) -> Attempt,
    ) -> Attempt {
        let suspect = self.take_last_call();
        let first = attempt(self);
        let (Some(suspect), Some(failure)) = (suspect, missing_reply(&first)) else { return first };
        if !failure.is_breakdown() || failure.error.is_hang_up() && !is_repeatable {
            return first;
        }
        self.transcript.push(Entry::Retry(Retry::BrokenConnection));
        let second = attempt(self);
        match missing_reply(&second) {
            // The server does not even start now, so the first failure says more.
            Some(later) if later.stage != Stage::Request => return first,
            None if transient_error(&second).is_none() => {
                self.investigate(suspect, failure.clone())
            }
            _ => {}
        }
        second
    }

    pub(super) fn take_last_call(&mut self) -> Option<Call> {
        self.connection.as_mut()?.last_call.take()
    }

    /// Every page of `tools/list`.
    pub(crate) fn list_tools(&mut self) -> Result<Tools, SessionError> {
        let mut renewals = 0;
        loop {
            let listed = self
                .request(None, &Session::list_tools)
                .inspect_err(|failed| self.disconnect_after(failed));
            match listed {
                Err(failed)
                    if failed.error == CallError::SessionEnded && renewals < MOST_RENEWALS =>
                {
                    renewals += 1
                }
                other => return other,
            }
        }
    }

    /// Sends one request, which is `call` if it runs a tool. After a failure, the caller records it and then
    /// calls [`Self::disconnect_after`].
    pub(super) fn request<T>(
        &mut self,
        call: Option<&Call>,
        send: &dyn Fn(&mut Session, Duration) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        self.connect()?;
        let session = &mut self.connection.as_mut().expect("it has just connected").session;
        let timeout = self.target.settings.timeout;
        let pool = &self.target.pool;
        pool.wait_for_turn();
        pool.refusals.note(&session.take_refusals());
        let mut answer = send(session, timeout);
        if answer.as_ref().is_err_and(CallError::is_hang_up)
            && call.is_none_or(|call| call.is_repeatable)
        {
            let resent = |call: &Call| Anomaly::Resent {
                tool: call.tool.clone(),
                after: "a hang-up".to_owned(),
            };
            self.anomalies.extend(call.map(resent));
            self.transcript.push(Entry::Retry(Retry::HungUp));
            answer = send(session, timeout);
        }
        self.anomalies.extend(session.quirks.drain(..).map(Anomaly::Quirk));
        if session.is_seal_broken() {
            pool.note_broken_seal();
            answer = Err(CallError::SealBroken);
        }
        answer.map_err(|error| session.failure(Stage::Request, error, timeout))
    }

    /// Ends the connection if this failure has left it of no use.
    pub(super) fn disconnect_after(&mut self, failed: &SessionError) {
        if failed.error.spoils_connection() {
            self.disconnect();
        }
    }
}

fn transient_error(attempt: &Attempt) -> Option<&Transient> {
    match attempt {
        Ok(Exchange { reply: Reply::Transient(error), .. }) | Err(Unsent::Transient(error)) => {
            Some(error)
        }
        _ => None,
    }
}

/// Whether a second try, with no refusal, shows that the seal was not why the `first` failed. Another error does
/// not: the first try may have done half of its work, so that the name is now taken.
fn is_explained_by(first: &Attempt, second: &Attempt) -> bool {
    let words = |exchange: &Exchange| match exchange.answer()? {
        Ok(message) => Some(
            exchange
                .scope
                .as_ref()
                .map_or(message.text.clone(), |scope| scope.as_planned(&message.text)),
        ),
        Err(_) => None,
    };
    match (first, second) {
        (Ok(first), Ok(second)) => second.reply.has_succeeded() || words(first) == words(second),
        (_, second) => second.is_ok(),
    }
}

pub(super) fn has_timed_out(attempt: &Attempt) -> bool {
    match attempt {
        Ok(exchange) => exchange.has_timed_out(),
        _ => missing_reply(attempt).is_some_and(|failed| failed.error.is_timeout()),
    }
}

/// Why the request, or one of its steps, got no reply.
fn missing_reply(attempt: &Attempt) -> Option<&SessionError> {
    match attempt {
        Ok(Exchange { reply: Reply::Missing(failed), .. }) | Err(Unsent::NoConnection(failed)) => {
            Some(failed)
        }
        Err(Unsent::Step(error)) => error.answer()?.as_ref().err(),
        _ => None,
    }
}
