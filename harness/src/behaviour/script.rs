//! Choosing the requests that `verdict.replies` has for a tool.

use std::sync::Arc;

use mcp_verdict_core::recipes::{Action, Recipe, Source};

use super::call::call;
use super::planned::{fullest_call, smallest_call, variants, with_other_values, with_unknown_id};
use super::readers::{Readers, is_direct, reads};
use super::recording::{is_recorded, play};
use crate::driver::{Driver, Target};
use crate::meaning::json::Arguments;
use crate::meaning::names::Verb;
use crate::scratch::has_unique_word;
use crate::snapshot::replies::{Answer, Request};
use crate::suite::Tool;

const MOST_TRIED_READS: usize = 8;
/// For the reads of our own record, and again for listings.
const MOST_READS: usize = 2;
const MOST_TRIED_CHOICES: usize = 24;
const MOST_CHOICES: usize = 12;

/// The smallest call, the fullest, each choice that changes the answer, and one "not found". A tool that writes
/// has reads after those, and makes its smallest call twice. `filler` gives a listing something to show.
pub(super) fn choose(
    driver: &mut Driver,
    tool: &Tool,
    readers: &Readers,
    filler: Option<Request>,
) -> Option<Vec<Request>> {
    let (target, smallest) = (Arc::clone(driver.target()), smallest_call(tool)?);
    let state = &target.state;
    let reads =
        if reads(tool) { Vec::new() } else { reads_after(driver, tool, &smallest, readers)? };
    let filler = if reads.is_empty() { filler } else { bystander(&target, tool, &smallest) };
    let with_reads = |arguments: Arguments, reads: &[Source]| {
        [Request::Call(arguments)]
            .into_iter()
            .chain(reads.iter().cloned().map(Request::Then))
            .collect::<Vec<_>>()
    };
    let own_read = if reads.first().is_some_and(|read| is_direct(state, &read.texts())) {
        &reads[..1]
    } else {
        &[]
    };
    let mut answers = |requests: &[Request]| {
        Some(
            play(driver, tool, requests)
                .ok()?
                .into_iter()
                .map(|played| played.answer)
                .collect::<Vec<_>>(),
        )
    };

    let mut script: Vec<_> = filler
        .into_iter()
        .filter(|filler| answers(std::slice::from_ref(filler)).is_some())
        .collect();
    let plain = with_reads(smallest.clone(), own_read);
    let usual: Vec<_> = answers(&plain)?
        .iter()
        .zip(answers(&plain)?)
        .map(|(one, other)| one.merged(&other))
        .collect();
    let mut first = with_reads(smallest.clone(), &reads);
    if let Some(read) = reads.first() {
        let again = Source::Call { tool: tool.name().to_owned(), arguments: smallest.clone() };
        let longer =
            [first.clone(), vec![Request::Then(again), Request::Then(read.clone())]].concat();
        first = if answers(&longer).is_some() { longer } else { first };
    }
    script.extend(first);

    if let Some(markers) =
        state.markers(tool.name()).filter(|markers| markers.arguments != smallest)
    {
        let shown = markers.readers.iter().map(|reader| reader.source.clone()).filter(|source| {
            target.suite.tool(source.name()).is_none_or(|reader| is_recorded(&target, reader))
        });
        script.extend(with_reads(
            markers.arguments.clone(),
            &shown.take(MOST_READS).collect::<Vec<_>>(),
        ));
    }
    let is_usual =
        |new: &[Answer]| usual.iter().zip(new).all(|(usual, new)| usual.difference(new).is_none());
    let mut choices = 0;
    for (arguments, is_choice) in fullest_call(tool).map(|call| (call, false)).into_iter().chain(
        variants(tool)
            .take(MOST_TRIED_CHOICES)
            .chain(with_other_values(tool).into_iter().take(MOST_CHOICES))
            .map(|call| (call, true)),
    ) {
        let requests = with_reads(
            arguments,
            if is_choice || !own_read.is_empty() { own_read } else { &reads[..reads.len().min(1)] },
        );
        if choices < MOST_CHOICES
            && !script.contains(&requests[0])
            && answers(&requests).is_some_and(|new| !is_choice || !is_usual(&new))
        {
            choices += usize::from(is_choice);
            script.extend(requests);
        }
    }
    let not_found =
        with_unknown_id(state, tool).into_iter().map(|call| Request::Call(call.arguments));
    script.extend(
        not_found.take(1).filter(|request| answers(std::slice::from_ref(request)).is_some()),
    );
    Some(script)
}

/// Makes another record like the one that the call is about, so that a listing shows if that is touched too.
fn bystander(target: &Target, tool: &Tool, arguments: &Arguments) -> Option<Request> {
    let state = &target.state;
    let steps =
        state.steps_behind(state.needs(tool.name()), Recipe::texts_of(arguments), state.connect());
    let maker = steps.into_iter().rev().find_map(|name| match &state.step(name)?.action {
        Action::Call { tool, .. } => {
            target.suite.tool(tool).filter(|maker| maker.purpose().verb == Verb::Create)
        }
        _ => None,
    })?;
    Some(Request::First { tool: maker.name().to_owned(), arguments: smallest_call(maker)? })
}

/// `None` if the call itself does not succeed.
fn reads_after(
    driver: &mut Driver,
    tool: &Tool,
    arguments: &Arguments,
    readers: &Readers,
) -> Option<Vec<Source>> {
    let target = Arc::clone(driver.target());
    let written = call(driver, tool, arguments).ok().filter(|written| written.has_succeeded())?;
    let mut sources = readers.after(tool, arguments);
    sources.retain(|source| {
        target.suite.tool(source.name()).is_some_and(|reader| is_recorded(&target, reader))
    });
    let showing = target.state.markers(tool.name()).map_or(&[][..], |markers| &markers.readers);
    sources
        .sort_by_key(|source| showing.iter().all(|reader| reader.source.name() != source.name()));
    let (mut direct, mut listings) = (Vec::new(), Vec::new());
    let (first, others): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|source| is_direct(&target.state, &source.texts()));
    for (sources, kept) in [(first, &mut direct), (others, &mut listings)] {
        for source in sources.into_iter().take(MOST_TRIED_READS) {
            if kept.len() == MOST_READS {
                break;
            }
            let Ok(read) = written.read(driver, &source) else { continue };
            // After a removal, "not found" is the very effect.
            let is_gone =
                tool.purpose().verb == Verb::Remove && is_direct(&target.state, &source.texts());
            if is_gone
                || read.has_succeeded()
                    && (has_unique_word(&read.response().to_string())
                        || is_direct(&target.state, &source.texts()))
            {
                kept.push(source);
            }
        }
    }
    Some([direct, listings].concat())
}
