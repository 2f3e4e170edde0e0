//! Choosing the requests that `verdict.replies` has for a tool.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mcp_verdict_core::recipes::{Call, Markers, Reader, State};

use super::markers::PLANNERS_WORD;
use super::planned::{at_maximum, fullest_call, invalid_calls, with_other_values};
use super::records::{self, CHANGES, LISTINGS, REMOVALS};
use super::replay::play;
use super::{
    Place, Readers, is_direct, is_recorded, make, places, reads, smallest_call, steps_in,
    telling_calls, variants, with_unknown_id,
};
use crate::backend::answers::route_of;
use crate::driver::{Driver, Target};
use crate::meaning::json;
use crate::meaning::names::{Class, Verb};
use crate::meaning::slot::Slot;
use crate::snapshot::replies::Request;
use crate::suite::Tool;

const MOST_TRIED_READS: usize = 8;
/// For the reads of our own record, and again for listings.
const MOST_READS: usize = 2;
const MOST_CHOICES: usize = 16;
/// An argument with many members must not use up the choices.
const MOST_PER_ARGUMENT: usize = 4;
const MOST_OTHER_VALUES: usize = 6;
const MOST_MAXIMA: usize = 2;
const MOST_TELLING: usize = 3;
const MOST_BACKEND_CHOICES: usize = 40;
const MOST_INVALID: usize = 2;
const MOST_UNKNOWN: usize = 3;
const MOST_SEARCHES: usize = 3;

/// The smallest call, the fullest, one for each choice, and one "not found". A tool that writes has reads after
/// those, makes its smallest call twice, and shows that a refused call stores nothing.
///
/// `filler` gives a listing something to show. `None` if the smallest call does not work.
pub(super) fn choose(
    driver: &mut Driver,
    tool: &Tool,
    readers: &Readers,
    filler: Option<&Call>,
) -> Option<Vec<Request>> {
    let (target, smallest) = (Arc::clone(&driver.target), smallest_call(tool)?);
    let (state, mut script) = (&target.state, Vec::new());
    if state.reaches_backend(tool.name()) {
        return Some(for_backend(driver, tool, &smallest));
    }
    let mut reads =
        if reads(tool) { Vec::new() } else { reads_after(driver, tool, &smallest, readers)? };
    let (own, mut listings): (Vec<_>, Vec<_>) =
        reads.iter().cloned().partition(|read| is_direct(state, read));
    // A whole listing holds only on a server of its own, which costs a start in each run. Where a reader shows the
    // record itself, it is enough to know which of our records a listing has.
    let by_letters = listings_of_records(state, tool).filter(|_| !own.is_empty());
    if let Some(of_records) = &by_letters {
        (reads, listings) = (own.clone(), of_records.clone());
        listings.retain(|_| state.markers(tool.name()).is_some());
        reads.extend(listings.iter().take(MOST_READS).cloned());
    }
    let request = |read: &Call| match by_letters {
        Some(_) if read.tool != tool.name() && !is_direct(state, read) => {
            Request::Which { call: read.clone(), is_ordered: false }
        }
        _ => Request::Then(read.clone()),
    };
    let mut add = |driver: &mut Driver, first: Request, reads: &[Call]| {
        let group: Vec<_> = [first].into_iter().chain(reads.iter().map(request)).collect();
        let is_added = !script.contains(&group[0]) && play(driver, &group).is_ok();
        script.extend(group.into_iter().filter(|_| is_added));
        is_added
    };

    if let Some(filler) =
        if reads.is_empty() { filler.cloned() } else { bystander(&target, &smallest) }
    {
        add(driver, Request::First(filler), &[]);
    }
    let twice = reads.first().map(|read| [&reads[..], &[smallest.clone(), read.clone()]].concat());
    let first = || Request::Call(smallest.clone());
    if !twice.is_some_and(|twice| add(driver, first(), &twice)) && !add(driver, first(), &reads) {
        return None;
    }
    if let Some(markers) = state.markers(tool.name()) {
        let shown = markers
            .readers
            .iter()
            .map(|reader| reader.call.clone())
            .filter(|read| is_recorded(&target, &read.tool));
        let shown: Vec<_> =
            shown.take(MOST_READS).chain(searches(&target, tool, markers)).collect();
        add(driver, Request::Call(markers.call.clone()), &shown);
    }
    let first_read = &reads[..reads.len().min(1)];
    fullest_call(tool).map(|fullest| add(driver, Request::Call(fullest), first_read));
    for choice in choices(tool, &smallest) {
        add(driver, Request::Call(choice), &own[..own.len().min(1)]);
    }
    // A call that makes a record gives no id to read by when it is refused.
    let steps =
        |call: &Call| call.texts().into_iter().flat_map(|text| steps_in(state, text)).count();
    let witness = own.first().filter(|_| steps(&smallest) > 0);
    for (nth, (unknown, _)) in
        with_unknown_id(state, tool).into_iter().take(MOST_UNKNOWN).enumerate()
    {
        // Where it still names a real record beside the unknown one, that record must stay as it is.
        let read = Vec::from_iter(witness.filter(|_| steps(&unknown) > 0).cloned());
        if nth == 0 || !read.is_empty() {
            add(driver, Request::Call(unknown), &read);
        }
    }
    let is_about_the_record = |invalid: &Call| steps(invalid) >= steps(&smallest);
    for invalid in invalid_calls(tool).into_iter().filter(is_about_the_record).take(MOST_INVALID) {
        if let Some(read) = witness.or(listings.first())
            && make(driver, &invalid).is_ok_and(|answered| !answered.has_succeeded())
        {
            add(driver, Request::First(invalid), std::slice::from_ref(read));
        }
    }
    // A listing's first page has to be that of its own records, so their group comes first.
    for group in with_records(driver, tool) {
        let is_kept =
            |request: &Request| request.call().is_none_or(|call| is_recorded(&target, &call.tool));
        if group.iter().all(is_kept) && play(driver, &group).is_ok() {
            let place = if tool.purpose().verb == Verb::Read { 0 } else { script.len() };
            script.splice(place..place, group);
        }
    }
    Some(script)
}

