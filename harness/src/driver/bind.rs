//! Putting the real values in the place of a planned call's stand-ins.

use std::sync::Arc;

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::recipes::{Call, State};
use mcp_verdict_core::text::printable;
use mcp_verdict_fuzzer::{Binding, Case, Kind, Verdict as Expected};
use serde_json::Value;

use super::{Driver, STEP, Scope, Template, substitute};
use crate::suite::Tool;
use crate::verdict::{Finding, Repeat};
use crate::words::shown;

/// How many of the values of one call are tried in another type.
const MOST_CONVERTED: usize = 4;

/// A planned call, and those of the tool's bindings that it is to be filled at.
pub(super) struct BoundCall<'t> {
    tool: &'t Tool,
    planned: Value,
    /// The valid call that a reject case was made from.
    valid: Option<&'t str>,
    bindings: Vec<&'t Binding>,
}

impl<'t> BoundCall<'t> {
    /// `None` if the call is sent as it stands. A control has no case.
    pub(super) fn of(tool: &'t Tool, arguments: &str, case: Option<&Case>) -> Option<Self> {
        if tool.plan.bound.is_empty() {
            return None;
        }
        let planned = json::parse(arguments).ok()?;
        let mut bindings: Vec<_> = tool.plan.bound.iter().collect();
        bindings.retain(|binding| {
            holds_stand_in(&planned, binding)
                && case.is_none_or(|case| !binding.except.contains(&case.name))
        });
        let valid = case
            .filter(|case| case.expected == Expected::Reject)
            .and_then(|case| Some(&*tool.plan.controls[*case.controls.first()?]));
        (!bindings.is_empty()).then_some(Self { tool, planned, valid, bindings })
    }

    pub(super) fn templates(&self) -> Vec<&'t str> {
        self.bindings.iter().map(|binding| binding.template.as_str()).collect()
    }

    /// The arguments to send, if the schema says of them what it said of the planned ones.
    pub(super) fn fill(&self, state: &State, scope: &mut Scope) -> Result<Value, Finding> {
        let mut values = Vec::new();
        for binding in &self.bindings {
            values.push((*binding, scope.value(state, &binding.template)?));
        }
        // A real value that broke a rule of its own would get a reject case refused for the wrong reason.
        let valid = self.valid.and_then(|call| json::parse(call).ok());
        let is_allowed = |values: &[_]| {
            self.tool.allows(&filled(valid.as_ref().unwrap_or(&self.planned), values))
        };
        let keeps_verdict = |values: &Vec<_>| {
            valid.is_none()
                || !self.tool.allows(&filled(&self.planned, values))
                || self.tool.allows(&self.planned)
        };
        let Some(values) = adapted(&values, is_allowed).filter(keeps_verdict) else {
            let references = self.templates().join("` and `");
            let problem = format!(
                "with the real value of `{}`, the call does not fit the schema as planned",
                printable(&references)
            );
            let unsent = shown(&compact(&filled(&self.planned, &values)));
            return Err(STEP.saying(problem).row("not sent", unsent).repeated(Repeat::IfLeftovers));
        };
        for (binding, value) in &values {
            if let Some(text) = value.as_str() {
                scope.echoes.push((text.to_owned(), binding.stand_in.trim_matches('"').to_owned()));
            }
        }
        Ok(filled(&self.planned, &values))
    }
}

/// A case's call as the settings would write it, with references in the place of its stand-ins.
pub(crate) fn written_call(tool: &Tool, case: &Case) -> Option<Call> {
    let planned = case.arguments.as_deref()?;
    let mut call = json::parse(planned).ok()?;
    for binding in BoundCall::of(tool, planned, Some(case)).iter().flat_map(|bound| &bound.bindings)
    {
        *call.pointer_mut(&binding.pointer)? = binding.template.as_str().into();
    }
    if let Value::Object(arguments) = call { Some(Call::new(tool.name(), arguments)) } else { None }
}

