//! The valid calls that meet a crash or an unusable result. They are kept, and become tests.

use mcp_verdict_core::recipes::{Call, Recipe};
use serde_json::Value;

use super::attempt::Attempt;
use super::candidate::{Candidate, Origin};
use super::event::Reason;
use super::learner::Learner;
use super::{Stop, json, names, sources};
use crate::exchange::Exchange;
use crate::suite::Tool;
use crate::unique::has_unique_word;
use crate::verdict::Finding;

const MOST_KEPT: usize = 3;

/// The calls stay after the fault is mended, so that it stays mended.
pub(super) struct Faults {
    pub(super) calls: Vec<Call>,
    /// The words of each error so far. One call for each is enough.
    errors: Vec<Vec<String>>,
    /// Whether the calls are from the last `learn`. Their errors are not known, so none is added beside them.
    is_from_last_time: bool,
}

pub(super) fn is_faulty(tool: &Tool, exchange: &Exchange) -> bool {
    let is_kept = |fault: Finding| match fault.missing_reply() {
        // A test that waits for a timeout would slow every run.
        Some(failed) => failed.is_breakdown() && !failed.error.is_timeout(),
        None => fault.has_failed() && exchange.denial(tool).is_none(),
    };
    exchange.fault(tool).is_some_and(is_kept)
}

impl Faults {
    pub(super) fn after(old: Option<&Recipe>) -> Self {
        let calls = old.map(|old| old.faulty_calls.clone()).unwrap_or_default();
        Self { is_from_last_time: !calls.is_empty(), calls, errors: Vec::new() }
    }

    pub(super) fn note(&mut self, call: Call, attempt: &Attempt) {
        let mut words = if attempt.result["isError"] == true || attempt.result.is_null() {
            names::words(&attempt.text)
        } else {
            Vec::new()
        };
        words.retain(|word| word.chars().all(char::is_alphabetic) && !has_unique_word(word));
        // TOML has no null.
        let is_new = !self.errors.contains(&words)
            && !call.arguments.values().any(|value| json::has_leaf(value, &Value::Null));
        if is_new && !self.is_from_last_time && self.calls.len() < MOST_KEPT {
            self.errors.push(words);
            self.calls.push(call);
        }
    }
}

impl Learner<'_> {
    /// A tool that takes a file will be given one of the wrong kind some day. Only a fault is of interest here.
    pub(super) fn try_another_kind_of_file(&mut self, index: usize) -> Result<(), Stop> {
        let Some(working) = &self.tools[index].working else { return Ok(()) };
        let mut paths = working.draft.chosen.iter();
        let other = paths.find_map(|(pointer, chosen)| {
            Some((pointer, sources::of_another_kind(chosen.value.as_str()?)?))
        });
        let Some((pointer, path)) = other else { return Ok(()) };
        let draft = working.draft.with_value(pointer, Candidate::new(path, 0, Origin::Path));
        self.call(index, &draft, &Reason::OtherKindOfFile).map(drop)
    }
}
