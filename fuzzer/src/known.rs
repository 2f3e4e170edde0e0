//! Checks the known-good `arguments` of `verdict.toml` against the schemas they are meant for.

use std::slice;

use serde_json::{Map, Value};

use crate::referee::Loaded;
use crate::schema::{Rule, Truth, Types};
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
pub(crate) fn broken_rule(
    solver: &Solver<'_>,
    node: crate::schema::NodeId,
    value: &Value,
) -> Option<String> {
    let schema = solver.schema;
    let is_broken = |id| {
        solver
            .budget
            .attempt(|| (solver.checker().keeps(id, value) == Truth::No).then_some(()))
            .is_ok()
    };
    let (id, keyword) = schema.rules_of(node).find(|(id, _)| is_broken(*id))?;
    let inner = match (&keyword.rule, value) {
        (Rule::Ref(target) | Rule::All(target), _) => broken_rule(solver, *target, value),
        (Rule::Union { branches, .. }, _) => {
            let mut fitting = branches
                .iter()
                .filter(|branch| schema.nodes[**branch].types().meets(Types::of(value)));
            fitting
                .next()
                .filter(|_| fitting.next().is_none())
                .and_then(|branch| broken_rule(solver, *branch, value))
        }
        (Rule::Members(members), Value::Object(object)) => {
            json::sorted(object).into_iter().find_map(|(key, member)| {
                broken_rule(
                    solver,
                    members.named.get(key.as_str()).copied().or(members.additional)?,
                    member,
                )
            })
        }
        (Rule::Items(items), Value::Array(array)) => array
            .iter()
            .enumerate()
            .find_map(|(index, item)| broken_rule(solver, items.at(index)?, item)),
        (Rule::Among(members), Value::String(found)) => Some(format!(
            " at #{}: {}",
            schema.pointer(id),
            text::unknown("value", found, members.iter().filter_map(Value::as_str))
        )),
        _ => None,
    };
    Some(inner.unwrap_or_else(|| format!(" at #{}", schema.pointer(id))))
}
