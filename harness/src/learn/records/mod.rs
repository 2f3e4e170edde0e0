//! Several records of our own, on which options such as a limit or a filter matter.
//!
//! A record is known in any reply by its unique words, so nothing here depends on a reply's layout.

mod discover;
mod options;
mod script;

use std::ops::Deref;

use mcp_verdict_core::recipes::{Call, Markers, State};
use serde_json::Value;

pub(super) use self::discover::{change_by, discover};
pub(crate) use self::options::{Filter, directions, filters, is_limit, option_slots, with_option};
pub(super) use self::script::{of_change, of_listing, of_rewrite};
use super::{places, steps_in};
use crate::driver::{Answered, Driver, Output, STEP, Scope};
use crate::meaning::json;
use crate::meaning::names::Class;
use crate::reply::Message;
use crate::suite::Tool;
use crate::unique::{unique_word, unique_words_in};
use crate::verdict::{Cause, Finding, NOTHING_TO_TEST, Repeat};

/// The `NAME` of the `${unique.NAME}` that all records share, for a search to find them by.
pub(crate) const SHARED: &str = "all";
/// That of the word which a change brings.
pub(crate) const NEW: &str = "new";
const LARGEST_REPLY: usize = 1 << 20;
const HUGE_LISTING: Cause = Cause::skip(NOTHING_TO_TEST.name, "a listing is larger than 1 MiB", "");

/// The call that has made it.
#[derive(Clone)]
pub(crate) struct Record(pub(crate) Answered);

/// Records in the order of their making. They share their steps, such as the project that they are in.
pub(crate) struct Stock<'m> {
    pub(crate) markers: &'m Markers,
    pub(crate) base: Scope,
    pub(crate) records: Vec<Record>,
}

/// A read, and the places in the stock of the records that it shows, in its order.
#[derive(Clone)]
pub(crate) struct Shown {
    pub(crate) read: Answered,
    pub(crate) records: Vec<usize>,
}

impl Deref for Record {
    type Target = Answered;

    fn deref(&self) -> &Answered {
        &self.0
    }
}

/// `${unique}` and `${unique.1}` are new for each record. Any other word is a step's, or is shared.
pub(crate) fn is_own_word(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

impl Record {
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        // A name that a test has chosen may share its word with another.
        let own = self
            .scope
            .words()
            .iter()
            .filter(|(name, text)| is_own_word(name) && unique_words_in(text).eq([&***text]));
        own.map(|(_, word)| &**word)
    }

    pub(crate) fn is_in(&self, read: &Answered) -> bool {
        !order_in(std::slice::from_ref(self), read).is_empty()
    }

    fn is_in_text(&self, text: &str) -> bool {
        self.words().any(|word| text.contains(word))
    }
}

/// The places of the records that a read shows, in its order. A word that it only repeats from its request does not count.
pub(crate) fn order_in(records: &[Record], read: &Answered) -> Vec<usize> {
    let (text, sent) = (
        read.response.to_string().to_ascii_lowercase(),
        read.sent.arguments.as_deref().unwrap_or_default(),
    );
    let start = |record: &Record| {
        record.words().filter(|word| !sent.contains(word)).filter_map(|word| text.find(word)).min()
    };
    let shown = records.iter().enumerate().filter(|_| read.has_succeeded());
    let mut starts: Vec<_> =
        shown.filter_map(|(nth, record)| Some((start(record)?, nth))).collect();
    starts.sort_unstable();
    starts.into_iter().map(|(_, nth)| nth).collect()
}

impl<'m> Stock<'m> {
    pub(crate) fn new(
        driver: &mut Driver,
        markers: &'m Markers,
        count: usize,
    ) -> Result<Self, Finding> {
        let mut base = Scope::for_call(driver, &markers.call)?;
        base.set_word(SHARED, unique_word());
        let mut stock = Self { markers, base, records: Vec::new() };
        (0..count).try_for_each(|_| stock.add(driver))?;
        Ok(stock)
    }

