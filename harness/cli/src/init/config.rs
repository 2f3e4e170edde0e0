//! Reading a server from a client's file, such as `.mcp.json`, `~/.claude.json` or `opencode.json`.

use std::env;
use std::error::Error;
use std::path::Path;

use mcp_verdict_core::settings::server::Address;
use mcp_verdict_core::text;
use serde_json::{Map, Value};

use super::any_language::Described;
use crate::args::InitArgs;
use crate::input;

/// Editors put the project's folder there, which for us is the current one.
const PROJECT_FOLDERS: [&str; 2] = ["${workspaceFolder}", "${CLAUDE_PROJECT_DIR}"];
/// Where most clients have their servers, and then VS Code and the two layouts of opencode.
const TABLES: [&str; 4] = ["/mcpServers", "/servers", "/mcp/servers", "/mcp"];

pub(super) fn read(path: &Path, args: &InitArgs) -> Result<Described, Box<dyn Error>> {
    // Editors allow comments and trailing commas in these files.
    let described = jsonc_parser::parse_to_serde_value(&input::text(path)?, &Default::default())
        .map_err(|error| format!("invalid JSON: {error}"))
        .and_then(|config: Value| {
            let variables = Variables { declared: &config["inputs"], given: &args.input };
            describe(entry(&config, args.server.as_deref())?, &variables)
        });
    Ok(described.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

/// The servers of this project come before those that the user has everywhere.
fn entry<'c>(config: &'c Value, name: Option<&str>) -> Result<&'c Value, String> {
    let here = env::current_dir().unwrap_or_default();
    let of_project = here.ancestors().find_map(|folder| {
        let projects = config["projects"].as_object()?;
        let is_it = |path: &str| Path::new(path).canonicalize().ok() == folder.canonicalize().ok();
        projects.iter().find(|(path, _)| is_it(path))?.1.get("mcpServers")
    });
    let general = TABLES.iter().find_map(|table| config.pointer(table));
    let tables = [of_project, general].into_iter().filter_map(|table| table?.as_object());
    let tables: Vec<&Map<_, _>> = tables.filter(|servers| !servers.is_empty()).collect();
    let first = tables.first().ok_or("it has no `mcpServers`")?;
    let names = || tables.iter().flat_map(|servers| servers.keys()).map(String::as_str);
    match name {
        Some(name) => tables
            .iter()
            .find_map(|servers| servers.get(name))
            .ok_or_else(|| text::unknown("server", name, names())),
        None if first.len() == 1 => Ok(first.values().next().expect("there is one")),
        None => Err(format!(
            "it has several servers; say which with `--server`: {}",
            names().collect::<Vec<_>>().join(", ")
        )),
    }
}

fn describe(entry: &Value, variables: &Variables<'_>) -> Result<Described, String> {
    let (mut notes, mut words) = (Vec::new(), Vec::new());
    for part in [&entry["command"], &entry["args"]] {
        words.extend(part.as_array().map_or(vec![part], |words| words.iter().collect()));
    }
    words.retain(|word| !word.is_null());
    let folder = entry["cwd"].as_str().map(|folder| variables.fill(folder)).transpose()?;
    let address = match entry["url"].as_str().or(entry["serverUrl"].as_str()) {
        _ if !entry["command"].is_null() && !words.is_empty() => {
            let words = words.iter().enumerate().map(|(nth, word)| {
                Ok(counted_from(folder.as_deref(), variables.fill(&plain(word))?, nth == 0))
            });
            Address::Command(words.collect::<Result<_, String>>()?)
        }
        Some(url) => Address::Url(variables.fill(url)?),
        None => return Err("the server has neither a `command` nor a `url`".to_owned()),
    };
    let mut environment = Vec::new();
    // VS Code takes null for a variable that is not set.
    let table = entry["env"].as_object().or(entry["environment"].as_object());
    for (name, value) in table.into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        words.push(value);
        match variables.fill(&plain(value)) {
            Ok(value) => environment.push((name.clone(), value)),
            Err(_) => notes.push(format!(
                "{name} comes from a variable, and is not saved. Set it in the environment"
            )),
        }
    }
    let names_project_data = words.iter().map(|word| plain(word)).any(|word| {
        PROJECT_FOLDERS.iter().any(|project| word.contains(project))
            && variables.fill(&word).is_ok_and(|path| !Path::new(&path).is_file())
    });
    let has = |key| entry.get(key).is_some();
    let all = [
        (has("headers"), "its `headers` are not saved. Pass them with `--header`"),
        (has("envFile"), "its `envFile` is not read. Set those variables in the environment"),
        (has("cwd"), "its `cwd` is now a part of the paths in the command"),
        (
            entry["type"] == "sse",
            "its `type` is `sse`, the older transport, which is not supported. Give the URL of its Streamable HTTP",
        ),
        (
            names_project_data,
            "the project's folder is saved as `.`, which in a run is the scratch folder. `copy` under [scratch] fills that",
        ),
    ];
    notes.extend(all.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
    Ok(Described { address, environment, notes })
}

/// A word that names a file in `folder` gets that folder. A program with no slash is looked for on the path.
fn counted_from(folder: Option<&str>, word: String, is_program: bool) -> String {
    let path = folder.map(|folder| Path::new(folder).join(&word));
    let path = path.filter(|path| path.is_file() && (!is_program || word.contains(['/', '\\'])));
    path.map_or(word, |path| path.to_string_lossy().into_owned())
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

struct Variables<'v> {
    /// VS Code's `inputs`.
    declared: &'v Value,
    /// Each as `ID=VALUE`.
    given: &'v [String],
}

impl Variables<'_> {
    /// A variable's value belongs to one machine, so only its default, as in `${NAME:-default}`, can be saved.
    fn fill(&self, word: &str) -> Result<String, String> {
        let word = word.replace("${env:", "{env:").replace("{env:", "${env:");
        let word = PROJECT_FOLDERS.iter().fold(word, |word, folder| word.replace(folder, "."));
        let mut parts = word.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (variable, rest) = part.split_once('}').unwrap_or((part, ""));
            match (variable.split_once(":-"), variable.strip_prefix("input:")) {
                (Some((_, default)), _) => filled.extend([default, rest]),
                (_, Some(id)) => filled.extend([self.input(id)?, rest]),
                _ if variable == "scratch" => filled.extend(["${", part]),
                _ => {
                    return Err(format!(
                        "`${{{variable}}}` has no default; give the command after `--` instead"
                    ));
                }
            }
        }
        Ok(filled)
    }

    fn input(&self, id: &str) -> Result<&str, String> {
        let given = self.given.iter().find_map(|pair| pair.strip_prefix(id)?.strip_prefix('='));
        let declared =
            self.declared.as_array().into_iter().flatten().find(|input| input["id"] == id);
        given
            .or(declared.and_then(|input| input["default"].as_str()))
            .ok_or_else(|| format!("`${{input:{id}}}` needs a value; add `--input {id}=VALUE`"))
    }
}
