//! Running the tests to see how each ends, and making the next baseline of that.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use mcp_verdict_core::json::{self, compact};
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_fuzzer::{Binding, Case, Verdict as Expected};

use super::known_failures::KnownFailures;
use super::{Project, Runner, TestResult, Update};
use crate::checks::{Check, Subject};
use crate::driver::Target;
use crate::exchange::Entry;
use crate::learn::{Event, steps_in};
use crate::reply::Reply;
use crate::snapshot::baseline::{Baseline, Digests, Ending, kind_of};
use crate::snapshot::replies::Replies;
use crate::suite::{Suite, Tool};
use crate::words::quote;

/// The endings that the baseline holds these tests to, by their names.
pub(super) fn endings_in(baseline: &Baseline, tests: &[Arc<Check>]) -> HashMap<String, Ending> {
    let mut digests = HashMap::new();
    let held = tests.iter().filter(|test| !baseline.tools.is_empty() && is_in_baseline(test));
    let with_ending = |test| {
        let tool = Check::tool(test)
            .map(|tool| *digests.entry(tool.name()).or_insert_with(|| Digests::of(tool)));
        Some((test.name().to_owned(), baseline.ending(test.name(), tool, test.case().is_some())?))
    };
    held.map(|test| &**test).filter_map(with_ending).collect()
}

fn is_in_baseline(test: &Check) -> bool {
    !matches!(test.subject, Subject::SetUp) && !test.name().starts_with("snapshot::")
}

/// How a test has ended, and why if it has no proof.
pub(super) struct Measured {
    pub(super) test: Arc<Check>,
    /// `None` if this system may not run it.
    pub(super) ending: Option<Ending>,
    why: Option<String>,
    /// Then the tool has not run, and no data had a say.
    is_refused_by_sdk: bool,
}

