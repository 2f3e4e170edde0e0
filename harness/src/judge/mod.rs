//! From a reply to a ruling.
//!
//! MCP reports bad arguments and failed business alike, so an error alone proves nothing. A pass needs
//! evidence, a failure needs evidence, and the rest is inconclusive.

mod reply;
mod sameness;
#[cfg(test)]
mod tests;

use mcp_verdict_fuzzer::Verdict;

pub(crate) use self::reply::{Reply, ToolError};

const INTERNAL_ERROR: i64 = -32603;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ruling {
    Pass,
    Fail(Failure),
    Inconclusive(Doubt),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Broken,
    Accepted,
    Refused,
    /// A valid call gets an error that its controls do not.
    OnlyThisFails,
    InternalError,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    NotTheTool,
    ControlFails,
    ControlRefused,
    SameError,
}

/// The valid calls that a case is compared with.
pub(crate) trait Controls {
    /// Whether the call that the case was made from is refused. The answer may be remembered.
    fn is_base_refused(&mut self) -> bool;

    /// Sends the next control afresh, and gives its arguments and its reply.
    fn next(&mut self) -> Option<(&str, Reply)>;
}

pub(crate) fn judge(
    expected: Verdict,
    arguments: &str,
    reply: &Reply,
    controls: &mut impl Controls,
) -> Ruling {
    match (expected, reply) {
        (_, Reply::Broken) => Ruling::Fail(Failure::Broken),
        (_, Reply::NotTheTool) => Ruling::Inconclusive(Doubt::NotTheTool),
        (Verdict::Accept, Reply::Success | Reply::BusinessError(_)) => Ruling::Pass,
        (Verdict::Accept, Reply::Refusal(_)) => Ruling::Fail(Failure::Refused),
        (Verdict::Accept, Reply::Unexplained(_)) => {
            while let Some((_, control)) = controls.next() {
                if !matches!(control, Reply::Success) {
                    return Ruling::Inconclusive(Doubt::ControlFails);
                }
            }
            Ruling::Fail(Failure::OnlyThisFails)
        }
        (Verdict::Reject, Reply::Success | Reply::BusinessError(_)) => {
            Ruling::Fail(Failure::Accepted)
        }
        (Verdict::Reject, Reply::Refusal(_)) if controls.is_base_refused() => {
            Ruling::Inconclusive(Doubt::ControlRefused)
        }
        (Verdict::Reject, Reply::Refusal(_)) => Ruling::Pass,
        (Verdict::Reject, Reply::Unexplained(error)) => {
            while let Some((valid, control)) = controls.next() {
                match control.error() {
                    Some(other) if sameness::is_same((error, arguments), (other, valid)) => {
                        return Ruling::Inconclusive(Doubt::SameError);
                    }
                    // Without an answer to compare with, the error could be about anything.
                    None if !matches!(control, Reply::Success) => {
                        return Ruling::Inconclusive(Doubt::ControlFails);
                    }
                    _ => {}
                }
            }
            if error.code == Some(INTERNAL_ERROR) {
                Ruling::Fail(Failure::InternalError)
            } else {
                Ruling::Pass
            }
        }
    }
}
