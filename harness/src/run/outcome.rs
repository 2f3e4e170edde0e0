//! The result of one test, before it is put into words.

use super::Test;
use crate::cause::{Cause, Status};
use crate::session::SessionError;

/// The result of one test.
#[derive(Clone)]
pub struct Outcome {
    /// Which one.
    pub test: Test,
    /// How it ended.
    pub status: Status,
    pub(crate) cause: Cause,
    /// `None` for a pass, so that a long run keeps no replies.
    pub(crate) evidence: Option<Box<Evidence>>,
    /// The reason that `[known-failures]` gives for it.
    pub(crate) known_failure: Option<String>,
    /// Whether the server now advertises another schema than the case was planned from.
    pub(crate) is_stale: bool,
}

/// What a case's calls brought. Text from the server is raw here.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(crate) reply: String,
    /// The text of the reply, if it is an error.
    pub(crate) error: Option<String>,
    /// The last control that was sent, and what came back.
    pub(crate) control: Option<(String, Result<String, SessionError>)>,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(super) fn new(test: &Test, cause: Cause) -> Self {
        let status = cause.status();
        Self {
            test: test.clone(),
            status,
            cause,
            evidence: None,
            known_failure: None,
            is_stale: false,
        }
    }

    /// Whether it is inconclusive, and fails only because that must.
    pub fn fails_for_strictness(&self) -> bool {
        self.status != Status::Inconclusive && self.cause.status() == Status::Inconclusive
    }
}