/// Runs all the tests, and then the cases that passed in reverse. So no case is held to what it owes to the tests
/// before it. `new_target` gives a target that has not been used.
pub(super) fn measure(
    new_target: &dyn Fn() -> Arc<Target>,
    replies: &Replies,
    show: &mut dyn FnMut(Event<'_>),
) -> Vec<Measured> {
    let mut pass = |choose: &dyn Fn(&[Arc<Check>]) -> Vec<usize>| {
        let target = new_target();
        let mut runner = Runner::new(Arc::clone(&target), None, replies, Vec::new());
        runner.expected.known_failures = KnownFailures::default();
        let indices = choose(runner.tests());
        let mut refused = HashSet::new();
        for (done, index) in indices.iter().enumerate() {
            show(Event::Step { what: "tests run for the baseline", done, total: indices.len() });
            let result = runner.run(*index);
            if let Some(Entry::Exchange(last)) = result.transcript.last()
                && matches!(last.reply, Reply::Refusal(..))
            {
                refused.insert(result.test.name().to_owned());
            }
        }
        let results = runner.finish().tests;
        target.pool.close_idle();
        let measured = |result: TestResult| Measured {
            is_refused_by_sdk: refused.contains(result.test.name()),
            ..Measured::of(result, &target)
        };
        results.into_iter().map(measured).collect::<Vec<_>>()
    };
    // With read-only access, a user's own test may write to real data, so it runs only when it is asked for.
    let is_harmless = new_target().access().is_harmless();
    let is_due = |test: &Check| {
        is_in_baseline(test) && (is_harmless || !matches!(test.subject, Subject::Steps(_)))
    };
    let mut all = pass(&|tests| (0..tests.len()).filter(|index| is_due(&tests[*index])).collect());
    let state = Arc::clone(&new_target().state);
    // The stand-in backend keeps nothing that a case could owe its pass to.
    let has_passed = |one: &&Measured| {
        one.test.case().and(one.test.tool()).is_some_and(|tool| !state.reaches_backend(tool.name()))
            && matches!(one.ending, Some(Ending::Proven(_) | Ending::ByError))
            && !one.is_refused_by_sdk
    };
    let passed: HashSet<_> = all.iter().filter(has_passed).map(|one| one.test.name()).collect();
    let again = pass(&|tests| {
        (0..tests.len()).rev().filter(|index| passed.contains(tests[*index].name())).collect()
    });
    let mut again: HashMap<_, _> =
        again.into_iter().map(|one| (one.test.name().to_owned(), one)).collect();
    for one in &mut all {
        if let Some(Measured { ending: Some(ending), why, .. }) = again.remove(one.test.name()) {
            (one.ending, one.why) =
                (one.ending.take().map(|first| first.least(ending)), one.why.take().or(why));
        }
    }
    all
}

impl Measured {
    fn of(result: TestResult, target: &Arc<Target>) -> Self {
        let test = &result.test;
        let depends_on_data = test.tool().zip(test.case()).is_some_and(|(tool, case)| {
            case.expected == Expected::Accept
                && (result.is_tolerated
                    || target.pool.world.has_private_data()
                    || has_fixed_key(target, tool, case))
        });
        let ending = match Ending::of(&result.verdict)
            .map(|ending| if result.is_tolerated { Ending::PROVEN } else { ending })
        {
            _ if test.tool().is_some_and(|tool| !target.may_call(tool)) => None,
            Some(Ending::Proven(_)) if depends_on_data => Some(Ending::ByError),
            ending => ending.or(Some(Ending::Unproven)),
        };
        let why = result.finding().map(|finding| match &finding.message {
            Some(message) if finding.quotes_reply => {
                format!("{}: {}", finding.headline, quote(&message.text))
            }
            _ => finding.headline.lines().next().unwrap_or_default().to_owned(),
        });
        Self { test: result.test, ending, why, is_refused_by_sdk: false }
    }
}

/// Whether the case has a fixed value in the place of a step's or a unique one. What it finds under that value,
/// such as "not found" or "already exists", then depends on other tests, or on earlier runs.
fn has_fixed_key(target: &Target, tool: &Tool, case: &Case) -> bool {
    let call = json::parse(case.arguments.as_deref().unwrap_or_default()).unwrap_or_default();
    let is_key = |binding: &&Binding| {
        target.pool.world.may_keep_data() || !steps_in(&target.state, &binding.template).is_empty()
    };
    tool.plan.bound.iter().filter(is_key).any(|binding| {
        call.pointer(&binding.pointer).is_some_and(|value| compact(value) != binding.stand_in)
            || binding.except.contains(&case.name)
    })
}

/// The baseline after `old`. It keeps the old entry of a test that is weaker, unless the project accepts that.
pub(super) fn next(
    project: &Project,
    old: &Baseline,
    suite: &Suite,
    measured: Vec<Measured>,
    update: &mut Update,
) -> Baseline {
    let tests: Vec<_> = measured.iter().map(|one| Arc::clone(&one.test)).collect();
    let (mut earlier, mut new) = (endings_in(old, &tests), Baseline::default());
    let listed = KnownFailures::new(&project.settings.run.known_failures, &tests);
    let mut held = HashSet::new();
    for Measured { test, ending, why, .. } in measured {
        let earlier = earlier.remove(test.name());
        let Some(mut ending) = ending.or(earlier.clone()) else { continue };
        let is_by_name =
            project.settings.run.known_failures.contains_key(test.name()) && !ending.is_crash();
        let was_accepted = earlier.as_ref().is_some_and(Ending::is_accepted);
        match earlier {
            Some(earlier) if ending.is_weaker_than(&earlier) && !is_by_name => {
                let why = why.unwrap_or_else(|| {
                    format!("the baseline has `{earlier}`, and now it is `{ending}`")
                });
                if project.accepts { &mut update.taken } else { &mut update.losses }
                    .push((test.name().to_owned(), why));
                ending = if project.accepts { ending } else { earlier };
            }
            // One pass is no sign that such a fault is gone, but `--accept` says what is so today.
            Some(earlier) if was_accepted && earlier.is_by_chance() && !project.accepts => {
                ending = earlier
            }
            _ => {}
        }
        if let Ending::Failed { is_accepted, .. } = &mut ending {
            *is_accepted = (was_accepted || project.accepts) && !listed.cover(&test);
            update.accepted += usize::from(*is_accepted);
        }
        held.extend(test.tool().map(|tool| tool.name().to_owned()));
        new.kinds.extend(test.case().is_none().then(|| kind_of(test.name()).to_owned()));
        new.exceptions.extend((ending != Ending::PROVEN).then(|| (test.name().to_owned(), ending)));
    }
    let tools = suite.tools.iter().filter(|tool| held.contains(tool.name()));
    new.tools = tools.map(|tool| (tool_prefix(tool.name()), Digests::of(tool))).collect();
    new
}
