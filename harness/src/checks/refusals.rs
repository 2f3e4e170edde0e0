//! Keeping a refusal that a tool does without, such as that of its log, from deciding a result.

use super::ValidCalls;
use crate::driver::{Driver, Label};
use crate::outcome::Outcome;
use crate::suite::Tool;

/// Runs a check of the tool. If the seal leaves it in doubt, the smallest valid call shows whether the tool
/// needs what it was refused. In a full run that call has come first anyway.
pub(crate) fn rule_out(
    driver: &mut Driver,
    valid_calls: &ValidCalls,
    tool: &Tool,
    check: &dyn Fn(&mut Driver) -> Outcome,
) -> Outcome {
    let outcome = check(driver);
    let (refused, smallest) = (outcome.cause.refusals(), tool.plan.cases[0].arguments.as_deref());
    let Some(smallest) = smallest.filter(|_| !refused.is_empty()) else { return outcome };
    if valid_calls.recall(tool, smallest).is_none() {
        let _ = valid_calls.send(driver, tool, smallest, &Label::Control);
    }
    let is_needless = driver.target().pool.refusals.needed_by(tool.name(), refused).is_empty();
    if is_needless { check(driver) } else { outcome }
}
