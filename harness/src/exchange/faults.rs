//! What any reply owes to a client, whatever the verdict on the arguments.

use mcp_verdict_core::validator::Fit;
use serde_json::Value;

use super::flaws::TOOL_RESULT;
use super::{Effect, Exchange, refused_by_clients};
use crate::backend::{MOST_POLLS, MOST_REQUESTS};
use crate::reply::{Clarity, Reply, Resend, Transient};
use crate::seal::Refusal;
use crate::session::{CallError, MessageFlaw, SessionError, Stage, Unmet};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Level, doubt, failure};
use crate::words::{
    CRASH, PROTOCOL, SHOWN_TEXT, advice_without_reply, no_reply, requests_text, seal, server_text,
    shown, start_in_project,
};

pub(crate) const NO_REPLY: Cause = Cause::failure("no-reply", "", "");
pub(crate) const CRASHED: Cause = Cause::failure("crashed", "the tool crashed", CRASH).quoting();
pub(crate) const NOT_THE_TOOL: Cause =
    Cause::doubt("not-the-tool", "the protocol answered, not the tool", PROTOCOL).quoting();
pub(crate) const MADE_UP_ANSWER: Cause = Cause::doubt(
    "made-up-answer",
    "",
    "Give the answer that the server waits for under [backend] in verdict.toml.",
);

pub(crate) const CORRECT_SCHEMA: &str = "Correct the tool's schema at that place.";
const UNFIT: &str = "the result does not fit the tool's `outputSchema`";
const OUTPUT_SCHEMA: &str = "Return `structuredContent` that fits the tool's `outputSchema`, or correct that schema. \
    An error is best left without any.";

impl From<SessionError> for Finding {
    fn from(failed: SessionError) -> Self {
        let mut finding =
            NO_REPLY.advising(advice_without_reply(&failed)).saying(no_reply(&failed));
        finding.level = level_without_reply(&failed);
        finding.rows.push(("sent", requests_text(failed.start_requests())));
        finding.rows.extend(start_in_project(&failed).map(|text| ("also", text)));
        (finding.refused, finding.stderr) = (failed.refused.to_vec(), failed.stderr.to_string());
        finding.reply = Some(Reply::Missing(Box::new(failed)));
        finding
    }
}

fn level_without_reply(failed: &SessionError) -> Level {
    use CallError::{GivenUp, HttpStatus, TooDeep, Unauthorized};
    match (failed.stage, &failed.error) {
        (_, GivenUp) => Level::Ignored,
        // HTTP turned the request away before the tool could see it, or the limit is ours.
        (Stage::Request, HttpStatus { status: 400..500, .. } | Unauthorized(_) | TooDeep) => {
            Level::Inconclusive
        }
        _ => Level::Failed,
    }
}

impl From<Transient> for Finding {
    fn from(error: Transient) -> Self {
        let mut finding = if let refused @ [_, ..] = &error.refused[..] {
            let (headline, advice) = (seal::headline(refused), seal::advice(refused));
            let finding = match refused.iter().all(Refusal::is_write) {
                true => doubt("write-refused", headline, advice),
                false => doubt("sealed", headline, advice),
            };
            // A temporary file has a new name in each call.
            finding.grouped_by(seal::line_to_allow(refused).unwrap_or_default())
        } else if error.is_rate_limit {
            let advice =
                "Set `rate-limit` in a verdict.toml to the calls per second that the server takes.";
            doubt("rate-limit", "the call met a rate limit, which outlasted the retries", advice)
        } else if error.resend == Resend::Forbidden {
            doubt(
                "not-resent",
                "the reply was lost, and the call was not sent again, since the server may have run it",
                "The reply was lost on the way, so the call may have run. It is sent again only to a tool that \
                 is marked read-only or idempotent, or where all data is scratch.",
            )
        } else {
            let advice =
                "Something that the server needs did not answer. Start it, or a mock of it.";
            doubt("outage", "the call met an outage, which outlasted the retries", advice)
        };
        finding.reply = Some(Reply::Transient(error));
        finding
    }
}

/// Whether the server ended, hung, panicked, or answered with a runtime's message for a programming error.
pub(crate) fn is_crash(reply: &Reply) -> bool {
    match reply {
        Reply::Missing(failed) => level_without_reply(failed) == Level::Failed,
        other => matches!(other, Reply::Crash(_, Clarity::Clear) | Reply::Panicked(..)),
    }
}

/// Why a reply is neither a result nor an orderly error, as far as the reply alone tells.
pub(crate) fn of_reply(reply: &Reply) -> Option<Finding> {
    Some(match reply {
        Reply::Missing(failed) => SessionError::clone(failed).into(),
        Reply::Transient(error) => error.clone().into(),
        Reply::Crash(_, Clarity::Clear) => CRASHED.into(),
        Reply::Panicked(_, panic) => failure(
            "panicked",
            format!("the server panicked: {}", server_text(panic, SHOWN_TEXT)),
            CRASH,
        ),
        Reply::Malformed => failure("malformed-result", "the result is not an object", TOOL_RESULT),
        Reply::OutputFault(_) => failure(
            "output-refused-by-sdk",
            format!("the server's SDK says that {UNFIT}"),
            OUTPUT_SCHEMA,
        ),
        Reply::NotTheTool => NOT_THE_TOOL.into(),
        _ => return None,
    })
}

