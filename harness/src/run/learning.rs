//! `learn` on a real server: the search, and the file that it leaves.

use std::path::PathBuf;
use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_core::recipes::{Action, Call, Markers, Recipes};
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_fuzzer::{Settings, Tools, plan_files};
use serde_json::{Map, Value, json};

use super::{LoadError, Project, ToolsToCall, Update};
use crate::driver::{Driver, Target};
use crate::interrupt::is_interrupted;
use crate::learn::{
    Event, Input, Learned, Readers, ScratchInfo, Stop, find_markers, has_effect, learn,
    texts_in_urls,
};
use crate::seal::{Access, Refusal};
use crate::secrets;
use crate::session::{CallError, SessionError};
use crate::snapshot::baseline::Baseline;
use crate::snapshot::{check_writable, write_atomically};
use crate::suite::{HeldBack, Suite};

/// What came of `learn`.
pub struct LearnSummary {
    pub(crate) learned: Learned,
    pub(crate) path: PathBuf,
    pub(crate) has_changed: bool,
    pub(crate) update: Update,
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
    pub fn met_outage(&self) -> bool {
        self.learned.met_outage
    }

    /// Whether it met an outage, or something has got worse.
    pub fn has_failed(&self) -> bool {
        self.met_outage() || self.update.has_losses()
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
    Files(LoadError),
}

impl<E: Into<LoadError>> From<E> for LearnError {
    fn from(error: E) -> Self {
        Self::Files(error.into())
    }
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
        check_writable(&path)?;
        self.check_replaceable()?;
        let is_saved = saved.is_some();
        let old_text = self.settings.run.state.learned.to_toml();
        let tools = match (self.start(), saved) {
            (Err(failed), saved) if failed.is_start_failure() || saved.is_none() => {
                return Err(no_server(failed));
            }
            (live, saved) => saved.or(live.ok()).expect("one of the two is there"),
        };
        let target = self.target_for_learning(&tools, is_saved)?;
        target.check_start().map_err(no_server)?;
        hide_secrets(&mut self.settings.run.state.learned);
        announce(ToolsToCall::among(
            &target,
            target.suite.tools.iter().map(|tool| (&**tool, false)),
        ));

        let old = self.old_replies().0.baseline;
        let mut learned = self.search(&target, &old, show)?;
        hide_secrets(&mut learned.recipes);
        let goes_on = |learned: &Learned| !learned.met_outage && !is_interrupted();
        if goes_on(&learned) {
            show(Event::ReadingBack);
            self.add_markers(&tools, is_saved, &old, &mut learned, show)?;
        }
        learned.recipes.has_replies =
            goes_on(&learned) || files::replies_path(&self.tools_path).exists();
        let text = learned.recipes.to_toml();
        let has_changed = !path.exists()
            || text != old_text
            || files::conflict_in_learned_file(&self.tools_path).is_some();
        if has_changed {
            write_atomically(&path, text)?;
        }
        self.settings = files::read_settings(&self.tools_path)?;
        let mut update = Update::default();
        if goes_on(&learned) {
            update = self.record_replies(&tools, is_saved, show)?;
            let lost = learned
                .kept
                .iter()
                .map(|tool| (tool_prefix(tool), "no call works any more".to_owned()));
            update.losses.splice(0..0, lost);
        }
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
            update,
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
        let mut plain = Settings::for_valid_calls(&[]);
        plain.run = self.settings.run.clone();
        // The old steps stay, since `verdict.toml` may use them.
        let steps = std::mem::take(&mut plain.run.state.learned.steps);
        plain.run.state.learned = Recipes { steps, ..Recipes::default() };
        let plan = plan_files(tools, &plain, &self.tools_path)?;
        Ok(Target::new(
            &self.pool,
            Suite::new(tools, plan),
            is_saved.then(|| tools.clone()),
            plain.run,
        ))
    }

