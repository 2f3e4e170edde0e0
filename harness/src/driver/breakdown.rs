//! Finding the call after which a server breaks down, though it had replied to that call.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::{Anomaly, Arguments, Driver, Label};
use crate::session::{Call, Session, SessionError};

/// How long a server is given to break down after the suspect call.
const WATCH_TIME: Duration = Duration::from_millis(250);

/// A server that exited, hung or wrote nonsense between two calls.
#[derive(Clone)]
pub(crate) struct Breakdown {
    /// The planned call after which it does so again, if one was found.
    pub(crate) culprit: Option<Call>,
    pub(crate) error: SessionError,
}

impl Driver {
    /// Checks that the server is still in order after the last call, for when no other call will show it.
    pub(crate) fn check_last_call(&mut self) {
        if let Some(last) = self.take_last_call()
            && let Err(failed) = self.check_alive()
            && failed.is_breakdown()
        {
            self.investigate(last, failed);
        }
    }

    /// Makes the suspect call on a connection of its own, and watches what follows.
    pub(super) fn investigate(&mut self, suspect: Call, error: SessionError) {
        self.disconnect();
        let target = Arc::clone(&self.target);
        let tool = target.suite.tool(&suspect.tool).expect("it has been called");
        let arguments = Arguments::Planned(suspect.arguments.as_deref());
        let repeated = match self
            .call_once(tool, arguments, &Label::Suspect)
            .ok()
            .and_then(|sent| sent.response)
        {
            Some(Ok(_)) => {
                thread::sleep(WATCH_TIME);
                self.check_alive().err()
            }
            other => other.and_then(Result::err),
        };
        self.disconnect();
        self.anomalies.push(Anomaly::Breakdown(
            match repeated.filter(SessionError::is_breakdown) {
                Some(error) => Breakdown { culprit: Some(suspect), error },
                None => Breakdown { culprit: None, error },
            },
        ));
    }

    fn check_alive(&mut self) -> Result<(), SessionError> {
        self.request(None, &Session::check_alive)
            .inspect_err(|failed| self.disconnect_after(failed))
    }
}
