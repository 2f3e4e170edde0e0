//! `[known-failures]`: failures that are put up with, in a list that can only shrink.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Test, TestResult};
use crate::outcome::{ProjectFault, Status, Warning};

pub(super) struct KnownFailures(Vec<Entry>);

struct Entry {
    pattern: String,
    reason: String,
    covered: usize,
    /// How many of the tests that it covers have passed.
    passes: AtomicUsize,
}

impl KnownFailures {
    pub(super) fn new(entries: &BTreeMap<String, String>, tests: &[Test]) -> Self {
        let entry = |(pattern, reason): (&String, &String)| Entry {
            pattern: pattern.clone(),
            reason: reason.clone(),
            covered: tests.iter().filter(|test| covers(pattern, &test.name())).count(),
            passes: AtomicUsize::new(0),
        };
        Self(entries.iter().map(entry).collect())
    }

    /// The patterns that cover no test at all.
    pub(super) fn unused(&self) -> Vec<String> {
        self.0
            .iter()
            .filter(|entry| entry.covered == 0)
            .map(|entry| entry.pattern.clone())
            .collect()
    }

    pub(super) fn cover(&self, test: &Test) -> bool {
        self.0.iter().any(|entry| covers(&entry.pattern, &test.name()))
    }

    /// Excuses a listed failure. When the last test under an entry passes as all the others did,
    /// that test fails in the entry's name, so a filtered run judges only entries that it ran whole.
    pub(super) fn apply(&self, result: &mut TestResult) {
        // What is a warning now may have been a failure when the entry was written.
        let is_departure = |warning: &Warning| matches!(warning, Warning::Departure(_));
        let has_passed = result.status == Status::Passed
            && (result.test.tool().is_some() || !result.outcome.warnings.iter().any(is_departure));
        for entry in &self.0 {
            if !covers(&entry.pattern, &result.test.name()) {
                continue;
            }
            if has_passed {
                if entry.passes.fetch_add(1, Ordering::Relaxed) + 1 == entry.covered {
                    result.outcome.cause =
                        ProjectFault::StaleKnownFailure(entry.pattern.clone()).into();
                    result.status = Status::Failed;
                }
            } else if result.status == Status::Failed && !result.cause().is_start_failure() {
                result.known_failure = Some(entry.reason.clone());
                result.status = Status::Ignored;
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
