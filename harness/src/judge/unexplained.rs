//! An error in the server's own words. It is evidence only if it is repeatable and about the change.

use mcp_verdict_fuzzer::{Case, Kind, Verdict};

use super::replies::Pending;
use super::{Channel, Judge, Message, Reply, Round, is_worded_as_validation, sameness};
use crate::cause::Cause;

const INTERNAL_ERROR: Channel = Channel::JsonRpcError(-32603);

impl<'q, 'r> Judge<'_, 'q, 'r> {
    pub(super) fn unexplained(&mut self, error: &'r Message) -> Pending<'q, Round<'r>> {
        let question = self.question;
        // The member of an enum is the schema's own value, so the server has to know it.
        let is_own_value =
            || question.kind == Kind::ValidMember && self.change().is_echoed_in(error);
        if question.expected == Verdict::Accept && error.is_about_data() && !is_own_value() {
            return Ok(Round::Decided(Cause::Proven));
        }
        if self.change().is_refused_by_name_in(error) {
            self.by_name(error)
        } else {
            self.by_repeats(error)
        }
    }

    /// The error is worded as validation and names the change. That holds even while valid calls fail.
    fn by_name(&mut self, error: &'r Message) -> Pending<'q, Round<'r>> {
        let mut is_healthy = false;
        for (nth, control) in self.question.controls.iter().enumerate() {
            let reply = self.replies.recall_or_send(control)?;
            if self.is_same(error, reply, control) {
                let is_usual = is_healthy && self.fares_like_plain_text(nth);
                return Ok(Round::Decided(if is_usual { Cause::Proven } else { Cause::SameError }));
            }
            if nth > 0 && !reply.has_succeeded() && self.echoes_one_of_many(error) {
                return Ok(Round::Decided(Cause::ControlFails));
            }
            is_healthy |= nth == 0 && reply.has_succeeded();
        }
        if !is_healthy {
            let again = self.replies.case()?;
            if !matches!(again, Reply::Unexplained(other) if self.change().is_refused_by_name_in(other))
            {
                return Ok(Round::Again(again));
            }
        }
        Ok(Round::Decided(self.refused(error)))
    }

    /// Any other error has to come again, both at once and after controls that succeed.
    fn by_repeats(&mut self, error: &'r Message) -> Pending<'q, Round<'r>> {
        let base = self.base();
        match self.replies.recall(base)? {
            Some(reply) if reply.has_succeeded() => self.base_has_worked = true,
            Some(reply) if !self.question.has_worked && !self.may_vouch(reply, error) => {
                return Ok(Round::Decided(self.doubt(error, reply, base)));
            }
            _ => {}
        }
        if let Some(other) = self.other_reply(error)? {
            return Ok(Round::Again(other));
        }
        for (nth, control) in self.question.controls.iter().enumerate() {
            let mut reply = self.replies.send(*control)?;
            if self.base_has_worked && !reply.is_accepted() && !self.is_same(error, reply, control)
            {
                reply = self.replies.send(*control)?;
            }
            if self.is_same(error, reply, control) {
                if self.fares_like_plain_text(nth) {
                    return Ok(Round::Decided(Cause::Proven));
                }
            } else if self.may_vouch(reply, error) || self.fails_as_made_up(nth, reply, error) {
                continue;
            }
            if nth == 0 && self.base_has_worked && !reply.is_accepted() {
                // It worked before, so this may pass.
                return Ok(Round::Again(self.replies.case()?));
            }
            return Ok(Round::Decided(self.doubt(error, reply, control)));
        }
        if let Some(other) = self.other_reply(error)? {
            return Ok(Round::Again(other));
        }
        Ok(Round::Decided(self.refused(error)))
    }

    /// Sends the case again, and gives its reply unless that is the same error. One other error in
    /// between may be a passing one.
    fn other_reply(&mut self, error: &Message) -> Pending<'q, Option<&'r Reply>> {
        let mut again = self.replies.case()?;
        let may_pass = self.base_has_worked && error.channel != INTERNAL_ERROR;
        if let (Reply::Unexplained(other), true) = (again, may_pass)
            && !self.is_same(error, again, self.arguments())
            && !self.change().is_refused_by_name_in(other)
        {
            again = self.replies.case()?;
        }
        Ok((!self.is_same(error, again, self.arguments())).then_some(again))
    }

    /// Whether a control's reply shows the server to be in order. After a mere "not found" it may not be,
    /// so then the error must also have some tie to the change.
    fn may_vouch(&self, control: &Reply, error: &Message) -> bool {
        control.has_succeeded()
            || control.is_accepted()
                && !error.is_about_data()
                && self.change().is_hinted_at_in(error)
    }

    /// Whether this control, like the case, has a made-up value in the place of a known-good one.
    fn is_made_up(&self, control: usize) -> bool {
        control > 0 && self.change().replaced_argument().is_some_and(self.question.is_known_good)
    }

    /// For a control with the case's own error. A server that wants a real id or name refuses any that is
    /// made up, so multi-byte text is then no different from plain text, which is all that the case asks.
    fn fares_like_plain_text(&self, control: usize) -> bool {
        self.question.kind == Kind::ValidUnicode && self.is_made_up(control)
    }

    /// The full call and its second control differ in every made-up value, so each can stop at another one
    /// that names nothing. The property's own case tells whether the value is refused.
    fn echoes_one_of_many(&self, error: &Message) -> bool {
        self.question.kind == Kind::ValidFull && self.change().is_echoed_in(error)
    }

    /// For a control with another error than the case's. A made-up id is not expected to be found, so that
    /// is no sign of a server out of order.
    fn fails_as_made_up(&self, control: usize, reply: &Reply, error: &Message) -> bool {
        self.is_made_up(control) && reply.is_accepted() && !error.is_about_data()
    }

    fn is_same(&self, error: &Message, reply: &Reply, call: &str) -> bool {
        reply
            .error()
            .is_some_and(|other| sameness::is_same((error, self.arguments()), (other, call)))
    }

    fn doubt(&self, error: &Message, control: &Reply, call: &str) -> Cause {
        if self.is_same(error, control, call) { Cause::SameError } else { Cause::ControlFails }
    }

    /// The tool's first case, if it makes the same calls as this one, and so gets the same result.
    fn twin(&self) -> Option<&'q Case> {
        let (earlier, calls) = self.question.earlier;
        earlier.first().filter(|first| {
            let controls = first.controls.iter().map(|index| &*calls[*index]);
            first.arguments.as_deref() == self.question.arguments
                && controls.eq(self.question.controls.iter().copied())
        })
    }

    /// The error has been shown to come from the change.
    fn refused(&self, error: &Message) -> Cause {
        match self.question.expected {
            Verdict::Accept => match self.twin() {
                Some(twin) => Cause::ValidCallFails { test: twin.name.clone() },
                None => Cause::OnlyThisFails,
            },
            // Several SDKs give this code to any error that a handler returns.
            Verdict::Reject
                if error.channel == INTERNAL_ERROR && !is_worded_as_validation(error) =>
            {
                Cause::InternalError
            }
            Verdict::Reject => Cause::Proven,
        }
    }
}
