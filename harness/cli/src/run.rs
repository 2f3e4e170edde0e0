//! The commands that talk to a server: `capture` and `run`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use mcp_verdict::__cli::{
    Format, Report, Runner, Session, Status, Suite, TestList, Words, write_atomically,
};
use mcp_verdict::Server;
use mcp_verdict_fuzzer::internal;

use crate::args::{CaptureArgs, RunArgs, ServerArgs};
use crate::progress::Progress;
use crate::{Exit, exit_with, input, print};

/// Settings are read from beside this when no tool list is named.
const DEFAULT_TOOLS: &str = "tools.json";

pub(crate) fn capture(args: CaptureArgs) -> Exit {
    let settings =
        internal::read_settings(args.out.as_deref().unwrap_or(Path::new(DEFAULT_TOOLS)))?;
    let (server, words) = server(&args.server, None)?;
    let tools = Session::new(server, settings.run.timeout).capture();
    let text = tools.map_err(|error| words.no_reply_with_stderr(&error))?.to_json();
    match args.out {
        Some(path) => write_atomically(&path, text)?,
        None => print(|out| out.write_all(text.as_bytes()))?,
    }
    exit_with(false)
}

pub(crate) fn run(args: RunArgs) -> Exit {
    let path = args.tools.clone().unwrap_or(PathBuf::from(DEFAULT_TOOLS));
    let settings = input::settings(&path)?;
    let (server, words) = server(&args.server, args.tools.as_deref())?;
    let session = Session::new(server, settings.run.timeout);
    let tools = match args.tools {
        Some(_) => input::tools(&path)?,
        None => session.capture().map_err(|error| words.no_reply_with_stderr(&error))?,
    };
    let suite = Suite::new(&tools, internal::plan(&tools, &settings, &path)?);
    let saved = args.tools.is_some().then(|| tools.clone());
    let runner = Runner::new(TestList::of_cases(suite, saved, settings.run), session);

    let is_clean = run_tests(&runner, &words, &args.filter)?;
    if !is_clean
        && args.tools.is_some()
        && runner.session.capture().is_ok_and(|live| live.to_json() != tools.to_json())
    {
        eprintln!(
            "warning: the server's tools differ from {}; `capture` and `diff` show how",
            path.display()
        );
    }
    let is_unreachable = runner.session.is_unreachable();
    let report = Report::new(runner.finish(), words);
    print(|out| write!(out, "{report}"))?;
    for (format, path) in
        [(Format::Json, args.json), (Format::Junit, args.junit), (Format::Html, args.html)]
    {
        path.map_or(Ok(()), |path| report.write(format, &path))?;
    }
    if is_unreachable { Ok(ExitCode::from(2)) } else { exit_with(report.has_failed()) }
}

/// Prints the first failure of each cause as it happens. True if nothing failed or was inconclusive.
fn run_tests(runner: &Runner, words: &Words, filters: &[String]) -> Result<bool, Box<dyn Error>> {
    let tests = runner.list.tests().iter().enumerate();
    let selected: Vec<_> = tests
        .filter(|(_, test)| {
            filters.is_empty() || filters.iter().any(|filter| test.name().contains(filter))
        })
        .map(|(index, _)| index)
        .collect();
    if selected.is_empty() {
        return Err(if filters.is_empty() {
            "the plan has no cases".into()
        } else {
            format!("no test's name contains `{}`", filters.join("` or `")).into()
        });
    }
    let mut progress = Progress::new(selected.len());
    let (mut failed, mut is_clean, mut shown) = (0, true, Vec::new());
    for (done, index) in selected.into_iter().enumerate() {
        progress.show(done, failed);
        let outcome = runner.run(index);
        is_clean &= matches!(outcome.status, Status::Passed | Status::Ignored);
        failed += usize::from(outcome.status == Status::Failed);
        if outcome.status == Status::Failed && !outcome.fails_for_strictness() {
            let likeness = words.likeness(&outcome);
            if !shown.contains(&likeness) {
                shown.push(likeness);
                progress.clear();
                print(|out| writeln!(out, "{}", words.in_full(&outcome)))?;
            }
        }
    }
    progress.clear();
    Ok(is_clean)
}

fn server(args: &ServerArgs, tools: Option<&Path>) -> Result<(Server, Words), Box<dyn Error>> {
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
    let words =
        Words::on_command_line(&server, tools.map(Path::to_string_lossy).as_deref(), &typed);
    Ok((server, words))
}
