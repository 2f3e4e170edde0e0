//! The steps before a call.

use std::path::Path;
use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Action, Match};
use serde_json::{Map, Value};

use super::caller::Caller;
use crate::driver::{Output, Scope, StepError, StepProblem};
use crate::reply::{Message, Reply};

/// What stands for the reply to a call that could not be made.
pub(super) fn unsent(step: Option<&str>, problem: StepProblem) -> Reply {
    Reply::Unsent(Box::new(StepError { step: step.map(str::to_owned), problem }))
}

impl Caller<'_> {
    /// Takes the `connect` steps if they are due, and then those that a call needs or refers to.
    pub(super) fn prepare(&mut self, needs: &[String], texts: &[&str]) -> Result<Scope, Reply> {
        let state = self.state;
        let here = self.lease.surroundings().map_err(Reply::of_missing)?;
        let scratch = here.scratch.clone();
        if state.connect().iter().any(|step| !here.connected.contains_key(step)) {
            self.take_all(state.connect(), &[], &mut Scope::new(scratch.clone()), true)?;
        }
        let mut scope = Scope::new(scratch);
        self.take_all(needs, texts, &mut scope, false)?;
        Ok(scope)
    }

    /// A reference to a `connect` step reads what it gave on this connection. Only `needs` takes it again.
    fn take_all(
        &mut self,
        needs: &[String],
        texts: &[&str],
        scope: &mut Scope,
        is_connecting: bool,
    ) -> Result<(), Reply> {
        let state = self.state;
        scope.outputs.clone_from(&self.lease.surroundings().map_err(Reply::of_missing)?.connected);
        let done: Vec<_> = scope.outputs.keys().cloned().collect();
        let mut needs = needs.to_vec();
        needs.retain(|step| !is_connecting || !done.contains(step));
        for name in state.steps_behind(&needs, texts.iter().copied(), &done) {
            let output = Arc::new(self.take(name, scope)?);
            if is_connecting && state.connect().iter().any(|step| step == name) {
                let here = self.lease.surroundings().map_err(Reply::of_missing)?;
                here.connected.insert(name.to_owned(), Arc::clone(&output));
            }
            scope.outputs.insert(name.to_owned(), output);
        }
        Ok(())
    }

    fn take(&mut self, name: &str, scope: &mut Scope) -> Result<Output, Reply> {
        let state = self.state;
        let (path, text) = match &state.step(name).expect("the settings have been checked").action {
            Action::Call { tool, arguments, pattern } => {
                return self.take_call(name, (tool, arguments, pattern.as_ref()), scope);
            }
            Action::File { path, text } => (path, Some(text)),
            Action::Folder { path } => (path, None),
        };
        let mut make = || {
            let scratch = scope.scratch.clone().ok_or(StepProblem::NoScratch)?;
            let path = scope.text(state, path)?;
            let made = match text {
                Some(text) => scratch.make_file(Path::new(&path), &scope.text(state, text)?),
                None => scratch.make_folder(Path::new(&path)),
            };
            made.map(|()| Output::of_path(path)).map_err(StepProblem::Folder)
        };
        make().map_err(|problem| unsent(Some(name), problem))
    }

    fn take_call(
        &mut self,
        step: &str,
        (name, written, pattern): (&str, &Map<String, Value>, Option<&Match>),
        scope: &mut Scope,
    ) -> Result<Output, Reply> {
        let (runner, failure) = (self.runner, |problem| unsent(Some(step), problem));
        let tool = runner.list.suite.tool(name);
        let tool = tool.ok_or_else(|| failure(StepProblem::NotListed(name.to_owned())))?;
        if !runner.may_call(tool) {
            return Err(failure(StepProblem::HeldBack(name.to_owned())));
        }
        let arguments = compact(&scope.arguments(self.state, tool, written).map_err(failure)?);
        match self.send(tool, &tool.call(Some(&arguments))) {
            (Reply::Success, Ok(response)) => Ok(Output::of_result(&response["result"], pattern)),
            (transient @ Reply::Transient(_), _) => Err(transient),
            (_, response) => {
                let answer = Box::new(response.map(|response| Message::of(&response)));
                Err(failure(StepProblem::Failed { tool: name.to_owned(), arguments, answer }))
            }
        }
    }
}
