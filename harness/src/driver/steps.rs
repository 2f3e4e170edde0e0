//! Taking the steps of the settings: before a call, on a new connection, or one by one in a sequence.

use std::path::Path;
use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Action, Expectation, Step};
use serde_json::{Map, Value};

use super::retry::Attempt;
use super::{
    Anomaly, Driver, Entry, Exchange, Label, Mismatch, Output, Scope, StepProblem, Unsent,
    expectation,
};
use crate::reply::{Message, Reply};
use crate::scratch::samples;
use crate::session::Call;
use crate::suite::{HeldBack, Tool};

impl Driver {
    /// Starts calls that build on each other. They get a fresh connection, and keep it.
    pub(crate) fn begin_sequence(&mut self) -> Result<Scope, Unsent> {
        self.start_afresh()?;
        self.with_retries(&mut |driver| {
            driver.take_connect_steps().map(|()| Reply::Success.into())
        })?;
        self.is_in_sequence = true;
        self.new_scope()
    }

    /// The steps to take for `name` in a sequence: those that it builds on and that have not been taken,
    /// and then itself.
    pub(crate) fn steps_due(&self, name: &str, scope: &Scope) -> Vec<String> {
        let done: Vec<_> = scope.outputs.keys().cloned().collect();
        let wanted = [name.to_owned()];
        let behind = self.state.steps_behind(&wanted, [], &done).into_iter();
        behind
            .filter(|step| *step == name || !scope.outputs.contains_key(*step))
            .map(str::to_owned)
            .collect()
    }

    /// Does what a step of a sequence says. If that is a call, [`Self::finish_step`] has to follow.
    pub(crate) fn start_step(
        &mut self,
        name: &str,
        scope: &mut Scope,
    ) -> Result<Option<Exchange>, Unsent> {
        self.act(name, scope, true)
    }

    /// Checks the reply to a step's call, and keeps its result for references to read.
    pub(crate) fn finish_step(
        &mut self,
        name: &str,
        exchange: &Exchange,
        scope: &mut Scope,
    ) -> Result<(), Unsent> {
        let state = Arc::clone(&self.state);
        let Some(Step { action: Action::Call { tool, pattern, .. }, expectation, .. }) =
            state.step(name)
        else {
            unreachable!("only a step that calls has an exchange")
        };
        let failed = |mismatch: Option<Mismatch>| StepProblem::Failed {
            tool: tool.clone(),
            arguments: exchange.sent.clone().unwrap_or_default(),
            answer: Box::new(exchange.answer().expect("it has been sent")),
            mismatch: mismatch.map(Box::new),
        };
        if let Reply::Transient(error) = exchange.reply.answer() {
            return Err(Unsent::Transient(error.clone()));
        }
        let Some(Ok(response)) = &exchange.response else {
            return Err(scope.failure(Some(name), failed(None)));
        };
        let output = Output::of_result(&response["result"], pattern.as_ref());
        let is_success = matches!(exchange.reply.answer(), Reply::Success);
        let problem = match expectation {
            Some(expected) => match expectation::check(
                expected,
                &exchange.reply,
                response,
                &output,
                &state,
                scope,
            ) {
                Ok(mismatch) => mismatch.map(|mismatch| failed(Some(mismatch))),
                Err(problem) => Some(problem),
            },
            None => (!is_success).then(|| failed(None)),
        };
        if let Some(problem) = problem {
            return Err(scope.failure(Some(name), problem));
        }
        if pattern.as_ref().is_some_and(|pattern| !pattern.regex.is_match(&output.text)) {
            self.anomalies.push(Anomaly::UnmatchedStep {
                step: name.to_owned(),
                reply: Message::of(response),
            });
        }
        scope.add_step(name, output, exchange.entry.clone());
        Ok(())
    }

    /// Takes the `connect` steps if they are due, and then those that a call needs or refers to.
    ///
    /// A reference to a `connect` step reads what it gave on this connection. Only `needs` takes it again.
    pub(super) fn take_steps(&mut self, needs: &[String], texts: &[&str]) -> Result<Scope, Unsent> {
        self.take_connect_steps()?;
        let (state, mut scope) = (Arc::clone(&self.state), self.new_scope()?);
        let done: Vec<_> = scope.outputs.keys().cloned().collect();
        for name in state.steps_behind(needs, texts.iter().copied(), &done) {
            self.take_step(name, &mut scope)?;
        }
        Ok(scope)
    }

