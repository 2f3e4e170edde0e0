//! A tool crashes, or gives a result that clients cannot use.

use super::Description;
use super::messages::TOOL_RESULT;
use crate::outcome::{Crash, ResultFault};
use crate::report::Renderer;
use crate::report::advice::{Advice, CRASH, plain};
use crate::report::renderer::SHOWN_TEXT;
use crate::secrets;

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
                Description::new("malformed-result", "the result is not an object", TOOL_RESULT)
            }
            ResultFault::Refused(flaws) => self.describe_refusals(flaws),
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
}
