//! Warnings in words.

use mcp_verdict_core::text::{count, excerpt};

use super::advice::{Advice, SET_FLAG, plain};
use super::{Renderer, Report};
use crate::outcome::Warning;
use crate::secrets;
use crate::session::Quirk;

const UNADVERTISED_RULE: Advice = plain(
    "Put the rule into the tool's schema. If it cannot go there, move the tool's `unadvertised` line from \
     verdict.learned.toml to verdict.toml.",
);

pub(super) struct ShownWarning {
    pub(super) name: &'static str,
    pub(super) tool: Option<String>,
    pub(super) message: String,
    pub(super) advice: Option<Advice>,
}

impl Report {
    pub(super) fn warnings(&self) -> Vec<ShownWarning> {
        let show = |warning: &Warning| ShownWarning {
            name: warning.name(),
            tool: warning.tool().map(str::to_owned),
            message: self.renderer.warning(warning),
            advice: match warning {
                Warning::ErrorWithoutFlag { .. } => Some(SET_FLAG),
                Warning::UnadvertisedRule { .. } => Some(UNADVERTISED_RULE),
                _ => None,
            },
        };
        self.results.warnings.iter().map(show).collect()
    }
}

impl Renderer {
    pub(crate) fn warning(&self, warning: &Warning) -> String {
        match warning {
            Warning::ErrorWithoutFlag { calls, reply, .. } => {
                let (calls, reply) = (count(*calls, "valid call"), self.quote(&reply.text));
                format!("{calls} got an error without `isError`, such as {reply}")
            }
            Warning::DefaultNotApplied { argument, .. } => {
                format!("the answer changes when `{}` is sent with its own default", excerpt(argument, 100))
            }
            Warning::UnadvertisedRule { rules, .. } => {
                format!("calls work only with {}, which the schema does not say", secrets::excerpt(rules, 200))
            }
            Warning::UnstableToolOrder => {
                "`tools/list` has another order after a restart, which spoils clients' prompt caches; sort it".to_owned()
            }
            Warning::UnrepeatableBreakdown { error, .. } => {
                format!("once, and for no test's own call, {}", self.no_reply(error))
            }
            Warning::UnknownReference { place, reference } => {
                let (place, reference) = (excerpt(place, 100), secrets::excerpt(reference, 100));
                format!("in {place}: `{reference}` names no step, and is sent as text")
            }
            Warning::UnmatchedStep { step, reply } => {
                format!("in [steps.{}]: `match` finds nothing in {}", excerpt(step, 100), self.quote(&reply.text))
            }
            Warning::ResentCall { calls, after, .. } => {
                let (calls, after) = (count(*calls, "call"), self.server_text(after, 100));
                format!("sent {calls} again that the server may have run already, after {after}")
            }
            Warning::Quirk(Quirk::AnswersNotification) => "the server answers a notification, which JSON-RPC forbids".to_owned(),
            Warning::Quirk(Quirk::LoneSurrogate { .. }) => {
                "a reply has half of a surrogate pair, which clients in Rust refuse; cut text between characters".to_owned()
            }
            Warning::Quirk(Quirk::UnusableTool(error)) => self.server_text(&error.to_string(), 200),
        }
    }
}
