//! Checks the known-good `arguments` of `verdict.toml` against the schemas they are meant for.

use std::slice;

use serde_json::{Map, Value};

use crate::schema::{Loaded, NodeId, Rule, Types};
use crate::solve::{Fact, Hint, Solver, Step};
use crate::{Error, json, text};

pub(crate) fn check(
    tool: &str,
    known: &Map<String, Value>,
    loaded: &Loaded<'_>,
) -> Result<(), Error> {
    let error =
        |cause: String| Error::new(format!("in the `arguments` of [tools.{tool}]: {cause}"));
    let schema = &loaded.schema;
    let solver = Solver::new(schema);
    let scope: Vec<_> = schema
        .in_place(loaded.root, |rule| !matches!(rule, Rule::Not(_)))
        .into_iter()
        .map(|id| &schema.nodes[id])
        .collect();
    let all_members = || scope.iter().filter_map(|node| node.members());
    let declared = || {
        all_members()
            .flat_map(|members| members.named.keys().copied())
            .chain(scope.iter().flat_map(|node| node.required()))
    };

    for (name, value) in json::sorted(known) {
        // An open object takes any name, but an undeclared one would never be sent.
        if !declared().any(|declared| declared == name) {
            return Err(error(text::unknown("argument", name, declared())));
        }
        let sent = Fact::Child(Step::key(name), vec![Fact::Among(slice::from_ref(value))]);
        if solver
            .solve(&[Fact::Passes(loaded.root), Fact::Is(Types::OBJECT), sent], Hint::default())
            .is_err()
        {
            let property = all_members().find_map(|members| members.named.get(name.as_str()));
            let detail =
                property.and_then(|node| broken_rule(&solver, *node, value)).unwrap_or_default();
            let value = text::excerpt(&json::compact(value), 100);
            return Err(error(format!("`{name}` = {value} breaks the tool's schema{detail}")));
        }
    }
    Ok(())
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
