//! Preferring a call whose effect a reader shows to one that only says that it worked.
//!
//! A tool such as `replace_text` may answer "done" whatever it finds. With a marker in its new text, a read tells
//! which of its possible values make it do something.

use mcp_verdict_core::recipes::{Action, Recipe, Step};

use super::Stop;
use super::candidate::{Candidate, Origin};
use super::draft::Draft;
use super::event::Reason;
use super::grade::Grade;
use super::history::Proposal;
use super::learner::Learner;
use super::names::{Class, Verb};
use super::{role, sources};
use crate::interrupt::is_interrupted;

/// A step with this name stands for the call that is tried. No file has it.
const STEP: &str = "effect under test";
const MARKER: &str = "${unique.effect}";
const MOST_READERS: usize = 2;
const MOST_OTHER_VALUES: usize = 4;

impl Learner<'_> {
    pub(super) fn prefer_visible_effect(&mut self, index: usize) -> Result<(), Stop> {
        let tool = &self.tools[index];
        let (Some(working), Verb::Change) = (&tool.working, tool.info.purpose.verb) else {
            return Ok(());
        };
        let (draft, slots) = (working.draft.clone(), tool.info.slots(&working.draft.planned));
        let (texts, others): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|slot| role::holds_new_data(slot, &tool.info.purpose));
        let Some(text) = texts.iter().find(|slot| {
            slot.planned.is_string() && !slot.is_enum && slot.class != Some(Class::Path)
        }) else {
            return Ok(());
        };
        let mut rivals = Vec::new();
        for slot in others.iter().filter(|slot| slot.planned.is_string()) {
            let values = sources::candidates(&self.context(index), slot, &draft).into_iter();
            rivals.extend(
                values
                    .filter(|value| !draft.has_value(&slot.pointer, &value.value))
                    .map(|value| (value, slot.pointer.clone())),
            );
        }
        rivals.sort_by_key(|(value, _)| std::cmp::Reverse(value.score));
        if rivals.is_empty() || self.shows_effect(index, &draft, &text.pointer) != Some(false) {
            return Ok(());
        }
        for (value, pointer) in rivals.into_iter().take(MOST_OTHER_VALUES) {
            let rival = draft.with_value(&pointer, value);
            if self.context(index).may_take_steps_of(&rival)
                && self.shows_effect(index, &rival, &text.pointer) == Some(true)
            {
                return self.try_proposal(
                    index,
                    Proposal::new(rival, Reason::VisibleEffect(pointer)),
                    Grade::Worked,
                );
            }
        }
        if is_interrupted() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    /// `None` if no reader builds on the same steps, or the call fails with a marker at `pointer`.
    fn shows_effect(&mut self, index: usize, draft: &Draft, pointer: &str) -> Option<bool> {
        let info = &self.tools[index].info;
        let marked = draft.with_value(pointer, Candidate::new(MARKER, 0, Origin::UniqueWord));
        let action = Action::Call {
            tool: info.name().to_owned(),
            arguments: marked.arguments(info),
            pattern: None,
        };
        let step = Step { needs: marked.needs(info, &self.state), action, expectation: None };
        let own: Vec<_> = self
            .state
            .steps_behind(&step.needs, step.texts(), &[])
            .into_iter()
            .map(str::to_owned)
            .collect();
        self.state.learned.steps.insert(STEP.to_owned(), step);
        let mut reads = Vec::new();
        for tool in
            self.tools.iter().filter(|tool| tool.info.purpose.verb == Verb::Read && !own.is_empty())
        {
            let Some(working) = tool.working.as_ref().filter(|_| reads.len() < MOST_READERS) else {
                continue;
            };
            let (arguments, mut needs) =
                (working.draft.arguments(&tool.info), working.draft.needs(&tool.info, &self.state));
            if self
                .state
                .steps_behind(&needs, Recipe::texts_of(&arguments), &[])
                .iter()
                .any(|step| own.iter().any(|own| own == step))
            {
                needs.push(STEP.to_owned());
                reads.push((tool.info.tool, arguments, needs));
            }
        }
        let mut shown = None;
        for (tool, arguments, needs) in reads {
            let Ok(exchange) = self.server.call(&mut self.state, tool, &arguments, &needs) else {
                break;
            };
            let marker = exchange.scope.as_ref().and_then(|scope| scope.word("effect"));
            let is_shown = matches!((&exchange.response, marker), (Some(Ok(response)), Some(marker)) if response.to_string().contains(marker));
            shown = shown.max(Some(is_shown));
        }
        self.state.learned.steps.remove(STEP);
        shown
    }
}
