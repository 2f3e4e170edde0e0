//! Tests as libtest-mimic's trials.

use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Completion, Failed, Trial};

use super::flags::Flags;
use crate::cause::{Cause, Status};
use crate::report::{Notice, Renderer, to_stderr};
use crate::run::{Findings, Outcome, Runner, Test, TestList};

fn trial(
    list: &TestList,
    test: &Test,
    is_nextest: bool,
    run: impl FnOnce() -> Result<Completion, Failed> + Send + 'static,
) -> Trial {
    // Only a test that is ignored at run time shows its reason, but nextest would show it as passed.
    let is_ignored = list.is_held_back(test) || is_nextest && list.is_outdated_plan(test);
    Trial::ignorable_test(test.name(), run).with_ignored_flag(is_ignored)
}

pub(super) fn list(list: &TestList, flags: &Flags, is_nextest: bool) -> ExitCode {
    let admitted = list.tests().iter().filter(|test| flags.admits(&test.name()));
    let trials = admitted.map(|test| trial(list, test, is_nextest, || Ok(Completion::Completed)));
    libtest_mimic::run(&flags.arguments, trials.collect()).exit_code()
}

/// Gives whether a trial failed, and the findings if any test was selected.
pub(super) fn run(
    runner: Runner,
    renderer: &Renderer,
    flags: &Flags,
    is_nextest: bool,
) -> (bool, Option<Findings>) {
    let shared = Arc::new((runner, renderer.clone()));
    let (runner, _) = &*shared;
    let mut trials = Vec::new();
    let (mut is_any_selected, mut to_run) = (false, Vec::new());
    for (index, test) in runner.list.tests().iter().enumerate() {
        if !flags.admits(&test.name()) {
            continue;
        }
        let shared = Arc::clone(&shared);
        let trial = trial(&runner.list, test, is_nextest, move || {
            let (runner, renderer) = &*shared;
            completion(&runner.run(index), renderer, is_nextest)
        });
        if !flags.arguments.is_filtered_out(&trial) && !flags.arguments.bench {
            is_any_selected = true;
            // libtest-mimic will pass over it, but the summary has to count it.
            if flags.arguments.is_ignored(&trial) {
                runner.run(index);
            } else {
                to_run.push(index);
            }
        }
        trials.push(trial);
    }
    if let ([only], false) = (runner.list.tests(), is_any_selected) {
        to_stderr(format_args!("{}\n", Notice::NoCases(&only.name())));
    }
    if !is_nextest {
        to_stderr(Renderer::announcement(runner.tools_to_call(&to_run)));
    }
    let has_failed = libtest_mimic::run(&flags.arguments, trials).has_failed();
    let (runner, _) = Arc::into_inner(shared).expect("every trial has ended");
    (has_failed, is_any_selected.then(|| runner.finish()))
}

fn completion(
    outcome: &Outcome,
    renderer: &Renderer,
    is_nextest: bool,
) -> Result<Completion, Failed> {
    let is_excused = outcome.known_failure.is_some() || outcome.cause == Cause::OutdatedPlan;
    match outcome.status {
        Status::Passed => Ok(Completion::Completed),
        Status::Ignored if is_nextest && !is_excused => {
            Err(Notice::NotRun(&renderer.details(outcome)).into())
        }
        Status::Ignored | Status::Inconclusive => {
            Ok(Completion::ignored_with(renderer.reason(outcome)))
        }
        Status::Failed => Err(renderer.details(outcome).into()),
    }
}
