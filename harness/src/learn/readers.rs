//! The reads that could show what a call has done.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mcp_verdict_core::recipes::{Action, Call, Recipe, SCRATCH, Segment, State};

use super::planned::{smallest_call, steps_in};
use super::records::change_by;
use crate::driver::Target;
use crate::meaning::json::{self, Arguments};
use crate::meaning::names::{self, Class, Verb};
use crate::meaning::slot::Slot;
use crate::suite::Tool;

/// Whether the tool's hint or its name says that it only reads.
pub(crate) fn reads(tool: &Tool) -> bool {
    tool.purpose().verb == Verb::Read
}

/// Whether a request is about something of ours in particular, as a listing is not.
pub(crate) fn is_direct(state: &State, call: &Call) -> bool {
    call.texts().into_iter().any(|text| names_ours(state, text))
}

/// Whether a read has a query.
pub(crate) fn is_search(target: &Target, call: &Call) -> bool {
    let slots = target
        .suite
        .tool(&call.tool)
        .map(|tool| Slot::all_in_call(&tool.definition, &call.arguments));
    slots.iter().flatten().any(|slot| slot.class == Some(Class::Query))
}

pub(super) fn names_ours(state: &State, text: &str) -> bool {
    let mut segments = state.segments(text).into_iter();
    segments.any(
        |segment| matches!(segment, Segment::Reference(reference) if reference.name != SCRATCH),
    )
}

/// The reading tools that have a working call.
pub(crate) struct Readers {
    target: Arc<Target>,
    all: Vec<Reading>,
    /// The indices of the readers by each noun of their names and each step that they refer to. With hundreds
    /// of tools, trying every reader after every write would take too long.
    by_topic: HashMap<String, Vec<usize>>,
}

struct Reading {
    tool: Arc<Tool>,
    arguments: Arguments,
    /// Those that refer to a step.
    slots: Vec<Slot>,
}

/// A call whose effect is to be read.
struct Write<'w> {
    tool: &'w Tool,
    steps: HashSet<&'w str>,
    /// Those with a reference.
    slots: Vec<Slot>,
}

/// How many readers are considered for each topic, and how many for none.
const MOST_PER_TOPIC: usize = 24;

impl Readers {
    pub(crate) fn of(target: &Arc<Target>) -> Self {
        Self::among(target, &|tool| smallest_call(tool).filter(|_| reads(tool)))
    }

    /// The same for the tools that change or remove something.
    pub(crate) fn of_changes(target: &Arc<Target>) -> Self {
        Self::among(target, &|tool| change_by(&target.state, tool))
    }

    /// The same for those whose names do not tell. Only an experiment can.
    pub(super) fn of_unknown(target: &Arc<Target>) -> Self {
        Self::among(target, &|tool| smallest_call(tool).filter(|_| !tool.purpose().is_verb_known))
    }

    fn among(target: &Arc<Target>, call_of: &dyn Fn(&Tool) -> Option<Call>) -> Self {
        let (state, mut all, mut by_topic) =
            (&target.state, Vec::new(), HashMap::<_, Vec<_>>::new());
        for tool in &target.suite.tools {
            if state.has_learned(tool.name())
                && !state.reaches_backend(tool.name())
                && target.may_call(tool)
                && let Some(Call { arguments, .. }) = call_of(tool)
            {
                let steps =
                    Recipe::texts_of(&arguments).into_iter().flat_map(|text| steps_in(state, text));
                for topic in steps.map(str::to_owned).chain(tool.purpose().nouns.clone()) {
                    by_topic.entry(topic).or_default().push(all.len());
                }
                let mut slots = Slot::all_in_call(&tool.definition, &arguments);
                slots.retain(|slot| {
                    slot.planned.as_str().is_some_and(|text| !steps_in(state, text).is_empty())
                });
                all.push(Reading { tool: Arc::clone(tool), arguments, slots });
            }
        }
        Self { target: Arc::clone(target), all, by_topic }
    }

