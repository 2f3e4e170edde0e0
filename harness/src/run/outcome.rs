//! The result of one test, before it is put into words.

use super::{Aftermath, Test};
use crate::cause::{Cause, Status};
use crate::reply::{Language, Message};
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
    /// What the server's refusals have given away so far.
    pub(crate) language: Option<Language>,
}

/// What a case's calls brought. Text from the server is raw here.
#[derive(Clone)]
pub(crate) struct Evidence {
    /// The arguments, where they are not the planned ones.
    pub(crate) sent: Option<String>,
    pub(crate) reply: Result<Message, SessionError>,
    /// The last control that was sent, and what came back.
    pub(crate) control: Option<(String, Result<Message, SessionError>)>,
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
            language: None,
        }
    }

    /// Whether this test's own call is the one after which the server breaks down.
    pub(super) fn has_made(&self, aftermath: &Aftermath) -> bool {
        let (Some(call), Some(tool), Some(case)) =
            (&aftermath.culprit, self.test.tool(), self.test.case())
        else {
            return false;
        };
        call.tool == tool.name() && call.arguments == case.arguments
    }

    /// Fails the test, if it has made that call.
    pub(super) fn take_blame(&mut self, aftermath: &Aftermath) -> bool {
        let has_made = self.has_made(aftermath);
        if has_made {
            *self =
                Self::new(&self.test, Cause::BreaksAfterReply(Box::new(aftermath.error.clone())));
        }
        has_made
    }

    /// The case's arguments, with the real values of its references if it was sent.
    pub(crate) fn arguments(&self) -> Option<&str> {
        let sent = self.evidence.as_ref().and_then(|evidence| evidence.sent.as_deref());
        sent.or_else(|| self.test.case()?.arguments.as_deref())
    }

    pub(crate) fn is_case_that_ran(&self) -> bool {
        self.test.case().is_some() && self.cause.status() != Status::Ignored
    }

    /// The text of the case's own reply.
    pub(crate) fn message(&self) -> Option<&Message> {
        self.evidence.as_ref()?.reply.as_ref().ok()
    }

    /// Whether it is inconclusive, and fails only because that must.
    pub fn fails_for_strictness(&self) -> bool {
        self.status != Status::Inconclusive && self.cause.status() == Status::Inconclusive
    }
}
