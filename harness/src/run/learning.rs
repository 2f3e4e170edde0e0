//! `learn` on a real server: the search, and the file that it leaves.

use std::path::PathBuf;
use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_core::recipes::{Action, Recipes, State};
use mcp_verdict_fuzzer::{Error, Settings, Tools, plan_files};
use serde_json::{Map, Value, json};

use super::{Project, ToolsToCall};
use crate::behaviour::find_markers;
use crate::driver::{Anomaly, Arguments, Driver, Exchange, Label, StepError, Target, Transcript};
use crate::interrupt::is_interrupted;
use crate::learn::{self, Event, Input, Learned, ScratchInfo, Stop, ToolServer};
use crate::reply::Reply;
use crate::seal::{Access, Refusal};
use crate::secrets;
use crate::session::{CallError, SessionError};
use crate::snapshot::{WriteError, check_writable, write_atomically};
use crate::suite::{HeldBack, Suite, Tool};

/// What came of `learn`.
pub struct LearnSummary {
    pub(crate) learned: Learned,
    pub(crate) path: PathBuf,
    pub(crate) has_changed: bool,
    /// How many tools `verdict.replies` has.
    pub(crate) recorded: usize,
    /// Whether Ctrl-C has cut it short, so that only the tools learned so far are saved.
    pub is_interrupted: bool,
    /// The tools that were not called, since they may write.
    pub(crate) held_back: Vec<String>,
    /// The access, if replies may be private under it.
    pub(crate) private_under: Option<Access>,
    /// What the seal has refused, less what a tool has done without.
    pub(crate) refused: Vec<Refusal>,
}

impl LearnSummary {
    /// Whether an outage or the credentials kept it from finding out what works.
    pub fn has_failed(&self) -> bool {
        self.learned.met_outage
    }
}

impl LearnError {
    /// Whether the server is there, and turned the credentials away or is out of order.
    pub fn is_outage(&self) -> bool {
        let Self::Stop(Stop::NoServer(failed)) = self else { return false };
        matches!(
            failed.error,
            CallError::Unauthorized(_)
                | CallError::Busy { .. }
                | CallError::HttpStatus { status: 500.., .. }
        )
    }
}

/// Why nothing was written.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum LearnError {
    Stop(Stop),
    Settings(Error),
    NotWritten(WriteError),
}

