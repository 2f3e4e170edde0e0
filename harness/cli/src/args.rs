//! The command line. The doc comments are its help text.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

/// Tests that an MCP server enforces the JSON Schemas it advertises.
///
/// With a tool list and no command, prints the plan of cases as JSON, and calls no server.
#[derive(Parser)]
#[command(
    name = "mcp-verdict",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
#[command(
    after_help = "Exit status: 0 fine; 1 failures, a breaking change or a lint error; 2 usage or I/O."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) plan: PlanArgs,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Sets up the tests in the current folder: in its crate, or else for the server that you name
    Init(InitArgs),
    /// Saves a server's tools/list
    Capture(CaptureArgs),
    /// Searches for a working call to each tool, and saves it in verdict.learned.toml. It really calls them
    Learn(LearnArgs),
    /// Runs the cases against a server. They really call its tools
    Run(RunArgs),
    /// Says what changed between two tool lists, and whether it breaks callers
    Diff(DiffArgs),
    /// Finds mistakes in a tool list, with no server
    Lint(LintArgs),
}

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// The earlier tool list, or - for standard input
    pub(crate) old: PathBuf,
    /// The later tool list
    pub(crate) new: PathBuf,
    /// Print the report as Markdown, for a pull request
    #[arg(long)]
    pub(crate) markdown: bool,
    /// Breaks that are meant, each as TOOL or TOOL::PATH
    #[arg(long, value_name = "PLACES", value_delimiter = ',')]
    pub(crate) allow: Vec<String>,
}

#[derive(Args)]
pub(crate) struct LintArgs {
    /// The tool list, or - for standard input
    pub(crate) tools: PathBuf,
    /// Make errors of what these refuse: anthropic, bedrock, copilot, cursor, gemini, openai, python, typescript, or "all"
    #[arg(long, value_name = "CLIENTS", value_delimiter = ',')]
    pub(crate) client: Vec<String>,
    /// Print the findings as SARIF, with their lines in the tool list
    #[arg(long)]
    pub(crate) sarif: bool,
}

#[derive(Args)]
pub(crate) struct PlanArgs {
    /// The tool list, or - for standard input. A verdict.toml beside it is read too
    #[arg(required = true)]
    pub(crate) tools: Option<PathBuf>,
    /// Write the plan to this file instead of printing it
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Print only the counts per tool, kind and verdict
    #[arg(long)]
    pub(crate) summary: bool,
    /// Kinds of case to leave out
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    pub(crate) skip: Vec<String>,
    /// Opt-in kinds to add, or "all"
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    pub(crate) include: Vec<String>,
}

#[derive(Args)]
pub(crate) struct CaptureArgs {
    /// Write the list to this file instead of printing it
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) server: ServerArgs,
}

#[derive(Args)]
pub(crate) struct LearnArgs {
    /// The tool list, beside which the file is written. Without one, the server's own list and the current folder
    pub(crate) tools: Option<PathBuf>,
    /// Take what has got worse, and accept today's failures by name
    #[arg(long)]
    pub(crate) accept: bool,
    /// Show each try, and why it was made
    #[arg(long, short)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) server: ServerArgs,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// The tool list. Without one, it is the committed tools.json after `init`, and else the server's own
    pub(crate) tools: Option<PathBuf>,
    /// Run only the tests whose names contain this text. With several, any will do
    #[arg(long, value_name = "TEXT")]
    pub(crate) filter: Vec<String>,
    /// Run only the tests that failed in this report of `--json`
    #[arg(long, value_name = "REPORT")]
    pub(crate) failed: Option<PathBuf>,
    /// First update tools.json, verdict.plan and verdict.replies from the server
    #[arg(long, conflicts_with = "tools")]
    pub(crate) overwrite: bool,
    /// First update the files, taking what has got worse and accepting today's failures by name
    #[arg(long)]
    pub(crate) accept: bool,
    /// How many tests run at once, each on a connection of its own
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub(crate) jobs: u16,
    /// Show every test with its calls and their replies
    #[arg(long, short)]
    pub(crate) verbose: bool,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// Write a report for people, as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub(crate) html: Option<PathBuf>,
    /// Write a report for a pull request
    #[arg(long, value_name = "FILE")]
    pub(crate) markdown: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) server: ServerArgs,
}

#[derive(Args)]
pub(crate) struct ServerArgs {
    /// The Streamable HTTP endpoint of a running server
    #[arg(long, conflicts_with = "command")]
    pub(crate) url: Option<String>,
    /// A header for every request, as "Name: value". A credential is never printed
    #[arg(long, short = 'H', value_name = "HEADER", conflicts_with = "command")]
    pub(crate) header: Vec<String>,
    /// Allow a URL that is not loopback
    #[arg(long, conflicts_with = "command")]
    pub(crate) allow_remote: bool,
    /// The command that starts a stdio server. Without it or `--url`, that is the `server` of verdict.toml
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The binary that is the server, if the crate has several. Run it once for each server
    #[arg(long, value_name = "NAME")]
    pub(crate) bin: Option<String>,
    /// Depend on the checkout of mcp-verdict in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    pub(crate) path: Option<PathBuf>,
    /// Depend on mcp-verdict from this git repository
    #[arg(long, value_name = "URL")]
    pub(crate) git: Option<String>,
    /// Move the locked versions that are too old, instead of printing the `cargo update` for them
    #[arg(long)]
    pub(crate) update: bool,
    /// Outside Rust: take the server from this file of `mcpServers`, such as .mcp.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bin", "path", "git", "update", "arguments", "url"])]
    pub(crate) config: Option<PathBuf>,
    /// The server's name in that file, if it has several
    #[arg(long, value_name = "NAME", requires = "config")]
    pub(crate) server: Option<String>,
    /// The value for a `${input:ID}` in that file
    #[arg(long, value_name = "ID=VALUE", requires = "config")]
    pub(crate) input: Vec<String>,
    /// Outside Rust: the Streamable HTTP endpoint of the server
    #[arg(long, conflicts_with_all = ["bin", "path", "git", "update", "arguments"])]
    pub(crate) url: Option<String>,
    /// In a crate, the arguments that its server is started with. Elsewhere, the command that starts the server
    #[arg(last = true)]
    pub(crate) arguments: Vec<String>,
}
