//! The summary that ends a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use mcp_verdict_fuzzer::internal;

use super::advice::Advice;
use super::{Report, words};
use crate::cause::{Cause, Status};
use crate::run::Outcome;

impl Report {
    /// A line per tool, with a count per kind and the numbers of the remedies, which follow.
    fn write_group(
        &self,
        out: &mut fmt::Formatter<'_>,
        title: &str,
        status: Status,
        remedies: &mut Vec<Advice>,
    ) -> fmt::Result {
        let mut tools: BTreeMap<String, (BTreeMap<&str, usize>, BTreeSet<usize>)> = BTreeMap::new();
        // Tests that never ran for want of a server have no remedy, and would only bury the one that has.
        let is_news =
            |outcome: &&Outcome| status != Status::Ignored || Advice::of(outcome).is_some();
        for outcome in
            self.outcomes.iter().filter(|outcome| outcome.status == status).filter(is_news)
        {
            let (kinds, numbers) = tools
                .entry(
                    outcome
                        .test
                        .tool()
                        .map_or(outcome.test.name(), |tool| tool.name().into())
                        .into_owned(),
                )
                .or_default();
            let kind = match outcome.test.case() {
                _ if outcome.known_failure.is_some() => "known to fail",
                _ if outcome.cause == Cause::Stale => "stale",
                _ if outcome.cause == Cause::OutdatedPlan => "outdated",
                _ if status == Status::Ignored => "held back",
                Some(case) => case.kind.as_str(),
                None if outcome.test.tool().is_some() => "schema",
                None => "test",
            };
            *kinds.entry(kind).or_default() += 1;
            if let Some(remedy) = Advice::of(outcome).filter(|_| outcome.known_failure.is_none()) {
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
            writeln!(out, "  {}: {}{numbers}", internal::printable(&tool), kinds.join(", "))?;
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
                words::wrap(remedy.text()).replace('\n', "\n    ")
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
                if self.words.is_under_cargo {
                    "verdict.plan says why"
                } else {
                    "`--json` and `--html` say why"
                }
            )?,
        }
        if self.lacks_evidence() {
            writeln!(out, "error: cases were selected, but none was conclusive, so the run fails")?;
        }
        Ok(())
    }
}
