//! Whether `tools/list` keeps its order. One that comes from a hash map changes only with a restart.

use super::probe::Probe;
use crate::driver::Driver;
use crate::outcome::Warning;

pub(super) fn check(driver: &mut Driver) -> Option<Warning> {
    let (target, warning) = (driver.target(), Warning::UnstableToolOrder);
    if target.suite.tools.len() < 2 || target.settings.allowed.contains(&warning.name()) {
        return None;
    }
    let mut before = names(driver)?;
    driver.restart().ok()?;
    let mut after = names(driver)?;
    if before == after {
        return None;
    }
    before.sort();
    after.sort();
    (before == after).then_some(warning)
}

fn names(driver: &mut Driver) -> Option<Vec<String>> {
    let tools = Probe { driver, last: None }.list("tools").ok()?;
    Some(tools.iter().map(|tool| tool["name"].to_string()).collect())
}
