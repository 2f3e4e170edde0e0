//! Finding out how records are made to differ, which reads list them, and which tools change and remove one.

use std::sync::Arc;

use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::{Call, Markers, State};
use serde_json::{Value, json};

use super::{Stock, is_limit, option_slots, with_option};
use crate::driver::Driver;
use crate::learn::markers::is_markable;
use crate::learn::planned::fullest_call;
use crate::learn::references::UNIQUE_WORD;
use crate::learn::{Readers, is_direct, places, smallest_call, steps_in};
use crate::meaning::json;
use crate::meaning::names::{Class, Verb};
use crate::meaning::slot::Slot;
use crate::suite::Tool;
use crate::verdict::Finding;

const KINDS: usize = 3;
const SHARED_WORD: &str = "${unique.all}";
const NEW_WORD: &str = "${unique.new}";
/// Stands for a text of the record, in a tool that replaces one text by another.
const OLD_WORD: &str = "${unique.old}";
const MOST_FIELDS: usize = 10;
const MOST_TRIED: usize = 12;
const MOST_LISTINGS: usize = 6;
/// The numbers of the markers for the fields that have none in the tool's own call.
const FIRST_EXTRA_MARKER: usize = 20;

pub(in crate::learn) fn discover(
    driver: &mut Driver,
    tool: &Tool,
    readers: &Readers,
    changers: &Readers,
    markers: &mut Markers,
) -> Result<(), Finding> {
    let mut changes = changers.after(tool, &markers.call);
    markers.records = differing_calls(driver, tool, markers, &changes);
    let (found, target) = (markers.clone(), Arc::clone(&driver.target));
    let mut stock = Stock::new(driver, &found, 0)?;
    let files = stock.base.scratch().last_changes();
    (0..KINDS).try_for_each(|_| stock.add(driver)).inspect_err(|_| markers.records.clear())?;
    markers.is_on_disk = files != stock.base.scratch().last_changes();

    let mut reads = readers.after(tool, &found.call);
    reads.truncate(MOST_TRIED);
    for read in found.readers.iter().map(|reader| &reader.call) {
        if read.uri().is_some() || reads.iter().all(|known| known.tool != read.tool) {
            reads.push(read.clone());
        }
    }
    for read in reads {
        for listing in as_listings(target.suite.tool(&read.tool).map(|tool| &**tool), read) {
            if markers.listings.len() < MOST_LISTINGS
                && stock
                    .list(driver, &listing)
                    .is_ok_and(|shown| shown.is_some_and(|shown| shown.records.len() > 1))
            {
                markers.listings.push(listing);
                break;
            }
        }
    }

    let text = places(&target.state, tool, &found.call.arguments)
        .into_iter()
        .filter(|place| place.is_free)
        .max_by_key(|place| place.slot.class == Some(Class::Text));
    let text = text.map_or(UNIQUE_WORD.to_owned(), |place| json::plain(&place.slot.planned));
    changes.retain(|change| is_direct(&target.state, change));
    changes.retain(|change| found.readers.iter().all(|reader| reader.call.tool != change.tool));
    for mut change in changes.into_iter().take(2 * MOST_TRIED) {
        change.arguments = json::replace_in_arguments(&change.arguments, OLD_WORD, &text);
        let Some(changer) = target.suite.tool(&change.tool) else { continue };
        // One that removes a part of the record, such as a tag, has to name a part that is there.
        for slot in Slot::all_in_call(&changer.definition, &change.arguments)
            .iter()
            .filter(|_| changer.purpose().verb == Verb::Remove)
        {
            if let Some(part) = Slot::all_in_call(&tool.definition, &found.records[0].arguments)
                .iter()
                .find(|part| part.words == slot.words && part.pointer.ends_with("/0"))
            {
                change.arguments = json::with(&change.arguments, &slot.pointer, &part.planned);
            }
        }
        let aimed_at = |nth: usize| {
            let mut scope = stock.records[nth].scope_for(&target.state, &change);
            scope.set_word(super::NEW, String::new());
            scope.arguments(&target.state, changer, &change.arguments).ok()
        };
        // One that is about what the records share, such as their project, would end the experiment.
        if aimed_at(0) == aimed_at(1) {
            continue;
        }
        stock.add(driver)?;
        if stock
            .send(driver, stock.records.len() - 1, &change)
            .is_ok_and(|done| done.is_some_and(|done| done.read.has_succeeded()))
        {
            let mut is_gone = true;
            for read in markers.reads() {
                let shown = stock.send(driver, stock.records.len() - 1, read)?;
                is_gone &=
                    shown.is_none_or(|shown| !shown.records.contains(&(stock.records.len() - 1)));
            }
            if !is_gone && removes_a_part(&target.state, changer, &change) {
                continue;
            }
            // A record that has got another name or text is not known by its old words either.
            let removes =
                changer.purpose().verb == Verb::Remove || is_gone && !super::brings_text(&change);
            if removes { &mut markers.removals } else { &mut markers.changes }.push(change);
        }
    }
    Ok(())
}

