//! Whether a place in a call can name something.

use serde_json::Value;

use super::removal::starts_with_removal;
use crate::meaning::names::{self, Class, Purpose};
use crate::meaning::slot::Slot;
use crate::meaning::{role, vocabulary};

const TIME_FORMATS: [&str; 4] = ["date", "date-time", "time", "duration"];
/// A later word of a description is seldom about the value itself.
const WORDS_READ: usize = 5;

/// What a string at a place is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Content, a date, or one of a few words: `body`, `due_date`, `status`.
    Plain,
    /// It belongs to what the tool adds, as the `title` of `create_task` does.
    New,
    /// It picks out existing data: `task_id`, `path`, `query`, `table`.
    Names,
    /// Nothing tells, so it may do that too.
    Unknown,
}

pub(super) struct Place {
    pub(super) role: Role,
    /// Whether a number here picks out existing data, as an id or an index does and a `limit` does not.
    pub(super) is_numbered: bool,
    pub(super) takes_numbers: bool,
    pub(super) is_enum: bool,
    pub(super) members: Vec<Value>,
    pub(super) format: Option<String>,
    is_choice: bool,
    /// Whether its name starts with a verb such as `delete`.
    is_removal_flag: bool,
}

impl Place {
    pub(super) fn of(slot: &Slot, purpose: &Purpose) -> Self {
        let role = role_of(slot, purpose);
        let says_so = |word: &String| {
            names::is_among(word, vocabulary::POSITIONS)
                || names::is_among(word, vocabulary::DESCRIBES_ID)
        };
        let is_named_as_record = slot.words.len() == 1
            && (names::overlap(&slot.words, &purpose.nouns)
                || slot.is_source_or_target()
                || slot.ends_in(vocabulary::CONTAINERS));
        let is_numbered = slot.class == Some(Class::Id)
            || slot.ends_in(vocabulary::NUMBERED)
            || slot.description_words.iter().take(WORDS_READ).any(says_so)
            || is_named_as_record && role != Role::Plain
            // A number of the wrong type may be read as text.
            || !slot.takes_numbers && (role == Role::Names || role == Role::New && slot.class.is_some());
        Self {
            role,
            is_numbered,
            takes_numbers: slot.takes_numbers,
            is_enum: slot.is_enum,
            members: slot.members.clone(),
            format: slot.format.clone(),
            is_choice: slot.ends_in(vocabulary::CHOICES),
            is_removal_flag: starts_with_removal(&slot.words),
        }
    }

    /// Whether this value asks the tool to remove things: `action: "purge"`, or `delete_source: true`.
    pub(super) fn is_removing(&self, value: &Value, is_member: bool) -> bool {
        match value {
            Value::Bool(flag) => *flag && self.is_removal_flag,
            Value::String(text) => {
                (is_member || self.is_choice) && starts_with_removal(&names::words(text))
            }
            _ => false,
        }
    }
}

fn role_of(slot: &Slot, purpose: &Purpose) -> Role {
    let is_time = slot.format.as_deref().is_some_and(|format| TIME_FORMATS.contains(&format));
    let is_content = slot.class == Some(Class::Text) && !slot.is_source();
    if is_time
        || is_content
        || slot.ends_in(vocabulary::CHOICES)
        || slot.ends_in(vocabulary::SETTINGS)
    {
        return Role::Plain;
    }
    let picks_out =
        slot.class.is_some() || slot.is_workspace() || slot.ends_in(vocabulary::CONTAINERS);
    let only_adds = names::has_any(&purpose.name, vocabulary::ADDING_VERBS)
        && !names::has_any(&purpose.name, vocabulary::CONJUNCTIONS);
    let is_new =
        if picks_out { role::is_new_name(slot, purpose) } else { !slot.is_source_or_target() };
    match (only_adds && is_new, picks_out) {
        (true, _) => Role::New,
        (false, true) => Role::Names,
        (false, false) => Role::Unknown,
    }
}
