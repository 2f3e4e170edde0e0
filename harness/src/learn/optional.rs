//! Known-good values for optional arguments, so that their cases are not refused for a made-up value.

use super::context::Context;
use super::draft::Draft;
use super::event::Reason;
use super::history::{History, Proposal};
use super::learner::Learner;
use super::references::UNIQUE_WORD;
use super::search::Search;
use super::tool_info::{ToolInfo, Variant};
use super::{Stop, json, role, sources};
use crate::verdict::Grade;

/// The limit does not depend on the calls that are left, so a second `learn` ends where the first did.
const TRIES_PER_ARGUMENT: usize = 6;

impl Learner<'_> {
    pub(super) fn find_optional_values(&mut self, index: usize) -> Result<(), Stop> {
        let tool = &self.tools[index];
        let Some(working) = &tool.working else { return Ok(()) };
        let (mut one_each, mut all_at_once) = (Vec::new(), working.draft.clone());
        for variant in optional_variants(&tool.info, &working.draft) {
            let drafts = [true, false]
                .map(|trusts_old| self.with_optional(index, &working.draft, variant, trusts_old));
            one_each.push((variant.argument().to_owned(), drafts));
            all_at_once = self.with_optional(index, &all_at_once, variant, true);
        }
        // Most tools accept all the first values, and one call shows that.
        let accepts_all = one_each.len() > 1 && self.accepts_all_optionals(index, &all_at_once)?;
        for (name, [old, new]) in one_each {
            let has_old_value =
                old.key(&self.tools[index].info) != new.key(&self.tools[index].info);
            if accepts_all
                || !self.has_calls_left()
                || has_old_value
                    && self.call(index, &old, &Reason::Optional(name.clone()))?.grade
                        > Grade::Failed
            {
                self.save_optional_value(index, name, &old);
            } else if let Some(accepted) = self.search_optional_value(index, &name, new)? {
                self.save_optional_value(index, name, &accepted);
            }
        }
        Ok(())
    }

    /// Adds an optional argument with its first value. That is the one from the last `learn`, or else the
    /// planner's, except that a new name gets a unique word.
    fn with_optional(
        &self,
        index: usize,
        base: &Draft,
        variant: &Variant,
        trusts_old: bool,
    ) -> Draft {
        let (tool, name) = (&self.tools[index], variant.argument());
        let mut draft = base.with_variant(variant);
        if let (Some(old), true) = (&tool.old_recipe, trusts_old && !tool.has_lost_old_recipe)
            && old.arguments.contains_key(name)
        {
            draft.keep_old_value(name, old);
            if draft.choices_for(name).is_none() {
                return draft;
            }
            // The error that listed the choices is a finding, and has to come again.
            draft = draft.with_planned_value(name);
        }
        for slot in tool.info.slots(&draft.planned) {
            if slot.argument != name || !role::is_new_name(&slot, &tool.info.purpose) {
                continue;
            }
            // The word is among the candidates only if the schema allows it.
            let candidates = sources::candidates(&self.context(index), &slot, &draft);
            if let Some(word) = candidates.into_iter().find(|found| found.value == UNIQUE_WORD) {
                draft.chosen.insert(slot.pointer, word);
            }
        }
        draft
    }

    fn accepts_all_optionals(&mut self, index: usize, draft: &Draft) -> Result<bool, Stop> {
        if !self.has_calls_left() || !self.tools[index].info.allows(&draft.planned) {
            return Ok(false);
        }
        Ok(self.call(index, draft, &Reason::AllOptionals)?.grade > Grade::Failed)
    }

    /// Tries `first`, and then other values for the argument, until the tool accepts one.
    fn search_optional_value(
        &mut self,
        index: usize,
        name: &str,
        first: Draft,
    ) -> Result<Option<Draft>, Stop> {
        let (mut search, mut history) = (Search::for_argument(name), History::default());
        let mut start = first.clone();
        start.chosen.retain(|pointer, _| !json::is_in_argument(pointer, name));
        let mut proposal = Proposal::new(first, Reason::Optional(name.to_owned()));
        for _ in 0..TRIES_PER_ARGUMENT {
            let attempt = self.call(index, &proposal.draft, &proposal.reason)?;
            if attempt.grade > Grade::Failed {
                return Ok(Some(proposal.draft));
            } else if attempt.is_inconclusive() {
                break;
            }
            history.record(&self.tools[index].info, proposal, attempt);
            let context = Context { may_take_own_step: true, ..self.context(index) };
            let Some(next) = search.next(&context, &history, &start) else { break };
            proposal = next;
        }
        Ok(None)
    }

    /// The planner's own value needs no entry in the recipe.
    fn save_optional_value(&mut self, index: usize, name: String, draft: &Draft) {
        let tool = &mut self.tools[index];
        if let Some(working) = &mut tool.working
            && let Some(value) = draft.arguments(&tool.info).remove(&name)
            && value != draft.planned[&name]
        {
            working
                .optional_choices
                .extend(draft.choices_for(&name).map(|choices| (name.clone(), choices.to_vec())));
            working.optional_values.insert(name, value);
        }
    }
}

/// One variant for each optional argument that neither the working call nor `verdict.toml` has a value for.
fn optional_variants<'i>(info: &'i ToolInfo<'_>, working: &Draft) -> Vec<&'i Variant> {
    let mut found: Vec<&Variant> = Vec::new();
    for variant in &info.variants {
        let name = variant.argument();
        if variant.adds_optional
            && variant.changes.len() == 1
            && !working.planned.contains_key(name)
            && !info.user_values.contains_key(name)
            && found.iter().all(|earlier| earlier.argument() != name)
        {
            found.push(variant);
        }
    }
    found
}