    /// Takes those of the `connect` steps that this connection has not had yet.
    pub(super) fn take_connect_steps(&mut self) -> Result<(), Unsent> {
        let state = Arc::clone(&self.state);
        let done = &self.connect()?.connect_outputs;
        let due: Vec<_> =
            state.connect().iter().filter(|step| !done.contains_key(*step)).cloned().collect();
        if due.is_empty() {
            return Ok(());
        }
        let done: Vec<_> = done.keys().cloned().collect();
        let mut scope = self.new_scope()?;
        for name in state.steps_behind(&due, [], &done) {
            self.take_step(name, &mut scope)?;
            if state.connect().iter().any(|step| step == name) {
                let connection = self.connect()?;
                connection
                    .connect_outputs
                    .insert(name.to_owned(), Arc::clone(&scope.outputs[name]));
                connection.connect_entries.clone_from(&scope.steps);
            }
        }
        Ok(())
    }

    fn new_scope(&mut self) -> Result<Scope, Unsent> {
        let connection = self.connect()?;
        let mut scope = Scope::new(connection.session.scratch.clone());
        scope.outputs.clone_from(&connection.connect_outputs);
        scope.steps.clone_from(&connection.connect_entries);
        Ok(scope)
    }

    /// Takes a step before a call. It gets no retry of its own, since the call's retry takes all steps anew.
    fn take_step(&mut self, name: &str, scope: &mut Scope) -> Result<(), Unsent> {
        match self.act(name, scope, false)? {
            Some(exchange) => self.finish_step(name, &exchange, scope),
            None => Ok(()),
        }
    }

    fn act(
        &mut self,
        name: &str,
        scope: &mut Scope,
        retries: bool,
    ) -> Result<Option<Exchange>, Unsent> {
        let state = Arc::clone(&self.state);
        let step = state.step(name).expect("the settings have been checked");
        let made = match &step.action {
            Action::Call { tool, arguments, .. } => {
                let mut attempt =
                    |driver: &mut Self| driver.send_step(name, step, tool, arguments, scope);
                return if retries { self.with_retries(&mut attempt) } else { attempt(self) }
                    .map(Some);
            }
            Action::File { path, text } => scope
                .text(&state, text)
                .and_then(|text| self.make(path, Some(text.as_bytes()), scope)),
            Action::Sample { path, format } => {
                self.make(path, Some(&samples::file(*format)), scope)
            }
            Action::Folder { path } => self.make(path, None, scope),
        };
        let path = made.map_err(|problem| scope.failure(Some(name), problem))?;
        self.transcript.push(Entry::Made { step: name.to_owned(), path: path.clone() });
        scope.add_step(name, Output::of_path(path), self.transcript.0.last().cloned());
        Ok(None)
    }

    /// Makes a file with these contents, or else a folder, and gives its path.
    fn make(
        &self,
        path: &str,
        contents: Option<&[u8]>,
        scope: &mut Scope,
    ) -> Result<String, StepProblem> {
        let scratch = Arc::clone(scope.scratch());
        let path = scope.text(&self.state, path)?;
        let made = match contents {
            Some(contents) => scratch.make_file(Path::new(&path), contents),
            None => scratch.make_folder(Path::new(&path)),
        };
        made.map(|()| path).map_err(StepProblem::Folder)
    }

    fn send_step(
        &mut self,
        name: &str,
        step: &Step,
        tool: &str,
        written: &Map<String, Value>,
        scope: &mut Scope,
    ) -> Attempt {
        let target = Arc::clone(&self.target);
        let call = match target.suite.tool(tool) {
            Some(tool) => self.step_call(name, tool, written, scope),
            None => Err(StepProblem::NotListed(tool.to_owned())),
        };
        let call = call.map_err(|problem| scope.failure(Some(name), problem))?;
        let sent = call.arguments.clone();
        let mut exchange = self.send(call, &Label::Step(name.to_owned()));
        // An error that the step expects is its answer, even if it reads like an outage.
        if let (Reply::Transient(_), Some(Expectation::Error(regex)), Some(Ok(message))) =
            (&exchange.reply, &step.expectation, exchange.answer())
            && scope.regex(&self.state, regex).is_ok_and(|regex| regex.is_match(&message.text))
        {
            exchange.reply = Reply::BusinessError(message);
        }
        Ok(Exchange { sent, ..exchange })
    }

    /// What the user has written is sent as it is, whatever the access.
    fn step_call(
        &self,
        name: &str,
        tool: &Tool,
        written: &Map<String, Value>,
        scope: &mut Scope,
    ) -> Result<Call, StepProblem> {
        let is_users = self.state.own.steps.contains_key(name);
        let arguments = match self.target.held_back(tool) {
            None | Some(HeldBack::MayWrite) if is_users => {
                compact(&scope.arguments(&self.state, tool, written)?)
            }
            None => self.fill_written(tool, written, scope)?,
            Some(why) => return Err(StepProblem::HeldBack(tool.name().to_owned(), why)),
        };
        Ok(tool.call(Some(&arguments)))
    }
}
