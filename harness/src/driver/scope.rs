//! The values that one call and its steps share.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::{Reference, SCRATCH, Segment, State, UNIQUE, strings_in};
use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use super::bind::adapted;
use super::{Entry, Output, StepError, StepProblem, Unsent};
use crate::outside::Withheld;
use crate::scratch::{Scratch, unique_word};
use crate::suite::Tool;

/// A shorter value could be in an error by chance.
const SHORTEST_ECHO: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Scope {
    scratch: Option<Arc<Scratch>>,
    /// What each step gave, by its name.
    pub(crate) outputs: HashMap<String, Arc<Output>>,
    /// The steps that have been taken, those of `connect` first.
    pub(crate) steps: Vec<Arc<Entry>>,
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

    pub(super) fn add_step(&mut self, name: &str, output: Output, entry: Option<Arc<Entry>>) {
        self.outputs.insert(name.to_owned(), Arc::new(output));
        self.steps.extend(entry);
    }

    /// `step` is `None` where the fault is in the arguments of the call itself.
    pub(super) fn failure(&self, step: Option<&str>, problem: StepProblem) -> Unsent {
        let (step, earlier_steps) = (step.map(str::to_owned), self.steps.clone());
        let problem = match (problem, &self.replaced) {
            // The step may only have failed for want of that value.
            (StepProblem::Failed { answer, .. }, Some(replaced)) if answer.is_ok() => {
                StepProblem::Withheld(replaced.clone())
            }
            (problem, _) => problem,
        };
        Unsent::Step(Box::new(StepError { step, problem, earlier_steps }))
    }

    /// A string that is just one reference keeps the value's type.
    pub(crate) fn value(&mut self, state: &State, template: &str) -> Result<Value, StepProblem> {
        match state.segments(template)[..] {
            [Segment::Reference(only)] => self.look_up(only),
            _ => self.text(state, template).map(Value::String),
        }
    }

    pub(crate) fn text(&mut self, state: &State, template: &str) -> Result<String, StepProblem> {
        self.fill(state, template, str::to_owned)
    }

    /// A regex in which each reference stands for its value as plain text.
    pub(super) fn regex(&mut self, state: &State, template: &str) -> Result<Regex, StepProblem> {
        let source = self.fill(state, template, regex_syntax::escape)?;
        Regex::new(&source).map_err(|_| StepProblem::InvalidRegex(source))
    }

    fn fill(
        &mut self,
        state: &State,
        template: &str,
        escape: fn(&str) -> String,
    ) -> Result<String, StepProblem> {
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
    ) -> Result<Value, StepProblem> {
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
        Ok(with(&adapted(&values, |values| tool.allows(&with(values))).unwrap_or(values)))
    }

    fn look_up(&mut self, reference: Reference<'_>) -> Result<Value, StepProblem> {
        match reference.name {
            UNIQUE => {
                let word = self.words.entry(reference.path.to_owned());
                Ok(word.or_insert_with(unique_word).as_str().into())
            }
            SCRATCH => Ok(self.scratch().path().to_string_lossy().into()),
            step => {
                let output = self.outputs.get(step).cloned().unwrap_or_default();
                output.get(reference.path).ok_or_else(|| StepProblem::NoSuchValue {
                    reference: reference.whole.to_owned(),
                    result: output.documents.first().map_or_else(|| output.text.clone(), compact),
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

    /// Each text that was made up for these calls, with what it stands for in a written call.
    pub(crate) fn made_up_texts(&self) -> Vec<(String, String)> {
        let reference = |name: &str| match name {
            "" => format!("${{{UNIQUE}}}"),
            _ => format!("${{{UNIQUE}.{name}}}"),
        };
        let mut texts: Vec<_> =
            self.words.iter().map(|(name, word)| (word.clone(), reference(name))).collect();
        texts.sort_by_key(|(_, reference)| (reference.len(), reference.clone()));
        texts.extend(self.echoes.iter().filter(|(sent, _)| sent.len() >= SHORTEST_ECHO).cloned());
        let folder =
            self.scratch.iter().map(|scratch| scratch.path().to_string_lossy().into_owned());
        texts.extend(folder.map(|folder| (folder, format!("${{{SCRATCH}}}"))));
        texts.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        texts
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
