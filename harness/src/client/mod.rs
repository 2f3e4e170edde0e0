//! The client for tests that users write.

mod reply;

use mcp_verdict_core::recipes::check_route;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, thread};

use mcp_verdict_core::{files, text};
use mcp_verdict_fuzzer::{Kind, Tools, plan_kind};
use serde_json::Value;

pub use self::reply::Reply;
use crate::cases::Cases;
use crate::checks::take_step;
use crate::driver::{Driver, Scope, Template, held_back};
use crate::exchange::Label;
use crate::report::{Renderer, indented_transcript};
use crate::run::{LoadError, Project, Terms};
use crate::server::Server;
use crate::suite::{HeldBack, Tool};
use crate::verdict::{Finding, distinct};

/// A connection to a server of its own, for a test that you write.
///
/// The server is sealed as for the cases, and gets the `connect` steps of `verdict.toml`. Every reply is checked as a case's
/// is: a crash, a timeout or a result that breaks its `outputSchema` panics. When the client is dropped it
/// prints its calls and their replies, which the test runner shows for a failed test and under `--nocapture`.
///
/// It is synchronous, and also works inside `#[tokio::test]`.
///
/// ```no_run
/// # fn server() -> mcp_verdict::Server { unimplemented!() }
/// # fn example(cases: mcp_verdict::Cases) {
/// use mcp_verdict::{Client, json};
///
/// let mut client = Client::start(server(), cases);
/// let task = client.call("create_task", json!({"title": "milk"})).ok();
/// client.call("delete_task", json!({"id": task["id"]})).ok();
/// client.call("get_task", json!({"id": task["id"]})).error();
/// # }
/// ```
pub struct Client {
    /// It is `None` only while the client is dropped.
    driver: Option<Driver>,
    /// What the steps so far have given.
    scope: Scope,
    tools: Tools,
    renderer: Renderer,
}

impl Client {
    /// Starts the server and takes the `connect` steps. `cases` is the `CASES` of your `verdict/` crate,
    /// whose settings it reads.
    ///
    /// The tools are those that the server lists now, so a test needs no fresh `tools.json`.
    ///
    /// # Panics
    ///
    /// If the settings cannot be read, the server does not start, or a `connect` step fails.
    #[track_caller]
    #[allow(clippy::print_stderr, reason = "a test runner captures only what the macros print")]
    pub fn start(server: Server, cases: Cases) -> Self {
        let (renderer, tools_path) = (Renderer::under_cargo(&server), cases.find_tools_path());
        let started = outside_any_runtime(|| {
            let settings =
                files::read_settings(&tools_path).map_err(|error| LoadError::from(error).0)?;
            let (tools, mut driver) = Project::new(server, &tools_path, settings).into_driver()?;
            let scope = Scope::for_user(&mut driver)?;
            Ok((tools, driver, scope))
        });
        let (tools, driver, scope) = or_panic(started, &renderer);
        eprintln!("{}", Terms::of(&driver.target.pool));
        Self { driver: Some(driver), scope, tools, renderer }
    }

