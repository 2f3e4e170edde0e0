//! The `main` of a test target.

mod flags;
mod load;
mod trials;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::FormatSetting;
use mcp_verdict_core::files;
use mcp_verdict_core::settings::RunSettings;

use self::flags::Flags;
pub use self::load::Cases;
use crate::Server;
use crate::interrupt::catch_interrupt;
use crate::report::{Format, Notice, Renderer, Report, to_stderr};
use crate::run::{Runner, TestList};
use crate::session::Session;
use crate::snapshot::{Snapshots, check_writable};

const REPORTS: [(&str, Format); 4] = [
    ("MCP_VERDICT_JSON", Format::Json),
    ("MCP_VERDICT_JUNIT", Format::Junit),
    ("MCP_VERDICT_HTML", Format::Html),
    ("MCP_VERDICT_MARKDOWN", Format::Markdown),
];
const FAILURE: u8 = 101;

/// Runs the tests. It returns rather than exits, so that the server is shut down first.
pub fn main(cases: Cases, built_in: &str, server: impl FnOnce() -> Server) -> ExitCode {
    let flags = Flags::parse(env::args_os().map(|word| word.to_string_lossy().into_owned()));
    let is_nextest = env::var_os("NEXTEST").is_some();
    let mode = env::var_os("MCP_VERDICT").unwrap_or_default();
    let (overwrites, learns) = match mode.to_string_lossy().as_ref() {
        "" => (false, false),
        mode @ ("overwrite" | "learn") if is_nextest => {
            return refuse(&Notice::WritesUnderNextest(mode));
        }
        "overwrite" => (true, false),
        "learn" => (true, true),
        other => return refuse(&Notice::UnknownMode(other)),
    };
    if !is_nextest
        && !flags.arguments.list
        && let Err(error) = wanted_reports().try_for_each(|(_, path)| check_writable(&path))
    {
        return refuse(&Notice::NotWritten(&error));
    }
    let snapshots =
        Snapshots { tools_path: load::tools_path(cases, Path::new(built_in), is_nextest) };
    let read_settings = || {
        let settings = files::read_settings(&snapshots.tools_path).map_err(load::settings_failure);
        let mut run =
            settings.as_ref().map_or_else(|_| RunSettings::default(), |all| all.run.clone());
        // nextest would show a test that is ignored at run time as passed.
        run.strict |= is_nextest;
        (settings, run)
    };
    let (mut settings, mut run_settings) = read_settings();

    let server = (!flags.arguments.list).then(server);
    let mut running =
        server.map(|server| (Renderer::under_cargo(&server), Session::new(server, &run_settings)));
    // nextest reports an interrupted run itself.
    if running.is_some() && !is_nextest {
        catch_interrupt();
    }
    if let Ok(before) = &settings
        && let Some((renderer, session)) = running.take_if(|_| learns)
    {
        match load::learned(session, &renderer, &snapshots, before) {
            Ok(session) => running = Some((renderer, session)),
            Err(error) => return refuse(&Notice::NotLearned(&renderer.learn_error(&error))),
        }
        (settings, run_settings) = read_settings();
    }
    let loaded = settings.and_then(|settings| match &running {
        Some((_, session)) if overwrites => load::overwritten(session, &snapshots, &settings),
        _ => load::saved(cases.table, &snapshots, &settings),
    });
    let list = match loaded {
        Ok((tools, suite)) => TestList::with_snapshots(suite, tools, run_settings, snapshots),
        Err(test) => TestList::of_only(test),
    };
    let Some((renderer, session)) = running else { return trials::list(&list, &flags, is_nextest) };

    let (mut has_failed, findings) =
        trials::run(Runner::new(list, session), &renderer, &flags, is_nextest);
    match findings.map(|findings| Report::new(findings, renderer)) {
        // Under nextest a process has one test, so a summary or a report would be about that one alone.
        Some(report) if is_nextest => {
            let late = report.late_failures();
            to_stderr(&late);
            has_failed |= !late.is_empty();
        }
        Some(report) => has_failed |= !conclude(&report, &flags),
        None => {}
    }
    if has_failed { ExitCode::from(FAILURE) } else { ExitCode::SUCCESS }
}

/// Runs tests as `main` does, with no files and no flags. The benchmark of calls times this.
#[cfg(feature = "cli")]
pub fn run_suite(runner: Runner, renderer: &Renderer) -> ExitCode {
    let (has_failed, _) = trials::run(runner, renderer, &Flags::parse(env::args().take(1)), false);
    ExitCode::from(if has_failed { FAILURE } else { 0 })
}

fn refuse(notice: &Notice<'_>) -> ExitCode {
    to_stderr(format_args!("{notice}\n"));
    ExitCode::from(FAILURE)
}

fn wanted_reports() -> impl Iterator<Item = (Format, PathBuf)> {
    REPORTS.into_iter().filter_map(|(variable, format)| {
        Some((format, env::var_os(variable).filter(|path| !path.is_empty())?.into()))
    })
}

/// Prints the summary and writes the reports that were asked for. False if the run must fail.
fn conclude(report: &Report, flags: &Flags) -> bool {
    match flags.arguments.format {
        Some(FormatSetting::Json) => to_stderr(report),
        _ => drop(writeln!(io::stdout(), "{report}")),
    }
    let mut is_fine = !report.has_failed();
    for (format, path) in wanted_reports() {
        if let Err(error) = report.write(format, &path) {
            to_stderr(format_args!("{}\n", Notice::NotWritten(&error)));
            is_fine = false;
        }
    }
    is_fine
}
