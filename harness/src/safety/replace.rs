//! Putting made-up values into a call without changing what it tests.

use std::collections::BTreeMap;

use mcp_verdict_core::validator::Fit;
use mcp_verdict_fuzzer::{Case, Kind, Verdict};
use serde_json::Value;

use super::{Concern, Request, Withheld, made_up, without_indices};
use crate::meaning::json;

/// A case at one of these keywords is about the very value that it sends.
const ABOUT_THE_VALUE: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
];
/// How many values of one call are tried singly. Each try checks the whole call.
const MOST_TRIED_SINGLY: usize = 200;

/// What a call tests.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(crate) case: &'s Case,
    /// The call that the case was made from.
    pub(crate) valid_call: &'s Value,
}

/// A call with made-up values in it.
pub(crate) struct Replacement {
    pub(crate) call: Value,
    /// Each new text, with the one whose place it took.
    pub(crate) texts: Vec<(String, String)>,
    pub(crate) lost: Option<Replaced>,
}

/// A replaced value that may have meant something to the server, such as a default.
#[derive(Clone)]
pub(crate) struct Replaced {
    pub(crate) withheld: Withheld,
    pub(crate) is_changed_by_case: bool,
}

/// Equal values at one place, which have to stay equal for a case about `uniqueItems`.
struct Group<'c> {
    concerns: Vec<&'c Concern>,
    is_changed_by_case: bool,
    candidates: Vec<Value>,
}

/// The call so far, and the valid call that a case was made from with the same changes.
#[derive(Clone)]
struct Calls {
    own: Value,
    valid: Option<Value>,
}

pub(super) fn all(request: &Request<'_>, concerns: &[Concern]) -> Result<Replacement, Withheld> {
    let groups = groups(request, concerns);
    let planned = Calls {
        own: request.call.clone(),
        valid: request.subject.map(|subject| subject.valid_call.clone()),
    };
    let wanted = verdicts(request, &planned);
    let keeps_verdict = |calls: &Calls| verdicts(request, calls) == wanted;

    // The first candidates nearly always do, and then one check is enough.
    let mut chosen: Vec<_> = groups.iter().map(|group| group.candidates.first()).collect();
    let mut calls = planned.clone();
    groups.iter().zip(&chosen).for_each(|(group, value)| group.put(*value, &mut calls));
    if !keeps_verdict(&calls) {
        calls = planned;
        for (nth, (group, chosen)) in groups.iter().zip(&mut chosen).enumerate() {
            let fits = |value: &&Value| {
                let mut tried = calls.clone();
                group.put(Some(value), &mut tried);
                keeps_verdict(&tried)
            };
            *chosen =
                if nth < MOST_TRIED_SINGLY { group.candidates.iter().find(fits) } else { None };
            group.put(*chosen, &mut calls);
        }
    }

    let mut replacement = Replacement { call: calls.own, texts: Vec::new(), lost: None };
    for (group, chosen) in groups.iter().zip(chosen) {
        let Concern { withheld, is_made_up, is_tolerable, .. } = group.concerns[0];
        let Some(chosen) = chosen else {
            if *is_tolerable { continue } else { return Err(withheld.clone()) }
        };
        replacement.texts.push((plain_text(chosen), plain_text(&withheld.value)));
        // A value that breaks the schema means nothing to the server, so any other such value serves as well.
        let is_invalid = group.is_changed_by_case
            && request.subject.is_some_and(|subject| subject.case.expected == Verdict::Reject);
        if !is_made_up && !is_invalid && (group.is_changed_by_case || replacement.lost.is_none()) {
            replacement.lost = Some(Replaced {
                withheld: withheld.clone(),
                is_changed_by_case: group.is_changed_by_case,
            });
        }
    }
    Ok(replacement)
}

fn groups<'c>(request: &Request<'_>, concerns: &'c [Concern]) -> Vec<Group<'c>> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for concern in concerns {
        let Withheld { pointer, value, .. } = &concern.withheld;
        alike.entry((without_indices(pointer), value.to_string())).or_default().push(concern);
    }
    let group = |concerns: Vec<&'c Concern>| {
        let Concern { withheld, place, .. } = concerns[0];
        let changing_case = request.subject.filter(|subject| {
            subject.valid_call.pointer(&withheld.pointer) != Some(&withheld.value)
        });
        let is_exact = changing_case.is_some_and(|subject| is_about_its_value(subject.case));
        let candidates = made_up::candidates(withheld, place, is_exact, request.scratch);
        Group { concerns, is_changed_by_case: changing_case.is_some(), candidates }
    };
    alike.into_values().map(group).collect()
}

impl Group<'_> {
    fn put(&self, value: Option<&Value>, calls: &mut Calls) {
        let Some(value) = value else { return };
        for concern in &self.concerns {
            json::set(&mut calls.own, &concern.withheld.pointer, value);
            if let (Some(valid), false) = (&mut calls.valid, self.is_changed_by_case) {
                json::set(valid, &concern.withheld.pointer, value);
            }
        }
    }
}

fn is_about_its_value(case: &Case) -> bool {
    let keyword = case.schema_path.rsplit('/').next().unwrap_or_default();
    match case.kind {
        Kind::IntegerWidth | Kind::UndeclaredLimit => true,
        Kind::ValidMember => keyword == "enum" || case.name.ends_with("@true"),
        _ => ABOUT_THE_VALUE.contains(&keyword),
    }
}

/// What the schema says of both calls. A value that broke a rule of its own would get a case refused for the
/// wrong reason, and shows in the valid call.
fn verdicts(request: &Request<'_>, calls: &Calls) -> [Option<Fit>; 2] {
    [Some(&calls.own), calls.valid.as_ref()].map(|call| match (request.check)(call?)? {
        // The text has the field, the rule, and then the value.
        Fit::Breaks(text) => Some(Fit::Breaks(
            text.split(' ').filter(|word| word.starts_with("#/")).take(2).collect(),
        )),
        fit => Some(fit),
    })
}

fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
