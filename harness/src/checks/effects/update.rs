//! An update erases an optional field that it leaves out.

use std::sync::Arc;

use super::Subject;
use crate::behaviour::{Answered, Place, call_in, places};
use crate::meaning::{names, vocabulary};
use crate::outcome::Sign;
use crate::scratch::unique_word;

pub(super) fn dropped_field(subject: &mut Subject<'_>) -> Option<Sign> {
    let (tool, state) = (subject.tool, Arc::clone(&subject.target.state));
    let markers = state
        .markers(tool.name())
        .filter(|_| names::has_any(&tool.purpose().name, vocabulary::PATCH_VERBS))?;
    let reader = markers.readers.first()?;
    let places = places(&state, tool, &markers.arguments);
    let is_dropped = |subject: &mut Subject<'_>, left_out: &Place| {
        let mut arguments = markers.arguments.clone();
        arguments.remove(&left_out.slot.argument);
        let first = subject.write_markers()?;
        let word = first.scope.word(&left_out.word)?;
        first.read(subject.driver, &reader.source).ok().filter(|read| read.shows(word))?;
        // The other texts change, so that the second update has something to do.
        let mut scope = first.scope.clone();
        places
            .iter()
            .filter(|place| place.is_free && place.word != left_out.word)
            .for_each(|place| scope.set_word(&place.word, unique_word()));
        scope.arguments(&state, tool, &arguments).ok().filter(|call| tool.allows(call))?;
        let second = call_in(subject.driver, tool, &arguments, scope)
            .ok()
            .filter(Answered::has_succeeded)?;
        let read =
            second.read(subject.driver, &reader.source).ok().filter(Answered::has_succeeded)?;
        Some(!read.shows(word))
    };
    let mut fields =
        places.iter().filter(|place| place.is_free && reader.shows.contains(&place.slot.pointer));
    let dropped = fields.find(|place| {
        let is_required = tool.definition["inputSchema"]["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|name| *name == *place.slot.argument));
        !is_required && is_dropped(subject, place) == Some(true)
    })?;
    Some(Sign::FieldDropped { place: dropped.slot.pointer.clone() })
}
