//! How well each source of values suits a slot. The scores only order the tries.
//!
//! For the `task_id` of `finish_task`, the `id` in the result of `create_task` scores about 110, the title
//! that it was given about 70, the planner's value 30 and a new word 15.

use super::draft::Score;
use super::files;
use super::names::{self, Class, Purpose, Verb, overlap};
use super::offer::{Offer, Source};
use super::slot::Slot;

/// A property with such a name takes one of a few words.
const CHOICES: &str =
    "type kind status state mode action operation format direction priority level order";

/// Whether the slot holds a part of what the call makes, rather than points at something.
fn is_its_own(slot: &Slot, purpose: &Purpose) -> bool {
    let is_about_itself = slot.things.is_empty() || overlap(&slot.things, &purpose.nouns);
    let is_role = names::means_old(&slot.words) || names::means_new(&slot.words);
    match slot.class {
        _ if names::has_any(&slot.words, "new") => true,
        Some(Class::Text) => {
            purpose.verb != Verb::Read
                && purpose.verb != Verb::Remove
                && !names::means_old(&slot.words)
        }
        Some(Class::Query) => false,
        Some(Class::Path) if !purpose.makes_file => false,
        Some(Class::Id) => purpose.verb == Verb::Create && slot.words == ["key"],
        _ => purpose.verb == Verb::Create && is_about_itself && !is_role,
    }
}

/// Whether the tool is likely to need another's work for this slot.
pub(super) fn is_reference(slot: &Slot, purpose: &Purpose) -> bool {
    !slot.is_listed
        && matches!(slot.class, Some(Class::Id | Class::Name))
        && !is_its_own(slot, purpose)
}

pub(super) fn of_made_up(slot: &Slot, purpose: &Purpose) -> Score {
    match slot.class {
        Some(Class::Id | Class::Name | Class::Path) if !is_its_own(slot, purpose) => 30,
        _ if slot.is_shaped => 88,
        Some(Class::Text) => 70,
        _ if slot.made_up.is_string() => 45,
        _ => 60,
    }
}

/// Whether an example in its description could be something that the server really has.
pub(super) fn may_name_data(slot: &Slot) -> bool {
    matches!(slot.class, Some(Class::Id | Class::Name | Class::Path))
        || names::has_any(&slot.about, "id uuid slug")
}

pub(super) fn of_example(slot: &Slot) -> Score {
    let is_choice = |word: &String| names::is_among(word, CHOICES);
    match slot.words.last().is_some_and(is_choice) {
        true => 95,
        false if may_name_data(slot) => 30,
        false => 60,
    }
}

pub(super) fn of_new_word(slot: &Slot, purpose: &Purpose) -> Score {
    match (slot.class, purpose.verb) {
        (Some(Class::Name), _) if is_its_own(slot, purpose) => 120,
        (Some(Class::Path), _) => 15,
        // A guess by its name, such as an address or a date, comes first.
        _ if is_its_own(slot, purpose) => 80,
        (_, Verb::Create) => 50,
        _ => 15,
    }
}

/// `None` if it is no path.
pub(super) fn of_path(slot: &Slot, purpose: &Purpose) -> Option<Score> {
    let is_role =
        slot.things.is_empty() && (names::means_old(&slot.words) || names::means_new(&slot.words));
    let is_about_files = |text: &[String]| names::has_any(text, "file directory folder path");
    match slot.class {
        Some(Class::Path) if is_its_own(slot, purpose) => Some(120),
        Some(Class::Path) => Some(100),
        None if is_role && is_about_files(&purpose.name) => Some(100),
        None if files::is_place(slot) => Some(55),
        Some(Class::Name) if files::is_place(slot) => Some(42),
        None if is_about_files(&slot.about) => Some(55),
        _ => None,
    }
}

pub(super) fn of_offer(slot: &Slot, purpose: &Purpose, offer: &Offer, supplier: &Purpose) -> Score {
    let has_same_name = offer.words == slot.words;
    let score = by_class(slot, offer)
        + by_things(slot, purpose, offer, supplier)
        + if has_same_name { 20 } else { 0 };
    let score = match (offer.source, supplier.verb) {
        (Source::Proven, _) if !has_same_name => 0,
        (Source::Proven, _) if !slot.things.is_empty() && slot.class != Some(Class::Query) => 118,
        (Source::Proven, _) if overlap(&purpose.nouns, &supplier.nouns) => score + 35,
        (Source::Proven, _) => score + 5,
        (_, Verb::Create) => score + 10,
        (_, Verb::Remove) => score - 40,
        _ => score,
    };
    match slot.class {
        _ if is_its_own(slot, purpose) && !files::is_place(slot) => score.min(60),
        // Another tool has preferred a file that the server made to one of ours.
        Some(Class::Path)
            if offer.source == Source::Proven
                && has_same_name
                && offer.value.to_string().contains("${unique.") =>
        {
            score.max(108)
        }
        // A file of our own costs no call.
        Some(Class::Path)
            if slot.things.is_empty()
                && names::things(&purpose.nouns)
                    .iter()
                    .all(|noun| !supplier.nouns.contains(noun)) =>
        {
            score.min(90)
        }
        _ => score,
    }
}

fn by_class(slot: &Slot, offer: &Offer) -> Score {
    use Class::{Id, Name, Path, Query, Text};
    match (slot.class, offer.class) {
        (Some(Query), Some(Name | Text) | None) if offer.source == Source::Named => 62,
        (Some(Query), _) if offer.source == Source::Named => 45,
        (Some(Query), _) => 0,
        (Some(Text), Some(Text)) if offer.source != Source::Named => 10,
        (Some(one), Some(other)) if one == other => 55,
        (Some(Id | Name | Path), Some(Id | Name | Path)) => 22,
        (None, Some(Id | Name)) if slot.made_up.is_string() || !slot.things.is_empty() => 25,
        (None, Some(Path)) => 15,
        (None, None) if offer.source == Source::Named => 20,
        (None, None) => -15,
        _ => -20,
    }
}

fn by_things(slot: &Slot, purpose: &Purpose, offer: &Offer, supplier: &Purpose) -> Score {
    let owners = if offer.things.is_empty() { &supplier.nouns } else { &offer.things };
    if slot.things.is_empty() {
        return 25 * Score::from(overlap(&purpose.nouns, owners))
            + 15 * Score::from(overlap(&slot.about, owners));
    }
    match overlap(&slot.things, owners) {
        true => 45,
        // The `title` that `create_task` was given is a task's, and so is its `label_text`.
        false if offer.source == Source::Named && overlap(&slot.things, &supplier.nouns) => 25,
        false if overlap(&slot.about, owners) => 10,
        false if offer.things.is_empty() => -12,
        false => -25,
    }
}
