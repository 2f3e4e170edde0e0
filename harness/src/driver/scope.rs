//! The values that one call and its steps share.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Call, Reference, SCRATCH, Segment, State, UNIQUE, strings_in};
use mcp_verdict_core::text::printable;
use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use super::bind::adapted;
use super::{Driver, Output, STEP, WITHHELD, converted, substitute};
use crate::exchange::{Entry, transcript_text};
use crate::outside::Withheld;
use crate::scratch::Scratch;
use crate::session::ToolCall;
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Finding, Level, Repeat};
use crate::words::{SHOWN_TEXT, server_text, shown};

/// A shorter value could be in an error by chance.
const SHORTEST_ECHO: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Scope {
    scratch: Option<Arc<Scratch>>,
    /// What each step gave, by its name.
    pub(crate) outputs: HashMap<String, Arc<Output>>,
    /// The steps that have been taken, those of `connect` first.
    pub(crate) steps: Vec<Entry>,
    /// The word of each `${unique.NAME}`, by that name.
    words: HashMap<String, String>,
    /// Each text that was put in, with its stand-in in the plan.
    pub(super) echoes: Vec<(String, String)>,
    /// A host or an outside path of the call or its steps, in whose place a made-up one was sent.
    pub(crate) replaced: Option<Withheld>,
}

impl Scope {
    pub(crate) fn new(scratch: Arc<Scratch>) -> Self {
        Self { scratch: Some(scratch), ..Self::default() }
    }

    pub(crate) fn scratch(&self) -> &Arc<Scratch> {
        self.scratch.as_ref().expect("a scope that is used belongs to a connection")
    }

    pub(super) fn add_step(&mut self, name: &str, output: Output, entry: Entry) {
        self.outputs.insert(name.to_owned(), Arc::new(output));
        self.steps.push(entry);
    }

    /// Says where a problem is. `step` is `None` for the arguments of the call itself.
    pub(super) fn failure(&self, step: Option<&str>, mut problem: Finding) -> Finding {
        let place = match step {
            Some(step) => format!("[steps.{}]", printable(step)),
            None if problem.is(&[WITHHELD]) => return problem,
            None => "the tool's known-good `arguments`".to_owned(),
        };
        problem.headline = format!("in {place}: {}", problem.headline);
        problem.rows.insert(0, ("steps", transcript_text(&self.steps)));
        (problem.cause, problem.step, problem.group) = (STEP.name, step.map(str::to_owned), None);
        problem
    }

    /// The tool, and the call as it can be sent.
    pub(super) fn fill_call(
        &mut self,
        driver: &Driver,
        call: &Call,
    ) -> Result<(Arc<Tool>, ToolCall), Finding> {
        let filled = driver.target.callable(&call.tool).and_then(|tool| {
            let filled = self.without_outside_values(&driver.state, &tool, call)?;
            Ok((tool, filled))
        });
        filled.map_err(|problem| self.failure(None, problem))
    }

    pub(super) fn without_outside_values(
        &mut self,
        state: &State,
        tool: &Tool,
        call: &Call,
    ) -> Result<ToolCall, Finding> {
        let filled = self.arguments(state, tool, &call.arguments)?;
        let safer = substitute::in_scope(tool, state, &filled, None, self)?;
        Ok(tool.call(Some(&compact(&safer.unwrap_or(filled)))))
    }

    /// A string that is just one reference keeps the value's type.
    pub(crate) fn value(&mut self, state: &State, template: &str) -> Result<Value, Finding> {
        match state.segments(template)[..] {
            [Segment::Reference(only)] => self.look_up(only),
            _ => self.text(state, template).map(Value::String),
        }
    }

    pub(crate) fn text(&mut self, state: &State, template: &str) -> Result<String, Finding> {
        self.fill(state, template, str::to_owned)
    }

    /// A regex in which each reference stands for its value as plain text.
    pub(super) fn regex(&mut self, state: &State, template: &str) -> Result<Regex, Finding> {
        let source = self.fill(state, template, regex_syntax::escape)?;
        let problem = || format!("with its references filled in, `{}` is no regex", shown(&source));
        Regex::new(&source).map_err(|_| mistake(problem()))
    }

