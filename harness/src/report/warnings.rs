//! What is likely to be wrong but is not proven. It fails nothing.

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::{count, excerpt};

use super::Report;
use super::advice::Advice;
use crate::cause::Cause;
use crate::session::Quirk;

pub(super) struct Warning {
    /// What `lint.allow` silences it by.
    pub(super) name: &'static str,
    pub(super) tool: Option<String>,
    pub(super) message: String,
    pub(super) advice: Option<Advice>,
}

impl Report {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for tool in &self.findings.suite.tools {
            let memory = self.findings.memory.tools.get(tool.name());
            if let Some((calls, message)) = memory.and_then(|memory| memory.disguised.as_ref()) {
                let calls = count(*calls, "valid call");
                warnings.push(Warning {
                    name: "error-without-flag",
                    tool: Some(tool.name().to_owned()),
                    message: format!(
                        "{calls} got an error without `isError`, such as {}",
                        self.renderer.quote(&message.text)
                    ),
                    advice: Some(Advice::FOR_ERROR_WITHOUT_FLAG),
                });
            }
        }
        for tool in &self.findings.suite.tools {
            let memory = self.findings.memory.tools.get(tool.name());
            for argument in memory.iter().flat_map(|memory| &memory.unapplied_defaults) {
                warnings.push(Warning {
                    name: "default-not-applied",
                    tool: Some(tool.name().to_owned()),
                    message: format!(
                        "the answer changes when `{}` is sent with its own default",
                        excerpt(argument, 100)
                    ),
                    advice: None,
                });
            }
        }
        if self.findings.memory.has_unstable_order {
            let message = "`tools/list` has another order after a restart, which spoils clients' prompt caches; sort it".to_owned();
            warnings.push(Warning {
                name: "unstable-tool-order",
                tool: None,
                message,
                advice: None,
            });
        }
        for aftermath in &self.findings.aftermaths {
            warnings.push(Warning {
                name: "unrepeatable-breakdown",
                tool: aftermath.culprit.as_ref().map(|call| call.tool.clone()),
                message: format!(
                    "once, and for no test's own call, {}",
                    self.renderer.no_reply(&aftermath.error)
                ),
                advice: None,
            });
        }
        self.add_warnings_about_state(&mut warnings);
        let has_test_for_list =
            self.outcomes().iter().any(|outcome| matches!(outcome.cause, Cause::UnusableTools(_)));
        for quirk in &self.findings.quirks {
            let (name, tool, message) = match quirk {
                Quirk::AnswersNotification => ("answers-notification", None, "the server answers a notification, which JSON-RPC forbids".to_owned()),
                Quirk::LoneSurrogate { tool } => (
                    "lone-surrogate",
                    tool.clone(),
                    "a reply has half of a surrogate pair, which clients in Rust refuse; cut text between characters".to_owned(),
                ),
                Quirk::UnusableTool(_) if has_test_for_list => continue,
                Quirk::UnusableTool(error) => ("unusable-tool", None, self.renderer.server_text(&error.to_string(), 200)),
            };
            warnings.push(Warning { name, tool, message, advice: None });
        }
        warnings.sort_by_key(|warning| warning.name);
        warnings.retain(|warning| !self.findings.settings.allowed.contains(&warning.name));
        warnings
    }

    fn add_warnings_about_state(&self, warnings: &mut Vec<Warning>) {
        let state = &self.findings.settings.state;
        for (tool, recipe) in &state.learned.tools {
            let is_accepted =
                state.own.tools.get(tool).is_some_and(|own| own.unadvertised.is_some());
            let has_run = self.findings.memory.tools.contains_key(tool);
            if let Some(rules) = recipe.unadvertised.as_ref().filter(|_| has_run && !is_accepted) {
                warnings.push(Warning {
                    name: "unadvertised-rule",
                    tool: Some(tool.clone()),
                    message: format!(
                        "calls work only with {}, which the schema does not say",
                        excerpt(&compact(rules), 200)
                    ),
                    advice: Some(Advice::FOR_UNADVERTISED_RULE),
                });
            }
        }
        for (place, reference) in state.unknown_references() {
            let (place, reference) =
                (excerpt(&place, 100), self.renderer.secrets.excerpt(reference, 100));
            let message = format!("in {place}: `{reference}` names no step, and is sent as text");
            warnings.push(Warning { name: "unknown-reference", tool: None, message, advice: None });
        }
    }
}
