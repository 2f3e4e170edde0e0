//! What is known about a tool before any call: its purpose, and the calls that its schema allows.

use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::{SCRATCH, State, UNIQUE};
use mcp_verdict_core::text::digest;
use mcp_verdict_fuzzer::{Kind, Verdict};
use serde_json::{Map, Value};

use super::file_steps;
use super::json::{self, Arguments};
use super::names::{self, Purpose};
use super::slot::Slot;
use crate::suite::Tool;

pub(super) struct ToolInfo<'t> {
    pub(super) tool: &'t Tool,
    pub(super) purpose: Purpose,
    /// The nouns of the tool's name and of its arguments' names.
    pub(super) topics: Vec<String>,
    /// The name of the step that will call the tool, once a call works.
    pub(super) step: String,
    /// The planner's smallest valid call.
    pub(super) minimal: Arguments,
    pub(super) variants: Vec<Variant>,
    /// The values from `verdict.toml`. The search uses them, and never varies them.
    pub(super) user_values: Arguments,
}

/// How another valid call differs from the smallest: by an optional argument, an enum member or a branch.
pub(super) struct Variant {
    pub(super) adds_optional: bool,
    /// The arguments that differ, at least one. `None` leaves an argument out.
    pub(super) changes: Vec<(String, Option<Value>)>,
    /// The words of the optional property that it adds inside an argument, as `options` in `rule`.
    pub(super) inner_name: Vec<String>,
}

impl<'t> ToolInfo<'t> {
    /// Gives `None` if the plan has no valid call.
    pub(super) fn new(tool: &'t Tool, state: &State) -> Option<Self> {
        let mut calls = valid_calls(tool).into_iter();
        let (_, minimal) = calls.next()?;
        let mut user_values = state.own.arguments.clone();
        if let Some(recipe) = state.own.tools.get(tool.name()) {
            user_values.extend(recipe.arguments.clone());
        }
        let variants = calls
            .filter_map(|(kind, call)| Variant::new(kind, &call, &minimal, &user_values))
            .collect();
        let (purpose, step) = (Purpose::of(&tool.definition), step_name(tool.name(), state));
        let arguments = tool.definition["inputSchema"]["properties"]
            .as_object()
            .into_iter()
            .flat_map(Map::keys);
        let topics = arguments
            .flat_map(|name| names::nouns(&names::words(name)))
            .chain(purpose.nouns.clone())
            .collect();
        Some(Self { tool, topics, purpose, step, minimal, variants, user_values })
    }

    pub(super) fn name(&self) -> &'t str {
        self.tool.name()
    }

    pub(super) fn allows(&self, arguments: &Arguments) -> bool {
        self.tool.allows(&arguments.clone().into())
    }

    /// The value that the planner made up for an argument.
    pub(super) fn planned_value(&self, name: &str) -> Option<&Value> {
        let mut changes = self.variants.iter().flat_map(|variant| &variant.changes);
        self.minimal.get(name).or_else(|| changes.find(|(changed, _)| changed == name)?.1.as_ref())
    }

    /// The slots of a call that the search may vary.
    pub(super) fn slots(&self, arguments: &Arguments) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (name, value) in sorted(arguments) {
            if !self.user_values.contains_key(name) {
                slots.extend(Slot::all_in(&self.tool.definition, name, value));
            }
        }
        slots
    }
}

impl Variant {
    fn new(
        kind: Kind,
        call: &Arguments,
        minimal: &Arguments,
        user_values: &Arguments,
    ) -> Option<Self> {
        let mut changes = Vec::new();
        for (name, value) in sorted(call) {
            if minimal.get(name) != Some(value) {
                changes.push((name.clone(), Some(value.clone())));
            }
        }
        let dropped = minimal.keys().filter(|name| !call.contains_key(*name));
        changes.extend(dropped.map(|name| (name.clone(), None)));
        changes.retain(|(name, _)| !(user_values.contains_key(name) && minimal.contains_key(name)));

        // A recipe is saved as TOML, which has no null.
        let mut values = changes.iter().filter_map(|(_, value)| value.as_ref());
        if changes.is_empty() || values.any(|value| json::has_leaf(value, &Value::Null)) {
            return None;
        }
        let (whole, smallest) = (Value::from(call.clone()), Value::from(minimal.clone()));
        let added =
            json::leaves(&whole).into_iter().find(|leaf| smallest.pointer(&leaf.pointer).is_none());
        let inner = added.filter(|_| minimal.contains_key(&changes[0].0));
        let inner_name = inner.map(|leaf| names::words(leaf.name)).unwrap_or_default();
        Some(Self { adds_optional: kind == Kind::ValidOptional, changes, inner_name })
    }

    /// The first argument that differs, which is usually the only one.
    pub(super) fn argument(&self) -> &str {
        &self.changes[0].0
    }
}

/// The planned calls that are valid and have ordinary values. The smallest comes first.
fn valid_calls(tool: &Tool) -> Vec<(Kind, Arguments)> {
    let mut calls = Vec::new();
    for case in &tool.plan.cases {
        if case.expected == Verdict::Accept
            && matches!(case.kind, Kind::ValidMinimal | Kind::ValidOptional | Kind::ValidMember)
            && let Some(text) = &case.arguments
            && let Some(call) = json::parse_object(text)
        {
            calls.push((case.kind, call));
        }
    }
    calls
}

/// A step has the name of its tool, unless that has characters that a reference cannot hold, or is taken.
fn step_name(tool: &str, state: &State) -> String {
    let plain =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    let mut name: String = tool.chars().map(plain).collect();
    if name != tool {
        name += &format!("_{:04x}", digest(tool.as_bytes()) as u16);
    }
    while name == UNIQUE
        || name == SCRATCH
        || file_steps::contains(&name)
        || state.own.steps.contains_key(&name)
    {
        name += "_call";
    }
    name
}
