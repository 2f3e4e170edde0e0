//! The `main` of a test target.

mod flags;
mod trials;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use mcp_verdict_core::files;
use mcp_verdict_fuzzer::Settings;

use self::flags::Flags;
use crate::cases::Cases;
use crate::interrupt::catch_interrupt;
use crate::report::{Format, LearnProgress, Notice, Renderer, Report, to_stderr};
use crate::report_files::ReportFiles;
use crate::run::{LoadError, Project, Runner, ToolSource};
use crate::server::Server;

const REPORTS: [(Format, &str); 4] = [
    (Format::Json, "MCP_VERDICT_JSON"),
    (Format::Junit, "MCP_VERDICT_JUNIT"),
    (Format::Html, "MCP_VERDICT_HTML"),
    (Format::Markdown, "MCP_VERDICT_MARKDOWN"),
];
const FAILURE: u8 = 101;

/// What `MCP_VERDICT` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Check,
    Overwrite,
    Learn,
    /// Like `Learn` if there is a learned file, and else like `Overwrite`. It takes what has got worse.
    Accept,
}

/// Runs the tests. It returns rather than exits, so that the server is shut down first.
pub fn main(cases: Cases, built_in: &str, server: impl FnOnce() -> Server) -> ExitCode {
    let flags = Flags::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let server = if flags.arguments.list { Server::absent() } else { server() };
    exit_code(list_or_run(cases, &cases.tools_path(Path::new(built_in)), server, &flags))
}

/// Runs tests as `main` does, with no files and no flags. The benchmark of calls times this.
#[cfg(feature = "cli")]
pub fn run_suite(runner: Runner, renderer: &Renderer) -> ExitCode {
    exit_code(run(runner, renderer, &Flags::parse(env::args().take(1)), &ReportFiles::default()))
}

fn exit_code(has_passed: Result<bool, Notice>) -> ExitCode {
    if let Err(notice) = &has_passed {
        to_stderr(format_args!("{notice}\n"));
    }
    if matches!(has_passed, Ok(true)) { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) }
}

fn list_or_run(
    cases: Cases,
    tools_path: &Path,
    server: Server,
    flags: &Flags,
) -> Result<bool, Notice> {
    let (mode, renderer) = (mode(flags)?, Renderer::under_cargo(&server));
    let mut reports = ReportFiles::default();
    // nextest reports on a run itself, an interrupted one too.
    if !flags.arguments.list && !flags.is_nextest {
        reports = wanted_reports()?;
        catch_interrupt();
    }
    let learns =
        mode == Mode::Learn || mode == Mode::Accept && files::learned_path(tools_path).exists();
    let read_settings =
        if learns { files::read_settings_for_learning } else { files::read_settings };
    let mut is_sound = true;
    let loaded = match read_settings(tools_path) {
        Ok(settings) => {
            let mut project = Project::new(server, tools_path, for_test_runner(settings, flags));
            project.accepts = mode == Mode::Accept;
            if learns {
                is_sound = learn(&mut project, &renderer, flags)?;
            }
            let mut saved = if mode == Mode::Check { Ok(()) } else { project.save_plan() };
            if saved.is_ok() && mode != Mode::Check && !learns {
                saved = record(&mut project, &renderer).map(|has_no_loss| is_sound = has_no_loss);
            }
            saved.and_then(|()| project.load(ToolSource::Snapshot(Some(cases.table))))
        }
        Err(error) => Err(error.into()),
    };
    let runner = loaded.unwrap_or_else(Runner::failing);
    if flags.arguments.list {
        return Ok(trials::list(&runner, flags));
    }
    Ok(run(runner, &renderer, flags, &reports)? && is_sound)
}

fn mode(flags: &Flags) -> Result<Mode, Notice> {
    let value = env::var_os("MCP_VERDICT").unwrap_or_default().to_string_lossy().into_owned();
    match value.as_str() {
        "" => Ok(Mode::Check),
        "overwrite" | "learn" | "accept" if flags.is_nextest => {
            Err(Notice::WritesUnderNextest(value))
        }
        "overwrite" | "learn" | "accept" if flags.arguments.list => Ok(Mode::Check),
        "overwrite" => Ok(Mode::Overwrite),
        "learn" => Ok(Mode::Learn),
        "accept" => Ok(Mode::Accept),
        _ => Err(Notice::UnknownMode(value)),
    }
}

fn for_test_runner(mut settings: Settings, flags: &Flags) -> Settings {
    // nextest would show a test that is ignored at run time as passed.
    settings.run.strict |= flags.is_nextest;
    settings
}

fn wanted_reports() -> Result<ReportFiles, Notice> {
    let path = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    ReportFiles::new(REPORTS.map(|(format, variable)| (format, path(variable))))
        .map_err(Notice::NotWritten)
}

/// False if something has got worse.
fn record(project: &mut Project, renderer: &Renderer) -> Result<bool, LoadError> {
    let mut progress = LearnProgress::new(false);
    let update = project.record(None, &to_stderr, &mut move |event| progress.show(event))?;
    to_stderr(renderer.update(&update, "run"));
    Ok(!update.has_losses())
}

/// False if it met an outage, or something has got worse.
fn learn(project: &mut Project, renderer: &Renderer, flags: &Flags) -> Result<bool, Notice> {
    let mut progress = LearnProgress::new(flags.shows_transcripts);
    let summary = project.learn(None, &to_stderr, &mut move |event| progress.show(event));
    let summary = summary.map_err(|error| Notice::NotLearned(renderer.learn_error(&error)))?;
    to_stderr(renderer.learn_summary(&summary));
    Ok(!summary.has_failed())
}

/// Runs the trials, and then prints the summary and writes the reports. False if the run must fail.
fn run(
    runner: Runner,
    renderer: &Renderer,
    flags: &Flags,
    reports: &ReportFiles,
) -> Result<bool, Notice> {
    let (have_trials_passed, results) = trials::run(runner, renderer, flags);
    let Some(results) = results else { return Ok(have_trials_passed) };
    let report = Report::new(results, renderer.clone());
    // Under nextest a process has one test, so a summary or a report would be about that one alone.
    if flags.is_nextest {
        let late = report.late_failures();
        to_stderr(&late);
        return Ok(have_trials_passed && late.is_empty());
    }
    print(flags, &format!("{report}\n"));
    reports.write(&report).map_err(Notice::NotWritten)?;
    Ok(have_trials_passed && !report.results.has_failed())
}

/// Prints beside libtest's own lines, unless those are JSON.
fn print(flags: &Flags, text: &str) {
    match flags.arguments.format {
        Some(libtest_mimic::FormatSetting::Json) => to_stderr(text),
        _ => drop(io::stdout().write_all(text.as_bytes())),
    }
}