    /// Calls a tool with exactly these arguments.
    ///
    /// # Panics
    ///
    /// If the server has no such tool, the tool has `run = false`, or the reply is neither a usable result nor
    /// an orderly error.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        self.send(&self.tool(tool, true), Template::Exact(&arguments.to_string()))
    }

    /// Makes the smallest working call to a tool: the one that `learn` has found, or that `verdict.toml`
    /// gives. Its steps are taken anew each time, so a delete always has something to delete.
    ///
    /// # Panics
    ///
    /// Like [`call`](Self::call), and if one of those steps fails. With read-only access, also if the tool may
    /// write, since you have not written this call.
    #[track_caller]
    pub fn call_learned(&mut self, tool: &str) -> Reply {
        let definition = &self.tool(tool, false).definition;
        let plan = plan_kind(definition, &self.driver().target.state, Kind::ValidMinimal);
        let plan = or_panic(plan.map_err(|error| LoadError::from(error).0), &self.renderer);
        let planned = Tool::new(&self.tools, plan);
        let Some(case) = planned.plan.cases.first() else {
            panic!("no valid call to `{}` can be made from its schema", text::printable(tool))
        };
        self.send(&planned, Template::OfCase(case))
    }

    /// Takes the `[steps.NAME]` of the settings, and gives its result as [`Reply::ok`] does, or the path of
    /// its file.
    ///
    /// As in a `[tests.NAME]`, the steps of one client share their `${unique}` words. A step that this one
    /// needs or refers to is taken first, unless the client has taken it already.
    ///
    /// # Panics
    ///
    /// If there is no such step, or it fails or does not get the reply that it expects.
    #[track_caller]
    pub fn step(&mut self, name: &str) -> Value {
        let state = &self.driver().target.state;
        if state.step(name).is_none() {
            let steps =
                state.own.steps.keys().chain(state.learned.steps.keys()).map(String::as_str);
            panic!("{}", text::printable(&text::unknown("step", name, steps)));
        }
        self.drive(|driver, scope| take_step(driver, name, scope));
        self.scope.outputs[name].to_value()
    }

    /// Sets what the stand-in backend answers to a route such as `GET /users/*`, for this client's later calls.
    ///
    /// The answer is JSON, a text, a status such as `json!(500)`, or `json!("reset")`.
    ///
    /// ```no_run
    /// # use mcp_verdict::{Client, json};
    /// # fn example(mut client: Client) {
    /// client.backend("DELETE /teams/*", json!(404));
    /// let reply = client.call("delete_team", json!({"id": "t1"}));
    /// assert_eq!(reply.requests()[0].path(), "/teams/t1");
    /// assert!(reply.error().contains("no such team"));
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If the route or the answer has another form, or the server has no stand-in.
    #[track_caller]
    pub fn backend(&mut self, route: &str, answer: Value) {
        if let Err(problem) = check_route(route, &answer) {
            panic!("{problem}");
        }
        assert!(
            self.scope.scratch().backend().is_some(),
            "the server is not sealed, and its command has no `${{backend}}`"
        );
        self.driver
            .as_mut()
            .expect("the client has not been dropped")
            .routes
            .insert(route.to_owned(), answer);
    }

    /// The scratch folder, which is removed when the client is dropped.
    pub fn scratch(&self) -> &Path {
        self.scope.scratch().path()
    }

    fn driver(&self) -> &Driver {
        self.driver.as_ref().expect("the client has not been dropped")
    }

    /// The tool with this name, if it may be called. A call that the user has spelled out is meant, whatever
    /// the access.
    #[track_caller]
    fn tool(&self, name: &str, is_users_call: bool) -> Arc<Tool> {
        let target = &self.driver().target;
        let Some(tool) = target.suite.tools.iter().find(|tool| tool.name() == name) else {
            let names = target.suite.tools.iter().map(|tool| tool.name());
            panic!("{}", text::printable(&text::unknown("tool", name, names)));
        };
        if let Some(why) = target.held_back(tool)
            && !(why == HeldBack::MayWrite && is_users_call)
        {
            let why = self.renderer.details_of(&held_back(why));
            panic!("`{}` is held back: {why}", text::printable(name));
        }
        Arc::clone(tool)
    }

    #[track_caller]
    fn send(&mut self, tool: &Tool, arguments: Template<'_>) -> Reply {
        let answered = self.drive(|driver, _| {
            let answered = driver.attempt(tool, arguments, &Label::None)?;
            answered.check_for_user(tool).map(|()| answered)
        });
        Reply::new(&answered)
    }

    #[track_caller]
    fn drive<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Driver, &mut Scope) -> Result<T, Finding> + Send,
    ) -> T {
        let driver = self.driver.as_mut().expect("the client has not been dropped");
        or_panic(outside_any_runtime(|| work(driver, &mut self.scope)), &self.renderer)
    }
}

impl Drop for Client {
    #[allow(clippy::print_stderr, reason = "a test runner captures only what the macros print")]
    fn drop(&mut self) {
        let Some(driver) = self.driver.take() else { return };
        let mut output =
            format!("the client's calls:\n{}", indented_transcript(&driver.transcript));
        for warning in distinct(driver.warnings.iter(), &driver.target.settings.allowed) {
            output += &format!("warning: {}: {}\n", warning.cause, warning.headline);
        }
        outside_any_runtime(|| drop(driver));
        eprint!("{output}");
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T, Finding>, renderer: &Renderer) -> T {
    match result {
        Ok(value) => value,
        Err(finding) => panic!("{}", renderer.details_of(&finding).trim_end()),
    }
}

/// A connection in process has a tokio runtime of its own, which may neither block nor end on a thread of another.
fn outside_any_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let (mut work, mut done) = (Some(work), None);
    on_new_thread(&mut || done = work.take().map(|work| work()));
    done.expect("the thread has ended")
}

/// It is not generic, since each copy of the code that starts a thread is slow to compile.
fn on_new_thread(work: &mut (dyn FnMut() + Send)) {
    thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| resume_unwind(panic));
}
