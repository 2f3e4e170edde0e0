//! `init` outside Rust: a `verdict.toml` that names the server.

use std::error::Error;
use std::path::Path;

use mcp_verdict::__cli::{
    Project, Terms, may_hold_secret, no_reply_with_stderr, program, write_atomically,
};
use mcp_verdict::Server;
use mcp_verdict_core::files;
use mcp_verdict_core::settings::server::Address;
use mcp_verdict_fuzzer::Settings;
use toml_edit::{Array, InlineTable, Value};

use super::{config, settings};
use crate::args::InitArgs;
use crate::{input, server};

const TOOLS: &str = "tools.json";

/// A server as the user has described it.
pub(super) struct Described {
    pub(super) address: Address,
    pub(super) environment: Vec<(String, String)>,
    /// What the user has to see to, since it is not saved.
    pub(super) notes: Vec<String>,
}

/// Gives what to tell the user.
pub(super) fn init(args: &InitArgs) -> Result<String, Box<dyn Error>> {
    let of_flags =
        args.url.clone().map_or_else(|| Address::Command(args.arguments.clone()), Address::Url);
    let Described { address, environment, mut notes } = match &args.config {
        Some(path) => config::read(path, args.server.as_deref())?,
        None => Described { address: of_flags, environment: Vec::new(), notes: Vec::new() },
    };
    let is_secret = |(name, value): &&(String, String)| may_hold_secret(name, value);
    let (secret, plain): (Vec<_>, Vec<_>) = environment.iter().partition(is_secret);
    notes.extend(secret.iter().map(|(name, _)| {
        format!("{name} may hold a secret, and is not saved. Set it in the environment")
    }));
    let lines = lines(&address, &plain)?;
    Settings::parse(&lines)?;

    let path = files::settings_path(Path::new(TOOLS));
    let old = files::read_settings(Path::new(TOOLS))?;
    let (rest, done) = match &old.run.server {
        Some(own) if *own == address => return Ok("already set up; nothing was changed".to_owned()),
        Some(_) => {
            return Err("verdict.toml names another `server` already; change it there".into());
        }
        None if path.exists() => (input::text(&path)?, "added `server` to verdict.toml"),
        None => (settings::CAPABILITIES.to_owned(), "wrote verdict.toml. Read it, and commit it"),
    };
    let notes: String = notes.iter().map(|note| format!("  {note}\n")).collect();
    let write = || {
        let line_end = if rest.contains("\r\n") { "\r\n" } else { "\n" };
        write_atomically(&path, lines.replace('\n', line_end) + &rest)
    };
    let settings = if path.exists() { old } else { Settings::parse(&rest)? };
    match try_server(&address, &environment, settings) {
        Ok(terms) => {
            write()?;
            Ok(format!(
                "{done}\n{notes}  {terms}\n\nNext, run:\n\n    {0} learn\n    {0} run",
                program()
            ))
        }
        // The way on is a line in that file.
        Err(NotStarted { why, is_for_seal: true }) => {
            write()?;
            Err(format!("{why}\n\n{done}, but change it first, as said above\n{notes}")
                .trim_end()
                .into())
        }
        Err(NotStarted { why, .. }) => {
            Err(format!("{why}\n\nnothing was written\n{notes}").trim_end().into())
        }
    }
}

/// The lines for the top of the file. That file is committed, so a secret in the command is refused.
fn lines(address: &Address, environment: &[&(String, String)]) -> Result<String, String> {
    let server = match address {
        Address::Url(url) if may_hold_secret("", url) => {
            return Err("nothing was written: the URL may hold a secret, and verdict.toml is to be committed. \
                        Pass it with `--url` on each run, or send the secret with `--header`"
                .to_owned());
        }
        Address::Url(url) => Value::from(url),
        Address::Command(words) => {
            settings::check_for_secrets(words).map(|()| Array::from_iter(words))?.into()
        }
    };
    let mut lines = format!("server = {server}\n");
    if !environment.is_empty() {
        lines += &format!(
            "server-env = {}\n",
            InlineTable::from_iter(environment.iter().map(|(name, value)| (name, value)))
        );
    }
    Ok(lines + "\n")
}

struct NotStarted {
    why: String,
    is_for_seal: bool,
}

/// Starts a command as the tests will, and calls no tool. A URL may need a header that only a run is given.
fn try_server(
    address: &Address,
    environment: &[(String, String)],
    settings: Settings,
) -> Result<Terms, NotStarted> {
    let server = match address {
        Address::Command(words) => server::stdio(words, environment),
        Address::Url(url) => Server::http(url),
    };
    let mut project = Project::new(server, Path::new(TOOLS), settings);
    if matches!(address, Address::Command(_))
        && let Err(failed) = project.capture()
        && failed.is_start_failure()
    {
        let (why, is_for_seal) = (no_reply_with_stderr(&failed), project.may_be_for_seal(&failed));
        return Err(NotStarted { why, is_for_seal });
    }
    Ok(project.terms())
}
