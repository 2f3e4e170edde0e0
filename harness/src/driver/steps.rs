//! Taking the steps of the settings: before a call, on a new connection, or one by one in a sequence.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Action, Call, Expectation, State, Step};
use mcp_verdict_core::text::excerpt;

use super::expectation::{self, Mismatch};
use super::{Answered, Driver, Output, Scope, WITHHELD, breakdown, retry, withheld};
use crate::exchange::{Entry, Exchange, Label};
use crate::reply::Reply;
use crate::scratch::{FolderError, samples};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Level, Repeat, doubt, failure, warning};
use crate::words::{answer_text, quote, requests_text, shown};

pub(crate) const STEP: Cause = Cause::doubt(
    "step",
    "",
    "Correct it in verdict.toml. If it stands in verdict.learned.toml, run `learn` again.",
);

/// Whether a test is ignored for a value or a step that could do harm.
pub(crate) fn is_withheld(finding: &Finding) -> bool {
    finding.level == Level::Ignored && finding.is(&[WITHHELD, STEP])
}

impl Scope {
    /// Takes the steps for a call. That call and those related to it then stay on this connection.
    pub(crate) fn for_call(driver: &mut Driver, call: &Call) -> Result<Self, Finding> {
        if driver.target.is_fresh_for_each_call() {
            driver.start_afresh()?;
        }
        let state = Arc::clone(&driver.state);
        Self::for_sequence(driver, state.needs_of(call), &call.texts())
    }

    /// Starts the calls that a user has put in order. They get a fresh connection, and keep it.
    pub(crate) fn for_user(driver: &mut Driver) -> Result<Self, Finding> {
        driver.start_afresh()?;
        Self::for_sequence(driver, &[], &[])
    }

    fn for_sequence(
        driver: &mut Driver,
        needs: &[String],
        texts: &[&str],
    ) -> Result<Self, Finding> {
        breakdown::check_last_call(driver);
        driver.is_in_sequence = false;
        let scope =
            retry::with_retries(driver, &mut |driver| Self::after_steps(driver, needs, texts))?;
        driver.is_in_sequence = true;
        Ok(scope)
    }

    /// Takes the `connect` steps if they are due, and then those that a call needs or refers to. They get no
    /// retry of their own, since the call's retry takes them all anew.
    ///
    /// A reference to a `connect` step reads what it gave on this connection. Only `needs` takes it again.
    pub(super) fn after_steps(
        driver: &mut Driver,
        needs: &[String],
        texts: &[&str],
    ) -> Result<Self, Finding> {
        let (state, mut scope) = (Arc::clone(&driver.state), driver.connect()?.connected.clone());
        let due: Vec<_> = state
            .connect()
            .iter()
            .filter(|step| !scope.outputs.contains_key(*step))
            .cloned()
            .collect();
        if !due.is_empty() {
            for name in state.steps_behind(&due, [], &scope.done()) {
                scope.take(driver, name, false)?;
                let connected = &mut driver.connect()?.connected;
                if state.connect().iter().any(|step| step == name) {
                    connected.outputs.insert(name.to_owned(), Arc::clone(&scope.outputs[name]));
                    connected.steps.clone_from(&scope.steps);
                }
            }
            scope = driver.connect()?.connected.clone();
        }
        for name in state.steps_behind(needs, texts.iter().copied(), &scope.done()) {
            scope.take(driver, name, false)?;
        }
        Ok(scope)
    }

    /// Takes a step of a user's sequence, after those that it builds on and that have not been taken.
    /// Gives the answers, by step.
    pub(crate) fn take_in_sequence(
        &mut self,
        driver: &mut Driver,
        name: &str,
    ) -> Result<Vec<Answered>, Finding> {
        let (state, wanted, mut answers) =
            (Arc::clone(&driver.state), [name.to_owned()], Vec::new());
        for step in state.steps_behind(&wanted, [], &self.done()) {
            if step == name || !self.outputs.contains_key(step) {
                answers.extend(self.take(driver, step, true)?);
            }
        }
        Ok(answers)
    }

    fn done(&self) -> Vec<String> {
        self.outputs.keys().cloned().collect()
    }

    /// In a user's sequence, a step gets retries, and its reply the checks that a case's reply gets.
    fn take(
        &mut self,
        driver: &mut Driver,
        name: &str,
        is_under_test: bool,
    ) -> Result<Option<Answered>, Finding> {
        let state = Arc::clone(&driver.state);
        let step = state.step(name).expect("the settings have been checked");
        let made = match &step.action {
            Action::Call { call, pattern } => {
                let mut send = |driver: &mut Driver| self.send_step(driver, name, step, call);
                let sent = if is_under_test {
                    retry::with_retries(driver, &mut send)
                } else {
                    send(driver)
                };
                let Answered { exchange, .. } = sent?;
                let answered = is_under_test
                    .then(|| Answered { exchange: exchange.clone(), scope: self.clone() });
                if let Some((answered, tool)) =
                    answered.as_ref().zip(driver.target.suite.tool(&call.tool))
                {
                    answered.check_for_user(tool)?;
                }
                let output = Output::of_result(&exchange.response["result"], pattern.as_ref());
                self.check_step(&state, name, &exchange, &output)?;
                if pattern.as_ref().is_some_and(|pattern| !pattern.regex.is_match(&output.text)) {
                    let (step, reply) = (excerpt(name, 100), quote(&output.text));
                    let headline = format!("in [steps.{step}]: `match` finds nothing in {reply}");
                    driver.warnings.push(warning("unmatched-step", headline, "").grouped_by(step));
                }
                self.add_step(name, output, Entry::Exchange(exchange));
                return Ok(answered);
            }
            Action::File { path, text } => {
                self.text(&state, text).and_then(|text| self.make(&state, path, Some(text.into())))
            }
            Action::Sample { path, format } => {
                self.make(&state, path, Some(samples::file(*format)))
            }
            Action::Folder { path } => self.make(&state, path, None),
        };
        let output = made.map_err(|problem| self.failure(Some(name), problem))?;
        let entry = Entry::Made { step: name.to_owned(), path: output.text.clone() };
        driver.transcript.push(entry.clone());
        self.add_step(name, output, entry);
        Ok(None)
    }

