//! Mistakes in a tool list that can be seen without a server.

mod client_checks;
mod clients;
mod report;
mod rules;
mod sdks;

use std::collections::BTreeSet;

use serde_json::Value;

use self::client_checks::{Spot, Tool};
pub use self::report::{Finding, LintReport};
use crate::pattern::Patterns;
use crate::schema::{Loaded, SchemaErrorKind};
use crate::settings::clients::Client;
use crate::settings::lints::Lint;
use crate::{Settings, Tools, json, text};

const LONGEST_TOOL_NAME: usize = 128;

/// Applies the lints that the settings do not allow, and the rules of the clients that they name.
pub fn lint(tools: &Tools, settings: &Settings) -> LintReport {
    let mut findings = crate::with_deep_stack(|| {
        let mut patterns = Patterns::default();
        let definitions = tools.definitions.iter();
        let lint_one =
            |(name, definition): (&String, _)| lint_tool(name, definition, &mut patterns);
        definitions.flat_map(lint_one).collect::<Vec<_>>()
    });
    findings.extend(too_many_tools(tools));
    findings.retain(|finding| !settings.run.allowed.contains(&finding.lint.name()));
    findings.sort();
    findings.dedup();
    let refused_tools =
        if settings.run.clients.is_empty() { count_refused_tools(&findings) } else { Vec::new() };
    for finding in &mut findings {
        finding.refused_by.retain(|(client, _)| settings.run.clients.contains(client));
    }
    findings.retain(|finding| finding.is_error() || !finding.lint.needs_client());
    LintReport { findings, refused_tools }
}

fn too_many_tools(tools: &Tools) -> Option<Finding> {
    let ((most, client), count) = (clients::MOST_TOOLS, tools.definitions.len());
    Some(Finding {
        tool: tools.definitions.keys().nth(most)?.clone(),
        lint: Lint::TooManyTools,
        place: "/name".into(),
        message: format!(
            "the list has {count} tools, and this is the first past the limit of {most}"
        ),
        refused_by: vec![client],
    })
}

fn count_refused_tools(findings: &[Finding]) -> Vec<(Client, usize)> {
    let count = |client| {
        let refuses = |finding: &&Finding| finding.refused_by.iter().any(|(by, _)| *by == client);
        let tools: BTreeSet<_> = findings.iter().filter(refuses).map(|found| &found.tool).collect();
        (client, tools.len())
    };
    Client::ALL.into_iter().map(count).filter(|(_, tools)| *tools > 0).collect()
}

/// Every finding, for every client.
fn lint_tool(name: &str, definition: &Value, patterns: &mut Patterns) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |lint, place, message| {
        findings.push(Finding { tool: name.into(), lint, place, message, refused_by: Vec::new() })
    };
    let is_advised = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if !(1..=LONGEST_TOOL_NAME).contains(&name.len()) || !name.bytes().all(is_advised) {
        report(Lint::ToolName, "/name".into(), "some clients refuse this tool name".into());
    }
    let output = definition
        .get("outputSchema")
        .filter(|schema| !schema.is_null())
        .map(|schema| Loaded::new(schema, patterns));
    if let Some(Err(error)) = &output {
        report(
            Lint::InvalidSchema,
            "/outputSchema".into(),
            format!("the output schema is invalid {error}"),
        );
    }
    let mut report = |lint, pointer: &str, message| report(lint, format!("#{pointer}"), message);
    let input = Loaded::new(&definition["inputSchema"], patterns);
    match &input {
        Ok(loaded) => rules::check(loaded, &mut report),
        Err(error) => {
            let lint = match error.kind {
                SchemaErrorKind::DanglingRef => Lint::DanglingRef,
                SchemaErrorKind::RemoteRef => Lint::RemoteRef,
                SchemaErrorKind::Invalid | SchemaErrorKind::PastLimit => Lint::InvalidSchema,
            };
            report(lint, &error.pointer, error.message.clone());
        }
    }
    let (input, output) = (input.ok(), output.and_then(Result::ok));
    let tool = Tool { name, definition, input: input.as_ref(), output: output.as_ref() };
    apply_client_rules(&tool, &mut findings);
    sdks::check(name, definition, &mut findings);
    findings
}

fn apply_client_rules(tool: &Tool<'_>, findings: &mut Vec<Finding>) {
    for rule in clients::RULES {
        let Some(check) = rule.check else {
            for finding in findings.iter_mut().filter(|finding| finding.lint == rule.lint) {
                finding.refused_by.extend(rule.refused_by);
            }
            continue;
        };
        for Spot { place, message } in check(tool) {
            let (tool, refused_by) = (tool.name.into(), rule.refused_by.to_vec());
            findings.push(Finding { tool, lint: rule.lint, place, message, refused_by });
        }
    }
}

fn shown(value: &Value) -> String {
    text::excerpt(&json::compact(value), 60)
}
