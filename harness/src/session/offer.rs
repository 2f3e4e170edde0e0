//! What the client offers a server, and its answers to what the server then asks.

use std::path::Path;

use mcp_verdict_core::json;
use mcp_verdict_core::recipes::State;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::offer::Capability;
use mcp_verdict_fuzzer::{Kind, plan_kind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use crate::seal::Access;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) struct Offer {
    capabilities: Vec<Capability>,
    answers: Map<String, Value>,
    /// A form is often the last question before something is lost, so only scratch data allows a yes.
    fills_forms: bool,
    /// `capabilities` as JSON text, for `initialize` and for 2026-07-28.
    declared: [String; 2],
}

/// Why a server did not get what it asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unmet {
    /// `None` for what no setting offers, such as a visit to a web page.
    NotOffered(Option<Capability>),
    /// The extension of 2026-07-28.
    Tasks,
    Declined,
}

/// The result for a request of the server's, unless that was for something which is not offered.
pub(super) struct Answer {
    pub(super) result: Option<Value>,
    pub(super) unmet: Option<Unmet>,
}

impl Offer {
    pub(crate) fn new(settings: &RunSettings, access: &Access) -> Self {
        let declared = |elicitation: Value| {
            let entry = |capability: &Capability| match capability {
                Capability::Elicitation => (capability.name(), elicitation.clone()),
                _ => (capability.name(), json!({})),
            };
            let entries = settings.capabilities.iter().map(entry);
            Value::Object(entries.map(|(name, value)| (name.to_owned(), value)).collect())
                .to_string()
        };
        Self {
            capabilities: settings.capabilities.clone(),
            answers: settings.answers.clone(),
            fills_forms: access.is_harmless(),
            // An empty object means forms, and some older servers refuse a member that they do not know.
            declared: [declared(json!({})), declared(json!({"form": {}}))],
        }
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub(super) fn declared(&self, is_modern: bool) -> &str {
        &self.declared[usize::from(is_modern)]
    }

    pub(super) fn answer(&self, request: &Value, root: &Path) -> Answer {
        let params = &request["params"];
        let wanted = match request["method"].as_str() {
            Some("elicitation/create") if params["mode"] != "url" => Some(Capability::Elicitation),
            Some("sampling/createMessage") if params["tools"].is_null() => {
                Some(Capability::Sampling)
            }
            Some("roots/list") => Some(Capability::Roots),
            _ => None,
        };
        let (result, unmet) = match wanted.filter(|capability| self.has(*capability)) {
            None => return Answer { result: None, unmet: Some(Unmet::NotOffered(wanted)) },
            Some(Capability::Elicitation) if !self.fills_forms => {
                (json!({"action": "decline"}), Some(Unmet::Declined))
            }
            Some(Capability::Elicitation) => (
                json!({"action": "accept", "content": self.fill(&params["requestedSchema"])}),
                None,
            ),
            Some(Capability::Sampling) => {
                let text = json!({"type": "text", "text": "sample"});
                (
                    json!({"role": "assistant", "content": text, "model": "mcp-verdict", "stopReason": "endTurn"}),
                    None,
                )
            }
            Some(Capability::Roots) => {
                (json!({"roots": [{"uri": file_uri(root), "name": "scratch"}]}), None)
            }
        };
        Answer { result: Some(result), unmet }
    }

    /// A field gets the user's answer, or else its default. One that is required is made up, and a flag is
    /// then true, so that the tool goes on.
    fn fill(&self, form: &Value) -> Map<String, Value> {
        let plan = plan_kind(&json!({"inputSchema": form}), &State::default(), Kind::ValidMinimal);
        let made_up =
            plan.ok().and_then(|plan| json::parse_object(plan.cases.first()?.arguments.as_ref()?));
        let mut content: Map<String, Value> = made_up.unwrap_or_default();
        content
            .values_mut()
            .filter(|value| value.is_boolean())
            .for_each(|flag| *flag = true.into());
        for (name, field) in form["properties"].as_object().into_iter().flatten() {
            if let Some(value) = self.answers.get(name).or(field.get("default")) {
                content.insert(name.clone(), value.clone());
            }
        }
        content
    }
}

fn file_uri(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS))
}
