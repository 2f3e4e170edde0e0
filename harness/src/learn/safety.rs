//! Which values a tool may be sent. These rules hold whatever a value scores.

use serde_json::Value;

use super::candidate::Candidate;
use super::context::Context;
use super::names::{self, Class, Purpose, Verb};
use super::references::SCRATCH_FOLDER;
use super::slot::Slot;
use super::{json, vocabulary};
use crate::reply::wordings::REACHES_OUT;
use crate::secrets::MASK;

pub(super) fn may_send(context: &Context<'_>, slot: &Slot, candidate: &Candidate) -> bool {
    let (info, value) = (context.info, &candidate.value);
    let is_outside = |value: &Value| {
        value.as_str().is_some_and(|text| info.tool.outside_values().contains(text))
    };
    if value.to_string().contains(MASK)
        || json::leaves(value).iter().any(|leaf| is_outside(leaf.value))
    {
        return false;
    }
    let is_whole_folder = value == SCRATCH_FOLDER || value == ".";
    !is_whole_folder || info.tool.is_read_only() || may_write_in_whole_folder(slot, &info.purpose)
}

/// Whether a value that the server chose may be sent back to it in this slot.
pub(super) fn may_take_from_server(context: &Context<'_>, slot: &Slot, value: &Value) -> bool {
    // The query of a tool that writes could be a statement such as `DROP TABLE`.
    let may_be_statement = slot.class == Some(Class::Query) && !context.info.tool.is_read_only();
    is_harmless(value)
        && !may_be_statement
        && !names::has_any(&slot.words, vocabulary::NEVER_FROM_THE_SERVER)
}

/// Whether a value names no host, address or path outside the scratch folder, and holds no reference.
pub(super) fn is_harmless(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(|text| !REACHES_OUT.is_in(text))
}

/// Whether an example for the slot could name something that the server really has.
pub(super) fn may_name_data(slot: &Slot) -> bool {
    slot.is_id_name_or_path() || names::has_any(&slot.description_words, vocabulary::DESCRIBES_ID)
}

/// `git_commit` may get the scratch folder as its `repo_path`, but `delete_project` may not get it as its
/// `project`: later calls need it.
fn may_write_in_whole_folder(slot: &Slot, purpose: &Purpose) -> bool {
    let removes =
        purpose.verb == Verb::Remove || names::has_any(&purpose.name, vocabulary::MOVE_VERBS);
    let is_object_of_tool = names::overlap(&slot.words, &purpose.nouns)
        || names::has_any(&purpose.nouns, vocabulary::FOLDER_WORDS) && slot.nouns.is_empty();
    slot.is_workspace() && !(removes && is_object_of_tool)
}
