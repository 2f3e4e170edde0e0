//! The replies so far, read in order, and the need that comes after them.

use std::borrow::Cow;

use crate::reply::Reply;

/// What the judge has to see next.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Need<'q> {
    /// The reply to the case itself.
    Case,
    /// The reply to this valid call.
    Control(Cow<'q, str>),
    /// The reply that this valid call got last, if it was ever made.
    Recall(&'q str),
}

/// A value, or the need that has to be met first.
pub(super) type Needing<'q, T> = Result<T, Need<'q>>;

pub(super) struct Replies<'r>(pub(super) std::slice::Iter<'r, Option<Reply>>);

impl<'r> Replies<'r> {
    pub(super) fn case<'q>(&mut self) -> Needing<'q, &'r Reply> {
        self.0.next().and_then(Option::as_ref).ok_or(Need::Case)
    }

    pub(super) fn send<'q>(&mut self, call: impl Into<Cow<'q, str>>) -> Needing<'q, &'r Reply> {
        self.0.next().and_then(Option::as_ref).ok_or_else(|| Need::Control(call.into()))
    }

    pub(super) fn recall<'q>(&mut self, call: &'q str) -> Needing<'q, Option<&'r Reply>> {
        self.0.next().map(Option::as_ref).ok_or(Need::Recall(call))
    }

    pub(super) fn recall_or_send<'q>(&mut self, call: &'q str) -> Needing<'q, &'r Reply> {
        match self.recall(call)? {
            Some(reply) => Ok(reply),
            None => self.send(call),
        }
    }
}
