//! From several recordings of one request to the answer that is saved.

use std::collections::HashSet;

use mcp_verdict_core::text::digest;

use super::pattern::{NUMERAL, Text, agreed_digest, common};
use super::{Answer, Context, Form, Rest, Sample};

/// How many values of one answer are spelled out. A count and a digest stand for the others.
const MOST_VALUES: usize = 90;
const MOST_IN_ARRAY: usize = 12;
const MOST_IN_OTHERS: usize = 48;

/// A part of one recording.
#[derive(Clone, Copy)]
pub(super) struct Part<'p> {
    pub(super) raw: &'p Answer,
    pub(super) context: &'p Context,
}

pub(crate) fn merge(samples: &[&Sample]) -> Answer {
    let parts: Vec<_> = samples
        .iter()
        .map(|sample| Part { raw: &sample.answer, context: &sample.context })
        .collect();
    merge_at("", &parts, &mut { MOST_VALUES })
}

/// Equal for two answers that differ only in their times, paths, long ids and unique words, or also in their numbers.
pub(crate) fn gist(answer: &Answer, with_numbers: bool) -> u64 {
    Part { raw: answer, context: &Context::default() }
        .digest("", if with_numbers { 2 } else { 3 }, true)
        .0
}

pub(super) fn spelled(part: Part<'_>, path: &str) -> Answer {
    merge_at(path, &[part], &mut { MOST_VALUES })
}

impl<'p> Part<'p> {
    pub(super) fn text(self, raw: &'p str, path: &'p str) -> Text<'p> {
        Text { raw, path, context: self.context }
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.raw.items.iter().map(move |raw| Self { raw, ..self })
    }

    /// With the lowest level that would last.
    fn digest(self, path: &str, level: u8, is_ordered: bool) -> (u64, u8) {
        let key = self.raw.key.as_deref().unwrap_or_default();
        let [(key, of_key), (text, of_text)] =
            [self.text(key, ""), self.text(&self.raw.text, path)].map(|text| text.coarse(level));
        let items: Vec<_> = self.items().collect();
        let (inner, of_items) = digest_of(self.raw, &items, path, level, [is_ordered; 2]);
        (
            digest(format!("{key} {} {text} {inner}", self.raw.form as u8).as_bytes()),
            of_key.max(of_text).max(of_items),
        )
    }

    /// Equal for the items of several recordings that are one and the same.
    fn identity(self, path: &str, level: u8) -> String {
        let own = self.raw.key.as_deref().map(|key| self.text(key, "").coarse(level).0);
        match own {
            Some(key) if !key.contains('#') => key,
            _ if self.raw.is_leaf() => {
                own.unwrap_or_default() + &self.text(&self.raw.text, path).coarse(level).0
            }
            _ => self.digest(path, level, false).0.to_string(),
        }
    }

    /// Whether it has a unique word of its own script at any depth, and one from elsewhere outside its lists.
    fn unique_words(self) -> (bool, bool) {
        let texts = [self.raw.key.as_deref().unwrap_or_default(), &self.raw.text];
        let own = texts.into_iter().map(|text| self.text(text, "").unique_words());
        let inner = self
            .items()
            .map(Self::unique_words)
            .map(|(own, other)| (own, other && self.raw.form == Form::Object));
        own.chain(inner).fold((false, false), |all, one| (all.0 || one.0, all.1 || one.1))
    }
}

