//! The settings about state: known-good values, and the steps that make them.

mod call;
mod check;
mod markers;
mod read;
mod routes;
mod template;
mod write;

use std::collections::BTreeMap;

use regex_automata::meta::Regex;
use serde_json::{Map, Value};

pub use self::call::Call;
pub use self::check::stays_inside;
pub use self::markers::{Markers, Reader};
pub(crate) use self::read::TOOL_KEYS;
pub use self::routes::{Routes, check_route};
pub use self::template::{Reference, SCRATCH, Segment, UNIQUE, strings_in};

/// What `verdict.toml` and `verdict.learned.toml` say about state. The first wins over the second.
#[derive(Debug, Clone, Default)]
pub struct State {
    /// From `verdict.toml`.
    pub own: Recipes,
    /// From `verdict.learned.toml`.
    pub learned: Recipes,
}

/// What one file says about how to call the tools.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recipes {
    /// The steps for each new connection.
    pub connect: Option<Vec<String>>,
    /// Known-good values for every tool with such a property.
    pub arguments: Map<String, Value>,
    /// By name.
    pub steps: BTreeMap<String, Step>,
    /// Every tool that the file names has an entry.
    pub tools: BTreeMap<String, Recipe>,
    /// The steps of each `[tests.NAME]`, by its name.
    pub tests: BTreeMap<String, Vec<String>>,
    /// Whether the `learn` that wrote the file has written `verdict.replies` too.
    pub has_replies: bool,
    /// What the stand-in backend answers, to any tool and at the start.
    pub backend: Routes,
    /// The requests that are no tool's work, such as telemetry: each a method and a URL with no query.
    pub ignored_requests: Vec<String>,
    /// The text of each file that is in the scratch folder before the server starts, by its name.
    pub start_files: BTreeMap<String, String>,
}

/// How to call one tool.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recipe {
    /// Known-good values.
    pub arguments: Map<String, Value>,
    /// The steps that are wanted for their effect.
    pub needs: Option<Vec<String>>,
    /// JSON Schema for the rules that the server applies and does not advertise.
    pub unadvertised: Option<Value>,
    /// Whether `learn` found no working call, and these values only got further than others.
    pub is_partial: bool,
    /// Whether the call that `learn` has found gets the answer of an id that was never made, and shows no effect.
    pub is_idle: bool,
    /// The valid calls with which `learn` has met a crash or an unusable result.
    pub faulty_calls: Vec<Call>,
    /// What the tool stores, and where that shows.
    pub markers: Option<Markers>,
    /// What the stand-in backend answers to this tool. `learn` lists each route that the tool has asked for.
    pub backend: Routes,
    /// The pointers to the texts that the tool puts into a URL.
    pub in_url: Vec<String>,
}

/// Something to do before a call.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// The steps that come before it, apart from those that it refers to.
    pub needs: Vec<String>,
    /// What it does.
    pub action: Action,
    /// What its call must answer. With none, any success will do.
    pub expectation: Option<Expectation>,
    /// A regex for what its reply must not have. It can hold references.
    pub unexpected: Option<String>,
    /// What the stand-in backend answers during its call.
    pub backend: Routes,
    /// A regex for a request that its call must send. It can hold references.
    pub expected_request: Option<String>,
}

/// The `expect` or `expect-error` of a step. Any text in it can hold references.
#[derive(Debug, Clone, PartialEq)]
pub enum Expectation {
    /// A success whose JSON has this table or array in it.
    Json(Value),
    /// A success whose text matches this regex.
    Text(String),
    /// An error whose text matches this regex.
    Error(String),
}

/// What a step does. Any text in it can hold references.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Call {
        call: Call,
        pattern: Option<Match>,
    },
    File {
        path: String,
        text: String,
    },
    /// A tiny valid file in a binary format.
    Sample {
        path: String,
        format: SampleFormat,
    },
    Folder {
        path: String,
    },
}