    /// The reads that need no step beyond those of this call, with the likeliest first.
    pub(crate) fn after(&self, tool: &Tool, Call { arguments, .. }: &Call) -> Vec<Call> {
        let (state, nouns) = (&self.target.state, &tool.purpose().nouns);
        let taken = state.steps_behind(state.needs(tool.name()), Recipe::texts_of(arguments), &[]);
        let steps =
            taken.iter().copied().chain(state.connect().iter().map(String::as_str)).collect();
        let mut slots = Slot::all_in_call(&tool.definition, arguments);
        slots.retain(|slot| slot.planned.as_str().is_some_and(|text| names_ours(state, text)));
        let write = Write { tool, steps, slots };

        let topics = taken.into_iter().chain([tool.name()]).chain(nouns.iter().map(String::as_str));
        let related = topics
            .filter_map(|topic| self.by_topic.get(topic))
            .flat_map(|readers| readers.iter().take(MOST_PER_TOPIC));
        let mut indices: Vec<_> =
            related.copied().chain(0..self.all.len().min(MOST_PER_TOPIC)).collect();
        indices.sort_unstable();
        indices.dedup();
        let mut found = Vec::new();
        for reader in indices
            .into_iter()
            .map(|index| &self.all[index])
            .filter(|reader| reader.tool.name() != tool.name())
        {
            let Some(arguments) = self.aimed(reader, &write) else { continue };
            let is_search = reader.slots.iter().any(|slot| slot.class == Some(Class::Query));
            let is_related = names::overlap(nouns, &reader.tool.purpose().nouns);
            let read = Call::new(reader.tool.name(), arguments);
            found.push(((!is_direct(state, &read), is_search, !is_related), read));
        }
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, read)| read).collect()
    }

    /// The reader's arguments, about what the write is about.
    fn aimed(&self, reader: &Reading, write: &Write<'_>) -> Option<Arguments> {
        let (state, mut arguments) = (&self.target.state, reader.arguments.clone());
        for slot in &reader.slots {
            let steps = steps_in(state, slot.planned.as_str()?);
            let action = &state.step(steps[0])?.action;
            let is_alike = |own: &&Slot| own.words == slot.words && slot.is_id_name_or_path();
            let is_path = |own: &&Slot| {
                own.class == Some(Class::Path) && slot.class == own.class
                    || own.is_target() && slot.class == Some(Class::Path)
                    || own.class == Some(Class::Path) && slot.is_source()
            };
            // After a move, the target is where the file is.
            let own =
                write.slots.iter().find(is_alike).or_else(|| {
                    write.slots.iter().filter(is_path).max_by_key(|own| own.is_target())
                });
            let value = match (action, own) {
                (Action::Call { call, .. }, _) if call.tool == write.tool.name() => continue,
                (Action::Folder { .. }, _) if !write.steps.contains(steps[0]) => {
                    format!("${{{SCRATCH}}}").into()
                }
                (Action::File { .. } | Action::Sample { .. }, Some(own)) => own.planned.clone(),
                _ if steps.iter().all(|step| write.steps.contains(step)) => continue,
                (_, Some(own)) => own.planned.clone(),
                (Action::Call { call, .. }, None)
                    if self.makes_the_same(write.tool, &call.tool) =>
                {
                    continue;
                }
                _ => return None,
            };
            arguments = json::with(&arguments, &slot.pointer, &value);
        }
        Some(arguments)
    }

    /// As `import_note` and `create_note` do.
    fn makes_the_same(&self, tool: &Tool, other: &str) -> bool {
        let purpose = tool.purpose();
        let other = self.target.suite.tool(other).map(|other| other.purpose());
        purpose.verb == Verb::Create
            && other.is_some_and(|other| other.verb == Verb::Create && other.nouns == purpose.nouns)
    }
}
