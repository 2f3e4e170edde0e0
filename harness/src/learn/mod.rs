//! The search for a working call to each tool. It knows the server only by its tool list and its replies.

mod draft;
mod files;
mod form;
mod grade;
mod guesses;
mod harvest;
mod hints;
mod knowledge;
mod learner;
mod likeness;
mod names;
mod offer;
mod optional;
mod pupil;
mod search;
mod slot;
mod supply;
mod text_ids;
mod trial;

use std::path::{Path, PathBuf};

use mcp_verdict_core::files::learned_path;
use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::Recipes;
use mcp_verdict_fuzzer::plan_files;
use mcp_verdict_fuzzer::{Error, Settings, Tools};
use serde_json::Value;

use self::files::Ground;
use self::form::Form;
pub(crate) use self::harvest::Left;
use self::knowledge::Knowledge;
use self::learner::Learner;
use self::pupil::Pupil;
use self::trial::Bench;
pub(crate) use self::trial::{Answer, Stop};
use crate::run::{Runner, TestList};
use crate::session::Session;
use crate::snapshot::{WriteError, check_writable, write_atomically};
use crate::suite::Suite;

/// With those of steps, on average over the tools.
const CALLS_PER_TOOL: usize = 60;
/// Has the length and the letters of a `${unique}`.
const WORD: &str = "zqaaaaaaaa";

/// How far the search has come.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) learned: usize,
    pub(crate) tools: usize,
    pub(crate) calls: usize,
}

/// What came of it.
pub(crate) struct Lesson {
    pub(crate) path: PathBuf,
    pub(crate) has_changed: bool,
    pub(crate) tools: usize,
    pub(crate) calls: usize,
    pub(crate) left: Vec<Left>,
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

/// The tools, with the plan that they have without an earlier `learn`, and a runner for their calls.
pub struct Course {
    runner: Runner,
    settings: Settings,
    path: PathBuf,
}

impl Course {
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
        // Every kind of case, whatever the settings skip. The old steps stay, since `verdict.toml` may use them.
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
    pub(crate) fn tools_to_call(&self) -> (usize, usize) {
        let tools =
            || self.runner.list.suite.tools.iter().filter(|tool| self.runner.may_call(tool));
        (tools().count(), tools().filter(|tool| !tool.is_read_only()).count())
    }

    /// Searches, and then writes the file in one step.
    pub(crate) fn learn(&self, show: &mut dyn FnMut(Standing)) -> Result<Lesson, LearnError> {
        let (runner, old) = (&self.runner, &self.settings.run.state.learned);
        let (suite, session) = (&runner.list.suite, &runner.session);
        runner.check_start().map_err(|error| LearnError::Stop(Stop::NoServer(error.into())))?;
        let mut state = self.settings.run.state.clone();
        state.learned =
            Recipes { connect: old.connect.clone(), steps: files::steps(), ..Recipes::default() };
        state.learned.steps.extend(old.steps.clone());
        state.share_arguments(|name| Some(&suite.tool(name)?.definition));

        let (callable, barred): (Vec<_>, Vec<_>) =
            suite.tools.iter().partition(|tool| runner.may_call(tool));
        let forms = callable.into_iter().filter_map(|tool| Form::of(tool, &state));
        let pupils: Vec<_> = forms
            .map(|form| {
                let recipe = old.tools.get(form.tool.name()).cloned();
                Pupil::new(form, recipe)
            })
            .collect();
        let ground = Ground {
            exists: session.has_scratch,
            is_current: session.starts_in_scratch,
            name: session.scratch_name(),
        };
        let knowledge = Knowledge { ground, suppliers: Default::default() };
        let mut learner = Learner { bench: Bench::new(runner, state), knowledge, pupils, show };
        learner.run().map_err(LearnError::Stop)?;

        let kept = barred
            .iter()
            .filter_map(|tool| Some((tool.name().to_owned(), old.tools.get(tool.name())?.clone())));
        let (recipes, left) = learner.harvest(kept);
        let text = recipes.to_toml();
        let has_changed = !self.path.exists() || text != old.to_toml();
        if has_changed {
            write_atomically(&self.path, text).map_err(LearnError::NotWritten)?;
        }
        let held_back = barred
            .iter()
            .map(|tool| tool.name())
            .filter(|name| !self.settings.run.tools.contains_key(*name));
        Ok(Lesson {
            path: self.path.clone(),
            has_changed,
            tools: learner.pupils.len(),
            calls: learner.bench.calls,
            left,
            held_back: held_back.map(str::to_owned).collect(),
            has_scratch: session.has_scratch,
        })
    }

    /// The session, with no connection that has been used.
    pub(crate) fn into_session(self) -> Session {
        self.runner.into_session()
    }
}

/// What a value with references could come to, for its schema to be checked.
fn sample_of(value: &Value) -> Value {
    let Some(mut text) = value.as_str().map(|text| text.replace("${scratch}", "/scratch")) else {
        return value.clone();
    };
    while let Some(start) = text.find("${")
        && let Some(length) = text[start..].find('}')
    {
        let ending = text[start + 2..start + length]
            .strip_suffix("_file")
            .map(|ending| format!(".{ending}"));
        text.replace_range(
            start..=start + length,
            &(WORD.to_owned() + &ending.unwrap_or_default()),
        );
    }
    text.into()
}
