//! Several marked calls to one tool, and which of them a read shows afterwards.

use std::sync::Arc;

use mcp_verdict_core::recipes::Markers;

use super::markers::places;
use super::readers::is_direct;
use crate::driver::{Answered, Driver, Scope};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, NOTHING_TO_TEST};

pub(crate) const NOT_SHOWN: Cause = Cause::doubt(
    "not-shown",
    "even plain text, in calls one after another, is not stored and read back",
    "If the tool's cases pass, run `learn` again, on data that a listing shows in full.",
);

pub(crate) const FULL_LISTING: Cause = Cause::skip(
    NOTHING_TO_TEST.name,
    "the only reader is a listing, and other records fill its first page",
    "",
);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Timing {
    InSeries,
    Together,
}

pub(crate) struct Tally {
    /// How many calls have succeeded.
    pub(crate) acknowledged: usize,
    /// For each of those whose markers do not show, the read that lacks them.
    pub(crate) lost: Vec<Answered>,
}

/// The calls share their steps. So they make several records, or add to the one that the steps have made.
pub(crate) fn write_many(
    driver: &mut Driver,
    tool: &Tool,
    markers: &Markers,
    count: usize,
    timing: Timing,
) -> Result<Tally, Finding> {
    let (state, call) = (Arc::clone(&driver.state), &markers.call);
    let reader = markers.readers.first().ok_or(NOT_SHOWN)?;
    let scopes = vec![Scope::for_call(driver, call)?; count];
    let mut writes = match timing {
        Timing::InSeries => {
            scopes.into_iter().map(|scope| driver.send(call, scope)).collect::<Result<_, _>>()?
        }
        Timing::Together => driver.send_together(call, scopes)?,
    };
    writes.retain(|write| write.has_succeeded());

    let mut places = places(&state, tool, &call.arguments);
    places.retain(|place| reader.shows.contains(&place.slot.pointer));
    let (mut lost, mut listing) = (Vec::new(), None);
    for write in &writes {
        let is_in = |read: &Answered| {
            places
                .iter()
                .filter_map(|place| write.scope.word(&place.word))
                .any(|word| read.shows_word(word))
        };
        if listing.as_ref().is_some_and(is_in) {
            continue;
        }
        let read = write.read(driver, &reader.call)?;
        if !is_in(&read) {
            lost.push(read);
        } else if !is_direct(&state, &reader.call) {
            listing = Some(read);
        }
    }
    Ok(Tally { acknowledged: writes.len(), lost })
}
