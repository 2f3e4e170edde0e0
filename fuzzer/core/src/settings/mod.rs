//! Reading `verdict.toml`.

pub mod clients;
pub(crate) mod fields;
pub mod habits;
pub mod lints;
pub mod offer;
pub mod scratch;
pub mod server;
pub mod server_tests;
mod toml;

use std::collections::BTreeMap;
use std::time::Duration;

use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use self::clients::Client;
use self::fields::{TOP_KEYS, expect, flag, regex, strings, table, unknown_key};
use self::habits::Habit;
use self::lints::Lint;
use self::offer::Capability;
use self::scratch::ScratchSettings;
use self::server::Address;
use self::server_tests::ServerTest;
use crate::recipes::{State, TOOL_KEYS};
use crate::{Error, Kind, text};

const LONGEST_TIMEOUT: f64 = 86_400.0;

/// The contents of a `verdict.toml`.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    skipped: Vec<Kind>,
    included: Vec<Kind>,
    #[doc(hidden)]
    pub run: RunSettings,
}

/// The settings that bear on running the cases.
#[derive(Debug, Clone)]
pub struct RunSettings {
    /// The server for the command line. `cargo test` has its own.
    pub server: Option<Address>,
    /// Variables for the command that starts it.
    pub server_env: Vec<(String, String)>,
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
    /// The harmless habits that fail no test.
    pub tolerated: Vec<Habit>,
    /// The `server::` tests that are left out.
    pub skipped_tests: Vec<ServerTest>,
    /// What the client offers the server.
    pub capabilities: Vec<Capability>,
    /// The values for the fields of the server's forms, by name.
    pub answers: Map<String, Value>,
    /// The lints and warnings that are switched off.
    pub allowed: Vec<&'static str>,
    /// The clients whose rules are errors.
    pub clients: Vec<Client>,
    /// Whether there is a test for the lints.
    pub has_lint_test: bool,
    /// Whether read-only tools get the values of `undeclared-limit`, as they do unless it is skipped.
    pub sends_extremes: bool,
    /// Errors that mean "arguments refused".
    pub rejections: Vec<Regex>,
    /// Errors that mean "arguments accepted, then it failed".
    pub business_errors: Vec<Regex>,
    /// The tools with `run = false`.
    pub switched_off: Vec<String>,
    /// The tools with `replies = false`.
    pub unrecorded: Vec<String>,
    /// What `verdict.replies` leaves out, each with its tool unless it is for all.
    pub masks: Vec<(Option<String>, Regex)>,
    /// Reasons, by test name with `*` wildcards.
    pub known_failures: BTreeMap<String, String>,
    /// Whether the user has said that all data which the server can reach is scratch.
    pub runs_destructive: bool,
    pub scratch: ScratchSettings,
    /// The known-good values and the steps.
    pub state: State,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            server: None,
            server_env: Vec::new(),
            timeout: Duration::from_secs(10),
            startup_timeout: Duration::from_secs(60),
            call_interval: None,
            strict: false,
            require_success: false,
            tolerated: Habit::ALL.to_vec(),
            skipped_tests: Vec::new(),
            capabilities: Vec::new(),
            answers: Map::new(),
            allowed: Vec::new(),
            clients: Vec::new(),
            has_lint_test: false,
            sends_extremes: true,
            rejections: Vec::new(),
            business_errors: Vec::new(),
            switched_off: Vec::new(),
            unrecorded: Vec::new(),
            masks: Vec::new(),
            known_failures: BTreeMap::new(),
            runs_destructive: false,
            scratch: ScratchSettings::default(),
            state: State::default(),
        }
    }
}

