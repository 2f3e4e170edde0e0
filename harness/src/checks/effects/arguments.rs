//! An argument that has no effect.

use std::sync::Arc;

use mcp_verdict_core::json::{pointer, sorted};
use mcp_verdict_core::recipes::{Recipe, Source};
use serde_json::Value;

use super::Subject;
use crate::behaviour::{Answered, call, call_in, is_direct, places, reads, steps_for, variants};
use crate::judge::grade::{self, Grade};
use crate::meaning::json::Arguments;
use crate::meaning::names::{self, Class, Verb};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{FORMAT_WORDS, INEXACT_SEARCH, UNSHOWN_ARGUMENTS};
use crate::outcome::Sign;

const MOST_FLAGS: usize = 8;

impl Subject<'_> {
    /// The top-level arguments of the smallest call and its variants that have a single value, each once.
    fn plain_slots(&self) -> Vec<Slot> {
        let mut all = self.smallest.clone();
        for (name, value) in variants(self.tool).flatten() {
            all.entry(name).or_insert(value);
        }
        let plain =
            sorted(&all).into_iter().filter(|(_, value)| !value.is_object() && !value.is_array());
        plain.flat_map(|(name, value)| Slot::all_in(&self.tool.definition, name, value)).collect()
    }

    fn smallest_with(&self, slot: &Slot, value: impl Into<Value>) -> Arguments {
        let mut arguments = self.smallest.clone();
        arguments.insert(slot.argument.clone(), value.into());
        arguments
    }
}

/// A search shows our record for a word that the record does not have.
pub(super) fn ignored_query(subject: &mut Subject<'_>) -> Option<Sign> {
    let (tool, state) = (subject.tool, Arc::clone(&subject.target.state));
    if !reads(tool) || names::has_any(&tool.purpose().description, INEXACT_SEARCH) {
        return None;
    }
    let slot = subject.plain_slots().into_iter().find(|slot| {
        slot.class == Some(Class::Query) && slot.planned.is_string() && !slot.is_enum
    })?;
    let arguments = subject.smallest_with(&slot, "${unique.absent}");
    let scope = steps_for(subject.driver, tool, &subject.smallest).ok()?;
    let mut words: Vec<_> = scope.unique_words().map(str::to_owned).collect();
    if words.is_empty() {
        let is_shown_here = |name: &&String| {
            state.markers(name).is_some_and(|markers| {
                markers.readers.iter().any(|reader| reader.source.name() == tool.name())
            })
        };
        let writer = subject
            .target
            .suite
            .tool(state.learned.tools.keys().find(is_shown_here)?)
            .filter(|writer| subject.target.may_call(writer))?;
        let written =
            call(subject.driver, writer, &state.markers(writer.name())?.arguments).ok()?;
        words = written.scope.unique_words().map(str::to_owned).collect();
    }
    // What the other arguments name, such as a file or a project, shows in an answer without hits too.
    let search = call_in(subject.driver, tool, &arguments, scope).ok()?;
    let has_hits = grade::of_exchange(tool, &search.exchange, "{}") == Grade::Worked;
    let is_about_one_record =
        is_direct(&state, &Recipe::texts_of(&subject.smallest_with(&slot, "")));
    (has_hits && !is_about_one_record && words.iter().any(|word| search.shows(word)))
        .then_some(Sign::QueryIgnored { place: slot.pointer })
}

/// `true` and `false` agree, and differ from leaving the flag out.
pub(super) fn ignored_flag_value(subject: &mut Subject<'_>) -> Option<Sign> {
    let mut flags = subject.plain_slots();
    flags
        .retain(|slot| slot.planned.is_boolean() && !subject.smallest.contains_key(&slot.argument));
    if flags.is_empty() || matches!(subject.tool.purpose().verb, Verb::Create | Verb::Remove) {
        return None;
    }
    let (smallest, scope) = (
        subject.smallest.clone(),
        steps_for(subject.driver, subject.tool, &subject.smallest).ok()?,
    );
    let without = subject.answer(&smallest, &scope)?;
    let is_ignored = |flag: &Slot| {
        let [on, off] = [true, false].map(|value| subject.smallest_with(flag, value));
        let Some(on) = subject.answer(&on, &scope).filter(|on| without.difference(on).is_some())
        else {
            return false;
        };
        subject.answer(&off, &scope) == Some(on)
            && subject.answer(&smallest, &scope).as_ref() == Some(&without)
    };
    Some(Sign::FlagValueIgnored {
        place: flags.into_iter().take(MOST_FLAGS).find(is_ignored)?.pointer,
    })
}

/// Every choice of format gets the same answer.
pub(super) fn ignored_format(subject: &mut Subject<'_>) -> Option<Sign> {
    let is_format = |slot: &Slot| {
        slot.ends_in(FORMAT_WORDS)
            && slot.members.iter().filter(|member| member.is_string()).count() > 1
    };
    let slot = subject.plain_slots().into_iter().find(is_format).filter(|_| reads(subject.tool))?;
    let scope = steps_for(subject.driver, subject.tool, &subject.smallest).ok()?;
    let mut answers = slot.members.iter().filter_map(Value::as_str).map(|member| {
        let arguments = subject.smallest_with(&slot, member);
        let answered = call_in(subject.driver, subject.tool, &arguments, scope.clone()).ok();
        // An empty list may be the same in every format.
        answered
            .filter(|answered| {
                grade::of_exchange(subject.tool, &answered.exchange, "{}") == Grade::Worked
            })
            .map(|answered| answered.response()["result"].clone())
    });
    let first = answers.next()??;
    answers
        .all(|other| other.as_ref() == Some(&first))
        .then_some(Sign::FormatIgnored { place: pointer("", &slot.argument) })
}

/// A reader shows a record's other markers, and no reader shows this one.
pub(super) fn never_shown(subject: &mut Subject<'_>) -> Option<Sign> {
    let (tool, state) = (subject.tool, Arc::clone(&subject.target.state));
    let markers = state.markers(tool.name()).filter(|_| !reads(tool))?;
    // Only the read of one record can be expected to show all of it.
    let is_whole_record = |source: &&Source| {
        is_direct(&state, &source.texts())
            && !source.texts().iter().any(|text| text.contains("${unique}"))
    };
    let reader = markers.readers.iter().map(|reader| &reader.source).find(is_whole_record)?;
    let mut unshown = places(&state, tool, &markers.arguments);
    unshown.retain(|place| {
        place.is_free
            && !place.word.is_empty()
            && !names::has_any(&place.slot.words, UNSHOWN_ARGUMENTS)
            && markers.readers.iter().all(|reader| !reader.shows.contains(&place.slot.pointer))
    });
    let place = unshown.into_iter().next()?;
    let written = subject.write_markers()?;
    let read = written.read(subject.driver, reader).ok().filter(Answered::has_succeeded)?;
    let is_lost = read.count(written.scope.word(&place.word)?) == 0
        && written.scope.unique_words().any(|word| read.shows(word));
    is_lost
        .then(|| Sign::NeverShown { place: place.slot.pointer, reader: reader.name().to_owned() })
}