/// Of some items of a list. `order` says whether theirs counts, and whether that inside them does.
pub(super) fn digest_of(
    list: &Answer,
    items: &[Part<'_>],
    path: &str,
    level: u8,
    order: [bool; 2],
) -> (u64, u8) {
    let factor = if order[0] && list.form != Form::Object { 31 } else { 1 };
    items.iter().fold((0, 0), |(sum, lasting): (u64, u8), item| {
        let (digest, of_item) = item.digest(&list.path_of_item(path, item.raw, 0), level, order[1]);
        (sum.wrapping_mul(factor).wrapping_add(digest), lasting.max(of_item))
    })
}

fn merge_at(path: &str, parts: &[Part<'_>], room: &mut usize) -> Answer {
    let first = parts[0].raw;
    let keys: Option<Vec<_>> =
        parts.iter().map(|part| Some(part.text(part.raw.key.as_deref()?, ""))).collect();
    let mut merged =
        Answer { key: keys.map(|keys| common(&keys)), form: first.form, ..Answer::default() };
    let is_number =
        |part: &Part<'_>| part.raw.text.ends_with(|letter: char| letter.is_ascii_digit());
    let is_alike = |part: &Part<'_>| {
        part.raw.form == first.form
            && (first.form != Form::Scalar
                || part.raw.text == first.text
                || is_number(part) && is_number(&parts[0]))
    };
    if !parts.iter().all(is_alike) {
        merged.form = Form::Any;
    } else if first.is_leaf() {
        *room = room.saturating_sub(1);
        merged.text =
            common(&parts.iter().map(|part| part.text(&part.raw.text, path)).collect::<Vec<_>>());
        // Its sign or its exponent may vary too.
        if first.form == Form::Scalar
            && merged.text.contains('<')
            && !merged.text.starts_with("<time>")
        {
            merged.text = NUMERAL.to_owned();
        }
    } else {
        merge_items(path, parts, &mut merged, room);
    }
    merged
}

fn merge_items(path: &str, parts: &[Part<'_>], merged: &mut Answer, room: &mut usize) {
    let mut lists: Vec<Vec<_>> = parts.iter().map(|part| part.items().collect()).collect();
    let is_foreign = |item: &Part<'_>| match &item.raw.key {
        Some(key) => item.text(key, "").unique_words().1,
        None => item.unique_words().1,
    };
    // Of a list with other records in it, only ours can be expected.
    if lists.iter().flatten().any(is_foreign) {
        lists.iter_mut().for_each(|items| items.retain(|item| item.unique_words().0));
        (merged.is_unordered, merged.rest) = (true, Rest::Any);
    }
    align(path, &mut lists, merged);
    let most = if merged.form == Form::Array { MOST_IN_ARRAY } else { MOST_IN_OTHERS };
    for index in 0..lists[0].len().min(most) {
        if *room > 0 {
            let column: Vec<_> = lists.iter().map(|items| items[index]).collect();
            let item = merge_at(&merged.path_of_item(path, column[0].raw, index), &column, room);
            merged.items.push(item);
        }
    }
    // Beside a number that varies, a fraction is a measurement too, such as a load that has stood still for now.
    if merged.form == Form::Object
        && merged.items.iter().any(|item| item.form == Form::Scalar && item.text == NUMERAL)
    {
        let is_fraction = |item: &&mut Answer| item.form == Form::Scalar && item.text.contains('.');
        merged.items.iter_mut().filter(is_fraction).for_each(|item| item.text = NUMERAL.to_owned());
    }
    let (kept, length) = (merged.items.len(), lists[0].len());
    if kept < length && merged.rest == Rest::Nothing {
        // In any order, a new answer's items cannot be told into those that are spelled out and the others.
        let from = if merged.is_unordered { 0 } else { kept };
        let order = [!merged.is_unordered, false];
        let digests = |level| {
            lists
                .iter()
                .map(|items| digest_of(merged, &items[from..], path, level, order))
                .collect()
        };
        merged.rest = Rest::Counted(length - kept, agreed_digest(digests));
    }
}

/// Brings the recordings of one list into step, and says in `merged` what that took.
fn align(path: &str, lists: &mut [Vec<Part<'_>>], merged: &mut Answer) {
    let is_object = merged.form == Form::Object;
    let is_same = |items: &Vec<Part<'_>>| {
        items.iter().map(|item| item.raw).eq(lists[0].iter().map(|item| item.raw))
    };
    if lists.iter().all(is_same) {
        return;
    }
    let mut sorted: Vec<Vec<(String, Part<'_>)>> = Vec::new();
    let agree = |all: &[Vec<(String, Part<'_>)>]| {
        all.iter()
            .all(|items| items.iter().map(|item| &item.0).eq(all[0].iter().map(|item| &item.0)))
    };
    for level in [2, 3] {
        let named = |item: &Part<'_>| item.identity(&merged.path_of_item(path, item.raw, 0), level);
        sorted = lists
            .iter()
            .map(|items| items.iter().map(|item| (named(item), *item)).collect())
            .collect();
        if !is_object && agree(&sorted) {
            return;
        }
        sorted.iter_mut().for_each(|items| items.sort_by(|one, other| one.0.cmp(&other.0)));
        if agree(&sorted) {
            break;
        }
    }
    if !agree(&sorted) {
        if !is_object && lists.iter().all(|items| items.len() == lists[0].len()) {
            return;
        }
        keep_common(&mut sorted);
        merged.rest = Rest::Any;
    }
    merged.is_unordered = !is_object;
    for (items, sorted) in lists.iter_mut().zip(sorted) {
        *items = sorted.into_iter().map(|(_, item)| item).collect();
    }
}

/// Keeps one of each item that all the lists have. They are sorted.
fn keep_common(lists: &mut [Vec<(String, Part<'_>)>]) {
    let all: Vec<HashSet<_>> =
        lists.iter().map(|items| items.iter().map(|item| item.0.clone()).collect()).collect();
    for items in lists {
        items.dedup_by(|one, other| one.0 == other.0);
        items.retain(|(identity, _)| all.iter().all(|others| others.contains(identity)));
    }
}
