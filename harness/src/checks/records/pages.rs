//! The test `TOOL::pages`: a limit gives no more than is asked, and the pages have each record once.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use mcp_verdict_core::recipes::{Call, Markers};
use mcp_verdict_core::test_name;
use regex_automata::meta::Regex;
use serde_json::Value;

use super::{Test, crowded_out, of_call, proven_by};
use crate::driver::{Driver, Output, Target};
use crate::learn::reads;
use crate::learn::records::{
    LISTINGS, Shown, Stock, filters, is_limit, option_slots, use_of, with_option,
};
use crate::meaning::json;
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{CURSORS, OFFSETS, PAGES};
use crate::reply::wordings::compile;
use crate::suite::Tool;
use crate::verdict::{Finding, Proof, Verdict, doubt, failure, warning};
use crate::words::shown;

const RECORDS: usize = 7;
/// Where no argument sets the size of a page, this many fill the usual first one.
const RECORDS_WITHOUT_LIMIT: usize = 27;
const PAGE: usize = 2;
const MOST_PAGES: usize = 40;
const MOST_FILTERS: usize = 3;
const USE_IT: &str = "Use the argument's value, or take the argument out of the schema.";
const MEND: &str = "Filter and sort first, by a key that is unique, and then cut out exactly the page that is asked for.";

/// How an option leads from one page to the next.
#[derive(Clone, Copy)]
enum Turn {
    /// It goes up from this value, by the size of a page.
    Offset(usize),
    Number(usize),
    Cursor,
}

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let found = use_of(&target.state, tool, LISTINGS)?;
    option_slots(tool)
        .iter()
        .any(|option| is_limit(option) || !turns(option).is_empty())
        .then(|| of_call(found, check))
}

/// The ways in which the option may page. Its name and its default only rule some out.
fn turns(option: &Slot) -> Vec<Turn> {
    let is_named = |words| names::has_any(&option.words, words);
    if option.planned.is_string() && !option.is_enum && (is_named(CURSORS) || is_named(PAGES)) {
        return vec![Turn::Cursor];
    } else if !option.planned.is_i64()
        || option.is_enum
        || option.class == Some(Class::Id) && !is_named(PAGES) && !is_named("start")
        || is_limit(option)
    {
        return Vec::new();
    }
    let default = option.examples.last().and_then(Value::as_u64).filter(|default| *default < 2);
    let firsts =
        [0, 1].into_iter().filter(|first| default.is_none_or(|default| default == *first as u64));
    // An offset counts from 0, unless its default or its description has a 1.
    let may_start_at = |first: &usize| {
        *first == 0 || !is_named(OFFSETS) || default.is_some() || option.description.contains('1')
    };
    let offsets =
        firsts.clone().filter(may_start_at).filter(|_| !is_named(PAGES)).map(Turn::Offset);
    offsets.chain(firsts.filter(|_| !is_named(OFFSETS)).map(Turn::Number)).collect()
}

fn check(driver: &mut Driver, tool: &Tool, markers: &Markers, listing: &Call) -> Verdict {
    // What earlier tests have left would fill the first pages.
    let target = driver.target.clone();
    let has_written = |name: &String| target.suite.tool(name).is_some_and(|tool| !reads(tool));
    if target.pool.starts_clean() && driver.used_tools().any(has_written) {
        driver.start_afresh()?;
    }
    let (mut stock, options) = (Stock::new(driver, markers, RECORDS)?, option_slots(tool));
    let whole = stock
        .list(driver, listing)?
        .filter(|whole| whole.records.len() > PAGE + 1)
        .ok_or_else(crowded_out)?;
    let (mut limit, mut parts) = (None, BTreeSet::new());
    for option in options.iter().filter(|option| option.planned.is_i64() && !option.is_enum) {
        if limit.is_none() && limits(driver, &stock, listing, option, &whole)? {
            limit = Some(option);
        }
    }
    let mut listings = vec![(listing.clone(), whole.records.clone())];
    if let Some(limit) = limit {
        parts.insert(test_name::word(&limit.argument));
        listings.extend(filtered(driver, tool, &stock, listing)?);
    } else if whole.records.len() == RECORDS {
        (RECORDS..RECORDS_WITHOUT_LIMIT).try_for_each(|_| stock.add(driver))?;
        listings[0].1 = (0..RECORDS_WITHOUT_LIMIT).collect();
    }
    for option in
        options.iter().filter(|option| limit.is_none_or(|limit| limit.argument != option.argument))
    {
        for (listing, expected) in &listings {
            let first = limit.map_or(listing.clone(), |limit| with_option(listing, limit, PAGE));
            if pages_by(driver, &stock, &first, option, expected)? {
                parts.insert(test_name::word(&option.argument));
            }
        }
    }
    Proof::of_parts(parts)
}

