//! The test `survives_extremes`: values far past any that the schema's author had in mind.

use mcp_verdict_core::recipes::State;
use mcp_verdict_fuzzer::{Case, Kind, Settings, Tools, fuzz_with};

use super::caller::{Caller, Request};
use super::case::{Ending, evidence};
use crate::cause::Cause;
use crate::judge::is_crash;
use crate::reply::Reply;
use crate::suite::Tool;

pub(super) fn run(caller: &mut Caller<'_>, tool: &Tool) -> Ending {
    for case in cases(tool, caller.state) {
        let request = Request::Planned(case.arguments.as_deref(), None);
        let mut exchange = caller.call(tool, request);
        if is_crash(&exchange.reply) && !has_timed_out(&exchange.reply) {
            exchange = caller.call(tool, request);
        }
        let cause = match &exchange.reply {
            reply if has_timed_out(reply) => Cause::SlowOnExtreme,
            Reply::Missing(failed) if failed.is_start_failure() => {
                return (Cause::NoReply(failed.clone()), None);
            }
            Reply::Unsent(error) => Cause::Step(error.clone()),
            Reply::Transient(transient) => Cause::Transient(transient.clone()),
            reply if !is_crash(reply) => continue,
            Reply::Missing(failed) => Cause::NoReply(failed.clone()),
            Reply::Panicked(_, panic) => Cause::Panicked(panic.clone()),
            _ => Cause::Crashed,
        };
        exchange.sent = exchange.sent.or(case.arguments);
        let (found, smallest) =
            (evidence(exchange, caller.lease.stderr()).map(Box::new), &tool.plan.cases[0]);
        if is_crash(&caller.call(tool, Request::Planned(smallest.arguments.as_deref(), None)).reply)
        {
            return (Cause::ValidCallFails { test: smallest.name.clone() }, found);
        }
        return (cause, found);
    }
    (Cause::Proven, None)
}

fn has_timed_out(reply: &Reply) -> bool {
    matches!(reply, Reply::Missing(failed) if failed.error.is_timeout() && !failed.is_start_failure())
}

/// They are planned only now, since they are large and no part of the plan.
fn cases(tool: &Tool, state: &State) -> Vec<Case> {
    let mut settings = Settings::default();
    let (wanted, name) = (Kind::UndeclaredLimit, tool.name());
    for kind in Kind::ALL {
        let set = if *kind == wanted { Settings::include } else { Settings::skip };
        set(&mut settings, kind.as_str()).expect("a kind is known by its name");
    }
    // As learned ones, the settings about other tools are no mistake in a list of one.
    let known = &mut settings.run.state.learned;
    known.steps.extend(state.learned.steps.clone().into_iter().chain(state.own.steps.clone()));
    let recipe = known.tools.entry(name.to_owned()).or_default();
    for (argument, value) in state.values(name).flatten() {
        recipe.arguments.entry(argument).or_insert_with(|| value.clone());
    }
    recipe.unadvertised = [&state.own, &state.learned]
        .into_iter()
        .find_map(|file| file.tools.get(name)?.unadvertised.clone());
    let plan = Tools::from_value(vec![tool.definition.clone()].into())
        .and_then(|tools| fuzz_with(&tools, &settings));
    plan.expect("the tool has been planned before").plans.remove(0).cases
}
