//! Finding out which reads show the texts that a tool stores.

use std::collections::BTreeMap;
use std::sync::Arc;

use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::{Call, Markers, Reader};
use serde_json::json;

use super::markers::{Place, is_markable, marked, places, without_borrowed_texts};
use super::planned::{fullest_call, smallest_call, variants};
use super::readers::{Readers, is_direct, is_search, names_ours, reads};
use super::series::{Timing, write_many};
use super::{Event, make, records};
use crate::driver::{Answered, Driver, Scope};
use crate::interrupt::is_interrupted;
use crate::meaning::json::Arguments;
use crate::meaning::slot::Slot;
use crate::reply::wordings::TEMPLATE;
use crate::session::{Greeting, Probe};
use crate::suite::Tool;
use crate::unique::has_unique_word;

const MOST_TRIED_TEXTS: usize = 10;
const MOST_TRIED_TOOLS: usize = 10;
const MOST_TRIED_RESOURCES: usize = 6;
/// This many readers are kept, and beyond them only one that shows another marker.
const MOST_READERS: usize = 3;
/// How many other ways of reading are tried for the first reader, such as `head` or another format.
const MOST_WAYS: usize = 5;
/// This many calls in a row show whether a later one replaces an earlier one.
const CALLS_IN_SERIES: usize = 3;

/// The markers of each tool that stores a text where a read shows it. Ctrl-C gives those found so far.
pub(crate) fn find_markers(
    driver: &mut Driver,
    show: &mut dyn FnMut(Event<'_>),
) -> BTreeMap<String, Markers> {
    let target = Arc::clone(&driver.target);
    let readers = [Readers::of, Readers::of_unknown, Readers::of_changes].map(|of| of(&target));
    let resources = resources(driver);
    let mut found = BTreeMap::new();
    for (done, tool) in target.suite.tools.iter().enumerate().take_while(|_| !is_interrupted()) {
        show(Event::Step { what: "tools looked at", done, total: target.suite.tools.len() });
        // A tool that says that it only reads is tried too, to see whether that is true.
        if target.state.has_learned(tool.name())
            && !target.state.reaches_backend(tool.name())
            && target.may_call(tool)
            && (!reads(tool) || tool.is_read_only())
        {
            driver.transcript.clear();
            found.extend(
                of_tool(driver, tool, &readers, &resources)
                    .map(|markers| (tool.name().to_owned(), markers)),
            );
        }
    }
    found
}

/// The URIs of the first resources, and the templates that have one variable.
fn resources(driver: &mut Driver) -> Vec<String> {
    let mut uris = Vec::new();
    // An address may be somebody's name.
    let declares =
        |greeting: &Greeting| greeting.response["result"]["capabilities"]["resources"].is_object();
    if !driver.greeting().is_ok_and(declares) || driver.target.pool.world.has_private_data() {
        return uris;
    }
    for (method, list, key) in [
        ("resources/templates/list", "resourceTemplates", "uriTemplate"),
        ("resources/list", "resources", "uri"),
    ] {
        let Ok(listed) = driver.ask(&Probe::new(method, "", &json!({})), false) else { continue };
        let entries = listed.response["result"][list]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry[key].as_str());
        let is_lasting = |uri: &&str| {
            !uri.starts_with("http") && !uri.starts_with("file:") && !has_unique_word(uri)
        };
        let usable = entries.filter(is_lasting).filter(|uri| TEMPLATE.places_in(uri).count() <= 1);
        uris.extend(usable.take(MOST_TRIED_RESOURCES).map(str::to_owned));
    }
    uris
}

fn of_tool(
    driver: &mut Driver,
    tool: &Tool,
    [readers, unknown, changers]: &[Readers; 3],
    resources: &[String],
) -> Option<Markers> {
    let (call, written) = first_marked_call(driver, tool, readers)?;
    let state = Arc::clone(&driver.target.state);
    let places = places(&state, tool, &call.arguments);
    let mut sources = readers.after(tool, &call);
    sources.truncate(MOST_TRIED_TOOLS);
    sources.extend(resource_reads(driver, tool, &call.arguments, resources));

    let mut found: Vec<Reader> = Vec::new();
    for source in sources {
        let Some(reader) = try_reader(driver, &written, &places, source) else { continue };
        let is_new = |pointer| found.iter().all(|earlier| !earlier.shows.contains(pointer));
        if found.len() < MOST_READERS || reader.shows.iter().any(is_new) {
            found.push(reader);
        }
    }
    let has_named = !found.is_empty();
    let mut candidates = unknown.after(tool, &call);
    // Beside readers by name, a call about one record that answers with it is more likely a change.
    candidates.retain(|read| !reads(tool) && (!has_named || !is_direct(&state, read)));
    candidates.sort_by_key(|read| is_direct(&state, read));
    for read in candidates.into_iter().take(MOST_TRIED_TOOLS) {
        found.extend(try_unknown_reader(driver, &call, &places, read, found.first().cloned()));
    }
    found.sort_by_key(|reader| !is_direct(&state, &reader.call));
    let ways = other_ways(driver, &found.first()?.call);
    found.extend(ways.into_iter().filter_map(|way| try_reader(driver, &written, &places, way)));

    let mut markers = Markers { call, readers: found, ..Markers::default() };
    markers.accumulates = !reads(tool)
        && write_many(driver, tool, &markers, CALLS_IN_SERIES, Timing::InSeries)
            .is_ok_and(|tally| tally.acknowledged == CALLS_IN_SERIES && tally.lost.is_empty());
    if markers.accumulates {
        // What has been found before an error still holds.
        let _ = records::discover(driver, tool, readers, changers, &mut markers);
    }
    Some(markers)
}

