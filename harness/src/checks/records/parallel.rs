//! The test `TOOL::changes_in_parallel`: edits to different parts of a record or a store are all kept.

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Test, of_call, proven_by};
use crate::checks::in_parallel::{LOCK, unless_only_slow};
use crate::driver::{Answered, Driver, Target};
use crate::learn::Timing;
use crate::learn::records::{CHANGES, NEW, Stock, brings_text, use_of};
use crate::suite::Tool;
use crate::verdict::{Finding, NOTHING_TO_TEST, Proof, Repeat, Verdict, failure};

const EDITS: usize = 4;
const ROUNDS: usize = 4;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let found = use_of(&target.state, tool, CHANGES)
        .filter(|(_, change)| brings_text(change) && !tool.call(None).needs_task)?;
    // The tool's own test of calls in parallel covers one that adds.
    let adds = target.state.markers(tool.name()).is_some_and(|markers| markers.accumulates);
    (!adds).then(|| of_call(found, check))
}

fn check(driver: &mut Driver, _: &Tool, markers: &Markers, change: &Call) -> Verdict {
    if !matches!(edit_all(driver, markers, change, Timing::InSeries)?, (EDITS, None)) {
        return Err(NOTHING_TO_TEST.into());
    }
    let (mut kept, mut rounds_with_loss) = (0, 0);
    for _ in 0..ROUNDS {
        let (acknowledged, lost) =
            edit_all(driver, markers, change, Timing::Together).map_err(unless_only_slow)?;
        (kept, rounds_with_loss) =
            (kept + acknowledged, rounds_with_loss + usize::from(lost.is_some()));
        if let (Some(calls), 2..) = (lost, rounds_with_loss) {
            let finding =
                failure("lost-writes", "calls in parallel are acknowledged, and then lost", LOCK);
            return Err(proven_by(finding, &calls).repeated(Repeat::Never));
        }
    }
    Proof::of_matches(kept)
}

/// Edits several new records. Gives how many edits are acknowledged, and one that is lost, with the read that lacks it.
fn edit_all(
    driver: &mut Driver,
    markers: &Markers,
    change: &Call,
    timing: Timing,
) -> Result<(usize, Option<[Answered; 2]>), Finding> {
    let stock = Stock::new(driver, markers, EDITS)?;
    let scopes: Vec<_> =
        stock.records.iter().map(|record| record.scope_for(&driver.state, change)).collect();
    let edits: Vec<_> = match timing {
        Timing::InSeries => {
            scopes.into_iter().map(|scope| driver.send(change, scope)).collect::<Result<_, _>>()?
        }
        Timing::Together => driver.send_together(change, scopes)?,
    };
    let mut acknowledged = 0;
    for edit in edits.into_iter().filter(|edit| edit.has_succeeded()) {
        let (word, mut reads) = (edit.scope.word(NEW).unwrap_or_default(), Vec::new());
        let nth = stock.records.iter().position(|record| {
            record.words().any(|own| edit.scope.unique_words().any(|word| word == own))
        });
        for read in markers.reads() {
            reads.extend(stock.send(driver, nth.unwrap_or(0), read)?.map(|shown| shown.read));
        }
        if !reads.iter().any(|read| read.shows_word(word)) {
            return Ok((acknowledged, reads.into_iter().next().map(|read| [edit, read])));
        }
        acknowledged += 1;
    }
    Ok((acknowledged, None))
}
