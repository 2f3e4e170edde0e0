//! The values that a working call has for other tools: those that it sent, and those in its result.

use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::{Match, State};
use serde_json::Value;

use super::attempt::{Attempt, CallPair};
use super::json::{self, Arguments, Leaf};
use super::names::{self, Class, Verb};
use super::privacy::Privacy;
use super::references::{SAMPLE_WORD, sample_of, unique_word_of};
use super::tool_info::ToolInfo;
use crate::driver::Output;
use crate::unique::has_unique_word;

const MOST_PER_RESULT: usize = 60;
const MOST_DEPTH: usize = 6;
/// A longer string is content, and does not identify anything.
const LONGEST_VALUE: usize = 200;
/// A value with no key of its own, such as an item of a bare list, is treated as if it had this one.
const DEFAULT_KEY: &str = "name";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueKind {
    /// An argument with the step's unique word, which now names what the step created.
    NewName,
    /// Any other argument that the search found. It has worked for this tool, and may work for another.
    Argument,
    Result,
}

pub(super) struct StepValue {
    pub(super) kind: ValueKind,
    /// The value as a recipe would have it, such as `${create_task.id}`.
    pub(super) value: Value,
    /// The real value in one call, such as `41`.
    pub(super) sample: Value,
    /// The words of the value's key.
    pub(super) words: Vec<String>,
    pub(super) class: Option<Class>,
    /// The nouns of the value's key, or else of its parent's: `task` for both `task_id` and `task.id`.
    pub(super) nouns: Vec<String>,
    /// Whether the value may name data that `learn` did not create.
    pub(super) is_foreign: bool,
}

impl StepValue {
    fn new(kind: ValueKind, value: Value, sample: Value, key: &str, parent_key: &str) -> Self {
        let words = names::words(key);
        let mut nouns = names::nouns(&words);
        if nouns.is_empty() {
            nouns = names::nouns(&names::words(parent_key));
        }
        let class = names::class(&words);
        Self { kind, value, sample, words, class, nouns, is_foreign: false }
    }
}

/// `arguments` are as the step has them, and `sent` as one call had them.
pub(super) fn in_arguments(
    info: &ToolInfo<'_>,
    arguments: Arguments,
    sent: &Value,
    state: &State,
) -> Vec<StepValue> {
    let (own_word, minimal) = (unique_word_of(&info.step), Value::Object(info.minimal.clone()));
    let mut found = Vec::new();
    for Leaf { pointer, name, value } in json::leaves(&arguments.into()) {
        let Some(sample) = sent.pointer(&pointer) else { continue };
        let argument = pointer.split('/').nth(1).unwrap_or_default();
        let as_kind = |kind| StepValue::new(kind, value.clone(), sample.clone(), name, argument);
        let text = value.as_str().unwrap_or_default();
        if text.contains(&own_word) {
            found.push(as_kind(ValueKind::NewName));
            // The word alone is a name too: that of the table in a statement, or of the note in a path.
            if text != own_word {
                let word = own_word.as_str().into();
                found.push(StepValue::new(
                    ValueKind::NewName,
                    word,
                    SAMPLE_WORD.into(),
                    DEFAULT_KEY,
                    "",
                ));
            }
        } else if state.has_reference(text) || minimal.pointer(&pointer) != Some(value) {
            found.push(as_kind(ValueKind::Argument));
        }
    }
    found
}

/// For a step that makes a file or a folder.
pub(super) fn of_path(step: &str, path: &str) -> StepValue {
    StepValue::new(
        ValueKind::NewName,
        format!("${{{step}}}").into(),
        sample_of(&path.into()),
        "path",
        "",
    )
}

