//! The test `TOOL::values`: a date, a number or a list reads back as it was, and a query with punctuation or a list
//! with an item twice causes no crash.

use std::collections::BTreeSet;

use mcp_verdict_core::recipes::{Call, Markers};
use serde_json::{Value, json};

use super::{Test, proven_by};
use crate::driver::{Answered, Driver, Output, Scope, Target};
use crate::learn::records::{Record, Shown, Stock};
use crate::learn::{is_direct, make, path_name, reads, smallest_call};
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::{json, vocabulary};
use crate::reply::crashes::{BROKEN_QUERY, BROKEN_STATEMENT};
use crate::suite::Tool;
use crate::unique::unique_word;
use crate::verdict::{Finding, Proof, failure, warning};
use crate::words::{CRASH, shown};

/// What people type into a search. A full-text index reads each as syntax.
const QUERIES: [&str; 4] = ["blue-heron", "it's", "v1.2", "c++ now?"];
const DATE_LENGTH: usize = "2031-05-09".len();
const MOST_LISTS: usize = 3;

pub(super) fn plan(target: &Target, tool: &Tool) -> Option<Test> {
    let markers = target
        .state
        .markers(tool.name())
        .filter(|markers| {
            markers.records.first().is_some_and(|record| !fields(tool, record).is_empty())
        })
        .cloned();
    let smallest = smallest_call(tool)?;
    let slots = Slot::all_in_call(&tool.definition, &smallest.arguments);
    let is_sql = |slot: &Slot| {
        [
            &slot.description,
            &json::plain(&tool.definition["description"]),
            &json::plain(&slot.planned),
        ]
        .iter()
        .any(|text| {
            text.to_lowercase().contains(vocabulary::SQL_STEM)
                && !text.to_lowercase().contains("search")
                || text.starts_with("SELECT")
        })
    };
    let is_query = |slot: &&Slot| {
        reads(tool)
            && slot.class == Some(Class::Query)
            && slot.planned.is_string()
            && !slot.is_enum
            && !slot.ends_in("regex pattern")
            && !is_sql(slot)
    };
    let query = slots.iter().find(is_query).map(|slot| slot.pointer.clone());
    let lists =
        target.state.markers(tool.name()).map_or(smallest.clone(), |markers| markers.call.clone());
    if markers.is_none() && query.is_none() && (reads(tool) || with_item_twice(&lists).is_empty()) {
        return None;
    }
    Some(Box::new(move |driver, tool| {
        let mut parts = markers
            .as_ref()
            .map(|markers| read_back(driver, tool, markers))
            .transpose()?
            .unwrap_or_default();
        let queries = query.iter().flat_map(|query| {
            QUERIES.map(|text| {
                (
                    "punctuation",
                    Call::new(tool.name(), json::with(&smallest.arguments, query, &text.into())),
                )
            })
        });
        for (sort, call) in
            queries.chain(with_item_twice(&lists).into_iter().map(|call| ("twice", call)))
        {
            parts.extend(
                survives(driver, tool, &call, if sort == "twice" { &lists } else { &smallest })?
                    .then(|| sort.to_owned()),
            );
        }
        Proof::of_parts(parts)
    }))
}

fn with_item_twice(call: &Call) -> Vec<Call> {
    let whole = Value::from(call.arguments.clone());
    let lists: BTreeSet<_> = json::leaves(&whole)
        .iter()
        .flat_map(|leaf| {
            leaf.pointer
                .match_indices("/0")
                .map(|(end, _)| leaf.pointer[..end].to_owned())
                .collect::<Vec<_>>()
        })
        .collect();
    let twice = |list: &String| {
        let item = whole.pointer(list)?.get(0)?;
        Some(Call::new(&call.tool, json::with(&call.arguments, list, &json!([item, item]))))
    };
    lists.iter().filter_map(twice).take(MOST_LISTS).collect()
}

/// False if the schema does not allow the call. The driver sees to a runtime's crash.
fn survives(
    driver: &mut Driver,
    tool: &Tool,
    call: &Call,
    control: &Call,
) -> Result<bool, Finding> {
    let mut scope = Scope::for_call(driver, call)?;
    if !tool.allows(&scope.arguments(&driver.state, tool, &call.arguments)?) {
        return Ok(false);
    }
    let answered = driver.send(call, scope)?;
    let is_broken = answered.reply.error().is_some_and(|error| {
        BROKEN_STATEMENT.is_in(&error.text) || BROKEN_QUERY.is_in(&error.text)
    });
    if is_broken && make(driver, control)?.has_succeeded() {
        return Err(answered.shows(failure(
            "crashed",
            "a value breaks the database's statement",
            CRASH,
        )));
    }
    Ok(true)
}