/// The binary formats in which a step can make a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SampleFormat {
    Docx,
    Pdf,
    Png,
    Xlsx,
    Zip,
}

impl SampleFormat {
    /// Each format, after its extension, which is also its name in the settings.
    pub const ALL: [(&str, Self); 5] = [
        ("docx", Self::Docx),
        ("pdf", Self::Pdf),
        ("png", Self::Png),
        ("xlsx", Self::Xlsx),
        ("zip", Self::Zip),
    ];

    /// The format with this extension.
    pub fn named(extension: &str) -> Option<Self> {
        Self::ALL.iter().find(|(name, _)| *name == extension).map(|(_, format)| *format)
    }

    fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, format)| *format == self).map_or("", |(name, _)| name)
    }
}

/// The `match` of a step.
#[derive(Debug, Clone)]
pub struct Match {
    pub source: String,
    pub regex: Regex,
}

impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl State {
    /// The step with this name.
    pub fn step(&self, name: &str) -> Option<&Step> {
        self.own.steps.get(name).or_else(|| self.learned.steps.get(name))
    }

    /// The steps for each new connection.
    pub fn connect(&self) -> &[String] {
        self.own.connect.as_deref().or(self.learned.connect.as_deref()).unwrap_or_default()
    }

    /// The steps that a call needs for their effect.
    pub fn needs_of<'s>(&'s self, call: &'s Call) -> &'s [String] {
        call.needs.as_deref().unwrap_or_else(|| self.needs(&call.tool))
    }

    /// The steps that each call to the tool needs for their effect.
    pub fn needs(&self, tool: &str) -> &[String] {
        self.recipes(tool).find_map(|recipe| recipe.needs.as_deref()).unwrap_or_default()
    }

    /// The known-good values that could be for this tool, with those that win first.
    pub fn values(&self, tool: &str) -> impl Iterator<Item = &Map<String, Value>> {
        [&self.own, &self.learned].into_iter().flat_map(move |file| {
            file.tools
                .get(tool)
                .map(|recipe| &recipe.arguments)
                .into_iter()
                .chain([&file.arguments])
        })
    }

    /// Whether `learn` has found a call to the tool that succeeds.
    pub fn has_learned(&self, tool: &str) -> bool {
        self.learned.tools.get(tool).is_some_and(|recipe| !recipe.is_partial)
    }

    /// Whether `learn` has seen the tool send requests to the stand-in backend.
    pub fn reaches_backend(&self, tool: &str) -> bool {
        self.learned.tools.get(tool).is_some_and(|recipe| !recipe.backend.is_empty())
    }

    /// What the tool stores, and where that shows.
    pub fn markers(&self, tool: &str) -> Option<&Markers> {
        self.recipes(tool).find_map(|recipe| recipe.markers.as_ref())
    }

    /// The calls to the tool that have gone wrong for `learn`, or that the user has moved from there.
    pub fn faulty_calls(&self, tool: &str) -> Vec<&Call> {
        self.recipes(tool).flat_map(|recipe| &recipe.faulty_calls).collect()
    }

    /// The tools that the steps of a `[tests.NAME]` call.
    pub fn tools_in_test(&self, test: &str) -> Vec<&str> {
        let listed = self.own.tests.get(test).map_or(&[][..], Vec::as_slice);
        let tool = |name| Some(self.step(name)?.call()?.tool.as_str());
        self.steps_behind(listed, [], &[]).into_iter().filter_map(tool).collect()
    }

    fn recipes(&self, tool: &str) -> impl Iterator<Item = &Recipe> {
        [&self.own, &self.learned].into_iter().filter_map(move |file| file.tools.get(tool))
    }

    /// Gives each step the values of `[arguments]` for the required properties that it leaves out.
    pub fn share_arguments<'t>(&mut self, definition: impl Fn(&str) -> Option<&'t Value>) {
        let shared = [&self.own, &self.learned].map(|file| file.arguments.clone());
        let rules = self.own.tools.clone();
        for step in self.own.steps.values_mut().chain(self.learned.steps.values_mut()) {
            let Action::Call { call: Call { tool, arguments, .. }, .. } = &mut step.action else {
                continue;
            };
            let unadvertised = rules.get(tool).and_then(|recipe| recipe.unadvertised.as_ref());
            let schemas = definition(tool).map(|tool| &tool["inputSchema"]).into_iter();
            let lists =
                schemas.chain(unadvertised).filter_map(|rules| rules["required"].as_array());
            for name in lists.flatten().filter_map(Value::as_str) {
                if let Some(value) = shared.iter().find_map(|values| values.get(name)) {
                    arguments.entry(name).or_insert_with(|| value.clone());
                }
            }
        }
    }

    /// The steps that are needed or referred to, directly or not, each after those that it takes first.
    /// A mere reference to one that is `done` does not count.
    pub fn steps_behind<'s>(
        &'s self,
        needs: &'s [String],
        texts: impl IntoIterator<Item = &'s str>,
        done: &[String],
    ) -> Vec<&'s str> {
        let mut found = Vec::new();
        for name in self.direct_steps(needs, texts, done) {
            self.visit(name, done, &mut Vec::new(), &mut found).ok();
        }
        found
    }

    fn direct_steps<'s>(
        &'s self,
        needs: &'s [String],
        texts: impl IntoIterator<Item = &'s str>,
        done: &[String],
    ) -> Vec<&'s str> {
        let mut names: Vec<_> = needs.iter().map(String::as_str).collect();
        for part in texts.into_iter().flat_map(|text| self.segments(text)) {
            match part {
                Segment::Reference(Reference { name, .. })
                    if !done.iter().any(|done| done == name) =>
                {
                    names.push(name)
                }
                _ => {}
            }
        }
        names
    }

    /// Fails where a step leads back to itself, and leaves the way round in `open`.
    fn visit<'s>(
        &'s self,
        name: &'s str,
        done: &[String],
        open: &mut Vec<&'s str>,
        found: &mut Vec<&'s str>,
    ) -> Result<(), ()> {
        if found.contains(&name) {
            return Ok(());
        }
        let Some(step) = self.step(name) else { return Ok(()) };
        let is_cycle = open.contains(&name);
        open.push(name);
        if is_cycle {
            return Err(());
        }
        for earlier in self.direct_steps(&step.needs, step.texts(), done) {
            self.visit(earlier, done, open, found)?;
        }
        open.pop();
        found.push(name);
        Ok(())
    }
}

