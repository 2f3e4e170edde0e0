//! Rulings on replies. It does no I/O.
//!
//! MCP reports bad arguments and failed business alike, so an error alone proves nothing. A pass needs
//! evidence, a failure needs evidence, and the rest is inconclusive.
//!
//! [`judge`] gets the replies so far, and gives a cause or the next call that it needs. It starts over
//! with each new reply. For `qty: 11` and the reply "cannot do that", it asks for the case again, then for
//! its two controls, then for the case a third time. With those five replies it says `Proven`.

mod change;
mod clash;
mod companion;
pub(crate) mod fidelity;
pub(crate) mod grade;
#[cfg(test)]
mod recorded;
mod replies;
pub(crate) mod result;
mod sameness;
#[cfg(test)]
mod tests;
mod unexplained;

use std::cell::OnceCell;
use std::sync::Arc;

use mcp_verdict_fuzzer::{Case, Kind, Verdict};
use serde_json::Value;

pub(crate) use self::change::Change;
pub(crate) use self::replies::Need;
use self::replies::{Needing, Replies};
use crate::outcome::{ArgumentFault, Cause, Crash, Doubt, ResultFault, Status};
use crate::reply::{Clarity, Reply};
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
    /// Whether an `enum` or a `const` of the tool's schema has this text, which we then have not made up.
    pub(crate) is_member: &'q dyn Fn(&str) -> bool,
    /// Whether the tool's schema allows a call.
    pub(crate) is_valid: &'q dyn Fn(&Value) -> bool,
}

/// `replies` answer the needs so far, in order. Only a `Recall` can be answered with `None`.
pub(crate) fn judge<'q>(question: &Question<'q>, replies: &[Option<Reply>]) -> Needing<'q, Cause> {
    let replies = Replies(replies.iter());
    let mut judge = Judge { question, replies, change: OnceCell::new(), base_has_worked: false };
    let mut reply = judge.replies.case()?;
    for _ in 0..MOST_ROUNDS {
        match judge.rule_on(reply)? {
            Round::Decided(cause) => return judge.narrow_down(cause, reply),
            Round::Again(other) => reply = other,
        }
    }
    Ok(Doubt::Unrepeatable.into())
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
    /// The case was sent again and got this other reply, which is the one to rule on.
    Again(&'r Reply),
}

fn decided<'q, 'r>(cause: impl Into<Cause>) -> Needing<'q, Round<'r>> {
    Ok(Round::Decided(cause.into()))
}

