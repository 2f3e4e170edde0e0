//! Where each value of a call came from.

use mcp_verdict_core::json::pointer;
use mcp_verdict_core::recipes::{Action, Recipes, SCRATCH, Segment, State};
use serde_json::Value;

use crate::meaning::json::Leaf;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The user wrote it, or our own steps made it.
    Trusted,
    /// A learned reference to what was there before the run: a listing, or the user's `folder` itself.
    ExistingData,
    /// It is written out in `verdict.learned.toml`, which may have been learned under other settings.
    Learned,
    /// The planner made it up, or took it from the schema.
    Planner,
}

/// What went into a call.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'s> {
    pub(crate) tool: &'s str,
    pub(crate) state: &'s State,
    /// Each string with a reference that has been filled in, after the pointer to its place.
    pub(crate) templates: &'s [(String, &'s str)],
    /// Whether the tool with this name only reads.
    pub(crate) only_reads: &'s dyn Fn(&str) -> bool,
}

impl Sources<'_> {
    pub(super) fn origin_of(&self, leaf: &Leaf<'_>) -> Origin {
        let template =
            self.templates.iter().find(|(place, _)| rest_below(&leaf.pointer, place).is_some());
        match template {
            Some((place, template)) if self.has(&self.state.own, place, &(*template).into()) => {
                Origin::Trusted
            }
            Some((_, template)) if self.refers_to_existing_data(template) => Origin::ExistingData,
            Some(_) => Origin::Trusted,
            None if self.has(&self.state.own, &leaf.pointer, leaf.value) => Origin::Trusted,
            None if self.has(&self.state.learned, &leaf.pointer, leaf.value) => Origin::Learned,
            None => Origin::Planner,
        }
    }

    /// Whether the file's known-good arguments have this value at this place.
    fn has(&self, file: &Recipes, place: &str, value: &Value) -> bool {
        let of_tool = file.tools.get(self.tool).into_iter().flat_map(|recipe| &recipe.arguments);
        of_tool.chain(&file.arguments).any(|(name, known)| {
            rest_below(place, &pointer("", name))
                .is_some_and(|rest| known.pointer(rest) == Some(value))
        })
    }

    fn refers_to_existing_data(&self, template: &str) -> bool {
        let state = self.state;
        let is_users_folder =
            state.scratch.as_ref().is_some_and(|scratch| scratch.folder.is_some());
        let makes_something = |name: &&str| match state.step(name).map(|step| &step.action) {
            Some(Action::Call { tool, .. }) if !state.own.steps.contains_key(*name) => {
                !(self.only_reads)(tool)
            }
            _ => true,
        };
        state.segments(template).iter().any(|segment| match segment {
            Segment::Reference(reference) if reference.name == SCRATCH => {
                is_users_folder && template.trim_end_matches(['/', '.']) == reference.whole
            }
            Segment::Reference(reference) if state.step(reference.name).is_some() => {
                !state.steps_behind(&[], [reference.whole], &[]).iter().any(makes_something)
            }
            _ => false,
        })
    }
}

/// What is left of a pointer that leads to `place`, or into it.
fn rest_below<'p>(pointer: &'p str, place: &str) -> Option<&'p str> {
    pointer.strip_prefix(place).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
