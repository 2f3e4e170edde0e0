//! The test `TOOL::found_by_learn::N`: a valid call with which `learn` has met a crash or an unusable result.

use super::{Check, Listing};
use crate::driver::Template;
use crate::exchange::Label;
use crate::verdict::{NOTHING_TO_TEST, Proof};

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    for tool in listing.tools() {
        for (call, number) in
            listing.target.state.faulty_calls(tool.name()).into_iter().cloned().zip(1..)
        {
            checks.push(Check::of_tool(
                tool,
                &format!("found_by_learn::{number}"),
                move |driver, tool| {
                    let answered = driver.attempt(tool, Template::Written(&call), &Label::None)?;
                    match answered.fault(tool) {
                        Some(fault) => Err(answered.shows(fault)),
                        None => Proof::of_answer(&answered.reply)
                            .ok_or_else(|| answered.shows(NOTHING_TO_TEST)),
                    }
                },
            ));
        }
    }
    checks
}
