//! `init` outside Rust: a `verdict.toml` that names the server.

use std::error::Error;
use std::path::Path;

use mcp_verdict::__cli::{
    Project, Renderer, holds_secret, program, to_stderr, untried_settings, write_atomically,
};
use mcp_verdict_core::files;
use mcp_verdict_core::settings::server::Address;
use mcp_verdict_fuzzer::Settings;
use toml_edit::{Array, InlineTable, Value};

use super::config;
use crate::args::InitArgs;
use crate::{input, server};

const TOOLS: &str = "tools.json";
const NEXT: &str = "\nThe tests really call your tools, except those that remove things, so point the server at\n\
                    scratch data: `${scratch}` in its command is a temporary folder. Next, run:";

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
    let is_secret = |(name, value): &&(String, String)| holds_secret(name, value);
    let (secret, plain): (Vec<_>, Vec<_>) = environment.iter().partition(is_secret);
    notes.extend(secret.iter().map(|(name, _)| {
        format!("{name} is a secret, and is not saved. Set it in the environment")
    }));
    let lines = lines(&address, &plain)?;
    Settings::parse(&lines)?;

    let path = files::settings_path(Path::new(TOOLS));
    let (rest, done) = match files::read_settings(Path::new(TOOLS))?.run.server {
        Some(own) if own == address => return Ok("already set up; nothing was changed".to_owned()),
        Some(_) => {
            return Err("verdict.toml names another `server` already; change it there".into());
        }
        None if path.exists() => {
            (input::text(&path)?, "added `server` to verdict.toml\n".to_owned())
        }
        None => first_settings(&address, &environment),
    };
    let line_end = if rest.contains("\r\n") { "\r\n" } else { "\n" };
    write_atomically(&path, lines.replace('\n', line_end) + &rest)?;
    let notes: String = notes.iter().map(|note| format!("  {note}\n")).collect();
    Ok(format!("{done}{notes}{NEXT}\n\n    {0} learn\n    {0} run", program()))
}

/// The lines for the top of the file. That file is committed, so a secret in the command is refused.
fn lines(address: &Address, environment: &[&(String, String)]) -> Result<String, &'static str> {
    let (server, has_secret) = match address {
        Address::Url(url) => (Value::from(url), holds_secret("", url)),
        Address::Command(words) => {
            let flags = words
                .iter()
                .map(|word| if word.starts_with("--") && !word.contains('=') { word } else { "" });
            let mut pairs = [""]
                .into_iter()
                .chain(flags)
                .zip(words)
                .filter(|(_, word)| !word.starts_with('-') || word.contains('='));
            (Array::from_iter(words).into(), pairs.any(|(flag, word)| holds_secret(flag, word)))
        }
    };
    if has_secret {
        return Err(
            "nothing was written: the server's command or URL seems to hold a secret, and verdict.toml is \
                    to be committed. Pass the secret in the environment, or name the server on each run",
        );
    }
    let mut lines = format!("server = {server}\n");
    if !environment.is_empty() {
        lines += &format!(
            "server-env = {}\n",
            InlineTable::from_iter(environment.iter().map(|(name, value)| (name, value)))
        );
    }
    Ok(lines + "\n")
}

/// The settings, and what to say of them. A server that cannot start may only have to be built first.
fn first_settings(address: &Address, environment: &[(String, String)]) -> (String, String) {
    let untried = |is_process| {
        (untried_settings(is_process), "wrote verdict.toml. Read it, and commit it\n".to_owned())
    };
    let Address::Command(words) = address else { return untried(false) };
    let server = server::stdio(words, environment);
    let renderer = Renderer::on_command_line(&server, None, &[], true);
    match Project::new(server, Path::new(TOOLS), Settings::default()).find_first_settings() {
        Ok((text, found)) => (text, renderer.first_settings(&found)),
        Err(error) => {
            to_stderr(format_args!("warning: {}\n", renderer.learn_error(&error)));
            untried(true)
        }
    }
}
