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
mod tool_server;
mod trial;

use mcp_verdict_core::json::sorted;
use mcp_verdict_core::recipes::{Recipes, State};
use serde_json::Value;

pub(crate) use self::files::ScratchInfo;
use self::form::Form;
pub(crate) use self::harvest::Left;
use self::knowledge::Knowledge;
use self::learner::Learner;
use self::pupil::Pupil;
pub(crate) use self::tool_server::ToolServer;
pub(crate) use self::trial::Answer;
use self::trial::Bench;
pub use self::trial::Stop;
use crate::suite::{Suite, Tool};

/// With those of steps, on average over the tools.
const CALLS_PER_TOOL: usize = 60;
/// Has the length and the letters of a `${unique}`.
const WORD: &str = "zqaaaaaaaa";

/// What the search tells while it runs.
#[allow(missing_docs)]
pub enum Event<'e> {
    Progress { learned: usize, tools: usize, calls: usize, last: &'e str },
}

/// What the search starts from.
pub(crate) struct Input<'i> {
    /// The tools, planned without the recipes of an earlier `learn`.
    pub(crate) suite: &'i Suite,
    pub(crate) may_call: &'i dyn Fn(&Tool) -> bool,
    /// The settings, with those recipes.
    pub(crate) state: &'i State,
    pub(crate) scratch: ScratchInfo,
}

/// What the search has found.
pub(crate) struct Learned {
    pub(crate) recipes: Recipes,
    /// How many tools it has searched for.
    pub(crate) tools: usize,
    pub(crate) calls: usize,
    pub(crate) left: Vec<Left>,
}

pub(crate) fn learn(
    server: &mut dyn ToolServer,
    input: &Input<'_>,
    show: &mut dyn FnMut(Event<'_>),
) -> Result<Learned, Stop> {
    let (suite, old) = (input.suite, &input.state.learned);
    let mut state = input.state.clone();
    state.learned =
        Recipes { connect: old.connect.clone(), steps: files::steps(), ..Recipes::default() };
    state.learned.steps.extend(old.steps.clone());
    state.share_arguments(|name| Some(&suite.tool(name)?.definition));

    let (callable, barred): (Vec<_>, Vec<_>) =
        suite.tools.iter().partition(|tool| (input.may_call)(tool));
    let forms = callable.into_iter().filter_map(|tool| Form::of(tool, &state));
    let pupils: Vec<_> = forms
        .map(|form| {
            let recipe = old.tools.get(form.tool.name()).cloned();
            Pupil::new(form, recipe)
        })
        .collect();
    let knowledge = Knowledge { ground: input.scratch, suppliers: Default::default() };
    let mut learner = Learner { bench: Bench { server, state }, knowledge, pupils, show };
    learner.run()?;

    let kept = barred
        .iter()
        .filter_map(|tool| Some((tool.name().to_owned(), old.tools.get(tool.name())?.clone())));
    let (recipes, left) = learner.harvest(kept);
    Ok(Learned {
        recipes,
        tools: learner.pupils.len(),
        calls: learner.bench.server.calls_sent(),
        left,
    })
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