/// Whether one more in the option gives one more record.
fn limits(
    driver: &mut Driver,
    stock: &Stock<'_>,
    listing: &Call,
    option: &Slot,
    whole: &Shown,
) -> Result<bool, Finding> {
    let mut with = |size: usize| stock.list(driver, &with_option(listing, option, size));
    let (Some(small), Some(larger)) = (with(PAGE)?, with(PAGE + 1)?) else { return Ok(false) };
    let (count, name) = (small.records.len(), shown(&option.argument));
    match larger.records.len().checked_sub(count) {
        Some(1) if count > PAGE && is_limit(option) => {
            let headline = format!("`{name}` = {PAGE} gives {count} records");
            Err(proven_by(failure("wrong-page", headline, MEND), [&small.read]))
        }
        Some(1) => Ok(count == PAGE),
        Some(0) if count == whole.records.len() && is_limit(option) => Err(warning(
            "argument-without-effect",
            format!("`{name}` = {PAGE} gives all {count} records"),
            USE_IT,
        )),
        // Records that are not ours may come first.
        _ => Ok(count < PAGE && is_limit(option)),
    }
}

/// The listing under filters that keep some pages of records, each with those.
fn filtered(
    driver: &mut Driver,
    tool: &Tool,
    stock: &Stock<'_>,
    listing: &Call,
) -> Result<Vec<(Call, Vec<usize>)>, Finding> {
    let (target, mut found) = (driver.target.clone(), Vec::new());
    let sent: Vec<_> = stock.records.iter().map(|record| record.arguments()).collect();
    for filter in target
        .suite
        .tool(&stock.markers.call.tool)
        .iter()
        .flat_map(|maker| filters(tool, maker, stock.call(0)))
    {
        for call in filter
            .values(sent.iter())
            .into_iter()
            .map(|value| with_option(listing, &filter.option, value))
        {
            let kept = stock.list(driver, &call)?.map(|shown| shown.records).unwrap_or_default();
            found.extend(
                ((PAGE..RECORDS).contains(&kept.len()) && found.len() < MOST_FILTERS)
                    .then_some((call, kept)),
            );
        }
    }
    Ok(found)
}

/// False if the option does not page. It is at fault if it does, and no way of turning has each record once.
fn pages_by(
    driver: &mut Driver,
    stock: &Stock<'_>,
    first: &Call,
    option: &Slot,
    expected: &[usize],
) -> Result<bool, Finding> {
    let (mut closest, name): (Option<(Vec<_>, Vec<Shown>)>, _) = (None, shown(&option.argument));
    let is_named = names::has_any(&option.words, PAGES) || names::has_any(&option.words, OFFSETS);
    for turn in turns(option) {
        let pages = walk(driver, stock, first, option, turn, expected)?;
        let times = |nth: &usize| pages.iter().filter(|page| page.records.contains(nth)).count();
        let wrong: Vec<_> = expected
            .iter()
            .map(|nth| (*nth, times(nth)))
            .filter(|(_, times)| *times != 1)
            .collect();
        let distinct: BTreeSet<_> =
            pages.iter().map(|page| &page.records).filter(|records| !records.is_empty()).collect();
        let is_partial = distinct.iter().all(|records| records.len() < expected.len());
        match distinct.len() {
            1 if pages.len() > 1
                && is_named
                && is_partial
                && pages[0].records == pages[1].records =>
            {
                return Err(warning(
                    "argument-without-effect",
                    format!("each `{name}` gives the same page"),
                    USE_IT,
                ));
            }
            2.. if wrong.is_empty() => return Ok(true),
            1.. if wrong.is_empty() => return Ok(false),
            // Any other number, such as a least priority, can look like an offset for a step or two.
            count @ 1..
                if is_partial
                    && (count > 2 || is_named || count > 1 && matches!(turn, Turn::Cursor))
                    && (is_named || wrong.len() < 3 || matches!(turn, Turn::Cursor)) =>
            {
                closest = closest
                    .filter(|(fewest, _)| fewest.len() <= wrong.len())
                    .or(Some((wrong, pages)));
            }
            _ => {}
        }
    }
    let Some((wrong, pages)) = closest else { return Ok(false) };
    let (nth, times) = wrong[0];
    let headline =
        format!("the pages by `{name}` {} a record", if times == 0 { "skip" } else { "repeat" });
    let telling = pages.iter().filter(|page| times == 0 || page.records.contains(&nth)).take(4);
    Err(proven_by(
        failure("wrong-page", headline, MEND),
        [&stock.records[nth].0].into_iter().chain(telling.map(|page| &page.read)),
    ))
}

