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
use crate::judge::Reply;
use crate::lock;
use crate::session::{Call, Lease, SessionError, Stage};
use crate::state::{Bound, Problem, Scope};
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

pub(crate) struct Heard {
    pub(crate) reply: Reply,
    /// `None` if the call was not even made.
    pub(crate) response: Option<Result<Value, SessionError>>,
    /// The arguments, where they are not the planned ones.
    pub(crate) sent: Option<String>,
    pub(crate) scope: Option<Box<Scope>>,
}

impl From<Reply> for Heard {
    fn from(reply: Reply) -> Self {
        Self { reply, response: None, sent: None, scope: None }
    }
}

impl<'r> Caller<'r> {
    pub(super) fn new(runner: &'r Runner, lease: Lease<'r>) -> Self {
        Self { runner, state: &runner.list.settings.state, lease, calls: 0 }
    }

    /// One that takes its steps from other settings than the runner's.
    pub(crate) fn with_state(runner: &'r Runner, state: &'r State) -> Self {
        Self { state, ..Self::new(runner, runner.session.lease()) }
    }

    /// Like [`Self::call`], and remembers the reply.
    pub(super) fn call_valid(
        &mut self,
        tool: &Tool,
        arguments: &str,
        case: Option<&Case>,
    ) -> Heard {
        let heard = self.call(tool, Request::Planned(Some(arguments), case));
        let mut memory = lock(&self.runner.memory);
        if matches!(heard.reply, Reply::Success)
            && !memory.has_worked(tool.name())
            && !memory.has_any_worked()
        {
            self.runner.patience.forget_outages();
        }
        // A case that keeps its stand-in has the text of its own control, and is another call.
        let keeps_stand_in = case.is_some_and(|case| {
            tool.plan.bound.iter().any(|binding| binding.except.contains(&case.name))
        });
        let is_repeatable = !keeps_stand_in && !matches!(heard.reply, Reply::Unsent(_));
        memory.note_valid(tool.name(), is_repeatable.then_some(arguments), &heard.reply);
        heard
    }

    pub(crate) fn call(&mut self, tool: &Tool, request: Request<'_>) -> Heard {
        self.past_trouble(|caller| caller.call_cleanly(tool, request))
    }

    /// Repeats a request for as long as trouble is waited out.
    pub(super) fn past_trouble(&mut self, mut request: impl FnMut(&mut Self) -> Heard) -> Heard {
        let Runner { patience, memory, .. } = self.runner;
        if let Some(trouble) = patience.ban() {
            return Reply::Trouble(trouble).into();
        }
        let mut retries = Retries::default();
        loop {
            let heard = request(self);
            let Reply::Trouble(trouble) = &heard.reply else {
                patience.renew();
                return heard;
            };
            let has_server_worked = lock(memory).has_any_worked();
            let Some(wait) = patience.wait(trouble, &mut retries, has_server_worked) else {
                return heard;
            };
            thread::sleep(wait);
        }
    }

    /// A used connection may have broken before the call, so then a new one gets the call again.
    fn call_cleanly(&mut self, tool: &Tool, request: Request<'_>) -> Heard {
        if self.state.scratch.as_ref().is_some_and(|scratch| scratch.is_fresh_for_calls) {
            self.start_afresh();
        }
        let previous = self.lease.take_last_call();
        let heard = self.call_once(tool, request);
        let (Some(failed), Some(previous)) = (no_reply(&heard.reply), previous) else {
            return heard;
        };
        if !failed.is_breakdown() {
            return heard;
        }
        let again = self.call_once(tool, request);
        match no_reply(&again.reply) {
            Some(later) if later.stage != Stage::Request => heard,
            None if !matches!(again.reply, Reply::Trouble(_)) => {
                self.investigate(previous, failed.clone());
                again
            }
            _ => again,
        }
    }

    fn call_once(&mut self, tool: &Tool, request: Request<'_>) -> Heard {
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
        Heard { reply, response: Some(response), sent, scope }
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
                let bound = arguments.and_then(|arguments| Bound::of(tool, arguments, case));
                let needs = state.needs(tool.name());
                let has_steps = bound.is_some() || !needs.is_empty() || !state.connect().is_empty();
                if !has_steps && !self.runner.session.has_scratch {
                    return Ok((None, None));
                }
                let templates = bound.as_ref().map(Bound::templates).unwrap_or_default();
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
        let heard = self.call_once(tool, Request::Planned(suspect.arguments.as_deref(), None));
        let repeated = match heard.response {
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
            Problem::Failed { answer, .. } => (**answer).as_ref().err(),
            _ => None,
        },
        _ => None,
    }
}
