//! What `lint` found, and how it reads.

use std::collections::BTreeMap;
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

    /// The findings that differ only in their place, in the order of the first of each.
    fn groups(&self) -> Vec<Vec<&Finding>> {
        let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), BTreeMap::new());
        for finding in &self.findings {
            let key = (finding.lint, &finding.message, &finding.refused_by);
            let number = *numbers.entry(key).or_insert(groups.len());
            match groups.get_mut(number) {
                Some(group) => group.push(finding),
                None => groups.push(vec![finding]),
            }
        }
        groups
    }
}

impl fmt::Display for LintReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for alike in self.groups() {
            write_alike(formatter, &alike)?;
            writeln!(formatter)?;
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

    /// A JSON pointer: into the input schema if it starts with `#`, and else into the tool.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn fix(&self) -> &'static str {
        self.lint.fix()
    }

    /// Whether it is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.lint.is_error() || !self.refused_by.is_empty()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_alike(formatter, &[self])
    }
}

fn write_alike(formatter: &mut fmt::Formatter<'_>, alike: &[&Finding]) -> fmt::Result {
    let first = alike[0];
    let severity = if first.is_error() { "error" } else { "warning" };
    writeln!(formatter, "{severity}[{}]: {}", first.lint.name(), text::printable(&first.message))?;
    for Finding { tool, place, .. } in alike {
        writeln!(formatter, "   at: {} {}", text::printable(tool), text::printable(place))?;
    }
    writeln!(formatter, "  fix: {}", first.lint.fix())?;
    for (client, source) in &first.refused_by {
        writeln!(formatter, "  for: {}, see {SOURCE_HOST}/{source}", client.name())?;
    }
    Ok(())
}