impl<'q, 'r> Judge<'_, 'q, 'r> {
    /// The valid call that the case was made from.
    fn base(&self) -> &'q str {
        self.question.controls.first().copied().unwrap_or("{}")
    }

    fn arguments(&self) -> &'q str {
        self.question.arguments.unwrap_or("{}")
    }

    fn change(&self) -> &Change {
        self.change.get_or_init(|| Change::between(self.base(), self.arguments()))
    }

    fn rule_on(&mut self, reply: &'r Reply) -> Needing<'q, Round<'r>> {
        match (self.question.expected, reply) {
            (_, Reply::NotTheTool) => decided(Doubt::NotTheTool),
            (_, Reply::Transient(error)) => decided(Doubt::Transient(error.clone())),
            (_, Reply::Malformed) => decided(ResultFault::NotAnObject),
            (_, Reply::Missing(failed)) => self.missing(failed),
            (_, Reply::Crash(_, clarity)) => self.crash(*clarity),
            (_, Reply::Panicked(answer, panic)) => self.panic(answer, panic),
            (_, Reply::Unexplained(error)) => self.unexplained(error),

            (
                Verdict::Accept,
                Reply::Success | Reply::UnflaggedError(_) | Reply::BusinessError(_),
            ) => decided(Cause::Proven),
            (Verdict::Accept, Reply::OutputFault(_)) => decided(ResultFault::RefusedBySdk),
            (Verdict::Accept, Reply::Refusal(..)) => {
                self.unless_base_is_alike(is_refusal, ArgumentFault::RefusedValid.into())
            }

            (Verdict::Reject, Reply::Success) => decided(ArgumentFault::AcceptedInvalid),
            (Verdict::Reject, Reply::UnflaggedError(_)) => {
                decided(ArgumentFault::RefusedWithoutFlag)
            }
            (Verdict::Reject, Reply::BusinessError(_) | Reply::OutputFault(_)) => {
                decided(ArgumentFault::AcceptedThenFailed)
            }
            (Verdict::Reject, Reply::Refusal(..))
                if is_refusal(self.replies.recall_or_send(self.base())?) =>
            {
                self.unless_base_is_alike(is_refusal, Doubt::ControlFails.into())
            }
            (Verdict::Reject, Reply::Refusal(..)) => decided(Cause::Proven),
        }
    }

    /// Where optional properties are involved, looks for the ones that are at fault.
    fn narrow_down(&mut self, cause: Cause, reply: &Reply) -> Needing<'q, Cause> {
        match (self.question.kind, reply.error()) {
            (Kind::ValidFull, _) => self.look_for_clash(cause),
            (Kind::ValidOptional | Kind::ValidMember, Some(error)) => {
                self.look_for_companion(cause, error)
            }
            _ => Ok(cause),
        }
    }

    fn missing(&mut self, failed: &SessionError) -> Needing<'q, Round<'r>> {
        let cause = Cause::from(failed.clone());
        if cause.status() != Status::Failed || cause.is_start_failure() {
            return decided(cause);
        }
        self.unless_base_is_alike(is_crash, cause)
    }

    fn crash(&mut self, clarity: Clarity) -> Needing<'q, Round<'r>> {
        let again = self.replies.case()?;
        if !matches!(again, Reply::Crash(..)) {
            return Ok(Round::Again(again));
        }
        match clarity {
            Clarity::Clear => self.unless_base_is_alike(is_crash, Crash::InReply.into()),
            Clarity::MaybeBinding
                if self.question.expected == Verdict::Reject && self.change().upsets_types() =>
            {
                decided(Doubt::CrashOrBinding)
            }
            _ => match self.replies.send(self.base())? {
                base if base.has_succeeded() => decided(Crash::InReply),
                // The tool can word an error of its own, as it does for the valid call, and here it did not.
                Reply::Unexplained(error) | Reply::UnflaggedError(error)
                    if self.question.expected == Verdict::Reject
                        && !error.is_about_credentials() =>
                {
                    decided(Crash::InReply)
                }
                _ => decided(Doubt::UnclearCrash),
            },
        }
    }

    /// A panic has to come twice, since a log can quote one, and that of an earlier call can come late.
    fn panic(&mut self, answer: &'r Reply, panic: &str) -> Needing<'q, Round<'r>> {
        let base = self.replies.recall_or_send(self.base())?;
        if matches!(base, Reply::Panicked(..)) && base.has_succeeded() {
            return Ok(Round::Again(answer));
        }
        let again = self.replies.case()?;
        if !is_crash(again) {
            return Ok(Round::Again(again));
        }
        self.unless_base_is_alike(is_crash, Crash::Panic(panic.to_owned()).into())
    }

    /// Decides on `cause`, unless the valid call goes wrong alike. Then it follows the valid calls that the
    /// case comes from for as long as they do, and points at the test of the last one.
    fn unless_base_is_alike(
        &mut self,
        is_alike: fn(&Reply) -> bool,
        cause: Cause,
    ) -> Needing<'q, Round<'r>> {
        let (mut earlier, calls) = self.question.earlier;
        let is_test_of = |case: &Case, call| {
            case.expected == Verdict::Accept && case.arguments.as_deref() == call
        };
        // Many cases make the smallest call again.
        let smallest = earlier.first().filter(|first| is_test_of(first, self.question.arguments));
        let (mut culprit, mut call) = (smallest, self.base());
        while smallest.is_none()
            && let Some(position) = earlier.iter().position(|case| is_test_of(case, Some(call)))
            && is_alike(self.replies.recall_or_send(call)?)
        {
            let owner = &earlier[position];
            (culprit, earlier) = (Some(owner), &earlier[..position]);
            call = owner.controls.first().map_or("", |index| &calls[*index]);
        }
        match culprit {
            Some(case) => decided(Doubt::ValidCallFails { test: case.name.clone() }),
            None => decided(cause),
        }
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
