//! Keeps calls away from data that the run did not make.
//!
//! A value is judged by where it came from, and by the place that it goes to. What the user wrote is sent as
//! it is, and so is what our own steps made. Any other value that could name something is replaced by a
//! made-up one with the same verdict. If there is none, the call is withheld.

mod made_up;
mod origin;
mod place;
pub(crate) mod removal;
mod replace;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use mcp_verdict_core::validator::Fit;
use serde_json::Value;

pub(crate) use self::made_up::ONE_UNIT;
use self::origin::Origin;
pub(crate) use self::origin::Sources;
use self::place::{Place, Role};
pub(crate) use self::replace::{Replaced, Replacement, Subject};
use crate::meaning::json::{self, Leaf};
use crate::meaning::names::Purpose;
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary;
use crate::reply::wordings::HOST_OR_OUTSIDE_PATH;
use crate::sync::lock;

/// Why a value may not be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Risk {
    /// It is a choice such as `purge`.
    Removes,
    /// It is a host or an outside path from the schema.
    ReachesOut,
    MayNameData,
}

/// A value that was kept from the server.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Withheld {
    pub(crate) pointer: String,
    pub(crate) value: Value,
    pub(crate) risk: Risk,
}

/// What the settings allow one tool.
#[derive(Clone, Copy)]
pub(crate) struct Permissions {
    pub(crate) may_remove: bool,
    /// Whether it may be sent names of existing data: it only reads, or all data is scratch.
    pub(crate) may_name_data: bool,
}

/// Screens the calls to one tool.
pub(crate) struct Guard {
    definition: Value,
    pub(crate) purpose: Purpose,
    /// The strings and numbers in the schema's defaults and examples, as JSON text.
    samples: HashSet<String>,
    /// The same for its enums and constants.
    members: HashSet<String>,
    has_outside_values: bool,
    /// By pointer, less its indices.
    places: Mutex<HashMap<String, Arc<Place>>>,
}

/// A call on its way to the server.
pub(crate) struct Request<'r> {
    pub(crate) call: &'r Value,
    pub(crate) sources: Sources<'r>,
    pub(crate) permissions: Permissions,
    /// What the call tests, if it is a case.
    pub(crate) subject: Option<Subject<'r>>,
    /// The path of the scratch folder.
    pub(crate) scratch: Option<&'r str>,
    /// Checks a call against the tool's schema.
    pub(crate) check: &'r dyn Fn(&Value) -> Option<Fit>,
}

/// A value that has to be replaced, or had better be.
struct Concern {
    withheld: Withheld,
    place: Arc<Place>,
    /// Whether the planner made it up, so that a unique word serves as well.
    is_made_up: bool,
    /// Whether it may be sent after all if nothing can take its place.
    is_tolerable: bool,
}

impl Guard {
    pub(crate) fn new(definition: &Value) -> Self {
        let (mut samples, mut members) = (Vec::new(), Vec::new());
        collect(&definition["inputSchema"], &["default", "examples"], &mut samples);
        collect(&definition["inputSchema"], &["enum", "const"], &mut members);
        let texts = |values: &[&Value]| values.iter().map(ToString::to_string).collect();
        Self {
            definition: definition.clone(),
            purpose: Purpose::of(definition),
            has_outside_values: samples.iter().chain(&members).any(|value| is_outside(value)),
            samples: texts(&samples),
            members: texts(&members),
            places: Mutex::default(),
        }
    }

    /// Whether [`Self::screen`] could object to any call.
    pub(crate) fn has_work(&self, permissions: Permissions) -> bool {
        self.has_outside_values || !permissions.may_remove || !permissions.may_name_data
    }

    /// Gives `None` if the call can be sent as it is.
    pub(crate) fn screen(&self, request: &Request<'_>) -> Result<Option<Replacement>, Withheld> {
        // `arguments` that is no object has no places.
        if !request.call.is_object() {
            return Ok(None);
        }
        let leaves = json::leaves(request.call).into_iter();
        let concerns: Vec<_> = leaves.filter_map(|leaf| self.concern(request, leaf)).collect();
        if concerns.is_empty() { Ok(None) } else { replace::all(request, &concerns).map(Some) }
    }

    /// Whether a value that is written out in a learned recipe would be sent as it is.
    pub(crate) fn allows_literal(
        &self,
        slot: &Slot,
        value: &Value,
        permissions: Permissions,
    ) -> bool {
        let place = Place::of(slot, &self.purpose);
        json::leaves(value)
            .iter()
            .all(|leaf| self.risk_of_literal(&place, leaf.value, permissions).is_none())
    }

