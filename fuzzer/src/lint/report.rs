//! What `lint` found, and how it reads.

use std::fmt;

use super::Lint;
use super::clients::SOURCE_HOST;
use crate::settings::clients::Client;
use crate::text;

/// The findings for a tool list. It displays as the output of `mcp-verdict lint`.
#[derive(Debug)]
#[non_exhaustive]
pub struct LintReport {
    /// By tool, less those that the settings allow.
    pub findings: Vec<Finding>,
    /// How many tools each client would refuse. Empty once clients are chosen, as the rest do not matter.
    pub(super) refused_tools: Vec<(Client, usize)>,
}

impl LintReport {
    /// How many of the findings are errors.
    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }
}

impl fmt::Display for LintReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(formatter, "{finding}")?;
        }
        for (client, tools) in &self.refused_tools {
            let (client, tools) = (client.name(), text::count(*tools, "tool"));
            writeln!(
                formatter,
                "note: {client} would refuse {tools}; `--client {client}` says why"
            )?;
        }
        let hint = if self.findings.is_empty() {
            ""
        } else {
            " (to switch a lint off, list it in `allow` under [lint] in verdict.toml)"
        };
        let errors = text::count(self.errors(), "error");
        let warnings = text::count(self.findings.len() - self.errors(), "warning");
        writeln!(formatter, "{errors}, {warnings}{hint}")
    }
}

/// One mistake. It displays with its name, its place, its fix and the clients that refuse it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub(super) tool: String,
    pub(super) lint: Lint,
    pub(super) place: String,
    pub(super) message: String,
    /// Each client with the source for it.
    pub(super) refused_by: Vec<(Client, &'static str)>,
}

impl Finding {
    /// The name of the lint, as `lint.allow` takes it.
    pub fn name(&self) -> &'static str {
        self.lint.name()
    }

    /// The name of the tool.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Whether it is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.lint.is_error() || !self.refused_by.is_empty()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        let [tool, place, message] =
            [&self.tool, &self.place, &self.message].map(|part| text::printable(part));
        writeln!(formatter, "{severity}[{}]: {message}", self.lint.name())?;
        writeln!(formatter, "   at: {tool} {place}")?;
        writeln!(formatter, "  fix: {}", self.lint.fix())?;
        for (client, source) in &self.refused_by {
            writeln!(formatter, "  for: {}, see {SOURCE_HOST}/{source}", client.name())?;
        }
        Ok(())
    }
}
