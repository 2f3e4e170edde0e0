//! An argument that has no effect.

use std::collections::HashSet;

use mcp_verdict_core::json::{compact, sorted};
use mcp_verdict_core::recipes::Call;
use mcp_verdict_core::text::excerpt;
use serde_json::Value;

use super::{Experiment, gist_of, named, sound_unless, succeeded};
use crate::driver::{Scope, Target, Template};
use crate::exchange::Label;
use crate::judge::grade;
use crate::learn::{is_direct, make, reads, variants};
use crate::meaning::json::{self, Arguments};
use crate::meaning::names;
use crate::meaning::names::{Class, Verb};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{FORMAT_WORDS, INEXACT_SEARCH};
use crate::suite::Tool;
use crate::verdict::{Finding, Grade, NOTHING_TO_TEST, Verdict};

const MOST_FLAGS: usize = 8;
const MOST_DEFAULTS: usize = 16;

pub(super) fn has_effect_unless(is_suspect: bool, headline: String) -> Verdict {
    let advice = "Use the argument's value, or take the argument out of the schema.";
    sound_unless(is_suspect, "argument-without-effect", headline, advice)
}

/// The values of the smallest call and its variants that are in no list, each once.
fn plain_slots(tool: &Tool, smallest: &Call) -> Vec<Slot> {
    let mut slots: Vec<Slot> = Vec::new();
    for call in [smallest.clone()].into_iter().chain(variants(tool)) {
        for slot in Slot::all_in_call(&tool.definition, &call.arguments) {
            let is_new = slots.iter().all(|known| known.pointer != slot.pointer);
            slots.extend(
                (is_new && !slot.planned.is_object() && !slot.pointer.contains("/0"))
                    .then_some(slot),
            );
        }
    }
    slots
}

/// The objects on the way to the slot are added if the call lacks them.
fn with_value(call: &Call, slot: &Slot, value: impl Into<Value>) -> Call {
    let mut arguments = Value::from(call.arguments.clone());
    let steps =
        slot.pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"));
    *steps.fold(&mut arguments, |object, step| json::member(object, &step)) = value.into();
    Call::new(&call.tool, arguments.as_object().cloned().unwrap_or_default())
}

/// A search shows our record for a word that the record does not have.
pub(super) fn ignored_query(target: &Target, tool: &Tool, smallest: &Call) -> Option<Experiment> {
    let (state, smallest) = (&target.state, smallest.clone());
    let is_query =
        |slot: &Slot| slot.class == Some(Class::Query) && slot.planned.is_string() && !slot.is_enum;
    let is_exact = reads(tool) && !names::has_any(&tool.purpose().description, INEXACT_SEARCH);
    let slot = is_exact.then(|| plain_slots(tool, &smallest))?.into_iter().find(is_query)?;
    let mut all_markers = state.learned.tools.values().filter_map(|recipe| recipe.markers.as_ref());
    let writer = all_markers
        .find(|markers| markers.readers.iter().any(|reader| reader.call.tool == tool.name()));
    let writer = writer.map(|markers| markers.call.clone());
    // What the other arguments name, such as a file or a project, shows in an answer without hits too.
    let is_about_one_record = is_direct(state, &with_value(&smallest, &slot, ""));
    if is_about_one_record || writer.is_none() && !is_direct(state, &smallest) {
        return None;
    }
    Some(Box::new(move |driver, tool| {
        let scope = Scope::for_call(driver, &smallest)?;
        let with_words = match &writer {
            Some(writer) if scope.words().is_empty() => make(driver, writer)?.scope,
            _ => scope.clone(),
        };
        let search = driver.send(&with_value(&smallest, &slot, "${unique.absent}"), scope)?;
        let has_hits = grade::of_exchange(tool, &search) == Grade::Worked;
        let headline =
            format!("a record is found for a {} that it does not have", named(&slot.pointer));
        has_effect_unless(
            has_hits && with_words.unique_words().any(|word| search.shows_word(word)),
            headline,
        )
    }))
}