/// The listings of the records that the tool makes, changes or removes, less the searches.
fn listings_of_records(state: &State, tool: &Tool) -> Option<Vec<Call>> {
    let changed =
        [CHANGES, REMOVALS].into_iter().find_map(|calls| records::use_of(state, tool, calls));
    let markers = changed.map(|(markers, _)| markers).or(state.markers(tool.name()))?;
    let mut listings = markers.listings.clone();
    listings.retain(|listing| !is_direct(state, listing));
    (!listings.is_empty()).then_some(listings)
}

/// The groups of requests in which the tool lists, changes or overwrites records.
fn with_records(driver: &mut Driver, tool: &Tool) -> Vec<Vec<Request>> {
    let target = Arc::clone(&driver.target);
    let [listing, change, removal] =
        [LISTINGS, CHANGES, REMOVALS].map(|calls| records::use_of(&target.state, tool, calls));
    let mut groups = Vec::from_iter(
        listing.and_then(|(markers, listing)| records::of_listing(driver, tool, markers, listing)),
    );
    groups.extend(
        change.or(removal).map(|(markers, change)| records::of_change(driver, markers, change)),
    );
    groups.extend(
        target
            .state
            .markers(tool.name())
            .filter(|_| !reads(tool))
            .map(|markers| records::of_rewrite(driver, tool, markers)),
    );
    groups
}

/// The calls whose requests are kept. A choice counts if it changes where they go.
fn for_backend(driver: &mut Driver, tool: &Tool, smallest: &Call) -> Vec<Request> {
    let (mut script, mut sent, mut addresses) = (Vec::new(), HashSet::new(), HashSet::new());
    let telling = telling_calls(&driver.state, tool).into_iter().map(|call| (call, true));
    let choices = variants(tool).take(MOST_BACKEND_CHOICES).map(|call| (call, false));
    for (call, is_telling) in telling.chain([(smallest.clone(), false)]).chain(choices) {
        let made = match make(driver, &call) {
            Ok(made) if !made.requests.is_empty() => made,
            Err(finding) if finding.missing_reply().is_some() => break,
            _ => continue,
        };
        let values = made.values();
        let goes_elsewhere = addresses
            .insert(Vec::from_iter(made.requests.iter().map(|request| route_of(request, &values))));
        let arguments = call.arguments.keys().filter(|name| sent.insert(name.to_string())).count();
        let has_own_values = is_telling
            && !call.arguments.values().any(|value| json::has_leaf(value, &PLANNERS_WORD.into()));
        if goes_elsewhere || arguments > 0 || has_own_values && script.len() < MOST_TELLING {
            script.push(Request::Call(call));
        }
    }
    script
}

