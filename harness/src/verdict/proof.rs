//! The evidence for a pass. Only the functions here make a proof, and each takes the evidence.

use std::collections::BTreeSet;

use super::{NOTHING_TO_TEST, Verdict};
use crate::reply::{Message, Reply};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Proof {
    /// Whether a valid call was taken, but got an error such as "not found".
    is_by_error: bool,
    /// The things that it covers, where a test tries several. The baseline holds the test to each.
    parts: BTreeSet<String>,
}

impl Proof {
    /// A valid call has succeeded, or has got an orderly error.
    pub(crate) fn of_answer(reply: &Reply) -> Option<Self> {
        match reply.answer() {
            Reply::Success => Some(Self::default()),
            other => other.error().filter(|_| reply.is_orderly_error()).map(Self::of_error),
        }
    }

    /// A valid call has got past the check of its arguments, as this error shows.
    pub(crate) fn of_error(_error: &Message) -> Self {
        Self { is_by_error: true, ..Self::default() }
    }

    /// An invalid call has got this error, and its controls have not.
    pub(crate) fn of_refusal(_error: &Message) -> Self {
        Self::default()
    }

    /// This many things were as they should be. None at all proves nothing.
    pub(crate) fn of_matches(matches: usize) -> Verdict {
        if matches > 0 { Ok(Self::default()) } else { Err(NOTHING_TO_TEST.into()) }
    }

    /// These things were as they should be. Each name is one word.
    pub(crate) fn of_parts(parts: BTreeSet<String>) -> Verdict {
        Self::of_matches(parts.len()).map(|proof| Self { parts, ..proof })
    }

    pub(crate) fn is_by_error(&self) -> bool {
        self.is_by_error
    }

    pub(crate) fn parts(&self) -> &BTreeSet<String> {
        &self.parts
    }
}