/// Whether a removal says where in the record, as by a row or a range, and so may leave the rest.
fn removes_a_part(state: &State, tool: &Tool, call: &Call) -> bool {
    let is_place = |slot: &Slot| match &slot.planned {
        Value::String(text) => !state.has_reference(text) && slot.class.is_none(),
        other => other.is_number(),
    };
    let slots = Slot::all_in_call(&tool.definition, &call.arguments);
    tool.purpose().verb == Verb::Remove && slots.iter().any(|slot| !slot.is_enum && is_place(slot))
}

/// The smallest call of a tool that changes something, with `${unique.new}` for the text that it brings.
pub(in crate::learn) fn change_by(state: &State, tool: &Tool) -> Option<Call> {
    let mut call = smallest_call(tool).filter(|_| tool.purpose().changes_existing_data())?;
    let is_text = |slot: &Slot| slot.class == Some(Class::Text) && slot.planned.is_string();
    let is_new = |slot: &Slot| {
        is_markable(slot)
            || is_text(slot) && !slot.is_source() && !slot.is_enum
            || json::plain(&slot.planned).contains(UNIQUE_WORD)
    };
    let mut slots = Slot::all_in_call(&tool.definition, &call.arguments);
    if tool.purpose().verb == Verb::Change && !slots.iter().any(is_new) {
        let fullest = fullest_call(tool).unwrap_or_default();
        let text = Slot::all_in_call(&tool.definition, &fullest.arguments)
            .into_iter()
            .filter(is_markable)
            .max_by_key(is_text);
        call.arguments.extend(
            text.as_ref()
                .map(|slot| (slot.argument.clone(), fullest.arguments[&slot.argument].clone())),
        );
        slots.extend(text);
    }
    let brings_text = slots.iter().any(is_new);
    for slot in &slots {
        let planned = json::plain(&slot.planned);
        let value = match () {
            _ if brings_text
                && (is_text(slot) && slot.is_source() || slot.class == Some(Class::Query)) =>
            {
                OLD_WORD.to_owned()
            }
            _ if planned.contains(UNIQUE_WORD) => planned.replace(UNIQUE_WORD, NEW_WORD),
            _ if is_new(slot) && (is_text(slot) || steps_in(state, &planned).is_empty()) => {
                NEW_WORD.to_owned()
            }
            _ => continue,
        };
        call.arguments = json::with(&call.arguments, &slot.pointer, &value.into());
    }
    Some(call)
}

/// The tool's marked call, with each change that makes records differ and that the tool takes.
fn differing_calls(
    driver: &mut Driver,
    tool: &Tool,
    markers: &Markers,
    changes: &[Call],
) -> Vec<Call> {
    let (state, mut calls) = (Arc::clone(&driver.state), vec![markers.call.clone(); KINDS]);
    let mut all = fullest_call(tool).unwrap_or_default().arguments;
    all.retain(|_, value| !state.has_reference(&value.to_string()));
    all.extend(markers.call.arguments.clone());
    let mut fields = Vec::new();
    for (name, value) in sorted(&all) {
        for slot in Slot::all_in(&tool.definition, name, value) {
            let values = other_values(&slot, FIRST_EXTRA_MARKER + fields.len());
            fields.extend(values.map(|values| (slot, values)));
        }
    }
    fields.truncate(MOST_FIELDS);
    // The word by which another tool finds the record has to stay as it is.
    let mut others = markers.readers.iter().map(|reader| &reader.call).chain(changes);
    let has_key = others.any(|call| takes_as_key(driver, call));
    let is_key = |word: &str| word.is_empty() && has_key;
    let mut texts = places(&state, tool, &markers.call.arguments);
    texts.retain(|place| {
        place.is_free && !is_key(&place.word) && !place.slot.pointer.ends_with("/0")
    });
    texts.retain(|place| matches!(place.slot.class, Some(Class::Text | Class::Name)));
    fields.extend(texts.into_iter().map(|place| {
        let text = json!(format!("{} Apple {SHARED_WORD}", json::plain(&place.slot.planned)));
        (place.slot, [text.clone(), text.clone(), text])
    }));

    let mut try_fields = |fields: &[(Slot, [Value; KINDS])]| {
        let mut records = calls.clone();
        for (slot, values) in fields {
            for (call, value) in records.iter_mut().zip(values) {
                call.arguments.entry(&slot.argument).or_insert_with(|| all[&slot.argument].clone());
                call.arguments = json::with(&call.arguments, &slot.pointer, value);
            }
        }
        let trial = Markers { records, ..markers.clone() };
        let is_taken = are_made(driver, tool, &trial).unwrap_or(false);
        if is_taken {
            calls = trial.records;
        }
        is_taken
    };
    if !try_fields(&fields) {
        for field in fields.chunks(1) {
            try_fields(field);
        }
    }
    calls
}

