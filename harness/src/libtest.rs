//! The `main` of a test target: from the generated table to libtest-mimic's trials.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Completion, FormatSetting, Trial};
use mcp_verdict_fuzzer::internal::{self, Table};
use mcp_verdict_fuzzer::{Settings, Tools};

use crate::Server;
use crate::drift::Drift;
use crate::flags::Flags;
use crate::outcome::{Outcome, Status};
use crate::pool::Pool;
use crate::remedy::Remedy;
use crate::report::{Format, Report};
use crate::runner::{Runner, Test};
use crate::snapshot::{self, Snapshots};
use crate::table::{self, Tool};

const SETTINGS: &str = "verdict::settings";
const REPORTS: [(&str, Format); 3] = [
    ("MCP_VERDICT_JSON", Format::Json),
    ("MCP_VERDICT_JUNIT", Format::Junit),
    ("MCP_VERDICT_HTML", Format::Html),
];
const FAILURE: u8 = 101;

/// The generated table, and the folder of the crate that holds it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Cases {
    pub table: &'static Table,
    pub built_in: &'static str,
}

/// Runs the tests. It returns rather than exits, so that the server is shut down first.
pub fn main(cases: Cases, built_in: &str, server: impl FnOnce() -> Server) -> ExitCode {
    let flags = Flags::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let is_nextest = env::var_os("NEXTEST").is_some();
    let overwrites = match wants_overwrite(is_nextest) {
        Ok(overwrites) => overwrites && !flags.arguments.list,
        Err(refusal) => {
            eprintln!("error: {refusal}");
            return ExitCode::from(FAILURE);
        }
    };
    let snapshots = Snapshots { tools_path: tools_path(cases, Path::new(built_in), is_nextest) };

    let settings = internal::read_settings(&snapshots.tools_path);
    let mut run_settings =
        settings.as_ref().map(|settings| settings.run.clone()).unwrap_or_default();
    // nextest would show a test that is ignored at run time as passed.
    run_settings.strict |= is_nextest;
    let pool = (!flags.arguments.list).then(|| Pool::new(server(), run_settings.timeout));
    let tools = settings.map_err(settings_failure).and_then(|settings| {
        match pool.as_ref().filter(|_| overwrites) {
            Some(pool) => overwrite(&snapshots, &settings, pool),
            None => load(cases.table, &snapshots.tools_path, &settings),
        }
    });
    let (saved, tools, tests) = match tools {
        Ok((saved, tools)) => {
            (Some(saved), tools, Test::all(tools, &run_settings, Some(&snapshots)))
        }
        Err(test) => (None, &[][..], vec![test]),
    };

    let Some(pool) = pool else {
        let listed = tests
            .iter()
            .filter(|test| flags.admits(&test.name))
            .map(|test| trial(test, is_nextest, || Ok(Completion::Completed)));
        return libtest_mimic::run(&flags.arguments, listed.collect()).exit_code();
    };
    let mut runner = Runner::new(tools, tests, run_settings, pool);
    runner.drift = saved.map(|saved| Drift::new(saved, false));
    let (has_failed, report) = run(runner, &flags, is_nextest);
    // Under nextest a process has one test, so a summary or a report would be about that one alone.
    let is_fine = is_nextest || report.is_none_or(|report| conclude(&report, &flags));
    if has_failed || !is_fine { ExitCode::from(FAILURE) } else { ExitCode::SUCCESS }
}

/// Where `tools.json` is now. A nextest archive runs in another folder than it was built in, so the way
/// to the cases is taken from the test's own package.
fn tools_path(cases: Cases, built_in: &Path, is_nextest: bool) -> PathBuf {
    let mut path = PathBuf::new();
    let mut way = Path::new(cases.built_in);
    for ancestor in built_in.ancestors() {
        if let Ok(below) = way.strip_prefix(ancestor) {
            way = below;
            break;
        }
        path.push("..");
    }
    path.extend([way, Path::new(cases.table.tools_path)]);
    let moved_to = env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_nextest);
    let package = moved_to.map_or_else(|| built_in.to_owned(), PathBuf::from);
    if env::current_dir().is_ok_and(|folder| folder == package) { path } else { package.join(path) }
}

/// Runs a table as `main` does, with no files and no flags. The benchmark of calls times this.
#[cfg(feature = "cli")]
pub fn run_table(tools: &'static [Tool], server: Server) -> ExitCode {
    let settings = internal::RunSettings::default();
    let (tests, pool) = (Test::of_table(tools, &settings), Pool::new(server, settings.timeout));
    let (has_failed, _) =
        run(Runner::new(tools, tests, settings, pool), &Flags::parse(env::args().take(1)), false);
    ExitCode::from(if has_failed { FAILURE } else { 0 })
}

