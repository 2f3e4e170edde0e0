//! The `${…}` references that the search writes.
//!
//! A learned step `x` names what it creates `${unique.x}`. Another call can then use that name without
//! reading it from a result, as long as it needs `x`.

use mcp_verdict_core::recipes::{Segment, State, UNIQUE};
use serde_json::Value;

use super::file_steps;

pub(super) const UNIQUE_WORD: &str = "${unique}";
pub(super) const SCRATCH_FOLDER: &str = "${scratch}";
/// Has the length and the alphabet of a real unique word.
pub(super) const SAMPLE_WORD: &str = "zqaaaaaaaa";

pub(super) fn unique_word_of(step: &str) -> String {
    format!("${{unique.{step}}}")
}

/// The name of the step that repeats `step`, for a call that needs two things of one sort.
pub(super) fn second_instance_of(step: &str) -> String {
    format!("{step}-2")
}

/// The steps whose unique word a text uses.
pub(super) fn unique_word_owners(state: &State, text: &str) -> Vec<String> {
    let mut steps = Vec::new();
    for segment in state.segments(text) {
        if let Segment::Reference(reference) = segment
            && reference.name == UNIQUE
            && state.step(reference.path).is_some()
        {
            steps.push(reference.path.to_owned());
        }
    }
    steps
}

/// What the references of a text start with: `task` for `${task.id}`.
pub(super) fn referenced_names<'t>(state: &State, text: &'t str) -> Vec<&'t str> {
    let mut names = Vec::new();
    for segment in state.segments(text) {
        if let Segment::Reference(reference) = segment {
            names.push(reference.name);
        }
    }
    names
}

/// Puts a likely text in the place of each reference, so that the value can be checked against a schema.
pub(super) fn sample_of(value: &Value) -> Value {
    let Some(text) = value.as_str() else { return value.clone() };
    let mut text = text.replace(SCRATCH_FOLDER, "/scratch");
    while let Some(start) = text.find("${")
        && let Some(length) = text[start..].find('}')
    {
        let sample = match file_steps::extension_of(&text[start + 2..start + length]) {
            Some(extension) => format!("{SAMPLE_WORD}.{extension}"),
            None => SAMPLE_WORD.to_owned(),
        };
        text.replace_range(start..=start + length, &sample);
    }
    text.into()
}
