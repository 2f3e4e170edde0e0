//! A call with its own steps and unique words, and the reads that follow it.

use std::sync::Arc;

use mcp_verdict_core::recipes::{Action, Segment, Source, UNIQUE};
use serde_json::{Value, json};

use crate::driver::{Driver, Exchange, Output, Scope, StepError, StepProblem};
use crate::judge::result;
use crate::meaning::json::Arguments;
use crate::outcome::{Cause, Doubt, Evidence, Outcome};
use crate::reply::Reply;
use crate::scratch::unique_words_in;
use crate::suite::Tool;

/// Why a request has no orderly answer: a step failed, or it met a crash or an outage.
pub(crate) type Trouble = Box<Outcome>;

/// A request that has got a result or an orderly error.
pub(crate) struct Answered {
    /// The tool, or the resource's URI.
    pub(crate) name: String,
    pub(crate) scope: Scope,
    pub(crate) exchange: Exchange,
}

fn trouble(cause: impl Into<Cause>) -> Trouble {
    Box::new(cause.into().into())
}

pub(super) fn unusable(problem: StepProblem) -> Trouble {
    trouble(Box::new(StepError { step: None, problem, earlier_steps: Vec::new() }))
}

/// Takes the steps that the tool needs, and those that the arguments refer to.
pub(crate) fn steps_for(
    driver: &mut Driver,
    tool: &Tool,
    arguments: &Arguments,
) -> Result<Scope, Trouble> {
    let state = Arc::clone(&driver.target().state);
    driver.take_steps_for(arguments, state.needs(tool.name())).map_err(trouble)
}

pub(crate) fn call(
    driver: &mut Driver,
    tool: &Tool,
    arguments: &Arguments,
) -> Result<Answered, Trouble> {
    let scope = steps_for(driver, tool, arguments)?;
    call_in(driver, tool, arguments, scope)
}

/// Makes a call after steps that have been taken already.
pub(crate) fn call_in(
    driver: &mut Driver,
    tool: &Tool,
    arguments: &Arguments,
    mut scope: Scope,
) -> Result<Answered, Trouble> {
    let exchange = driver.call_in(&mut scope, tool, arguments).map_err(trouble)?;
    let cause = result::not_an_answer(tool, &exchange);
    let answered = Answered { name: tool.name().to_owned(), scope, exchange };
    match cause {
        // The cases report a result of the wrong shape, and it can be read all the same.
        None
        | Some(
            Cause::Result(_)
            | Cause::Inconclusive(Doubt::InvalidOutputSchema(_) | Doubt::ResultTooLarge),
        ) => Ok(answered),
        Some(cause) => Err(Box::new(answered.outcome(cause))),
    }
}

fn as_read(mut outcome: Outcome, name: &str) -> Outcome {
    if let Some(evidence) = &mut outcome.evidence {
        let arguments = evidence.sent.take().filter(|sent| sent != name);
        evidence.reader = Some(format!("{name} {}", arguments.unwrap_or_default()));
    }
    outcome
}

impl Answered {
    pub(crate) fn has_succeeded(&self) -> bool {
        matches!(self.exchange.reply.answer(), Reply::Success)
    }

    pub(crate) fn response(&self) -> &Value {
        self.exchange
            .response
            .as_ref()
            .and_then(|response| response.as_ref().ok())
            .unwrap_or(&Value::Null)
    }

    /// How often a success has this word.
    pub(crate) fn count(&self, word: &str) -> usize {
        if self.has_succeeded() {
            self.response().to_string().to_ascii_lowercase().matches(word).count()
        } else {
            0
        }
    }

    /// Whether a success has this word, though the request had not.
    pub(crate) fn shows(&self, word: &str) -> bool {
        self.count(word) > 0 && !self.exchange.sent.as_ref().is_some_and(|sent| sent.contains(word))
    }

    /// Whether the answer has a unique word from another call than this one and its steps.
    pub(crate) fn shows_other_records(&self) -> bool {
        let own = self.scope.made_up_texts();
        unique_words_in(&self.response().to_string())
            .any(|word| own.iter().all(|(text, _)| !text.contains(word)))
    }

    /// A cause, with this request as its evidence.
    pub(crate) fn outcome(&self, cause: impl Into<Cause>) -> Outcome {
        let mut evidence = Evidence::of(&self.exchange);
        evidence.iter_mut().for_each(|evidence| evidence.steps.clone_from(&self.scope.steps));
        Outcome::new(cause, evidence)
    }

    /// The same for a read. Its evidence names the reader, and has the write as its last step.
    pub(crate) fn outcome_of_read(&self, cause: impl Into<Cause>) -> Outcome {
        as_read(self.outcome(cause), &self.name)
    }

    /// Reads what this call has done.
    pub(crate) fn read(&self, driver: &mut Driver, source: &Source) -> Result<Self, Trouble> {
        let (target, mut scope) = (Arc::clone(driver.target()), self.scope_for(driver, source));
        match source {
            Source::Call { tool: name, arguments } => match target.suite.tool(name) {
                Some(tool) => match target.held_back(tool) {
                    Some(why) => Err(unusable(StepProblem::HeldBack(name.clone(), why))),
                    None => call_in(driver, tool, arguments, scope)
                        .map_err(|trouble| as_read(*trouble, name).into()),
                },
                None => Err(unusable(StepProblem::NotListed(name.clone()))),
            },
            Source::Resource { uri } => {
                let uri = scope.text(&target.state, uri).map_err(unusable)?;
                let exchange =
                    driver.ask("resources/read", &uri, &json!({"uri": uri})).map_err(trouble)?;
                match exchange.reply {
                    Reply::Missing(failed) => Err(trouble(*failed)),
                    Reply::Transient(error) => Err(trouble(Doubt::Transient(error))),
                    _ => Ok(Self {
                        name: uri.clone(),
                        scope,
                        exchange: Exchange { sent: Some(uri), ..exchange },
                    }),
                }
            }
        }
    }

    /// A read such as `get_task` refers to the step that makes a task. This call stands for that step, unless it
    /// has itself built on it.
    fn scope_for(&self, driver: &Driver, source: &Source) -> Scope {
        let (state, mut scope) = (&driver.target().state, self.scope.clone());
        scope.steps.extend(self.exchange.entry.clone());
        for segment in source.texts().into_iter().flat_map(|text| state.segments(text)) {
            let Segment::Reference(reference) = segment else { continue };
            let step = if reference.name == UNIQUE { reference.path } else { reference.name };
            if let Some(Action::Call { tool, pattern, .. }) =
                state.step(step).map(|step| &step.action)
                && (*tool == self.name || !self.scope.outputs.contains_key(step))
            {
                let output = Output::of_result(&self.response()["result"], pattern.as_ref());
                scope.outputs.insert(step.to_owned(), Arc::new(output));
                self.scope
                    .word("")
                    .into_iter()
                    .for_each(|word| scope.set_word(step, word.to_owned()));
            }
        }
        scope
    }
}
