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

use super::{config, made_up, settings};
use crate::args::InitArgs;
use crate::{input, server};

const TOOLS: &str = "tools.json";
const MOST_MADE_UP: usize = 8;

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
        Some(path) => config::read(path, args)?,
        None => Described { address: of_flags, environment: Vec::new(), notes: Vec::new() },
    };
    let is_secret = |(name, value): &&(String, String)| may_hold_secret(name, value);
    let (secret, plain): (Vec<_>, Vec<_>) = environment.iter().partition(is_secret);
    notes.extend(secret.iter().map(|(name, _)| {
        format!("{name} may hold a secret, and is not saved. Set it in the environment")
    }));
    Settings::parse(lines(&address, &plain)?)?;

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
    let settings = if path.exists() { old } else { Settings::parse(&rest)? };
    let (started, made_up) = start_with_made_up_values(&address, &environment, &settings);
    notes.extend(
        made_up.iter().map(|(name, _)| {
            format!("{name} has a made-up value, which the stand-in backend takes")
        }),
    );
    let lines = lines(&address, &plain.into_iter().chain(&made_up).collect::<Vec<_>>())?;
    let notes: String = notes.iter().map(|note| format!("  {note}\n")).collect();
    let write = || {
        let line_end = if rest.contains("\r\n") { "\r\n" } else { "\n" };
        write_atomically(&path, lines.replace('\n', line_end) + &rest)
    };
    match started {
        Ok(terms) => {
            write()?;
            Ok(format!(
                "{done}\n{notes}  {terms}\n\nNext, run:\n\n    {0} learn\n    {0} run",
                program()
            ))
        }
        // The way on is a line in that file.
        Err(NotStarted { why, is_for_seal: true, .. }) => {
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
    /// Made-up values for the variables that it says it lacks, if it is sealed.
    wanted: Vec<(String, String)>,
}

/// With the values that it took. A server may name only the first variable that it lacks.
fn start_with_made_up_values(
    address: &Address,
    environment: &[(String, String)],
    settings: &Settings,
) -> (Result<Terms, NotStarted>, Vec<(String, String)>) {
    let (first, mut made_up) = (try_server(address, environment, settings.clone()), Vec::new());
    // The file can have only one `server-env`.
    let mut wanted = first
        .as_ref()
        .err()
        .filter(|_| settings.run.server_env.is_empty())
        .map(|failed| failed.wanted.clone())
        .unwrap_or_default();
    while !wanted.is_empty() && made_up.len() < MOST_MADE_UP {
        made_up.append(&mut wanted);
        match try_server(address, &[environment, &made_up].concat(), settings.clone()) {
            Err(failed) if !failed.is_for_seal || !failed.wanted.is_empty() => {
                wanted = failed.wanted
            }
            started => return (started, made_up),
        }
    }
    (first, Vec::new())
}

/// Starts a command as the tests will, and calls no tool. A URL may need a header that only a run is given.
fn try_server(
    address: &Address,
    environment: &[(String, String)],
    settings: Settings,
) -> Result<Terms, NotStarted> {
    let server = match address {
        Address::Command(words) => {
            server::stdio(words, &[&settings.run.server_env, environment].concat())
        }
        Address::Url(url) => Server::http(url),
    };
    let mut project = Project::new(server, Path::new(TOOLS), settings);
    if matches!(address, Address::Command(_))
        && let Err(failed) = project.start()
        && failed.is_start_failure()
    {
        let (why, is_for_seal) = (no_reply_with_stderr(&failed), project.may_be_for_seal(&failed));
        let wanted = made_up::variables_in(
            if project.terms().is_sealed() { failed.log() } else { "" },
            environment,
        );
        return Err(NotStarted { why, is_for_seal, wanted });
    }
    Ok(project.terms())
}
