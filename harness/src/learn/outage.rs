//! Telling a recipe that has stopped working from one that met an outage, or wrong credentials.

use super::attempt::Response;
use super::grade::Grade;
use super::history::Tried;
use super::tool_progress::ToolProgress;
use crate::reply::Message;
use crate::session::CallError;

/// The tools that had a recipe and have no working call now, where that seems to be no fault of theirs.
pub(super) fn tools_that_keep_recipes(tools: &[ToolProgress<'_>]) -> Vec<String> {
    let had_recipe = || tools.iter().filter(|tool| tool.old_recipe.is_some());
    // With one recipe, there is nothing to compare it with.
    let have_all_stopped =
        had_recipe().count() > 1 && had_recipe().all(|tool| tool.working.is_none());
    // An outage that no wording knows still gives several tools one error, whatever they are sent.
    let shares_its_error = |tool: &ToolProgress<'_>| {
        only_error(tool).is_some_and(|error| {
            tools.iter().filter(|other| only_error(other) == Some(error)).count() > 1
        })
    };
    let is_cut_off = |tool: &ToolProgress<'_>| {
        have_all_stopped || is_out_of_reach(tool) || shares_its_error(tool)
    };
    let mut kept: Vec<_> =
        had_recipe().filter(|tool| tool.working.is_none() && is_cut_off(tool)).collect();
    // A tool that builds on one of those has had no chance.
    let has_lost_step = |tool: &ToolProgress<'_>| {
        let step = tool.failed_old_step.as_ref();
        step.is_some_and(|step| kept.iter().any(|kept| kept.info.step == *step))
    };
    let dependents: Vec<_> =
        had_recipe().filter(|tool| tool.working.is_none() && has_lost_step(tool)).collect();
    kept.extend(dependents);
    let mut names: Vec<_> = kept.into_iter().map(|tool| tool.info.name().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

/// Whether no tool works, and one at least is out of reach.
pub(super) fn is_total(tools: &[ToolProgress<'_>]) -> bool {
    tools.iter().all(|tool| tool.grade() == Grade::Failed) && tools.iter().any(is_out_of_reach)
}

fn is_out_of_reach(tool: &ToolProgress<'_>) -> bool {
    let lacks_credentials = |tried: &Tried| match &tried.attempt.response {
        Response::Tool(Err(failed)) => matches!(failed.error, CallError::Unauthorized(_)),
        _ => message(tried).is_some_and(Message::is_about_credentials),
    };
    tool.is_unreachable() || tool.history.tries.iter().any(lacks_credentials)
}

fn message(tried: &Tried) -> Option<&Message> {
    match &tried.attempt.response {
        Response::Tool(answer) => answer.as_ref().ok(),
        Response::StepFailed(error) => error.message(),
        Response::Transient(_) => None,
    }
}

/// The words of the error that every try got, unless that is a "not found".
fn only_error<'t>(tool: &'t ToolProgress<'_>) -> Option<&'t [String]> {
    let (first, others) = tool.history.tries.split_first()?;
    let error = &first.diagnosis.signature;
    let is_only =
        tool.working.is_none() && others.iter().all(|tried| tried.diagnosis.signature == *error);
    (is_only && !error.is_empty() && !message(first)?.is_about_data()).then_some(error)
}