/// A search that shows the record, once for each of the record's own words.
fn searches(target: &Target, tool: &Tool, markers: &Markers) -> Vec<Call> {
    let with_query = |reader: &Reader| {
        let search = target
            .suite
            .tool(&reader.call.tool)
            .filter(|search| is_recorded(target, search.name()))?;
        let mut slots = Slot::all_in_call(&search.definition, &reader.call.arguments).into_iter();
        Some((
            reader.call.clone(),
            slots.find(|slot| slot.class == Some(Class::Query) && slot.planned.is_string())?,
        ))
    };
    let Some((search, query)) = markers.readers.iter().find_map(with_query) else {
        return Vec::new();
    };
    let places = places(&target.state, tool, &markers.call.arguments)
        .into_iter()
        .filter(|place| !place.word.is_empty());
    let for_word = |place: Place| {
        Call::new(
            &search.tool,
            json::with(
                &search.arguments,
                &query.pointer,
                &format!("${{unique.{}}}", place.word).into(),
            ),
        )
    };
    places.take(MOST_SEARCHES).map(for_word).collect()
}

fn choices(tool: &Tool, smallest: &Call) -> Vec<Call> {
    let mut uses = HashMap::new();
    let is_due = |call: &Call| {
        let changed = call
            .arguments
            .iter()
            .find(|(name, value)| smallest.arguments.get(*name) != Some(value));
        let uses: &mut usize = uses.entry(changed.map(|(name, _)| name.clone())).or_default();
        *uses += 1;
        *uses <= MOST_PER_ARGUMENT
    };
    let others = with_other_values(tool)
        .into_iter()
        .take(MOST_OTHER_VALUES)
        .chain(at_maximum(tool).take(MOST_MAXIMA));
    variants(tool).filter(is_due).take(MOST_CHOICES).chain(others).collect()
}

/// Makes another record like the one that the call is about, so that a listing shows if that is touched too.
fn bystander(target: &Target, call: &Call) -> Option<Call> {
    let state = &target.state;
    let steps = state.steps_behind(state.needs_of(call), call.texts(), state.connect());
    let mut tools = steps
        .into_iter()
        .rev()
        .filter_map(|name| target.suite.tool(&state.step(name)?.call()?.tool));
    smallest_call(tools.find(|maker| maker.purpose().verb == Verb::Create)?)
}

/// `None` if the call itself does not succeed.
fn reads_after(
    driver: &mut Driver,
    tool: &Tool,
    call: &Call,
    readers: &Readers,
) -> Option<Vec<Call>> {
    let target = Arc::clone(&driver.target);
    let written = make(driver, call).ok().filter(|written| written.has_succeeded())?;
    let mut reads = readers.after(tool, call);
    // The call stands for its tool's step, and one word is to have one name.
    for read in reads
        .iter_mut()
        .filter(|_| written.scope.word("").is_some() && written.scope.word(tool.name()).is_none())
    {
        read.arguments = json::replace_in_arguments(
            &read.arguments,
            &format!("${{unique.{}}}", tool.name()),
            "${unique}",
        );
    }
    reads.retain(|read| is_recorded(&target, &read.tool));
    let showing = target.state.markers(tool.name()).map_or(&[][..], |markers| &markers.readers);
    reads.sort_by_key(|read| showing.iter().all(|reader| reader.call.tool != read.tool));
    let mut kept = Vec::new();
    for is_own in [true, false] {
        let is_telling = |read: &&Call| {
            written.read(driver, read).is_ok_and(|answered| match is_own {
                // After a removal, "not found" is the very effect.
                true => answered.has_succeeded() || tool.purpose().verb == Verb::Remove,
                false => {
                    answered.has_succeeded()
                        && (answered.shows_other_records()
                            || answered.scope.unique_words().any(|word| answered.count(word) > 0))
                }
            })
        };
        let tried = reads
            .iter()
            .filter(|read| is_direct(&target.state, read) == is_own)
            .take(MOST_TRIED_READS);
        kept.extend(tried.filter(is_telling).take(MOST_READS).cloned());
    }
    Some(kept)
}
