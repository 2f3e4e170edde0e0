//! One call, made until its reply is its own: past trouble, and past what an earlier call left behind.

use std::thread;
use std::time::Duration;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Recipe, State};
use mcp_verdict_fuzzer::Case;
use serde_json::{Map, Value};

use super::Runner;
use super::patience::Retries;
use super::steps::unsent;
use crate::driver::{BoundCall, Exchange, Scope, StepProblem};
use crate::lock;
use crate::reply::Reply;
use crate::session::{Call, Lease, SessionError, Stage};
use crate::suite::Tool;

/// How long a server is watched after a reply, when it is suspected of breaking down then.
const LINGER: Duration = Duration::from_millis(250);

/// A server that broke down between calls.
pub(crate) struct Aftermath {
    /// The planned call after which it does so again, if one was found.
    pub(crate) culprit: Option<Call>,
    pub(crate) error: SessionError,
}

pub(crate) struct Caller<'r> {
    pub(super) runner: &'r Runner,
    pub(super) state: &'r State,
    pub(super) lease: Lease<'r>,
    /// How many calls it has sent, with those of steps.
    pub(crate) calls: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Request<'q> {
    /// Arguments from the plan. A control has no case.
    Planned(Option<&'q str>, Option<&'q Case>),
    /// Arguments as the settings would have them, and the steps that they need.
    Written(&'q Map<String, Value>, &'q [String]),
}

impl<'r> Caller<'r> {
    pub(super) fn new(runner: &'r Runner, lease: Lease<'r>) -> Self {
        Self { runner, state: &runner.list.settings.state, lease, calls: 0 }
    }

    /// One that takes its steps from other settings than the runner's.
    pub(crate) fn with_state(runner: &'r Runner, state: &'r State) -> Self {
        Self { state, ..Self::new(runner, runner.session.lease()) }
    }

    pub(super) fn succeeded(&mut self) -> Vec<String> {
        self.lease.surroundings().map(|here| here.succeeded.clone()).unwrap_or_default()
    }

    /// Like [`Self::call`], and remembers the reply.
    pub(super) fn call_valid(
        &mut self,
        tool: &Tool,
        arguments: &str,
        case: Option<&Case>,
    ) -> Exchange {
        let exchange = self.call(tool, Request::Planned(Some(arguments), case));
        let mut memory = lock(&self.runner.memory);
        if matches!(exchange.reply, Reply::Success)
            && !memory.has_worked(tool.name())
            && !memory.has_any_worked()
        {
            self.runner.patience.forget_outages();
        }
        // A case that keeps its stand-in has the text of its own control, and is another call.
        let keeps_stand_in = case.is_some_and(|case| {
            tool.plan.bound.iter().any(|binding| binding.except.contains(&case.name))
        });
        let is_repeatable = !keeps_stand_in && !matches!(exchange.reply, Reply::Unsent(_));
        memory.note_valid(tool.name(), is_repeatable.then_some(arguments), &exchange.reply);
        exchange
    }

    pub(crate) fn call(&mut self, tool: &Tool, request: Request<'_>) -> Exchange {
        self.past_trouble(|caller| caller.call_cleanly(tool, request))
    }

    /// Repeats a request for as long as trouble is waited out.
    pub(super) fn past_trouble(
        &mut self,
        mut request: impl FnMut(&mut Self) -> Exchange,
    ) -> Exchange {
        let Runner { patience, memory, .. } = self.runner;
        if let Some(transient) = patience.ban() {
            return Reply::Transient(transient).into();
        }
        let mut retries = Retries::default();
        loop {
            let exchange = request(self);
            let Reply::Transient(transient) = &exchange.reply else {
                patience.renew();
                return exchange;
            };
            let has_server_worked = lock(memory).has_any_worked();
            let Some(wait) = patience.wait(transient, &mut retries, has_server_worked) else {
                return exchange;
            };
            thread::sleep(wait);
        }
    }

    /// A used connection may have broken before the call, so then a new one gets the call again.
    fn call_cleanly(&mut self, tool: &Tool, request: Request<'_>) -> Exchange {
        if self.state.scratch.as_ref().is_some_and(|scratch| scratch.is_fresh_for_calls) {
            self.start_afresh();
        }
        let previous = self.lease.take_last_call();
        let exchange = self.call_once(tool, request);
        let (Some(failed), Some(previous)) = (no_reply(&exchange.reply), previous) else {
            return exchange;
        };
        if !failed.is_breakdown() {
            return exchange;
        }
        let again = self.call_once(tool, request);
        match no_reply(&again.reply) {
            Some(later) if later.stage != Stage::Request => exchange,
            None if !matches!(again.reply, Reply::Transient(_)) => {
                self.investigate(previous, failed.clone());
                again
            }
            _ => again,
        }
    }