    /// Makes a file with these contents, or else a folder.
    fn make(
        &mut self,
        state: &State,
        path: &str,
        contents: Option<Vec<u8>>,
    ) -> Result<Output, Finding> {
        let path = self.text(state, path)?;
        let made = match &contents {
            Some(contents) => self.scratch().make_file(Path::new(&path), contents),
            None => self.scratch().make_folder(Path::new(&path)),
        };
        let advice = "Give the step a new path inside the scratch folder, such as `${unique}.txt`.";
        made.map(|()| Output::of_path(path, contents)).map_err(|error| match error {
            FolderError::Io(..) => doubt(STEP.name, error.to_string(), advice),
            _ => failure(STEP.name, error.to_string(), advice),
        })
    }

    fn send_step(
        &mut self,
        driver: &mut Driver,
        name: &str,
        step: &Step,
        call: &Call,
    ) -> Result<Answered, Finding> {
        let (target, state) = (&driver.target, Arc::clone(&driver.state));
        let filled = match target.suite.tool(&call.tool) {
            // What the user has written is sent as it is, whatever the access.
            Some(tool) if state.own.steps.contains_key(name) && !target.is_switched_off(tool) => {
                self.arguments(&state, tool, &call.arguments)
                    .map(|sent| tool.call(Some(&compact(&sent))))
            }
            _ => target
                .callable(&call.tool)
                .and_then(|tool| self.without_outside_values(&state, &tool, call)),
        };
        let filled = filled.map_err(|problem| self.failure(Some(name), problem))?;
        let own_routes = mem::replace(&mut driver.routes, step.backend.clone());
        let mut exchange = driver.call_tool(filled, &Label::Step(name.to_owned()), true);
        driver.routes = own_routes;
        // An error that the step expects is its answer, even if it reads like an outage.
        if let (Reply::Transient(_), Some(Expectation::Error(regex)), Ok(message)) =
            (&exchange.reply, &step.expectation, &exchange.answer)
            && self.regex(&state, regex).is_ok_and(|regex| regex.is_match(&message.text))
        {
            exchange.reply = Reply::BusinessError(message.clone());
        }
        Ok(Answered { exchange: driver.keep(exchange), scope: Self::default() })
    }

    fn check_step(
        &mut self,
        state: &State,
        name: &str,
        exchange: &Exchange,
        output: &Output,
    ) -> Result<(), Finding> {
        if let Reply::Transient(error) = exchange.reply.answer() {
            return Err(error.clone().into());
        }
        let mismatch = match state.step(name).and_then(|step| step.expectation.as_ref()) {
            Some(expected) if exchange.answer.is_ok() => {
                expectation::check(expected, exchange, output, state, self)
            }
            _ => Ok((!exchange.has_succeeded()).then_some(Mismatch::Failure)),
        };
        let mismatch = match (mismatch, state.step(name)) {
            (Ok(None), Some(step)) => expectation::check_the_rest(step, exchange, state, self),
            (mismatch, _) => mismatch,
        };
        let Some(mismatch) = mismatch.map_err(|problem| self.failure(Some(name), problem))? else {
            return Ok(());
        };
        if let (Some(replaced), Ok(_)) = (&self.replaced, &exchange.answer) {
            // The step may only have failed for want of that value.
            return Err(self.failure(Some(name), withheld(replaced)));
        }
        let (arguments, got) = (exchange.sent.arguments.as_deref(), answer_text(&exchange.answer));
        let mut finding = mismatch.finding(&exchange.sent.name);
        finding
            .rows
            .insert(0, ("step", format!("{}\ngot {got}", shown(arguments.unwrap_or_default()))));
        finding.rows.push(("sent", requests_text(&exchange.requests)));
        (finding.reply, finding.message) =
            (Some(exchange.reply.clone()), exchange.answer.clone().ok());
        finding.repeat = if exchange.answer.is_ok() { Repeat::IfLeftovers } else { Repeat::Never };
        Err(self.failure(Some(name), finding))
    }
}

impl Answered {
    /// Gives the reply to a call that a user wrote the checks that a case's reply gets.
    pub(crate) fn check_for_user(&self, tool: &Tool) -> Result<(), Finding> {
        let Some(mut fault) = self.fault(tool).map(|fault| self.shows(fault)) else {
            return Ok(());
        };
        fault.sent = Some(format!("{} {}", tool.name(), fault.sent.as_deref().unwrap_or("{}")));
        Err(fault)
    }
}
