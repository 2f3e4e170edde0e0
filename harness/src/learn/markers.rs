//! Markers: the unique words of a call itself, `${unique}`, `${unique.1}` and so on.

use mcp_verdict_core::recipes::{Markers, Segment, State, UNIQUE};
use mcp_verdict_core::test_name;
use serde_json::Value;

use super::planned::steps_in;
use super::references::UNIQUE_WORD;
use crate::driver::Scope;
use crate::meaning::json::{self, Arguments};
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{CHOICES, CONTAINERS, NEVER_FROM_THE_SERVER, SETTINGS};
use crate::suite::Tool;

/// How the planner's free text starts.
pub(super) const PLANNERS_WORD: &str = "sample";
const MOST_MARKERS: usize = 10;

/// A text of a call with a marker in it.
pub(crate) struct Place {
    pub(crate) slot: Slot,
    /// The `NAME` of its `${unique.NAME}`.
    pub(crate) word: String,
    /// Whether any text could stand here, as in a title and not in a path.
    pub(crate) is_free: bool,
}

impl Place {
    /// Its part of a test's name, such as `entities[].name`.
    pub(crate) fn name(&self) -> String {
        path_name(&self.slot.pointer)
    }
}

/// A pointer as a part of a test's name, such as `tasks[].title`.
pub(crate) fn path_name(pointer: &str) -> String {
    let step = |step: &str| match step.parse::<usize>() {
        Ok(_) => "[]".to_owned(),
        Err(_) => format!(".{}", test_name::word(&step.replace("~1", "/").replace("~0", "~"))),
    };
    pointer.split('/').skip(1).map(step).collect::<String>().trim_start_matches('.').to_owned()
}

pub(crate) fn places(state: &State, tool: &Tool, arguments: &Arguments) -> Vec<Place> {
    let place = |slot: Slot| {
        let text = slot.planned.as_str()?;
        let marker = state.segments(text).into_iter().find_map(|segment| match segment {
            Segment::Reference(word)
                if word.name == UNIQUE && word.path.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                Some(word)
            }
            _ => None,
        })?;
        let (word, is_free) =
            (marker.path.to_owned(), marker.whole == text && takes_any_text(&slot));
        Some(Place { slot, word, is_free })
    };
    Slot::all_in_call(&tool.definition, arguments).into_iter().filter_map(place).collect()
}

/// The places that get a `reads_back` test.
pub(crate) fn text_places(state: &State, tool: &Tool, markers: &Markers) -> Vec<Place> {
    let mut found = places(state, tool, &markers.call.arguments);
    found.retain(|place| {
        place.is_free
            && markers.readers.iter().any(|reader| reader.shows.contains(&place.slot.pointer))
    });
    let mut names = std::collections::HashSet::new();
    found.retain(|place| names.insert(place.name()));
    found
}

/// An `old_text` has to match what is there, and a `command` could do anything.
fn takes_any_text(slot: &Slot) -> bool {
    let has_rule =
        slot.is_enum || slot.format.is_some() || slot.ends_in(CHOICES) || slot.ends_in(SETTINGS);
    let names_something = slot.is_source() || slot.is_workspace() || slot.ends_in(CONTAINERS);
    let is_text = matches!(slot.class, None | Some(Class::Name | Class::Text));
    is_text && !has_rule && !names_something && !names::has_any(&slot.words, NEVER_FROM_THE_SERVER)
}

/// Whether the slot has a text of our own making, which a marker can replace.
pub(super) fn is_markable(slot: &Slot) -> bool {
    takes_any_text(slot)
        && slot
            .planned
            .as_str()
            .is_some_and(|text| text == UNIQUE_WORD || text.starts_with(PLANNERS_WORD))
}

/// The call with plain text wherever a step's value stands in a text. `learn` may have put it there by chance.
pub(super) fn without_borrowed_texts(
    state: &State,
    tool: &Tool,
    arguments: &Arguments,
) -> Arguments {
    let mut slots = Slot::all_in_call(&tool.definition, arguments);
    slots.retain(|slot| {
        takes_any_text(slot)
            && slot.planned.as_str().is_some_and(|text| !steps_in(state, text).is_empty())
    });
    slots.iter().fold(arguments.clone(), |call, slot| {
        json::with(&call, &slot.pointer, &PLANNERS_WORD.into())
    })
}

/// The call with a marker of its own in each text whose schema allows one. `scope` has the call's steps.
pub(super) fn marked(
    state: &State,
    tool: &Tool,
    arguments: &Arguments,
    scope: &Scope,
) -> Arguments {
    let (mut slots, others): (Vec<_>, Vec<_>) =
        Slot::all_in_call(&tool.definition, arguments).into_iter().partition(|slot| {
            is_markable(slot) || slot.planned == UNIQUE_WORD && !slot.is_id_name_or_path()
        });
    // The reads know the record by `${unique}`, so that stays in its path or key, or else in its name.
    if !others
        .iter()
        .any(|slot| slot.planned.as_str().is_some_and(|text| text.contains(UNIQUE_WORD)))
    {
        let holders = slots.iter().enumerate().filter(|(_, slot)| slot.planned == UNIQUE_WORD);
        if let Some((holder, _)) = holders.min_by_key(|(_, slot)| slot.class != Some(Class::Name)) {
            slots.remove(holder);
        }
    }
    let (mut call, mut scope) = (arguments.clone(), scope.clone());
    for (slot, number) in slots.iter().zip(1..=MOST_MARKERS) {
        let with =
            json::with(&call, &slot.pointer, &Value::from(format!("${{{UNIQUE}.{number}}}")));
        if scope.arguments(state, tool, &with).is_ok_and(|filled| tool.allows(&filled)) {
            call = with;
        }
    }
    call
}
