//! The `main` of a test target: from the generated table to libtest-mimic's trials.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Completion, FormatSetting, Trial};
use mcp_verdict_fuzzer::{Settings, Tools, internal};

use crate::Server;
use crate::flags::Flags;
use crate::outcome::{Outcome, Status};
use crate::pool::Pool;
use crate::remedy::Remedy;
use crate::report::{Format, Report};
use crate::runner::{Runner, Test};
use crate::snapshot::{self, Snapshots};
use crate::table::{self, Table, Tool};

const SETTINGS: &str = "verdict::settings";
const REPORTS: [(&str, Format); 3] = [
    ("MCP_VERDICT_JSON", Format::Json),
    ("MCP_VERDICT_JUNIT", Format::Junit),
    ("MCP_VERDICT_HTML", Format::Html),
];
const FAILURE: u8 = 101;

/// Runs the tests. It returns rather than exits, so that the server is shut down first.
pub fn main(table: &Table, built_in: &str, server: impl FnOnce() -> Server) -> ExitCode {
    let flags = Flags::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let is_nextest = env::var_os("NEXTEST").is_some();
    let overwrites = match wants_overwrite(is_nextest) {
        Ok(overwrites) => overwrites && !flags.arguments.list,
        Err(refusal) => {
            eprintln!("error: {refusal}");
            return ExitCode::from(FAILURE);
        }
    };
    // A nextest archive runs in another folder than it was built in.
    let moved_to = env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_nextest);
    let package = moved_to.map_or_else(|| PathBuf::from(built_in), PathBuf::from);
    let is_in_package = env::current_dir().is_ok_and(|folder| folder == package);
    let snapshots = Snapshots {
        tools_path: if is_in_package {
            table.tools_path.into()
        } else {
            package.join(table.tools_path)
        },
    };

    let settings = internal::read_settings(&snapshots.tools_path);
    let mut run_settings =
        settings.as_ref().map(|settings| settings.run.clone()).unwrap_or_default();
    // nextest would show a test that is ignored at run time as passed.
    run_settings.strict |= is_nextest;
    let pool = (!flags.arguments.list).then(|| Pool::new(server(), run_settings.timeout));
    let tools = settings.map_err(settings_failure).and_then(|settings| {
        match pool.as_ref().filter(|_| overwrites) {
            Some(pool) => overwrite(&snapshots, &settings, pool),
            None => load(table, &snapshots.tools_path, &settings),
        }
    });
    let (tools, tests) = match tools {
        Ok(tools) => (tools, Test::all(tools, &run_settings, Some(&snapshots))),
        Err(test) => (&[][..], vec![test]),
    };

    let Some(pool) = pool else {
        let listed = tests
            .iter()
            .filter(|test| flags.admits(&test.name))
            .map(|test| trial(test, || Ok(Completion::Completed)));
        return libtest_mimic::run(&flags.arguments, listed.collect()).exit_code();
    };
    let (has_failed, report) =
        run(Runner::new(tools, tests, run_settings, pool), &flags, is_nextest);
    // Under nextest a process has one test, so a summary or a report would be about that one alone.
    let is_fine = is_nextest || report.is_none_or(|report| conclude(&report, &flags));
    if has_failed || !is_fine { ExitCode::from(FAILURE) } else { ExitCode::SUCCESS }
}

/// Runs a table as `main` does, with no files and no flags. The benchmark of calls times this.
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

fn plan(tools: &Tools, settings: &Settings, tools_path: &Path) -> Result<&'static [Tool], Test> {
    Ok(table::leak(tools, internal::plan(tools, settings, tools_path).map_err(settings_failure)?))
}

/// The generated table, unless the files have changed in a way that cargo does not watch for.
fn load(table: &Table, tools_path: &Path, settings: &Settings) -> Result<&'static [Tool], Test> {
    if table.fingerprint == internal::fingerprint(tools_path)
        && let Some(tools) = table.unpack()
    {
        return Ok(tools);
    }
    let tools = internal::read_tools(tools_path);
    let tools = tools.map_err(|error| {
        Test::failing(snapshot::TOOLS_LIST, Outcome::failed(error.to_string(), Remedy::Capture))
    })?;
    plan(&tools, settings, tools_path)
}

fn overwrite(
    snapshots: &Snapshots,
    settings: &Settings,
    pool: &Pool,
) -> Result<&'static [Tool], Test> {
    let failure =
        |message| Test::failing(snapshot::TOOLS_LIST, Outcome::new(Status::Failed, message, None));
    let live =
        pool.capture().map_err(|cause| failure(format!("nothing was overwritten: {cause}")))?;
    let table = plan(&live, settings, &snapshots.tools_path)?;
    snapshots.overwrite(&live, table).map_err(failure)?;
    Ok(table)
}

fn trial(
    test: &Test,
    run: impl FnOnce() -> Result<Completion, libtest_mimic::Failed> + Send + 'static,
) -> Trial {
    Trial::ignorable_test(test.name.clone(), run).with_ignored_flag(test.held_back.is_some())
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
        let trial = trial(test, move || {
            let outcome = shared.run(index);
            match outcome.status {
                Status::Passed => Ok(Completion::Completed),
                Status::Ignored if is_nextest && !outcome.is_known_failure => {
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
