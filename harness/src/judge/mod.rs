//! Rulings on replies. It does no I/O.
//!
//! MCP reports bad arguments and failed business alike, so an error alone proves nothing. A pass needs
//! evidence, a failure needs evidence, and the rest is inconclusive.
//!
//! [`judge`] gets the replies so far, and gives a verdict or the next call that it needs. It starts over
//! with each new reply. For `qty: 11` and the reply "cannot do that", it asks for the case again, then for
//! its two controls, then for the case a third time. Those five replies are a proof.

pub(crate) mod causes;
mod change;
mod clash;
mod companion;
pub(crate) mod fidelity;
pub(crate) mod grade;
#[cfg(test)]
mod recorded;
mod replies;
mod sameness;
#[cfg(test)]
mod tests;
mod unexplained;

use std::cell::OnceCell;
use std::sync::Arc;

use mcp_verdict_fuzzer::{Case, Kind, Verdict as Expected};
use serde_json::Value;

use self::causes::{
    ACCEPTED_INVALID, ACCEPTED_THEN_FAILED, CONTROL_FAILS, CRASH_OR_BINDING, REFUSED_VALID,
    REFUSED_WITHOUT_FLAG, UNCLEAR_CRASH, UNREPEATABLE, valid_call_fails,
};
pub(crate) use self::change::Change;
pub(crate) use self::replies::Need;
use self::replies::{Needing, Replies};
use crate::exchange::faults::{self, CRASHED, is_crash};
use crate::reply::{Clarity, Reply};
use crate::verdict::{Finding, Proof, Repeat, Verdict};

/// How often a case's reply may change before it counts as unrepeatable.
const MOST_ROUNDS: usize = 4;

pub(crate) struct Question<'q> {
    pub(crate) kind: Kind,
    pub(crate) expected: Expected,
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
pub(crate) fn judge<'q>(
    question: &Question<'q>,
    replies: &[Option<Reply>],
) -> Needing<'q, Verdict> {
    let replies = Replies(replies.iter());
    let mut judge = Judge { question, replies, change: OnceCell::new(), base_has_worked: false };
    let mut reply = judge.replies.case()?;
    for _ in 0..MOST_ROUNDS {
        match judge.rule_on(reply)? {
            Round::Decided(Err(finding)) => return judge.narrow_down(finding, reply).map(Err),
            Round::Decided(proof) => return Ok(proof),
            Round::Again(other) => reply = other,
        }
    }
    Ok(Err(UNREPEATABLE.into()))
}

struct Judge<'j, 'q, 'r> {
    question: &'j Question<'q>,
    replies: Replies<'r>,
    change: OnceCell<Change>,
    /// Whether the valid call was remembered as succeeding in some round.
    base_has_worked: bool,
}

enum Round<'r> {
    Decided(Verdict),
    /// The case was sent again and got this other reply, which is the one to rule on.
    Again(&'r Reply),
}

fn decided<'q, 'r>(finding: impl Into<Finding>) -> Needing<'q, Round<'r>> {
    Ok(Round::Decided(Err(finding.into())))
}

fn proven<'q, 'r>(proof: Proof) -> Needing<'q, Round<'r>> {
    Ok(Round::Decided(Ok(proof)))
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
            (_, Reply::Crash(_, clarity)) if *clarity != Clarity::Clear => {
                self.unclear_crash(*clarity)
            }
            (_, Reply::Panicked(answer, _)) => self.panic(reply, answer),
            (_, Reply::Unexplained(error)) => self.unexplained(error),
            (Expected::Accept, Reply::Refusal(..)) => {
                self.unless_base_is_alike(is_refusal, REFUSED_VALID.into())
            }
            (Expected::Reject, Reply::Success) => decided(ACCEPTED_INVALID),
            (Expected::Reject, Reply::UnflaggedError(_)) => decided(REFUSED_WITHOUT_FLAG),
            (Expected::Reject, Reply::BusinessError(_) | Reply::OutputFault(_)) => {
                decided(ACCEPTED_THEN_FAILED)
            }
            (Expected::Reject, Reply::Refusal(..))
                if is_refusal(self.replies.recall_or_send(self.base())?) =>
            {
                self.unless_base_is_alike(is_refusal, CONTROL_FAILS.into())
            }
            (Expected::Reject, Reply::Refusal(error, _)) => proven(Proof::of_refusal(error)),
            _ => match (Proof::of_answer(reply), faults::of_reply(reply)) {
                (_, Some(fault)) if is_crash(reply) && !fault.is_start_failure() => {
                    self.unless_base_is_alike(is_crash, fault)
                }
                (proof, fault) => {
                    Ok(Round::Decided(proof.ok_or_else(|| fault.expect("it is no answer"))))
                }
            },
        }
    }

    /// Where optional properties are involved, looks for the ones that are at fault.
    fn narrow_down(&mut self, finding: Finding, reply: &Reply) -> Needing<'q, Finding> {
        let narrower = match (self.question.kind, reply.error()) {
            (Kind::ValidFull, _) => self.look_for_clash(&finding)?,
            (Kind::ValidOptional | Kind::ValidMember, Some(error)) => {
                self.look_for_companion(&finding, error)?
            }
            _ => None,
        };
        Ok(narrower.map_or(finding, |narrower| narrower.repeated(Repeat::IfLeftovers)))
    }

    fn unclear_crash(&mut self, clarity: Clarity) -> Needing<'q, Round<'r>> {
        let again = self.replies.case()?;
        if !matches!(again, Reply::Crash(..)) {
            return Ok(Round::Again(again));
        }
        match clarity {
            Clarity::MaybeBinding
                if self.question.expected == Expected::Reject && self.change().upsets_types() =>
            {
                decided(CRASH_OR_BINDING)
            }
            _ => match self.replies.send(self.base())? {
                base if base.has_succeeded() => decided(CRASHED),
                // The tool can word an error of its own, as it does for the valid call, and here it did not.
                Reply::Unexplained(error) | Reply::UnflaggedError(error)
                    if self.question.expected == Expected::Reject
                        && !error.is_about_credentials() =>
                {
                    decided(CRASHED)
                }
                _ => decided(UNCLEAR_CRASH),
            },
        }
    }

    /// A panic has to come twice, since a log can quote one, and that of an earlier call can come late.
    fn panic(&mut self, reply: &Reply, answer: &'r Reply) -> Needing<'q, Round<'r>> {
        let base = self.replies.recall_or_send(self.base())?;
        if matches!(base, Reply::Panicked(..)) && base.has_succeeded() {
            return Ok(Round::Again(answer));
        }
        let again = self.replies.case()?;
        if !is_crash(again) {
            return Ok(Round::Again(again));
        }
        self.unless_base_is_alike(is_crash, faults::of_reply(reply).expect("it is a panic"))
    }

    /// Decides on `finding`, unless the valid call goes wrong alike. Then it follows the valid calls that the
    /// case comes from for as long as they do, and points at the test of the last one.
    fn unless_base_is_alike(
        &mut self,
        is_alike: fn(&Reply) -> bool,
        finding: Finding,
    ) -> Needing<'q, Round<'r>> {
        let (mut earlier, calls) = self.question.earlier;
        let is_test_of = |case: &Case, call| {
            case.expected == Expected::Accept && case.arguments.as_deref() == call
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
        decided(culprit.map_or(finding, valid_call_fails))
    }
}

fn is_refusal(reply: &Reply) -> bool {
    matches!(reply.answer(), Reply::Refusal(..))
}