impl Step {
    /// One that takes any success.
    pub fn new(needs: Vec<String>, action: Action) -> Self {
        Self {
            needs,
            action,
            expectation: None,
            unexpected: None,
            backend: Routes::new(),
            expected_request: None,
        }
    }

    /// `None` if it makes a file or a folder.
    pub fn call(&self) -> Option<&Call> {
        if let Action::Call { call, .. } = &self.action { Some(call) } else { None }
    }

    /// Every text of the step that can hold a reference.
    pub fn texts(&self) -> Vec<&str> {
        let mut texts = match &self.action {
            Action::Call { call, .. } => call.texts(),
            Action::File { path, text } => vec![path.as_str(), text],
            Action::Sample { path, .. } | Action::Folder { path } => vec![path.as_str()],
        };
        match &self.expectation {
            Some(Expectation::Json(json)) => {
                texts.extend(strings_in(json).into_iter().map(|(_, text)| text));
            }
            Some(Expectation::Text(regex) | Expectation::Error(regex)) => texts.push(regex),
            None => {}
        }
        texts.extend(self.unexpected.iter().chain(&self.expected_request).map(String::as_str));
        texts
    }
}

impl Recipe {
    /// Every string in some arguments.
    pub fn texts_of(arguments: &Map<String, Value>) -> Vec<&str> {
        arguments.values().flat_map(strings_in).map(|(_, text)| text).collect()
    }
}
