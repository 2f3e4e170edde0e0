//! The test `TOOL::removes`: the record is gone for every reader, and the others are still there.

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Test, crowded_out, has, if_it_lasts, of_call, proven_by, reads_about};
use crate::driver::{Driver, Target};
use crate::learn::records::{REMOVALS, Shown, Stock, use_of};
use crate::learn::{is_direct, is_search};
use crate::suite::Tool;
use crate::verdict::{Finding, NOTHING_TO_TEST, Proof, Verdict, failure, warning};
use crate::words::shown;

/// The place of the record that is removed, among three.
const REMOVED: usize = 1;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    Some(of_call(use_of(&target.state, tool, REMOVALS)?, check))
}

fn check(driver: &mut Driver, _: &Tool, markers: &Markers, removal: &Call) -> Verdict {
    let stock = Stock::new(driver, markers, 3)?;
    let before = reads_about(driver, &stock, REMOVED)?;
    let others = [is_there(driver, &stock, 0)?, is_there(driver, &stock, 2)?];
    if !before.iter().any(|read| has(read, REMOVED)) {
        return Err(crowded_out());
    }
    let done = stock
        .send(driver, REMOVED, removal)?
        .filter(|done| done.read.has_succeeded())
        .ok_or(NOTHING_TO_TEST)?;
    for (nth, was_there) in [0, 2].into_iter().zip(others) {
        if was_there && !is_there(driver, &stock, nth)? {
            let finding = failure(
                "touches-other-record",
                "removing one record removes another too",
                ONLY_ONE,
            );
            let read = reads_about(driver, &stock, nth)?.into_iter().flatten().next();
            return Err(proven_by(
                finding,
                [&stock.records[nth].0, &done.read]
                    .into_iter()
                    .chain(read.iter().map(|read| &read.read)),
            ));
        }
    }
    let stale = if_it_lasts(|| {
        let after = reads_about(driver, &stock, REMOVED)?;
        Ok(stale_reader(driver, &stock, &before, &after).map(|finding| match finding {
            (finding, reads) if finding.has_failed() => proven_by(
                finding,
                [&done.read].into_iter().chain(reads.iter().map(|read| &read.read)),
            ),
            (warning, _) => warning,
        }))
    })?;
    stale.map_or_else(|| Proof::of_matches(1), Err)
}

pub(super) const ONLY_ONE: &str = "Work on the one record that the call names. Look for a condition that is missing, or matches too much.";

/// A record that is known by its position may have moved up, so any read counts.
fn is_there(driver: &mut Driver, stock: &Stock<'_>, nth: usize) -> Result<bool, Finding> {
    for about in (0..=nth).rev() {
        if reads_about(driver, stock, about)?.iter().any(|read| has(read, nth)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A record that is only marked as removed is shown otherwise than before, and a log may keep it.
fn stale_reader(
    driver: &Driver,
    stock: &Stock<'_>,
    before: &[Option<Shown>],
    after: &[Option<Shown>],
) -> Option<(Finding, Vec<Shown>)> {
    let words = |read: &Shown| {
        stock.part_about(REMOVED, read).replace(|mark: char| !mark.is_alphabetic(), "")
    };
    let (mut unchanged, mut lost, mut has_changed) = (Vec::new(), Vec::new(), false);
    for ((call, before), after) in stock.markers.reads().into_iter().zip(before).zip(after) {
        match (before, after) {
            (Some(old), Some(new))
                if has(before, REMOVED) && has(after, REMOVED) && words(old) == words(new) =>
            {
                unchanged.push((call, new))
            }
            (_, Some(new)) if has(before, REMOVED) && !has(after, REMOVED) => {
                lost.push((call, new))
            }
            _ => has_changed |= has(before, REMOVED),
        }
    }
    if lost.is_empty() && !has_changed {
        let headline = "after the call, every reader shows the record as before";
        return Some((
            warning("not-removed", headline, "Remove the record, or answer with an error."),
            Vec::new(),
        ));
    }
    let target = &driver.target;
    let (search, found) = unchanged.iter().find(|(call, _)| is_search(target, call))?;
    // Where the record can still be read by its id, it is only hidden.
    let is_own = |call: &Call| is_direct(&target.state, call) && !is_search(target, call);
    let (_, lacking) = lost
        .iter()
        .find(|(call, _)| !is_search(target, call))
        .filter(|_| !has_changed && !unchanged.iter().any(|(call, _)| is_own(call)))?;
    let headline = format!("a removed record is still found by `{}`", shown(&search.tool));
    Some((
        failure("readers-disagree", headline, "Take the record out of every index and cache too."),
        vec![(*lacking).clone(), (*found).clone()],
    ))
}
