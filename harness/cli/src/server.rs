//! The server that the flags name, or else the settings.

use std::error::Error;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use mcp_verdict::__cli::Renderer;
use mcp_verdict::Server;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::server::Address;

use crate::args::ServerArgs;

const NO_SERVER: &str = "no server is named: give its command after `--`, or `--url URL`. \
                         `mcp-verdict init -- COMMAND` saves it for later runs";

/// `tools` is the tool list that the user has named, and `has_snapshots` whether the committed one is used.
pub(crate) fn choose(
    args: &ServerArgs,
    settings: &RunSettings,
    tools: Option<&Path>,
    has_snapshots: bool,
) -> Result<(Server, Renderer), Box<dyn Error>> {
    let mut typed = Vec::new();
    let server = match (&args.url, &args.command[..], &settings.server) {
        (Some(url), ..) => {
            typed.extend(["--url".to_owned(), url.clone()]);
            http(url, args, &mut typed)?
        }
        (None, [], Some(Address::Url(url))) => http(url, args, &mut typed)?,
        (None, [], None) => return Err(NO_SERVER.into()),
        _ if !args.header.is_empty() || args.allow_remote => {
            return Err("`--header` and `--allow-remote` are for a server with a URL".into());
        }
        (None, [], Some(Address::Command(words))) => stdio(words, &settings.server_env),
        (None, words, _) => {
            typed.push("--".to_owned());
            typed.extend(words.iter().map(|word| word.to_string_lossy().into_owned()));
            stdio(words, &settings.server_env)
        }
    };
    let tools = tools.map(Path::to_string_lossy);
    let renderer = Renderer::on_command_line(&server, tools.as_deref(), &typed, has_snapshots);
    Ok((server, renderer))
}

pub(crate) fn stdio(words: &[impl AsRef<OsStr>], environment: &[(String, String)]) -> Server {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(environment.iter().cloned());
    Server::stdio(command)
}

fn http(url: &str, args: &ServerArgs, typed: &mut Vec<String>) -> Result<Server, Box<dyn Error>> {
    let mut server = Server::http(url);
    for header in &args.header {
        let (name, value) =
            header.split_once(':').ok_or("a `--header` must be written as \"Name: value\"")?;
        server = server.header(name.trim(), value.trim());
        typed.extend(["--header".to_owned(), header.clone()]);
    }
    typed.extend(args.allow_remote.then(|| "--allow-remote".to_owned()));
    Ok(if args.allow_remote { server.allow_remote() } else { server })
}