/// Reads the first result. The repeat shows which values are always there, and which are new each time.
pub(super) fn in_result(
    info: &ToolInfo<'_>,
    calls: &CallPair,
    pattern: Option<&Match>,
    privacy: &Privacy,
) -> Vec<StepValue> {
    let first = Output::of_result(&calls.first.result, pattern);
    let repeat = Output::of_result(&calls.repeat.result, pattern);
    let has_repeat = calls.repeat.result["isError"] != true && !calls.repeat.result.is_null();
    let creates = info.purpose.verb == Verb::Create;
    // The groups of a `match` are about whatever their text is about.
    let is_about_our_data =
        creates || pattern.is_some() && calls.first.has_unique_word_in(&first.text);

    let mut found: Vec<StepValue> = Vec::new();
    for field in fields(&first, &calls.first, is_about_our_data) {
        let path = field.path.join(".");
        let reference = Value::from(format!("${{{}.{path}}}", info.step));
        let repeated = repeat.get(&path);
        let is_unreliable = has_repeat && repeated.is_none();
        // A reference reads the first document that has the path, and a result can have several.
        let is_shadowed = first.get(&path).as_ref() != Some(field.value);
        let is_duplicate = found.iter().any(|earlier| earlier.value == reference);
        let is_private = !privacy.allows_key(&path);
        if is_unreliable
            || is_shadowed
            || is_duplicate
            || is_private
            || field.is_echo(&calls.first, creates)
        {
            continue;
        }
        let (key, parent_key) = field.keys();
        let mut value =
            StepValue::new(ValueKind::Result, reference, field.value.clone(), key, parent_key);
        value.is_foreign = !field.is_ours(&calls.first, repeated.as_ref());
        found.push(value);
    }
    found
}

/// A string or an integer in a result.
struct Field<'r> {
    /// The keys and indices that lead to the value.
    path: Vec<&'r str>,
    value: &'r Value,
    /// Whether the value is in an object that the call created, or that has one of our unique words.
    is_in_our_data: bool,
}

impl Field<'_> {
    /// The value's own key and its parent's, with indices left out: `id` and `tasks` for `tasks.0.id`.
    fn keys(&self) -> (&str, &str) {
        let mut keys = self.path.iter().rev().filter(|key| key.parse::<usize>().is_err());
        (keys.next().unwrap_or(&DEFAULT_KEY), keys.next().unwrap_or(&""))
    }

    /// A value that was sent is already known as an argument. The id of something new is kept all the same,
    /// since it can equal an argument by chance.
    fn is_echo(&self, call: &Attempt, creates: bool) -> bool {
        let is_id = |key: &&str| is_id_key(key);
        let is_new_id = creates && self.path.last().is_some_and(is_id);
        !is_new_id && json::has_leaf(&call.sent, self.value)
    }

    /// A value is ours if it has our unique word, or if it is in our data and is new in each result.
    fn is_ours(&self, call: &Attempt, repeated: Option<&Value>) -> bool {
        let is_new_each_time = repeated.is_some_and(|repeated| repeated != self.value);
        call.has_unique_word_in(&self.value.to_string()) || self.is_in_our_data && is_new_each_time
    }
}

fn is_id_key(key: &str) -> bool {
    names::class(&names::words(key)) == Some(Class::Id)
}

fn fields<'r>(output: &'r Output, call: &Attempt, is_about_our_data: bool) -> Vec<Field<'r>> {
    let mut found = Vec::new();
    for document in &output.documents {
        let is_in_our_data = is_about_our_data || call.has_unique_word_in(&document.to_string());
        collect_fields(
            Field { path: Vec::new(), value: document, is_in_our_data },
            call,
            &mut found,
        );
    }
    found
}

fn collect_fields<'r>(field: Field<'r>, call: &Attempt, found: &mut Vec<Field<'r>>) {
    if field.path.len() > MOST_DEPTH || found.len() >= MOST_PER_RESULT {
        return;
    }
    let child = |key: &'r str, value, is_in_our_data| Field {
        path: [&field.path[..], &[key]].concat(),
        value,
        is_in_our_data,
    };
    match field.value {
        Value::Object(members) => {
            for (key, value) in readable_members(members) {
                collect_fields(child(key, value, field.is_in_our_data), call, found);
            }
        }
        // Only the first item is read, since the positions of the others depend on what else is listed.
        Value::Array(items) if !items.is_empty() => {
            let text = items[0].to_string();
            let is_only_value = items.len() == 1 && !items[0].is_object();
            let is_ours = call.has_unique_word_in(&text) || field.is_in_our_data && is_only_value;
            // Any other unique word was left by an earlier call, and will not be there on a fresh start.
            if is_ours || !has_unique_word(&text) {
                collect_fields(child("0", &items[0], is_ours), call, found);
            }
        }
        Value::String(text) if (1..=LONGEST_VALUE).contains(&text.len()) => found.push(field),
        Value::Number(number) if number.is_i64() => found.push(field),
        _ => {}
    }
}

/// The members whose keys a reference can spell. Ids come first, so that the limit does not cut them off.
fn readable_members(members: &Arguments) -> Vec<(&String, &Value)> {
    let mut members = sorted(members);
    members.retain(|(key, _)| !key.is_empty() && !key.contains(['.', '}', '$']));
    members.sort_by_key(|(key, _)| !is_id_key(key));
    members
}
