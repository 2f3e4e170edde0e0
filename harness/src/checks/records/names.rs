//! The test `TOOL::names`: records whose names differ are kept apart, and are found by those names.

use std::collections::BTreeSet;

use mcp_verdict_core::recipes::{Call, Markers};

use super::{Test, has, of_call, proven_by, reads_about};
use crate::driver::{Answered, Driver, Target};
use crate::learn::records::{Record, Shown, Stock};
use crate::learn::{is_search, places};
use crate::reply::Message;
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Finding, NOTHING_TO_TEST, Proof, Verdict, failure};

/// The starts of two names. The first pair is the control.
const PAIRS: [(&str, [&str; 2]); 3] =
    [("latin", ["east", "west"]), ("cjk", ["東京", "大阪"]), ("cyrillic", ["мир", "сад"])];
const MARKS: [(&str, &str); 4] = [("colon", ":"), ("dot", "."), ("space", " "), ("plus", "+")];

/// A record needs a name, and another text by which it is known whatever becomes of that.
pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let markers =
        target.state.markers(tool.name()).filter(|markers| !markers.records.is_empty())?;
    let places = places(&target.state, tool, &markers.call.arguments);
    let has_name =
        places.iter().any(|place| place.word.is_empty() && place.slot.is_id_name_or_path());
    let has_text = places.iter().any(|place| {
        !place.word.is_empty() && markers.readers[0].shows.contains(&place.slot.pointer)
    });
    (has_name && has_text).then(|| of_call((markers, &markers.call), check))
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, _: &Call) -> Verdict {
    let mut parts = BTreeSet::new();
    for (sort, starts) in PAIRS {
        let word = unique_word();
        let [first, second] = starts.map(|start| format!("{start}{word}"));
        let Some(mut stock) = with_name(driver, tool, markers, &first)? else { continue };
        let shows_name =
            |read: &Shown| read.read.count(&first) > 0 && !read.read.values().contains(&first);
        let is_there = |reads: &[Option<Shown>]| {
            reads.iter().any(|read| has(read, 0) || read.as_ref().is_some_and(shows_name))
        };
        if !is_there(&reads_about(driver, &stock, 0)?) || !add(driver, tool, &mut stock, &second)? {
            continue;
        }
        match reads_about(driver, &stock, 0)? {
            reads if is_there(&reads) => drop(parts.insert(sort.to_owned())),
            _ if parts.is_empty() => return Err(NOTHING_TO_TEST.into()),
            reads => {
                let advice = "Keep all letters in the key that is made from a name, or refuse a name whose key is taken.";
                let finding = failure(
                    "names-collide",
                    "a record overwrites another whose name differs",
                    advice,
                );
                return Err(proven_by(
                    finding,
                    stock
                        .records
                        .iter()
                        .map(|record| &record.0)
                        .chain(reads.iter().flatten().last().map(|read| &read.read)),
                ));
            }
        }
    }
    let by_name = markers
        .readers
        .iter()
        .map(|reader| &reader.call)
        .find(|read| !is_search(&driver.target, read));
    for (sort, mark) in MARKS.into_iter().filter(|_| !parts.is_empty()).collect::<Vec<_>>() {
        let word = unique_word();
        let name = format!("a{mark}{word}");
        let (Some(stock), Some(read)) = (with_name(driver, tool, markers, &name)?, by_name) else {
            continue;
        };
        let Some(read) = stock
            .send(driver, 0, read)?
            .filter(|read| read.read.values().iter().any(|value| value.contains(&name)))
        else {
            continue;
        };
        // The server may have made another name of it, which it then shows too.
        let counts = |call: &Answered| {
            [&name, &word].map(|text| Message::whole(&call.response).text.matches(text).count())
        };
        let is_kept = |call: &Answered| counts(call)[0] > 0 && counts(call)[0] == counts(call)[1];
        let is_renamed = counts(&stock.records[0])[0] != counts(&stock.records[0])[1];
        let listed = markers
            .listings
            .iter()
            .map(|listing| stock.list(driver, listing))
            .collect::<Result<Vec<_>, _>>()?;
        match listed.iter().flatten().find(|listing| is_kept(&listing.read)) {
            _ if !read.records.is_empty() => drop(parts.insert(sort.to_owned())),
            _ if is_renamed => {}
            listing
                if listing.is_some()
                    || markers.listings.is_empty() && is_kept(&stock.records[0]) =>
            {
                let advice = "Read a name as it is stored, or refuse it when the record is made.";
                let finding = failure(
                    "readers-disagree",
                    format!("a name with `{mark}` is stored, and then unknown"),
                    advice,
                );
                return Err(proven_by(
                    finding,
                    [&stock.records[0].0]
                        .into_iter()
                        .chain(listing.map(|listing| &listing.read))
                        .chain([&read.read]),
                ));
            }
            _ => {}
        }
    }
    Proof::of_parts(parts)
}

fn with_name<'m>(
    driver: &mut Driver,
    tool: &Tool,
    markers: &'m Markers,
    name: &str,
) -> Result<Option<Stock<'m>>, Finding> {
    let mut stock = Stock::new(driver, markers, 0)?;
    Ok(add(driver, tool, &mut stock, name)?.then_some(stock))
}

/// False if the name is refused. The record is known by its other words alone.
fn add(
    driver: &mut Driver,
    tool: &Tool,
    stock: &mut Stock<'_>,
    name: &str,
) -> Result<bool, Finding> {
    let (call, mut scope) = (&stock.markers.call, stock.base.clone());
    scope.set_word("", name.to_owned());
    if !tool.allows(&scope.clone().arguments(&driver.state, tool, &call.arguments)?) {
        return Ok(false);
    }
    let made = driver.send(call, scope)?;
    stock.records.extend(made.has_succeeded().then(|| Record(made.clone())));
    Ok(made.has_succeeded())
}