impl Project {
    /// Searches for a working call to each tool, writes `verdict.learned.toml`, and goes on with that file.
    ///
    /// The tools are those of `saved`, or else the server's own. `announce` is called before any tool is.
    pub fn learn(
        &mut self,
        saved: Option<Tools>,
        announce: &dyn Fn(ToolsToCall),
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<LearnSummary, LearnError> {
        let path = files::learned_path(&self.tools_path);
        check_writable(&path).map_err(LearnError::NotWritten)?;
        let is_saved = saved.is_some();
        let tools = saved.map_or_else(|| self.capture().map_err(no_server), Ok)?;
        let target = self.target_for_learning(&tools, is_saved)?;
        target.check_start().map_err(no_server)?;
        let old_text = self.settings.run.state.learned.to_toml();
        hide_secrets(&mut self.settings.run.state.learned);
        announce(ToolsToCall::among(
            &target,
            target.suite.tools.iter().map(|tool| (&**tool, false)),
        ));

        let mut learned = self.search(&target, show)?;
        hide_secrets(&mut learned.recipes);
        let goes_on = |learned: &Learned| !learned.met_outage && !is_interrupted();
        if goes_on(&learned) {
            show(Event::ReadingBack);
            self.add_markers(&tools, is_saved, &mut learned.recipes)?;
        }
        let text = learned.recipes.to_toml();
        let has_changed = !path.exists()
            || text != old_text
            || files::conflict_in_learned_file(&self.tools_path).is_some();
        if has_changed {
            write_atomically(&path, text).map_err(LearnError::NotWritten)?;
        }
        self.settings = files::read_settings(&self.tools_path).map_err(LearnError::Settings)?;
        let mut recorded = 0;
        if goes_on(&learned) && !self.pool.world.has_private_data() {
            show(Event::Recording);
            let target =
                self.target_for_behaviour(&tools, is_saved).map_err(LearnError::Settings)?;
            recorded =
                self.record_replies(&mut Driver::new(&target)).map_err(LearnError::NotWritten)?;
        }
        self.has_recorded = true;
        let held_back = target
            .suite
            .tools
            .iter()
            .filter(|tool| target.held_back(tool) == Some(HeldBack::MayWrite));
        let held_back = held_back.map(|tool| tool.name().to_owned()).collect();
        Ok(LearnSummary {
            learned,
            path,
            has_changed,
            recorded,
            is_interrupted: is_interrupted(),
            held_back,
            private_under: self.pool.world.has_private_data().then(|| target.access().clone()),
            refused: self.pool.refusals.in_doubt(),
        })
    }

    /// The tools get the plan that they have without an earlier `learn`, whatever kinds the settings skip.
    fn target_for_learning(
        &self,
        tools: &Tools,
        is_saved: bool,
    ) -> Result<Arc<Target>, LearnError> {
        let mut plain = Settings::for_valid_calls();
        plain.run = self.settings.run.clone();
        // The old steps stay, since `verdict.toml` may use them.
        let steps = std::mem::take(&mut plain.run.state.learned.steps);
        plain.run.state.learned = Recipes { steps, ..Recipes::default() };
        let plan = plan_files(tools, &plain, &self.tools_path).map_err(LearnError::Settings)?;
        Ok(Target::new(
            &self.pool,
            Suite::new(tools, plan),
            is_saved.then(|| tools.clone()),
            plain.run,
        ))
    }

    /// Finds out what the tools store. A tool that has had no turn after Ctrl-C keeps its old markers.
    fn add_markers(
        &mut self,
        tools: &Tools,
        is_saved: bool,
        recipes: &mut Recipes,
    ) -> Result<(), LearnError> {
        let old = std::mem::replace(&mut self.settings.run.state.learned, recipes.clone());
        let target = self.target_for_behaviour(tools, is_saved).map_err(LearnError::Settings)?;
        let mut markers = find_markers(&mut Driver::new(&target));
        for (name, recipe) in &mut recipes.tools {
            let is_tried = !is_interrupted()
                && target.suite.tool(name).is_some_and(|tool| target.may_call(tool));
            let kept =
                old.tools.get(name).filter(|_| !is_tried).and_then(|old| old.markers.clone());
            recipe.markers = markers.remove(name).or(kept);
        }
        hide_secrets(recipes);
        Ok(())
    }

    fn search(
        &mut self,
        target: &Arc<Target>,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<Learned, LearnError> {
        let world = &self.pool.world;
        let scratch = ScratchInfo {
            copied: &world.folders.copied_files(),
            is_current: self.pool.starts_in_scratch(),
            name: world.folders.lasting_name(),
        };
        let may_call = |tool: &Tool| target.may_call(tool);
        let input = Input {
            suite: &target.suite,
            may_call: &may_call,
            has_private_data: world.has_private_data(),
            state: &self.settings.run.state,
            scratch,
        };
        let mut server = RealServer { driver: Driver::new(target), start_failure: None };
        let learned = learn::learn(&mut server, &input, show);
        // What follows is not to meet what the search has done.
        server.driver.disconnect();
        // A step that the search has tried may not be one that it keeps, so only the server's quirks count.
        let quirks = server
            .driver
            .anomalies
            .drain(..)
            .filter(|anomaly| matches!(anomaly, Anomaly::Quirk(_)));
        self.anomalies.extend(quirks);
        learned.map_err(LearnError::Stop)
    }
}

/// The search sees no secret in a reply, but a tool list or an older file may have one.
fn hide_secrets(recipes: &mut Recipes) {
    let of_steps = recipes.steps.values_mut().filter_map(|step| match &mut step.action {
        Action::Call { arguments, .. } => Some(arguments),
        _ => None,
    });
    let of_tools = recipes.tools.values_mut().map(|recipe| &mut recipe.arguments);
    of_steps.chain(of_tools).flat_map(Map::values_mut).for_each(secrets::hide_in);
    // These are whole calls, and would be of no use with a part hidden.
    let has_secret = |arguments: &Map<String, Value>| secrets::is_in(&json!(arguments).to_string());
    for recipe in recipes.tools.values_mut() {
        recipe.faulty_calls.retain(|call| !has_secret(&call.arguments));
        recipe.markers.take_if(|markers| {
            has_secret(&markers.arguments)
                || markers
                    .readers
                    .iter()
                    .flat_map(|reader| reader.source.texts())
                    .any(secrets::is_in)
        });
    }
}

fn no_server(error: SessionError) -> LearnError {
    LearnError::Stop(Stop::NoServer(error.into()))
}

struct RealServer {
    driver: Driver,
    /// Why the last fresh start failed, for the next call to report.
    start_failure: Option<SessionError>,
}

impl ToolServer for RealServer {
    fn call(
        &mut self,
        state: &mut State,
        tool: &Tool,
        arguments: &Map<String, Value>,
        needs: &[String],
    ) -> Result<Exchange, Box<StepError>> {
        if let Some(failed) = self.start_failure.take() {
            return Ok(Reply::of_missing(failed).into());
        }
        self.driver.transcript = Transcript::default();
        let call = |driver: &mut Driver| {
            driver.call(tool, Arguments::Written(arguments, needs), &Label::None)
        };
        let mut exchange = self.driver.with_state(state, call)?;
        if let Some(Ok(response)) = &mut exchange.response {
            secrets::hide_in(response);
        }
        Ok(exchange)
    }

    fn start_afresh(&mut self) {
        self.start_failure = self.start_failure.take().or_else(|| self.driver.start_afresh().err());
    }

    fn calls_sent(&self) -> usize {
        self.driver.calls_sent()
    }
}