impl Exchange {
    /// Why the reply of a tool is neither a usable result nor an orderly error.
    pub(crate) fn fault(&self, tool: &Tool) -> Option<Finding> {
        let unusable = || self.denial(tool).or_else(|| self.flaw(tool));
        match &self.reply {
            _ if self.has_met_request_limit() && !self.has_succeeded() => {
                Some(self.left_by_backend())
            }
            Reply::Missing(_) if self.has_invented_answer() => Some(self.left_by_backend()),
            Reply::NotTheTool => unusable().or_else(|| Some(self.not_the_tool())),
            reply => of_reply(reply).or_else(unusable),
        }
    }

    /// For a call that got no reply after a made-up answer. The server may poll for a state that never comes.
    fn left_by_backend(&self) -> Finding {
        let what = match () {
            _ if self.requests.len() > MOST_REQUESTS => {
                &format!("met the limit of {MOST_REQUESTS} requests")
            }
            _ if self.has_met_request_limit() => {
                &format!("met the limit of {MOST_POLLS} equal requests in a row")
            }
            _ if self.has_timed_out() => "met the limit on time",
            _ => "ended the server",
        };
        MADE_UP_ANSWER
            .saying(format!("after an answer that the stand-in backend made up, the call {what}"))
    }

    /// The server says that it has no such tool.
    pub(crate) fn denial(&self, tool: &Tool) -> Option<Finding> {
        let takes_tool_names =
            || tool.definition["inputSchema"].to_string().to_lowercase().contains("tool");
        let message = self
            .answer
            .as_ref()
            .ok()
            .filter(|_| !self.has_succeeded() && self.requests.is_empty())?;
        let headline = "the server lists the tool, but says that it has no such tool";
        message.denies(tool.name(), takes_tool_names).then(|| {
            failure(
                "unknown-tool",
                headline,
                "Give the tool a handler, or take it out of the list.",
            )
        })
    }

    /// What the official clients refuse in the response, or in a request that the server sent before it.
    pub(crate) fn flaws(&self) -> Vec<&MessageFlaw> {
        let flaws = self.effects.iter();
        flaws
            .filter_map(|effect| if let Effect::Flawed(flaw) = effect { Some(flaw) } else { None })
            .collect()
    }

    pub(crate) fn unmet(&self) -> Option<Unmet> {
        let mut effects = self.effects.iter();
        effects.find_map(
            |effect| if let Effect::AskedClient(unmet) = effect { Some(*unmet) } else { None },
        )
    }

    /// Why the tool did not get to answer.
    pub(crate) fn not_the_tool(&self) -> Finding {
        match self.unmet() {
            None => NOT_THE_TOOL.into(),
            Some(Unmet::NotOffered(Some(capability))) => doubt(
                "capability-not-offered",
                format!("the server needs the client's `{}`", capability.name()),
                "Add it to `capabilities` in a verdict.toml. A server must not ask a client that has not declared it.",
            ),
            Some(Unmet::NotOffered(None)) => doubt(
                "capability-not-offered",
                "the server asks the client for something that no test can give, such as a visit to a web page",
                "Give the tool `arguments` with which it does not ask, or set `run = false` for it.",
            ),
            Some(Unmet::Tasks) => doubt(
                "capability-not-offered",
                "the tool needs the tasks extension of 2026-07-28, which mcp-verdict does not speak",
                "Let it answer at once for a client without that extension, or set `run = false` for it.",
            ),
            Some(Unmet::Declined) => doubt(
                "form-declined",
                "the tool asked the user, and the tests declined",
                "If all data is scratch, set `run-destructive = true`. The tests then fill in forms, with the \
                 values of [answers].",
            ),
        }
    }

    /// What clients refuse in the reply, or what is wrong with its `structuredContent`.
    pub(crate) fn flaw(&self, tool: &Tool) -> Option<Finding> {
        self.answer.as_ref().ok()?;
        refused_by_clients(&self.flaws()).or_else(|| {
            let result = self.response.get("result").filter(|result| result.is_object())?;
            flaw_in_structure(tool, result).filter(|_| {
                !matches!(self.reply.answer(), Reply::NotTheTool) && !self.has_invented_answer()
            })
        })
    }
}

fn flaw_in_structure(tool: &Tool, result: &Value) -> Option<Finding> {
    // An error needs no `structuredContent`, but clients check one that it has, and then hide the error.
    let is_error = result["isError"] == true;
    Some(match (tool.output_schema()?, result.get("structuredContent")) {
        (Err(_), _) | (_, None) if is_error => return None,
        (Err(error), _) => doubt(
            "invalid-output-schema",
            format!("the `outputSchema` is invalid {error}"),
            CORRECT_SCHEMA,
        ),
        (Ok(_), None) => failure(
            "no-structured-content",
            format!("{UNFIT}: it has no `structuredContent`"),
            OUTPUT_SCHEMA,
        ),
        (Ok(schema), Some(content)) => match schema.check(content) {
            Fit::Fits | Fit::Disputed => return None,
            Fit::Breaks(violation) => {
                let rule = violation.split(' ').filter(|word| word.starts_with("#/")).nth(1);
                failure(
                    "breaks-output-schema",
                    format!("{UNFIT}: {}", shown(&violation)),
                    OUTPUT_SCHEMA,
                )
                .grouped_by(rule.unwrap_or_default())
            }
            Fit::TooLarge => {
                let headline =
                    "checking the result against its `outputSchema` is past the limit on work";
                doubt("result-too-large", headline, "")
            }
        },
    })
}
