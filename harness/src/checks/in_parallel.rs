//! The test `TOOL::in_parallel`: calls that are in flight together lose nothing that they acknowledge.

use std::mem;

use mcp_verdict_core::recipes::Markers;

use super::{Check, Listing};
use crate::driver::Driver;
use crate::learn::{FULL_LISTING, NOT_SHOWN, Timing, is_direct, write_many};
use crate::session::SessionError;
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Proof, Repeat, Verdict, failure, warning};

const CALLS: usize = 5;
const ROUNDS: usize = 5;
pub(super) const LOCK: &str = "Clients send calls in parallel. Hold a lock from reading the store to writing it, or queue the writes.";
const NO_PARALLEL_CALLS: Cause = Cause::doubt(
    "no-parallel-calls",
    "calls in parallel were refused, or got no reply in time",
    "",
);

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let writers = listing
        .writers()
        .filter(|(tool, markers)| markers.accumulates && !tool.call(None).needs_task);
    let of_tool = |(tool, markers): (_, &Markers)| {
        let markers = markers.clone();
        Check::of_tool(tool, "in_parallel", move |driver, tool| check(driver, tool, &markers))
    };
    writers.map(of_tool).collect()
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Verdict {
    control(driver, tool, markers)?;
    let (mut has_lost, mut stored) = (false, 0);
    for _ in 0..ROUNDS {
        let tally =
            write_many(driver, tool, markers, CALLS, Timing::Together).map_err(unless_only_slow)?;
        stored += tally.acknowledged - tally.lost.len();
        let Some(read) = tally.lost.last() else { continue };
        // A listing may have filled its first page by now.
        if !is_direct(&driver.state, &markers.readers[0].call) {
            control(driver, tool, markers)?;
        }
        if mem::replace(&mut has_lost, true) {
            let lost = format!(
                "{} of {}, and some in an earlier round. In series, none is",
                tally.lost.len(),
                tally.acknowledged
            );
            let finding =
                failure("lost-writes", "calls in parallel are acknowledged, and then lost", LOCK);
            return Err(read.shows_as_read(finding.row("lost", lost)));
        }
    }
    if has_lost {
        let headline = "in one round of five, calls in parallel were acknowledged and then lost";
        return Err(warning("lost-write", headline, LOCK).about(tool.name()));
    }
    Proof::of_matches(stored).map_err(|_| NO_PARALLEL_CALLS.into())
}

/// In series, nothing may be lost.
fn control(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Result<(), Finding> {
    let tally = write_many(driver, tool, markers, CALLS, Timing::InSeries)?;
    let finding = match tally.lost.first() {
        None if tally.acknowledged == CALLS => return Ok(()),
        Some(read)
            if !is_direct(&driver.state, &markers.readers[0].call)
                && read.shows_other_records() =>
        {
            FULL_LISTING
        }
        _ => NOT_SHOWN,
    };
    Err(Finding::from(finding).repeated(Repeat::IfLeftovers))
}

/// A server need not take calls in parallel, but it must not end over them.
pub(super) fn unless_only_slow(finding: Finding) -> Finding {
    let is_slow = |failed: &SessionError| {
        !failed.is_breakdown() || failed.error.is_timeout() || failed.error.is_hang_up()
    };
    if finding.missing_reply().is_some_and(is_slow) { NO_PARALLEL_CALLS.into() } else { finding }
}
