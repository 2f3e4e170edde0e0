//! An in-memory server, and a way to run the search against it.

use std::sync::{Arc, Mutex};

use mcp_verdict_core::recipes::State;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::fuzz;
use mcp_verdict_fuzzer::{Settings, Tools};
use serde_json::{Map, Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::driver::{Driver, Pool, Target};
use crate::learn::learn;
use crate::learn::{Event, Input, Learned, Origin, Reason, ScratchInfo};
use crate::server::Server;
use crate::suite::Suite;
use crate::verdict::Grade;

/// What a server remembers until its next fresh start. Handlers choose what the strings mean.
pub(super) type Data = Vec<String>;

/// Gets a tool's name and arguments, and gives the text of a result or of an error.
pub(super) type Handler = fn(&mut Data, &str, &Value) -> Result<String, String>;

/// Makes a tool from a signature such as `edit_task id title?`. All its arguments are strings, those with a
/// `?` are optional, and the tool is read-only if its name starts with `get` or `list`.
fn definition(signature: &str) -> Value {
    let mut words = signature.split(' ');
    let name = words.next().unwrap();
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for word in words {
        properties.insert(word.trim_end_matches('?').to_owned(), json!({"type": "string"}));
        if !word.ends_with('?') {
            required.push(word);
        }
    }
    json!({
        "name": name,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": {"readOnlyHint": name.starts_with("get") || name.starts_with("list")},
    })
}

pub(super) struct Setup {
    tools: Vec<Value>,
    handler: Handler,
    state: State,
    has_private_data: bool,
    pub(super) accepts_losses: bool,
}

impl Setup {
    pub(super) fn new(signatures: &[&str], handler: Handler) -> Self {
        let tools = signatures.iter().copied().map(definition).collect();
        Self {
            tools,
            handler,
            state: State::default(),
            has_private_data: false,
            accepts_losses: false,
        }
    }

    /// Gives one argument of the first tool another schema.
    pub(super) fn with_schema(mut self, argument: &str, schema: Value) -> Self {
        self.tools[0]["inputSchema"]["properties"][argument] = schema;
        self
    }

    pub(super) fn with_private_data(mut self) -> Self {
        self.has_private_data = true;
        self
    }

    /// `toml` is the text of a `verdict.learned.toml`.
    pub(super) fn with_old_file(mut self, toml: &str) -> Self {
        self.state.learned = Settings::parse(toml).unwrap().run.state.own;
        self
    }

    pub(super) fn learn(&self) -> Outcome {
        let tools = Tools::from_value(json!({"tools": self.tools})).unwrap();
        let (handler, calls) = (self.handler, Calls::default());
        let received = Arc::clone(&calls);
        let server =
            Server::in_process(move |stream| serve(stream, handler, Arc::clone(&received)));
        let settings = RunSettings { runs_destructive: true, ..RunSettings::default() };
        let pool = Arc::new(Pool::new(server, &settings));
        let target = Target::new(&pool, Suite::new(&tools, fuzz(&tools)), None, settings);
        let input = Input {
            target: &target,
            may_lose: &|_| self.accepts_losses,
            has_private_data: self.has_private_data,
            state: &self.state,
            scratch: ScratchInfo {
                is_current: false,
                name: None,
                copied: &[],
                may_keep_data: false,
            },
        };
        let mut tries = Vec::new();
        let mut note = |event: Event<'_>| {
            if let Event::Tried(tried) = event {
                tries.push(SeenTry {
                    tool: tried.tool.to_owned(),
                    reason: tried.reason.clone(),
                    origins: tried.origins.iter().map(|(_, origin)| (*origin).clone()).collect(),
                    grade: tried.attempt.grade,
                });
            }
        };
        let learned = learn(&mut Driver::new(&target), &input, &mut note).unwrap();
        let calls = calls.lock().unwrap().clone();
        Outcome { learned, calls, tries }
    }
}

pub(super) struct Outcome {
    pub(super) learned: Learned,
    /// Each call that the server got, with those of steps.
    pub(super) calls: Vec<(String, Value)>,
    tries: Vec<SeenTry>,
}

struct SeenTry {
    tool: String,
    reason: Reason,
    origins: Vec<Origin>,
    grade: Grade,
}

impl Outcome {
    pub(super) fn file(&self) -> String {
        self.learned.recipes.to_toml()
    }

    /// The lines of the tool's recipe, without the header of its table.
    pub(super) fn recipe(&self, tool: &str) -> Vec<String> {
        let recipe = self.learned.recipes.tools.get(tool);
        let recipe = recipe.unwrap_or_else(|| panic!("no recipe for {tool} in:\n{}", self.file()));
        recipe.to_toml(tool).lines().skip(1).map(str::to_owned).collect()
    }

    pub(super) fn unsolved(&self) -> Vec<&str> {
        self.learned.unsolved.iter().map(|unsolved| unsolved.tool.as_str()).collect()
    }

    pub(super) fn tries(&self, tool: &str) -> Vec<(Reason, Vec<Origin>, Grade)> {
        let tries = self.tries.iter().filter(|tried| tried.tool == tool);
        tries.map(|tried| (tried.reason.clone(), tried.origins.clone(), tried.grade)).collect()
    }

    pub(super) fn has_tried(&self, tool: &str, reason: Reason) -> bool {
        self.tries.iter().any(|tried| tried.tool == tool && tried.reason == reason)
    }
}

type Calls = Arc<Mutex<Vec<(String, Value)>>>;

async fn serve(stream: DuplexStream, handler: Handler, calls: Calls) {
    let (mut stream, mut data, mut line) = (BufReader::new(stream), Data::new(), String::new());
    while stream.read_line(&mut line).await.is_ok_and(|length| length > 0) {
        let request: Value = serde_json::from_str(&std::mem::take(&mut line)).unwrap();
        let mut result = json!({"supportedVersions": ["2026-07-28"], "resultType": "complete"});
        if let (Some(tool), arguments) =
            (request["params"]["name"].as_str(), &request["params"]["arguments"])
        {
            calls.lock().unwrap().push((tool.to_owned(), arguments.clone()));
            let answer = handler(&mut data, tool, arguments);
            let (Ok(text) | Err(text)) = &answer;
            (result["content"], result["isError"]) =
                (json!([{"type": "text", "text": text}]), answer.is_err().into());
        }
        let response = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        stream.write_all(format!("{response}\n").as_bytes()).await.unwrap();
    }
}
