//! The two values that need no knowledge of the server: the planner's, and a unique word.

use crate::learn::candidate::{Candidate, Origin};
use crate::learn::draft::Draft;
use crate::learn::names::{self, Class, Purpose, Verb};
use crate::learn::references::UNIQUE_WORD;
use crate::learn::role::{holds_new_data, is_new_name};
use crate::learn::slot::Slot;
use crate::learn::vocabulary;
use crate::learn::weights::{planned, unique_word};

pub(super) fn planned_value(slot: &Slot, purpose: &Purpose, draft: &Draft) -> Candidate {
    let is_file = |name: &String| {
        names::class(&names::words(name)) == Some(Class::Path)
            && !names::has_any(&names::words(name), vocabulary::WORKSPACES)
    };
    let score = if slot.is_id_name_or_path() && !holds_new_data(slot, purpose) {
        planned::REFERENCE
    } else if slot.has_format {
        planned::WITH_FORMAT
    } else if slot.class == Some(Class::Query) && draft.planned.keys().any(is_file) {
        planned::QUERY_IN_FILE
    } else if slot.class == Some(Class::Text) {
        planned::FREE_TEXT
    } else if slot.planned.is_string() {
        planned::OTHER_STRING
    } else {
        planned::NOT_A_STRING
    };
    Candidate::new(slot.planned.clone(), score, Origin::Planner)
}

pub(super) fn unique_word(slot: &Slot, purpose: &Purpose, may_keep_data: bool) -> Candidate {
    let score = if is_new_name(slot, purpose) {
        unique_word::NEW_NAME
    } else if slot.class == Some(Class::Path) {
        unique_word::UNLIKELY
    } else if holds_new_data(slot, purpose) {
        unique_word::OTHER_NEW_DATA
    } else if purpose.verb == Verb::Create {
        unique_word::IN_CREATING_TOOL
    } else if may_keep_data && purpose.verb != Verb::Read {
        if slot.is_id_name_or_path() {
            unique_word::LASTING_KEY
        } else {
            unique_word::LASTING_VALUE
        }
    } else {
        unique_word::UNLIKELY
    };
    Candidate::new(UNIQUE_WORD, score, Origin::UniqueWord)
}
