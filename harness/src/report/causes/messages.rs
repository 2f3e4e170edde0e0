//! An official client refuses a message.

use mcp_verdict_core::text::count;
use mcp_verdict_fuzzer::wire::Problem;

use super::Description;
use crate::reply::Language::{JavaScript, Python, Rust};
use crate::report::Renderer;
use crate::report::advice::{Advice, plain};
use crate::report::renderer::SHOWN_TEXT;
use crate::session::MessageFlaw;

const LEAVE_OUT: Advice = Advice(
    "Leave the field out when it has no value.",
    &[
        (Rust, "With serde, that is `skip_serializing_if = \"Option::is_none\"`."),
        (JavaScript, "Use `undefined`."),
        (Python, "With pydantic, that is `exclude_none=True`."),
    ],
);
const CAMEL_CASE: Advice = Advice(
    "Spell the field as the specification does.",
    &[
        (Rust, "With serde, that is `rename_all = \"camelCase\"`."),
        (Python, "With pydantic, that is `by_alias=True`."),
    ],
);
const SCHEMA_OBJECT: Advice = Advice(
    "Write `{}` for `true`, or better a type. The client drops the whole list over it.",
    &[(
        Rust,
        "schemars writes `true` for a `serde_json::Value`: use `serde_json::Map`, or `#[schemars(schema_with = …)]`.",
    )],
);
pub(super) const TOOL_RESULT: Advice = plain(
    "Correct the result. The simplest result is `{\"content\": [{\"type\": \"text\", \"text\": …}]}`, with any \
     JSON as text or in `structuredContent`.",
);

impl Renderer {
    pub(super) fn describe_refusals(&self, flaws: &[MessageFlaw]) -> Description {
        let first = &flaws[0];
        let mut headline = format!("{} (refused by {})", self.flaw(first), first.flaw.refused_by);
        if flaws.len() > 1 {
            headline += &format!(", with {} more", count(flaws.len() - 1, "flaw"));
        }
        let name =
            if first.method == "tools/call" { "misshapen-result" } else { "refused-message" };
        Description::new(name, headline, advice(first))
    }

    pub(in crate::report) fn flaw(
        &self,
        MessageFlaw { method, is_request, flaw }: &MessageFlaw,
    ) -> String {
        let message = if *is_request {
            format!("the server's `{method}`")
        } else {
            format!("the reply to `{method}`")
        };
        let entry = flaw.entry.as_ref().map(|name| format!(" (of `{name}`)")).unwrap_or_default();
        let sentence = match &flaw.pointer[..] {
            "" => format!("{message} {}", flaw.problem),
            pointer => format!("in {message}, {pointer}{entry} {}", flaw.problem),
        };
        self.server_text(&sentence, SHOWN_TEXT)
    }
}

fn advice(MessageFlaw { method, flaw, .. }: &MessageFlaw) -> Advice {
    match &flaw.problem {
        Problem::Null | Problem::Unexpected => LEAVE_OUT,
        Problem::Misspelt(_) => CAMEL_CASE,
        Problem::BooleanSchema => SCHEMA_OBJECT,
        Problem::Uncompilable(_) => plain(
            "Clients compile the `outputSchema` to check results. Keep to what both JavaScript and Python read, \
             or take the keyword out.",
        ),
        Problem::Framing(_) => plain(
            "Answer with `application/json`, or with a `text/event-stream` whose events have no name and end \
             in a blank line.",
        ),
        _ if flaw.pointer == "/id" => {
            plain("Give the response its request's id, or the client waits in vain.")
        }
        Problem::Missing if flaw.pointer.ends_with("/capabilities/tools") => Advice(
            "Declare `\"tools\": {}`, or the client never asks for the tools.",
            &[(Rust, "With rmcp, that is `enable_tools()` in `get_info`.")],
        ),
        _ if flaw.pointer.contains("/requestedSchema") => plain(
            "A form holds only strings, numbers, booleans and lists of choices, each with one `type`. Make a \
             field optional by leaving it out of `required`.",
        ),
        _ if method == "tools/call" && flaw.pointer.starts_with("/result/content") => TOOL_RESULT,
        _ => plain("Correct that field. A client refuses the whole message over it."),
    }
}
