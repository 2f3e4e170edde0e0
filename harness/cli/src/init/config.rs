//! Reading a server from the `mcpServers` file of a client, such as `.mcp.json`.

use std::error::Error;
use std::path::Path;

use mcp_verdict_core::settings::server::Address;
use mcp_verdict_core::text;
use serde_json::Value;

use super::any_language::Described;
use crate::input;

/// Editors put the project's folder there, which for us is the current one.
const PROJECT_FOLDERS: [&str; 2] = ["${workspaceFolder}", "${CLAUDE_PROJECT_DIR}"];

pub(super) fn read(path: &Path, name: Option<&str>) -> Result<Described, Box<dyn Error>> {
    // Editors allow comments and trailing commas in these files.
    let described = jsonc_parser::parse_to_serde_value(&input::text(path)?, &Default::default())
        .map_err(|error| format!("invalid JSON: {error}"))
        .and_then(|config| describe(entry(&config, name)?));
    Ok(described.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

/// VS Code calls the table `servers`.
fn entry<'c>(config: &'c Value, name: Option<&str>) -> Result<&'c Value, String> {
    let servers = config["mcpServers"].as_object().or(config["servers"].as_object());
    let servers = servers.filter(|all| !all.is_empty()).ok_or("it has no `mcpServers`")?;
    let names = || servers.keys().map(String::as_str);
    match name {
        Some(name) => servers.get(name).ok_or_else(|| text::unknown("server", name, names())),
        None if servers.len() == 1 => Ok(servers.values().next().expect("there is one")),
        None => Err(format!(
            "it has several servers; say which with `--server`: {}",
            names().collect::<Vec<_>>().join(", ")
        )),
    }
}

fn describe(entry: &Value) -> Result<Described, String> {
    let mut notes = Vec::new();
    let address = match (&entry["command"], entry["url"].as_str().or(entry["serverUrl"].as_str())) {
        (Value::String(_), _) => {
            let words = [&entry["command"]]
                .into_iter()
                .chain(entry["args"].as_array().into_iter().flatten());
            Address::Command(words.map(|word| expanded(&plain(word))).collect::<Result<_, _>>()?)
        }
        (_, Some(url)) => Address::Url(expanded(url)?),
        _ => return Err("the server has neither a `command` nor a `url`".to_owned()),
    };
    let mut environment = Vec::new();
    // VS Code takes null for a variable that is not set.
    let variables = entry["env"].as_object().into_iter().flatten();
    for (name, value) in variables.filter(|(_, value)| !value.is_null()) {
        match expanded(&plain(value)) {
            Ok(value) => environment.push((name.clone(), value)),
            Err(_) => notes.push(format!(
                "{name} comes from a variable, and is not saved. Set it in the environment"
            )),
        }
    }
    for (key, note) in [
        ("headers", "its `headers` are not saved. Pass them with `--header`"),
        ("cwd", "its `cwd` is not saved. Paths in the command count from this folder"),
        ("envFile", "its `envFile` is not read. Set those variables in the environment"),
    ] {
        notes.extend(entry.get(key).map(|_| note.to_owned()));
    }
    Ok(Described { address, environment, notes })
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A variable's value belongs to one machine, so only its default, as in `${NAME:-default}`, can be saved.
fn expanded(word: &str) -> Result<String, String> {
    let word =
        PROJECT_FOLDERS.iter().fold(word.to_owned(), |word, folder| word.replace(folder, "."));
    let mut parts = word.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (variable, rest) = part.split_once('}').unwrap_or((part, ""));
        match variable.split_once(":-") {
            Some((_, default)) => expanded.extend([default, rest]),
            None if variable == "scratch" => expanded.extend(["${", part]),
            None => {
                return Err(format!(
                    "`${{{variable}}}` has no default; give the command after `--` instead"
                ));
            }
        }
    }
    Ok(expanded)
}