/// The tool only checks that a flag is there: `false` acts like `true`.
pub(super) fn ignored_flag_value(_: &Target, tool: &Tool, smallest: &Call) -> Option<Experiment> {
    let (mut flags, smallest) = (plain_slots(tool, smallest), smallest.clone());
    flags.retain(|slot| {
        slot.planned.is_boolean()
            && Value::from(smallest.arguments.clone()).pointer(&slot.pointer).is_none()
    });
    if flags.is_empty() || matches!(tool.purpose().verb, Verb::Create | Verb::Remove) {
        return None;
    }
    Some(Box::new(move |driver, _| {
        let scope = Scope::for_call(driver, &smallest)?;
        let mut answer = |call: &Call| {
            succeeded(driver.send(call, scope.clone())).map(|answered| gist_of(&answered))
        };
        let without = answer(&smallest)?;
        let is_ignored = |flag: &&Slot| {
            let on = answer(&with_value(&smallest, flag, true)).ok().filter(|on| *on != without);
            on.is_some()
                && answer(&with_value(&smallest, flag, false)).ok() == on
                && answer(&smallest).ok() == Some(without)
        };
        let ignored =
            flags.iter().take(MOST_FLAGS).find(is_ignored).map(|flag| named(&flag.pointer));
        let headline = |flag| {
            format!("{flag} = false gets the answer of true, and not that of leaving it out")
        };
        has_effect_unless(ignored.is_some(), headline(ignored.clone().unwrap_or_default()))
    }))
}

/// Every choice of format gets the same answer.
pub(super) fn ignored_format(_: &Target, tool: &Tool, smallest: &Call) -> Option<Experiment> {
    let is_format = |slot: &Slot| {
        slot.ends_in(FORMAT_WORDS)
            && slot.members.iter().filter(|member| member.is_string()).count() > 1
    };
    let (slot, smallest) = (
        reads(tool).then(|| plain_slots(tool, smallest))?.into_iter().find(is_format)?,
        smallest.clone(),
    );
    Some(Box::new(move |driver, tool| {
        let (scope, mut answers) = (Scope::for_call(driver, &smallest)?, HashSet::new());
        for member in slot.members.iter().filter_map(Value::as_str) {
            let answered = driver.send(&with_value(&smallest, &slot, member), scope.clone())?;
            // An empty list may be the same in every format.
            let has_data = grade::of_exchange(tool, &answered) == Grade::Worked;
            answers.insert(
                has_data.then(|| answered.response["result"].to_string()).ok_or(NOTHING_TO_TEST)?,
            );
        }
        has_effect_unless(
            answers.len() == 1,
            format!("every choice of {} gets the same answer", named(&slot.pointer)),
        )
    }))
}

/// A read-only tool answers repeatably, but differently with an argument's default spelled out.
pub(super) fn defaults(tool: &Tool) -> Vec<Experiment> {
    let smallest = tool.smallest().filter(|_| tool.is_read_only()).and_then(json::parse_object);
    let properties =
        tool.definition["inputSchema"]["properties"].as_object().zip(smallest.as_ref());
    let with_default = |(name, schema): (&String, &Value),
                        smallest: &Arguments|
     -> Option<Experiment> {
        let (mut call, name) = (smallest.clone(), excerpt(name, 100));
        let is_optional = call.insert(name.clone(), schema.get("default")?.clone()).is_none();
        let with = compact(&Some(call.into()).filter(|call| is_optional && tool.allows(call))?);
        Some(Box::new(move |driver, tool| {
            let mut answer = |arguments| {
                let answered =
                    succeeded(driver.attempt(tool, Template::Planned(arguments), &Label::Control))?;
                Ok::<_, Finding>(
                    ["content", "structuredContent"]
                        .map(|key| answered.response["result"][key].clone()),
                )
            };
            let (plain, spelled) = (answer(tool.smallest())?, answer(Some(&with))?);
            let differs = plain != spelled
                && answer(tool.smallest())? == plain
                && answer(Some(&with))? == spelled;
            sound_unless(
                differs,
                "default-not-applied",
                format!("the answer changes when `{name}` is sent with its own default"),
                "",
            )
        }))
    };
    let all = properties
        .into_iter()
        .flat_map(|(all, smallest)| sorted(all).into_iter().map(move |one| (one, smallest)));
    all.filter_map(|(property, smallest)| with_default(property, smallest))
        .take(MOST_DEFAULTS)
        .collect()
}
