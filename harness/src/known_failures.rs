//! `[known-failures]`: failures that are put up with, in a list that can only shrink.

use std::collections::BTreeMap;
use std::sync::Mutex;

use mcp_verdict_fuzzer::internal;

use crate::outcome::{Outcome, Status};
use crate::pool::lock;
use crate::remedy::Remedy;

pub(crate) struct KnownFailures(Vec<Entry>);

struct Entry {
    pattern: String,
    reason: String,
    /// How many of the tests that it covers have passed.
    passes: Mutex<usize>,
    covered: std::sync::OnceLock<usize>,
}

impl KnownFailures {
    pub(crate) fn new(entries: &BTreeMap<String, String>) -> Self {
        let entry = |(pattern, reason): (&String, &String)| Entry {
            pattern: internal::printable(pattern).into_owned(),
            reason: internal::printable(reason).into_owned(),
            passes: Mutex::new(0),
            covered: std::sync::OnceLock::new(),
        };
        Self(entries.iter().map(entry).collect())
    }

    /// The patterns that cover no test at all.
    pub(crate) fn unused<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Vec<&str> {
        let patterns = self.0.iter().map(|entry| entry.pattern.as_str());
        patterns.filter(|pattern| !names.clone().any(|name| covers(pattern, name))).collect()
    }

    /// Excuses a listed failure. When the last test under an entry passes as all the others did,
    /// that test fails in the entry's name, so a filtered run judges only entries that it ran whole.
    pub(crate) fn apply<'n>(
        &self,
        outcome: &mut Outcome,
        names: impl Iterator<Item = &'n str> + Clone,
    ) {
        let has_passed = outcome.status == Status::Passed;
        for entry in self.0.iter().filter(|entry| covers(&entry.pattern, &outcome.name)) {
            if has_passed {
                let covered = *entry.covered.get_or_init(|| {
                    names.clone().filter(|name| covers(&entry.pattern, name)).count()
                });
                let mut passes = lock(&entry.passes);
                *passes += 1;
                if *passes == covered {
                    outcome.status = Status::Failed;
                    outcome.headline = format!(
                        "the known failure `{}` is stale: every test that it covers passes, this one too",
                        entry.pattern
                    );
                    outcome.remedy = Some(Remedy::RemoveKnownFailure);
                }
            } else if outcome.status == Status::Failed && !outcome.is_start_failure {
                let failure = std::mem::replace(
                    &mut outcome.headline,
                    format!("known failure: {}", entry.reason),
                );
                outcome.evidence.insert(0, ("failure", failure));
                (outcome.status, outcome.is_known_failure) = (Status::Ignored, true);
            }
        }
    }
}

/// Matches a whole name, with `*` for any run of characters.
fn covers(pattern: &str, name: &str) -> bool {
    let Some((front, last)) = pattern.rsplit_once('*') else { return pattern == name };
    let mut parts = front.split('*');
    let middle = parts.next().and_then(|first| name.strip_prefix(first)?.strip_suffix(last));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_covers_whole_names() {
        for (pattern, name, expected) in [
            ("a::b", "a::b", true),
            ("a::b", "a::b::c", false),
            ("a::*", "a::b::c", true),
            ("*::c", "a::b::c", true),
            ("a*b*c", "a::b::c", true),
            ("a*c*b", "a::b::c", false),
            ("ab*b", "ab", false),
            ("a::x[]", "a::x[]", true),
        ] {
            assert_eq!(super::covers(pattern, name), expected, "{pattern} on {name}");
        }
    }
}
