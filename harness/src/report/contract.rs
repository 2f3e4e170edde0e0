//! What a server owes beyond checking arguments, in words.

use super::Renderer;
use crate::cause::ServerFault;
use crate::judge::ShapeError;

const SHOWN_NAME: usize = 120;

impl Renderer {
    pub(super) fn shape_error(&self, flaw: &ShapeError) -> String {
        let flaw = match flaw {
            ShapeError::Wants(place, kind) => format!("#{place} must be {kind}"),
            ShapeError::UnknownBlock(place, kind) => {
                let kind = self.server_text(kind, SHOWN_NAME);
                format!(
                    "#{place} has the type `{kind}`, which the agreed protocol version does not have"
                )
            }
        };
        format!("the result is no `CallToolResult`: {flaw}")
    }

    pub(super) fn server_fault(&self, fault: &ServerFault) -> String {
        let shown = |name| self.server_text(name, SHOWN_NAME);
        match fault {
            ServerFault::TakesUnknownTool => {
                "a call to a tool that is not listed got no error".to_owned()
            }
            ServerFault::NotListed(what) => {
                format!("the server declares `{what}`, but `{what}/list` gives no list")
            }
            ServerFault::PromptNotGiven(name) => {
                format!("the prompt `{}` is listed, but cannot be got", shown(name))
            }
            ServerFault::PromptLacks { prompt, argument } => {
                format!(
                    "the prompt `{}` is given without its required argument `{}`",
                    shown(prompt),
                    shown(argument)
                )
            }
            ServerFault::TemplateAsResource(uri) => {
                format!("the resource `{}` is a template", shown(uri))
            }
            ServerFault::ResourceNotRead(uri) => {
                format!("the resource `{}` is listed, but cannot be read", shown(uri))
            }
        }
    }
}
