//! Whether a slot holds new data, or refers to something that must exist.

use super::names::{self, Class, Purpose, Verb};
use super::slot::Slot;
use super::vocabulary;

/// The `title` of `create_task` holds new data. Its `project_id`, and the `title` of `get_task`, do not.
pub(crate) fn holds_new_data(slot: &Slot, purpose: &Purpose) -> bool {
    if names::has_any(&slot.words, vocabulary::NEW_DATA_WORDS) {
        return true;
    }
    let creates = purpose.verb == Verb::Create;
    match slot.class {
        Some(Class::Text) => {
            matches!(purpose.verb, Verb::Create | Verb::Change) && !slot.is_source()
        }
        Some(Class::Query) => false,
        Some(Class::Path) if !purpose.creates_file => false,
        Some(Class::Id) => {
            creates
                && slot.words.len() == 1
                && names::has_any(&slot.words, vocabulary::CALLER_CHOSEN_IDS)
        }
        Some(Class::Name | Class::Path) | None => {
            let is_about_new_thing =
                slot.nouns.is_empty() || names::overlap(&slot.nouns, &purpose.nouns);
            creates && is_about_new_thing && !slot.is_source_or_target()
        }
    }
}

/// Whether the slot names what the call creates. Such a name can often be used only once.
pub(crate) fn is_new_name(slot: &Slot, purpose: &Purpose) -> bool {
    slot.class == Some(Class::Name) && holds_new_data(slot, purpose)
}

/// Whether the slot is likely to need an id or a name from another tool.
pub(crate) fn needs_other_tool(slot: &Slot, purpose: &Purpose) -> bool {
    !slot.is_enum
        && matches!(slot.class, Some(Class::Id | Class::Name))
        && !holds_new_data(slot, purpose)
}
