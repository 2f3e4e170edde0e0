//! Preferring a call whose effect a reader shows to one that only says that it worked.
//!
//! A tool such as `replace_text` may answer "done" whatever it finds. With a marker in its new text, a read tells
//! which of its possible values make it do something.

use mcp_verdict_core::recipes::{Action, Call, Step};

use super::candidate::{Candidate, Origin};
use super::draft::Draft;
use super::event::Reason;
use super::history::Proposal;
use super::learner::Learner;
use super::names::{Class, Verb};
use super::{Readers, Stop, role, smallest_call, sources};
use crate::driver::{Driver, Scope};
use crate::interrupt::is_interrupted;
use crate::suite::Tool;
use crate::verdict::{Finding, Grade};

/// A step with this name stands for the call that is tried. No file has it.
const UNDER_TEST: &str = "effect under test";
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
                let tool = &mut self.tools[index];
                tool.is_idle.insert(rival.key(&tool.info), false);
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
        let call = marked.call(info, &self.state);
        let needs = call.needs.clone().unwrap_or_default();
        let step = Step::new(needs, Action::Call { call, pattern: None });
        let own: Vec<_> = self
            .state
            .steps_behind(&step.needs, step.texts(), &[])
            .into_iter()
            .map(str::to_owned)
            .collect();
        self.state.learned.steps.insert(UNDER_TEST.to_owned(), step);
        let mut reads = Vec::new();
        for tool in
            self.tools.iter().filter(|tool| tool.info.purpose.verb == Verb::Read && !own.is_empty())
        {
            let Some(working) = tool.working.as_ref().filter(|_| reads.len() < MOST_READERS) else {
                continue;
            };
            let mut read = working.draft.call(&tool.info, &self.state);
            let steps = self.state.steps_behind(self.state.needs_of(&read), read.texts(), &[]);
            if steps.iter().any(|step| own.iter().any(|own| own == step)) {
                read.needs.get_or_insert_default().push(UNDER_TEST.to_owned());
                reads.push((tool.info.tool, read));
            }
        }
        let mut shown = None;
        for (tool, read) in reads {
            let Ok(answered) = self.send(tool, &read) else { break };
            shown = shown.max(Some(
                answered.scope.word("effect").is_some_and(|marker| answered.shows_word(marker)),
            ));
        }
        self.state.learned.steps.remove(UNDER_TEST);
        shown
    }
}

/// Whether a reader answers otherwise after the tool's smallest call than before it.
pub(crate) fn has_effect(driver: &mut Driver, tool: &Tool, readers: &Readers) -> bool {
    let mut is_shown_by = |call: &Call, read: &Call| {
        let scope = Scope::for_call(driver, call)?;
        let seen = |driver: &mut Driver| {
            Ok::<_, Finding>(driver.send(read, scope.clone())?.response["result"].clone())
        };
        let before = [seen(driver)?, seen(driver)?];
        driver.send(call, scope.clone())?;
        Ok::<_, Finding>(before[0] == before[1] && seen(driver)? != before[0])
    };
    smallest_call(tool).is_some_and(|call| {
        let mut reads = readers.after(tool, &call).into_iter().take(3 * MOST_READERS);
        reads.any(|read| is_shown_by(&call, &read).unwrap_or(false))
    })
}
