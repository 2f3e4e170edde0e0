//! An error in the server's own words. It is evidence only if it is repeatable and about the change.

use mcp_verdict_fuzzer::{Case, Kind, Verdict as Expected};

use super::causes::{
    ABOUT_DATA, CONTROL_FAILS, INTERNAL_ERROR, NOT_ABOUT_THE_CHANGE, ONLY_THIS_FAILS, SAME_ERROR,
    valid_call_fails,
};
use super::change::is_worded_as_validation;
use super::replies::Needing;
use super::{Judge, Round, decided, proven, sameness};
use crate::meaning::json;
use crate::reply::wordings::{ABSENCE, ENGLISH, STATE, UNREADABLE};
use crate::reply::{Channel, Message, Reply};
use crate::verdict::{Cause, Proof, Verdict};

const INTERNAL_CODE: Channel = Channel::JsonRpcError(-32603);

/// One of the valid calls that a case is compared with.
#[derive(Clone, Copy)]
struct Control<'q> {
    arguments: &'q str,
    /// True for the call that the case was made from. The other has another value at the changed place.
    is_base: bool,
}

impl<'q, 'r> Judge<'_, 'q, 'r> {
    pub(super) fn unexplained(&mut self, error: &'r Message) -> Needing<'q, Round<'r>> {
        let question = self.question;
        // The member of an enum is the schema's own value, so the server has to know it.
        let is_own_value =
            || question.kind == Kind::ValidMember && self.change().is_echoed_in(error);
        if error.is_about_data_of(self.arguments()) {
            match question.expected {
                Expected::Accept if is_own_value() => {}
                Expected::Accept => return proven(Proof::of_error(error)),
                // A server that checks nothing says the same of any value that it does not have.
                Expected::Reject => return decided(ABOUT_DATA),
            }
        }
        if self.change().is_refused_by_name_in(error) {
            self.by_name(error)
        } else {
            self.by_repeats(error)
        }
    }

    /// The second control shows whether a made-up value is to blame. An enum's member is not made up, and
    /// that another member fails too is no excuse for it, unless both only lack another argument.
    fn controls(&self, error: &Message) -> Vec<Control<'q>> {
        let is_member = self.question.kind == Kind::ValidMember
            && !ABSENCE.is_in(&error.text)
            && self.change().new_strings().next().is_some_and(self.question.is_member);
        let calls = self.question.controls.iter().take(if is_member { 1 } else { 2 }).enumerate();
        calls.map(|(index, arguments)| Control { arguments, is_base: index == 0 }).collect()
    }

    /// The error is worded as validation and names the change, as in "qty is too large". That is evidence
    /// even while valid calls fail.
    fn by_name(&mut self, error: &'r Message) -> Needing<'q, Round<'r>> {
        let mut base_succeeds = false;
        for control in self.controls(error) {
            let reply = self.replies.recall_or_send(control.arguments)?;
            // A parser words its error by the character that it stops at, so plain text gets another.
            let refuses_plain_text = self.question.kind == Kind::ValidUnicode
                && reply.error().is_some_and(|other| self.change().is_refused_by_name_in(other));
            if refuses_plain_text || self.is_same(error, reply, control.arguments) {
                let is_usual = base_succeeds && self.fares_like_plain_text(control);
                return if is_usual { proven(Proof::of_error(error)) } else { decided(SAME_ERROR) };
            }
            if self.stops_at_a_made_up_value(control, reply, error) {
                return decided(CONTROL_FAILS);
            }
            base_succeeds |= control.is_base && reply.has_succeeded();
        }
        if !base_succeeds {
            let again = self.replies.case()?;
            if !matches!(again, Reply::Unexplained(other) if self.change().is_refused_by_name_in(other))
            {
                return Ok(Round::Again(again));
            }
        }
        Ok(Round::Decided(self.refused(error)))
    }

    /// Any other error, such as "cannot do that", has to come three times: the case is sent again at once,
    /// and again after controls that show the server to be in order.
    fn by_repeats(&mut self, error: &'r Message) -> Needing<'q, Round<'r>> {
        if let Some(doubt) = self.doubt_from_earlier_reply(error)? {
            return decided(doubt);
        }
        if let Some(other) = self.different_reply(error)? {
            return Ok(Round::Again(other));
        }
        for control in self.controls(error) {
            if let Some(round) = self.compare_with(control, error)? {
                return Ok(round);
            }
        }
        match self.different_reply(error)? {
            Some(other) => Ok(Round::Again(other)),
            None => Ok(Round::Decided(self.refused(error))),
        }
    }

    /// Saves the calls for a tool that has never worked, and whose valid call is known to fail.
    fn doubt_from_earlier_reply(&mut self, error: &Message) -> Needing<'q, Option<Cause>> {
        let Some(reply) = self.replies.recall(self.base())? else { return Ok(None) };
        self.base_has_worked |= reply.has_succeeded();
        let is_hopeless = !self.question.has_worked && !self.shows_server_in_order(reply, error);
        Ok(is_hopeless.then(|| self.doubt(error, reply, self.base())))
    }

    /// Sends the case again, and gives its reply unless that is the same error. One other error in
    /// between may be a passing one.
    fn different_reply(&mut self, error: &Message) -> Needing<'q, Option<&'r Reply>> {
        let mut again = self.replies.case()?;
        if self.base_has_worked
            && error.channel != INTERNAL_CODE
            && let Reply::Unexplained(other) = again
            && !self.is_same(error, again, self.arguments())
            && !self.change().is_refused_by_name_in(other)
        {
            again = self.replies.case()?;
        }
        Ok((!self.is_same(error, again, self.arguments())).then_some(again))
    }

    /// Sends a control. `None` if its reply leaves the case's error standing as evidence.
    fn compare_with(
        &mut self,
        control: Control<'q>,
        error: &Message,
    ) -> Needing<'q, Option<Round<'r>>> {
        let reply = self.send_control(control, error)?;
        let is_same = self.is_same(error, reply, control.arguments);
        if is_same && self.fares_like_plain_text(control) {
            return proven(Proof::of_error(error)).map(Some);
        }
        let is_in_order = self.shows_server_in_order(reply, error)
            || self.fails_as_made_up(control, reply, error);
        if is_in_order && !is_same && !self.stops_at_a_made_up_value(control, reply, error) {
            return Ok(None);
        }
        if control.is_base && self.base_has_worked && !reply.is_accepted() {
            // The valid call worked before, so the server may only be having a bad moment.
            return Ok(Some(Round::Again(self.replies.case()?)));
        }
        decided(self.doubt(error, reply, control.arguments)).map(Some)
    }

    /// Where the valid call has worked before, a control with an error of its own gets a second try.
    fn send_control(&mut self, control: Control<'q>, error: &Message) -> Needing<'q, &'r Reply> {
        let reply = self.replies.send(control.arguments)?;
        if self.base_has_worked
            && !reply.is_accepted()
            && !self.is_same(error, reply, control.arguments)
        {
            return self.replies.send(control.arguments);
        }
        Ok(reply)
    }

    /// A control that succeeds shows it. After a mere "not found", the case's error must also have some tie
    /// to the change.
    fn shows_server_in_order(&self, control: &Reply, error: &Message) -> bool {
        control.has_succeeded()
            || control.is_accepted()
                && !error.is_about_data()
                && self.change().is_hinted_at_in(error)
    }

    /// Whether this control, like the case, has a made-up value in the place of a known-good one.
    fn is_made_up(&self, control: Control<'_>) -> bool {
        !control.is_base
            && self.change().replaced_argument().is_some_and(self.question.is_known_good)
    }

    /// For a control with the case's own error. A server that wants a real id or name refuses any that is
    /// made up, so multi-byte text is then no different from plain text, which is all that the case asks.
    fn fares_like_plain_text(&self, control: Control<'_>) -> bool {
        self.question.kind == Kind::ValidUnicode && !control.is_base
    }

    /// The case adds a made-up value, the second control adds another, and neither works. So the error is
    /// about what the value names, as in "project 'sample' is archived", and not about its property.
    fn stops_at_a_made_up_value(
        &self,
        control: Control<'_>,
        reply: &Reply,
        error: &Message,
    ) -> bool {
        matches!(self.question.kind, Kind::ValidFull | Kind::ValidOptional)
            && !control.is_base
            && !reply.has_succeeded()
            && self.change().is_echoed_in(error)
    }

    /// For a control with another error than the case's. A made-up id is not expected to be found, so that
    /// is no sign of a server out of order.
    fn fails_as_made_up(&self, control: Control<'_>, reply: &Reply, error: &Message) -> bool {
        self.is_made_up(control) && reply.is_accepted() && !error.is_about_data()
    }

    /// Whether the `reply` to `call` is the case's error over again.
    fn is_same(&self, error: &Message, reply: &Reply, call: &str) -> bool {
        reply
            .error()
            .is_some_and(|other| sameness::is_same((error, self.arguments()), (other, call)))
    }

    fn doubt(&self, error: &Message, control: &Reply, call: &str) -> Cause {
        if self.is_same(error, control, call) { SAME_ERROR } else { CONTROL_FAILS }
    }

    /// The tool's first case, if it makes the same calls as this one, and so gets the same result.
    fn identical_case(&self) -> Option<&'q Case> {
        let (earlier, calls) = self.question.earlier;
        earlier.first().filter(|first| {
            let controls = first.controls.iter().map(|index| &*calls[*index]);
            first.arguments.as_deref() == self.question.arguments
                && controls.eq(self.question.controls.iter().copied())
        })
    }

    /// An option or a member can ask for work that the server is in no state to do, or can give another meaning
    /// to a value that we made up. Neither is a fault in the schema.
    fn refused_valid_call(&self, error: &Message) -> Verdict {
        let change = self.change();
        if change.is_refused_by_name_in(error) {
            return Err(ONLY_THIS_FAILS.into());
        }
        let asks_for_other_work =
            matches!(self.question.kind, Kind::ValidMember | Kind::ValidOptional | Kind::ValidFull);
        let is_tied = change.is_echoed_in(error) || change.is_hinted_at_in(error);
        let echoed = change.other_texts_echoed_in(self.arguments(), error);
        if STATE.is_in(&error.text) && asks_for_other_work {
            Ok(Proof::of_error(error))
        } else if !asks_for_other_work || is_tied {
            Err(ONLY_THIS_FAILS.into())
        } else if UNREADABLE.is_in(&error.text)
            || echoed.iter().any(|text| !(self.question.is_member)(text))
            || self.names_a_made_up_option(error)
            || error.text.is_ascii()
                && ENGLISH.is_in(&error.text)
                && !is_worded_as_validation(error)
        {
            Err(NOT_ABOUT_THE_CHANGE.into())
        } else {
            Err(ONLY_THIS_FAILS.into())
        }
    }

    /// A valid call can have an optional property that suits only some members, as `options` does `type: list`.
    fn names_a_made_up_option(&self, error: &Message) -> bool {
        let call = json::parse(self.arguments()).unwrap_or_default();
        self.change().others_named_in(&call, error).iter().any(|leaf| {
            leaf.value.as_str().is_some_and(|text| !(self.question.is_member)(text))
                && (self.question.is_valid)(&json::without_property(&call, leaf))
        })
    }

    /// The verdict, once the error has been shown to come from the change.
    fn refused(&self, error: &Message) -> Verdict {
        match self.question.expected {
            Expected::Accept => match self.identical_case() {
                Some(first) => Err(valid_call_fails(first)),
                None => self.refused_valid_call(error),
            },
            // Several SDKs give this code to any error that a handler returns.
            Expected::Reject
                if error.channel == INTERNAL_CODE && !is_worded_as_validation(error) =>
            {
                Err(INTERNAL_ERROR.into())
            }
            Expected::Reject => Ok(Proof::of_refusal(error)),
        }
    }
}
