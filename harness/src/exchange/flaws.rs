//! Flaws in a message: those that an official client refuses, and those that are only off the specification.

use mcp_verdict_core::text::count;
use mcp_verdict_fuzzer::wire::Problem;

use crate::reply::Language::{JavaScript, Python, Rust};
use crate::session::{MessageFlaw, Quirk};
use crate::verdict::{Finding, failure, warning};
use crate::words::{Advice, SHOWN_TEXT, server_text};

const LEAVE_OUT: Advice = Advice::with(
    "Leave the field out when it has no value.",
    &[
        (Rust, "With serde, that is `skip_serializing_if = \"Option::is_none\"`."),
        (JavaScript, "Use `undefined`."),
        (Python, "With pydantic, that is `exclude_none=True`."),
    ],
);
const CAMEL_CASE: Advice = Advice::with(
    "Spell the field as the specification does.",
    &[
        (Rust, "With serde, that is `rename_all = \"camelCase\"`."),
        (Python, "With pydantic, that is `by_alias=True`."),
    ],
);
const SCHEMA_OBJECT: Advice = Advice::with(
    "Write `{}` for `true`, or better a type. The client drops the whole list over it.",
    &[(
        Rust,
        "schemars writes `true` for a `serde_json::Value`: use `serde_json::Map`, or `#[schemars(schema_with = …)]`.",
    )],
);
pub(super) const TOOL_RESULT: &str = "Correct the result. The simplest result is `{\"content\": [{\"type\": \"text\", \"text\": …}]}`, with any \
     JSON as text or in `structuredContent`.";

/// `None` if there is no flaw.
pub(crate) fn refused_by_clients(flaws: &[&MessageFlaw]) -> Option<Finding> {
    let first = flaws.first()?;
    let mut headline = format!("{} (refused by {})", flaw_text(first), first.flaw.refused_by);
    if flaws.len() > 1 {
        headline += &format!(", with {} more", count(flaws.len() - 1, "flaw"));
    }
    Some(match &*first.method {
        "tools/call" => failure("misshapen-result", headline, advice(first)),
        _ => failure("refused-message", headline, advice(first)),
    })
}

pub(crate) fn quirk_warning(quirk: Quirk) -> Finding {
    let off_spec = |text: &str| warning("off-spec-message", text, "");
    match quirk {
        Quirk::AnswersNotification => warning(
            "answers-notification",
            "the server answers a notification, which JSON-RPC forbids",
            "",
        ),
        Quirk::LoneSurrogate { tool } => {
            let headline = "a reply has half of a surrogate pair, which clients in Rust refuse; \
                            cut text between characters";
            warning("lone-surrogate", headline, "").about(tool.as_deref())
        }
        Quirk::UnusableTool(error) => {
            warning("unusable-tool", server_text(&error.to_string(), 200), "")
        }
        // The same flaw is often in each entry of a list.
        Quirk::OffSpec { tool, flaw } => off_spec(&flaw_text(&flaw))
            .about(tool.as_deref())
            .grouped_by(format!("{} {}", flaw.method, flaw.flaw.problem)),
        Quirk::ProgressDoesNotRise { tool } => {
            off_spec("`progress` does not rise with each notification").about(tool.as_deref())
        }
        Quirk::ProgressAfterReply => {
            off_spec("progress is reported for a call that has been answered")
        }
        Quirk::AsksForUndeclaredRoots => off_spec(
            "the server asks for `roots` of a client that has not declared it; look at its capabilities first",
        ),
        Quirk::StrayCancellation => off_spec(
            "the server sends `notifications/cancelled`, which may only end a subscription",
        ),
        Quirk::ForbidsDiscovery => off_spec(
            "`server/discover` gets HTTP 403, at which some clients give up; answer it with the error -32601",
        ),
        Quirk::RequestInModernEra => off_spec(
            "the server sends a request, which clients of protocol 2026-07-28 never answer; \
             return `input_required`",
        ),
    }
}

fn flaw_text(MessageFlaw { method, is_request, flaw }: &MessageFlaw) -> String {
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
    server_text(&sentence, SHOWN_TEXT)
}

fn advice(MessageFlaw { method, flaw, .. }: &MessageFlaw) -> Advice {
    Advice::plain(match &flaw.problem {
        Problem::Null | Problem::Unexpected => return LEAVE_OUT,
        Problem::Misspelt(_) => return CAMEL_CASE,
        Problem::BooleanSchema => return SCHEMA_OBJECT,
        Problem::Uncompilable(_) => {
            "Clients compile the `outputSchema` to check results. Keep to what both JavaScript and Python read, \
             or take the keyword out."
        }
        Problem::Framing(_) => {
            "Answer with `application/json`, or with a `text/event-stream` whose events have no name and end \
             in a blank line."
        }
        _ if flaw.pointer == "/id" => {
            "Give the response its request's id, or the client waits in vain."
        }
        Problem::Missing if flaw.pointer.ends_with("/capabilities/tools") => {
            return Advice::with(
                "Declare `\"tools\": {}`, or the client never asks for the tools.",
                &[(Rust, "With rmcp, that is `enable_tools()` in `get_info`.")],
            );
        }
        _ if flaw.pointer.contains("/requestedSchema") => {
            "A form holds only strings, numbers, booleans and lists of choices, each with one `type`. Make a \
             field optional by leaving it out of `required`."
        }
        _ if method == "tools/call" && flaw.pointer.starts_with("/result/content") => TOOL_RESULT,
        _ => "Correct that field. A client refuses the whole message over it.",
    })
}
