//! Sending a call: its steps first, then its references filled in, and its reply read.

use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::Recipe;
use mcp_verdict_fuzzer::{Case, Kind};
use serde_json::{Map, Value};

use super::bind::BoundCall;
use super::retry::{Attempt, has_timed_out};
use super::substitute::without_outside_values;
use super::{Driver, Entry, Exchange, Label, Scope, StepError, StepProblem, Unsent};
use crate::reply::{Message, Reply, Resend};
use crate::session::{Call, SessionError};
use crate::suite::Tool;
use crate::sync::lock;

/// Where the arguments of a call come from.
#[derive(Clone, Copy)]
pub(crate) enum Arguments<'a> {
    /// From a case. Its stand-ins get their real values, except at the place that the case is about.
    OfCase(&'a Case),
    /// From the plan, as JSON text. All its stand-ins get their real values.
    Planned(Option<&'a str>),
    /// From `learn`, with references, and with the steps that they need.
    Written(&'a Map<String, Value>, &'a [String]),
    /// JSON text from the user. It is sent as it stands, after no step but those of `connect`.
    Exact(&'a str),
}

impl<'a> Arguments<'a> {
    fn planned(self) -> Option<Option<&'a str>> {
        match self {
            Self::OfCase(case) => Some(case.arguments.as_deref()),
            Self::Planned(arguments) => Some(arguments),
            Self::Written(..) | Self::Exact(_) => None,
        }
    }
}

impl Driver {
    /// Takes the steps that the call needs, and makes it. It fails if a step does.
    pub(crate) fn call(
        &mut self,
        tool: &Tool,
        arguments: Arguments<'_>,
        label: &Label,
    ) -> Result<Exchange, Box<StepError>> {
        let mut attempt = |driver: &mut Self| {
            if driver.is_fresh_for_each_call() && !driver.is_in_sequence {
                driver.start_afresh()?;
            }
            let is_repeatable = tool.is_idempotent() || driver.target.access().is_harmless();
            driver.on_sound_connection(is_repeatable, &|driver| {
                driver.call_once(tool, arguments, label)
            })
        };
        self.with_retries(&mut attempt).or_else(Unsent::into_exchange)
    }

    /// Sends a call that need not be for any tool, after no step at all.
    pub(crate) fn call_raw(&mut self, call: &Call) -> Result<Exchange, Box<StepError>> {
        let mut attempt = |driver: &mut Self| {
            let response = driver.request(None, &|session, timeout| session.call(call, timeout));
            Ok(driver.record(&Label::None, &call.tool, call.arguments.clone(), response))
        };
        self.with_retries(&mut attempt).or_else(Unsent::into_exchange)
    }

    /// Any other request. `name` is what it is about, if anything, which HTTP repeats in a header.
    pub(crate) fn ask(
        &mut self,
        method: &str,
        name: &str,
        params: &Value,
    ) -> Result<Exchange, Box<StepError>> {
        let mut attempt = |driver: &mut Self| {
            let response = driver
                .request(None, &|session, timeout| session.ask(method, name, params, timeout));
            let mut exchange =
                driver.record(&Label::None, method, Some(params.to_string()), response);
            driver.weigh_refusals(method, &mut exchange, true);
            Ok(exchange)
        };
        self.with_retries(&mut attempt).or_else(Unsent::into_exchange)
    }

    pub(super) fn call_once(
        &mut self,
        tool: &Tool,
        arguments: Arguments<'_>,
        label: &Label,
    ) -> Attempt {
        let attempt = self.prepare(tool, arguments).map(|(sent, scope)| {
            let planned = arguments.planned();
            let call = tool.call(sent.as_deref().or(planned.flatten()));
            // The user's own code says what it makes of an error.
            let mut exchange = match arguments {
                Arguments::Exact(_) => self.send_unweighed(call, label),
                _ => self.send(call, label),
            };
            if let (Some(planned), Some(Ok(_)), Some(connection)) =
                (planned, &exchange.response, &mut self.connection)
            {
                connection.last_call = (!self.is_in_sequence).then(|| tool.call(planned));
            }
            if let Some((scope, error)) = scope.as_ref().zip(exchange.reply.error_mut()) {
                error.text = scope.as_planned(&error.text);
            }
            Exchange { sent, scope, ..exchange }
        });
        let has_timed_out = has_timed_out(&attempt);
        if has_timed_out || attempt.is_ok() {
            lock(&self.target.hangs).note(tool.name(), has_timed_out);
        }
        attempt
    }

    /// Takes the steps. Gives the arguments if they are not the planned ones, and what the steps gave.
    fn prepare(
        &mut self,
        tool: &Tool,
        arguments: Arguments<'_>,
    ) -> Result<(Option<String>, Option<Box<Scope>>), Unsent> {
        let (sent, scope) = match arguments {
            Arguments::OfCase(case) if case.kind == Kind::Stringified => {
                return self.prepare_stringified(tool, case);
            }
            Arguments::OfCase(case) => {
                return self.prepare_planned(tool, case.arguments.as_deref(), Some(case));
            }
            Arguments::Planned(planned) => return self.prepare_planned(tool, planned, None),
            Arguments::Written(written, needs) => {
                let mut scope = self.take_steps(needs, &Recipe::texts_of(written))?;
                let filled = self.fill_written(tool, written, &mut scope);
                (filled.map_err(|problem| scope.failure(None, problem))?, Some(Box::new(scope)))
            }
            Arguments::Exact(text) => {
                self.take_connect_steps()?;
                (text.to_owned(), None)
            }
        };
        Ok((Some(sent), scope))
    }

    /// The values inside the text need their steps, so the valid call is prepared first.
    fn prepare_stringified(
        &mut self,
        tool: &Tool,
        case: &Case,
    ) -> Result<(Option<String>, Option<Box<Scope>>), Unsent> {
        let valid = &*tool.plan.controls[case.controls[0]];
        let (sent, scope) = self.prepare_planned(tool, Some(valid), None)?;
        let [planned, mut call] =
            [case.arguments.as_deref(), sent.as_deref().or(Some(valid))].map(|text| {
                serde_json::from_str::<Value>(text.unwrap_or_default()).unwrap_or_default()
            });
        for (name, value) in call.as_object_mut().into_iter().flatten() {
            if planned[name].is_string() && (value.is_array() || value.is_object()) {
                *value = compact(value).into();
            }
        }
        Ok((Some(compact(&call)), scope))
    }

    fn prepare_planned(
        &mut self,
        tool: &Tool,
        planned: Option<&str>,
        case: Option<&Case>,
    ) -> Result<(Option<String>, Option<Box<Scope>>), Unsent> {
        let state = Arc::clone(&self.state);
        let bound = planned.and_then(|planned| BoundCall::of(tool, planned, case));
        let needs = state.needs(tool.name());
        let mut scope =
            self.take_steps(needs, &bound.as_ref().map(BoundCall::templates).unwrap_or_default())?;
        let filled = bound.as_ref().map(|bound| bound.fill(&state, &mut scope)).transpose();
        let filled = filled.map_err(|problem| scope.failure(None, problem))?;
        let mut sent = filled.as_ref().map(compact);
        if !tool.outside_values().is_empty()
            && let Some(call) = filled.or_else(|| serde_json::from_str(planned?).ok())
        {
            let safer = without_outside_values(tool, &state, &call, case, &mut scope);
            sent = safer
                .map_err(|problem| scope.failure(None, problem))?
                .map(|call| compact(&call))
                .or(sent);
        }
        Ok((sent, Some(Box::new(scope))))
    }

    /// Arguments that `learn` has written or is trying, as they can be sent.
    pub(super) fn fill_written(
        &self,
        tool: &Tool,
        written: &Map<String, Value>,
        scope: &mut Scope,
    ) -> Result<String, StepProblem> {
        let call = scope.arguments(&self.state, tool, written)?;
        Ok(compact(&without_outside_values(tool, &self.state, &call, None, scope)?.unwrap_or(call)))
    }

    /// Sends a call to a tool once, and notes on the connection that it has been used.
    pub(super) fn send(&mut self, call: Call, label: &Label) -> Exchange {
        let is_repeatable = call.is_repeatable || self.target.access().is_harmless();
        let tool = call.tool.clone();
        let mut exchange = self.send_unweighed(call, label);
        self.weigh_refusals(&tool, &mut exchange, is_repeatable);
        exchange
    }

    fn send_unweighed(&mut self, mut call: Call, label: &Label) -> Exchange {
        self.calls_sent += 1;
        call.is_repeatable |= self.target.access().is_harmless();
        let response = self.request(Some(&call), &|session, timeout| session.call(&call, timeout));
        let mut exchange = self.record(label, &call.tool, call.arguments, response);
        if let Reply::Transient(error) = &mut exchange.reply
            && error.resend != Resend::Harmless
        {
            error.resend = if call.is_repeatable {
                Resend::Noted(call.tool.clone())
            } else {
                Resend::Forbidden
            };
        }
        let Some(connection) = &mut self.connection else { return exchange };
        connection.was_called = true;
        if matches!(exchange.reply, Reply::Success) {
            connection.succeeded.insert(call.tool);
        }
        if let Some(panic) = connection.session.panic() {
            exchange.reply = Reply::Panicked(Box::new(exchange.reply), panic);
        }
        exchange
    }

    /// Reads a response, and puts it into the transcript.
    pub(super) fn record(
        &mut self,
        label: &Label,
        name: &str,
        arguments: Option<String>,
        response: Result<Value, SessionError>,
    ) -> Exchange {
        let answer = response.as_ref().map(Message::of).map_err(SessionError::clone);
        let refused = match (&response, &self.connection) {
            (Err(failed), _) => failed.refused.to_vec(),
            (Ok(_), connection) => connection
                .iter()
                .flat_map(|connection| connection.session.take_refusals())
                .collect(),
        };
        self.target.pool.refusals.note(&refused);
        self.transcript.push(Entry::Request {
            label: label.clone(),
            name: name.to_owned(),
            arguments,
            answer,
            refused: refused.clone(),
        });
        let entry = self.transcript.0.last().cloned();
        let session = self.connection.as_mut().map(|connection| &mut connection.session);
        let (mut observed, stderr) = session
            .map(|session| (std::mem::take(&mut session.observed), session.stderr()))
            .unwrap_or_default();
        let (reply, stderr) = match &response {
            Ok(response) => {
                let reply = Reply::of(response, &self.target.settings);
                (reply.given(&mut observed.unmet, response), stderr)
            }
            Err(failed) => {
                self.disconnect_after(failed);
                (Reply::of_missing(failed.clone()), failed.stderr.to_string())
            }
        };
        Exchange { response: Some(response), stderr, refused, entry, observed, ..reply.into() }
    }
}
