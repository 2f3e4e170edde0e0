//! The summary that ends a run: results by cause, each piece of advice once, and the counts.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use mcp_verdict_core::text::{count, excerpt};

use super::advice::Advice;
use super::groups::{Group, Heading, some_of};
use super::rerun::Rerun;
use super::warnings::ShownWarning;
use super::{Report, renderer};
use crate::outcome::Status;
use crate::reply::Language;

/// How many groups a section shows. The failures are all listed.
const MOST_GROUPS: usize = 10;
const MOST_NAMES: usize = 5;

/// The pieces of advice so far, by their number less one.
#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    /// The mark that refers to this advice.
    fn mark(&mut self, advice: Option<Advice>, language: Option<Language>) -> String {
        let Some(text) = advice.map(|advice| advice.text(language)) else { return String::new() };
        let index = self.0.iter().position(|known| *known == text).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(text);
        }
        format!(" [{}]", index + 1)
    }
}

impl Report {
    fn language(&self) -> Option<Language> {
        let by_schema =
            || self.results.tests.iter().find_map(|result| self.renderer.language_for(result));
        self.results.tests.iter().find_map(|result| result.outcome.language).or_else(by_schema)
    }

    fn write_group(&self, out: &mut String, group: &Group<'_>, notes: &mut Notes) -> fmt::Result {
        let first = group.first();
        let advice =
            if first.known_failure.is_some() { None } else { self.renderer.describe(first).advice };
        let (one_line, mark) = (self.renderer.one_line(first), notes.mark(advice, self.language()));
        if first.test.tool().is_none() {
            return writeln!(out, "  {}   {one_line}{mark}", group.place());
        }
        writeln!(out, "  {}   {one_line}   ({}){mark}", group.size(), group.place())
    }

    fn write_failures(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let groups = self.groups_under(Heading::Failed);
        if !groups.is_empty() {
            writeln!(out, "failed:")?;
        }
        for group in &groups {
            self.write_group(out, group, notes)?;
            if let Some(rerun) = &self.renderer.rerun
                && !group.first().cause().is_start_failure()
            {
                let names: Vec<_> = group.0.iter().map(|result| result.test.name()).collect();
                writeln!(out, "       tests: {}", some_of(&names, MOST_NAMES))?;
                writeln!(out, "       rerun: {}", rerun.of(&group.0))?;
            }
            if let Some(line) = self.suggestion(group.first()) {
                writeln!(out, "    to allow: {line}")?;
            }
        }
        Ok(())
    }

    fn write_section(
        &self,
        out: &mut String,
        title: &str,
        heading: Heading,
        notes: &mut Notes,
    ) -> fmt::Result {
        let groups = self.groups_under(heading);
        if !groups.is_empty() {
            writeln!(out, "{title}:")?;
        }
        for group in groups.iter().take(MOST_GROUPS) {
            self.write_group(out, group, notes)?;
        }
        if groups.len() > MOST_GROUPS {
            let tests = groups[MOST_GROUPS..].iter().map(|group| group.0.len()).sum();
            writeln!(
                out,
                "  {} with {}",
                count(tests, "more test"),
                count(groups.len() - MOST_GROUPS, "other cause")
            )?;
        }
        Ok(())
    }

    fn write_warnings(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let warnings = self.warnings();
        if !warnings.is_empty() {
            writeln!(out, "warnings:")?;
        }
        for alike in warnings.chunk_by(|one, other| one.name == other.name && other.tool.is_some())
        {
            let ShownWarning { name, tool, message, advice } = &alike[0];
            let place =
                tool.as_ref().map(|tool| format!(" in {}", excerpt(tool, 64))).unwrap_or_default();
            writeln!(out, "  {name}{place}: {message}{}", notes.mark(*advice, self.language()))?;
            let others: Vec<_> =
                alike[1..].iter().filter_map(|warning| warning.tool.as_ref()).collect();
            if !others.is_empty() {
                writeln!(
                    out,
                    "    likewise in {}: {}",
                    count(others.len(), "other tool"),
                    some_of(&others, MOST_NAMES)
                )?;
            }
        }
        Ok(())
    }

    fn write_habits(&self, out: &mut String) -> fmt::Result {
        let [tolerated, failed] =
            [Status::Passed, Status::Failed].map(|status| self.results.habits(status));
        if !tolerated.is_empty() {
            let each: Vec<_> = tolerated
                .iter()
                .map(|(habit, tests)| format!("{} {tests}", habit.name()))
                .collect();
            writeln!(
                out,
                "tolerated: {} ({})",
                count(tolerated.values().sum(), "test"),
                each.join(", ")
            )?;
        }
        if !failed.is_empty() {
            let all: BTreeSet<_> = failed.keys().chain(&self.results.tolerated).collect();
            let names: Vec<_> = all.iter().map(|habit| format!("\"{}\"", habit.name())).collect();
            let tests = count(failed.values().sum(), "test");
            writeln!(
                out,
                "{tests} failed for harmless habits. To let those pass, add to verdict.toml:"
            )?;
            writeln!(out, "  tolerate = [{}]", names.join(", "))?;
        }
        Ok(())
    }

    fn write_counts(&self, out: &mut String) -> fmt::Result {
        if !self.results.tools_called().is_empty() {
            writeln!(out, "{}", self.worked())?;
        }
        let idle = self.results.tools_that_never_worked();
        if !idle.is_empty() {
            let command = self
                .renderer
                .rerun
                .as_ref()
                .map_or("MCP_VERDICT=learn cargo test".to_owned(), Rerun::learn);
            writeln!(out, "  never worked: {}", some_of(&idle, MOST_NAMES))?;
            writeln!(out, "  to search for working calls: {command}")?;
        }
        self.write_habits(out)?;
        let hint = match self.results.untested() {
            0 => "",
            _ if self.renderer.rerun.is_some() => " (`--json` and `--html` say why)",
            _ => " (verdict.plan says why)",
        };
        writeln!(out, "mcp-verdict: {}{hint}", self.counts())?;
        if self.results.lacks_evidence() {
            writeln!(out, "error: cases were selected, but none was conclusive, so the run fails")?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut out, mut notes) = (self.late_failures(), Notes::default());
        self.write_failures(&mut out, &mut notes)?;
        for (title, heading) in [
            ("inconclusive, which fails under `strict`", Heading::Strict),
            ("inconclusive", Heading::Inconclusive),
            ("ignored", Heading::Ignored),
        ] {
            self.write_section(&mut out, title, heading, &mut notes)?;
        }
        self.write_warnings(&mut out, &mut notes)?;
        for (index, note) in notes.0.iter().enumerate() {
            writeln!(out, "[{}] {}", index + 1, renderer::wrap(note).replace('\n', "\n    "))?;
        }
        self.write_counts(&mut out)?;
        formatter.write_str(&out)
    }
}