/// The dates, the numbers and the lists of markers.
fn fields(tool: &Tool, record: &Call) -> Vec<Slot> {
    let mut slots = Slot::all_in_call(&tool.definition, &record.arguments);
    slots.retain(|slot| match &slot.planned {
        Value::String(text) => {
            text.starts_with("2031-") && text.len() == DATE_LENGTH
                || slot.pointer.ends_with("/0") && text.starts_with("${unique.")
        }
        other => other.is_number() && !slot.is_enum && slot.class.is_none(),
    });
    slots
}

/// The paths of the fields that have come back as they were written.
fn read_back(
    driver: &mut Driver,
    tool: &Tool,
    markers: &Markers,
) -> Result<BTreeSet<String>, Finding> {
    let (mut parts, reader) = (BTreeSet::new(), &markers.readers[0].call);
    for field in fields(tool, &markers.records[0]) {
        let (mut stock, items) = (Stock::new(driver, markers, 0)?, [(); 3].map(|()| unique_word()));
        let (pointer, value) =
            match field.pointer.strip_suffix("/0").filter(|_| field.planned.is_string()) {
                Some(list) => (list, json!(items)),
                None if field.planned.is_number() => (&*field.pointer, json!(3.25)),
                None => (&*field.pointer, field.planned.clone()),
            };
        let calls = [
            Call::new(tool.name(), json::with(&markers.records[0].arguments, pointer, &value)),
            markers.records[0].clone(),
        ];
        let is_valid = |call: &&Call| {
            stock
                .base
                .clone()
                .arguments(&driver.state, tool, &call.arguments)
                .is_ok_and(|call| tool.allows(&call))
        };
        let Some(call) = calls.iter().find(is_valid).cloned() else { continue };
        let made = driver.send(&call, stock.base.clone())?;
        stock.records.push(Record(made.clone()));
        let read = stock
            .send(driver, 0, reader)?
            .filter(|read| made.has_succeeded() && read.read.has_succeeded());
        // A listing has other records' dates too, and may show only a part of each.
        let Some(read) = read.filter(|read| {
            is_direct(&driver.state, reader)
                || !read.read.shows_other_records() && field.planned.is_number()
        }) else {
            continue;
        };
        let sent = made.arguments().pointer(pointer).cloned().unwrap_or_default();
        match came_back(&sent, &field, &read) {
            Some(Ok(())) => drop(parts.insert(path_name(&field.pointer))),
            Some(Err(changed)) => {
                return Err(value_changed(&field, &sent, &changed, [&made, &read.read]));
            }
            None => {}
        }
    }
    Ok(parts)
}

/// `None` if the read shows nothing like the value.
fn came_back(sent: &Value, field: &Slot, Shown { read, .. }: &Shown) -> Option<Result<(), String>> {
    let output = Output::of_result(&read.response["result"], None);
    match sent {
        Value::Array(items) => {
            let kept: Vec<_> =
                items.iter().filter(|item| read.shows_word(&json::plain(item))).collect();
            let is_cut = output.text.contains(['…', '+']) || output.text.contains("...");
            (!kept.is_empty() && !is_cut).then(|| {
                if kept.len() == items.len() { Ok(()) } else { Err(json!(kept).to_string()) }
            })
        }
        Value::String(date) => {
            let (month, text) =
                (&date[..date.len().min("2031-05-".len())], read.response.to_string());
            let near = text
                .match_indices(month)
                .find_map(|(start, _)| text.get(start..start + DATE_LENGTH))?;
            Some(if text.contains(date) { Ok(()) } else { Err(near.to_owned()) })
        }
        number => {
            let leaves = output.documents.iter().flat_map(json::leaves);
            let name = field.pointer.rsplit('/').next().unwrap_or_default();
            let leaves = leaves.filter(|leaf| is_same_name(leaf.name, name));
            let shown: Vec<_> = leaves.filter_map(|leaf| leaf.value.as_f64()).collect();
            shown.first().map(|first| {
                if shown.contains(&number.as_f64().unwrap_or_default()) {
                    Ok(())
                } else {
                    Err(first.to_string())
                }
            })
        }
    }
}

/// `maxRows` is `max_rows`, but `rows` is a count where `row` is a place.
fn is_same_name(one: &str, other: &str) -> bool {
    names::words(one) == names::words(other) && one.ends_with('s') == other.ends_with('s')
}

/// A number may be rounded or converted on purpose.
fn value_changed(field: &Slot, sent: &Value, changed: &str, calls: [&Answered; 2]) -> Finding {
    let headline = format!(
        "`{}` is written as {}, and reads back as {}",
        shown(&path_name(&field.pointer)),
        shown(&json::plain(sent)),
        shown(changed)
    );
    let advice = "Store the value as it is given, or say in the schema what can be stored.";
    match sent {
        Value::Number(_) => warning("number-changed", headline, advice),
        _ => proven_by(failure("value-changed", headline, advice).grouped_by(""), calls),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_count_is_not_compared_with_a_place() {
        assert!(super::is_same_name("maxRows", "max_rows"));
        assert!(!super::is_same_name("row", "rows"));
    }
}
