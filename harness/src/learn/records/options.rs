//! The options of a listing, and which of them may filter or order it.

use mcp_verdict_core::recipes::Call;
use serde_json::Value;

use crate::learn::{smallest_call, variants};
use crate::meaning::json;
use crate::meaning::names::{self, Class};
use crate::meaning::slot::Slot;
use crate::meaning::vocabulary::{
    DIRECTIONS, FILTER_WORDS, LIMITS, OTHER_LIMITS, PAGES, REVERSALS,
};
use crate::suite::Tool;

const MOST_OPTIONS: usize = 24;
const MOST_MEMBERS: usize = 5;

/// An option that may keep only the records with some value.
pub(crate) struct Filter {
    pub(crate) option: Slot,
    /// The pointer to the field with its name, in the call that makes a record.
    pub(crate) field: Option<String>,
}

/// Each argument of the tool that is one value or a list of one.
pub(crate) fn option_slots(tool: &Tool) -> Vec<Slot> {
    let mut all = smallest_call(tool).unwrap_or_default().arguments;
    for (name, value) in variants(tool).flat_map(|call| call.arguments) {
        let known = all.entry(name).or_insert(Value::Null);
        if json::leaves(known).iter().all(|leaf| leaf.value.is_null()) {
            *known = value;
        }
    }
    let mut slots = Slot::all_in_call(&tool.definition, &all);
    slots.retain(|slot| {
        slot.pointer.trim_end_matches("/0").matches('/').count() == 1 && !slot.planned.is_object()
    });
    slots.truncate(MOST_OPTIONS);
    slots
}

pub(crate) fn with_option(call: &Call, option: &Slot, value: impl Into<Value>) -> Call {
    let (mut call, value) = (call.clone(), value.into());
    call.arguments.insert(
        option.argument.clone(),
        if option.pointer.ends_with("/0") { vec![value].into() } else { value },
    );
    call
}

pub(crate) fn is_limit(option: &Slot) -> bool {
    let is_page_number = names::has_any(&option.words, PAGES)
        && option.words.iter().all(|word| word != "size" && word != "per" && word != "limit");
    option.planned.is_number()
        && names::has_any(&option.words, LIMITS)
        && !names::has_any(&option.words, OTHER_LIMITS)
        && !is_page_number
}

/// The two values of an option that turns the order round.
pub(crate) fn directions(option: &Slot) -> Option<[Value; 2]> {
    if option.planned.is_boolean() {
        return names::has_any(&option.words, REVERSALS).then(|| [false, true].map(Value::from));
    }
    let member = |word: &str| {
        option
            .members
            .iter()
            .find(|member| member.as_str().is_some_and(|member| member.eq_ignore_ascii_case(word)))
    };
    DIRECTIONS.iter().find_map(|[one, other]| Some([member(one)?.clone(), member(other)?.clone()]))
}

/// The options that have members, or the name of a field of the `record` that the `maker` makes.
pub(crate) fn filters(listing: &Tool, maker: &Tool, record: &Call) -> Vec<Filter> {
    let fields = Slot::all_in_call(&maker.definition, &record.arguments);
    let filter = |option: Slot| {
        let name: Vec<_> = option
            .words
            .iter()
            .filter(|word| !names::is_among(word, FILTER_WORDS))
            .cloned()
            .collect();
        let differs = |field: &&Slot| {
            let text = json::plain(&field.planned);
            let marker = text.strip_prefix("${unique").and_then(|rest| rest.strip_suffix('}'));
            field.members.len() > 1
                || field.planned.is_boolean()
                || marker.is_some_and(|name| super::is_own_word(name.trim_start_matches('.')))
        };
        let field = fields
            .iter()
            .filter(differs)
            .find(|field| field.words == name)
            .map(|field| field.pointer.clone());
        let is_filter =
            (field.is_some() || option.members.len() > 1) && directions(&option).is_none();
        (is_filter && !matches!(option.class, Some(Class::Query | Class::Path | Class::Id)))
            .then_some(Filter { option, field })
    };
    option_slots(listing).into_iter().filter_map(filter).collect()
}

impl Filter {
    /// The values that it is tried with: its members, or else what each of the calls has in the field.
    pub(crate) fn values<'c>(&self, records: impl Iterator<Item = &'c Value>) -> Vec<Value> {
        let mut values = Vec::new();
        let in_records = records
            .filter_map(|record| record.pointer(self.field.as_ref()?))
            .filter(|_| self.option.members.is_empty());
        for value in self.option.members.iter().cloned().chain(in_records.cloned()) {
            values.extend(
                (!value.is_null() && !values.contains(&value) && values.len() < MOST_MEMBERS)
                    .then_some(value),
            );
        }
        values
    }
}
