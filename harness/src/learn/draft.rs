//! A call that the search is working on.

use std::collections::BTreeMap;

use mcp_verdict_core::json::{compact, pointer, sorted};
use mcp_verdict_core::recipes::{Call, Recipe, State};
use serde_json::Value;

use super::candidate::{Candidate, Origin};
use super::json::{self, Arguments};
use super::references::unique_word_owners;
use super::tool_info::{ToolInfo, Variant};
use super::weights;

#[derive(Clone, Default)]
pub(super) struct Draft {
    /// The arguments with the planner's values. They give the call its shape and its slots.
    pub(super) planned: Arguments,
    /// The values that replace the planner's, by the JSON pointer to their slot.
    pub(super) chosen: BTreeMap<String, Candidate>,
    /// The steps that are taken first for their effect, and not for a value.
    pub(super) prerequisites: Vec<String>,
}

impl Draft {
    pub(super) fn minimal(info: &ToolInfo<'_>) -> Self {
        Self { planned: info.minimal.clone(), ..Self::default() }
    }

    /// The smallest call that a recipe from the last `learn` makes.
    pub(super) fn of_recipe(info: &ToolInfo<'_>, recipe: &Recipe) -> Self {
        let mut draft = Self::minimal(info);
        draft.prerequisites = recipe.needs.clone().unwrap_or_default();
        let required = recipe.unadvertised.as_ref().and_then(|rules| rules["required"].as_array());
        for name in required.into_iter().flatten().filter_map(Value::as_str) {
            if let Some(value) = info.planned_value(name) {
                draft.planned.insert(name.to_owned(), value.clone());
            }
        }
        recipe.arguments.keys().for_each(|name| draft.keep_old_value(name, recipe));
        draft
    }

    /// The file does not say where a value came from, so an old one counts as foreign.
    pub(super) fn keep_old_value(&mut self, argument: &str, recipe: &Recipe) {
        if let (Some(value), true) =
            (recipe.arguments.get(argument), self.planned.contains_key(argument))
        {
            let old = Candidate::new(value.clone(), weights::keep::OLD_RECIPE, Origin::OldRecipe);
            let members = recipe
                .unadvertised
                .iter()
                .filter_map(|rules| rules["properties"][argument]["enum"].as_array());
            let choices = members.flatten().filter_map(Value::as_str).map(str::to_owned).collect();
            self.chosen.insert(pointer("", argument), Candidate { choices, ..old });
        }
    }

    /// The values that an error has listed for a top-level argument, if the draft has taken one of them.
    pub(super) fn choices_for(&self, argument: &str) -> Option<&[String]> {
        Some(&self.chosen.get(&pointer("", argument))?.choices[..])
            .filter(|choices| !choices.is_empty())
    }

    pub(super) fn with_value(&self, pointer: &str, candidate: Candidate) -> Self {
        let mut draft = self.clone();
        draft.chosen.insert(pointer.to_owned(), candidate);
        draft
    }

    pub(super) fn with_variant(&self, variant: &Variant) -> Self {
        let mut draft = self.clone();
        for (name, value) in &variant.changes {
            draft = draft.without_argument(name);
            if let Some(value) = value {
                draft.planned.insert(name.clone(), value.clone());
            }
        }
        draft
    }

    pub(super) fn without_argument(&self, name: &str) -> Self {
        let mut draft = self.with_planned_value(name);
        draft.planned.remove(name);
        draft
    }

    pub(super) fn with_planned_value(&self, name: &str) -> Self {
        let mut draft = self.clone();
        draft.chosen.retain(|pointer, _| !json::is_in_argument(pointer, name));
        draft
    }

    pub(super) fn with_prerequisite(&self, step: &str) -> Self {
        let mut draft = self.clone();
        draft.prerequisites.push(step.to_owned());
        draft
    }

    pub(super) fn without_prerequisite(&self, step: &str) -> Self {
        let mut draft = self.clone();
        draft.prerequisites.retain(|other| other != step);
        draft
    }

    pub(super) fn has_value(&self, pointer: &str, value: &Value) -> bool {
        self.chosen.get(pointer).is_some_and(|chosen| chosen.value == *value)
    }

    /// The draft's arguments that the smallest call does not have.
    pub(super) fn optional_arguments(&self, info: &ToolInfo<'_>) -> Vec<String> {
        let names = sorted(&self.planned).into_iter().map(|(name, _)| name);
        names.filter(|name| !info.minimal.contains_key(*name)).cloned().collect()
    }

    /// The arguments as a recipe would have them, with references.
    pub(super) fn arguments(&self, info: &ToolInfo<'_>) -> Arguments {
        let mut call = Value::Object(self.planned.clone());
        for (pointer, candidate) in &self.chosen {
            json::set(&mut call, pointer, &candidate.value);
        }
        for (name, value) in &info.user_values {
            json::set(&mut call, &pointer("", name), value);
        }
        let Value::Object(call) = call else { unreachable!("no slot is the whole call") };
        call
    }

    /// The `needs` of the call: the steps whose unique words it uses, and then its prerequisites.
    /// A `needs` in `verdict.toml` replaces them all.
    pub(super) fn needs(&self, info: &ToolInfo<'_>, state: &State) -> Vec<String> {
        if let Some(needs) = user_needs(info, state) {
            return needs.to_vec();
        }
        let mut needs = Vec::new();
        for text in Recipe::texts_of(&self.arguments(info)) {
            needs.extend(unique_word_owners(state, text));
        }
        needs.sort();
        needs.dedup();
        needs.retain(|step| !self.prerequisites.contains(step));
        needs.extend(self.prerequisites.iter().cloned());
        needs
    }

    pub(super) fn call(&self, info: &ToolInfo<'_>, state: &State) -> Call {
        Call {
            needs: Some(self.needs(info, state)),
            ..Call::new(info.name(), self.arguments(info))
        }
    }

    /// Two drafts with the same key make the same call.
    pub(super) fn key(&self, info: &ToolInfo<'_>) -> String {
        compact(&Value::Object(self.arguments(info))) + &self.prerequisites.join(" ")
    }
}

/// The tool's `needs` in `verdict.toml`.
pub(super) fn user_needs<'s>(info: &ToolInfo<'_>, state: &'s State) -> Option<&'s [String]> {
    state.own.tools.get(info.name())?.needs.as_deref()
}
