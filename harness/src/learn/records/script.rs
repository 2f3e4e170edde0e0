//! The requests of `verdict.replies` that need several records.

use mcp_verdict_core::recipes::{Call, Markers};
use serde_json::Value;

use super::{Stock, changes_of_state, directions, filters, is_limit, option_slots, with_option};
use crate::driver::Driver;
use crate::learn::{is_direct, variants};
use crate::meaning::names::Class;
use crate::snapshot::replies::Request;
use crate::suite::Tool;

const RECORDS: usize = 5;
const MOST_OPTIONS: usize = 20;
const MOST_MODES: usize = 4;

/// Records in several states, and which of them the listing shows under each option.
pub(in crate::learn) fn of_listing(
    driver: &mut Driver,
    tool: &Tool,
    markers: &Markers,
    listing: &Call,
) -> Option<Vec<Request>> {
    let mut order = || {
        Stock::new(driver, markers, RECORDS)
            .and_then(|stock| stock.list(driver, listing))
            .ok()
            .flatten()
            .map(|shown| shown.records)
    };
    let is_ordered = order().is_some_and(|first| first.len() > 2 && Some(first) == order());
    let (options, maker) = (option_slots(tool), driver.target.suite.tool(&markers.call.tool)?);
    let mut script = Vec::new();
    for nth in 0..RECORDS {
        let record = markers.records[nth % markers.records.len()].clone();
        script.push(if nth == 0 { Request::First(record) } else { Request::Also(record) });
        script.extend(
            changes_of_state(markers).get(nth).map(|change| Request::Also((*change).clone())),
        );
    }

    let mut calls = vec![listing.clone()];
    let records: Vec<Value> =
        markers.records.iter().map(|record| record.arguments.clone().into()).collect();
    for filter in filters(tool, maker, &markers.records[0]) {
        calls.extend(
            filter
                .values(records.iter())
                .into_iter()
                .map(|value| with_option(listing, &filter.option, value)),
        );
    }
    let page = options
        .iter()
        .find(|option| is_limit(option))
        .map_or(listing.clone(), |limit| with_option(listing, limit, 2));
    for option in &options {
        match (directions(option), &option.planned) {
            (Some(both), _) => {
                calls.extend(both.map(|direction| with_option(listing, option, direction)))
            }
            (_, Value::Bool(_)) => {
                calls.push(with_option(listing, option, !option.examples.contains(&true.into())))
            }
            (_, Value::Number(_))
                if is_ordered && option.members.is_empty() && option.class != Some(Class::Id) =>
            {
                calls.extend([1, 2].map(|small| with_option(&page, option, small)))
            }
            (_, Value::String(_)) if option.class == Some(Class::Query) && !option.is_enum => calls
                .extend(["Apple", "aPPLE", "ppl"].map(|query| with_option(listing, option, query))),
            _ => {}
        }
    }
    let stock = Stock::new(driver, markers, 1).ok()?;
    for call in calls.into_iter().take(MOST_OPTIONS) {
        let request = Request::Which { call: call.clone(), is_ordered };
        if !script.contains(&request)
            && stock.list(driver, &call).is_ok_and(|shown| shown.is_some())
        {
            script.push(request);
        }
    }
    Some(script)
}

/// A change to a record that has a value in every field, beside one that is to stay as it is.
pub(in crate::learn) fn of_change(
    driver: &Driver,
    markers: &Markers,
    change: &Call,
) -> Vec<Request> {
    let mut script = vec![
        Request::First(markers.records[0].clone()),
        Request::Also(markers.records[1].clone()),
        Request::Then(change.clone()),
    ];
    let own = markers.readers.first().filter(|reader| is_direct(&driver.state, &reader.call));
    script.extend(own.map(|reader| Request::Then(reader.call.clone())));
    script.extend(
        markers
            .listings
            .iter()
            .take(3)
            .map(|call| Request::Which { call: call.clone(), is_ordered: false }),
    );
    script
}

/// The tool's marked call again with other texts, and so onto a name that is taken, in each of its modes.
pub(in crate::learn) fn of_rewrite(
    driver: &Driver,
    tool: &Tool,
    markers: &Markers,
) -> Vec<Request> {
    let (Some(again), Some(reader)) =
        (super::rewrite(&driver.state, tool, markers), markers.readers.first())
    else {
        return Vec::new();
    };
    let mut modes = vec![again.clone()];
    for mut variant in variants(tool) {
        variant.arguments.retain(|name, value| {
            again.arguments.get(name) != Some(value)
                && (value.is_boolean() || value.as_str().is_some_and(|text| tool.has_member(text)))
        });
        let mode = Call::new(
            tool.name(),
            again.arguments.clone().into_iter().chain(variant.arguments).collect(),
        );
        modes.extend((!modes.contains(&mode) && modes.len() <= MOST_MODES).then_some(mode));
    }
    let group = |mode| {
        [
            Request::First(markers.call.clone()),
            Request::Then(mode),
            Request::Then(reader.call.clone()),
        ]
    };
    modes.into_iter().filter(|_| is_direct(&driver.state, &reader.call)).flat_map(group).collect()
}
