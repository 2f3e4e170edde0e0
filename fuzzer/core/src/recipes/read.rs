//! From the tables of a settings file to the settings about state.

use serde_json::{Map, Value};

use super::routes;
use super::template::{Segment, split};
use super::{
    Action, Call, Expectation, Markers, Match, Recipe, Recipes, SCRATCH, SampleFormat, Step, UNIQUE,
};
use crate::settings::fields::{expect, flag, regex, string, strings, table, unknown_key};
use crate::{Error, limits};

pub(crate) const TOOL_KEYS: [&str; 7] =
    ["arguments", "run", "needs", "unadvertised", "replies", "mask", "backend"];
const CALL_KEYS: [&str; 9] = [
    "call",
    "arguments",
    "match",
    "expect",
    "expect-error",
    "expect-not",
    "expect-request",
    "backend",
    "needs",
];

fn names(key: &str, value: &Value) -> Result<Vec<String>, Error> {
    Ok(strings(key, value)?.into_iter().map(str::to_owned).collect())
}

impl Recipes {
    /// False if the key is not one about recipes.
    pub(crate) fn set(&mut self, key: &str, value: &Value) -> Result<bool, Error> {
        match key {
            "has-replies" => self.has_replies = flag(key, value)?,
            "backend" => self.backend = routes::read(key, value)?,
            "ignored-requests" => self.ignored_requests = names(key, value)?,
            "start-files" => {
                let file = |(name, text): (&String, _)| {
                    Ok::<_, Error>((name.clone(), string(key, text)?.to_owned()))
                };
                self.start_files = table(key, value)?.iter().map(file).collect::<Result<_, _>>()?;
            }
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
            "tests" => {
                for (name, entry) in table(key, value)? {
                    self.tests.insert(name.clone(), read_test(name, entry)?);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Recipe {
    /// False if the key is not one of a recipe.
    pub(crate) fn set(&mut self, tool: &str, key: &str, value: &Value) -> Result<bool, Error> {
        let path = &format!("tools.{tool}.{key}");
        match key {
            "arguments" => self.arguments.clone_from(table(path, value)?),
            "needs" => self.needs = Some(names(path, value)?),
            "unadvertised" => self.unadvertised = Some(table(path, value)?.clone().into()),
            "backend" => self.backend = routes::read(path, value)?,
            "in-url" => self.in_url = names(path, value)?,
            "partial" => self.is_partial = flag(path, value)?,
            "idle" => self.is_idle = flag(path, value)?,
            "markers" => self.markers = Some(Markers::read(tool, path, value)?),
            "faulty-calls" => {
                for call in tables(path, value, &["arguments", "needs"])? {
                    let arguments =
                        table(&format!("{path}.arguments"), &call["arguments"])?.clone();
                    let needs =
                        call.get("needs").map(|needs| names(&format!("{path}.needs"), needs));
                    let needs = Some(needs.transpose()?.unwrap_or_default());
                    self.faulty_calls.push(Call { needs, ..Call::new(tool, arguments) });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// A list of tables that have no other keys than these.
pub(super) fn tables<'v>(
    path: &str,
    value: &'v Value,
    keys: &[&str],
) -> Result<&'v [Value], Error> {
    let entries = expect(path, "a list of tables", value.as_array())?;
    for entry in entries {
        if let Some(key) = table(path, entry)?.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(unknown_key(&format!("`{path}`"), key, keys));
        }
    }
    Ok(entries)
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
            (Action::Call { call: Call::new(&tool, arguments), pattern }, &CALL_KEYS)
        }
        (None, Some(file), None) if entry.contains_key("sample") && !entry.contains_key("text") => {
            let formats = SampleFormat::ALL.map(|(name, _)| name).join(", ");
            let format = entry["sample"].as_str().and_then(SampleFormat::named);
            let format = expect(&path("sample"), &format!("one of {formats}"), format)?;
            (Action::Sample { path: file, format }, &["file", "sample", "needs"])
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
        if CALL_KEYS.contains(&key.as_str()) {
            return Err(Error::new(format!("in {place}: only a `call` has `{key}`")));
        }
        return Err(unknown_key(&place, key, keys));
    }
    let needs = entry.get("needs").map(|needs| names(&path("needs"), needs)).transpose()?;
    let expectation = read_expectation(name, entry)?;
    let backend =
        entry.get("backend").map(|routes| routes::read(&path("backend"), routes)).transpose()?;
    let regex =
        |key| entry.get(key).map(|regex| regex_with_references(name, key, regex)).transpose();
    Ok(Step {
        needs: needs.unwrap_or_default(),
        action,
        expectation,
        backend: backend.unwrap_or_default(),
        unexpected: regex("expect-not")?,
        expected_request: regex("expect-request")?,
    })
}

fn regex_with_references(step: &str, key: &str, value: &Value) -> Result<String, Error> {
    let path = format!("steps.{step}.{key}");
    let source = string(&path, value)?;
    // A reference is no regex syntax, and will be plain text by the time that it is matched.
    let plain: String = split(source, |_| false)
        .into_iter()
        .map(|segment| if let Segment::Text(text) = segment { text } else { "x" })
        .collect();
    regex(&path, &plain).map(|_| source.to_owned())
}

fn read_expectation(step: &str, entry: &Map<String, Value>) -> Result<Option<Expectation>, Error> {
    Ok(Some(match (entry.get("expect"), entry.get("expect-error")) {
        (None, None) => return Ok(None),
        (None, Some(regex)) => {
            Expectation::Error(regex_with_references(step, "expect-error", regex)?)
        }
        (Some(regex @ Value::String(_)), None) => {
            Expectation::Text(regex_with_references(step, "expect", regex)?)
        }
        (Some(json @ (Value::Object(_) | Value::Array(_))), None) => {
            Expectation::Json(json.clone())
        }
        (Some(_), None) => {
            return Err(Error::new(format!(
                "`steps.{step}.expect` must be a table, an array, or a regex in quotes"
            )));
        }
        (Some(_), Some(_)) => {
            return Err(Error::new(format!(
                "in [steps.{step}]: a step has `expect` or `expect-error`, and not both"
            )));
        }
    }))
}

fn read_test(name: &str, entry: &Value) -> Result<Vec<String>, Error> {
    let entry = table(&format!("tests.{name}"), entry)?;
    if let Some(key) = entry.keys().find(|key| *key != "steps") {
        return Err(unknown_key(&format!("[tests.{name}]"), key, &["steps"]));
    }
    names(&format!("tests.{name}.steps"), entry.get("steps").unwrap_or(&Value::Null))
}
