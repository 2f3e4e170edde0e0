//! How a new answer differs from the saved one.

use super::merge::{Part, digest_of, spelled};
use super::pattern::has_digest;
use super::{Answer, Form, Rest, Sample, format_1};

/// How many changes of one list are told.
const MOST_PER_LIST: usize = 12;

/// One difference, as the lines of a diff.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Change {
    pub(crate) saved: Option<String>,
    pub(crate) new: Option<String>,
}

/// What is left of two lists when the items that match are taken out.
struct Unmatched<'a> {
    saved: Vec<(usize, &'a Answer)>,
    new: Vec<(usize, Part<'a>)>,
    /// The count and digest that the new list has, if the saved one has others.
    other_rest: Option<Rest>,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    AsSaved,
    Any,
}

/// Empty if the new answer fits the saved one.
pub(crate) fn changes(saved: &Answer, new: &Sample) -> Vec<Change> {
    if saved.form == Form::Format1 {
        return format_1::changes(saved, &new.context);
    }
    let mut found = Vec::new();
    collect("", saved, Part { raw: &new.answer, context: &new.context }, &mut found);
    found
}

pub(crate) fn matches_in_any_order(saved: &Answer, new: &Sample) -> bool {
    match saved.form {
        Form::Format1 => changes(saved, new).is_empty(),
        _ => matches("", saved, Part { raw: &new.answer, context: &new.context }, Order::Any),
    }
}

fn has_same_key(saved: &Answer, new: Part<'_>) -> bool {
    match (&saved.key, &new.raw.key) {
        (Some(saved), Some(key)) => new.text(key, "").fits(saved),
        (saved, key) => saved == key,
    }
}

fn matches(path: &str, saved: &Answer, new: Part<'_>, order: Order) -> bool {
    if saved.form == Form::Any || saved.form != new.raw.form {
        return saved.form == Form::Any;
    } else if saved.is_leaf() {
        return new.text(&new.raw.text, path).fits(&saved.text);
    }
    let left = unmatched(path, saved, new, order);
    left.saved.is_empty()
        && left.other_rest.is_none()
        && (left.new.is_empty() || saved.rest != Rest::Nothing)
}

fn unmatched<'a>(path: &str, list: &'a Answer, new: Part<'a>, order: Order) -> Unmatched<'a> {
    let is_match = |(_, saved): &(usize, &Answer), (index, new): &(usize, Part<'_>)| {
        has_same_key(saved, *new)
            && matches(&list.path_of_item(path, new.raw, *index), saved, *new, order)
    };
    let mut saved: Vec<_> = list.items.iter().enumerate().collect();
    let (all, kept): (Vec<_>, _) = (new.items().collect(), saved.len());
    let mut new: Vec<_> = all.iter().copied().enumerate().collect();
    let is_ordered = !list.is_unordered && list.form != Form::Object;
    let mut beyond = all.get(kept..).unwrap_or_default().to_vec();
    if is_ordered && order == Order::AsSaved {
        new.truncate(if list.rest == Rest::Nothing { all.len() } else { kept });
        let front = saved.iter().zip(&new).take_while(|(saved, new)| is_match(saved, new)).count();
        let backwards = saved[front..].iter().rev().zip(new[front..].iter().rev());
        let back = backwards.take_while(|(saved, new)| is_match(saved, new)).count();
        (saved, new) = (saved[front..kept - back].to_vec(), new[front..new.len() - back].to_vec());
    } else {
        // The vaguest come last, or they would take the items that the others need.
        saved.sort_by_cached_key(|(_, item)| item.lines().concat().matches('<').count());
        saved.retain(|item| {
            new.iter().position(|new| is_match(item, new)).map(|at| new.remove(at)).is_none()
        });
        saved.sort_by_key(|(index, _)| *index);
        if list.is_unordered {
            beyond.clone_from(&all);
        } else if !is_ordered {
            beyond = new.iter().map(|(_, item)| *item).collect();
        }
    }
    let mut other_rest = None;
    if let Rest::Counted(more, digest) = &list.rest {
        let new_digest =
            |level| digest_of(list, &beyond, path, level, [!list.is_unordered, false]).0;
        let is_comparable = order == Order::AsSaved || !is_ordered;
        let has_other_digest =
            is_comparable && digest.as_ref().is_some_and(|saved| !has_digest(saved, new_digest));
        let counted = all.len().saturating_sub(kept);
        // A digest of all items only repeats a change that is spelled out.
        let is_news = counted != *more || has_other_digest && (saved.is_empty() || is_ordered);
        other_rest = is_news
            .then(|| Rest::Counted(counted, has_other_digest.then(|| "of other items".to_owned())));
    }
    Unmatched { saved, new, other_rest }
}

fn collect(path: &str, saved: &Answer, new: Part<'_>, found: &mut Vec<Change>) {
    let shown = |path: &str, answer: &Answer| {
        let value = Answer { key: None, ..answer.clone() }
            .lines()
            .iter()
            .map(|line| line.trim())
            .collect::<Vec<_>>()
            .join(" ");
        let value = value.strip_prefix("| ").unwrap_or(&value);
        if path.is_empty() { value.to_owned() } else { format!("{path}: {value}") }
    };
    let shown_new = |path: &str, new: Part<'_>| Some(shown(path, &spelled(new, path)));
    if matches(path, saved, new, Order::AsSaved) {
        return;
    } else if saved.form != new.raw.form || saved.is_leaf() {
        return found.push(Change { saved: Some(shown(path, saved)), new: shown_new(path, new) });
    }
    let mut left = unmatched(path, saved, new, Order::AsSaved);
    let is_paired = saved.rest == Rest::Nothing || left.saved.len() == left.new.len();
    for (index, item) in left.saved.into_iter().take(MOST_PER_LIST) {
        let path = saved.path_of_item(path, item, index);
        let is_partner = |(_, new): &(usize, Part<'_>)| {
            has_same_key(item, *new) && (is_paired || item.key.is_some())
        };
        match left.new.iter().position(is_partner) {
            Some(partner) => collect(&path, item, left.new.remove(partner).1, found),
            None => found.push(Change { saved: Some(shown(&path, item)), new: None }),
        }
    }
    // More items are no change to a list that may go on, unless they are an error's.
    let are_news = saved.rest == Rest::Nothing || new.raw.is_error() && !saved.is_error();
    for (index, item) in left.new.into_iter().take(if are_news { MOST_PER_LIST } else { 0 }) {
        found.push(Change {
            saved: None,
            new: shown_new(&saved.path_of_item(path, item.raw, index), item),
        });
    }
    let rest = |rest: &Rest| rest.line().map(|line| format!("{path} {line}").trim().to_owned());
    found.extend(
        left.other_rest.map(|other| Change { saved: rest(&saved.rest), new: rest(&other) }),
    );
}
