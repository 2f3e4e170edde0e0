//! Tests as libtest-mimic's trials.

use std::sync::{Arc, Mutex};

use libtest_mimic::{Completion, Failed, Trial};

use super::flags::Flags;
use super::print;
use crate::outcome::{Cause, Skip, Status};
use crate::report::{GroupKey, Notice, Renderer, to_stderr};
use crate::run::{Results, Runner, Test, TestResult};
use crate::suite::HeldBack;
use crate::sync::lock;

/// The causes that have been shown in full, each with the name of that test.
type Shown = Mutex<Vec<(GroupKey, String)>>;

fn trial(
    runner: &Runner,
    test: &Test,
    flags: &Flags,
    run: impl FnOnce() -> Result<Completion, Failed> + Send + 'static,
) -> Trial {
    // Only a test that is ignored at run time shows its reason, but nextest would show it as passed.
    let is_listed_as_ignored = flags.arguments.list || flags.arguments.ignored;
    let is_ignored = match runner.held_back(test) {
        // A listing does not know how the server is reached, so nextest may have been told to run this.
        Some(HeldBack::MayWrite) if flags.is_nextest => is_listed_as_ignored,
        Some(_) => true,
        None => flags.is_nextest && (runner.is_outdated_plan(test) || runner.is_withheld(test)),
    };
    Trial::ignorable_test(test.name(), run).with_ignored_flag(is_ignored)
}

/// Prints the names of the tests. False if that fails.
pub(super) fn list(runner: &Runner, flags: &Flags) -> bool {
    let admitted = runner.tests().iter().filter(|test| flags.admits(&test.name()));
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
        if !flags.admits(&test.name()) {
            continue;
        }
        let shared = Arc::clone(&shared);
        let trial = trial(runner, test, flags, move || {
            let (runner, renderer, flags, shown) = &*shared;
            let result = runner.run(index);
            if flags.shows_transcripts {
                print_transcript(&result, renderer, flags);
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

fn print_transcript(result: &TestResult, renderer: &Renderer, flags: &Flags) {
    let transcript = renderer.transcript_of(result);
    if transcript.is_empty() {
        return;
    }
    // libtest names a test before it runs only in its usual format, and with one thread.
    let arguments = &flags.arguments;
    let is_named =
        arguments.test_threads == Some(1) && arguments.format.is_none() && !arguments.quiet;
    let name = if is_named { "".into() } else { result.test.name() };
    print(flags, &format!("{name}\n{transcript}"));
}

fn completion(
    result: &TestResult,
    renderer: &Renderer,
    flags: &Flags,
    shown: &Shown,
) -> Result<Completion, Failed> {
    let is_excused = result.known_failure.is_some()
        || result.cause().is_withheld()
        || *result.cause() == Cause::Ignored(Skip::OutdatedPlan);
    match result.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Ignored
            if flags.is_nextest && *result.cause() == Skip::HeldBack(HeldBack::MayWrite).into() =>
        {
            Err(Notice::NotListedAsIgnored(renderer.details(result)).into())
        }
        Status::Ignored if flags.is_nextest && !is_excused => {
            Err(Notice::NotRun(renderer.details(result)).into())
        }
        Status::Ignored | Status::Inconclusive => {
            Ok(Completion::ignored_with(renderer.reason(result)))
        }
        Status::Failed => {
            let (cause, mut shown) = (renderer.group_key(result), lock(shown));
            if let Some((_, first)) = shown.iter().find(|(other, _)| *other == cause) {
                return Err(renderer.in_brief(result, first).into());
            }
            shown.push((cause, result.test.name().into_owned()));
            Err(renderer.details(result).into())
        }
    }
}
