//! Several marked calls to one tool, and which of them a read shows afterwards.

use std::sync::Arc;

use mcp_verdict_core::recipes::Markers;

use super::call::{Answered, Trouble, call_in, steps_for};
use super::markers::places;
use super::readers::is_direct;
use crate::driver::Driver;
use crate::outcome::Doubt;
use crate::suite::Tool;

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
) -> Result<Tally, Trouble> {
    let (state, arguments) = (Arc::clone(&driver.target().state), &markers.arguments);
    let reader = markers.readers.first().ok_or_else(|| Box::new(Doubt::NotShown.into()))?;
    let mut scopes = vec![steps_for(driver, tool, arguments)?; count];
    let mut writes: Vec<_> = match timing {
        Timing::InSeries => scopes
            .into_iter()
            .map(|scope| call_in(driver, tool, arguments, scope))
            .collect::<Result<_, _>>()?,
        Timing::Together => {
            let exchanges = driver
                .call_together(&mut scopes, tool, arguments)
                .map_err(|unsent| Box::new(unsent.into()))?;
            let answered =
                |(scope, exchange)| Answered { name: tool.name().to_owned(), scope, exchange };
            scopes.into_iter().zip(exchanges).map(answered).collect()
        }
    };
    writes.retain(Answered::has_succeeded);

    let mut places = places(&state, tool, arguments);
    places.retain(|place| reader.shows.contains(&place.slot.pointer));
    let (mut lost, mut listing) = (Vec::new(), None);
    for write in &writes {
        let is_in = |read: &Answered| {
            places
                .iter()
                .filter_map(|place| write.scope.word(&place.word))
                .any(|word| read.shows(word))
        };
        if listing.as_ref().is_some_and(is_in) {
            continue;
        }
        let read = write.read(driver, &reader.source)?;
        if !is_in(&read) {
            lost.push(read);
        } else if !is_direct(&state, &reader.source.texts()) {
            listing = Some(read);
        }
    }
    Ok(Tally { acknowledged: writes.len(), lost })
}