    /// The call that makes the record with this place.
    pub(crate) fn call(&self, nth: usize) -> &'m Call {
        &self.markers.records[nth % self.markers.records.len()]
    }

    pub(crate) fn add(&mut self, driver: &mut Driver) -> Result<(), Finding> {
        let made = driver.send(self.call(self.records.len()), self.base.clone())?;
        if !made.has_succeeded() {
            return Err(made.shows(super::NOT_SHOWN).repeated(Repeat::IfLeftovers));
        }
        self.records.push(Record(made));
        Ok(())
    }

    /// Makes a call about the record with this place. `None` if its schema does not allow it, or the record has no id for it.
    pub(crate) fn send(
        &self,
        driver: &mut Driver,
        nth: usize,
        call: &Call,
    ) -> Result<Option<Shown>, Finding> {
        let (record, tool) = (&self.records[nth], driver.target.suite.tool(&call.tool));
        let filled = |tool| {
            record.scope_for(&driver.state, call).arguments(&driver.state, tool, &call.arguments)
        };
        if tool.is_some_and(|tool| !filled(tool).is_ok_and(|arguments| tool.allows(&arguments))) {
            return Ok(None);
        }
        match record.read(driver, call) {
            Ok(read) if Message::whole(&read.response).text.len() > LARGEST_REPLY => {
                Err(HUGE_LISTING.into())
            }
            Ok(read) => Ok(Some(Shown { records: order_in(&self.records, &read), read })),
            Err(finding) if finding.is(&[STEP]) => Ok(None),
            Err(finding) => Err(finding),
        }
    }

    /// `None` unless it succeeds.
    pub(crate) fn list(
        &self,
        driver: &mut Driver,
        listing: &Call,
    ) -> Result<Option<Shown>, Finding> {
        Ok(self
            .send(driver, self.records.len() - 1, listing)?
            .filter(|shown| shown.read.has_succeeded()))
    }

    /// Gives the first records other states, as "done" and "archived". Gives how many have got one.
    pub(crate) fn vary_states(&self, driver: &mut Driver) -> Result<usize, Finding> {
        let changes = changes_of_state(self.markers);
        changes
            .iter()
            .enumerate()
            .try_for_each(|(nth, change)| self.send(driver, nth, change).map(drop))?;
        Ok(changes.len())
    }

    /// What a read says about one record: all of it, unless it shows others of the stock too.
    pub(crate) fn part_about(&self, nth: usize, shown: &Shown) -> String {
        let (own, text) = (&self.records[nth], Message::whole(&shown.read.response).text);
        let has_others = |text: &str| {
            self.records
                .iter()
                .enumerate()
                .any(|(other, record)| other != nth && record.is_in_text(text))
        };
        if !has_others(&text) {
            return text;
        }
        let mut documents = Output::of_result(&shown.read.response["result"], None).documents;
        documents.retain(|document| own.is_in_text(&document.to_string()));
        let (mut open, mut parts) = (Vec::from_iter(documents.first()), Vec::new());
        if open.is_empty() {
            parts.extend(text.lines().filter(|line| own.is_in_text(line)).map(str::to_owned));
        }
        while let Some(value) = open.pop() {
            match (value, value.to_string()) {
                (_, text) if !own.is_in_text(&text) => {}
                (_, text) if !has_others(&text) => parts.push(text),
                (Value::Array(items), _) => open.extend(items),
                (Value::Object(members), _) => open.extend(members.values()),
                (other, _) => parts.extend(
                    other
                        .as_str()
                        .unwrap_or_default()
                        .lines()
                        .filter(|line| own.is_in_text(line))
                        .map(str::to_owned),
                ),
            }
        }
        parts.join("\n")
    }
}

/// The first changes that bring no text of their own.
fn changes_of_state(markers: &Markers) -> Vec<&Call> {
    markers.changes.iter().filter(|change| !brings_text(change)).take(2).collect()
}

pub(crate) fn brings_text(change: &Call) -> bool {
    change.texts().iter().any(|text| text.contains("${unique.new"))
}

/// The tool's marked call with `${unique.new}` in a text that the first reader shows. It names the same record.
pub(crate) fn rewrite(state: &State, tool: &Tool, markers: &Markers) -> Option<Call> {
    let (reader, mut texts) =
        (markers.readers.first()?, places(state, tool, &markers.call.arguments));
    let is_only_text = texts.len() == 1
        && markers.call.texts().iter().any(|text| !steps_in(state, text).is_empty());
    texts.retain(|place| {
        place.is_free
            && reader.shows.contains(&place.slot.pointer)
            && (is_only_text || !place.word.is_empty())
    });
    let text = texts.into_iter().max_by_key(|place| place.slot.class == Some(Class::Text))?;
    Some(Call::new(
        tool.name(),
        json::with(&markers.call.arguments, &text.slot.pointer, &"${unique.new}".into()),
    ))
}

/// One of the lists of calls that `learn` has saved about a tool's records.
pub(crate) type Calls = fn(&Markers) -> &[Call];
pub(crate) const LISTINGS: Calls = |markers| &markers.listings;
pub(crate) const CHANGES: Calls = |markers| &markers.changes;
pub(crate) const REMOVALS: Calls = |markers| &markers.removals;

/// The tool's call among such lists, with the records that it is about. Of several sorts, it is the one that most tools work on.
pub(crate) fn use_of<'s>(
    state: &'s State,
    tool: &Tool,
    calls: Calls,
) -> Option<(&'s Markers, &'s Call)> {
    let all = state
        .learned
        .tools
        .values()
        .filter_map(|recipe| recipe.markers.as_ref())
        .filter(|markers| !markers.records.is_empty());
    let uses = all.filter_map(|markers| {
        Some((markers, calls(markers).iter().find(|call| call.tool == tool.name())?))
    });
    uses.min_by_key(|(markers, _)| {
        std::cmp::Reverse((
            markers.changes.len() + markers.removals.len(),
            markers.records[0].arguments.len(),
        ))
    })
}
