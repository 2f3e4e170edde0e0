//! Whether what `learn` has saved still works. An outage says nothing about that.

use mcp_verdict_core::recipes::State;

use crate::driver::{Exchange, StepProblem};
use crate::judge::grade::{self, Grade};
use crate::outcome::Cause;
use crate::reply::Reply;
use crate::suite::Tool;

/// For the tool's smallest call: whether it has worked for `learn`, and now gets an orderly error.
pub(super) fn is_stale(state: &State, tool: &Tool, exchange: &Exchange) -> bool {
    state.has_learned(tool.name())
        && match exchange.reply.answer() {
            Reply::Unexplained(_) | Reply::UnflaggedError(_) => true,
            Reply::Success => grade::of_exchange(tool, exchange, "{}") == Grade::Failed,
            _ => false,
        }
}

/// The same for a call that was not made, since a learned step or value went wrong.
pub(super) fn has_stale_step(state: &State, tool: &Tool, cause: &Cause) -> bool {
    let Cause::Step(error) = cause else { return false };
    let is_learned = match &error.step {
        Some(step) => !state.own.steps.contains_key(step),
        None => {
            state.learned.tools.contains_key(tool.name())
                && !state.own.tools.contains_key(tool.name())
        }
    };
    is_learned
        && state.learned.tools.get(tool.name()).is_none_or(|recipe| !recipe.is_partial)
        && (error.message().is_some()
            || matches!(error.problem, StepProblem::NotListed(_) | StepProblem::Unfit { .. }))
}
