//! The commands that talk to a server: `capture`, `learn` and `run`.

use std::error::Error;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use mcp_verdict::__cli::{
    Format, INTERRUPTED, LearnProgress, Learning, Renderer, Report, Runner, Session, Suite,
    TestList, catch_interrupt, check_writable, is_interrupted, to_stderr, write_atomically,
};
use mcp_verdict::Server;
use mcp_verdict_core::files;
use mcp_verdict_fuzzer::plan_files;

use crate::args::{CaptureArgs, LearnArgs, RunArgs, ServerArgs};
use crate::progress::Progress;
use crate::{Exit, exit_with, input, print};

/// Settings are read from beside this when no tool list is named.
const DEFAULT_TOOLS: &str = "tools.json";

pub(crate) fn capture(args: CaptureArgs) -> Exit {
    let settings = files::read_settings(args.out.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS)))?;
    let (server, renderer) = server(&args.server, None)?;
    let tools = Session::new(server, &settings.run).capture();
    let tools = tools.map_err(|error| renderer.no_reply_with_stderr(&error))?;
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
    let path = args.tools.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS));
    if path == Path::new(input::STANDARD_INPUT) {
        return Err("`learn` writes beside the tool list, so that cannot be standard input".into());
    }
    let settings = input::settings(path)?;
    let (server, renderer) = server(&args.server, None)?;
    let session = Session::new(server, &settings.run);
    let tools = match args.tools {
        Some(_) => input::tools(path)?,
        None => session.capture().map_err(|error| renderer.no_reply_with_stderr(&error))?,
    };
    catch_interrupt();
    let course = Learning::new(session, &tools, args.tools.is_some(), &settings, path);
    match course.and_then(|course| {
        to_stderr(Renderer::announcement(course.tools_to_call()));
        let mut progress = LearnProgress::new(&renderer, args.verbose);
        course.run(&mut move |event| progress.show(event))
    }) {
        Ok(lesson) => print(|out| out.write_all(renderer.learn_summary(&lesson).as_bytes()))?,
        Err(error) if is_interrupted() => {
            to_stderr(format_args!("{}\n", renderer.learn_error(&error)));
            return Ok(ExitCode::from(INTERRUPTED));
        }
        Err(error) => return Err(renderer.learn_error(&error).into()),
    }
    exit_with(false)
}

pub(crate) fn run(args: RunArgs) -> Exit {
    let reports = [
        (Format::Json, &args.json),
        (Format::Junit, &args.junit),
        (Format::Html, &args.html),
        (Format::Markdown, &args.markdown),
    ];
    let reports: Vec<_> =
        reports.into_iter().filter_map(|(format, path)| Some((format, path.as_deref()?))).collect();
    reports.iter().try_for_each(|(_, path)| check_writable(path))?;
    let path = args.tools.clone().unwrap_or(PathBuf::from(DEFAULT_TOOLS));
    let settings = input::settings(&path)?;
    let (server, renderer) = server(&args.server, args.tools.as_deref())?;
    let session = Session::new(server, &settings.run);
    let tools = match args.tools {
        Some(_) => input::tools(&path)?,
        None => session.capture().map_err(|error| renderer.no_reply_with_stderr(&error))?,
    };
    let suite = Suite::new(&tools, plan_files(&tools, &settings, &path)?);
    let list = TestList::of_cases(suite, &tools, args.tools.is_some(), settings.run);
    let runner = Runner::new(list, session);

    let selected = select(&runner.list, &args.filter)?;
    to_stderr(Renderer::announcement(runner.tools_to_call(&selected)));
    catch_interrupt();
    let is_clean = run_tests(&runner, &renderer, &selected, args.jobs)?;
    if !is_clean
        && args.tools.is_some()
        && runner.live_list().is_some_and(|live| live.to_json() != tools.to_json())
    {
        to_stderr(format_args!(
            "warning: the server's tools differ from {}; `capture` and `diff` show how\n",
            path.display()
        ));
    }
    let is_unreachable = runner.session.is_unreachable();
    let report = Report::new(runner.finish(), renderer);
    print(|out| write!(out, "{report}"))?;
    reports.iter().try_for_each(|(format, path)| report.write(*format, path))?;
    if is_interrupted() {
        return Ok(ExitCode::from(INTERRUPTED));
    }
    if is_unreachable { Ok(ExitCode::from(2)) } else { exit_with(report.has_failed()) }
}

fn select(list: &TestList, filters: &[String]) -> Result<Vec<usize>, Box<dyn Error>> {
    let mut selected = Vec::new();
    for (index, test) in list.tests().iter().enumerate() {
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

/// True if nothing failed or was inconclusive.
fn run_tests(
    runner: &Runner,
    renderer: &Renderer,
    selected: &[usize],
    jobs: u16,
) -> io::Result<bool> {
    let (next, progress) =
        (AtomicUsize::new(0), Mutex::new(Progress::new(selected.len(), renderer)));
    let work = || {
        while let Some(index) = selected.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = runner.run(*index);
            progress.lock().unwrap_or_else(PoisonError::into_inner).add(&outcome)?;
        }
        io::Result::Ok(())
    };
    thread::scope(|scope| {
        let others: Vec<_> = (1..jobs).map(|_| scope.spawn(work)).collect();
        work()?;
        others
            .into_iter()
            .try_for_each(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })?;
    Ok(progress.into_inner().unwrap_or_else(PoisonError::into_inner).finish())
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
