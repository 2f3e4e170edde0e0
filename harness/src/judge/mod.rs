//! From replies to a cause, or to the next call to make. It does no I/O.
//!
//! MCP reports bad arguments and failed business alike, so an error alone proves nothing. A pass needs
//! evidence, a failure needs evidence, and the rest is inconclusive.
//!
//! The judge starts over with each new reply, and stops at the first thing that it has not heard yet. For
//! `qty: 11` and the reply "cannot do that", it asks for the case again, then for its controls, then for
//! the case a third time. With those five replies in hand it says `Proven`.

mod change;
mod clash;
mod companion;
#[cfg(test)]
mod recorded;
mod replies;
mod sameness;
mod shape;
#[cfg(test)]
mod tests;
mod unexplained;

use std::cell::OnceCell;
use std::sync::Arc;

use mcp_verdict_fuzzer::{Case, Kind, Verdict};
use serde_json::Value;

pub(crate) use self::change::Change;
use self::change::is_worded_as_validation;
pub(crate) use self::replies::Need;
use self::replies::{Pending, Replies};
pub(crate) use self::shape::{ShapeError, shape_error};
use crate::cause::{Cause, Status};
use crate::reply::{Channel, Clarity, Message, Reply};
use crate::session::SessionError;

/// How often a case's reply may change before it counts as unrepeatable.
const MOST_ROUNDS: usize = 4;

pub(crate) struct Question<'q> {
    pub(crate) kind: Kind,
    pub(crate) expected: Verdict,
    pub(crate) arguments: Option<&'q str>,
    /// The valid call that the case was made from, then one with another value at the changed place.
    pub(crate) controls: Vec<&'q str>,
    /// The tool's cases before this one, and the calls that their `controls` stand for. Blame only ever
    /// goes to an earlier case, so it ends at one that fails.
    pub(crate) earlier: (&'q [Case], &'q [Arc<str>]),
    /// Whether any valid call to the tool has succeeded yet. That makes a second try worth its calls.
    pub(crate) has_worked: bool,
    /// Whether the settings give an argument a known-good value.
    pub(crate) is_known_good: &'q dyn Fn(&str) -> bool,
    /// Whether the tool's schema allows a call.
    pub(crate) is_valid: &'q dyn Fn(&Value) -> bool,
}

/// `replies` answer the needs so far, in order. Only a `Recall` can be answered with `None`.
pub(crate) fn judge<'q>(
    question: &Question<'q>,
    replies: &[Option<Reply>],
) -> Result<Cause, Need<'q>> {
    let mut judge = Judge {
        question,
        replies: Replies(replies.iter()),
        change: OnceCell::new(),
        base_has_worked: false,
    };
    let mut reply = judge.replies.case()?;
    for _ in 0..MOST_ROUNDS {
        match judge.weigh(reply)? {
            Round::Decided(cause) if question.kind == Kind::ValidFull => {
                return judge.look_for_clash(cause);
            }
            Round::Decided(cause) => {
                let adds_a_value = matches!(question.kind, Kind::ValidOptional | Kind::ValidMember);
                return match reply.error().filter(|_| adds_a_value) {
                    Some(error) => judge.look_for_companion(cause, error),
                    None => Ok(cause),
                };
            }
            Round::Again(other) => reply = other,
        }
    }
    Ok(Cause::Unrepeatable)
}

struct Judge<'j, 'q, 'r> {
    question: &'j Question<'q>,
    replies: Replies<'r>,
    change: OnceCell<Change>,
    /// Whether the valid call was remembered as succeeding in some round.
    base_has_worked: bool,
}

enum Round<'r> {
    Decided(Cause),
    /// The case was sent again, and this other reply is the one to weigh.
    Again(&'r Reply),
}

