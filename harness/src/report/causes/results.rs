//! A tool crashes, gives a result that clients cannot use, or does not do its work.

use super::Description;
use crate::outcome::{BehaviourFault, Crash, ResultFault, ShapeError};
use crate::report::Renderer;
use crate::report::advice::{Advice, CRASH, plain};
use crate::report::renderer::{SHOWN_NAME, SHOWN_TEXT};
use crate::secrets;

const SHAPE: Advice = plain(
    "Return `{\"content\": [{\"type\": \"text\", \"text\": …}]}`, with any JSON as text or in \
     `structuredContent`. Clients refuse any other shape.",
);
const OUTPUT_SCHEMA: Advice = plain(
    "Return `structuredContent` that fits the tool's `outputSchema`, or correct that schema. An error is \
     best left without any.",
);

impl Renderer {
    pub(super) fn describe_crash(&self, crash: &Crash) -> Description {
        match crash {
            Crash::InReply => Description::new("crashed", "the tool crashed", CRASH),
            Crash::Panic(panic) => {
                let headline =
                    format!("the server panicked: {}", self.server_text(panic, SHOWN_TEXT));
                Description::new("panicked", headline, CRASH)
            }
            Crash::AfterReply(error) => Description::new(
                "breaks-after-reply",
                format!(
                    "the server replies, and then breaks down. For the next request, {}",
                    self.no_reply(error)
                ),
                plain("Look at what the tool leaves running after it has replied."),
            ),
        }
    }

    pub(super) fn describe_result(&self, fault: &ResultFault) -> Description {
        let does_not_fit =
            |why: &str| format!("the result does not fit the tool's `outputSchema`{why}");
        match fault {
            ResultFault::NotAnObject => {
                Description::new("malformed-result", "the result is not an object", CRASH)
            }
            ResultFault::Shape(error) => {
                let headline =
                    format!("the result is no `CallToolResult`: {}", self.shape_error(error));
                Description::new("misshapen-result", headline, SHAPE)
            }
            ResultFault::NoStructuredContent => Description::new(
                "no-structured-content",
                does_not_fit(": it has no `structuredContent`"),
                OUTPUT_SCHEMA,
            ),
            ResultFault::BreaksOutputSchema(violation) => {
                let violation = format!(": {}", secrets::excerpt(violation, SHOWN_TEXT));
                Description::new("breaks-output-schema", does_not_fit(&violation), OUTPUT_SCHEMA)
            }
            ResultFault::RefusedBySdk => {
                let headline = format!("the server's SDK says that {}", does_not_fit(""));
                Description::new("output-refused-by-sdk", headline, OUTPUT_SCHEMA)
            }
        }
    }

    fn shape_error(&self, error: &ShapeError) -> String {
        match error {
            ShapeError::Wants(place, kind) => format!("#{place} must be {kind}"),
            ShapeError::UnknownBlock(place, kind) => {
                let kind = self.server_text(kind, SHOWN_NAME);
                format!(
                    "#{place} has the type `{kind}`, which the agreed protocol version does not have"
                )
            }
        }
    }

    pub(super) fn describe_behaviour(&self, fault: &BehaviourFault) -> Description {
        match fault {
            BehaviourFault::NeverWorked => Description::new(
                "never-worked",
                "no valid call got a real success, which `require-success` demands",
                plain(
                    "Run `learn`, give the tool known-good `arguments` in verdict.toml, or set `run = false` for it.",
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
            BehaviourFault::UnexpectedReply(error) => {
                Description::new("unexpected-reply", self.step_error(error), None)
            }
        }
    }
}
