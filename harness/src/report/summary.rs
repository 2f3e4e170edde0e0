//! The summary that ends a run: results by cause, each piece of advice once, and the counts.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use mcp_verdict_fuzzer::internal::{count, excerpt};

use super::advice::Advice;
use super::gist::Likeness;
use super::warnings::Warning;
use super::{Report, words};
use crate::cause::{Cause, Status};
use crate::judge::Language;
use crate::run::Outcome;

/// Of each section but the failures, which are all listed.
const MOST_GROUPS: usize = 10;
const MOST_TOOLS: usize = 3;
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
    /// The largest first.
    fn groups(&self, belongs: impl Fn(&Outcome) -> bool) -> Vec<Vec<&Outcome>> {
        let mut groups: Vec<(Likeness, Vec<&Outcome>)> = Vec::new();
        for outcome in self.outcomes().iter().filter(|outcome| belongs(outcome)) {
            let likeness = self.words.likeness(outcome);
            match groups.iter_mut().find(|(other, _)| *other == likeness) {
                Some((_, group)) => group.push(outcome),
                None => groups.push((likeness, vec![outcome])),
            }
        }
        groups.sort_by_key(|(_, group)| Reverse(group.len()));
        groups.into_iter().map(|(_, group)| group).collect()
    }

    fn language(&self) -> Option<Language> {
        let by_schema =
            || self.outcomes().iter().find_map(|outcome| self.words.language_for(outcome));
        self.findings.memory.language.or_else(by_schema)
    }

    fn write_group(&self, out: &mut String, group: &[&Outcome], notes: &mut Notes) -> fmt::Result {
        let first = group[0];
        let advice = Advice::of(first).filter(|_| first.known_failure.is_none());
        let (gist, mark) = (self.words.gist(first), notes.mark(advice, self.language()));
        let mut tools: Vec<_> = group
            .iter()
            .filter_map(|outcome| outcome.test.tool())
            .map(|tool| tool.name())
            .collect();
        tools.dedup();
        if tools.is_empty() {
            return writeln!(out, "  {}   {gist}{mark}", first.test.name());
        }
        let (tests, tool_count) = (count(group.len(), "test"), count(tools.len(), "tool"));
        writeln!(
            out,
            "  {tests} in {tool_count}   {gist}   ({}){mark}",
            some_of(&tools, MOST_TOOLS)
        )
    }

    fn write_failures(&self, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let groups = self
            .groups(|outcome| outcome.status == Status::Failed && !outcome.fails_for_strictness());
        if !groups.is_empty() {
            writeln!(out, "failed:")?;
        }
        for group in &groups {
            self.write_group(out, group, notes)?;
            if let Some(rerun) =
                self.words.rerun.as_ref().filter(|_| !group[0].cause.is_start_failure())
            {
                let names: Vec<_> = group.iter().map(|outcome| outcome.test.name()).collect();
                writeln!(out, "       tests: {}", some_of(&names, MOST_NAMES))?;
                writeln!(out, "       rerun: {}", rerun.of(group))?;
            }
            if let Some(line) = self.suggestion(group[0]) {
                writeln!(out, "    to allow: {line}")?;
            }
        }
        Ok(())
    }

    fn write_section(
        &self,
        out: &mut String,
        title: &str,
        belongs: fn(&Outcome) -> bool,
        notes: &mut Notes,
    ) -> fmt::Result {
        let groups = self.groups(belongs);
        if !groups.is_empty() {
            writeln!(out, "{title}:")?;
        }
        for group in groups.iter().take(MOST_GROUPS) {
            self.write_group(out, group, notes)?;
        }
        if groups.len() > MOST_GROUPS {
            let tests = groups[MOST_GROUPS..].iter().map(Vec::len).sum();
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
        for alike in warnings.chunk_by(|one, other| one.name == other.name) {
            let Warning { name, tool, message, advice } = &alike[0];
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

    fn write_counts(&self, out: &mut String) -> fmt::Result {
        let (worked, tried) = self.tools_that_worked();
        if tried > 0 {
            writeln!(out, "{} of {} worked", worked.len(), count(tried, "tool"))?;
        }
        let [failed, inconclusive, ignored] =
            [Status::Failed, Status::Inconclusive, Status::Ignored]
                .map(|status| self.count(status));
        let hint = match self.untested() {
            0 => "",
            _ if self.words.rerun.is_some() => " (`--json` and `--html` say why)",
            _ => " (verdict.plan says why)",
        };
        let (proven, untested) = (self.proven(), count(self.untested(), "rule"));
        writeln!(
            out,
            "mcp-verdict: {proven} proven, {failed} failed, {inconclusive} inconclusive, {ignored} ignored, {untested} untested{hint}"
        )?;
        if self.lacks_evidence() {
            writeln!(out, "error: cases were selected, but none was conclusive, so the run fails")?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut out, mut notes) = (self.late_failures(), Notes::default());
        self.write_failures(&mut out, &mut notes)?;
        let is_strict_failure =
            |outcome: &Outcome| outcome.status == Status::Failed && outcome.fails_for_strictness();
        self.write_section(
            &mut out,
            "inconclusive, which fails under `strict`",
            is_strict_failure,
            &mut notes,
        )?;
        self.write_section(
            &mut out,
            "inconclusive",
            |outcome| outcome.status == Status::Inconclusive,
            &mut notes,
        )?;
        // Tests that never ran for want of a server would only bury the one that says why.
        let is_news = |outcome: &Outcome| {
            outcome.status == Status::Ignored
                && !matches!(outcome.cause, Cause::NoReply(ref failed) if failed.is_start_failure())
        };
        self.write_section(&mut out, "ignored", is_news, &mut notes)?;
        self.write_warnings(&mut out, &mut notes)?;
        for (index, note) in notes.0.iter().enumerate() {
            writeln!(out, "[{}] {}", index + 1, words::wrap(note).replace('\n', "\n    "))?;
        }
        self.write_counts(&mut out)?;
        formatter.write_str(&out)
    }
}

fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let mut shown: Vec<_> =
        names.iter().take(most).map(|name| excerpt(name.as_ref(), 100)).collect();
    if names.len() > most {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}
