//! What a run found: the closing summary, and the reports for files.

mod html;
mod json;
mod junit;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use mcp_verdict_fuzzer::internal;

use crate::outcome::{self, Outcome, Status};
use crate::remedy::Remedy;
use crate::snapshot::write_atomically;
use crate::table::Tool;

/// The forms in which a report can be written.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// For programs.
    Json,
    /// For CI systems.
    Junit,
    /// For people.
    Html,
}

/// The outcomes of a run. It displays as the closing summary.
pub struct Report {
    pub(crate) tools: &'static [Tool],
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) untested_hint: String,
}

impl Report {
    /// Whether a test failed, or cases ran and proved nothing.
    pub fn has_failed(&self) -> bool {
        self.count(Status::Failed) > 0 || self.lacks_evidence()
    }

    /// Writes the report to a file.
    pub fn write(&self, format: Format, path: &Path) -> Result<(), String> {
        let text = match format {
            Format::Json => json::render(self),
            Format::Junit => junit::render(self),
            Format::Html => html::render(self),
        };
        write_atomically(path, text)
    }

    fn count(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    fn proven(&self) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.status == Status::Passed && outcome.case.is_some())
            .count()
    }

    fn untested(&self) -> usize {
        self.tools.iter().map(|tool| tool.untested.len()).sum()
    }

    fn lacks_evidence(&self) -> bool {
        let is_conclusive = |outcome: &Outcome| {
            matches!(outcome.status, Status::Passed | Status::Failed) || outcome.is_known_failure
        };
        let is_in_doubt = |outcome: &Outcome| {
            outcome.status == Status::Inconclusive || outcome.remedy == Some(Remedy::Stale)
        };
        self.outcomes.iter().any(is_in_doubt)
            && !self.outcomes.iter().any(|outcome| outcome.case.is_some() && is_conclusive(outcome))
    }

    /// A line per tool, with a count per kind and the numbers of the remedies, which follow.
    fn write_group(
        &self,
        out: &mut fmt::Formatter<'_>,
        title: &str,
        status: Status,
        remedies: &mut Vec<Remedy>,
    ) -> fmt::Result {
        let mut tools: BTreeMap<&str, (BTreeMap<&str, usize>, BTreeSet<usize>)> = BTreeMap::new();
        // Tests that never ran for want of a server have no remedy, and would only bury the one that has.
        let is_news = |outcome: &&Outcome| status != Status::Ignored || outcome.remedy.is_some();
        for outcome in
            self.outcomes.iter().filter(|outcome| outcome.status == status).filter(is_news)
        {
            let (kinds, numbers) =
                tools.entry(outcome.tool.map_or(&outcome.name, |tool| tool.name)).or_default();
            let kind = match outcome.case {
                _ if outcome.is_known_failure => "known to fail",
                _ if outcome.remedy == Some(Remedy::Stale) => "stale",
                _ if outcome.remedy == Some(Remedy::Upgrade) => "outdated",
                _ if status == Status::Ignored => "held back",
                Some(case) => case.kind.as_str(),
                None if outcome.tool.is_some() => "schema",
                None => "test",
            };
            *kinds.entry(kind).or_default() += 1;
            if let Some(remedy) = outcome.remedy.filter(|_| !outcome.is_known_failure) {
                if !remedies.contains(&remedy) {
                    remedies.push(remedy);
                }
                numbers.extend(
                    remedies.iter().position(|known| *known == remedy).map(|index| index + 1),
                );
            }
        }
        if !tools.is_empty() {
            writeln!(out, "{title}:")?;
        }
        for (tool, (kinds, numbers)) in tools {
            let kinds: Vec<_> =
                kinds.into_iter().map(|(kind, count)| format!("{count} {kind}")).collect();
            let numbers: String =
                numbers.into_iter().map(|number| format!(" [{number}]")).collect();
            writeln!(out, "  {}: {}{numbers}", internal::printable(tool), kinds.join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut remedies = Vec::new();
        for (title, status) in [
            ("failed", Status::Failed),
            ("inconclusive", Status::Inconclusive),
            ("ignored", Status::Ignored),
        ] {
            self.write_group(out, title, status, &mut remedies)?;
        }
        for (index, remedy) in remedies.iter().enumerate() {
            writeln!(
                out,
                "[{}] {}",
                index + 1,
                outcome::wrap(remedy.text()).replace('\n', "\n    ")
            )?;
        }
        let [failed, inconclusive, ignored] =
            [Status::Failed, Status::Inconclusive, Status::Ignored]
                .map(|status| self.count(status));
        write!(
            out,
            "mcp-verdict: {} proven, {failed} failed, {inconclusive} inconclusive, {ignored} ignored",
            self.proven()
        )?;
        match self.untested() {
            0 => writeln!(out, ", 0 rules untested")?,
            rules => writeln!(
                out,
                ", {} untested ({})",
                internal::count(rules, "rule"),
                self.untested_hint
            )?,
        }
        if self.lacks_evidence() {
            writeln!(out, "error: cases were selected, but none was conclusive, so the run fails")?;
        }
        Ok(())
    }
}

/// Text as XML and HTML take it, in an element or between double quotes.
fn escape(text: &str) -> String {
    internal::printable_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
