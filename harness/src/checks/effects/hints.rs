//! A tool does not keep to its `readOnlyHint` or its `idempotentHint`.

use std::thread;
use std::time::Duration;

use mcp_verdict_core::recipes::Call;

use super::{Experiment, named, sound_unless, succeeded};
use crate::driver::{Driver, Scope, Target};
use crate::learn::{make, places, sample_of_answer};
use crate::snapshot::answer::merge;
use crate::suite::Tool;
use crate::verdict::{Finding, Proof, Verdict};

/// A clock would show this wait before the last call, and a count does not.
const PAUSE: Duration = Duration::from_millis(30);

fn is_true_unless(is_suspect: bool, headline: String) -> Verdict {
    sound_unless(
        is_suspect,
        "untrue-hint",
        headline,
        "Correct the hint. Clients skip confirmations and repeat calls on its word.",
    )
}

/// What a read-only tool was given shows up in another tool's answer.
pub(super) fn read_only_stores(target: &Target, tool: &Tool, _: &Call) -> Option<Experiment> {
    let markers = target.state.markers(tool.name()).filter(|_| tool.is_read_only())?;
    let (call, reader) = (markers.call.clone(), markers.readers.first()?.call.clone());
    let places = places(&target.state, tool, &call.arguments);
    Some(Box::new(move |driver, _| {
        let written = succeeded(make(driver, &call))?;
        let read = written.read(driver, &reader)?;
        let shown = places.iter().find(|place| {
            written.scope.word(&place.word).is_some_and(|word| read.shows_word(word))
        });
        let place = shown.map(|place| named(&place.slot.pointer)).unwrap_or_default();
        is_true_unless(
            shown.is_some(),
            format!(
                "it is marked read-only, but `{}` then shows what {place} was given",
                reader.name()
            ),
        )
    }))
}

/// A number in a read-only tool's own answer goes up by the same amount with each call.
pub(super) fn read_only_counts(_: &Target, tool: &Tool, smallest: &Call) -> Option<Experiment> {
    let smallest = tool.is_read_only().then(|| smallest.clone())?;
    Some(Box::new(move |driver, _| {
        let scope = Scope::for_call(driver, &smallest)?;
        let mut lines = || {
            let answered = succeeded(driver.send(&smallest, scope.clone()))?;
            Ok::<_, Finding>(merge(&[&sample_of_answer(driver, &answered, 0)]).inner_lines())
        };
        let (first, second) = (lines()?, lines()?);
        let mut steps = first
            .iter()
            .zip(&second)
            .enumerate()
            .filter_map(|(nth, (one, other))| Some((nth, step_up(one, other)?)));
        // The number of a request says nothing about the server's data.
        let Some((nth, step)) =
            steps.find(|(nth, _)| !first[*nth].to_ascii_lowercase().contains("request"))
        else {
            return Proof::of_matches(1);
        };
        let third = lines()?.into_iter().nth(nth).unwrap_or_default();
        thread::sleep(PAUSE);
        let fourth = lines()?.into_iter().nth(nth).unwrap_or_default();
        let is_count = [step_up(&second[nth], &third), step_up(&third, &fourth)] == [Some(step); 2];
        let headline = format!(
            "it is marked read-only, but a count in its answer goes up with each call: {}",
            fourth.trim_start_matches(['|', ' '])
        );
        is_true_unless(is_count, headline).map_err(|finding| finding.grouped_by("count"))
    }))
}

/// By how much a whole number has grown, if nothing else in the line has changed.
fn step_up(before: &str, after: &str) -> Option<u64> {
    let [before, after] = [before, after]
        .map(|line| line.split(|mark: char| !mark.is_alphanumeric()).collect::<Vec<_>>());
    let mut changes = before.iter().zip(&after).filter(|(one, other)| one != other);
    let (one, other) =
        changes.next().filter(|_| before.len() == after.len() && changes.next().is_none())?;
    other.parse::<u64>().ok()?.checked_sub(one.parse().ok()?)
}

/// After the same call twice, a reader shows its markers more often than after one.
pub(super) fn not_idempotent(target: &Target, tool: &Tool, _: &Call) -> Option<Experiment> {
    let markers = target
        .state
        .markers(tool.name())
        .filter(|_| tool.is_idempotent() && !tool.is_read_only())?
        .clone();
    let places = places(&target.state, tool, &markers.call.arguments);
    Some(Box::new(move |driver, _| {
        let written = succeeded(make(driver, &markers.call))?;
        let words: Vec<_> =
            places.iter().filter_map(|place| written.scope.word(&place.word)).collect();
        let counts = |driver: &mut Driver| {
            let reads = markers.readers.iter().map(|reader| written.read(driver, &reader.call));
            reads
                .map(|read| read.map(|read| words.iter().map(|word| read.count(word)).sum()))
                .collect::<Result<Vec<usize>, _>>()
        };
        let before = counts(driver)?;
        succeeded(driver.send(&markers.call, written.scope.clone()))?;
        let grown = before
            .iter()
            .zip(counts(driver)?)
            .position(|(before, after)| *before > 0 && after > *before);
        let reader = grown.map(|nth| markers.readers[nth].call.name()).unwrap_or_default();
        is_true_unless(
            grown.is_some(),
            format!("it is marked idempotent, but a second call changes what `{reader}` shows"),
        )
    }))
}
