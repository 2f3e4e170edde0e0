//! From replies to a cause, or to the next call to make. It does no I/O.
//!
//! MCP reports bad arguments and failed business alike, so an error alone proves nothing. A pass needs
//! evidence, a failure needs evidence, and the rest is inconclusive.

mod reply;
mod sameness;
#[cfg(test)]
mod tests;

use mcp_verdict_fuzzer::Verdict;

pub(crate) use self::reply::{Reply, ToolError};
use crate::cause::Cause;

const INTERNAL_ERROR: i64 = -32603;

pub(crate) struct Question<'q> {
    pub(crate) expected: Verdict,
    pub(crate) arguments: Option<&'q str>,
    /// The valid call that the case was made from, then one with another value at the changed place.
    pub(crate) controls: Vec<&'q str>,
}

/// What the judge has to see next.
pub(crate) enum Need<'q> {
    Case,
    Control(&'q str),
    /// The reply that this valid call got earlier, if it was made.
    Recall(&'q str),
}

/// `replies` answer the needs so far, in order. The judge starts over each time, and stops at the first
/// need that has no answer yet.
pub(crate) fn judge<'q>(
    question: &Question<'q>,
    replies: &[Option<Reply>],
) -> Result<Cause, Need<'q>> {
    let mut replies = replies.iter();
    let mut next = |need| replies.next().map(Option::as_ref).ok_or(need);
    Ok(match (question.expected, next(Need::Case)?.unwrap_or(&Reply::Broken)) {
        (_, Reply::Broken) => Cause::MalformedResult,
        (_, Reply::NotTheTool) => Cause::NotTheTool,
        (Verdict::Accept, Reply::Success | Reply::BusinessError(_)) => Cause::Proven,
        (Verdict::Accept, Reply::Refusal(_)) => Cause::RefusedValid,
        (Verdict::Accept, Reply::Unexplained(_)) => {
            for control in &question.controls {
                if !matches!(next(Need::Control(control))?, Some(Reply::Success)) {
                    return Ok(Cause::ControlFails);
                }
            }
            Cause::OnlyThisFails
        }
        (Verdict::Reject, Reply::Success) => Cause::AcceptedInvalid,
        (Verdict::Reject, Reply::BusinessError(_)) => Cause::AcceptedThenFailed,
        (Verdict::Reject, Reply::Refusal(_)) => {
            let Some(base) = question.controls.first() else { return Ok(Cause::Proven) };
            let reply = match next(Need::Recall(base))? {
                None => next(Need::Control(base))?,
                recalled => recalled,
            };
            if matches!(reply, Some(Reply::Refusal(_))) {
                Cause::ControlRefused
            } else {
                Cause::Proven
            }
        }
        (Verdict::Reject, Reply::Unexplained(error)) => {
            let case = (error, question.arguments.unwrap_or("{}"));
            for control in &question.controls {
                let reply = next(Need::Control(control))?.unwrap_or(&Reply::Broken);
                match reply.error() {
                    Some(other) if sameness::is_same(case, (other, control)) => {
                        return Ok(Cause::SameError);
                    }
                    // Without an answer to compare with, the error could be about anything.
                    None if !matches!(reply, Reply::Success) => return Ok(Cause::ControlFails),
                    _ => {}
                }
            }
            if error.code == Some(INTERNAL_ERROR) { Cause::InternalError } else { Cause::Proven }
        }
    })
}
