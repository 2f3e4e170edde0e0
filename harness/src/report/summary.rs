//! The summary that ends a run: results by cause, each piece of advice once, and the counts.

use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Write;

use mcp_verdict_core::text::{count, excerpt};

use super::Report;
use super::grouping::one_line;
use super::groups::{Group, Heading, NEVER_WORKED};
use crate::verdict::{Found, Status};
use crate::words::seal;
use crate::words::{some_of, wrap};

/// How many groups a section shows. The failures are all listed.
const MOST_GROUPS: usize = 10;
const MOST_NAMES: usize = 5;

/// The pieces of advice so far, by their number less one.
#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    /// The mark that refers to this advice.
    fn mark(&mut self, advice: Option<String>) -> String {
        let Some(text) = advice else { return String::new() };
        let index = self.0.iter().position(|known| *known == text).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(text);
        }
        format!(" [{}]", index + 1)
    }
}

impl Report {
    fn write_group(&self, out: &mut String, group: &Group<'_>, notes: &mut Notes) -> fmt::Result {
        let first = group.first();
        let finding = first.finding().filter(|_| first.known_failure.is_none());
        let (line, mark) =
            (one_line(first), notes.mark(finding.and_then(|finding| self.advice(finding.advice))));
        if first.test.tool().is_none() {
            return writeln!(out, "  {}   {line}{mark}", group.place());
        }
        writeln!(out, "  {}   {line}   ({}){mark}", group.size(), group.place())
    }

    fn write_failures(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let groups = self.groups_under(Heading::Failed);
        if !groups.is_empty() {
            writeln!(out, "{}:", Heading::Failed.title())?;
        }
        for group in &groups {
            self.write_group(out, group, notes)?;
            if !group.first().has(Found::is_start_failure) {
                let names: Vec<_> = group.0.iter().map(|result| result.test.name()).collect();
                writeln!(out, "       tests: {}", some_of(&names, MOST_NAMES))?;
                writeln!(out, "       rerun: {}", self.renderer.rerun.of(&group.0))?;
            }
            if let Some(line) = self.suggestion(group.first()) {
                writeln!(out, "    to allow: {line}")?;
            }
        }
        Ok(())
    }

    fn write_idle_tools(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let idle = self.idle_tools();
        if !idle.is_empty() {
            writeln!(out, "{NEVER_WORKED}:{}", notes.mark(Some(self.advice_on_idle_tools())))?;
        }
        for (tool, reply) in idle.iter().take(MOST_GROUPS) {
            writeln!(out, "  {}   {reply}", excerpt(tool, 64))?;
        }
        if let Some(others) = idle.get(MOST_GROUPS..).filter(|others| !others.is_empty()) {
            let names: Vec<_> = others.iter().map(|(tool, _)| tool).collect();
            writeln!(
                out,
                "  {}: {}",
                count(names.len(), "more tool"),
                some_of(&names, MOST_NAMES)
            )?;
        }
        Ok(())
    }

    fn write_section(&self, out: &mut String, heading: Heading, notes: &mut Notes) -> fmt::Result {
        let groups = self.groups_under(heading);
        if !groups.is_empty() {
            writeln!(out, "{}:", heading.title())?;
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

    fn write_refusals(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let refusals = self.telling_refusals();
        if refusals.is_empty() {
            return Ok(());
        }
        writeln!(
            out,
            "{}{}",
            seal::paragraph(refusals),
            notes.mark(self.advice(seal::advice(refusals).into()))
        )
    }

    fn write_warnings(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let warnings = &self.results.warnings;
        if !warnings.is_empty() {
            writeln!(out, "warnings:")?;
        }
        for alike in
            warnings.chunk_by(|one, other| one.cause == other.cause && other.tool.is_some())
        {
            let Found { cause, tool, headline, advice, .. } = &*alike[0];
            let place =
                tool.as_ref().map(|tool| format!(" in {}", excerpt(tool, 64))).unwrap_or_default();
            writeln!(out, "  {cause}{place}: {headline}{}", notes.mark(self.advice(*advice)))?;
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
        self.write_habits(out)?;
        let hint = match self.results.untested() {
            0 => "",
            _ if !self.renderer.rerun.has_snapshots() => " (`--json` and `--html` say why)",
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
        self.write_idle_tools(&mut out, &mut notes)?;
        for heading in [Heading::Strict, Heading::Inconclusive, Heading::Ignored] {
            self.write_section(&mut out, heading, &mut notes)?;
        }
        self.write_refusals(&mut out, &mut notes)?;
        self.write_warnings(&mut out, &mut notes)?;
        for (index, note) in notes.0.iter().enumerate() {
            writeln!(out, "[{}] {}", index + 1, wrap(note).replace('\n', "\n    "))?;
        }
        self.write_counts(&mut out)?;
        formatter.write_str(&out)
    }
}
