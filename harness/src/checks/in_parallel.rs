//! The test `TOOL::in_parallel`: calls that are in flight together lose nothing that they acknowledge.

use mcp_verdict_core::recipes::Markers;

use crate::behaviour::{Timing, Trouble, is_direct, write_many};
use crate::driver::Driver;
use crate::outcome::{BehaviourFault, Cause, Doubt, Outcome, Sign, Status};
use crate::suite::Tool;

const CALLS: usize = 5;
const ROUNDS: usize = 5;

pub(crate) fn check(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Outcome {
    driver.check_last_call();
    rounds(driver, tool, markers).unwrap_or_else(|trouble| *trouble)
}

fn rounds(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Result<Outcome, Trouble> {
    control(driver, tool, markers)?;
    let (mut has_lost, mut acknowledged) = (false, 0);
    for _ in 0..ROUNDS {
        let mut tally =
            write_many(driver, tool, markers, CALLS, Timing::Together).map_err(unless_only_slow)?;
        acknowledged += tally.acknowledged;
        let lost = tally.lost.len();
        let Some(read) = tally.lost.pop() else { continue };
        // A listing may have filled its first page by now.
        if !is_direct(&driver.target().state, &markers.readers[0].source.texts()) {
            control(driver, tool, markers)?;
        }
        if std::mem::replace(&mut has_lost, true) {
            return Ok(read.outcome_of_read(BehaviourFault::LostWrites {
                lost,
                acknowledged: tally.acknowledged,
            }));
        }
    }
    let mut outcome =
        Outcome::from(if acknowledged > 0 { Cause::Proven } else { Doubt::NoParallelCalls.into() });
    outcome.warnings.extend(has_lost.then(|| Sign::LostOnce.of(tool.name())));
    Ok(outcome)
}

/// In series, nothing may be lost. What goes wrong here is for the other tests to report.
fn control(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Result<(), Trouble> {
    match write_many(driver, tool, markers, CALLS, Timing::InSeries) {
        Ok(tally) if tally.acknowledged == CALLS && tally.lost.is_empty() => Ok(()),
        Err(trouble) if trouble.cause.status() != Status::Failed => Err(trouble),
        _ => Err(Box::new(Doubt::NotShown.into())),
    }
}

/// A server need not take calls in parallel, but it must not end over them.
fn unless_only_slow(trouble: Trouble) -> Trouble {
    match &trouble.cause {
        Cause::NoReply(failed)
            if !failed.is_breakdown() || failed.error.is_timeout() || failed.error.is_hang_up() =>
        {
            Box::new(Doubt::NoParallelCalls.into())
        }
        _ => trouble,
    }
}
