//! How far the search has got with one tool.

use std::collections::HashMap;

use mcp_verdict_core::recipes::Recipe;

use super::draft::Draft;
use super::event::Reason;
use super::faults::Faults;
use super::history::{History, Proposal};
use super::json::Arguments;
use super::names::Verb;
use super::tool_info::ToolInfo;
use super::{AnswerSearch, Attempt, role};
use crate::reply::Message;
use crate::session::CallError;
use crate::verdict::Grade;

const MOST_TRIES: usize = 45;
/// This lower limit holds once a call succeeds, and the search is only for one that does more.
const MOST_TRIES_AFTER_SUCCESS: usize = 14;
/// One timeout or outage can be chance.
const FEWEST_INCONCLUSIVE_TO_GIVE_UP: usize = 2;
/// Each costs a wait and a restart.
const MOST_TIMEOUTS: usize = 2;

pub(super) struct ToolProgress<'t> {
    pub(super) info: ToolInfo<'t>,
    pub(super) history: History,
    pub(super) working: Option<WorkingCall>,
    /// A call that worked once and must be confirmed again, such as an old recipe or one whose steps changed.
    pub(super) to_recheck: Option<Proposal>,
    /// The recipe from the last `learn`.
    pub(super) old_recipe: Option<Recipe>,
    /// Whether that has been tried and has failed. The search then goes on as if there had been none.
    pub(super) has_lost_old_recipe: bool,
    /// For each draft that has succeeded, by its key: whether it does so with an id that was never made too.
    pub(super) is_idle: HashMap<String, bool>,
    pub(super) faults: Faults,
    pub(super) answers: AnswerSearch,
    /// Whether its optional arguments have had their turn too.
    pub(super) is_finished: bool,
}

/// The best confirmed call to a tool.
pub(super) struct WorkingCall {
    pub(super) draft: Draft,
    pub(super) grade: Grade,
    pub(super) is_idle: bool,
    /// The arguments that the schema calls optional, but that the call fails without.
    pub(super) really_required: Vec<String>,
    /// Known-good values for the optional arguments that the draft does not have.
    pub(super) optional_values: Arguments,
    /// The values that errors have listed for those arguments.
    pub(super) optional_choices: Vec<(String, Vec<String>)>,
}

impl<'t> ToolProgress<'t> {
    pub(super) fn new(info: ToolInfo<'t>, old: Option<&Recipe>) -> Self {
        // Values that did not work are searched for anew.
        let old_recipe = old.filter(|old| !old.is_partial).cloned();
        let to_recheck = old_recipe
            .as_ref()
            .map(|old| Proposal::new(Draft::of_recipe(&info, old), Reason::OldRecipe));
        Self {
            info,
            history: History::default(),
            working: None,
            to_recheck,
            old_recipe,
            has_lost_old_recipe: false,
            is_idle: HashMap::new(),
            faults: Faults::after(old),
            answers: AnswerSearch::after(old),
            is_finished: false,
        }
    }

    /// Tools are learned in the order of this key. Plain lists come first, while the server has only its own
    /// data. Then tools go by their verb, and by how many values they need from others.
    pub(super) fn order(&self) -> (bool, Verb, usize) {
        let (slots, purpose) = (self.info.slots(&self.info.minimal), &self.info.purpose);
        let is_plain_list = slots.is_empty() && purpose.verb == Verb::Read;
        let needed = slots.iter().filter(|slot| role::needs_other_tool(slot, purpose)).count();
        (!is_plain_list, purpose.verb, needed)
    }

    pub(super) fn grade(&self) -> Grade {
        self.working.as_ref().map_or(Grade::Failed, |working| working.grade)
    }

    /// Whether about half the tries or more met a timeout or an outage.
    pub(super) fn is_unreachable(&self) -> bool {
        let tries = &self.history.tries;
        let inconclusive = tries.iter().filter(|tried| tried.attempt.is_inconclusive()).count();
        inconclusive >= FEWEST_INCONCLUSIVE_TO_GIVE_UP.max(tries.len() / 2)
    }

    /// The same, or whether it lacks the credentials.
    pub(super) fn is_out_of_reach(&self) -> bool {
        let lacks_credentials = |attempt: &Attempt| {
            attempt.message().is_some_and(Message::is_about_credentials)
                || attempt
                    .missing_reply()
                    .is_some_and(|failed| matches!(failed.error, CallError::Unauthorized(_)))
        };
        self.is_unreachable()
            || self.history.tries.iter().any(|tried| lacks_credentials(&tried.attempt))
    }

    pub(super) fn timeouts(&self) -> usize {
        self.history.tries.iter().filter(|tried| tried.attempt.has_timed_out()).count()
    }

    pub(super) fn wants_more_tries(&self) -> bool {
        let limit = match self.grade() {
            // The call was taken, so other values will hardly help.
            Grade::Failed
                if self
                    .history
                    .tries
                    .iter()
                    .filter(|tried| tried.attempt.has_reached_backend())
                    .count()
                    > 1 =>
            {
                return false;
            }
            Grade::Failed => MOST_TRIES,
            Grade::DidNothing => MOST_TRIES_AFTER_SUCCESS,
            Grade::Worked => return false,
        };
        self.history.tries.len() < limit
            && !self.is_unreachable()
            && self.timeouts() < MOST_TIMEOUTS
    }
}
