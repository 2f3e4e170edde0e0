//! The search for a working call to each tool. It knows the server only by its tool list and its replies.
//!
//! `docs/design/learn.md` explains the terms and the files. The main loop is in `learner.rs`.

mod attempt;
mod candidate;
mod confirm;
mod connect;
mod context;
mod diagnosis;
mod draft;
mod effect;
mod event;
mod faults;
mod file_steps;
mod history;
mod id_pattern;
mod learned_step;
mod learner;
mod optional;
mod outage;
mod prerequisites;
mod privacy;
mod recipes;
mod references;
mod restarts;
mod safety;
mod search;
mod sources;
mod step_values;
#[cfg(test)]
mod tests;
mod tool_info;
mod tool_progress;
mod tool_server;
mod unsolved;
mod weights;

use mcp_verdict_core::recipes::{Recipes, State};

pub(crate) use self::attempt::Response;
pub(crate) use self::candidate::Origin;
pub use self::event::Event;
pub(crate) use self::event::{Reason, Try};
use self::learner::Learner;
pub(crate) use self::tool_server::ToolServer;
pub(crate) use self::unsolved::Unsolved;
use crate::judge::grade;
pub(crate) use crate::judge::grade::Grade;
use crate::meaning::{json, names, role, slot, vocabulary};
use crate::session::SessionError;
use crate::suite::{Suite, Tool};

/// What the search starts from.
pub(crate) struct Input<'i> {
    /// The tools, planned without the recipes of the last `learn`.
    pub(crate) suite: &'i Suite,
    pub(crate) may_call: &'i dyn Fn(&Tool) -> bool,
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
}

/// What the search has found.
pub(crate) struct Learned {
    pub(crate) recipes: Recipes,
    /// How many tools were searched, with those that are unsolved.
    pub(crate) tools: usize,
    pub(crate) calls: usize,
    pub(crate) unsolved: Vec<Unsolved>,
    /// The tools that keep their old recipes, since an outage says nothing against those.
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
    server: &mut dyn ToolServer,
    input: &Input<'_>,
    show: &mut dyn FnMut(Event<'_>),
) -> Result<Learned, Stop> {
    let mut learner = Learner::new(server, input, show);
    let (kept, met_outage) = match learner.run() {
        Ok(()) => {
            let kept = outage::tools_that_keep_recipes(&learner.tools);
            let met_outage = !kept.is_empty() || outage::is_total(&learner.tools);
            (kept, met_outage)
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
    let (tools, calls) = (learner.tools.len(), learner.server.calls_sent());
    Ok(Learned { recipes: saved.learned, tools, calls, unsolved, kept, met_outage })
}
