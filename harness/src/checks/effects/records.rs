//! A writing tool takes any id, erases a field that it was not given, or stores a text where no reader shows it.

use std::sync::Arc;

use mcp_verdict_core::recipes::Call;
use serde_json::json;

use super::arguments::has_effect_unless;
use super::{Experiment, named, sound_unless, succeeded};
use crate::driver::{Answered, Driver, Target};
use crate::judge::grade;
use crate::learn::{
    NEVER_MADE, Place, Readers, has_same_answer, is_direct, make, places, reads, steps_in,
    with_unknown_id,
};
use crate::meaning::json;
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{self, UNSHOWN_ARGUMENTS};
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Grade, NOTHING_TO_TEST};

const MOST_IDS: usize = 2;
const MOST_READERS: usize = 6;

/// An id that was never made gets the same success as a real one.
pub(super) fn unknown_id(target: &Target, tool: &Tool, smallest: &Call) -> Option<Experiment> {
    let is_of_record = |slot: &Slot| {
        let step = steps_in(&target.state, slot.planned.as_str().unwrap_or_default())[0];
        target.state.step(step).is_some_and(|step| step.call().is_some())
            && (matches!(slot.class, Some(Class::Id | Class::Name))
                || slot.class.is_none() && slot.is_source_or_target())
    };
    let calls = (!reads(tool)).then(|| with_unknown_id(&target.state, tool))?.into_iter();
    let (calls, smallest): (Vec<_>, _) =
        (calls.filter(|(_, slot)| is_of_record(slot)).take(MOST_IDS).collect(), smallest.clone());
    calls.first()?;
    Some(Box::new(move |driver, tool| {
        let (real, mut accepted) = (succeeded(make(driver, &smallest))?, None);
        for (call, slot) in &calls {
            let unknown = make(driver, call)?;
            let is_alike = grade::of_exchange(tool, &real) == Grade::Worked
                && has_same_answer(&real, &unknown, &slot.pointer);
            if is_alike && !is_upsert(driver, tool, &smallest, slot, unknown) {
                accepted = accepted.or(Some(named(&slot.pointer)));
            }
        }
        sound_unless(
            accepted.is_some(),
            "unknown-id-accepted",
            format!(
                "as {}, an id that was never made gets the same success as a real one",
                accepted.clone().unwrap_or_default()
            ),
            "Answer with an error, or say that nothing matched. Otherwise a model believes that it worked.",
        )
    }))
}

/// Whether a reader now finds the id as a record. With no reader that takes the id, the tool's name decides.
fn is_upsert(
    driver: &mut Driver,
    tool: &Tool,
    smallest: &Call,
    slot: &Slot,
    mut written: Answered,
) -> bool {
    let (target, mut has_asked) = (Arc::clone(&driver.target), false);
    let id = written.arguments().pointer(&slot.pointer).map(json::plain).unwrap_or_default();
    written.scope.set_word("missing", id.clone());
    for call in Readers::of(&target).after(tool, smallest).into_iter().take(MOST_READERS) {
        let aimed = Call::new(
            &call.tool,
            json::replace_in_arguments(&call.arguments, &json::plain(&slot.planned), NEVER_MADE),
        );
        let Ok(read) = written.read(driver, &aimed) else { continue };
        let has_worked = target
            .suite
            .tool(&call.tool)
            .is_some_and(|reader| grade::of_exchange(reader, &read) == Grade::Worked);
        if aimed != call && has_worked || read.shows_word(&id.to_ascii_lowercase()) {
            return true;
        }
        has_asked |= aimed != call;
    }
    !has_asked && names::has_any(&tool.purpose().name, vocabulary::UPSERT_VERBS)
}

