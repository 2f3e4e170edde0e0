//! What is likely to be wrong but is not proven. It fails nothing.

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
            if let Some((count, said)) = memory.and_then(|memory| memory.disguised.as_ref()) {
                let calls = mcp_verdict_fuzzer::internal::count(*count, "valid call");
                warnings.push(Warning {
                    name: "error-without-flag",
                    tool: Some(tool.name().to_owned()),
                    message: format!(
                        "{calls} got an error without `isError`, such as {}",
                        self.words.quote(&said.text)
                    ),
                    advice: Some(Advice::FOR_ERROR_WITHOUT_FLAG),
                });
            }
        }
        for aftermath in &self.findings.aftermaths {
            warnings.push(Warning {
                name: "unrepeatable-breakdown",
                tool: aftermath.culprit.as_ref().map(|call| call.tool.clone()),
                message: format!(
                    "once, and for no test's own call, {}",
                    self.words.no_reply(&aftermath.error)
                ),
                advice: None,
            });
        }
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
                Quirk::UnusableTool(error) => ("unusable-tool", None, self.words.server_text(&error.to_string(), 200)),
            };
            warnings.push(Warning { name, tool, message, advice: None });
        }
        warnings.sort_by_key(|warning| warning.name);
        warnings.retain(|warning| !self.findings.settings.allowed.contains(&warning.name));
        warnings
    }
}
