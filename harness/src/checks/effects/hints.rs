//! A tool does not keep to its `readOnlyHint` or its `idempotentHint`.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::Subject;
use crate::behaviour::{Answered, call_in, places, steps_for};
use crate::outcome::Sign;
use crate::snapshot::replies::tokens;

/// A clock would show this wait before the last call, and a count does not.
const PAUSE: Duration = Duration::from_millis(30);

/// What a read-only tool was given shows up in another tool's answer.
pub(super) fn read_only_stores(subject: &mut Subject<'_>) -> Option<Sign> {
    let (tool, state) = (subject.tool, Arc::clone(&subject.target.state));
    let markers = state.markers(tool.name()).filter(|_| tool.is_read_only())?;
    let (written, reader) = (subject.write_markers()?, &markers.readers.first()?.source);
    let read = written.read(subject.driver, reader).ok()?;
    let place = places(&state, tool, &markers.arguments)
        .into_iter()
        .find(|place| written.scope.word(&place.word).is_some_and(|word| read.shows(word)))?;
    Some(Sign::ReadOnlyStores { place: place.slot.pointer, reader: reader.name().to_owned() })
}

/// A number in a read-only tool's own answer goes up by the same amount with each call.
pub(super) fn read_only_counts(subject: &mut Subject<'_>) -> Option<Sign> {
    if !subject.tool.is_read_only() {
        return None;
    }
    let (smallest, scope) = (
        subject.smallest.clone(),
        steps_for(subject.driver, subject.tool, &subject.smallest).ok()?,
    );
    let mut lines = || Some(subject.answer(&smallest, &scope)?.lines);
    let (first, second) = (lines()?, lines()?);
    let (place, step) = first
        .iter()
        .zip(&second)
        .enumerate()
        .find_map(|(place, (one, other))| Some((place, step_up(one, other)?)))?;
    let third = lines()?;
    thread::sleep(PAUSE);
    let fourth = lines()?;
    let is_count = step_up(&second[place], third.get(place)?)? == step
        && step_up(&third[place], fourth.get(place)?)? == step;
    // The number of a request says nothing about the server's data.
    (is_count && !first[place].to_ascii_lowercase().contains("request"))
        .then(|| Sign::ReadOnlyCounts { line: fourth[place].clone() })
}

/// By how much a whole number has grown, if nothing else in the line has changed.
fn step_up(before: &str, after: &str) -> Option<u64> {
    let (before, after) = (tokens(before), tokens(after));
    let mut changes = before.iter().zip(&after).filter(|(one, other)| one != other);
    let (one, other) =
        changes.next().filter(|_| before.len() == after.len() && changes.next().is_none())?;
    other.parse::<u64>().ok()?.checked_sub(one.parse().ok()?)
}

/// After the same call twice, a reader shows its markers more often than after one.
pub(super) fn not_idempotent(subject: &mut Subject<'_>) -> Option<Sign> {
    let (tool, state) = (subject.tool, Arc::clone(&subject.target.state));
    let markers =
        state.markers(tool.name()).filter(|_| tool.is_idempotent() && !tool.is_read_only())?;
    let (written, places) = (subject.write_markers()?, places(&state, tool, &markers.arguments));
    let words: Vec<_> = places.iter().filter_map(|place| written.scope.word(&place.word)).collect();
    let counts = |subject: &mut Subject<'_>| {
        let reads =
            markers.readers.iter().map(|reader| written.read(subject.driver, &reader.source).ok());
        reads
            .map(|read| read.map(|read| words.iter().map(|word| read.count(word)).sum::<usize>()))
            .collect::<Option<Vec<_>>>()
    };
    let before = counts(subject)?;
    call_in(subject.driver, tool, &markers.arguments, written.scope.clone())
        .ok()
        .filter(Answered::has_succeeded)?;
    let grown = before
        .iter()
        .zip(counts(subject)?)
        .position(|(before, after)| *before > 0 && after > *before)?;
    Some(Sign::NotIdempotent { reader: markers.readers[grown].source.name().to_owned() })
}
