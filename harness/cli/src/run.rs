//! The commands that talk to a server: `capture`, `learn` and `run`.

use std::collections::HashSet;
use std::panic::resume_unwind;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use mcp_verdict::__cli::{
    Format, INTERRUPTED, LearnProgress, Project, Report, ReportFiles, Runner, ToolSource,
    catch_interrupt, is_interrupted, no_reply_with_stderr, program, to_stderr, write_atomically,
};
use mcp_verdict_core::files;
use mcp_verdict_fuzzer::Settings;

use crate::args::{CaptureArgs, LearnArgs, RunArgs};
use crate::progress::Progress;
use crate::{Exit, exit_with, input, print, select, server};

/// Settings are read from beside this when no tool list is named.
const DEFAULT_TOOLS: &str = "tools.json";

pub(crate) fn capture(args: CaptureArgs) -> Exit {
    let path = args.out.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS));
    let settings = input::settings(path)?;
    let (server, _) = server::choose(&args.server, &settings.run, args.out.as_deref(), false)?;
    let mut project = Project::new(server, path, settings);
    let tools = match project.capture() {
        Err(failed) if project.may_be_for_seal(&failed) => {
            project.unseal();
            to_stderr(
                "note: the server does not start sealed. `capture` calls no tool, so it starts it unsealed\n",
            );
            project.capture()
        }
        other => other,
    };
    let tools = tools.map_err(|error| no_reply_with_stderr(&error))?;
    for error in tools.left_out() {
        to_stderr(format_args!("warning: left out of the list: {error}\n"));
    }
    let text = tools.to_json();
    match args.out {
        Some(path) => write_atomically(&path, text)?,
        None => print(|out| out.write_all(text.as_bytes()))?,
    }
    exit_with(false)
}

pub(crate) fn learn(args: &LearnArgs) -> Exit {
    if args.tools.as_deref() == Some(Path::new(input::STANDARD_INPUT)) {
        return Err("`learn` writes beside the tool list, so that cannot be standard input".into());
    }
    let path = args.tools.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS));
    let settings = files::read_settings_for_learning(path)?;
    let has_snapshots = has_snapshots(&settings, args.tools.as_deref());
    let (server, renderer) =
        server::choose(&args.server, &settings.run, args.tools.as_deref(), has_snapshots)?;
    let mut project = Project::new(server, path, settings);
    project.accepts = args.accept;
    let saved = args.tools.as_deref().map(input::tools).transpose()?;
    catch_interrupt();
    let mut progress = LearnProgress::new(args.verbose);
    let summary = project.learn(saved, &to_stderr, &mut move |event| progress.show(event));
    match summary {
        Ok(summary) => {
            print(|out| out.write_all(renderer.learn_summary(&summary).as_bytes()))?;
            if summary.is_interrupted {
                return Ok(ExitCode::from(INTERRUPTED));
            }
            if has_snapshots && !summary.met_outage() {
                project.save_plan().map_err(|error| renderer.load_error(&error))?;
                print(|out| {
                    writeln!(
                        out,
                        "tools.json and verdict.plan are up to date. Next, run `{} run`",
                        program()
                    )
                })?;
            }
            exit_with(summary.has_failed())
        }
        Err(error) if is_interrupted() => {
            to_stderr(format_args!("{}\n", renderer.learn_error(&error)));
            Ok(ExitCode::from(INTERRUPTED))
        }
        Err(error) if error.is_outage() => {
            to_stderr(format_args!("error: {}\n", renderer.learn_error(&error)));
            exit_with(true)
        }
        Err(error) => Err(renderer.learn_error(&error).into()),
    }
}

pub(crate) fn run(args: RunArgs) -> Exit {
    let reports = ReportFiles::new([
        (Format::Json, args.json),
        (Format::Junit, args.junit),
        (Format::Html, args.html),
        (Format::Markdown, args.markdown),
    ])?;
    let failed = args.failed.as_deref().map(select::failed_in).transpose()?;
    if failed.as_ref().is_some_and(HashSet::is_empty) {
        print(|out| writeln!(out, "no test failed in that report, so none is run"))?;
        return exit_with(false);
    }
    let path = args.tools.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS));
    let settings = input::settings(path)?;
    let has_snapshots = args.overwrite || has_snapshots(&settings, args.tools.as_deref());
    let (server, renderer) =
        server::choose(&args.server, &settings.run, args.tools.as_deref(), has_snapshots)?;
    let (mut project, saved) = (
        Project::new(server, path, settings),
        args.tools.as_deref().map(input::tools).transpose()?,
    );
    let (mut has_losses, refused) = (false, |error| renderer.load_error(&error));
    if args.overwrite || args.accept {
        project.accepts = args.accept;
        if has_snapshots {
            project.save_plan().map_err(refused)?;
        }
        catch_interrupt();
        let mut progress = LearnProgress::new(false);
        let update = project
            .record(saved.clone(), &to_stderr, &mut move |event| progress.show(event))
            .map_err(refused)?;
        print(|out| out.write_all(renderer.update(&update, "run").as_bytes()))?;
        has_losses = update.has_losses();
    }
    let source = match saved {
        Some(tools) => ToolSource::File(tools),
        None if has_snapshots => ToolSource::Snapshot(None),
        None => ToolSource::Server,
    };
    let runner = project.load(source).map_err(refused)?;

    let selected = select::indices(&runner, &args.filter, failed.as_ref())?;
    to_stderr(runner.tools_to_call(&selected));
    catch_interrupt();
    run_tests(
        &runner,
        &selected,
        args.jobs,
        Progress::new(selected.len(), &renderer, args.verbose),
    )?;
    let results = runner.finish();
    if let Some(path) = &args.tools
        && results.has_other_tools
        && results.has_findings()
    {
        let path = path.display();
        to_stderr(format_args!(
            "warning: the server's tools differ from {path}; `capture` and `diff` show how\n"
        ));
    }
    let report = Report::new(results, renderer);
    print(|out| write!(out, "{report}"))?;
    reports.write(&report)?;
    if is_interrupted() {
        return Ok(ExitCode::from(INTERRUPTED));
    }
    if report.results.is_unreachable {
        Ok(ExitCode::from(2))
    } else {
        exit_with(has_losses || report.results.has_failed())
    }
}

/// After `init`, the command line keeps and checks the committed files as `cargo test` does.
fn has_snapshots(settings: &Settings, tools: Option<&Path>) -> bool {
    settings.run.server.is_some() && tools.is_none()
}

fn run_tests(
    runner: &Runner,
    selected: &[usize],
    jobs: u16,
    progress: Progress<'_>,
) -> io::Result<()> {
    let (next, progress) = (AtomicUsize::new(0), Mutex::new(progress));
    let work = || {
        while let Some(index) = selected.get(next.fetch_add(1, Ordering::Relaxed)) {
            let result = runner.run(*index);
            progress.lock().unwrap_or_else(PoisonError::into_inner).add(&result)?;
        }
        io::Result::Ok(())
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..jobs).map(|_| scope.spawn(work)).collect();
        work()?;
        others
            .into_iter()
            .try_for_each(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
