//! Valid calls whose requests show where each argument goes.
//!
//! The planner gives "sample" to every text and 1 to every number, so two arguments could change places unseen.

use mcp_verdict_core::recipes::{Call, State};
use serde_json::Value;

use super::markers::PLANNERS_WORD;
use super::planned::fullest_call;
use super::references::{SAMPLE_WORD, UNIQUE_WORD};
use super::{make, smallest_call, variants};
use crate::backend::Request;
use crate::driver::Driver;
use crate::exchange::Exchange;
use crate::meaning::json::{self, Leaf};
use crate::suite::Tool;

/// Leaves past this many keep the planner's values.
const MOST_LEAVES: usize = 120;
/// A shorter value could be in a URL by chance.
const SHORTEST_IN_URL: usize = 3;

/// The smallest call and the fullest with a value of its own in each place, and the fullest with `false` and 0.
/// After those come the planner's own, for a tool that refuses ours.
pub(crate) fn telling_calls(state: &State, tool: &Tool) -> Vec<Call> {
    let Some(smallest) = smallest_call(tool) else { return Vec::new() };
    let is_given = |name: &str| state.values(tool.name()).any(|values| values.contains_key(name));
    let is_valid = |call: &Value| tool.allows(&with_stand_ins(tool, call));
    let mut fullest = Value::from(fullest_call(tool).unwrap_or(smallest.clone()).arguments);
    for variant in variants(tool) {
        let mut merged = fullest.clone();
        add_missing(&mut merged, &variant.arguments.into());
        if merged != fullest && is_valid(&merged) {
            fullest = merged;
        }
    }
    let changed = |call: &Value, other_values: &dyn Fn(&Leaf<'_>, usize) -> Vec<Value>| {
        let mut changed = call.clone();
        let leaves = json::leaves(call).into_iter().take(MOST_LEAVES).enumerate();
        for (nth, leaf) in leaves.filter(|(_, leaf)| {
            leaf.value == UNIQUE_WORD
                || !is_given(leaf.pointer.split('/').nth(1).unwrap_or_default())
        }) {
            let with = |value: &Value| {
                let mut other = changed.clone();
                json::set(&mut other, &leaf.pointer, value);
                Some(other).filter(&is_valid)
            };
            changed = other_values(&leaf, nth).iter().find_map(with).unwrap_or(changed);
        }
        changed
    };
    let [smallest, fullest] = [Value::from(smallest.arguments), fullest];
    let distinct = changed(&with_second_items(&fullest, &is_valid), &distinct_values);
    let all = [
        changed(&smallest, &distinct_values),
        distinct.clone(),
        changed(&distinct, &falsy_values),
        smallest,
        fullest,
    ];
    let mut calls: Vec<Call> = Vec::new();
    for call in
        all.into_iter().filter_map(|call| Some(Call::new(tool.name(), call.as_object()?.clone())))
    {
        calls.extend((!calls.contains(&call)).then_some(call));
    }
    calls
}

/// The call with a planned value in the place of each reference, for the schema to check.
fn with_stand_ins(tool: &Tool, call: &Value) -> Value {
    let mut planned = call.clone();
    for leaf in json::leaves(call)
        .iter()
        .filter(|leaf| leaf.value.as_str().is_some_and(|text| text.contains("${")))
    {
        let binding = tool
            .plan
            .bound
            .iter()
            .find(|binding| binding.pointer == leaf.pointer && *leaf.value == binding.template);
        let stand_in = binding.and_then(|binding| json::parse(&binding.stand_in).ok());
        json::set(&mut planned, &leaf.pointer, &stand_in.unwrap_or(SAMPLE_WORD.into()));
    }
    planned
}

fn add_missing(call: &mut Value, other: &Value) {
    match (call, other) {
        (Value::Object(own), Value::Object(others)) => {
            for (name, value) in others {
                add_missing(own.entry(name).or_insert_with(|| value.clone()), value);
            }
        }
        (Value::Array(own), Value::Array(others)) if own.is_empty() => own.clone_from(others),
        (Value::Array(own), Value::Array(others)) => {
            own.iter_mut().zip(others).for_each(|(item, other)| add_missing(item, other))
        }
        _ => {}
    }
}

/// A second item shows how a list is joined.
fn with_second_items(call: &Value, is_valid: &dyn Fn(&Value) -> bool) -> Value {
    let mut longer = call.clone();
    for leaf in json::leaves(call).into_iter().take(MOST_LEAVES) {
        let mut other = longer.clone();
        if let Some(Value::Array(items)) =
            leaf.pointer.strip_suffix("/0").and_then(|list| other.pointer_mut(list))
        {
            items.resize(items.len().max(2), leaf.value.clone());
            longer = if is_valid(&other) { other } else { longer };
        }
    }
    longer
}

/// A text is named after its place, such as `teamid0x`.
fn distinct_values(leaf: &Leaf<'_>, nth: usize) -> Vec<Value> {
    let name: String = leaf.name.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
    match leaf.value {
        Value::String(text) if text == PLANNERS_WORD || text == UNIQUE_WORD => {
            vec![format!("{}{nth}x", name.to_ascii_lowercase()).into()]
        }
        Value::Number(_) => vec![(nth + 2).into(), (nth % 7 + 2).into()],
        Value::Bool(_) => vec![true.into()],
        _ => Vec::new(),
    }
}

fn falsy_values(leaf: &Leaf<'_>, _: usize) -> Vec<Value> {
    match leaf.value {
        Value::Number(_) => vec![0.into()],
        Value::Bool(_) => vec![false.into()],
        _ => Vec::new(),
    }
}

/// The call's text at `pointer`, if a request's URL has it as a value. A text that is a URL or a path itself may
/// have a fragment.
pub(crate) fn text_in_url(exchange: &Exchange, pointer: &str) -> Option<String> {
    let arguments = exchange.arguments();
    let text = arguments
        .pointer(pointer)?
        .as_str()
        .filter(|text| text.len() >= SHORTEST_IN_URL && !text.contains('/'))?;
    let is_alone = json::leaves(&arguments)
        .iter()
        .filter(|leaf| json::plain(leaf.value).contains(text))
        .count()
        == 1;
    let has_it = |request: &Request| {
        request.path() != format!("/{text}")
            && (request.path().contains(text)
                || request.url[request.address().len()..].contains(text))
    };
    (is_alone && exchange.requests.iter().any(has_it)).then(|| text.to_owned())
}

/// The pointers to the texts that the tool puts into a URL, and in which its schema allows a `#`.
pub(crate) fn texts_in_urls(driver: &mut Driver, tool: &Tool) -> Vec<String> {
    let mut pointers = Vec::new();
    for call in telling_calls(&driver.state, tool) {
        let Ok(made) = make(driver, &call) else { break };
        let arguments = made.arguments();
        for Leaf { pointer, .. } in
            json::leaves(&arguments).into_iter().filter(|leaf| !leaf.pointer.ends_with("/1"))
        {
            let takes_mark = |text: String| {
                let mut other = arguments.clone();
                json::set(&mut other, &pointer, &(text + "#b").into());
                tool.allows(&other)
            };
            if !pointers.contains(&pointer) && text_in_url(&made, &pointer).is_some_and(takes_mark)
            {
                pointers.push(pointer);
            }
        }
    }
    pointers
}
