//! What `learn` finds out: a working call to each tool, the reads that show what it stores, and its replies.
//! The checks use the same code to repeat those.
//!
//! # Terms
//!
//! - A *slot* is a place in a call whose value can be chosen, such as `/task_id` or `/tags/0`.
//! - A *candidate* is a value for a slot. It is *foreign* if it may name data which `learn` did not make.
//! - A *draft* is a call under construction: the planner's arguments, candidates and prerequisites.
//! - A *variant* is another valid shape of the call, with an optional argument or another member or branch.
//! - A *prerequisite* is a step that is taken for its effect, such as `finish_task` before `archive_task`.
//! - A *grade* says how a try went: it failed, did nothing, or worked.
//!
//! # The search
//!
//! 1. Tools take turns in seven rounds, so each can use what the others have found (`learner`).
//! 2. A tool's first try is its smallest call, with the best candidate in each slot (`sources`).
//! 3. A try that falls short is noted with the slots that its error points at (`diagnosis`). It ranks well if
//!    the error is new and about something else (`history`).
//! 4. The next try makes one change to an earlier one: another value, another variant or one more prerequisite.
//!    The change with the lowest sum of cost and rank wins (`search`, `prerequisites`).
//! 5. A success must differ from the answer to an id that was never made (`never_made`), and must come twice from
//!    a fresh start. The call is then tried without each optional argument and prerequisite (`confirm`).
//! 6. It becomes a step, whose arguments and result are candidates for other tools (`learned_step`, `step_values`).
//! 7. After the rounds, a call whose effect no reader shows gets other values (`effect`), optional arguments get
//!    values (`optional`), and the file is put together (`recipes`, `faults`, `unsolved`).
//! 8. With those recipes, `discovery` finds the markers, and `records` the listings, changes and removals. `script`
//!    chooses the calls to record, and `takes` records each several times.
//!
//! Scores only order the tries. `safety` keeps out the candidates that a tool may not get, and `privacy` those that
//! would put a word of a private reply into the learned file.
//!
//! # Changing it
//!
//! `mcp-verdict learn --verbose` shows each try and its reason. Scores and costs are in `weights`, and words and
//! guesses in `meaning::vocabulary`. A weight affects every server, so compare the learned files and the numbers of
//! calls of some real ones before and after, each time with no old learned file.
//!
//! A new source of values is a file under `sources`, an `Origin` with its wording in `report::learn`, and a line in
//! `sources::candidates`. A value that the server chose must pass `safety::may_take_from_server`.
//!
//! The tests in `tests` run the whole search on servers in memory. Those read no file, so files are tested end to end.

mod answer_search;
mod attempt;
mod candidate;
mod confirm;
mod connect;
mod context;
mod diagnosis;
mod discovery;
mod draft;
mod effect;
mod event;
mod faults;
mod file_steps;
mod history;
mod id_pattern;
mod learned_step;
mod learner;
mod markers;
mod never_made;
mod optional;
mod planned;
mod prerequisites;
mod privacy;
mod readers;
mod reading;
mod recipes;
mod recording;
pub(crate) mod records;
mod references;
mod replay;
mod restarts;
mod safety;
mod script;
mod search;
mod series;
mod side_requests;
mod sources;
mod start_files;
mod step_values;
mod takes;
mod telling_calls;
#[cfg(test)]
mod tests;
mod tool_info;
mod tool_progress;
mod unsolved;
mod wanted_shape;
mod weights;

use std::sync::Arc;

use mcp_verdict_core::recipes::{Recipes, State};

pub(crate) use self::answer_search::AnswerSearch;
pub(crate) use self::attempt::Attempt;
pub(crate) use self::candidate::Origin;
pub(crate) use self::discovery::find_markers;
pub(crate) use self::effect::has_effect;
pub use self::event::Event;
pub(crate) use self::event::{Reason, Try};
use self::learner::Learner;
pub(crate) use self::markers::{Place, path_name, places, text_places};
pub(crate) use self::never_made::{
    NEVER_MADE, answers_as_if_never_made, has_same_answer, with_unknown_id,
};
pub(crate) use self::planned::{
    RECORDED_REFUSALS, invalid_calls, smallest_call, steps_in, variants,
};
pub(crate) use self::readers::{Readers, is_direct, is_search, reads};
pub(crate) use self::reading::make;
pub(crate) use self::recording::{Recording, is_recorded, record_all};
pub(crate) use self::replay::{Replayed, replay, sample_of_answer};
pub(crate) use self::series::{FULL_LISTING, NOT_SHOWN, Timing, write_many};
pub(crate) use self::sources::values_in;
pub(crate) use self::telling_calls::{telling_calls, text_in_url, texts_in_urls};
use self::tool_progress::ToolProgress;
pub(crate) use self::unsolved::Unsolved;
use crate::driver::{Driver, Target};
use crate::meaning::{json, names, role, slot, vocabulary};
use crate::session::SessionError;
use crate::suite::Tool;
use crate::verdict::Grade;

