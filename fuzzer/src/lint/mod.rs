//! Mistakes in a tool list that can be seen without a server.

mod rules;

use std::fmt;

use serde_json::Value;

use crate::input::lint_names::Lint;
use crate::pattern::Patterns;
use crate::schema::{Loaded, SchemaErrorKind};
use crate::{Settings, Tools, text};

const LONGEST_TOOL_NAME: usize = 128;

/// One mistake. It displays with its name, its place and its fix.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    tool: String,
    lint: Lint,
    place: String,
    message: String,
}

impl Finding {
    /// Whether it is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.lint.is_error()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        let [tool, place, message] =
            [&self.tool, &self.place, &self.message].map(|part| text::printable(part));
        writeln!(formatter, "{severity}[{}]: {message}", self.lint.name())?;
        writeln!(formatter, "   at: {tool} {place}")?;
        writeln!(formatter, "  fix: {}", self.lint.fix())
    }
}

/// The findings that the settings do not allow, by tool.
pub fn lint(tools: &Tools, settings: &Settings) -> Vec<Finding> {
    crate::with_deep_stack(|| {
        let mut patterns = Patterns::default();
        let mut findings = Vec::new();
        for (name, definition) in &tools.definitions {
            let mut report = |lint, place, message| {
                findings.push(Finding { tool: name.clone(), lint, place, message })
            };
            lint_tool(name, definition, &mut patterns, &mut report);
        }
        findings.retain(|finding| !settings.run.allowed.contains(&finding.lint.name()));
        findings.sort();
        findings.dedup();
        findings
    })
}

fn lint_tool(
    name: &str,
    definition: &Value,
    patterns: &mut Patterns,
    report: &mut impl FnMut(Lint, String, String),
) {
    let is_advised = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if !(1..=LONGEST_TOOL_NAME).contains(&name.len()) || !name.bytes().all(is_advised) {
        report(Lint::ToolName, "/name".into(), "some clients refuse this tool name".into());
    }
    if let Some(Err(error)) = definition
        .get("outputSchema")
        .filter(|schema| !schema.is_null())
        .map(|schema| Loaded::new(schema, patterns))
    {
        report(
            Lint::InvalidSchema,
            "/outputSchema".into(),
            format!("the output schema is invalid {error}"),
        );
    }
    let mut report = |lint, pointer: &str, message| report(lint, format!("#{pointer}"), message);
    match Loaded::new(&definition["inputSchema"], patterns) {
        Ok(loaded) => rules::check(&loaded, &mut report),
        Err(error) => {
            let lint = match error.kind {
                SchemaErrorKind::DanglingRef => Lint::DanglingRef,
                SchemaErrorKind::RemoteRef => Lint::RemoteRef,
                SchemaErrorKind::Invalid | SchemaErrorKind::PastLimit => Lint::InvalidSchema,
            };
            report(lint, &error.pointer, error.message);
        }
    }
}