/// Whether the calls are valid, and their records are there to be read.
fn are_made(driver: &mut Driver, tool: &Tool, markers: &Markers) -> Result<bool, Finding> {
    let mut stock = Stock::new(driver, markers, 0)?;
    for (nth, call) in markers.records.iter().enumerate() {
        if !tool.allows(&stock.base.clone().arguments(&driver.state, tool, &call.arguments)?) {
            return Ok(false);
        }
        stock.add(driver)?;
        let first = &markers.readers[0].call;
        if is_direct(&driver.state, first)
            && stock.send(driver, nth, first)?.is_none_or(|shown| !shown.records.contains(&nth))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn takes_as_key(driver: &Driver, read: &Call) -> bool {
    let Some(tool) = driver.target.suite.tool(&read.tool) else {
        return is_direct(&driver.state, read);
    };
    let slots = Slot::all_in_call(&tool.definition, &read.arguments);
    let is_old_word = |text: String| {
        text.contains("${unique") && !text.contains(NEW_WORD) && !text.contains(OLD_WORD)
    };
    slots
        .iter()
        .any(|slot| slot.class != Some(Class::Query) && is_old_word(json::plain(&slot.planned)))
}

/// A value for each kind of record, in an order that is not that of their making.
fn other_values(slot: &Slot, marker: usize) -> Option<[Value; KINDS]> {
    let member = |nth: usize| slot.members[nth % slot.members.len()].clone();
    let dated = |time: &str| {
        ["2031-05-09", "2031-08-21", "2031-02-14"].map(|day| json!(format!("{day}{time}")))
    };
    let is_date = |text: &str| {
        text.len() >= 10 && text.as_bytes()[4] == b'-' && text[..4].parse::<u16>().is_ok()
    };
    Some(match &slot.planned {
        _ if slot.members.len() > 1 => [member(1), member(2), member(0)],
        _ if slot.is_enum || slot.class == Some(Class::Id) || slot.is_source_or_target() => {
            return None;
        }
        Value::Bool(_) => [false, true, false].map(Value::from),
        Value::Number(_) => [3, 4, 2].map(Value::from),
        Value::String(text) if text.is_ascii() && is_date(text) => dated(&text[10..]),
        Value::String(text)
            if !text.contains("${")
                && slot.format.is_none()
                && matches!(slot.class, None | Some(Class::Name)) =>
        {
            [(); KINDS].map(|()| json!(format!("${{unique.{marker}}}")))
        }
        _ => return None,
    })
}

/// The ways in which a read might show all records: as a search for the word that they share, and with a high limit.
fn as_listings(tool: Option<&Tool>, read: Call) -> Vec<Call> {
    let Some(tool) = tool else { return vec![read] };
    let mut slots = Slot::all_in_call(&tool.definition, &read.arguments).into_iter();
    let query = slots
        .find(|slot| slot.class == Some(Class::Query) && slot.planned.is_string() && !slot.is_enum);
    let search = query.map(|query| {
        Call::new(&read.tool, json::with(&read.arguments, &query.pointer, &SHARED_WORD.into()))
    });
    let limit = option_slots(tool).into_iter().find(is_limit);
    let widened = |read: Call| {
        let wide: Vec<_> = limit
            .iter()
            .flat_map(|limit| [1000, 100, 50].map(|high| with_option(&read, limit, high)))
            .collect();
        wide.into_iter().chain([read])
    };
    search.into_iter().chain([read]).flat_map(widened).collect()
}
