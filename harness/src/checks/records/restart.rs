//! The test `TOOL::restart`: after a restart in the same folder, the readers agree on whether a record is there.

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Test, crowded_out, has, if_it_lasts, of_call, proven_by, reads_about};
use crate::driver::{Driver, Scope, Target};
use crate::learn::records::Stock;
use crate::learn::{is_direct, is_search};
use crate::suite::Tool;
use crate::verdict::{Finding, Proof, Verdict, failure};
use crate::words::shown;

/// Each costs a start.
const MOST_TOOLS: usize = 2;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let is_due = |markers: &&Markers| {
        markers.is_on_disk
            && !markers.records.is_empty()
            && markers.reads().iter().any(|read| read.tool != markers.readers[0].call.tool)
    };
    let all = target.state.learned.tools.values().filter_map(|recipe| recipe.markers.as_ref());
    let markers =
        all.filter(is_due).take(MOST_TOOLS).find(|markers| markers.call.tool == tool.name())?;
    target.pool.is_process().then(|| of_call((markers, &markers.call), check))
}

fn check(driver: &mut Driver, _: &Tool, markers: &Markers, _: &Call) -> Verdict {
    // On a server with no other records, a counter that starts again gives the next record this one's id.
    if driver.target.pool.starts_clean() {
        driver.start_afresh()?;
    }
    let mut stock = Stock::new(driver, markers, 1)?;
    let before = Some(reads_about(driver, &stock, 0)?)
        .filter(|reads| reads.iter().any(|read| has(read, 0)))
        .ok_or_else(crowded_out)?;
    driver.restart()?;
    Scope::for_call(driver, &Call::default())?;
    let (target, mut kept) = (driver.target.clone(), 0);
    let disagreement = if_it_lasts(|| {
        let after = reads_about(driver, &stock, 0)?;
        kept = after.iter().filter(|read| has(read, 0)).count();
        // A plain listing may be one of this session, such as that of the open documents.
        let is_lost = |nth: &usize| {
            let call = markers.reads()[*nth];
            has(&before[*nth], 0)
                && !has(&after[*nth], 0)
                && (is_search(&target, call) || is_direct(&target.state, call))
        };
        let lost = (0..after.len()).find(is_lost).and_then(|nth| after[nth].clone());
        Ok(after.iter().find(|read| has(read, 0)).cloned().flatten().zip(lost))
    })?;
    let Some((having, lacking)) = disagreement else {
        return Proof::of_matches(kept).and_then(|proof| {
            stays_beside_the_next(driver, &mut stock)?;
            Ok(proof)
        });
    };
    let [one, other] = [&having, &lacking].map(|read| shown(&read.read.sent.name));
    let headline =
        format!("after a restart, `{one}` still has a record, and `{other}` has lost it");
    let finding = failure(
        "readers-disagree",
        headline,
        "Keep each index, or build it again as the server starts.",
    );
    Err(proven_by(finding, [&stock.records[0].0, &having.read, &lacking.read]))
}

/// The first record after a restart must not take the place of an older one.
fn stays_beside_the_next(driver: &mut Driver, stock: &mut Stock<'_>) -> Result<(), Finding> {
    let before = reads_about(driver, stock, 0)?;
    stock.base = Stock::new(driver, stock.markers, 0)?.base;
    stock.add(driver)?;
    let [old, new] = [reads_about(driver, stock, 0)?, reads_about(driver, stock, 1)?];
    for (nth, read) in stock.markers.reads().into_iter().enumerate() {
        // One of the two ids then gives the other's record.
        let wrong = [(&old[nth], 0), (&new[nth], 1)]
            .into_iter()
            .find(|(read, own)| !has(read, *own) && has(read, 1 - own));
        if let Some((Some(wrong), _)) = wrong
            && has(&before[nth], 0)
            && is_direct(&driver.state, read)
            && !is_search(&driver.target, read)
        {
            let headline = "after a restart, a new record gets the id of an old one";
            let advice = "Save the counter, or go on from the highest id that is stored.";
            let calls = [&stock.records[0].0, &stock.records[1].0, &wrong.read];
            return Err(proven_by(failure("names-collide", headline, advice), calls));
        }
    }
    Ok(())
}