/// Takes the steps of a call. Gives its arguments as they are to be sent, and what the steps gave.
pub(super) fn prepare(
    driver: &mut Driver,
    tool: &Tool,
    template: Template<'_>,
) -> Result<(Option<String>, Scope), Finding> {
    let state = Arc::clone(&driver.state);
    let (planned, case) = match template {
        Template::OfCase(case) if case.kind == Kind::Stringified => {
            return stringified(driver, tool, case);
        }
        Template::OfCase(case) => (case.arguments.as_deref(), Some(case)),
        Template::Planned(planned) => (planned, None),
        Template::Written(call) => {
            let mut scope = Scope::after_steps(driver, state.needs_of(call), &call.texts())?;
            return Ok((scope.fill_call(driver, call)?.1.arguments, scope));
        }
        Template::Exact(text) => {
            return Ok((Some(text.to_owned()), Scope::after_steps(driver, &[], &[])?));
        }
    };
    let bound = planned.and_then(|planned| BoundCall::of(tool, planned, case));
    let templates = bound.as_ref().map(BoundCall::templates).unwrap_or_default();
    let mut scope = Scope::after_steps(driver, state.needs(tool.name()), &templates)?;
    let filled = bound.map(|bound| bound.fill(&state, &mut scope)).transpose();
    let mut filled = filled.map_err(|problem| scope.failure(None, problem))?;
    if !tool.outside_values().is_empty()
        && let Some(call) = filled.clone().or_else(|| json::parse(planned?).ok())
    {
        filled = substitute::in_scope(tool, &state, &call, case, &mut scope)?.or(filled);
    }
    Ok((filled.as_ref().map(compact).or_else(|| planned.map(str::to_owned)), scope))
}

/// The values inside the text need their steps, so the valid call is prepared first.
fn stringified(
    driver: &mut Driver,
    tool: &Tool,
    case: &Case,
) -> Result<(Option<String>, Scope), Finding> {
    let (valid, scope) =
        prepare(driver, tool, Template::Planned(Some(&tool.plan.controls[case.controls[0]])))?;
    let [planned, mut call] = [case.arguments.as_deref(), valid.as_deref()]
        .map(|text| json::parse(text.unwrap_or_default()).unwrap_or_default());
    for (name, value) in call.as_object_mut().into_iter().flatten() {
        if planned[name].is_string() && (value.is_array() || value.is_object()) {
            *value = compact(value).into();
        }
    }
    Ok((Some(compact(&call)), scope))
}

fn holds_stand_in(call: &Value, binding: &Binding) -> bool {
    call.pointer(&binding.pointer).is_some_and(|value| compact(value) == binding.stand_in)
}

fn filled(planned: &Value, values: &[(&Binding, Value)]) -> Value {
    let mut call = planned.clone();
    for (binding, value) in values.iter().filter(|(binding, _)| holds_stand_in(planned, binding)) {
        call.pointer_mut(&binding.pointer).into_iter().for_each(|place| place.clone_from(value));
    }
    call
}

/// A number as text, or text as a number.
pub(crate) fn converted(value: &Value) -> Option<Value> {
    match value {
        Value::Number(number) => Some(number.to_string().into()),
        Value::String(text) => {
            json::parse(text).ok().filter(|value| value.is_number() && text.trim() == text)
        }
        _ => None,
    }
}

/// The values as they are, or else with some numbers as text and text as numbers: a `match` gives only
/// text, and one tool's numeric id is often another's string.
pub(super) fn adapted<Place: Clone>(
    values: &[(Place, Value)],
    is_allowed: impl Fn(&[(Place, Value)]) -> bool,
) -> Option<Vec<(Place, Value)>> {
    let others = values.iter().enumerate();
    let others: Vec<_> = others
        .filter_map(|(index, (_, value))| Some((index, converted(value)?)))
        .take(MOST_CONVERTED)
        .collect();
    let mut choices = (0..1 << others.len()).map(|chosen: usize| {
        let mut values = values.to_vec();
        for (bit, (index, other)) in others.iter().enumerate() {
            if chosen >> bit & 1 == 1 {
                values[*index].1.clone_from(other);
            }
        }
        values
    });
    choices.find(|values| is_allowed(values))
}
