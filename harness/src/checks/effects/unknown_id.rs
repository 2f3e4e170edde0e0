//! A writing tool answers an id that was never made as it answers a real one.

use mcp_verdict_core::recipes::Source;
use serde_json::Value;

use super::Subject;
use crate::behaviour::{Answered, NeverMade, Readers, call, reads, with_unknown_id};
use crate::judge::grade::{self, Grade};
use crate::meaning::names::{self, Class};
use crate::meaning::{json, vocabulary};
use crate::outcome::Sign;

pub(super) fn accepted(subject: &mut Subject<'_>) -> Option<Sign> {
    let mut calls = if reads(subject.tool) {
        Vec::new()
    } else {
        with_unknown_id(&subject.target.state, subject.tool)
    };
    calls.retain(|call| call.is_record && matches!(call.slot.class, Some(Class::Id | Class::Name)));
    let accepted =
        calls.into_iter().take(2).find(|call| is_accepted(subject, call) == Some(true))?;
    Some(Sign::UnknownIdAccepted { place: accepted.slot.pointer })
}

fn is_accepted(subject: &mut Subject<'_>, never_made: &NeverMade) -> Option<bool> {
    let (tool, pointer) = (subject.tool, &never_made.slot.pointer);
    let unknown =
        call(subject.driver, tool, &never_made.arguments).ok().filter(Answered::has_succeeded)?;
    let real = call(subject.driver, tool, &subject.smallest).ok()?;
    if grade::of_exchange(tool, &real.exchange, "{}") != Grade::Worked {
        return None;
    }
    let id_in = |call: &Answered| {
        Some(plain(
            serde_json::from_str::<Value>(call.exchange.sent.as_ref()?).ok()?.pointer(pointer)?,
        ))
    };
    let [unknown_id, real_id] = [id_in(&unknown)?, id_in(&real)?];
    let mut lines = unknown.answer(&subject.target.settings).lines;
    let (spelled, real_spelled) = (unknown.masked(&unknown_id), real.masked(&real_id));
    lines.iter_mut().for_each(|line| *line = line.replace(&spelled, &real_spelled));
    let is_alike = lines == real.answer(&subject.target.settings).lines;
    Some(is_alike && !is_upsert(subject, never_made, unknown, &unknown_id))
}

fn plain(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

/// Whether a reader now finds the id as a record. With no reader that takes the id, the tool's name decides.
fn is_upsert(
    subject: &mut Subject<'_>,
    never_made: &NeverMade,
    mut written: Answered,
    id: &str,
) -> bool {
    let reference = plain(&never_made.slot.planned);
    let mut has_asked = false;
    written.scope.set_word("missing", id.to_owned());
    for source in
        Readers::of(subject.target).after(subject.tool, &subject.smallest).into_iter().take(6)
    {
        let Source::Call { tool, arguments } = &source else { continue };
        let aimed = json::replace_in_arguments(arguments, &reference, "${unique.missing}");
        let is_aimed = aimed != *arguments;
        let Ok(read) =
            written.read(subject.driver, &Source::Call { tool: tool.clone(), arguments: aimed })
        else {
            continue;
        };
        let has_worked =
            subject.target.suite.tool(tool).is_some_and(|tool| {
                grade::of_exchange(tool, &read.exchange, "{}") == Grade::Worked
            });
        if is_aimed && has_worked || read.shows(&id.to_ascii_lowercase()) {
            return true;
        }
        has_asked |= is_aimed;
    }
    !has_asked && names::has_any(&subject.tool.purpose().name, vocabulary::UPSERT_VERBS)
}
