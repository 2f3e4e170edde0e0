//! Whether `tools/list` keeps its order. One that comes from a hash map changes only with a restart.

use super::Requests;
use crate::outcome::Warning;

pub(super) fn check(requests: &mut Requests<'_>) -> Option<Warning> {
    let (target, warning) = (requests.driver.target(), Warning::UnstableToolOrder);
    if target.suite.tools.len() < 2 || target.settings.allowed.contains(&warning.name()) {
        return None;
    }
    let mut before = names(requests)?;
    requests.driver.restart().ok()?;
    let mut after = names(requests)?;
    if before == after {
        return None;
    }
    before.sort();
    after.sort();
    (before == after).then_some(warning)
}

fn names(requests: &mut Requests<'_>) -> Option<Vec<String>> {
    let tools = requests.list("tools").ok()?;
    Some(tools.iter().map(|tool| tool["name"].to_string()).collect())
}