fn wants_overwrite(is_nextest: bool) -> Result<bool, String> {
    match env::var_os("MCP_VERDICT").unwrap_or_default().to_string_lossy().as_ref() {
        "" => Ok(false),
        "overwrite" if is_nextest => {
            Err("MCP_VERDICT=overwrite does not work under nextest, whose processes would race to write; use `cargo test`".into())
        }
        "overwrite" => Ok(true),
        other => Err(format!("MCP_VERDICT is `{}`, but its only value is `overwrite`", internal::printable(other))),
    }
}

fn settings_failure(error: mcp_verdict_fuzzer::Error) -> Test {
    Test::failing(SETTINGS, Outcome::new(Status::Failed, error.to_string(), None))
}

/// A tool list, and its cases.
type Planned = (Tools, &'static [Tool]);

/// The generated table, unless the files have changed in a way that cargo does not watch for.
fn load(table: &Table, tools_path: &Path, settings: &Settings) -> Result<Planned, Test> {
    let tools = internal::read_tools(tools_path).map_err(|error| {
        Test::failing(snapshot::TOOLS_LIST, Outcome::failed(error.to_string(), Remedy::Capture))
    })?;
    let is_current = table.fingerprint == internal::fingerprint(tools_path);
    let plan = match is_current.then(|| table.plan()).flatten() {
        Some(plan) => plan,
        None => internal::plan(&tools, settings, tools_path).map_err(settings_failure)?,
    };
    let table = table::leak(&tools, plan);
    Ok((tools, table))
}

fn overwrite(snapshots: &Snapshots, settings: &Settings, pool: &Pool) -> Result<Planned, Test> {
    let failure =
        |message| Test::failing(snapshot::TOOLS_LIST, Outcome::new(Status::Failed, message, None));
    let live =
        pool.capture().map_err(|cause| failure(format!("nothing was overwritten: {cause}")))?;
    let plan = internal::plan(&live, settings, &snapshots.tools_path).map_err(settings_failure)?;
    let table = table::leak(&live, plan);
    snapshots.overwrite(&live, table).map_err(failure)?;
    Ok((live, table))
}

fn trial(
    test: &Test,
    is_nextest: bool,
    run: impl FnOnce() -> Result<Completion, libtest_mimic::Failed> + Send + 'static,
) -> Trial {
    // Only a test that is ignored at run time shows its reason, but nextest would show it as passed.
    let is_ignored = test.held_back.is_some() || is_nextest && test.is_outdated_plan();
    Trial::ignorable_test(test.name.clone(), run).with_ignored_flag(is_ignored)
}

/// Gives whether a trial failed, and the report if any test was selected.
fn run(runner: Runner, flags: &Flags, is_nextest: bool) -> (bool, Option<Report>) {
    let runner = Arc::new(runner);
    let mut trials = Vec::new();
    let mut is_any_selected = false;
    for (index, test) in
        runner.tests().iter().enumerate().filter(|(_, test)| flags.admits(&test.name))
    {
        let shared = Arc::clone(&runner);
        let trial = trial(test, is_nextest, move || {
            let outcome = shared.run(index);
            match outcome.status {
                Status::Passed => Ok(Completion::Completed),
                Status::Ignored
                    if is_nextest
                        && !outcome.is_known_failure
                        && outcome.remedy != Some(Remedy::Upgrade) =>
                {
                    Err(format!("not run: {outcome}").into())
                }
                Status::Ignored | Status::Inconclusive => {
                    Ok(Completion::ignored_with(outcome.reason()))
                }
                Status::Failed => Err(outcome.into()),
            }
        });
        if !flags.arguments.is_filtered_out(&trial) && !flags.arguments.bench {
            is_any_selected = true;
            // libtest-mimic will pass over it, but the summary has to count it.
            if flags.arguments.is_ignored(&trial) {
                runner.run(index);
            }
        }
        trials.push(trial);
    }
    if let ([only], false) = (runner.tests(), is_any_selected) {
        eprintln!("warning: mcp-verdict has no cases to run; the test `{}` says why", only.name);
    }
    let has_failed = libtest_mimic::run(&flags.arguments, trials).has_failed();
    let report = Arc::into_inner(runner).map(|runner| runner.finish("verdict.plan says why"));
    (has_failed, report.filter(|_| is_any_selected))
}

/// Prints the summary and writes the reports that were asked for. False if the run must fail.
fn conclude(report: &Report, flags: &Flags) -> bool {
    match flags.arguments.format {
        Some(FormatSetting::Json) => eprint!("{report}"),
        _ => println!("{report}"),
    }
    let wanted = REPORTS.into_iter().filter_map(|(variable, format)| {
        Some((env::var_os(variable).filter(|path| !path.is_empty())?, format))
    });
    let errors = wanted.filter_map(|(path, format)| report.write(format, Path::new(&path)).err());
    errors.inspect(|error| eprintln!("error: {error}")).count() == 0 && !report.has_failed()
}