/// An update erases an optional field that it leaves out.
pub(super) fn dropped_field(target: &Target, tool: &Tool, _: &Call) -> Option<Experiment> {
    let markers = target
        .state
        .markers(tool.name())
        .filter(|_| names::has_any(&tool.purpose().name, vocabulary::PATCH_VERBS))?;
    let (call, reader) = (markers.call.clone(), markers.readers.first()?.clone());
    let mut places = places(&target.state, tool, &call.arguments);
    places.retain(|place| place.is_free);
    let required =
        tool.definition["inputSchema"]["required"].as_array().cloned().unwrap_or_default();
    let is_optional = move |place: &&Place| {
        reader.shows.contains(&place.slot.pointer)
            && !required.contains(&json!(place.slot.argument))
    };
    places.iter().find(&is_optional)?;
    let reader = markers.readers[0].call.clone();
    Some(Box::new(move |driver, tool| {
        let mut verdict = Err(NOTHING_TO_TEST.into());
        for left_out in places.iter().filter(&is_optional) {
            let (first, mut smaller) = (succeeded(make(driver, &call))?, call.clone());
            smaller.arguments.remove(&left_out.slot.argument);
            // The other texts change, so that the second update has something to do.
            let (word, mut scope) =
                (first.scope.word(&left_out.word).unwrap_or_default(), first.scope.clone());
            places
                .iter()
                .filter(|place| place.word != left_out.word)
                .for_each(|place| scope.set_word(&place.word, unique_word()));
            let is_valid = scope
                .arguments(&driver.state, tool, &smaller.arguments)
                .is_ok_and(|call| tool.allows(&call));
            if is_valid && first.read(driver, &reader)?.shows_word(word) {
                let read =
                    succeeded(succeeded(driver.send(&smaller, scope))?.read(driver, &reader))?;
                verdict = Ok(sound_unless(
                    !read.shows_word(word),
                    "update-drops-field",
                    format!(
                        "an update that leaves out {} erases it",
                        named(&left_out.slot.pointer)
                    ),
                    "Keep the fields that an update does not name, or say in the description that it replaces all.",
                )?);
            }
        }
        verdict
    }))
}

/// A reader shows a record's other markers, and no reader shows this one.
pub(super) fn never_shown(target: &Target, tool: &Tool, _: &Call) -> Option<Experiment> {
    let markers = target.state.markers(tool.name()).filter(|_| !reads(tool))?;
    // Only the read of one record can be expected to show all of it.
    let is_whole = |read: &&Call| {
        is_direct(&target.state, read)
            && !read.texts().iter().any(|text| text.contains("${unique}"))
    };
    let (call, reader) = (
        markers.call.clone(),
        markers.readers.iter().map(|reader| &reader.call).find(is_whole)?.clone(),
    );
    let place = places(&target.state, tool, &call.arguments).into_iter().find(|place| {
        place.is_free
            && !place.word.is_empty()
            && !names::has_any(&place.slot.words, UNSHOWN_ARGUMENTS)
            && markers.readers.iter().all(|reader| !reader.shows.contains(&place.slot.pointer))
    })?;
    Some(Box::new(move |driver, tool| {
        let written = succeeded(make(driver, &call))?;
        let read = succeeded(written.read(driver, &reader))?;
        let is_lost = read.count(written.scope.word(&place.word).ok_or(NOTHING_TO_TEST)?) == 0
            && !is_shown_by_a_change(driver, tool, &call, &place);
        let (reader, place) = (reader.name(), named(&place.slot.pointer));
        let headline =
            format!("`{reader}` shows the other texts of a record, and no reader shows {place}");
        has_effect_unless(
            is_lost && written.scope.unique_words().any(|word| read.shows_word(word)),
            headline,
        )
    }))
}

/// A tool that we take for a change, such as `open_details`, may answer with the whole record.
fn is_shown_by_a_change(driver: &mut Driver, tool: &Tool, write: &Call, place: &Place) -> bool {
    let changes = Readers::of_changes(&Arc::clone(&driver.target)).after(tool, write);
    changes.iter().take(MOST_READERS).any(|change| {
        let Ok(written) = make(driver, write) else { return false };
        let answer = written.read(driver, change).ok();
        answer.zip(written.scope.word(&place.word)).is_some_and(|(got, word)| got.count(word) > 0)
    })
}
