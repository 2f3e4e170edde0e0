//! The `mcp-verdict` command. It is a library only so that the end-to-end tests can link it.

#![deny(clippy::print_stderr, reason = "it panics where standard error is closed; use `to_stderr`")]

mod args;
mod init;
mod input;
mod plan;
mod progress;
mod review;
mod run;
mod sarif;
mod select;
mod server;

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use mcp_verdict::__cli::to_stderr;
use mcp_verdict_core::text::printable_lines;

use self::args::{Cli, Command};

/// Success, or 1 for findings. An error is a usage or I/O problem, and exits with 2.
type Exit = Result<ExitCode, Box<dyn Error>>;

#[doc(hidden)]
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let exit = match cli.command {
        None => plan::plan(&cli.plan),
        Some(Command::Capture(args)) => run::capture(args),
        Some(Command::Learn(args)) => run::learn(&args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Diff(args)) => review::diff(&args),
        Some(Command::Lint(args)) => review::lint(&args),
        Some(Command::Init(args)) => init::init(&args),
    };
    exit.unwrap_or_else(|error| {
        to_stderr(format_args!("error: {}\n", printable_lines(&error.to_string())));
        ExitCode::from(2)
    })
}

fn exit_with(has_findings: bool) -> Exit {
    Ok(ExitCode::from(u8::from(has_findings)))
}

/// Writes to standard output. A reader that has left, such as `head`, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::other(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
