//! The test `TOOL::filters`: a filter keeps the records with its value, and two directions give two orders.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use mcp_verdict_core::recipes::{Call, Markers};
use mcp_verdict_core::test_name;
use serde_json::Value;

use super::{Test, crowded_out, of_call};
use crate::driver::{Driver, Target};
use crate::learn::records::{
    Filter, LISTINGS, Shown, Stock, directions, filters, option_slots, use_of, with_option,
};
use crate::meaning::names;
use crate::meaning::slot::Slot;
use crate::suite::Tool;
use crate::verdict::{Finding, Proof, Verdict, warning};
use crate::words::shown;

const RECORDS: usize = 5;
/// Records that are made in one second may have the same time.
const OTHER_SECOND: Duration = Duration::from_millis(1100);

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let found @ (markers, _) = use_of(&target.state, tool, LISTINGS)?;
    let may_filter = |filter: &Filter| {
        filter.field.is_some()
            || !markers.changes.is_empty() && !filter.option.ends_in("format sort by")
    };
    let has_filter = filters(tool, target.suite.tool(&markers.call.tool)?, &markers.records[0])
        .iter()
        .any(may_filter);
    (has_filter || option_slots(tool).iter().any(|option| directions(option).is_some()))
        .then(|| of_call(found, check))
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, listing: &Call) -> Verdict {
    let (mut stock, target, mut parts) =
        (Stock::new(driver, markers, RECORDS)?, driver.target.clone(), BTreeSet::new());
    let changed = stock.vary_states(driver)?;
    let whole = stock
        .list(driver, listing)?
        .filter(|whole| whole.records.len() > 1)
        .ok_or_else(crowded_out)?;
    for filter in target
        .suite
        .tool(&markers.call.tool)
        .iter()
        .flat_map(|maker| filters(tool, maker, stock.call(0)))
    {
        let values: Vec<_> = (0..RECORDS)
            .map(|nth| value_of(driver, &stock, nth, &filter, &whole, nth < changed))
            .collect::<Result<_, _>>()?;
        if keeps_its_own(driver, &stock, listing, &filter.option, &values, &whole)? {
            parts.insert(test_name::word(&filter.option.argument));
        }
    }
    let options = option_slots(tool);
    for (option, both) in options.iter().filter_map(|option| Some((option, directions(option)?))) {
        // A direction may count only beside a key to sort by.
        let keys = options.iter().filter(|key| {
            key.argument != option.argument && names::has_any(&key.words, "sort order")
        });
        let sorted = keys.flat_map(|key| {
            key.members
                .iter()
                .chain([&key.planned])
                .map(|member| with_option(listing, key, member.clone()))
        });
        let listings: Vec<_> = [listing.clone()].into_iter().chain(sorted).collect();
        let mut is_turned = turns_round(driver, &stock, &listings, option, &both)?;
        if is_turned == Some(false) {
            thread::sleep(OTHER_SECOND);
            stock.add(driver)?;
            is_turned = turns_round(driver, &stock, &listings, option, &both)?;
        }
        if is_turned == Some(false) {
            return Err(without_effect(format!(
                "`{}` = {} and {} give the same order",
                shown(&option.argument),
                both[0],
                both[1]
            )));
        }
        parts.extend(is_turned.map(|_| test_name::word(&option.argument)));
    }
    Proof::of_parts(parts)
}

fn without_effect(headline: String) -> Finding {
    warning(
        "argument-without-effect",
        headline,
        "Use the argument's value, or take the argument out of the schema.",
    )
}

/// The one member of the filter that the record is shown with, or else what it was made with.
fn value_of(
    driver: &mut Driver,
    stock: &Stock<'_>,
    nth: usize,
    filter: &Filter,
    whole: &Shown,
    is_changed: bool,
) -> Result<Option<Value>, Finding> {
    let made_with = filter
        .field
        .as_ref()
        .and_then(|field| stock.records[nth].arguments().pointer(field).cloned());
    if made_with.is_some() && !is_changed || filter.option.members.is_empty() {
        return Ok(made_with.filter(|value| !is_changed || value.is_string()));
    }
    let own = stock
        .send(driver, nth, &stock.markers.readers[0].call)?
        .filter(|own| own.records.contains(&nth));
    let words = names::words(&stock.part_about(nth, own.as_ref().unwrap_or(whole)));
    let is_shown = |member: &&Value| {
        member.as_str().is_some_and(|member| names::mentions(&words, &names::words(member)))
    };
    let members: Vec<_> = filter.option.members.iter().filter(is_shown).collect();
    // Only an option with the name of a field that the record shows is sure to be about it.
    let is_field = made_with.is_some()
        || filter.option.words.iter().any(|word| words.contains(word))
        || filter.option.ends_in("status state");
    Ok(if let ([only], true) = (&members[..], is_field) { Some((*only).clone()) } else { None })
}

/// False if the records do not differ in the filter's field.
fn keeps_its_own(
    driver: &mut Driver,
    stock: &Stock<'_>,
    listing: &Call,
    option: &Slot,
    values: &[Option<Value>],
    whole: &Shown,
) -> Result<bool, Finding> {
    let (mut tried, mut keeps_others, name) = (Vec::new(), Vec::new(), shown(&option.argument));
    for value in values.iter().flatten() {
        if tried.contains(&value) {
            continue;
        }
        let Some(kept) = stock.list(driver, &with_option(listing, option, value.clone()))? else {
            continue;
        };
        tried.push(value);
        // A record whose only word is the filter's own cannot be told from an echo.
        let is_dropped = |nth: &usize| {
            values[*nth].as_ref() == Some(value)
                && !kept.records.contains(nth)
                && stock.records[*nth].words().any(|word| *value != word)
        };
        if whole.records.iter().any(is_dropped) {
            let headline = format!("the filter `{name}` drops a record that has its value");
            return Err(warning(
                "wrong-filter",
                headline,
                "Compare the filter with the field as it is stored.",
            ));
        }
        keeps_others.push(
            kept.records
                .iter()
                .any(|nth| values[*nth].as_ref().is_some_and(|other| other != value)),
        );
    }
    // A bound, such as a least priority, keeps no other value at its end.
    if tried.len() > 1 && keeps_others.iter().all(|keeps| *keeps) {
        return Err(without_effect(format!(
            "the filter `{name}` keeps records with another value"
        )));
    }
    Ok(tried.len() > 1)
}

/// `None` if no two replies could be compared.
fn turns_round(
    driver: &mut Driver,
    stock: &Stock<'_>,
    listings: &[Call],
    option: &Slot,
    both: &[Value; 2],
) -> Result<Option<bool>, Finding> {
    let mut is_turned = None;
    for listing in listings {
        let mut order = |direction: &Value| {
            stock.list(driver, &with_option(listing, option, direction.clone()))
        };
        if let (Some(one), Some(other)) = (order(&both[0])?, order(&both[1])?) {
            is_turned =
                is_turned.max((one.records.len() > 2).then_some(one.records != other.records));
        }
    }
    Ok(is_turned)
}
