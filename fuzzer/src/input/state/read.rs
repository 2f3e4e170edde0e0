//! From the tables of a settings file to the settings about state.

use serde_json::{Map, Value};

use super::{Action, Match, Recipe, Recipes, SCRATCH, ScratchSettings, Step, UNIQUE};
use crate::input::fields::{expect, flag, regex, string, strings, table, unknown_key};
use crate::{Error, limits};

pub(in crate::input) const TOOL_KEYS: [&str; 4] = ["arguments", "run", "needs", "unadvertised"];

pub(in crate::input) fn read_scratch(entry: &Value) -> Result<ScratchSettings, Error> {
    let mut scratch = ScratchSettings::default();
    for (key, value) in table("scratch", entry)? {
        let path = format!("scratch.{key}");
        match key.as_str() {
            "copy" => scratch.copy = Some(string(&path, value)?.into()),
            "folder" => scratch.folder = Some(string(&path, value)?.into()),
            "home" => scratch.is_home = flag(&path, value)?,
            "fresh" => {
                let fresh = value.as_str().filter(|fresh| ["call", "connection"].contains(fresh));
                scratch.is_fresh_for_calls =
                    expect(&path, "\"call\" or \"connection\"", fresh)? == "call";
            }
            _ => return Err(unknown_key("[scratch]", key, &["copy", "home", "fresh", "folder"])),
        }
    }
    Ok(scratch)
}

fn names(key: &str, value: &Value) -> Result<Vec<String>, Error> {
    Ok(strings(key, value)?.into_iter().map(str::to_owned).collect())
}

impl Recipes {
    /// False if the key is not one about recipes.
    pub(in crate::input) fn set(&mut self, key: &str, value: &Value) -> Result<bool, Error> {
        match key {
            "connect" => self.connect = Some(names(key, value)?),
            "arguments" => self.arguments.clone_from(table(key, value)?),
            "steps" => {
                let steps = table(key, value)?;
                if steps.len() > limits::STEPS {
                    return Err(Error::new(format!(
                        "there are more steps than the limit of {}",
                        limits::STEPS
                    )));
                }
                for (name, entry) in steps {
                    self.steps.insert(name.clone(), read_step(name, entry)?);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Recipe {
    /// False if the key is not one of a recipe.
    pub(in crate::input) fn set(
        &mut self,
        path: &str,
        key: &str,
        value: &Value,
    ) -> Result<bool, Error> {
        match key {
            "arguments" => self.arguments.clone_from(table(path, value)?),
            "needs" => self.needs = Some(names(path, value)?),
            "unadvertised" => self.unadvertised = Some(table(path, value)?.clone().into()),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

fn read_step(name: &str, entry: &Value) -> Result<Step, Error> {
    let place = format!("[steps.{name}]");
    if name.is_empty() || name.contains(['.', '}']) || [UNIQUE, SCRATCH].contains(&name) {
        return Err(Error::new(format!(
            "in {place}: a step's name has no `.` or `}}`, and is not empty, `{UNIQUE}` or `{SCRATCH}`"
        )));
    }
    let entry = table(&format!("steps.{name}"), entry)?;
    let path = |key: &str| format!("steps.{name}.{key}");
    let text = |key: &str| {
        entry.get(key).map(|value| string(&path(key), value).map(str::to_owned)).transpose()
    };
    let (action, keys): (_, &[&str]) = match (text("call")?, text("file")?, text("folder")?) {
        (Some(tool), None, None) => {
            let arguments = match entry.get("arguments") {
                Some(arguments) => table(&path("arguments"), arguments)?.clone(),
                None => Map::new(),
            };
            let pattern = match text("match")? {
                Some(source) => Some(Match { regex: regex(&path("match"), &source)?, source }),
                None => None,
            };
            (Action::Call { tool, arguments, pattern }, &["call", "arguments", "match", "needs"])
        }
        (None, Some(path), None) => {
            let text = text("text")?.unwrap_or_default();
            (Action::File { path, text }, &["file", "text", "needs"])
        }
        (None, None, Some(path)) => (Action::Folder { path }, &["folder", "needs"]),
        _ => {
            return Err(Error::new(format!(
                "in {place}: a step has exactly one of `call`, `file` and `folder`"
            )));
        }
    };
    if let Some(key) = entry.keys().find(|key| !keys.contains(&key.as_str())) {
        return Err(match key.as_str() {
            "arguments" => Error::new(format!("in {place}: only a `call` has `arguments`")),
            _ => unknown_key(&place, key, keys),
        });
    }
    let needs = entry.get("needs").map(|needs| names(&path("needs"), needs)).transpose()?;
    Ok(Step { needs: needs.unwrap_or_default(), action })
}
