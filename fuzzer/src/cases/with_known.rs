//! A plan with known-good values that has every case of the plan without them.
//!
//! A known-good value can leave no room for a case: a list that has its item cannot be given a first one.
//! So both plans are made, and what the first lacks is taken from the second.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::known::Known;
use super::{Subject, walk};
use crate::budget::NoValue;
use crate::{Case, Kind, Settings, ToolPlan, Verdict, json};

/// The JSON pointer to the value that each case changes, by the case's name.
pub(super) type Places = HashMap<String, String>;

/// The cases for one tool. Fails if not even one valid call is found.
pub(super) fn plan(
    tool: &str,
    subject: Subject<'_>,
    settings: &Settings,
    known: Known,
) -> Result<ToolPlan, NoValue> {
    let has_values = !known.values.is_empty();
    let (plain, mut places) = walk(tool, subject, settings, &Map::new(), has_values)?;
    if !has_values {
        return Ok(plain);
    }
    let (mut plan, own_places) = walk(tool, subject, settings, &known.values, true)?;
    let names: HashSet<_> = plan.cases.iter().map(|case| case.name.clone()).collect();
    for case in plain.cases.iter().filter(|case| !names.contains(&case.name)) {
        let rewrite = |call: &str| overlay(call, &places[&case.name], &known.values, subject);
        let calls = case.controls.iter().map(|index| rewrite(&plain.controls[*index]));
        let controls = calls.map(|call| index_of(&mut plan.controls, &call)).collect();
        let mut rewritten = case.clone();
        rewritten.arguments = case.arguments.as_deref().map(rewrite);
        rewritten.controls = controls;
        plan.cases.push(rewritten);
    }
    // A call with no arguments lacks the known-good values too, so its second control has none of them.
    let is_bare = |case: &Case| case.kind == Kind::NoArguments && case.expected == Verdict::Reject;
    let made_up =
        plain.cases.iter().find(|case| is_bare(case)).and_then(|case| case.controls.get(1));
    for case in plan.cases.iter_mut().filter(|case| is_bare(case)) {
        case.controls.truncate(1);
        case.controls
            .extend(made_up.map(|index| index_of(&mut plan.controls, &plain.controls[*index])));
    }
    plan.cases.sort_by(|one, other| (one.kind, &one.name).cmp(&(other.kind, &other.name)));
    plan.untested.retain(|rule| plain.untested.contains(rule));

    places.extend(own_places);
    plan.bound = known.bound;
    for binding in &mut plan.bound {
        let holds_stand_in = |case: &Case| {
            let call = parse(case.arguments.as_deref().unwrap_or_default());
            call.pointer(&binding.pointer)
                .is_some_and(|value| json::compact(value) == binding.stand_in)
        };
        let keeps = |case: &&Case| {
            places[&case.name] == binding.pointer
                && is_about_its_value(case)
                && holds_stand_in(case)
        };
        binding.except = plan.cases.iter().filter(keeps).map(|case| case.name.clone()).collect();
    }
    Ok(plan)
}

fn index_of(controls: &mut Vec<Arc<str>>, call: &str) -> usize {
    controls.iter().position(|other| **other == *call).unwrap_or_else(|| {
        controls.push(call.into());
        controls.len() - 1
    })
}

/// Whether the case needs its own value. One about presence or type can use the known-good value instead.
fn is_about_its_value(case: &Case) -> bool {
    match case.kind {
        Kind::ValidOptional | Kind::ExtraField => false,
        Kind::ValidMember => case.schema_path.ends_with("/enum"),
        _ => true,
    }
}

/// The call with each known-good value that is not at the changed place, and that keeps the verdict.
fn overlay(call: &str, place: &str, known: &Map<String, Value>, subject: Subject<'_>) -> String {
    let mut call = parse(call);
    let verdict = subject.loaded.allows(&call);
    for (name, value) in json::sorted(known) {
        let is_changed = place
            .strip_prefix(&json::pointer("", name))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if !is_changed && let Some(sent) = call.get_mut(name) {
            let made_up = std::mem::replace(sent, value.clone());
            if subject.loaded.allows(&call) != verdict {
                call[name] = made_up;
            }
        }
    }
    json::compact(&call)
}

fn parse(call: &str) -> Value {
    json::parse(call).unwrap_or_default()
}
