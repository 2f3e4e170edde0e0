//! What the official SDKs' clients refuse in a tool, as findings.

use serde_json::Value;

use super::clients::{PYTHON, TYPESCRIPT};
use super::{Finding, Lint};
use crate::wire::{self, Flaw, Problem, Sdks};

/// A saved list does not say which version it is from. All four clients speak this one.
const VERSION: &str = "2025-11-25";

/// Adds the flaws that `findings` does not have yet under another name.
pub(super) fn check(name: &str, definition: &Value, findings: &mut Vec<Finding>) {
    let is_invalid = |schema: &str| {
        let is_about = |finding: &&Finding| finding.place.starts_with(schema);
        findings.iter().filter(is_about).any(|finding| {
            matches!(finding.lint, Lint::InvalidSchema | Lint::DanglingRef | Lint::RemoteRef)
        })
    };
    let (has_invalid_input, has_invalid_output) = (is_invalid("#"), is_invalid("/outputSchema"));
    for Flaw { pointer, problem, refused_by, .. } in wire::check_tool(definition, VERSION) {
        let in_input = pointer.strip_prefix("/inputSchema");
        if refused_by.is_empty()
            || in_input.is_some_and(|below| has_invalid_input || below == "/type")
            || has_invalid_output && pointer.starts_with("/outputSchema")
        {
            continue;
        }
        let lint = match problem {
            _ if pointer == "/outputSchema/type" => Lint::OutputRoot,
            Problem::Null => Lint::NullField,
            Problem::BooleanSchema => Lint::BooleanProperty,
            Problem::Uncompilable(_) => Lint::UnusableOutputSchema,
            _ => Lint::MisshapenTool,
        };
        let subject = match lint {
            Lint::BooleanProperty => "a property".to_owned(),
            Lint::UnusableOutputSchema => "the output schema".to_owned(),
            _ => format!("`{}`", pointer.rsplit('/').next().unwrap_or_default()),
        };
        let families = [(Sdks::PYTHON, PYTHON), (Sdks::TYPESCRIPT, TYPESCRIPT)].into_iter();
        findings.push(Finding {
            tool: name.to_owned(),
            lint,
            message: format!("{subject} {problem} (refused by {refused_by})"),
            place: in_input.map_or_else(|| pointer.clone(), |below| format!("#{below}")),
            refused_by: families
                .filter(|(sdks, _)| refused_by.meets(*sdks))
                .map(|(_, client)| client)
                .collect(),
        });
    }
}
