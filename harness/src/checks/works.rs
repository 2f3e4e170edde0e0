//! The test `TOOL::works`, which `require-success` adds: valid calls, until one gets a real success.

use mcp_verdict_fuzzer::Verdict;

use super::{ValidCalls, made_up_value};
use crate::driver::{Driver, Exchange, Label, StepProblem};
use crate::outcome::{BehaviourFault, Cause, Evidence, Outcome};
use crate::reply::Reply;
use crate::suite::Tool;

pub(crate) fn check(driver: &mut Driver, valid_calls: &ValidCalls, tool: &Tool) -> Outcome {
    let accepted = tool.plan.cases.iter().filter(|case| case.expected == Verdict::Accept);
    let controls = tool.plan.controls.iter().map(|call| &**call);
    let (mut first, mut withheld) = (None, None);
    for arguments in accepted.filter_map(|case| case.arguments.as_deref()).chain(controls) {
        if valid_calls.has_succeeded(tool) {
            break;
        }
        // The first call is made in any case, for the failure to show.
        if first.is_some() && valid_calls.recall(tool, arguments).is_some() {
            continue;
        }
        match valid_calls.send(driver, tool, arguments, &Label::None) {
            Err(error) if matches!(error.problem, StepProblem::Withheld(_)) => {
                withheld = Some(error)
            }
            Err(error) => return error.into(),
            Ok(Exchange { reply: Reply::Missing(failed), .. }) => {
                return Cause::NoReply(failed).into();
            }
            Ok(exchange) => first = first.or(Some(exchange)),
        }
    }
    match (first, withheld) {
        _ if valid_calls.has_succeeded(tool) => Cause::Proven.into(),
        (Some(first), _) => {
            let cause = made_up_value::excuse(BehaviourFault::NeverWorked.into(), &first);
            Outcome::new(cause, Evidence::of(&first))
        }
        (None, Some(withheld)) => withheld.into(),
        (None, None) => BehaviourFault::NeverWorked.into(),
    }
}
