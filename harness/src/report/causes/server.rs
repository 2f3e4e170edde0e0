//! Something is wrong with what the server lists or declares.

use mcp_verdict_core::text::{count, printable};

use super::Description;
use crate::outcome::ServerFault;
use crate::reply::Language::{JavaScript, Python};
use crate::report::Renderer;
use crate::report::advice::{Advice, plain};
use crate::report::renderer::{SHOWN_NAME, SHOWN_TEXT};
use crate::secrets;

pub(super) const CORRECT_SCHEMA: Advice = plain("Correct the tool's schema at that place.");
const SERVE: Advice = plain("Serve what is listed or declared, or take it out.");

impl Renderer {
    pub(super) fn describe_server(&self, fault: &ServerFault) -> Description {
        let shown = |name| self.server_text(name, SHOWN_NAME);
        match fault {
            ServerFault::DeniesListedTool => Description::new(
                "unknown-tool",
                "the server lists the tool, but says that it has no such tool",
                plain("Give the tool a handler, or take it out of the list."),
            ),
            ServerFault::TakesUnknownTool => Description::new(
                "takes-unknown-tool",
                "a call to a tool that is not listed got no error",
                plain("Answer it with the error -32602."),
            ),
            ServerFault::UnusableSchema(problem) => {
                Description::new("unusable-schema", printable(problem), CORRECT_SCHEMA)
            }
            ServerFault::InvalidHeader(header) => Description::new(
                "invalid-header",
                format!("at #{}: {}", printable(&header.pointer), printable(&header.message)),
                plain(
                    "Use a unique HTTP token, on a string, integer or boolean that is reached through `properties` alone.",
                ),
            ),
            ServerFault::UnusableTools(errors) => {
                let errors: Vec<_> = errors
                    .iter()
                    .map(|error| self.server_text(&error.to_string(), SHOWN_TEXT))
                    .collect();
                Description::new(
                    "unusable-tools",
                    format!("in the server's `tools/list`: {}", errors.join("; ")),
                    plain(
                        "Give each tool a name of its own and an `inputSchema`. Some clients refuse the whole list otherwise.",
                    ),
                )
            }
            ServerFault::Lint { errors, report } => {
                let (errors, report) =
                    (count(*errors, "lint error"), secrets::hide(report.trim_end()));
                Description::new("lint", format!("the tool list has {errors}\n{report}"), None)
            }
            ServerFault::NotListed(what) => {
                let headline =
                    format!("the server declares `{what}`, but `{what}/list` gives no list");
                Description::new("not-listed", headline, SERVE)
            }
            ServerFault::NotServed { capability, method } => {
                let headline =
                    format!("the server declares `{capability}`, but does not know `{method}`");
                Description::new("not-served", headline, SERVE)
            }
            ServerFault::TemplateNotServed(template) => {
                let headline = format!(
                    "the template `{}` is listed, but the server does not know `resources/read`",
                    shown(template)
                );
                Description::new("not-served", headline, SERVE)
            }
            ServerFault::RefusesVersion(version, answer) => {
                let how = match answer {
                    Ok(error) => self.quote(&error.text),
                    Err(failed) => self.no_reply(failed),
                };
                Description::new(
                    "refuses-version",
                    format!(
                        "a client that asks for protocol {version} is refused, and offered no other: {how}"
                    ),
                    plain(
                        "Answer `initialize` with the newest version that the server speaks, and let the client decide.",
                    ),
                )
            }
            ServerFault::OutlivesInput => Description::new(
                "outlives-input",
                "the server was still running 5 s after its input was closed",
                Advice(
                    "Exit when standard input ends. Otherwise each client that quits leaves a process behind.",
                    &[
                        (
                            JavaScript,
                            "Stop your timers and close your sockets in `process.stdin.on(\"end\", …)`.",
                        ),
                        (Python, "Make your threads daemons, or stop them when `run()` returns."),
                    ],
                ),
            ),
            ServerFault::PromptNotGiven(name) => {
                let headline = format!("the prompt `{}` is listed, but cannot be got", shown(name));
                Description::new("prompt-not-given", headline, SERVE)
            }
            ServerFault::PromptLacks { prompt, argument } => Description::new(
                "prompt-lacks-argument",
                format!(
                    "the prompt `{}` is given without its required argument `{}`",
                    shown(prompt),
                    shown(argument)
                ),
                plain(
                    "Refuse the request with the error -32602, or list the argument as optional.",
                ),
            ),
            ServerFault::TemplateAsResource(uri) => Description::new(
                "template-as-resource",
                format!("the resource `{}` is a template", shown(uri)),
                plain("List it under `resources/templates/list` instead."),
            ),
            ServerFault::ResourceNotRead(uri) => {
                let headline = format!(
                    "the resource `{}` is listed, but reading it gives an error",
                    shown(uri)
                );
                Description::new("resource-not-read", headline, SERVE)
            }
        }
    }
}
