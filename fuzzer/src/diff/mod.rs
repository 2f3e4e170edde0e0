//! What changed between two tool lists, in words, with a call for each change that breaks callers.

mod compare;
mod drift;
mod view;

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Map, Value};

pub use self::drift::drifted_tools;
use crate::pattern::Patterns;
use crate::schema::{Loaded, Truth};
use crate::{Case, Tools, Verdict, cases, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Removed,
    Tightened,
    Changed,
    Loosened,
    Added,
    Wording,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    effect: Effect,
    what: String,
    /// Arguments that were valid and no longer are.
    broken_call: Option<String>,
}

impl Change {
    fn new(effect: Effect, what: impl Into<String>) -> Self {
        Self { effect, what: what.into(), broken_call: None }
    }
}

/// The changes between two tool lists. It displays as a report.
#[derive(Debug)]
pub struct Diff {
    tools: Vec<(String, Vec<Change>)>,
}

impl Diff {
    /// Compares the lists.
    pub fn new(old: &Tools, new: &Tools) -> Self {
        crate::with_deep_stack(|| {
            let mut patterns = Patterns::default();
            let names: BTreeSet<_> = old.definitions.keys().chain(new.definitions.keys()).collect();
            let changed =
                names.into_iter().filter(|name| old.definition(name) != new.definition(name));
            let describe = |name: &String| {
                (
                    name.clone(),
                    tool_changes(old.definition(name), new.definition(name), &mut patterns),
                )
            };
            Self { tools: changed.map(describe).collect() }
        })
    }

    /// Whether the lists are the same, the order of tools and keys aside.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether a call that was valid no longer is.
    pub fn is_breaking(&self) -> bool {
        self.changes().any(|change| change.broken_call.is_some())
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.tools.iter().flat_map(|(_, changes)| changes)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (tool, changes) in &self.tools {
            writeln!(formatter, "{}", text::printable(tool))?;
            for Change { effect, what, broken_call } in changes {
                writeln!(
                    formatter,
                    "  {}: {}",
                    format!("{effect:?}").to_lowercase(),
                    text::printable(what)
                )?;
                if let Some(call) = broken_call {
                    writeln!(
                        formatter,
                        "    breaking: this call was valid and no longer is: {call}"
                    )?;
                }
            }
        }
        let changes = text::count(self.changes().count(), "change");
        match self.changes().filter(|change| change.broken_call.is_some()).count() {
            _ if self.is_empty() => writeln!(formatter, "no changes"),
            _ if self.changes().all(|change| change.effect == Effect::Wording) => {
                writeln!(formatter, "\n{changes}, to descriptions only")
            }
            0 => writeln!(formatter, "\n{changes}; no call was found that stops being valid"),
            breaking => writeln!(formatter, "\n{changes}, {breaking} breaking"),
        }
    }
}

fn tool_changes(old: Option<&Value>, new: Option<&Value>, patterns: &mut Patterns) -> Vec<Change> {
    let Some(old) = old else { return vec![Change::new(Effect::Added, "the tool")] };
    let old_loaded = Loaded::new(&old["inputSchema"], patterns);
    let valid_calls = || old_loaded.as_ref().map(accept_cases).unwrap_or_default();
    let breaks_all = |effect, what: String| {
        let call = valid_calls().into_iter().next().and_then(|case| case.arguments);
        vec![Change { effect, what, broken_call: Some(call.unwrap_or_else(|| "{}".into())) }]
    };
    let Some(new) = new else { return breaks_all(Effect::Removed, "the tool".into()) };

    let mut changes = Vec::new();
    if old["inputSchema"] != new["inputSchema"] {
        changes = match (&old_loaded, Loaded::new(&new["inputSchema"], patterns)) {
            (Err(_), _) => vec![Change::new(Effect::Changed, "the schema, which was invalid")],
            (Ok(_), Err(error)) => {
                breaks_all(Effect::Changed, format!("the schema is now invalid {error}"))
            }
            (Ok(before), Ok(after)) => {
                let mut changes = compare::schemas(before, &after, patterns);
                if changes.iter().all(|change| change.broken_call.is_none()) {
                    changes.extend(lost_case(valid_calls(), &after));
                }
                if changes.is_empty() {
                    changes.push(Change::new(
                        Effect::Changed,
                        "how the schema is written; no rule differs",
                    ));
                }
                changes
            }
        };
    }
    changes.extend(other_fields(old, new));
    changes.sort();
    changes.dedup();
    changes
}

fn accept_cases(loaded: &Loaded<'_>) -> Vec<Case> {
    let plan = cases::plan_plainly(loaded);
    plan.into_iter()
        .flat_map(|plan| plan.cases)
        .filter(|case| case.expected == Verdict::Accept)
        .collect()
}

/// Catches what comparing rule by rule cannot, such as a new branch that overlaps in a `oneOf`.
fn lost_case(valid: Vec<Case>, after: &Loaded<'_>) -> Option<Change> {
    let is_refused = |call: &String| {
        serde_json::from_str(call).is_ok_and(|call| after.allows(&call) == Truth::No)
    };
    let case = valid.into_iter().find(|case| case.arguments.as_ref().is_some_and(is_refused))?;
    let what = format!("a call is now refused in which {}", case.description);
    Some(Change { effect: Effect::Tightened, what, broken_call: case.arguments })
}

fn other_fields(old: &Value, new: &Value) -> Vec<Change> {
    let fields = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let changed =
        fields.filter(|field| *field != "inputSchema" && old.get(field) != new.get(field));
    let describe = |field: &String| {
        let [before, after] = [old, new].map(|tool| tool.get(field).map(view::without_wording));
        if view::WORDING.contains(&field.as_str()) || before == after {
            return Change::new(Effect::Wording, format!("the tool's {field}"));
        }
        let [before, after] = [before, after].map(|value| value.as_ref().map(view::shown));
        Change::new(
            Effect::Changed,
            view::transition(&format!("the tool's {field}"), before, after),
        )
    };
    changed.map(describe).collect()
}
