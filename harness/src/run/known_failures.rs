//! `[known-failures]`: failures that are put up with, in a list that can only shrink.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mcp_verdict_core::text::printable;

use super::TestResult;
use crate::checks::{Check, Subject};
use crate::snapshot::baseline::Ending;
use crate::verdict::{Status, failure};

const STALE: &str = "stale-known-failure";
pub(super) const REMOVE_ENTRY: &str =
    "Remove the stale entry from [known-failures] in verdict.toml.";

#[derive(Default)]
pub(super) struct KnownFailures(Vec<KnownFailure>);

struct KnownFailure {
    pattern: String,
    reason: String,
    covered: usize,
    /// How many of the tests that it covers have passed.
    passes: AtomicUsize,
}

impl KnownFailures {
    pub(super) fn new(entries: &BTreeMap<String, String>, tests: &[Arc<Check>]) -> Self {
        let entry = |(pattern, reason): (&String, &String)| KnownFailure {
            pattern: pattern.clone(),
            reason: reason.clone(),
            covered: tests.iter().filter(|test| covers(pattern, test.name())).count(),
            passes: AtomicUsize::new(0),
        };
        Self(entries.iter().map(entry).collect())
    }

    /// The patterns that cover no test at all.
    pub(super) fn unused(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|entry| entry.covered == 0).map(|entry| &*entry.pattern)
    }

    pub(super) fn cover(&self, test: &Check) -> bool {
        self.0.iter().any(|entry| covers(&entry.pattern, test.name()))
    }

    /// Excuses a failure that is listed, or that the baseline has accepted. `earlier` is the baseline's ending.
    pub(super) fn apply(&self, result: &mut TestResult, earlier: Option<&Ending>) {
        let test = Arc::clone(&result.test);
        let entries = self.0.iter().filter(|entry| covers(&entry.pattern, test.name()));
        // What is a warning now may have been a failure when the entry was written.
        if result.status == Status::Passed && (test.tool().is_some() || result.warnings.is_empty())
        {
            return check_stale(result, entries, earlier);
        }
        let Err(finding) = &mut result.verdict else { return };
        if result.status != Status::Failed
            || finding.is_start_failure()
            || matches!(test.subject, Subject::SetUp)
        {
            return;
        }
        let now = Ending::of(&Err(finding.clone())).unwrap_or(Ending::Unproven);
        let is_weaker = earlier.is_some_and(|earlier| now.is_weaker_than(earlier));
        let accepted =
            earlier.is_some_and(Ending::is_accepted).then_some("it is accepted in verdict.replies");
        let excuses =
            |entry: &&KnownFailure| !is_weaker || entry.pattern == test.name() && !now.is_crash();
        let listed = entries.clone().rfind(excuses).map(|entry| &*entry.reason);
        result.known_failure = listed.or(accepted.filter(|_| !is_weaker)).map(str::to_owned);
        if result.known_failure.is_some() {
            result.status = Status::Ignored;
        } else if let Some(earlier) = earlier.filter(|_| accepted.is_some() || entries.count() > 0)
        {
            let why =
                format!("the baseline has `{earlier}`, so a known failure does not cover this");
            finding.rows.push(("no excuse", why));
        }
    }
}

/// When the last test under an entry passes as all the others did, that test fails in the entry's name. So a
/// filtered run judges only entries that it ran whole.
fn check_stale<'e>(
    result: &mut TestResult,
    entries: impl Iterator<Item = &'e KnownFailure>,
    earlier: Option<&Ending>,
) {
    for entry in
        entries.filter(|entry| entry.passes.fetch_add(1, Ordering::Relaxed) + 1 == entry.covered)
    {
        let pattern = printable(&entry.pattern);
        let headline = format!(
            "the known failure `{pattern}` is stale: every test that it covers passes, this one too"
        );
        result.overrule(failure(STALE, headline, REMOVE_ENTRY));
    }
    if earlier.is_some_and(|earlier| earlier.is_accepted() && !earlier.is_by_chance()) {
        let advice = "Run `{overwrite}` to lock the fix in, and commit verdict.replies.";
        result.overrule(failure(
            STALE,
            "the test passes, and the baseline still accepts its failure",
            advice,
        ));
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
