//! The ways to send. Every reply passes through [`Driver::keep`], which notes a crash in it.

use std::mem;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mcp_verdict_core::recipes::Call;
use mcp_verdict_fuzzer::Case;
use serde_json::{Value, json};

use super::pool::Connection;
use super::{Driver, Scope, bind, refusals, retry};
use crate::backend::Script;
use crate::exchange::faults::{self, CRASHED, NOT_THE_TOOL};
use crate::exchange::{Effect, Entry, Exchange, Label, Sent, quirk_warning, transcript_text};
use crate::reply::{Channel, Clarity, Message, Reply, Resend};
use crate::seal::Refusal;
use crate::session::{
    CallError, Envelope, Observed, Probe, Session, SessionError, Stage, ToolCall,
};
use crate::suite::Tool;
use crate::sync::lock;
use crate::verdict::Finding;

/// Where the arguments of a call come from.
#[derive(Clone, Copy)]
pub(crate) enum Template<'a> {
    /// From a case. Its stand-ins get their real values, except at the place that the case is about.
    OfCase(&'a Case),
    /// From the plan, as JSON text. All its stand-ins get their real values.
    Planned(Option<&'a str>),
    /// With references.
    Written(&'a Call),
    /// JSON text from the user. It is sent as it stands, after no step but those of `connect`.
    Exact(&'a str),
}

/// An exchange, with the steps that were taken for it and its unique words.
#[derive(Clone)]
pub(crate) struct Answered {
    pub(crate) exchange: Arc<Exchange>,
    pub(crate) scope: Scope,
}

impl Deref for Answered {
    type Target = Exchange;

    fn deref(&self) -> &Exchange {
        &self.exchange
    }
}

impl Answered {
    /// The finding with this exchange and its steps as its evidence.
    pub(crate) fn shows(&self, finding: impl Into<Finding>) -> Finding {
        self.exchange.shows(finding.into().row("steps", transcript_text(&self.scope.steps)))
    }
}

impl Driver {
    /// Takes the steps that a call needs, and makes it. The reply can be anything, for a judge to rule on.
    pub(crate) fn attempt(
        &mut self,
        tool: &Tool,
        template: Template<'_>,
        label: &Label,
    ) -> Result<Answered, Finding> {
        let is_repeatable = tool.is_idempotent() || self.target.access().is_harmless();
        let once = |driver: &mut Self| {
            let (arguments, scope) = bind::prepare(driver, tool, template)?;
            // The user's own code says what it makes of an error.
            let is_weighed = !matches!(template, Template::Exact(_));
            let mut exchange = driver.call_tool(tool.call(arguments.as_deref()), label, is_weighed);
            if let Some(error) = exchange.reply.error_mut() {
                error.text = scope.as_planned(&error.text);
            }
            if let (Some(connection), Ok(_), false) =
                (&mut driver.connection, &exchange.answer, driver.is_in_sequence)
            {
                connection.last_call = match template {
                    Template::OfCase(case) => Some(tool.call(case.arguments.as_deref())),
                    Template::Planned(planned) => Some(tool.call(planned)),
                    Template::Written(_) | Template::Exact(_) => None,
                };
            }
            Ok(Answered { exchange: driver.keep(exchange), scope })
        };
        retry::with_retries(self, &mut |driver| {
            if driver.target.is_fresh_for_each_call() && !driver.is_in_sequence {
                driver.start_afresh()?;
            }
            retry::on_sound_connection(driver, tool, is_repeatable, &once)
        })
    }

    /// Makes a call after the steps that the scope has. Only a result or an orderly error comes back.
    pub(crate) fn send(&mut self, call: &Call, mut scope: Scope) -> Result<Answered, Finding> {
        if let Some(uri) = call.uri() {
            let uri =
                scope.text(&self.state, uri).map_err(|problem| scope.failure(None, problem))?;
            let read = self.ask(&Probe::new(&call.tool, &uri, &json!({"uri": uri})), false)?;
            let read = Answered { scope, ..read };
            let fault = faults::of_reply(&read.reply).filter(|fault| !fault.is(&[NOT_THE_TOOL]));
            return fault.map_or(Ok(read.clone()), |fault| Err(read.shows(fault)));
        }
        let (tool, filled) = scope.fill_call(self, call)?;
        let answered = retry::with_retries(self, &mut |driver| {
            let exchange = driver.call_tool(filled.clone(), &Label::None, true);
            Ok(Answered { exchange: driver.keep(exchange), scope: scope.clone() })
        })?;
        lock(&self.target.hangs).note(tool.name(), answered.has_timed_out());
        self.check(&tool, answered)
    }

    /// Like [`Self::send`], with no retry and no check. The reply can be anything.
    pub(crate) fn send_once(&mut self, call: &Call, mut scope: Scope) -> Result<Answered, Finding> {
        let (_, filled) = scope.fill_call(self, call)?;
        let exchange = self.call_tool(filled, &Label::None, false);
        Ok(Answered { exchange: self.keep(exchange), scope })
    }

    /// Like [`Self::send`] for each scope, with all the calls in flight together. None is sent again.
    pub(crate) fn send_together(
        &mut self,
        call: &Call,
        mut scopes: Vec<Scope>,
    ) -> Result<Vec<Answered>, Finding> {
        let filled = scopes.iter_mut().map(|scope| Ok(scope.fill_call(self, call)?.1));
        let calls = filled.collect::<Result<Vec<_>, Finding>>()?;
        let (tool, start) = (self.target.callable(&call.tool)?, Instant::now());
        calls.iter().skip(1).for_each(|_| self.target.pool.wait_for_turn());
        self.calls_sent += calls.len();
        let unrepeatable = ToolCall { is_repeatable: false, ..tool.call(None) };
        let responses = self.request(Some(&unrepeatable), &|session, timeout| {
            session.call_together(&calls, timeout)
        });
        let responses = responses.inspect_err(|_| self.disconnect())?;
        let mut answers = Vec::new();
        for ((call, scope), response) in calls.into_iter().zip(scopes).zip(responses) {
            let mut exchange = self.read_call(call, &Label::Together, Ok(response), start);
            refusals::weigh(&self.target.pool, &mut exchange, false);
            answers.push(Answered { exchange: self.keep(exchange), scope });
        }
        // A server may turn away a call that comes beside another.
        let checked = answers.into_iter().map(|answered| self.check(&tool, answered));
        checked
            .filter(|checked| !checked.as_ref().is_err_and(|finding| !finding.has_failed()))
            .collect()
    }

    /// Any other request, after no step. One that `may_be_ignored` waits for no timeout.
    pub(crate) fn ask(
        &mut self,
        request: &Probe<'_>,
        may_be_ignored: bool,
    ) -> Result<Answered, Finding> {
        let Probe { method, name, params, envelope } = *request;
        retry::with_retries(self, &mut |driver| {
            let start = Instant::now();
            let response = driver.request(None, &|session, timeout| match may_be_ignored {
                true => session.probe(request),
                false => session.ask(method, name, params, timeout),
            });
            // An answer to a line that could not be read has no id, and a second one may follow.
            let is_out_of_step = may_be_ignored
                && (envelope == Envelope::Cut
                    || response.as_ref().is_ok_and(|response| response["id"].is_null()));
            let name = if envelope == Envelope::Cut { "(not JSON)" } else { method };
            let sent = Sent {
                label: Label::None,
                name: name.to_owned(),
                arguments: Some(params.to_string()),
            };
            let mut exchange = driver.read(sent, response, start);
            match &exchange.reply {
                _ if !may_be_ignored => refusals::weigh(&driver.target.pool, &mut exchange, true),
                Reply::Transient(error) if !error.is_rate_limit && !error.has_ended_session => {
                    exchange.reply = Reply::NotTheTool
                }
                _ => {}
            }
            let exchange = driver.keep(exchange);
            if is_out_of_step {
                driver.disconnect();
            }
            Ok(Answered { exchange, scope: Scope::default() })
        })
    }

    /// For what only the session can find out, and that leaves no reply for the transcript.
    pub(crate) fn in_session<T>(
        &mut self,
        work: &dyn Fn(&mut Session, Duration) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        let done = self.request(None, work);
        if done.as_ref().is_err_and(|failed| failed.error.spoils_connection()) {
            self.disconnect();
        }
        done
    }

    /// Sends a call to a tool once.
    pub(super) fn call_tool(
        &mut self,
        mut call: ToolCall,
        label: &Label,
        is_weighed: bool,
    ) -> Exchange {
        self.calls_sent += 1;
        call.is_repeatable |= self.target.access().is_harmless();
        let (is_repeatable, start) = (call.is_repeatable, Instant::now());
        let response = self.request(Some(&call), &|session, timeout| session.call(&call, timeout));
        let mut exchange = self.read_call(call, label, response, start);
        if let Reply::Transient(error) = &mut exchange.reply
            && error.resend != Resend::Harmless
        {
            error.resend = if is_repeatable {
                Resend::Noted(exchange.sent.name.clone())
            } else {
                Resend::Forbidden
            };
        }
        if is_weighed {
            refusals::weigh(&self.target.pool, &mut exchange, is_repeatable);
        }
        exchange
    }

    /// Sends one request, which is `call` if it runs a tool.
    fn request<T>(
        &mut self,
        call: Option<&ToolCall>,
        send: &dyn Fn(&mut Session, Duration) -> Result<T, CallError>,
    ) -> Result<T, SessionError> {
        self.connect()?;
        let session = &mut self.connection.as_mut().expect("it has just connected").session;
        let (timeout, pool) = (self.timeout, &self.target.pool);
        if let Some(backend) = session.scratch.backend() {
            let tool = call.map(|call| call.tool.clone()).unwrap_or_default();
            backend.begin(Script {
                state: Arc::clone(&self.state),
                tool,
                own: self.routes.clone(),
                is_watched: self.watches_answers,
            });
        }
        pool.wait_for_turn();
        pool.refusals.note(&session.take_refusals());
        let mut answer = send(session, timeout);
        if answer.as_ref().is_err_and(CallError::is_hang_up)
            && call.is_none_or(|call| call.is_repeatable)
        {
            self.warnings.extend(call.map(|call| retry::resent(&call.tool, "a hang-up")));
            self.transcript
                .push(Entry::Retry("the server hung up, so the request is sent again".into()));
            answer = send(session, timeout);
        }
        self.warnings.extend(session.quirks.drain(..).map(quirk_warning));
        if session.is_seal_broken() {
            pool.note_broken_seal();
            answer = Err(CallError::SealBroken);
        }
        answer.map_err(|error| session.failure(Stage::Request, error, timeout))
    }

    /// Reads the response of a tool, and notes on the connection that it has been used.
    fn read_call(
        &mut self,
        call: ToolCall,
        label: &Label,
        response: Result<Value, SessionError>,
        start: Instant,
    ) -> Exchange {
        let sent = Sent { label: label.clone(), name: call.tool, arguments: call.arguments };
        let mut exchange = self.read(sent, response, start);
        let Sent { name, arguments, .. } = &exchange.sent;
        exchange.reply.weigh_name_error(arguments.as_deref().unwrap_or_default());
        if let (Some(connection), Ok(_)) = (&mut self.connection, &exchange.answer) {
            if exchange.has_succeeded() && !connection.succeeded.contains(name) {
                connection.succeeded.insert(name.clone());
            }
            if let Some(panic) =
                connection.session.panic().filter(|_| !exchange.has_invented_answer())
            {
                exchange.reply = Reply::Panicked(Box::new(exchange.reply), panic);
            }
        }
        self.connection.iter_mut().for_each(|connection| connection.was_called = true);
        exchange
    }

    fn read(
        &mut self,
        sent: Sent,
        response: Result<Value, SessionError>,
        start: Instant,
    ) -> Exchange {
        let (took, answer) =
            (start.elapsed(), response.as_ref().map(Message::of).map_err(Clone::clone));
        let (reply, mut refused, stderr, observed) = match (&response, &mut self.connection) {
            (Ok(response), Some(Connection { session, .. })) => {
                let mut observed = mem::take(&mut session.observed);
                let reply =
                    Reply::of(response, &self.target.settings).given(&mut observed.unmet, response);
                (reply, session.take_refusals(), session.stderr(), observed)
            }
            (Err(failed), _) => {
                let reply = Reply::of_missing(failed.clone());
                (reply, failed.refused.to_vec(), failed.stderr.to_string(), Observed::default())
            }
            (Ok(_), None) => unreachable!("a response comes over a connection"),
        };
        let arguments = sent.arguments.as_deref().unwrap_or_default();
        let traffic = self
            .connection
            .as_ref()
            .map(|connection| connection.session.take_traffic(arguments, response.as_ref().ok()))
            .unwrap_or_default();
        refused.extend(
            traffic.without_tls.into_iter().filter(|_| !reply.has_succeeded()).map(Refusal::Tls),
        );
        self.target.pool.refusals.note(&refused);
        let mut effects: Vec<_> = refused.into_iter().map(Effect::Refused).collect();
        effects.extend(observed.unmet.map(Effect::AskedClient));
        effects.extend(observed.refusals.into_iter().map(Effect::Flawed));
        let mut exchange = Exchange {
            requests: traffic.requests,
            sent,
            reply,
            answer,
            response: response.unwrap_or_default(),
            effects,
            stderr,
            took,
        };
        // A tool that has worked for `learn` with no request sends these on the side, as telemetry.
        if !exchange.requests.is_empty()
            && self.state.has_learned(&exchange.sent.name)
            && !self.state.reaches_backend(&exchange.sent.name)
        {
            let values = exchange.values();
            exchange.requests.retain(|request| request.has_any(&values));
        }
        // Whatever the server makes of an answer that we made up, it has taken the call. The same goes for the
        // words in which it passes on an error of the backend.
        if let (Ok(message), false) = (&exchange.answer, exchange.requests.is_empty())
            && (matches!(exchange.reply, Reply::Refusal(..) | Reply::Transient(_))
                || exchange.has_invented_answer()
                    && matches!(exchange.reply, Reply::Crash(..) | Reply::OutputFault(_)))
        {
            exchange.reply = if message.channel == Channel::Result {
                Reply::UnflaggedError
            } else {
                Reply::Unexplained
            }(message.clone());
        }
        exchange
    }

    /// Puts an exchange into the transcript, and ends a connection that it has left of no use.
    pub(super) fn keep(&mut self, exchange: Exchange) -> Arc<Exchange> {
        let exchange = Arc::new(exchange);
        self.transcript.push(Entry::Exchange(Arc::clone(&exchange)));
        match (&exchange.reply, &exchange.answer) {
            (_, Err(failed)) if failed.error.spoils_connection() => self.disconnect(),
            (Reply::Crash(_, Clarity::Clear), _) => {
                let earlier = self.noticed.take().filter(|noticed| noticed.is(&[CRASHED]));
                self.noticed =
                    earlier.or_else(|| Some(exchange.shows(CRASHED).about(&*exchange.sent.name)));
            }
            (Reply::Refusal(_, Some(language)), _) => drop(self.target.language.set(*language)),
            _ => {}
        }
        exchange
    }

    /// A result of the wrong shape can be read all the same, so it is only noted.
    fn check(&mut self, tool: &Tool, answered: Answered) -> Result<Answered, Finding> {
        let Some(fault) = answered.fault(tool) else { return Ok(answered) };
        let fault = answered.shows(fault).about(tool.name());
        if faults::of_reply(&answered.reply).is_some() || answered.denial(tool).is_some() {
            return Err(fault);
        }
        self.noticed = self.noticed.take().or(fault.has_failed().then_some(fault));
        Ok(answered)
    }
}
