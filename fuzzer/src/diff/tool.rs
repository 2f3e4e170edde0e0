//! The changes to one tool: to its two schemas, and to its other fields.

use mcp_verdict_core::json;
use serde_json::{Map, Value};

use super::change::{Change, Effect, Harm, Role};
use super::mend::{self, Mended};
use super::{compare, view, witness, words};
use crate::pattern::Patterns;
use crate::schema::{Loaded, Truth};
use crate::{Case, Verdict, cases};

const INPUT: &str = "inputSchema";
const OUTPUT: &str = "outputSchema";
const SAME_RULES: &str = "how the schema is written; no rule differs";

pub(super) fn changes(
    old: Option<&Value>,
    new: Option<&Value>,
    patterns: &mut Patterns,
) -> Vec<Change> {
    let Some(old) = old else { return vec![Change::new(Effect::Added, "the tool")] };
    let Some(new) = new else {
        let harm = loss_of_every_call(&old[INPUT], patterns);
        return vec![Change::new(Effect::Removed, "the tool").with_harm(harm)];
    };
    let mut changes = other_fields(old, new);
    if old[INPUT] != new[INPUT] {
        changes.extend(schemas(Role::Call, [&old[INPUT], &new[INPUT]], patterns));
    }
    if old.get(OUTPUT) != new.get(OUTPUT) {
        changes.extend(output_schemas(&old[OUTPUT], &new[OUTPUT], patterns));
    }
    changes.sort();
    changes.dedup();
    changes
}

fn output_schemas(old: &Value, new: &Value, patterns: &mut Patterns) -> Vec<Change> {
    let whole = |effect| Change::new(effect, format!("the tool's {OUTPUT}"));
    let mut changes = match (old.is_null(), new.is_null()) {
        (true, true) => vec![Change::new(Effect::Changed, SAME_RULES)],
        (true, false) => return vec![whole(Effect::Added)],
        (false, true) => {
            let witness = Mended::new(old, patterns)
                .and_then(|old| witness::between(&Value::Bool(true), &old.document, patterns))
                .unwrap_or_else(|| "one without `structuredContent`".to_owned());
            return vec![whole(Effect::Removed).with_harm(Harm::Breaking(Role::Result, witness))];
        }
        (false, false) => schemas(Role::Result, [old, new], patterns),
    };
    if old != new
        && view::without_wording(old) == view::without_wording(new)
        && changes.iter().all(|change| change.harm == Harm::NoneFound)
    {
        return vec![whole(Effect::Wording)];
    }
    for change in &mut changes {
        change.what = format!("{OUTPUT}: {}", change.what);
    }
    changes
}

fn schemas(role: Role, documents: [&Value; 2], patterns: &mut Patterns) -> Vec<Change> {
    let changed = |what: String| Change::new(Effect::Changed, what);
    let invalidity = match documents.map(|document| Loaded::new(document, patterns)) {
        [Ok(old), Ok(new)] => {
            let changes = valid_schemas(role, [&old, &new], patterns);
            return if changes.is_empty() { vec![changed(SAME_RULES.into())] } else { changes };
        }
        [Err(error), Ok(_)] => changed(format!("the schema, which was invalid {error}")),
        [Err(_), Err(error)] => changed(format!("the schema, which is still invalid {error}")),
        [Ok(_), Err(error)] => {
            let change = changed(format!("the schema is now invalid {error}"));
            if role == Role::Call {
                return vec![change.with_harm(loss_of_every_call(documents[0], patterns))];
            }
            change.with_harm(Harm::Possible("a client that checks results cannot load it".into()))
        }
    };
    if let Some((documents, mut changes)) = mend::both(documents, patterns)
        && let [Ok(old), Ok(new)] = documents.each_ref().map(|valid| Loaded::new(valid, patterns))
    {
        changes.extend(valid_schemas(role, [&old, &new], patterns));
        changes.push(invalidity);
        return changes;
    }
    vec![invalidity.with_harm(Harm::Possible("the schemas could not be compared".into()))]
}

fn valid_schemas(role: Role, versions: [&Loaded<'_>; 2], patterns: &mut Patterns) -> Vec<Change> {
    let mut changes = compare::schemas(role, versions, patterns);
    if !changes.iter().any(|change| change.harm.is_breaking()) {
        changes.extend(refused_case(role, versions));
    }
    changes
}

fn loss_of_every_call(schema: &Value, patterns: &mut Patterns) -> Harm {
    let call = Mended::new(schema, patterns).and_then(|Mended { document, .. }| {
        let planned = accept_cases(&Loaded::new(&document, patterns).ok()?).into_iter().next();
        planned
            .and_then(|case| case.arguments)
            .or_else(|| witness::between(&document, &Value::Bool(false), patterns))
    });
    Harm::Breaking(Role::Call, call.unwrap_or_else(|| "{}".into()))
}

fn accept_cases(loaded: &Loaded<'_>) -> Vec<Case> {
    let plan = cases::plan_with_defaults(loaded);
    plan.into_iter()
        .flat_map(|plan| plan.cases)
        .filter(|case| case.expected == Verdict::Accept)
        .collect()
}

/// Catches what comparing rule by rule cannot, such as a new branch that overlaps in a `oneOf`.
fn refused_case(role: Role, versions: [&Loaded<'_>; 2]) -> Option<Change> {
    let is_refused = |value: &String| {
        json::parse(value).is_ok_and(|value| versions[role.receiver()].allows(&value) == Truth::No)
    };
    let mut valid = accept_cases(versions[role.sender()]).into_iter();
    let case = valid.find(|case| case.arguments.as_ref().is_some_and(is_refused))?;
    let (effect, what) = match role {
        Role::Call => {
            (Effect::Tightened, format!("a call is now refused in which {}", case.description))
        }
        Role::Result => (Effect::Loosened, "its rules together allow more".to_owned()),
    };
    Some(Change { effect, what, harm: Harm::Breaking(role, case.arguments?) })
}

fn other_fields(old: &Value, new: &Value) -> Vec<Change> {
    let fields = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let changed = fields
        .filter(|field| ![INPUT, OUTPUT].contains(&field.as_str()))
        .filter(|field| old.get(field) != new.get(field));
    let describe = |field: &String| {
        let subject = format!("the tool's {field}");
        let values = [old, new].map(|tool| tool.get(field).map(view::without_wording));
        if view::WORDING.contains(&field.as_str()) || values[0] == values[1] {
            return Change::new(Effect::Wording, subject);
        }
        let operands = values.each_ref().map(Vec::from_iter);
        Change::new(Effect::Changed, words::describe(&subject, &operands))
    };
    changed.map(describe).collect()
}
