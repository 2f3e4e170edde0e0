//! Tests as libtest-mimic's trials.

use libtest_mimic::{Completion, Failed, Trial};
use std::sync::{Arc, Mutex};

use super::flags::Flags;
use super::print;
use crate::checks::Check;
use crate::driver::{held_back, is_withheld};
use crate::report::{GroupKey, Notice, Renderer, reason, to_stderr, transcript_of};
use crate::run::{NO_REPLIES, Results, Runner, TestResult};
use crate::snapshot::OUTDATED_PLAN;
use crate::suite::HeldBack;
use crate::sync::lock;
use crate::verdict::{NOTHING_TO_TEST, Status};

/// The causes that have been shown in full, each with the name of that test.
type Shown = Mutex<Vec<(GroupKey, String)>>;

fn trial(
    runner: &Runner,
    test: &Check,
    flags: &Flags,
    run: impl FnOnce() -> Result<Completion, Failed> + Send + 'static,
) -> Trial {
    // Only a test that is ignored at run time shows its reason, but nextest would show it as passed.
    let is_listed_as_ignored = flags.arguments.list || flags.arguments.ignored;
    let is_ignored = match runner.held_back(test) {
        // A listing does not know how the server is reached, so nextest may have been told to run this.
        Some(HeldBack::MayWrite) if flags.is_nextest => is_listed_as_ignored,
        Some(_) => true,
        None => flags.is_nextest && runner.will_be_ignored(test),
    };
    Trial::ignorable_test(test.name(), run).with_ignored_flag(is_ignored)
}

/// Prints the names of the tests. False if that fails.
pub(super) fn list(runner: &Runner, flags: &Flags) -> bool {
    let admitted = runner.tests().iter().filter(|test| flags.admits(test.name()));
    let trials = admitted.map(|test| trial(runner, test, flags, || Ok(Completion::Completed)));
    !libtest_mimic::run(&flags.arguments, trials.collect()).has_failed()
}

/// Gives whether no trial failed, and the results if any test was selected.
pub(super) fn run(runner: Runner, renderer: &Renderer, flags: &Flags) -> (bool, Option<Results>) {
    let shared = Arc::new((runner, renderer.clone(), flags.clone(), Shown::default()));
    let runner = &shared.0;
    let mut trials = Vec::new();
    let mut selected = Vec::new();
    for (index, test) in runner.tests().iter().enumerate() {
        if !flags.admits(test.name()) {
            continue;
        }
        let shared = Arc::clone(&shared);
        let trial = trial(runner, test, flags, move || {
            let (runner, renderer, flags, shown) = &*shared;
            let result = runner.run(index);
            if flags.shows_transcripts {
                print_transcript(&result, flags);
            }
            completion(&result, renderer, flags, shown)
        });
        if !flags.arguments.is_filtered_out(&trial) && !flags.arguments.bench {
            // libtest-mimic will pass over it, but the summary has to count it.
            if flags.arguments.is_ignored(&trial) {
                runner.run(index);
            }
            selected.push(index);
        }
        trials.push(trial);
    }
    let is_any_selected = !selected.is_empty();
    if let ([only], false) = (runner.tests(), is_any_selected) {
        to_stderr(format_args!("{}\n", Notice::NoCases(only.name().into())));
    }
    to_stderr(runner.tools_to_call(&selected));
    let has_failed = libtest_mimic::run(&flags.arguments, trials).has_failed();
    let (runner, ..) = Arc::into_inner(shared).expect("every trial has ended");
    (!has_failed, is_any_selected.then(|| runner.finish()))
}

fn print_transcript(result: &TestResult, flags: &Flags) {
    let transcript = transcript_of(result);
    if transcript.is_empty() {
        return;
    }
    // libtest names a test before it runs only in its usual format, and with one thread.
    let arguments = &flags.arguments;
    let is_named =
        arguments.test_threads == Some(1) && arguments.format.is_none() && !arguments.quiet;
    let name = if is_named { "" } else { result.test.name() };
    print(flags, &format!("{name}\n{transcript}"));
}

fn completion(
    result: &TestResult,
    renderer: &Renderer,
    flags: &Flags,
    shown: &Shown,
) -> Result<Completion, Failed> {
    let is_excused = result.known_failure.is_some()
        || result.finding().is_some_and(|finding| {
            is_withheld(finding) || finding.is(&[OUTDATED_PLAN, NOTHING_TO_TEST, NO_REPLIES])
        });
    match result.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Ignored
            if flags.is_nextest && result.cause() == held_back(HeldBack::MayWrite).cause =>
        {
            Err(Notice::NotListedAsIgnored(renderer.details(result)).into())
        }
        Status::Ignored if flags.is_nextest && !is_excused => {
            Err(Notice::NotRun(renderer.details(result)).into())
        }
        Status::Ignored | Status::Inconclusive => Ok(Completion::ignored_with(reason(result))),
        Status::Failed => {
            let (cause, mut shown) = (GroupKey::of(result), lock(shown));
            if let Some((_, first)) = shown.iter().find(|(other, _)| *other == cause) {
                return Err(renderer.in_brief(result, first).into());
            }
            shown.push((cause, result.test.name().to_owned()));
            Err(renderer.details(result).into())
        }
    }
}
