//! Putting the real values in the place of a planned call's stand-ins.

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::State;
use mcp_verdict_fuzzer::{Binding, Case, Verdict};
use serde_json::Value;

use super::{Scope, StepProblem};
use crate::suite::Tool;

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
        let planned = serde_json::from_str(arguments).ok()?;
        let mut bindings: Vec<_> = tool.plan.bound.iter().collect();
        bindings.retain(|binding| {
            holds_stand_in(&planned, binding)
                && case.is_none_or(|case| !binding.except.contains(&case.name))
        });
        let valid = case
            .filter(|case| case.expected == Verdict::Reject)
            .and_then(|case| Some(&*tool.plan.controls[*case.controls.first()?]));
        (!bindings.is_empty()).then_some(Self { tool, planned, valid, bindings })
    }

    pub(super) fn templates(&self) -> Vec<&'t str> {
        self.bindings.iter().map(|binding| binding.template.as_str()).collect()
    }

    /// Each template, after the pointer to its place.
    pub(super) fn places(&self) -> Vec<(String, &'t str)> {
        self.bindings
            .iter()
            .map(|binding| (binding.pointer.clone(), binding.template.as_str()))
            .collect()
    }

    /// The arguments to send, if the schema says of them what it said of the planned ones.
    pub(super) fn fill(&self, state: &State, scope: &mut Scope) -> Result<Value, StepProblem> {
        let mut values = Vec::new();
        for binding in &self.bindings {
            values.push((*binding, scope.value(state, &binding.template)?));
        }
        // A real value that broke a rule of its own would get a reject case refused for the wrong reason.
        let valid = self.valid.and_then(|call| serde_json::from_str(call).ok());
        let is_allowed = |values: &[_]| {
            self.tool.allows(&filled(valid.as_ref().unwrap_or(&self.planned), values))
        };
        let keeps_verdict = |values: &Vec<_>| {
            valid.is_none()
                || self.tool.allows(&filled(&self.planned, values))
                    == self.tool.allows(&self.planned)
        };
        let Some(values) = adapted(&values, is_allowed).filter(keeps_verdict) else {
            return Err(StepProblem::Unfit {
                references: self.templates().into_iter().map(str::to_owned).collect(),
                arguments: compact(&filled(&self.planned, &values)),
            });
        };
        for (binding, value) in &values {
            if let Some(text) = value.as_str() {
                scope.echoes.push((text.to_owned(), binding.stand_in.trim_matches('"').to_owned()));
            }
        }
        Ok(filled(&self.planned, &values))
    }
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

/// The values as they are, or else with some numbers as text and text as numbers: a `match` gives only
/// text, and one tool's numeric id is often another's string.
pub(super) fn adapted<Place: Clone>(
    values: &[(Place, Value)],
    is_allowed: impl Fn(&[(Place, Value)]) -> bool,
) -> Option<Vec<(Place, Value)>> {
    let converted = |value: &Value| match value {
        Value::Number(number) => Some(number.to_string().into()),
        Value::String(text) => text.parse().ok().map(Value::Number),
        _ => None,
    };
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