    fn call_once(&mut self, tool: &Tool, request: Request<'_>) -> Exchange {
        let (sent, scope) = match self.arguments(tool, request) {
            Ok(prepared) => prepared,
            Err(reply) => {
                if no_reply(&reply).is_some_and(|failed| failed.error.is_timeout()) {
                    lock(&self.runner.hangs).note(tool.name(), true);
                }
                return reply.into();
            }
        };
        let planned = if let Request::Planned(arguments, _) = request { arguments } else { None };
        let call = tool.call(sent.as_deref().or(planned));
        let (mut reply, response) = self.send(tool, &call);
        if response.is_ok() && matches!(request, Request::Planned(..)) {
            self.lease.note_call(if sent.is_some() { tool.call(planned) } else { call });
        }
        let has_timed_out = response.as_ref().is_err_and(|failed| failed.error.is_timeout());
        lock(&self.runner.hangs).note(tool.name(), has_timed_out);
        if let Some(panic) = self.lease.panic() {
            reply = Reply::Panicked(Box::new(reply), panic);
        }
        if let Some((scope, error)) = scope.as_ref().zip(reply.error_mut()) {
            error.text = scope.as_planned(&error.text);
        }
        Exchange { reply, response: Some(response), sent, scope }
    }

    /// Takes the steps, and gives the arguments if they are not the planned ones.
    fn arguments(
        &mut self,
        tool: &Tool,
        request: Request<'_>,
    ) -> Result<(Option<String>, Option<Box<Scope>>), Reply> {
        let state = self.state;
        let (scope, sent) = match request {
            Request::Planned(arguments, case) => {
                let bound = arguments.and_then(|arguments| BoundCall::of(tool, arguments, case));
                let needs = state.needs(tool.name());
                let has_steps = bound.is_some() || !needs.is_empty() || !state.connect().is_empty();
                if !has_steps && !self.runner.session.has_scratch {
                    return Ok((None, None));
                }
                let templates = bound.as_ref().map(BoundCall::templates).unwrap_or_default();
                let mut scope = self.prepare(needs, &templates)?;
                let sent = bound.map(|bound| bound.fill(state, &mut scope)).transpose();
                (scope, sent)
            }
            Request::Written(arguments, needs) => {
                let mut scope = self.prepare(needs, &Recipe::texts_of(arguments))?;
                let sent = scope.arguments(state, tool, arguments);
                (scope, sent.map(|arguments| Some(compact(&arguments))))
            }
        };
        Ok((sent.map_err(|problem| unsent(None, problem))?, Some(Box::new(scope))))
    }

    pub(super) fn send(
        &mut self,
        tool: &Tool,
        call: &Call,
    ) -> (Reply, Result<Value, SessionError>) {
        self.calls += 1;
        // A new session would lack what the steps have made in the last.
        let renews = self.state.own.steps.is_empty() && self.state.learned.steps.is_empty();
        let response = self.lease.call(call, renews);
        let reply = match &response {
            Ok(response) => Reply::of(response, &self.runner.list.settings),
            Err(failed) => Reply::of_missing(failed.clone()),
        };
        let may_change_things = !tool.is_read_only() || !self.state.connect().is_empty();
        self.lease.note_use(may_change_things && matches!(reply, Reply::Success));
        if let (Reply::Success, Ok(here)) = (
            &reply,
            response
                .is_ok()
                .then(|| self.lease.surroundings())
                .ok_or(())
                .and_then(|here| here.map_err(drop)),
        ) {
            here.succeeded.push(tool.name().to_owned());
        }
        (reply, response)
    }

    /// Ends the connection if it has been called, so that the next call gets a new one and a new folder.
    pub(crate) fn start_afresh(&mut self) {
        while self.lease.surroundings().is_ok_and(|here| here.was_called) {
            self.check_aftermath();
            self.lease.hang_up();
        }
    }

    /// Sees whether the server is still in order after the last call, when no other call would show it.
    pub(super) fn check_aftermath(&mut self) {
        if let Some(last) = self.lease.take_last_call()
            && let Err(failed) = self.lease.check_alive(Duration::ZERO)
            && failed.is_breakdown()
        {
            self.investigate(last, failed);
        }
    }

    /// Makes the suspect call on a connection of its own, and watches what follows.
    fn investigate(&mut self, suspect: Call, error: SessionError) {
        let stderr = self.lease.hang_up();
        let tool = self.runner.list.suite.tool(&suspect.tool).expect("it has been called");
        let exchange = self.call_once(tool, Request::Planned(suspect.arguments.as_deref(), None));
        let repeated = match exchange.response {
            Some(Ok(_)) => self.lease.check_alive(LINGER).err(),
            other => other.and_then(Result::err),
        };
        self.lease.hang_up();
        self.lease.kept_stderr = stderr;
        let aftermath = match repeated.filter(SessionError::is_breakdown) {
            Some(error) => Aftermath { culprit: Some(suspect), error },
            None => Aftermath { culprit: None, error },
        };
        lock(&self.runner.aftermaths).push(aftermath);
    }
}

/// Why the call, or one of its steps, got no reply.
fn no_reply(reply: &Reply) -> Option<&SessionError> {
    match reply {
        Reply::Missing(failed) => Some(failed),
        Reply::Unsent(error) => match &error.problem {
            StepProblem::Failed { answer, .. } => (**answer).as_ref().err(),
            _ => None,
        },
        _ => None,
    }
}