    /// Finds out what the tools store. A tool keeps its old markers if it has had no turn, or if it may not lose them.
    fn add_markers(
        &mut self,
        tools: &Tools,
        is_saved: bool,
        baseline: &Baseline,
        learned: &mut Learned,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<(), LearnError> {
        let old = self.settings.run.state.clone();
        self.settings.run.state.learned = learned.recipes.clone();
        let target = self.target_for_valid_calls(tools, is_saved)?;
        let mut driver = Driver::new(&target);
        let (mut markers, readers) = (find_markers(&mut driver, show), Readers::of(&target));
        let is_unchanged = |call: &Call| {
            let has_steps = old
                .steps_behind(old.needs_of(call), call.texts(), &[])
                .iter()
                .all(|step| target.state.step(step).is_some());
            has_steps
                && (call.uri().is_some()
                    || target
                        .suite
                        .tool(&call.tool)
                        .is_some_and(|tool| !self.may_lose(baseline, tool)))
        };
        for (name, recipe) in &mut learned.recipes.tools {
            let tool =
                target.suite.tool(name).filter(|tool| !is_interrupted() && target.may_call(tool));
            let earlier = old.learned.tools.get(name).and_then(|old| old.markers.clone());
            let is_kept = |old: &Markers| tool.is_none() || old.calls().all(is_unchanged);
            recipe.markers = markers.remove(name).or(earlier.filter(is_kept));
            recipe.in_url = match tool {
                Some(tool) if !recipe.backend.is_empty() => texts_in_urls(&mut driver, tool),
                _ => old
                    .learned
                    .tools
                    .get(name)
                    .filter(|_| tool.is_none())
                    .map(|old| old.in_url.clone())
                    .unwrap_or_default(),
            };
            driver.transcript.clear();
            // An id that was never made can get the answer of a real one, and yet only the real one has an effect.
            if recipe.is_idle
                && tool.is_some_and(|tool| {
                    recipe.markers.is_some() || has_effect(&mut driver, tool, &readers)
                })
            {
                recipe.is_idle = false;
                learned.unsolved.retain(|unsolved| unsolved.tool != *name);
            }
        }
        hide_secrets(&mut learned.recipes);
        Ok(())
    }

    fn search(
        &mut self,
        target: &Arc<Target>,
        baseline: &Baseline,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<Learned, LearnError> {
        let world = &self.pool.world;
        let scratch = ScratchInfo {
            copied: &world.folders.copied_files(),
            is_current: self.pool.starts_in_scratch(),
            name: world.folders.lasting_name(),
            may_keep_data: world.may_keep_data(),
        };
        let input = Input {
            target,
            may_lose: &|tool| self.may_lose(baseline, tool),
            has_private_data: world.has_private_data(),
            state: &self.settings.run.state,
            scratch,
        };
        let mut driver = Driver::new(target);
        let learned = learn(&mut driver, &input, show);
        // What follows is not to meet what the search has done.
        driver.disconnect();
        // A step that the search has tried may not be one that it keeps, so only the server's quirks count.
        self.warnings.extend(
            driver
                .warnings
                .drain(..)
                .filter(|warning| !["unmatched-step", "resent-call"].contains(&warning.cause)),
        );
        learned.map_err(LearnError::Stop)
    }
}

/// The search sees no secret in a reply, but a tool list or an older file may have one.
fn hide_secrets(recipes: &mut Recipes) {
    let of_steps = recipes.steps.values_mut().filter_map(|step| match &mut step.action {
        Action::Call { call, .. } => Some(&mut call.arguments),
        _ => None,
    });
    let of_tools = recipes.tools.values_mut().map(|recipe| &mut recipe.arguments);
    of_steps.chain(of_tools).flat_map(Map::values_mut).for_each(secrets::hide_in);
    // These are whole calls, and would be of no use with a part hidden.
    let has_secret = |arguments: &Map<String, Value>| secrets::is_in(&json!(arguments).to_string());
    for recipe in recipes.tools.values_mut() {
        recipe.faulty_calls.retain(|call| !has_secret(&call.arguments));
        recipe.markers.take_if(|markers| markers.calls().any(|call| has_secret(&call.arguments)));
    }
}

fn no_server(error: SessionError) -> LearnError {
    LearnError::Stop(Stop::NoServer(error.into()))
}
