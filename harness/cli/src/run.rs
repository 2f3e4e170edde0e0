//! The commands that talk to a server: `capture`, `learn` and `run`.

use std::error::Error;
use std::panic::resume_unwind;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use mcp_verdict::__cli::{
    Format, INTERRUPTED, LearnProgress, Project, Renderer, Report, ReportFiles, Runner, ToolSource,
    catch_interrupt, is_interrupted, to_stderr, write_atomically,
};
use mcp_verdict::Server;
use mcp_verdict_core::files;

use crate::args::{CaptureArgs, LearnArgs, RunArgs, ServerArgs};
use crate::progress::Progress;
use crate::{Exit, exit_with, input, print};

/// Settings are read from beside this when no tool list is named.
const DEFAULT_TOOLS: &str = "tools.json";

pub(crate) fn capture(args: CaptureArgs) -> Exit {
    let (mut project, renderer) = open(&args.server, args.out.as_deref())?;
    let tools = project.capture().map_err(|error| renderer.no_reply_with_stderr(&error))?;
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
    let (server, renderer) = server(&args.server, args.tools.as_deref())?;
    let mut project = Project::new(server, path, settings);
    let saved = args.tools.as_deref().map(input::tools).transpose()?;
    catch_interrupt();
    let mut progress = LearnProgress::new(&renderer, args.verbose);
    let announce = |tools| to_stderr(Renderer::announcement(tools));
    let summary = project.learn(saved, &announce, &mut move |event| progress.show(event));
    match summary {
        Ok(summary) => {
            print(|out| out.write_all(renderer.learn_summary(&summary).as_bytes()))?;
            if summary.is_interrupted {
                Ok(ExitCode::from(INTERRUPTED))
            } else {
                exit_with(summary.has_failed())
            }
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
    let (project, renderer) = open(&args.server, args.tools.as_deref())?;
    let saved = args.tools.as_deref().map(input::tools).transpose()?;
    let runner = project.load(saved.map_or(ToolSource::Server, ToolSource::File));
    let runner = runner.map_err(|error| renderer.load_error(&error))?;

    let selected = select(&runner, &args.filter)?;
    to_stderr(Renderer::announcement(runner.tools_to_call(&selected)));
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
        exit_with(report.results.has_failed())
    }
}

/// The server, with the settings from beside the tool list or else from the current folder.
fn open(args: &ServerArgs, tools: Option<&Path>) -> Result<(Project, Renderer), Box<dyn Error>> {
    let path = tools.unwrap_or(Path::new(DEFAULT_TOOLS));
    let settings = input::settings(path)?;
    let (server, renderer) = server(args, tools)?;
    Ok((Project::new(server, path, settings), renderer))
}

fn select(runner: &Runner, filters: &[String]) -> Result<Vec<usize>, Box<dyn Error>> {
    let mut selected = Vec::new();
    for (index, test) in runner.tests().iter().enumerate() {
        if filters.is_empty() || filters.iter().any(|filter| test.name().contains(filter)) {
            selected.push(index);
        }
    }
    match (&selected[..], filters) {
        ([], []) => Err("the plan has no cases".into()),
        ([], _) => Err(format!("no test's name contains `{}`", filters.join("` or `")).into()),
        _ => Ok(selected),
    }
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

fn server(args: &ServerArgs, tools: Option<&Path>) -> Result<(Server, Renderer), Box<dyn Error>> {
    let mut typed = Vec::new();
    let server = if let Some(url) = &args.url {
        let mut server = Server::http(url);
        typed.extend(["--url".to_owned(), url.clone()]);
        for header in &args.header {
            let (name, value) =
                header.split_once(':').ok_or("a `--header` must be written as \"Name: value\"")?;
            server = server.header(name.trim(), value.trim());
            typed.extend(["--header".to_owned(), header.clone()]);
        }
        typed.extend(args.allow_remote.then(|| "--allow-remote".to_owned()));
        if args.allow_remote { server.allow_remote() } else { server }
    } else {
        let mut command = Command::new(&args.command[0]);
        command.args(&args.command[1..]);
        typed.push("--".to_owned());
        typed.extend(args.command.iter().map(|word| word.to_string_lossy().into_owned()));
        Server::stdio(command)
    };
    let renderer =
        Renderer::on_command_line(&server, tools.map(Path::to_string_lossy).as_deref(), &typed);
    Ok((server, renderer))
}