/// What the search starts from.
pub(crate) struct Input<'i> {
    /// The tools are planned without the recipes of the last `learn`.
    pub(crate) target: &'i Arc<Target>,
    /// Whether a tool that no longer works may lose its old recipe.
    pub(crate) may_lose: &'i dyn Fn(&Tool) -> bool,
    /// Whether replies may hold real data, so that no value from one is to be saved.
    pub(crate) has_private_data: bool,
    /// The settings, with the recipes of the last `learn`.
    pub(crate) state: &'i State,
    pub(crate) scratch: ScratchInfo<'i>,
}

/// What the search knows about the scratch folder.
#[derive(Clone, Copy)]
pub(crate) struct ScratchInfo<'s> {
    /// Whether the server starts in the folder, so that a relative path leads into it.
    pub(crate) is_current: bool,
    /// The folder's name, if that is the same in every run.
    pub(crate) name: Option<&'static str>,
    /// The relative paths of the files that it is filled with, if it is temporary.
    pub(crate) copied: &'s [String],
    /// Whether data can outlive it, so that a fresh start does not rid the server of what the search has left.
    pub(crate) may_keep_data: bool,
}

/// What the search has found.
pub(crate) struct Learned {
    pub(crate) recipes: Recipes,
    /// How many tools were searched, with those that are unsolved.
    pub(crate) tools: usize,
    pub(crate) calls: usize,
    pub(crate) unsolved: Vec<Unsolved>,
    /// The tools that no longer work, and keep their old recipes.
    pub(crate) kept: Vec<String>,
    pub(crate) met_outage: bool,
}

/// Why learning ended early. Nothing is written then.
#[derive(Debug)]
pub enum Stop {
    /// The user pressed Ctrl-C before any tool was learned.
    Interrupted,
    /// The server does not start.
    NoServer(Box<SessionError>),
}

pub(crate) fn learn(
    driver: &mut Driver,
    input: &Input<'_>,
    show: &mut dyn FnMut(Event<'_>),
) -> Result<Learned, Stop> {
    let mut learner = Learner::new(driver, input, show);
    let (kept, met_outage) = match learner.run() {
        Ok(()) => {
            let tools = learner.tools.iter();
            let lost =
                tools.clone().filter(|tool| tool.old_recipe.is_some() && tool.working.is_none());
            let kept: Vec<_> = lost
                .filter(|tool| tool.is_out_of_reach() || !(input.may_lose)(tool.info.tool))
                .collect();
            let works_at_all = tools.clone().any(|tool| tool.grade() > Grade::Failed);
            let in_doubt = if works_at_all { kept.clone() } else { tools.collect() };
            let met_outage = in_doubt.into_iter().any(ToolProgress::is_out_of_reach);
            (kept.iter().map(|tool| tool.info.name().to_owned()).collect(), met_outage)
        }
        Err(Stop::Interrupted) if learner.tools.iter().any(|tool| tool.working.is_some()) => {
            (learner.unfinished(), false)
        }
        Err(stop) => return Err(stop),
    };
    let saved = recipes::state_to_save(&learner, input, &kept);
    let mut unsolved: Vec<_> = learner
        .tools
        .iter()
        .filter_map(|tool| Unsolved::of(tool, &learner.state, &saved))
        .collect();
    unsolved.sort_by(|one, other| one.tool.cmp(&other.tool));
    let (tools, calls) = (learner.tools.len(), learner.driver.calls_sent);
    Ok(Learned { recipes: saved.learned, tools, calls, unsolved, kept, met_outage })
}