    fn fill(
        &mut self,
        state: &State,
        template: &str,
        escape: fn(&str) -> String,
    ) -> Result<String, Finding> {
        let mut text = String::new();
        for segment in state.segments(template) {
            match segment {
                Segment::Text(plain) => text += plain,
                Segment::Unknown(whole) => text += &escape(whole),
                Segment::Reference(reference) => match self.look_up(reference)? {
                    Value::String(value) => text += &escape(&value),
                    other => text += &escape(&compact(&other)),
                },
            }
        }
        Ok(text)
    }

    /// The arguments of a step, with every reference put in.
    pub(crate) fn arguments(
        &mut self,
        state: &State,
        tool: &Tool,
        written: &Map<String, Value>,
    ) -> Result<Value, Finding> {
        let written = Value::Object(written.clone());
        let mut values = Vec::new();
        for (pointer, template) in strings_in(&written) {
            if state.has_reference(template) {
                values.push((pointer, self.value(state, template)?));
            }
        }
        let with = |values: &[(String, Value)]| {
            let mut call = written.clone();
            for (pointer, value) in values {
                call.pointer_mut(pointer).into_iter().for_each(|place| place.clone_from(value));
            }
            call
        };
        let is_allowed = |values: &[_]| tool.allows(&with(values));
        let can_adapt = values.iter().any(|(_, value)| converted(value).is_some());
        Ok(with(&can_adapt.then(|| adapted(&values, is_allowed)).flatten().unwrap_or(values)))
    }

    fn look_up(&mut self, reference: Reference<'_>) -> Result<Value, Finding> {
        match reference.name {
            UNIQUE => {
                let word = self.words.entry(reference.path.to_owned());
                Ok(word.or_insert_with(unique_word).as_str().into())
            }
            SCRATCH => Ok(self.scratch().path().to_string_lossy().into()),
            step => {
                let output = self.outputs.get(step).cloned().unwrap_or_default();
                output.get(reference.path).ok_or_else(|| {
                    let result =
                        output.documents.first().map_or_else(|| output.text.clone(), compact);
                    mistake(format!(
                        "the step's result has nothing for `{}`",
                        printable(reference.whole)
                    ))
                    .row("result", server_text(&result, SHOWN_TEXT))
                    .repeated(Repeat::IfLeftovers)
                })
            }
        }
    }

    /// The text of `${unique.NAME}`, if that has been used.
    pub(crate) fn word(&self, name: &str) -> Option<&str> {
        self.words.get(name).map(String::as_str)
    }

    /// Has `${unique.NAME}` stand for this text from now on.
    pub(crate) fn set_word(&mut self, name: &str, text: String) {
        self.words.insert(name.to_owned(), text);
    }

    /// Each `NAME` of `${unique.NAME}` that has been used, with its word.
    pub(crate) fn words(&self) -> &HashMap<String, String> {
        &self.words
    }

    /// The words of `${unique}` that this call and its steps have used.
    pub(crate) fn unique_words(&self) -> impl Iterator<Item = &str> {
        self.words.values().map(String::as_str)
    }

    /// An error as it would read had the planned call been sent, so that two calls' errors can be compared.
    pub(crate) fn as_planned(&self, error: &str) -> String {
        let folder = self.scratch.as_ref().map(|scratch| scratch.path().to_string_lossy());
        let mut echoes: Vec<(&str, &str)> =
            self.echoes.iter().map(|(sent, planned)| (&**sent, &**planned)).collect();
        echoes.extend(self.unique_words().map(|word| (word, UNIQUE)));
        echoes.extend(folder.as_deref().map(|folder| (folder, SCRATCH)));
        echoes.retain(|(sent, _)| sent.len() >= SHORTEST_ECHO);
        echoes.sort_by_key(|(sent, _)| std::cmp::Reverse(sent.len()));
        echoes
            .into_iter()
            .fold(error.to_owned(), |text, (sent, planned)| text.replace(sent, planned))
    }
}

/// A mistake in the settings fails. What the server does to a step proves nothing about the case after it.
fn mistake(problem: String) -> Finding {
    let mut finding = STEP.saying(problem);
    finding.level = Level::Failed;
    finding
}
