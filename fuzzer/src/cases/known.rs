//! The known-good `arguments` of the settings for one tool: checked, and with a stand-in for each reference.

use std::slice;

use serde_json::{Map, Value};

use super::Subject;
use crate::recipes::{Segment, State, strings_in};
use crate::schema::{NodeId, Rule, Types};
use crate::solve::{Fact, Hint, PathStep, Solver};
use crate::{Binding, Error, json, text};

#[derive(Default)]
pub(super) struct Known {
    pub(super) values: Map<String, Value>,
    pub(super) bound: Vec<Binding>,
}

impl Known {
    /// A learned value that no longer fits is passed over: the schema has changed since, and that is no
    /// mistake of the user's.
    pub(super) fn new(tool: &str, subject: Subject<'_>, state: &State) -> Result<Self, Error> {
        let mut known = Self::default();
        if state.values(tool).all(Map::is_empty) {
            return Ok(known);
        }
        let declared = subject.declared();
        let own = state.own.tools.get(tool).map(|recipe| &recipe.arguments);
        let place = format!("in the `arguments` of [tools.{tool}]");
        for (name, value) in own.map(json::sorted).unwrap_or_default() {
            // An open object takes any name, but an undeclared one would never be sent.
            if !declared.contains(&name.as_str()) {
                let unknown = text::unknown("argument", name, declared);
                return Err(Error::new(format!("{place}: {unknown}")));
            }
            known
                .add(subject, state, name, value)
                .map_err(|error| Error::new(format!("{place}: {error}")))?;
        }
        let is_open =
            |known: &Self, name: &str| declared.contains(&name) && !known.values.contains_key(name);
        for (name, value) in json::sorted(&state.own.arguments) {
            if is_open(&known, name) {
                known.add(subject, state, name, value).map_err(|error| {
                    Error::new(format!(
                        "in [arguments], for `{tool}`: {error}\ngive that tool a value of its own under [tools.{tool}]"
                    ))
                })?;
            }
        }
        for (name, value) in state.values(tool).flat_map(json::sorted) {
            if is_open(&known, name) {
                known.add(subject, state, name, value).ok();
            }
        }
        Ok(known)
    }

    fn add(
        &mut self,
        subject: Subject<'_>,
        state: &State,
        name: &str,
        value: &Value,
    ) -> Result<(), Error> {
        let solver = Solver::new(&subject.loaded.schema);
        let mut goal = subject.valid_call();
        goal.push(Fact::Child(PathStep::key(name), facts_about(value, state)));
        let Ok(mut call) = solver.solve(&goal, Hint::default()) else {
            let property = if has_reference(value, state) { None } else { subject.property(name) };
            let detail = property.and_then(|node| broken_rule(&solver, node, value));
            let value = text::excerpt(&json::compact(value), 100);
            return Err(Error::new(format!(
                "`{name}` = {value} breaks the tool's schema{}",
                detail.unwrap_or_default()
            )));
        };
        let stand_in = if has_reference(value, state) { call[name].take() } else { value.clone() };
        for (pointer, template) in strings_in(value) {
            if state.has_reference(template)
                && let Some(part) = stand_in.pointer(&pointer)
            {
                let pointer = json::pointer("", name) + &pointer;
                self.bound.push(Binding::new(pointer, json::compact(part), template.to_owned()));
            }
        }
        self.values.insert(name.to_owned(), stand_in);
        Ok(())
    }
}

fn has_reference(value: &Value, state: &State) -> bool {
    strings_in(value).iter().any(|(_, text)| state.has_reference(text))
}

/// What a stand-in has in common with the value: everything but its references.
fn facts_about<'v>(value: &'v Value, state: &State) -> Vec<Fact<'v>> {
    match value {
        _ if !has_reference(value, state) => vec![Fact::Among(slice::from_ref(value))],
        Value::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| Fact::Child(PathStep::Index(index), facts_about(item, state)))
            .collect(),
        Value::Object(members) => (json::sorted(members).into_iter())
            .map(|(name, member)| Fact::Child(PathStep::key(name), facts_about(member, state)))
            .collect(),
        _ => match state.segments(value.as_str().unwrap_or_default())[..] {
            [Segment::Reference(only)] if state.step(only.name).is_some() => {
                vec![Fact::Is(Types::NULL.complement())]
            }
            _ => vec![Fact::Is(Types::STRING)],
        },
    }
}

/// Names the first rule of `node` that `value` breaks, and the nearest member if it is an enum.
pub(crate) fn broken_rule(solver: &Solver<'_>, node: NodeId, value: &Value) -> Option<String> {
    let found = solver.budget.attempt(|| solver.checker().violation(node, value)).ok()?;
    let place = format!(" at #{}", solver.schema.pointer(found.rule));
    let (Rule::Among(members), Value::String(text)) =
        (&solver.schema.keyword(found.rule).rule, found.value)
    else {
        return Some(place);
    };
    Some(format!(
        "{place}: {}",
        text::unknown("value", text, members.iter().filter_map(Value::as_str))
    ))
}