    fn concern(&self, request: &Request<'_>, leaf: Leaf<'_>) -> Option<Concern> {
        let (value, permissions) = (leaf.value, request.permissions);
        let origin = request.sources.origin_of(&leaf);
        if origin == Origin::Trusted || value.is_null() || value.is_object() {
            return None;
        }
        let place = self.place_of(&leaf);
        // A pattern's violation is spelled like the valid value, which may be an example.
        let in_valid_call =
            request.subject.and_then(|subject| subject.valid_call.pointer(&leaf.pointer));
        let is_like_example =
            is_outside(value) && in_valid_call.is_some_and(|valid| self.is_sample(valid));
        let risk = match origin {
            _ if is_like_example => Risk::ReachesOut,
            Origin::ExistingData if permissions.may_name_data => return None,
            Origin::ExistingData => Risk::MayNameData,
            _ => self.risk_of_literal(&place, value, permissions)?,
        };
        let is_made_up = origin == Origin::Planner
            && risk == Risk::MayNameData
            && !self.is_sample(value)
            && !self.is_member(&place, value)
            && value.as_str().is_some_and(|text| text.parse::<f64>().is_err());
        let is_tolerable = is_made_up && place.role == Role::New;
        Some(Concern {
            withheld: Withheld { pointer: leaf.pointer, value: value.clone(), risk },
            place,
            is_made_up,
            is_tolerable,
        })
    }

    fn risk_of_literal(
        &self,
        place: &Place,
        value: &Value,
        permissions: Permissions,
    ) -> Option<Risk> {
        let is_member = self.is_member(place, value);
        if !permissions.may_remove && place.is_removing(value, is_member) {
            return Some(Risk::Removes);
        }
        // A member such as `/v1` or `image.io` is only a choice, unless the place is for such things.
        let is_address =
            !is_member || place.role == Role::Names || value.to_string().contains("://");
        if self.has_outside_values
            && is_address
            && (is_member || self.is_sample(value))
            && is_outside(value)
        {
            return Some(Risk::ReachesOut);
        }
        (!permissions.may_name_data && self.may_name_data(place, value, is_member))
            .then_some(Risk::MayNameData)
    }

    fn may_name_data(&self, place: &Place, value: &Value, is_member: bool) -> bool {
        let number = match value {
            Value::String(text) if place.takes_numbers => text.parse().ok(),
            other => other.as_f64(),
        };
        if let Some(number) = number {
            return place.is_numbered
                && (number.abs() < made_up::LARGE as f64 || self.is_sample(value));
        }
        let Some(text) = value.as_str() else { return false };
        match place.role {
            Role::Plain => false,
            role if is_member => role == Role::Names,
            _ if self.is_sample(value) => true,
            // Nobody's data has the planner's multi-byte text for a name.
            _ => !text.starts_with([made_up::WIDE_START, ONE_UNIT]) && !is_usual_value(text),
        }
    }

    fn is_sample(&self, value: &Value) -> bool {
        !self.samples.is_empty() && self.samples.contains(&value.to_string())
    }

    /// The place's own schema is not found behind every keyword, so any member of the tool may do.
    fn is_member(&self, place: &Place, value: &Value) -> bool {
        self.has_member(value) && (place.is_enum || !self.is_sample(value))
    }

    /// Whether any `enum` or `const` of the tool has the value.
    pub(crate) fn has_member(&self, value: &Value) -> bool {
        !self.members.is_empty() && self.members.contains(&value.to_string())
    }

    fn place_of(&self, leaf: &Leaf<'_>) -> Arc<Place> {
        let mut places = lock(&self.places);
        Arc::clone(places.entry(without_indices(&leaf.pointer)).or_insert_with(|| {
            Arc::new(Place::of(&Slot::new(&self.definition, "", leaf.clone()), &self.purpose))
        }))
    }
}

/// Gathers the scalars under these keywords, at any depth of a schema.
fn collect<'s>(schema: &'s Value, keywords: &[&str], found: &mut Vec<&'s Value>) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect(item, keywords, found)),
        Value::Object(members) => {
            for (key, member) in members {
                if keywords.contains(&key.as_str()) {
                    found.extend(json::leaves(member).into_iter().map(|leaf| leaf.value));
                } else {
                    collect(member, keywords, found);
                }
            }
        }
        _ => {}
    }
}

fn is_outside(value: &Value) -> bool {
    // Most values have none of these marks, and then the regex need not even be compiled.
    value.as_str().is_some_and(|text| {
        (text.contains(['/', '\\', '.', '~', ':']) || text == "localhost")
            && HOST_OR_OUTSIDE_PATH.is_in(text)
    })
}

/// Whether it is one of our own guesses, such as `UTC`.
fn is_usual_value(text: &str) -> bool {
    let text = text.replace(&vocabulary::YEAR_OF_BIRTH.to_string(), vocabulary::FUTURE_YEAR);
    text == vocabulary::PLAIN_SELECT
        || vocabulary::USUAL_VALUES.iter().any(|(.., values)| values.contains(&text.as_str()))
}

/// The items of an array are one place: `/tags/3` becomes `/tags/0`.
fn without_indices(pointer: &str) -> String {
    let steps =
        pointer.split('/').map(|step| if step.parse::<usize>().is_ok() { "0" } else { step });
    steps.collect::<Vec<_>>().join("/")
}
