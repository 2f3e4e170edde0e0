//! The words for `${unique}`. They have only lower-case letters, which nearly every kind of name allows.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Starts no real word, so that ours can be told from a server's.
const PREFIX: &str = "zq";
const LETTERS: u32 = 8;
const WORDS: u64 = 26u64.pow(LETTERS);
/// Shares no factor with `WORDS`, so no word repeats. It is large so that no two in a row look alike to a
/// fuzzy search.
const STRIDE: u64 = 129_062_223_587;

const SORTED_WORDS: usize = 256;

thread_local! {
    /// The next word comes last.
    static SORTED: RefCell<Vec<String>> = RefCell::default();
}

/// Has this thread's next words come in alphabetical order, so that a listing by name is the same in each run.
pub(crate) fn sort_next_words() {
    let mut words: Vec<_> = (0..SORTED_WORDS).map(|_| new_word()).collect();
    words.sort_unstable_by(|one, other| other.cmp(one));
    SORTED.set(words);
}

/// Takes words from the other end of that order.
pub(crate) fn last_sorted_words(count: usize) -> Vec<String> {
    let mut words: Vec<_> =
        SORTED.with_borrow_mut(|sorted| sorted.drain(..count.min(sorted.len())).collect());
    words.resize_with(count, new_word);
    words
}

pub(crate) fn unique_word() -> String {
    SORTED.with_borrow_mut(Vec::pop).unwrap_or_else(new_word)
}

fn new_word() -> String {
    static NEXT: LazyLock<AtomicU64> =
        LazyLock::new(|| AtomicU64::new(RandomState::new().hash_one(()) % WORDS));
    let nth = u128::from(NEXT.fetch_add(1, Ordering::Relaxed));
    let number = (nth * u128::from(STRIDE) % u128::from(WORDS)) as u64;
    let letter = |place| char::from(b'a' + (number / 26u64.pow(place) % 26) as u8);
    PREFIX.chars().chain((0..LETTERS).map(letter)).collect()
}

pub(crate) fn has_unique_word(text: &str) -> bool {
    unique_words_in(text).next().is_some()
}

pub(crate) fn unique_words_in(text: &str) -> impl Iterator<Item = &str> {
    unique_word_places(text).map(|place| &text[place])
}

pub(crate) fn unique_word_places(text: &str) -> impl Iterator<Item = Range<usize>> {
    let places =
        text.match_indices(PREFIX).map(|(start, _)| start..start + PREFIX.len() + LETTERS as usize);
    places.filter(|place| {
        text.get(place.clone())
            .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn words_do_not_repeat_and_can_be_told_from_others() {
        assert!(!super::STRIDE.is_multiple_of(2) && !super::STRIDE.is_multiple_of(13));
        let words: HashSet<_> = (0..10_000).map(|_| super::unique_word()).collect();
        assert_eq!(words.len(), 10_000);
        assert!(words.iter().all(|word| super::has_unique_word(&format!("/a/{word}.md"))));
        assert!(!super::has_unique_word("zqsd, or anything else"));
    }
}
