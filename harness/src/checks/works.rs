//! The test `TOOL::works`, which `require-success` adds: valid calls, until one gets a real success.

use std::sync::Arc;

use mcp_verdict_fuzzer::Verdict as Expected;

use super::case::unless_replaced;
use super::{Check, Listing, valid_call};
use crate::driver::{Driver, Template, is_withheld};
use crate::exchange::{Label, faults};
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Proof, Repeat, Verdict};
use crate::words::Advice;

const NEVER_WORKED: Cause =
    Cause::failure("never-worked", "no valid call got a real success, which `require-success` demands", "").advising(
        Advice::until_learned(
            "Run `{learn}`, give the tool known-good `arguments` in verdict.toml, or set `run = false` for it.",
            "`learn` found no call that works. Give the tool known-good `arguments` in verdict.toml, or set \
             `run = false` for it.",
        ),
    );

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let tools = listing.tools().filter(|_| listing.target.settings.require_success);
    tools
        .map(|tool| Check { counts_as_proof: false, ..Check::of_tool(tool, "works", check) })
        .collect()
}

fn check(driver: &mut Driver, tool: &Tool) -> Verdict {
    let accepted = tool.plan.cases.iter().filter(|case| case.expected == Expected::Accept);
    let controls = tool.plan.controls.iter().map(|call| &**call);
    let (target, mut first, mut withheld) = (Arc::clone(&driver.target), None, None);
    for arguments in accepted.filter_map(|case| case.arguments.as_deref()).chain(controls) {
        // The first call is made in any case, for the failure to show.
        if target.valid_calls.has_succeeded(tool)
            || first.is_some() && target.valid_calls.recall(tool, arguments).is_some()
        {
            continue;
        }
        match valid_call::send(driver, tool, Template::Planned(Some(arguments)), &Label::None) {
            Err(finding) if is_withheld(&finding) => withheld = Some(finding),
            Ok(answered) if answered.answer.is_ok() => first = first.or(Some(answered)),
            Ok(answered) => return Err(faults::of_reply(&answered.reply).expect("no reply came")),
            Err(finding) => return Err(finding),
        }
    }
    let never_worked = Finding::from(NEVER_WORKED).repeated(Repeat::IfLeftovers);
    Proof::of_matches(target.valid_calls.has_succeeded(tool).into()).map_err(|_| match first {
        Some(first) => first.shows(unless_replaced(never_worked, &first)),
        None => withheld.unwrap_or(never_worked),
    })
}
