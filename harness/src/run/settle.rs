//! From a check to its result. All that can overrule a verdict does so here.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use super::attempts::Attempts;
use super::attempts::FLAKY;
use super::known_failures::KnownFailures;
use super::{TestResult, credentials};
use crate::checks::Check;
use crate::driver::{Breakdown, Driver, breakdown};
use crate::exchange::{Entry, Label};
use crate::interrupt::is_interrupted;
use crate::snapshot::baseline::Ending;
use crate::verdict::{Cause, Finding, Status, Verdict};

const WEAKER: Cause = Cause::failure(
    "weaker",
    "the test proves less than it did for the baseline",
    "If the server is broken, mend it. If the change is meant, run `{accept}`, and commit verdict.replies.",
)
.quoting();
const NEW_OUTAGE: Cause = Cause::failure(
    "new-outage",
    "the call meets an outage, and did not for the baseline",
    "If a service that the server needs is down, start it. If not, the fault is the server's.",
);
pub(super) const INTERRUPTED: Cause = Cause::skip("interrupted", "the run was interrupted", "");

/// What the tests are held to, and what they are excused.
#[derive(Default)]
pub(super) struct Expectations {
    /// How each test of the baseline ended, by its name.
    pub(super) endings: HashMap<String, Ending>,
    pub(super) known_failures: KnownFailures,
}

/// Runs a check, unless there is a reason not to, and settles its result.
pub(super) fn settle(
    check: &Arc<Check>,
    driver: &mut Driver,
    expected: &Expectations,
    may_run: Result<(), Finding>,
) -> TestResult {
    let (target, earlier) = (Arc::clone(&driver.target), expected.endings.get(check.name()));
    let is_tolerated = |verdict: &Verdict| {
        verdict.as_ref().is_err_and(|finding| {
            finding.habit.is_some_and(|habit| target.settings.tolerated.contains(&habit))
        })
    };
    let is_weaker = |verdict: &Verdict| {
        !is_tolerated(verdict)
            && earlier.is_some_and(|earlier| {
                Ending::of(verdict).is_some_and(|now| now.is_weaker_than(earlier))
            })
    };
    let stakes = |verdict: &Verdict| match Status::of(verdict) {
        _ if is_tolerated(verdict) => Status::Passed,
        _ if is_weaker(verdict) => Status::Failed,
        status => status,
    };
    let mut verdict = may_run.and_then(|()| Attempts::new(check, driver).run(&stakes));
    if let Some(tool) = check.tool() {
        verdict = verdict.map_err(|finding| credentials::check(driver, tool, finding));
    }
    // The entry of a known failure would be called stale before a later call could show that the test fails.
    if expected.known_failures.cover(check) || earlier.is_some_and(Ending::is_accepted) {
        breakdown::check_last_call(driver);
        if let Some(own) =
            driver.breakdowns.iter().position(|breakdown| check.has_caused(breakdown))
        {
            verdict = Err(driver.breakdowns.remove(own).failure());
        }
    }
    if let Some(exit) = driver
        .breakdowns
        .iter()
        .position(Breakdown::is_chance_exit)
        .filter(|_| target.pool.starts_server() && Status::of(&verdict) != Status::Failed)
    {
        let exit = driver.breakdowns.remove(exit).failure();
        verdict = Err(Finding::from(FLAKY).in_place_of(&exit).row("once", exit.headline));
    }
    if let Some(earlier) =
        earlier.filter(|_| Status::of(&verdict) != Status::Failed && is_weaker(&verdict))
    {
        verdict = Err(weaker(verdict, earlier, driver));
    }
    // The signal may have cut a call short, or reached the server too.
    if is_interrupted() && Status::of(&verdict) != Status::Ignored {
        verdict = Err(INTERRUPTED.into());
    }
    let mut result = TestResult::new(check, verdict, mem::take(&mut driver.warnings));
    result.is_tolerated = is_tolerated(&result.verdict);
    if result.is_tolerated {
        result.status = Status::Passed;
    } else if target.settings.strict && result.status == Status::Inconclusive {
        result.status = Status::Failed;
    }
    expected.known_failures.apply(&mut result, earlier);
    result
}

/// The failure for a verdict that is weaker than the baseline's.
fn weaker(verdict: Verdict, earlier: &Ending, driver: &Driver) -> Finding {
    let (finding, now) = match (verdict, earlier) {
        (Err(finding), _) => {
            let is_outage = finding.transient().is_some_and(|error| error.refused.is_empty());
            let weaker =
                Finding::from(if is_outage { NEW_OUTAGE } else { WEAKER }).in_place_of(&finding);
            (weaker, format!("inconclusive: {}", finding.headline))
        }
        (Ok(proof), Ending::Proven(had)) if !proof.is_by_error() => {
            let lost = Vec::from_iter(had - proof.parts()).join(" ");
            (WEAKER.into(), format!("{}, without {lost}", Ending::Proven(proof.parts().clone())))
        }
        (Ok(_), _) => {
            let own = driver.transcript.iter().rev().find_map(|entry| match entry {
                Entry::Exchange(exchange) if exchange.sent.label == Label::None => {
                    Some(exchange.shows(WEAKER))
                }
                _ => None,
            });
            (own.unwrap_or_else(|| WEAKER.into()), "the call gets an error".to_owned())
        }
    };
    finding.row("baseline", earlier.to_string()).row("now", now)
}
