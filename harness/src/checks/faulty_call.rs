//! The test `TOOL::found_by_learn::N`: a valid call with which `learn` has met a crash or an unusable result.

use mcp_verdict_fuzzer::Kind;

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
            // `valid_minimal` then has the argument that `learn` added to avoid the fault.
            let required = tool.definition["inputSchema"]["required"].as_array();
            let is_smallest = call.arguments.len() == required.map_or(0, Vec::len);
            let check =
                Check::of_tool(tool, &format!("found_by_learn::{number}"), move |driver, tool| {
                    let answered = driver.attempt(tool, Template::Written(&call), &Label::None)?;
                    match answered.fault(tool) {
                        Some(fault) => Err(answered.shows(fault)),
                        None => Proof::of_answer(&answered.reply)
                            .ok_or_else(|| answered.shows(NOTHING_TO_TEST)),
                    }
                });
            checks.push(Check { like: is_smallest.then_some(Kind::ValidMinimal), ..check });
        }
    }
    checks
}
