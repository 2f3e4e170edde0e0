//! An in-memory server, and a way to run the search against it.

use std::collections::HashMap;
use std::sync::Arc;

use mcp_verdict_core::recipes::{Action, Recipe, State};
use mcp_verdict_fuzzer::{Settings, Tools, fuzz};
use serde_json::{Map, Value, json};

use crate::driver::{Exchange, Output, Scope, StepError, StepProblem};
use crate::learn::{Event, Grade, Input, Learned, Origin, Reason, ScratchInfo, ToolServer, learn};
use crate::reply::{Message, Reply};
use crate::scratch::{Scratch, ScratchFolders};
use crate::suite::{Suite, Tool};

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
}

impl Setup {
    pub(super) fn new(signatures: &[&str], handler: Handler) -> Self {
        let tools = signatures.iter().copied().map(definition).collect();
        Self { tools, handler, state: State::default(), has_private_data: false }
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
        let suite = Suite::new(&tools, fuzz(&tools));
        let scratch = ScratchInfo { is_current: false, name: None, copied: &[] };
        let input = Input {
            suite: &suite,
            may_call: &|_| true,
            has_private_data: self.has_private_data,
            state: &self.state,
            scratch,
        };
        let mut server = FakeServer {
            suite: &suite,
            handler: self.handler,
            scratch: ScratchFolders::new(Default::default()).open().unwrap(),
            connection: Connection::default(),
            calls: Vec::new(),
        };
        let mut tries = Vec::new();
        let mut note = |event: Event<'_>| {
            if let Event::Tried(tried) = event {
                tries.push(SeenTry {
                    tool: tried.tool.to_owned(),
                    reason: tried.reason.clone(),
                    origins: tried.origins.iter().map(|(_, origin)| (*origin).clone()).collect(),
                    grade: tried.grade,
                });
            }
        };
        let learned = learn(&mut server, &input, &mut note).unwrap();
        Outcome { learned, calls: server.calls, tries }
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

struct FakeServer<'s> {
    suite: &'s Suite,
    handler: Handler,
    scratch: Arc<Scratch>,
    connection: Connection,
    calls: Vec<(String, Value)>,
}

#[derive(Default)]
struct Connection {
    data: Data,
    /// What the `connect` steps gave, once they have been taken.
    connected: Option<HashMap<String, Arc<Output>>>,
}

impl FakeServer<'_> {
    fn send(&mut self, tool: &str, arguments: &Value) -> (Reply, Value) {
        self.calls.push((tool.to_owned(), arguments.clone()));
        let answer = (self.handler)(&mut self.connection.data, tool, arguments);
        let (Ok(text) | Err(text)) = &answer;
        let result =
            json!({"content": [{"type": "text", "text": text}], "isError": answer.is_err()});
        let response = json!({"result": result});
        (Reply::of(&response, &Settings::default().run), response)
    }

    fn take_steps(
        &mut self,
        state: &State,
        steps: Vec<&str>,
        scope: &mut Scope,
    ) -> Result<(), Box<StepError>> {
        for step in steps {
            match self.take_step(state, step, scope) {
                Ok(output) => scope.outputs.insert(step.to_owned(), Arc::new(output)),
                Err(problem) => return Err(failure(Some(step), problem)),
            };
        }
        Ok(())
    }

    fn take_step(
        &mut self,
        state: &State,
        step: &str,
        scope: &mut Scope,
    ) -> Result<Output, StepProblem> {
        let (tool, arguments, pattern) = match &state.step(step).unwrap().action {
            Action::Call { tool, arguments, pattern } => (tool, arguments, pattern),
            Action::File { path, .. } | Action::Sample { path, .. } | Action::Folder { path } => {
                return scope.text(state, path).map(Output::of_path);
            }
        };
        let arguments = scope.arguments(state, self.suite.tool(tool).unwrap(), arguments)?;
        match self.send(tool, &arguments) {
            (Reply::Success, response) => {
                Ok(Output::of_result(&response["result"], pattern.as_ref()))
            }
            (_, response) => Err(StepProblem::Failed {
                tool: tool.clone(),
                arguments: arguments.to_string(),
                answer: Box::new(Ok(Message::of(&response))),
                mismatch: None,
            }),
        }
    }

    fn connect(&mut self, state: &State) -> Result<Scope, Box<StepError>> {
        if self.connection.connected.is_none() {
            let mut scope = Scope::new(Arc::clone(&self.scratch));
            self.take_steps(state, state.steps_behind(state.connect(), [], &[]), &mut scope)?;
            scope.outputs.retain(|step, _| state.connect().contains(step));
            self.connection.connected = Some(scope.outputs);
        }
        let mut scope = Scope::new(Arc::clone(&self.scratch));
        scope.outputs.extend(self.connection.connected.clone().unwrap_or_default());
        Ok(scope)
    }
}

fn failure(step: Option<&str>, problem: StepProblem) -> Box<StepError> {
    Box::new(StepError { step: step.map(str::to_owned), problem, earlier_steps: Vec::new() })
}

impl ToolServer for FakeServer<'_> {
    fn call(
        &mut self,
        state: &mut State,
        tool: &Tool,
        arguments: &Map<String, Value>,
        needs: &[String],
    ) -> Result<Exchange, Box<StepError>> {
        let mut scope = self.connect(state)?;
        let steps = state.steps_behind(needs, Recipe::texts_of(arguments), state.connect());
        self.take_steps(state, steps, &mut scope)?;
        let arguments =
            scope.arguments(state, tool, arguments).map_err(|problem| failure(None, problem))?;
        let (reply, response) = self.send(tool.name(), &arguments);
        Ok(Exchange {
            response: Some(Ok(response)),
            sent: Some(arguments.to_string()),
            scope: Some(Box::new(scope)),
            ..Exchange::from(reply)
        })
    }

    fn start_afresh(&mut self) {
        self.connection = Connection::default();
    }

    fn calls_sent(&self) -> usize {
        self.calls.len()
    }
}