impl Settings {
    /// Reads the TOML. The bytes are UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut settings = Self::default();
        settings.read(bytes.as_ref())?;
        settings.run.state.check(&settings.run.state.own)?;
        Ok(settings)
    }

    /// Settings under which only this kind of case is planned.
    #[doc(hidden)]
    pub fn for_kind(kind: Kind, state: State) -> Self {
        let skipped = Kind::ALL.iter().copied().filter(|other| *other != kind).collect();
        Self { skipped, included: vec![kind], run: RunSettings { state, ..RunSettings::default() } }
    }

    /// Settings under which only the valid calls with ordinary values, and the `others`, are planned.
    #[doc(hidden)]
    pub fn for_valid_calls(others: &[Kind]) -> Self {
        let valid = [
            &[Kind::ValidMinimal, Kind::ValidFull, Kind::ValidOptional, Kind::ValidMember],
            others,
        ]
        .concat();
        Self {
            skipped: Kind::ALL.iter().copied().filter(|kind| !valid.contains(kind)).collect(),
            ..Self::default()
        }
    }

    /// Reads `verdict.learned.toml`, which has to come before `verdict.toml`.
    pub(crate) fn read_learned(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let table = toml::parse(&text::decode(bytes)?)?;
        if let Some(key) = permission_in(&table) {
            return Err(Error::new(format!(
                "`{key}` gives the tests a permission, so it counts only in verdict.toml; move it there"
            )));
        }
        self.apply(&table)?;
        self.run.state.learned = std::mem::take(&mut self.run.state.own);
        Ok(())
    }

    /// Reads `verdict.toml`.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.apply(&toml::parse(&text::decode(bytes)?)?)
    }

    fn apply(&mut self, table: &Map<String, Value>) -> Result<(), Error> {
        for (key, value) in table {
            self.set(key, value)?;
        }
        // A longer `timeout` covers the start too.
        if !table.contains_key("startup-timeout") {
            self.run.startup_timeout = self.run.startup_timeout.max(self.run.timeout);
        }
        Ok(())
    }

    /// Leaves the kind with this name out of the plan, or a test such as `server::exits` out of the run.
    pub fn skip(&mut self, kind: &str) -> Result<(), Error> {
        if kind.contains("::") {
            self.run.skipped_tests.push(ServerTest::named(kind)?);
            return Ok(());
        }
        let kind = kind.parse()?;
        self.run.sends_extremes &= kind != Kind::UndeclaredLimit;
        self.skipped.push(kind);
        Ok(())
    }

    /// Adds the opt-in kind with this name to the plan, or for `"all"` every one but `stringified`.
    pub fn include(&mut self, kind: &str) -> Result<(), Error> {
        match kind {
            "all" => {
                self.included.extend(Kind::ALL.iter().filter(|kind| **kind != Kind::Stringified))
            }
            _ => self.included.push(kind.parse()?),
        }
        Ok(())
    }

    /// Makes lint errors of the rules of the client with this name, or of every one for `"all"`.
    #[doc(hidden)]
    pub fn add_client(&mut self, client: &str) -> Result<(), Error> {
        self.run.clients.extend(Client::named(client)?);
        Ok(())
    }

    #[doc(hidden)]
    pub fn plans(&self, kind: Kind) -> bool {
        !self.skipped.contains(&kind) && (!kind.is_opt_in() || self.included.contains(&kind))
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        match key {
            "skip" => strings(key, value)?.into_iter().try_for_each(|kind| self.skip(kind))?,
            "include" => {
                strings(key, value)?.into_iter().try_for_each(|kind| self.include(kind))?
            }
            "server" => self.run.server = Some(server::address(value)?),
            "server-env" => self.run.server_env = server::environment(value)?,
            "timeout" => self.run.timeout = seconds(key, value)?,
            "startup-timeout" => self.run.startup_timeout = seconds(key, value)?,
            "rate-limit" => {
                let rate = value.as_f64().filter(|rate| *rate >= 1.0 / LONGEST_TIMEOUT);
                let rate = expect(key, "a number of calls per second, above 0", rate)?;
                self.run.call_interval = Some(Duration::from_secs_f64(1.0 / rate));
            }
            "strict" => self.run.strict = flag(key, value)?,
            "require-success" => self.run.require_success = flag(key, value)?,
            "tolerate" => {
                self.run.tolerated =
                    strings(key, value)?.into_iter().map(Habit::named).collect::<Result<_, _>>()?
            }
            "capabilities" => {
                let named = strings(key, value)?.into_iter().map(Capability::named);
                self.run.capabilities = named.collect::<Result<_, _>>()?
            }
            "answers" => self.run.answers = offer::answers(value)?,
            "run-destructive" => self.run.runs_destructive = flag(key, value)?,
            "scratch" => self.run.scratch = ScratchSettings::read(value)?,
            "rejections" => self.run.rejections = regexes(key, value)?,
            "business-errors" => self.run.business_errors = regexes(key, value)?,
            "mask" => {
                self.run.masks.extend(regexes(key, value)?.into_iter().map(|mask| (None, mask)))
            }
            "tools" => {
                for (tool, entry) in table(key, value)? {
                    self.set_tool(tool, entry)?;
                }
            }
            "known-failures" => {
                for (tests, reason) in table(key, value)? {
                    let reason =
                        expect(&format!("{key}.{tests}"), "a reason in quotes", reason.as_str())?;
                    self.run.known_failures.insert(tests.clone(), reason.to_owned());
                }
            }
            "lint" => {
                for (name, entry) in table(key, value)? {
                    self.set_lint(name, entry)?;
                }
            }
            _ if self.run.state.own.set(key, value)? => {}
            _ => return Err(Error::new(text::unknown("key", key, TOP_KEYS))),
        }
        Ok(())
    }

    fn set_lint(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        match key {
            "allow" => {
                let lints = strings("lint.allow", value)?.into_iter().map(Lint::named);
                self.run.allowed =
                    lints.map(|lint| lint.map(Lint::name)).collect::<Result<_, _>>()?;
            }
            "test" => self.run.has_lint_test = flag("lint.test", value)?,
            "clients" => {
                for client in strings("lint.clients", value)? {
                    self.add_client(client)?;
                }
            }
            _ => return Err(unknown_key("[lint]", key, &["allow", "clients", "test"])),
        }
        Ok(())
    }

    fn set_tool(&mut self, tool: &str, entry: &Value) -> Result<(), Error> {
        let recipe = self.run.state.own.tools.entry(tool.to_owned()).or_default();
        for (key, value) in table(&format!("tools.{tool}"), entry)? {
            let path = format!("tools.{tool}.{key}");
            if key == "run" {
                self.run.switched_off.extend((!flag(&path, value)?).then(|| tool.to_owned()));
            } else if key == "replies" {
                self.run.unrecorded.extend((!flag(&path, value)?).then(|| tool.to_owned()));
            } else if key == "mask" {
                let masks = regexes(&path, value)?.into_iter();
                self.run.masks.extend(masks.map(|mask| (Some(tool.to_owned()), mask)));
            } else if !recipe.set(tool, key, value)? {
                let unknown = unknown_key(&format!("[tools.{tool}]"), key, &TOOL_KEYS);
                if TOOL_KEYS.iter().all(|inner| value.get(inner).is_none()) {
                    return Err(unknown);
                }
                return Err(Error::new(format!(
                    "{unknown}\na tool name with a dot needs quotes: [tools.\"{tool}.{key}\"]"
                )));
            }
        }
        Ok(())
    }
}

/// The first key that widens what a run may touch. Nobody reviews a generated file for those.
fn permission_in(table: &Map<String, Value>) -> Option<String> {
    if table.get("run-destructive") == Some(&Value::Bool(true)) {
        return Some("run-destructive".to_owned());
    }
    if let Some(key) = ["server", "server-env"].into_iter().find(|key| table.contains_key(*key)) {
        return Some(key.to_owned());
    }
    let scratch = table.get("scratch").unwrap_or(&Value::Null);
    let opens = |key: &&str| scratch.get(key).is_some();
    let lifts = |key: &&str| scratch[key] == false;
    let key = ["services", "writable", "folder"].into_iter().find(opens);
    Some(format!(
        "scratch.{}",
        key.or_else(|| ["confine", "home", "chdir"].into_iter().find(lifts))?
    ))
}

fn seconds(key: &str, value: &Value) -> Result<Duration, Error> {
    let seconds = value.as_f64().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_TIMEOUT);
    expect(key, "a number of seconds, above 0 and at most 86400", seconds)
        .map(Duration::from_secs_f64)
}

fn regexes(key: &str, value: &Value) -> Result<Vec<Regex>, Error> {
    strings(key, value)?.into_iter().map(|source| regex(key, source)).collect()
}
