//! What the tests of the server as a whole need: its handshake, requests that it may never answer, and its end.

use super::{Driver, Exchange, Label, StepError, Unsent};
use crate::reply::Reply;
use crate::session::{CallError, Envelope, Greeting, Probe, Session, SessionError};

impl Driver {
    pub(crate) fn greeting(&mut self) -> Result<Greeting, SessionError> {
        Ok(self.connect()?.session.greeting.clone())
    }

    /// Ends the connection, and makes one as a client of this older version does.
    pub(crate) fn connect_as(&mut self, version: &'static str) -> Result<Greeting, SessionError> {
        self.check_last_call();
        self.disconnect();
        self.connection = Some(self.target.pool.take_as(version)?);
        self.greeting()
    }

    /// Sends a request that the server may never answer. Only a rate limit has it sent again.
    pub(crate) fn probe(&mut self, probe: &Probe<'_>) -> Result<Exchange, Box<StepError>> {
        let mut attempt = |driver: &mut Self| {
            let response = driver.request(None, &|session, _| session.probe(probe));
            // An answer to a line that could not be read has no id, and a second one may follow.
            let is_out_of_step = probe.envelope == Envelope::Cut
                || response.as_ref().is_ok_and(|response| response["id"].is_null());
            let name = if probe.envelope == Envelope::Cut { "(not JSON)" } else { probe.method };
            let mut exchange =
                driver.record(&Label::None, name, Some(probe.params.to_string()), response);
            if is_out_of_step {
                driver.disconnect();
            }
            if matches!(&exchange.reply, Reply::Transient(error) if !error.is_rate_limit && !error.has_ended_session)
            {
                exchange.reply = Reply::NotTheTool;
            }
            Ok(exchange)
        };
        self.with_retries(&mut attempt).or_else(Unsent::into_exchange)
    }

    /// For what only the session can find out, and that leaves no reply for the transcript.
    pub(crate) fn in_session<T>(
        &mut self,
        work: &dyn Fn(&mut Session) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        self.request(None, &|session, _| work(session))
            .inspect_err(|failed| self.disconnect_after(failed))
    }
}
