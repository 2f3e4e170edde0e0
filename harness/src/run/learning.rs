//! `learn` on a real server: the search, and the file that it leaves.

use std::path::{Path, PathBuf};

use mcp_verdict_core::files::learned_path;
use mcp_verdict_core::recipes::{Recipes, State};
use mcp_verdict_fuzzer::{Error, Settings, Tools, plan_files};
use serde_json::{Map, Value};

use super::{Caller, Request, Runner, TestList};
use crate::driver::{Exchange, StepError};
use crate::learn::{self, Event, Input, Learned, ScratchInfo, Stop, ToolServer};
use crate::reply::Reply;
use crate::session::Session;
use crate::snapshot::{WriteError, check_writable, write_atomically};
use crate::suite::{Suite, Tool};

/// What came of `learn`.
pub struct LearnSummary {
    pub(crate) learned: Learned,
    pub(crate) path: PathBuf,
    pub(crate) has_changed: bool,
    /// The tools that are marked destructive and were not called.
    pub(crate) held_back: Vec<String>,
    pub(crate) has_scratch: bool,
}

/// Why nothing was written.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum LearnError {
    Stop(Stop),
    Settings(Error),
    NotWritten(WriteError),
}

/// The tools, with the plan that they have without an earlier `learn`.
pub struct Learning {
    runner: Runner,
    settings: Settings,
    path: PathBuf,
}

impl Learning {
    /// `is_saved` says that `tools` is from a file, and not from the server.
    pub fn new(
        session: Session,
        tools: &Tools,
        is_saved: bool,
        settings: &Settings,
        tools_path: &Path,
    ) -> Result<Self, LearnError> {
        let path = learned_path(tools_path);
        check_writable(&path).map_err(LearnError::NotWritten)?;
        let mut plain = Settings::default();
        plain.run = settings.run.clone();
        plain.run.state.learned =
            Recipes { steps: settings.run.state.learned.steps.clone(), ..Recipes::default() };
        let suite =
            Suite::new(tools, plan_files(tools, &plain, tools_path).map_err(LearnError::Settings)?);
        let list = TestList::for_learning(suite, is_saved.then(|| tools.clone()), plain.run);
        Ok(Self { runner: Runner::new(list, session), settings: settings.clone(), path })
    }

    /// How many tools will be called, and how many of those are not marked read-only.
    pub fn tools_to_call(&self) -> (usize, usize) {
        let tools =
            || self.runner.list.suite.tools.iter().filter(|tool| self.runner.may_call(tool));
        (tools().count(), tools().filter(|tool| !tool.is_read_only()).count())
    }

    /// Searches, and then writes the file in one step.
    pub fn run(&self, show: &mut dyn FnMut(Event<'_>)) -> Result<LearnSummary, LearnError> {
        let (runner, state) = (&self.runner, &self.settings.run.state);
        let (suite, session) = (&runner.list.suite, &runner.session);
        runner.check_start().map_err(|error| LearnError::Stop(Stop::NoServer(error.into())))?;
        let scratch = ScratchInfo {
            exists: session.has_scratch,
            is_current: session.starts_in_scratch,
            name: session.scratch_name(),
        };
        let input = Input { suite, may_call: &|tool| runner.may_call(tool), state, scratch };
        let mut server = Real { runner, calls: 0, succeeded: Vec::new(), is_fresh: true };
        let learned = learn::learn(&mut server, &input, show).map_err(LearnError::Stop)?;
        let text = learned.recipes.to_toml();
        let has_changed = !self.path.exists() || text != state.learned.to_toml();
        if has_changed {
            write_atomically(&self.path, text).map_err(LearnError::NotWritten)?;
        }
        let barred = suite.tools.iter().filter(|tool| !runner.may_call(tool));
        let held_back = barred
            .map(|tool| tool.name())
            .filter(|name| !self.settings.run.tools.contains_key(*name));
        let held_back = held_back.map(str::to_owned).collect();
        Ok(LearnSummary {
            learned,
            path: self.path.clone(),
            has_changed,
            held_back,
            has_scratch: scratch.exists,
        })
    }

    pub(crate) fn into_session(self) -> Session {
        self.runner.into_session()
    }
}

struct Real<'r> {
    runner: &'r Runner,
    calls: usize,
    succeeded: Vec<String>,
    is_fresh: bool,
}

impl ToolServer for Real<'_> {
    fn call(
        &mut self,
        state: &State,
        tool: &Tool,
        arguments: &Map<String, Value>,
        needs: &[String],
    ) -> Result<Exchange, Box<StepError>> {
        let mut caller = Caller::with_state(self.runner, state);
        let exchange = caller.call(tool, Request::Written(arguments, needs));
        self.calls += caller.calls;
        self.is_fresh = false;
        self.succeeded = caller.succeeded();
        match exchange.reply {
            Reply::Unsent(error) => Err(error),
            _ => Ok(exchange),
        }
    }

    fn start_afresh(&mut self) {
        self.succeeded.clear();
        if !std::mem::replace(&mut self.is_fresh, true) {
            Caller::new(self.runner, self.runner.session.lease()).start_afresh();
        }
    }

    fn tools_that_succeeded(&self) -> Vec<String> {
        self.succeeded.clone()
    }

    fn calls_sent(&self) -> usize {
        self.calls
    }
}