/// Turns the pages until all the `expected` records have come, or no more do.
fn walk(
    driver: &mut Driver,
    stock: &Stock<'_>,
    first: &Call,
    option: &Slot,
    turn: Turn,
    expected: &[usize],
) -> Result<Vec<Shown>, Finding> {
    let (mut pages, mut seen): (Vec<Shown>, BTreeSet<usize>) = Default::default();
    let has_limit = expected.len() <= RECORDS;
    while expected.iter().any(|nth| !seen.contains(nth)) {
        let size = pages.first().filter(|_| !has_limit).map_or(PAGE, |page| page.records.len());
        let call = match (turn, pages.last()) {
            (Turn::Offset(start), _) => with_option(first, option, start + size * pages.len()),
            (Turn::Number(start), _) => with_option(first, option, start + pages.len()),
            (Turn::Cursor, None) => first.clone(),
            (Turn::Cursor, Some(last)) => match cursor_in(last) {
                Some(cursor) => with_option(first, option, cursor),
                None => break,
            },
        };
        let Some(page) = stock.list(driver, &call)? else { break };
        let is_same = |last: &Shown| last.read.response["result"] == page.read.response["result"];
        let has_ended = pages.last().is_some_and(|last| {
            is_same(last) || !seen.is_empty() && last.records.is_empty() && page.records.is_empty()
        });
        seen.extend(&page.records);
        pages.push(page);
        match pages.len() {
            _ if has_ended => break,
            MOST_PAGES if seen.is_empty() && !matches!(turn, Turn::Cursor) => break,
            MOST_PAGES if matches!(turn, Turn::Cursor) => {
                return Err(doubt(
                    "not-shown",
                    format!("the listing has not ended after {MOST_PAGES} pages"),
                    "",
                ));
            }
            MOST_PAGES => return Ok(Vec::new()),
            _ => {}
        }
    }
    Ok(pages)
}

fn cursor_in(page: &Shown) -> Option<String> {
    static IN_PROSE: LazyLock<Regex> =
        LazyLock::new(|| compile(&[r"(?i)(?:cursor|token)[^\n\w]{1,4}([\w=+/:-]+)".to_owned()]));
    let output = Output::of_result(&page.read.response["result"], None);
    let is_cursor = |leaf: &json::Leaf<'_>| {
        let words = names::words(leaf.name);
        names::has_any(&words, CURSORS)
            && !names::has_any(&words, "prev previous start has")
            && (leaf.value.is_string() || leaf.value.is_number())
    };
    let sent = page.read.arguments();
    let leaves = output
        .documents
        .iter()
        .flat_map(json::leaves)
        .filter(|leaf| is_cursor(leaf) && !json::has_leaf(&sent, leaf.value));
    let in_json = leaves
        .min_by_key(|leaf| leaf.pointer.matches('/').count())
        .map(|leaf| json::plain(leaf.value));
    let in_prose = || {
        output
            .text
            .get(IN_PROSE.captures_iter(&output.text).last()?.get_group(1)?.range())
            .map(str::to_owned)
    };
    if output.documents.is_empty() { in_prose() } else { in_json }
        .filter(|cursor| !cursor.is_empty() && !cursor.contains("${"))
}