impl<'q, 'r> Judge<'_, 'q, 'r> {
    fn base(&self) -> &'q str {
        self.question.controls.first().copied().unwrap_or("{}")
    }

    fn arguments(&self) -> &'q str {
        self.question.arguments.unwrap_or("{}")
    }

    fn change(&self) -> &Change {
        self.change.get_or_init(|| Change::between(self.base(), self.arguments()))
    }

    fn weigh(&mut self, reply: &'r Reply) -> Pending<'q, Round<'r>> {
        Ok(Round::Decided(match (self.question.expected, reply) {
            (_, Reply::NotTheTool) => Cause::NotTheTool,
            (_, Reply::Transient(transient)) => Cause::Transient(transient.clone()),
            (_, Reply::Unsent(error)) => Cause::Step(error.clone()),
            (_, Reply::Malformed) => Cause::MalformedResult,
            (_, Reply::Missing(failed)) => self.missing(failed)?,
            (_, Reply::Crash(_, clarity)) => return self.crash(*clarity),
            (_, Reply::Panicked(answer, panic)) => return self.panic(answer, panic),
            (_, Reply::Unexplained(error)) => return self.unexplained(error),

            (
                Verdict::Accept,
                Reply::Success | Reply::UnflaggedError(_) | Reply::BusinessError(_),
            ) => Cause::Proven,
            (Verdict::Accept, Reply::OutputFault(_)) => Cause::OutputRefusedBySdk,
            (Verdict::Accept, Reply::Refusal(..)) => {
                self.blame(is_refusal)?.unwrap_or(Cause::RefusedValid)
            }

            (Verdict::Reject, Reply::Success) => Cause::AcceptedInvalid,
            (Verdict::Reject, Reply::UnflaggedError(_)) => Cause::RefusedWithoutFlag,
            (Verdict::Reject, Reply::BusinessError(_) | Reply::OutputFault(_)) => {
                Cause::AcceptedThenFailed
            }
            (Verdict::Reject, Reply::Refusal(..))
                if is_refusal(self.replies.recall_or_send(self.base())?) =>
            {
                self.blame(is_refusal)?.unwrap_or(Cause::ControlFails)
            }
            (Verdict::Reject, Reply::Refusal(..)) => Cause::Proven,
        }))
    }

    fn missing(&mut self, failed: &SessionError) -> Pending<'q, Cause> {
        let cause = Cause::from(failed.clone());
        if cause.status() != Status::Failed || cause.is_start_failure() {
            return Ok(cause);
        }
        Ok(self.blame(is_crash)?.unwrap_or(cause))
    }

    fn crash(&mut self, clarity: Clarity) -> Pending<'q, Round<'r>> {
        let again = self.replies.case()?;
        if !matches!(again, Reply::Crash(..)) {
            return Ok(Round::Again(again));
        }
        Ok(Round::Decided(match clarity {
            Clarity::Clear => self.blame(is_crash)?.unwrap_or(Cause::Crashed),
            Clarity::MaybeBinding
                if self.question.expected == Verdict::Reject && self.change().upsets_types() =>
            {
                Cause::CrashOrBinding
            }
            _ if self.replies.send(self.base())?.has_succeeded() => Cause::Crashed,
            _ => Cause::UnclearCrash,
        }))
    }

    /// A log can quote a panic, and the panic of an earlier call can come late.
    fn panic(&mut self, answer: &'r Reply, panic: &str) -> Pending<'q, Round<'r>> {
        let base = self.replies.recall_or_send(self.base())?;
        if matches!(base, Reply::Panicked(..)) && base.has_succeeded() {
            return Ok(Round::Again(answer));
        }
        let again = self.replies.case()?;
        if !is_crash(again) {
            return Ok(Round::Again(again));
        }
        Ok(Round::Decided(self.blame(is_crash)?.unwrap_or(Cause::Panicked(panic.to_owned()))))
    }

    /// Follows the valid calls that the case comes from for as long as they go wrong alike, and points at
    /// the test of the last one.
    fn blame(&mut self, is_alike: fn(&Reply) -> bool) -> Pending<'q, Option<Cause>> {
        let (mut earlier, calls) = self.question.earlier;
        let is_test_of = |case: &Case, call| {
            case.expected == Verdict::Accept && case.arguments.as_deref() == call
        };
        // Many cases make the smallest call again.
        let smallest = earlier.first().filter(|first| is_test_of(first, self.question.arguments));
        let (mut culprit, mut call) = (smallest, self.base());
        while let Some(position) = earlier.iter().position(|case| is_test_of(case, Some(call)))
            && smallest.is_none()
            && is_alike(self.replies.recall_or_send(call)?)
        {
            let owner = &earlier[position];
            (culprit, earlier) = (Some(owner), &earlier[..position]);
            call = owner.controls.first().map_or("", |index| &calls[*index]);
        }
        Ok(culprit.map(|case| Cause::ValidCallFails { test: case.name.clone() }))
    }
}

fn is_refusal(reply: &Reply) -> bool {
    matches!(reply.answer(), Reply::Refusal(..))
}

pub(crate) fn is_crash(reply: &Reply) -> bool {
    match reply {
        Reply::Missing(failed) => Cause::NoReply(failed.clone()).status() == Status::Failed,
        other => matches!(other, Reply::Crash(_, Clarity::Clear) | Reply::Panicked(..)),
    }
}
