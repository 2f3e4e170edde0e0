//! The values that a working call has for other tools: its arguments, and what its result names.

use mcp_verdict_core::recipes::{Match, State};
use serde_json::Value;

use super::form::{Arguments, Form};
use super::names::{self, Class, Verb};
use super::slot::leaves;
use super::trial::Attempt;
use crate::driver::Output;
use crate::scratch::has_unique_word;

const MOST_PER_RESULT: usize = 60;
const DEEPEST: usize = 6;
/// A longer string is content, and no handle on anything.
const LONGEST_VALUE: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The unique word that the step has given to something.
    Named,
    /// Any other argument, which has served this tool and may serve another.
    Proven,
    Result,
}

pub(super) struct Offer {
    pub(super) source: Source,
    pub(super) value: Value,
    /// What it came to in the last call.
    pub(super) sample: Value,
    /// Of the name that it stands under.
    pub(super) words: Vec<String>,
    pub(super) class: Option<Class>,
    /// What its name says that it belongs to, or else what the name of its object says.
    pub(super) things: Vec<String>,
    pub(super) is_foreign: bool,
}

impl Offer {
    fn new(source: Source, (value, sample): (Value, &Value), name: &str, parent: &str) -> Self {
        let words = names::words(name);
        let own = Some(names::things(&words)).filter(|things| !things.is_empty());
        let things = own.unwrap_or_else(|| names::things(&names::words(parent)));
        let class = names::class(&words);
        Self { source, value, sample: sample.clone(), words, class, things, is_foreign: false }
    }
}

/// `arguments` are the step's.
pub(super) fn of_arguments(
    form: &Form<'_>,
    arguments: &Arguments,
    call: &Attempt,
    state: &State,
) -> Vec<Offer> {
    let (own_word, mut offers) = (format!("${{unique.{}}}", form.step), Vec::new());
    for (pointer, name, value) in leaves("", "", &Value::Object(arguments.clone())) {
        let Some(sample) = call.sent.pointer(&pointer) else { continue };
        let parent = pointer.split('/').nth(1).unwrap_or_default();
        let offer = |source, value, name| Offer::new(source, (value, sample), name, parent);
        match value.as_str() {
            Some(text) if text.contains(&own_word) => {
                offers.push(offer(Source::Named, value.clone(), name));
                // As the name of a table in its statement, or of a note in its path.
                if text != own_word {
                    offers.push(Offer {
                        sample: super::WORD.into(),
                        things: Vec::new(),
                        ..offer(Source::Named, own_word.as_str().into(), "name")
                    });
                }
            }
            Some(text) if state.has_reference(text) => {
                offers.push(offer(Source::Proven, value.clone(), name))
            }
            _ if Value::Object(form.minimal.clone()).pointer(&pointer) != Some(value) => {
                offers.push(offer(Source::Proven, value.clone(), name));
            }
            _ => {}
        }
    }
    offers
}

/// Reads the results of two calls in a row. A value is ours if it has our word in it, or is new in each
/// result and comes from a tool that makes things or stands beside our word.
pub(super) fn of_results(
    form: &Form<'_>,
    calls: &[Attempt; 2],
    pattern: Option<&Match>,
) -> Vec<Offer> {
    let [output, next] = calls.each_ref().map(|call| Output::of_result(&call.result, pattern));
    let mut reader = Reader { words: &calls[0].words, found: Vec::new() };
    for document in &output.documents {
        let is_about_ours = form.purpose.verb == Verb::Create
            || reader.has_our_word(document)
            || pattern.is_some() && reader.has_our_word(&output.text.as_str().into());
        reader.read(document, &mut Vec::new(), is_about_ours);
    }
    // What was sent is offered as an argument, with no need of this step if it came from another.
    let sent = leaves("", "", &calls[0].sent);
    reader.found.retain(|(steps, sample, _)| {
        let is_handle = form.purpose.verb == Verb::Create
            && steps
                .last()
                .is_some_and(|name| names::class(&names::words(name)) == Some(Class::Id));
        is_handle || sent.iter().all(|(.., sent)| sent != sample)
    });
    let mut offers: Vec<Offer> = Vec::new();
    for (steps, sample, is_about_ours) in &reader.found {
        let path = steps.join(".");
        let value = Value::from(format!("${{{}.{path}}}", form.step));
        let again = next.get(&path);
        let is_lasting =
            again.is_some() || calls[1].result["isError"] == true || calls[1].result.is_null();
        if !is_lasting
            || output.get(&path).as_ref() != Some(sample)
            || offers.iter().any(|offer| offer.value == value)
        {
            continue;
        }
        let mut named =
            steps.iter().rev().filter(|step| step.parse::<usize>().is_err()).map(String::as_str);
        let (name, parent) = (named.next().unwrap_or("name"), named.next().unwrap_or_default());
        let is_new = again.is_some_and(|again| again != **sample);
        let is_foreign = !(reader.has_our_word(sample) || is_new && *is_about_ours);
        offers.push(Offer {
            is_foreign,
            ..Offer::new(Source::Result, (value, sample), name, parent)
        });
    }
    offers
}

struct Reader<'r> {
    words: &'r [String],
    /// The path to each value, and whether the thing that it belongs to is ours.
    found: Vec<(Vec<String>, &'r Value, bool)>,
}

impl<'r> Reader<'r> {
    fn has_our_word(&self, value: &Value) -> bool {
        let text = value.to_string();
        self.words.iter().any(|word| text.contains(word))
    }

    fn read(&mut self, value: &'r Value, path: &mut Vec<String>, is_about_ours: bool) {
        if path.len() > DEEPEST || self.found.len() >= MOST_PER_RESULT {
            return;
        }
        let below: Vec<_> = match value {
            Value::Object(members) => {
                let mut members = super::sorted(members);
                members.retain(|(name, _)| !name.is_empty() && !name.contains(['.', '}', '$']));
                // Where there are many, the handles are to be among those that are read.
                members
                    .sort_by_key(|(name, _)| names::class(&names::words(name)) != Some(Class::Id));
                members
                    .into_iter()
                    .map(|(name, member)| (name.clone(), member, is_about_ours))
                    .collect()
            }
            // Only the first item has a place that does not move. One that an earlier call has left will be gone.
            Value::Array(items) => (items.first().into_iter())
                .map(|item| {
                    (
                        "0".to_owned(),
                        item,
                        self.has_our_word(item)
                            || is_about_ours && items.len() == 1 && !item.is_object(),
                    )
                })
                .filter(|(_, item, is_ours)| *is_ours || !has_unique_word(&item.to_string()))
                .collect(),
            Value::String(text) if text.is_empty() || text.len() > LONGEST_VALUE => Vec::new(),
            _ => {
                let is_handle = value.is_string() || value.is_i64();
                self.found.extend(is_handle.then(|| (path.clone(), value, is_about_ours)));
                Vec::new()
            }
        };
        for (step, value, is_about_ours) in below {
            path.push(step);
            self.read(value, path, is_about_ours);
            path.pop();
        }
    }
}
