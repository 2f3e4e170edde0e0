//! Reading `verdict.toml`.

use std::collections::BTreeMap;
use std::time::Duration;

use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use super::lint_names::Lint;
use super::toml;
use crate::{Error, Kind, text};

const KEYS: [&str; 12] = [
    "skip",
    "include",
    "timeout",
    "startup-timeout",
    "rate-limit",
    "strict",
    "require-success",
    "rejections",
    "business-errors",
    "tools",
    "known-failures",
    "lint",
];
const LONGEST_TIMEOUT: f64 = 86_400.0;

/// The contents of a `verdict.toml`.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    skipped: Vec<Kind>,
    included: Vec<Kind>,
    /// Known-good values by tool. Every tool that the file names has an entry.
    pub(crate) arguments: BTreeMap<String, Map<String, Value>>,
    #[doc(hidden)]
    pub run: RunSettings,
}

/// The settings that bear on running the cases rather than on planning them.
#[derive(Debug, Clone)]
pub struct RunSettings {
    /// How long one call may take.
    pub timeout: Duration,
    /// How long the server may take to answer for the first time.
    pub startup_timeout: Duration,
    /// The least time between two calls.
    pub call_interval: Option<Duration>,
    /// Whether an inconclusive result fails.
    pub strict: bool,
    /// Whether a tool fails for which no valid call got a real success.
    pub require_success: bool,
    /// The lints and warnings that are switched off.
    pub allowed: Vec<&'static str>,
    /// Errors that mean "arguments refused".
    pub rejections: Vec<Regex>,
    /// Errors that mean "arguments accepted, then it failed".
    pub business_errors: Vec<Regex>,
    /// The tools whose `run` is set.
    pub tools: BTreeMap<String, bool>,
    /// Reasons, by test name with `*` wildcards.
    pub known_failures: BTreeMap<String, String>,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            startup_timeout: Duration::from_secs(60),
            call_interval: None,
            strict: false,
            require_success: false,
            allowed: Vec::new(),
            rejections: Vec::new(),
            business_errors: Vec::new(),
            tools: BTreeMap::new(),
            known_failures: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Reads the TOML. The bytes are UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let table = toml::parse(&text::decode(bytes.as_ref())?)?;
        let mut settings = Self::default();
        for (key, value) in &table {
            settings.set(key, value)?;
        }
        // A longer `timeout` covers the start too.
        if !table.contains_key("startup-timeout") {
            settings.run.startup_timeout = settings.run.startup_timeout.max(settings.run.timeout);
        }
        Ok(settings)
    }

    /// Leaves the kind with this name out of the plan.
    pub fn skip(&mut self, kind: &str) -> Result<(), Error> {
        self.skipped.push(kind.parse()?);
        Ok(())
    }

    /// Adds the opt-in kind with this name to the plan, or every one for `"all"`.
    pub fn include(&mut self, kind: &str) -> Result<(), Error> {
        match kind {
            "all" => self.included.extend(Kind::ALL),
            _ => self.included.push(kind.parse()?),
        }
        Ok(())
    }

    pub(crate) fn plans(&self, kind: Kind) -> bool {
        !self.skipped.contains(&kind) && (!kind.is_opt_in() || self.included.contains(&kind))
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        match key {
            "skip" => strings(key, value)?.into_iter().try_for_each(|kind| self.skip(kind))?,
            "include" => {
                strings(key, value)?.into_iter().try_for_each(|kind| self.include(kind))?
            }
            "timeout" => self.run.timeout = seconds(key, value)?,
            "startup-timeout" => self.run.startup_timeout = seconds(key, value)?,
            "rate-limit" => {
                let rate = value.as_f64().filter(|rate| *rate >= 1.0 / LONGEST_TIMEOUT);
                let rate = expect(key, "a number of calls per second, above 0", rate)?;
                self.run.call_interval = Some(Duration::from_secs_f64(1.0 / rate));
            }
            "strict" => self.run.strict = expect(key, "true or false", value.as_bool())?,
            "require-success" => {
                self.run.require_success = expect(key, "true or false", value.as_bool())?
            }
            "rejections" => self.run.rejections = regexes(key, value)?,
            "business-errors" => self.run.business_errors = regexes(key, value)?,
            "tools" => {
                for (tool, entry) in expect(key, "a table", value.as_object())? {
                    self.set_tool(tool, entry)?;
                }
            }
            "known-failures" => {
                for (tests, reason) in expect(key, "a table", value.as_object())? {
                    let reason =
                        expect(&format!("{key}.{tests}"), "a reason in quotes", reason.as_str())?;
                    self.run.known_failures.insert(tests.clone(), reason.to_owned());
                }
            }
            "lint" => {
                for (name, lints) in expect(key, "a table", value.as_object())? {
                    if name != "allow" {
                        return Err(unknown_key("[lint]", name, &["allow"]));
                    }
                    let lints = strings("lint.allow", lints)?.into_iter().map(Lint::named);
                    self.run.allowed =
                        lints.map(|lint| lint.map(Lint::name)).collect::<Result<_, _>>()?;
                }
            }
            _ => return Err(Error::new(text::unknown("key", key, KEYS))),
        }
        Ok(())
    }

    fn set_tool(&mut self, tool: &str, entry: &Value) -> Result<(), Error> {
        let arguments = self.arguments.entry(tool.to_owned()).or_default();
        for (key, value) in expect(&format!("tools.{tool}"), "a table", entry.as_object())? {
            let path = format!("tools.{tool}.{key}");
            match key.as_str() {
                "run" => drop(
                    self.run
                        .tools
                        .insert(tool.to_owned(), expect(&path, "true or false", value.as_bool())?),
                ),
                "arguments" => arguments.clone_from(expect(&path, "a table", value.as_object())?),
                _ if value.get("run").or(value.get("arguments")).is_some() => {
                    let unknown =
                        unknown_key(&format!("[tools.{tool}]"), key, &["arguments", "run"]);
                    let hint =
                        format!("a tool name with a dot needs quotes: [tools.\"{tool}.{key}\"]");
                    return Err(Error::new(format!("{unknown}\n{hint}")));
                }
                _ => {
                    return Err(unknown_key(
                        &format!("[tools.{tool}]"),
                        key,
                        &["arguments", "run"],
                    ));
                }
            }
        }
        Ok(())
    }
}

fn unknown_key(table: &str, key: &str, valid: &[&str]) -> Error {
    if KEYS.contains(&key) {
        return Error::new(format!(
            "in {table}: `{key}` belongs at the top of the file, above the first table"
        ));
    }
    Error::new(format!("in {table}: {}", text::unknown("key", key, valid.iter().copied())))
}

fn expect<T>(key: &str, wanted: &str, found: Option<T>) -> Result<T, Error> {
    found.ok_or_else(|| Error::new(format!("`{key}` must be {wanted}")))
}

fn seconds(key: &str, value: &Value) -> Result<Duration, Error> {
    let seconds = value.as_f64().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_TIMEOUT);
    expect(key, "a number of seconds, above 0 and at most 86400", seconds)
        .map(Duration::from_secs_f64)
}

/// A list of strings, or one string on its own.
fn strings<'t>(key: &str, value: &'t Value) -> Result<Vec<&'t str>, Error> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    expect(key, "a list of strings", items.iter().map(Value::as_str).collect())
}

fn regexes(key: &str, value: &Value) -> Result<Vec<Regex>, Error> {
    let compile = |source| {
        Regex::new(source).map_err(|error| {
            let cause = error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string);
            Error::new(format!("in `{key}`: {cause}"))
        })
    };
    strings(key, value)?.into_iter().map(compile).collect()
}