/// The call that has the most markers and still succeeds.
fn first_marked_call(
    driver: &mut Driver,
    tool: &Tool,
    readers: &Readers,
) -> Option<(Call, Answered)> {
    let (state, mut smallest) = (Arc::clone(&driver.target.state), smallest_call(tool)?.arguments);
    if tool.is_read_only() {
        smallest = without_borrowed_texts(&state, tool, &smallest);
    }
    let mut texts = fullest_call(tool).unwrap_or_default().arguments;
    texts.retain(|name, value| Slot::all_in(&tool.definition, name, value).iter().any(is_markable));
    // One that a reader takes beside the record's key, such as a `shelf`, says where the record is.
    let target = Arc::clone(&driver.target);
    let mut by_key = readers.after(tool, &Call::new(tool.name(), smallest.clone()));
    by_key.retain(|read| is_direct(&state, read) && !is_search(&target, read));
    let takes = |read: &Call, name: &str| {
        target.suite.tool(&read.tool).is_some_and(|reader| {
            reader.definition["inputSchema"]["properties"].get(name).is_some()
        })
    };
    texts.retain(|name, _| {
        smallest.contains_key(name) || !by_key.iter().any(|read| takes(read, name))
    });
    let mut tried = Vec::new();
    let mut attempt = |call: &Arguments, marks: bool| {
        let has_texts = marks && Slot::all_in_call(&tool.definition, call).iter().any(is_markable);
        if !has_texts && places(&state, tool, call).is_empty()
            || tried.contains(&(call.clone(), has_texts))
        {
            return None;
        }
        tried.push((call.clone(), has_texts));
        let scope = Scope::for_call(driver, &Call::new(tool.name(), call.clone())).ok()?;
        let call = Call::new(
            tool.name(),
            if marks { marked(&state, tool, call, &scope) } else { call.clone() },
        );
        let written = driver.send(&call, scope).ok().filter(|written| written.has_succeeded())?;
        Some((call, written))
    };
    let with_texts = smallest.clone().into_iter().chain(texts.clone()).collect();
    if let Some(found) = attempt(&with_texts, true) {
        return Some(found);
    }
    // Some optional text has to be a value that the server knows.
    let mut best = attempt(&smallest, true);
    for (name, value) in
        sorted(&texts).into_iter().take(MOST_TRIED_TEXTS).filter(|_| !tool.is_read_only())
    {
        let mut more = smallest.clone();
        more.insert(name.clone(), value.clone());
        if let Some(found) = attempt(&more, true) {
            (smallest, best) = (more, Some(found));
        }
    }
    best.or_else(|| attempt(&smallest, false))
}

/// A template's variable gets the id that the call gives, and each id or name that it takes.
fn resource_reads(
    driver: &Driver,
    tool: &Tool,
    arguments: &Arguments,
    resources: &[String],
) -> Vec<Call> {
    let state = &driver.target.state;
    let slots = Slot::all_in_call(&tool.definition, arguments);
    let taken = slots
        .iter()
        .filter(|slot| slot.is_id_name_or_path())
        .filter_map(|slot| slot.planned.as_str());
    let mut ids: Vec<_> =
        taken.filter(|text| names_ours(state, text)).take(2).map(str::to_owned).collect();
    ids.extend(state.step(tool.name()).map(|_| format!("${{{}.id}}", tool.name())));
    let filled = |uri: &String| match TEMPLATE.find(uri) {
        Some(variable) => ids.iter().map(|id| uri.replace(variable, id)).collect(),
        None => vec![uri.clone()],
    };
    resources.iter().flat_map(filled).map(Call::of_resource).collect()
}

fn try_reader(
    driver: &mut Driver,
    written: &Answered,
    places: &[Place],
    call: Call,
) -> Option<Reader> {
    let read = written.read(driver, &call).ok()?;
    let shown = places
        .iter()
        .filter(|place| written.scope.word(&place.word).is_some_and(|word| read.shows_word(word)));
    let shows: Vec<_> = shown.map(|place| place.slot.pointer.clone()).collect();
    (!shows.is_empty()).then_some(Reader { call, shows })
}

/// A tool reads if it shows a new record, does so in the same way again, and changes nothing for the `witness`.
fn try_unknown_reader(
    driver: &mut Driver,
    write: &Call,
    places: &[Place],
    call: Call,
    witness: Option<Reader>,
) -> Option<Reader> {
    let written = make(driver, write).ok()?;
    let look = |driver: &mut Driver, call: &Call| {
        written.read(driver, call).ok().map(|read| read.response["result"].clone())
    };
    let before = witness.as_ref().map(|witness| look(driver, &witness.call));
    let first = look(driver, &call);
    let reader = try_reader(driver, &written, places, call)?;
    let after = witness.as_ref().map(|witness| look(driver, &witness.call));
    (before == after && first == look(driver, &reader.call)).then_some(reader)
}

/// The same read with one option more.
fn other_ways(driver: &Driver, read: &Call) -> Vec<Call> {
    let Some((tool, smallest)) =
        driver.target.suite.tool(&read.tool).and_then(|tool| Some((tool, smallest_call(tool)?)))
    else {
        return Vec::new();
    };
    let way = |Call { arguments: mut options, .. }| {
        options.retain(|name, value| smallest.arguments.get(name) != Some(value));
        let is_plain =
            !options.is_empty() && !driver.state.has_reference(&json!(options).to_string());
        is_plain.then(|| {
            Call::new(&read.tool, read.arguments.clone().into_iter().chain(options).collect())
        })
    };
    variants(tool).filter_map(way).take(MOST_WAYS).collect()
}
