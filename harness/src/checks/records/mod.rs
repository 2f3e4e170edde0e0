//! The tests on several records of our own. They find a fault that was there from the start, with no snapshot.
//!
//! A test fails where the server's answers contradict each other. Where only a name says what is right, it warns.

mod changes;
mod filters;
mod names;
mod pages;
mod parallel;
mod removes;
mod restart;
mod rewrites;
mod values;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Check, Listing};
use crate::driver::{Answered, Driver, Target};
use crate::exchange::{Entry, transcript_text};
use crate::learn::FULL_LISTING;
use crate::learn::records::{Shown, Stock};
use crate::suite::Tool;
use crate::verdict::{Finding, Level, Repeat, Verdict};

/// A test that is ready to be run.
type Test = Box<dyn Fn(&mut Driver, &Tool) -> Verdict + Send + Sync>;

/// The end of a test's name, and that test if the tool has something for it.
type Planner = (&'static str, fn(&Target, &Tool) -> Option<Test>);

const TESTS: [Planner; 9] = [
    ("pages", pages::plan),
    ("filters", filters::plan),
    ("removes", removes::plan),
    ("changes", changes::plan),
    ("changes_in_parallel", parallel::plan),
    ("rewrites", rewrites::plan),
    ("names", names::plan),
    ("values", values::plan),
    ("restart", restart::plan),
];
/// An index may be brought up to date a little later.
const WAITS_FOR_INDEX: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1500)];

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let target = listing.target;
    let tools = || {
        listing.tools().filter(|tool| {
            target.state.has_learned(tool.name()) && !target.state.reaches_backend(tool.name())
        })
    };
    let of_tool = |(name, plan): Planner, tool: &Arc<Tool>| {
        let test = plan(target, tool)?;
        Some(Check::of_tool(tool, name, move |driver, tool| {
            test(driver, tool).map_err(|finding| {
                let is_suspect = finding.level == Level::Suspect;
                let finding = if is_suspect {
                    finding.about(tool.name()).repeated(Repeat::Once)
                } else {
                    finding
                };
                driver.warnings.extend(is_suspect.then(|| finding.clone()));
                finding
            })
        }))
    };
    TESTS.into_iter().flat_map(|test| tools().filter_map(move |tool| of_tool(test, tool))).collect()
}

/// A test of one call that `learn` has saved about a tool's records.
fn of_call(
    found: (&Markers, &Call),
    check: fn(&mut Driver, &Tool, &Markers, &Call) -> Verdict,
) -> Test {
    let (markers, call) = (found.0.clone(), found.1.clone());
    Box::new(move |driver, tool| check(driver, tool, &markers, &call))
}

/// The finding with the calls that prove it. A failure has to show again from a fresh start.
fn proven_by<'a>(finding: Finding, calls: impl IntoIterator<Item = &'a Answered>) -> Finding {
    let entries: Vec<_> =
        calls.into_iter().map(|call| Entry::Exchange(Arc::clone(&call.exchange))).collect();
    finding.row("calls", transcript_text(&entries)).repeated(Repeat::Afresh(1))
}

fn crowded_out() -> Finding {
    Finding::from(FULL_LISTING).repeated(Repeat::IfLeftovers)
}

/// Each read about one record. `None` stands for one that cannot be made.
fn reads_about(
    driver: &mut Driver,
    stock: &Stock<'_>,
    nth: usize,
) -> Result<Vec<Option<Shown>>, Finding> {
    stock.markers.reads().into_iter().map(|read| stock.send(driver, nth, read)).collect()
}

fn has(read: &Option<Shown>, nth: usize) -> bool {
    read.as_ref().is_some_and(|read| read.records.contains(&nth))
}

/// Looks again after each of a few pauses, for as long as something is found.
fn if_it_lasts<T>(
    mut look: impl FnMut() -> Result<Option<T>, Finding>,
) -> Result<Option<T>, Finding> {
    let mut found = look()?;
    for wait in WAITS_FOR_INDEX {
        if found.is_some() {
            thread::sleep(wait);
            found = look()?;
        }
    }
    Ok(found)
}
