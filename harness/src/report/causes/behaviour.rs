//! A tool does not do its work.

use std::fmt::Write;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::{excerpt, printable};

use super::Description;
use crate::outcome::BehaviourFault;
use crate::reply::Language::{JavaScript, Python};
use crate::report::Renderer;
use crate::report::advice::{Advice, plain};
use crate::snapshot::replies::Difference;

const SHOWN_LINES: usize = 40;
const KEEP_TEXT: Advice = Advice(
    "Store and read the text as plain data: not as a template or a pattern, and not in pieces of bytes.",
    &[
        (JavaScript, "`replace` expands `$&` in a string, so pass it a function."),
        (Python, "`re.sub` expands backslashes in a string, so pass it a function."),
    ],
);
pub(in crate::report) const LOCK: Advice = plain(
    "Clients send calls in parallel. Hold a lock from reading the store to writing it, or queue the writes.",
);

impl Renderer {
    /// What a failure shows beyond the request and its reply.
    pub(in crate::report) fn behaviour_rows(
        &self,
        fault: &BehaviourFault,
    ) -> Vec<(&'static str, String)> {
        let quoted = |text: &str| printable(&compact(&text.into())).into_owned();
        match fault {
            BehaviourFault::OtherReplies { differences, .. } => {
                let update = self.rerun.overwrite();
                vec![("diff", diff(differences)), ("update", update)]
            }
            BehaviourFault::TextChanged { written, read } => {
                vec![("written", quoted(written)), ("came back", quoted(read))]
            }
            BehaviourFault::LostWrites { lost, acknowledged } => {
                vec![(
                    "lost",
                    format!(
                        "{lost} of {acknowledged}, and some in an earlier round. In series, none is"
                    ),
                )]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn describe_behaviour(&self, fault: &BehaviourFault) -> Description {
        match fault {
            BehaviourFault::NeverWorked => Description::new(
                "never-worked",
                "no valid call got a real success, which `require-success` demands",
                plain(
                    "Run `{learn}`, give the tool known-good `arguments` in verdict.toml, or set `run = false` for it.",
                ),
            ),
            BehaviourFault::StoppedWorking(step) => {
                let place = step
                    .as_ref()
                    .map(|error| format!(", {}", self.step_error(error)))
                    .unwrap_or_default();
                Description::new(
                    "stopped-working",
                    format!("a call that worked for `learn` no longer does{place}"),
                    plain(
                        "If the tool is broken, mend it. If it has changed on purpose, run `learn` again.",
                    ),
                )
            }
            BehaviourFault::CredentialsExpired => Description::new(
                "credentials-expired",
                "the credentials that worked earlier in this run are now refused",
                plain("Renew them, with a lifetime that covers the whole run."),
            ),
            BehaviourFault::OtherReplies { tool, .. } => Description::new(
                "other-replies",
                format!("`{}` answers otherwise than verdict.replies says", printable(tool)),
                plain(
                    "If the change is meant, update the file, and commit it. To leave out a part that varies, add a regex to `mask` in verdict.toml.",
                ),
            ),
            BehaviourFault::NotStored => Description::new(
                "not-stored",
                "a text that read back for `learn` no longer does",
                plain(
                    "If the tool or its reader is broken, mend it. If it has changed on purpose, run `learn` again.",
                ),
            ),
            BehaviourFault::TextChanged { .. } => Description::new(
                "text-changed",
                "a text does not read back as it was written",
                KEEP_TEXT,
            ),
            BehaviourFault::LostWrites { .. } => Description::new(
                "lost-writes",
                "calls in parallel are acknowledged, and then lost",
                LOCK,
            ),
            BehaviourFault::UnexpectedReply(error) => {
                Description::new("unexpected-reply", self.step_error(error), None)
            }
        }
    }
}

fn diff(differences: &[(String, Difference)]) -> String {
    let mut lines = Vec::new();
    for (request, Difference { saved, new }) in differences {
        lines.push(request.clone());
        for (sign, answer) in [('-', saved), ('+', new)] {
            lines.extend(
                answer
                    .lines
                    .iter()
                    .cloned()
                    .chain(answer.rest.to_line())
                    .map(|line| format!("{sign}   {line}")),
            );
        }
    }
    let mut shown = lines
        .iter()
        .take(SHOWN_LINES)
        .map(|line| excerpt(line, 300))
        .collect::<Vec<_>>()
        .join("\n");
    if lines.len() > SHOWN_LINES {
        let _ = write!(shown, "\nand {} more lines", lines.len() - SHOWN_LINES);
    }
    shown
}
