//! What the search can read while it chooses a try for one tool, and which steps that try may take.

use std::collections::BTreeMap;

use mcp_verdict_core::recipes::{Recipe, State};
use serde_json::Value;

use super::draft::Draft;
use super::learned_step::LearnedStep;
use super::privacy::Privacy;
use super::references::{second_instance_of, unique_word_owners};
use super::tool_info::ToolInfo;
use super::{ScratchInfo, file_steps, names};

/// How many calls may come before the one that is tried.
const MOST_STEPS: usize = 5;
const MOST_UNRELATED_STEPS: usize = 40;

pub(super) struct Context<'c> {
    pub(super) info: &'c ToolInfo<'c>,
    pub(super) state: &'c State,
    pub(super) learned_steps: &'c BTreeMap<String, LearnedStep>,
    pub(super) scratch: ScratchInfo<'c>,
    pub(super) privacy: &'c Privacy,
    /// The tool's own step would make a cycle, except in an optional argument such as `parent_id`.
    pub(super) may_take_own_step: bool,
}

impl<'c> Context<'c> {
    /// The steps that the tool may build on. Among very many, those are the first few and the ones that share
    /// a word with the tool or its arguments, or the search would grow with the square of their number.
    pub(super) fn usable_steps(&self) -> impl Iterator<Item = (&'c String, &'c LearnedStep)> {
        let (mut unrelated, topics) = (0, &self.info.topics);
        self.learned_steps.iter().filter(move |(_, step)| {
            names::overlap(&step.purpose.nouns, topics) || {
                unrelated += 1;
                unrelated <= MOST_UNRELATED_STEPS
            }
        })
    }

    /// The steps that `needs` and the references in `texts` lead to, in order, apart from the file steps.
    pub(super) fn call_steps(&self, needs: &[String], texts: Vec<&str>) -> Vec<String> {
        let steps = self.state.steps_behind(needs, texts, &[]).into_iter();
        steps.filter(|step| !file_steps::contains(step)).map(str::to_owned).collect()
    }

    /// The step that gives the value comes last.
    pub(super) fn steps_of_value(&self, value: &Value) -> Vec<String> {
        let text = value.as_str().unwrap_or_default();
        self.call_steps(&unique_word_owners(self.state, text), vec![text])
    }

    pub(super) fn steps_of_draft(&self, draft: &Draft) -> Vec<String> {
        let (needs, arguments) = (draft.needs(self.info, self.state), draft.arguments(self.info));
        self.call_steps(&needs, Recipe::texts_of(&arguments))
    }

    pub(super) fn may_take(&self, steps: &[String]) -> bool {
        steps.len() <= MOST_STEPS && (self.may_take_own_step || !includes(steps, &self.info.step))
    }

    pub(super) fn may_take_steps_of(&self, draft: &Draft) -> bool {
        self.may_take(&self.steps_of_draft(draft))
    }
}

/// Whether `steps` has this step, or its second instance.
pub(super) fn includes(steps: &[String], step: &str) -> bool {
    steps.iter().any(|other| other == step || *other == second_instance_of(step))
}
