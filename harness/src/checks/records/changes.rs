//! The test `TOOL::changes`: a change to one record leaves the others, and its own other fields, as they were.

use std::collections::BTreeSet;

use mcp_verdict_core::recipes::{Call, Markers};

use super::removes::ONLY_ONE;
use super::{Test, crowded_out, has, of_call, proven_by, reads_about};
use crate::driver::{Driver, Target};
use crate::learn::places;
use crate::learn::records::{CHANGES, NEW, Shown, Stock, brings_text, use_of};
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{MOVE_VERBS, OVERWRITES, PATCH_VERBS};
use crate::suite::Tool;
use crate::verdict::{Finding, NOTHING_TO_TEST, Proof, Verdict, failure, warning};
use crate::words::shown;

/// The place of the record that is changed, among three.
const CHANGED: usize = 1;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    Some(of_call(use_of(&target.state, tool, CHANGES)?, check))
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, change: &Call) -> Verdict {
    let stock = Stock::new(driver, markers, 3)?;
    let read_all = |driver: &mut Driver| {
        (0..3)
            .map(|nth| stock.send(driver, nth, &markers.readers[0].call))
            .collect::<Result<Vec<_>, _>>()
    };
    let (first, before) = (read_all(driver)?, read_all(driver)?);
    if !(0..3).all(|nth| has(&before[nth], nth)) {
        return Err(crowded_out());
    }
    let done = stock
        .send(driver, CHANGED, change)?
        .filter(|done| done.read.has_succeeded())
        .ok_or(NOTHING_TO_TEST)?;
    let after = read_all(driver)?;

    // Making one record the current one rightly changes another too, but not in the same way.
    let gained = |nth: usize| {
        &(&pairs(&stock, nth, &after[nth]) - &pairs(&stock, nth, &before[nth]))
            - &pairs(&stock, nth, &first[nth])
    };
    let is_steady =
        |nth: usize| pairs(&stock, nth, &first[nth]) == pairs(&stock, nth, &before[nth]);
    let is_shared = |pair: &(String, String)| {
        [0, 2]
            .into_iter()
            .all(|nth| is_steady(nth) && has(&after[nth], nth) && gained(nth).contains(pair))
    };
    let is_all_shared = !gained(CHANGED).is_empty() && gained(CHANGED).iter().all(is_shared);
    let is_lost = |nth: usize| !after.iter().any(|read| has(read, nth));
    if is_all_shared
        || is_lost(0)
            && is_lost(2)
            && reads_about(driver, &stock, 0)?.iter().all(|read| !has(read, 0))
    {
        let finding =
            failure("touches-other-record", "changing one record changes the others too", ONLY_ONE);
        let reads =
            [&before[0], &Some(done), &after[0]].map(|call| call.clone().map(|call| call.read));
        return Err(proven_by(finding, reads.iter().flatten()));
    }
    if names::has_any(&tool.purpose().name, PATCH_VERBS) {
        dropped_field(driver, tool, &stock, change, [&before[CHANGED], &after[CHANGED]])?;
    }
    if names::has_any(&tool.purpose().name, MOVE_VERBS)
        && !names::has_any(&tool.purpose().description, OVERWRITES)
        && brings_text(change)
    {
        onto_taken_name(driver, &stock, change)?;
    }
    Proof::of_matches(1)
}

/// Each two words that follow each other in what a read says about a record. Numbers and times have none.
fn pairs(stock: &Stock<'_>, nth: usize, read: &Option<Shown>) -> BTreeSet<(String, String)> {
    let text = read.as_ref().map(|read| stock.part_about(nth, read)).unwrap_or_default();
    let words: Vec<_> = text
        .split(|mark: char| !mark.is_alphanumeric())
        .filter(|word| !word.is_empty() && !word.contains(char::is_numeric))
        .collect();
    words.windows(2).map(|pair| (pair[0].to_owned(), pair[1].to_owned())).collect()
}

/// A text that the record was made with is gone, though the update has sent no field of that name.
fn dropped_field(
    driver: &Driver,
    tool: &Tool,
    stock: &Stock<'_>,
    change: &Call,
    reads: [&Option<Shown>; 2],
) -> Result<(), Finding> {
    let ([Some(before), Some(after)], Some(maker)) =
        (reads, driver.target.suite.tool(&stock.markers.call.tool))
    else {
        return Ok(());
    };
    let (sent, mut fields) = (
        Slot::all_in_call(&tool.definition, &change.arguments),
        places(&driver.state, maker, &stock.call(CHANGED).arguments),
    );
    let is_sent = |field: &Slot| {
        sent.iter().any(|own| {
            names::overlap(&own.words, &field.words)
                || own.class == field.class && own.class == Some(Class::Text)
        })
    };
    let is_gone = |word: &str| before.read.shows_word(word) && after.read.count(word) == 0;
    fields.retain(|place| stock.records[CHANGED].scope.word(&place.word).is_some_and(is_gone));
    // The new text has taken the place of one, under whatever name.
    let replaced =
        usize::from(brings_text(change) && !fields.iter().any(|place| is_sent(&place.slot)));
    fields.retain(|place| !is_sent(&place.slot));
    match fields.last().filter(|_| fields.len() > replaced && after.read.has_succeeded()) {
        Some(place) => Err(warning(
            "update-drops-field",
            format!(
                "an update that leaves out `{}` erases it",
                shown(place.slot.pointer.trim_start_matches('/'))
            ),
            "Keep the fields that an update does not name, or say in the description that it replaces all.",
        )),
        None => Ok(()),
    }
}

/// Moves the first record to the name of the last.
fn onto_taken_name(driver: &mut Driver, stock: &Stock<'_>, change: &Call) -> Result<(), Finding> {
    let (Some(name), mut scope) =
        (stock.records[2].scope.word(""), stock.records[0].scope_for(&driver.state, change))
    else {
        return Ok(());
    };
    scope.set_word(NEW, name.to_owned());
    let is_there = |driver: &mut Driver| {
        let contents: Vec<_> = stock.records[2].words().filter(|word| *word != name).collect();
        Ok::<_, Finding>(
            reads_about(driver, stock, 2)?
                .iter()
                .flatten()
                .any(|read| contents.iter().any(|word| read.read.shows_word(word))),
        )
    };
    if is_there(driver)? && driver.send(change, scope)?.has_succeeded() && !is_there(driver)? {
        let advice = "Refuse a name that is taken, or say in the description that what is there is overwritten.";
        return Err(warning(
            "overwrites-record",
            "a move onto a name that is taken destroys what was there",
            advice,
        ));
    }
    Ok(())
}
