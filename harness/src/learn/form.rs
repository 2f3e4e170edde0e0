//! The calls that a tool's schema allows, as far as the search varies them.

use mcp_verdict_core::recipes::State;
use mcp_verdict_fuzzer::{Kind, Verdict};
use serde_json::{Map, Value};

use super::names::Purpose;
use super::slot::{Slot, leaves};
use crate::suite::Tool;

pub(super) type Arguments = Map<String, Value>;

pub(super) struct Form<'t> {
    pub(super) tool: &'t Tool,
    pub(super) purpose: Purpose,
    /// The name of the step that calls it.
    pub(super) step: String,
    /// The planner's smallest call.
    pub(super) minimal: Arguments,
    pub(super) variants: Vec<Variant>,
    /// What `verdict.toml` gives. The search uses it, and never varies it.
    pub(super) given: Arguments,
}

/// An optional argument, or another member or branch.
pub(super) struct Variant {
    pub(super) is_optional: bool,
    /// The arguments that differ from the smallest call. `None` leaves one out.
    pub(super) changes: Vec<(String, Option<Value>)>,
}

impl<'t> Form<'t> {
    /// `None` if the plan has no valid call.
    pub(super) fn of(tool: &'t Tool, state: &State) -> Option<Self> {
        let accepted = tool.plan.cases.iter().filter(|case| case.expected == Verdict::Accept);
        let mut calls = accepted.filter_map(|case| {
            let is_plain =
                [Kind::ValidMinimal, Kind::ValidOptional, Kind::ValidMember].contains(&case.kind);
            let call = case.arguments.as_deref().filter(|_| is_plain)?;
            Some((case.kind, serde_json::from_str::<Arguments>(call).ok()?))
        });
        let (_, minimal) = calls.next()?;
        let mut given = state.own.arguments.clone();
        given.extend(
            state.own.tools.get(tool.name()).into_iter().flat_map(|own| own.arguments.clone()),
        );

        let mut variants = Vec::new();
        for (kind, call) in calls {
            let mut changes: Vec<_> = (super::sorted(&call).into_iter())
                .filter(|(name, value)| minimal.get(*name) != Some(value))
                .map(|(name, value)| (name.clone(), Some(value.clone())))
                .collect();
            let dropped = minimal.keys().filter(|name| !call.contains_key(*name));
            changes.extend(dropped.map(|name| (name.clone(), None)));
            changes.retain(|(name, _)| !given.contains_key(name) || !minimal.contains_key(name));
            // TOML has no null.
            let has_null = |value| leaves("", "", value).iter().any(|(.., leaf)| leaf.is_null());
            if !changes.is_empty()
                && !changes.iter().filter_map(|(_, value)| value.as_ref()).any(has_null)
            {
                variants.push(Variant { is_optional: kind == Kind::ValidOptional, changes });
            }
        }
        let purpose = Purpose::of(&tool.definition);
        Some(Self { tool, purpose, step: step_name(tool.name(), state), minimal, variants, given })
    }

    /// What the planner gives an argument.
    pub(super) fn made_up(&self, name: &str) -> Option<&Value> {
        let mut changes = self.variants.iter().flat_map(|variant| &variant.changes);
        self.minimal.get(name).or_else(|| changes.find(|(changed, _)| changed == name)?.1.as_ref())
    }

    pub(super) fn slots(&self, arguments: &Arguments) -> Vec<Slot> {
        let open = super::sorted(arguments)
            .into_iter()
            .filter(|(name, _)| !self.given.contains_key(*name));
        open.flat_map(|(name, value)| Slot::all_in(&self.tool.definition, name, value)).collect()
    }
}

/// The tool's own name, where that can be a step's and is not taken.
fn step_name(tool: &str, state: &State) -> String {
    let plain =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    let mut name: String = tool.chars().map(plain).collect();
    if name != tool {
        name += &format!("_{:04x}", mcp_verdict_core::text::digest(tool.as_bytes()) as u16);
    }
    while ["unique", "scratch"].contains(&&*name)
        || super::files::is_step(&name)
        || state.own.steps.contains_key(&name)
    {
        name += "_call";
    }
    name
}
