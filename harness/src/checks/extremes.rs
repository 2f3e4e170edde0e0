//! The test `TOOL::survives_extremes`: values far past any that the schema's author had in mind.

use std::sync::Arc;

use mcp_verdict_fuzzer::{Kind, plan_kind};

use super::{Check, Listing};
use crate::driver::{Driver, Template, is_withheld};
use crate::exchange::faults::is_crash;
use crate::exchange::{Label, faults};
use crate::judge::causes::valid_call_fails;
use crate::suite::Tool;
use crate::verdict::{Proof, Verdict, doubt, failure};

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let is_due = |tool: &&Arc<Tool>| {
        listing.target.settings.sends_extremes && tool.is_read_only() && tool.takes_arguments()
    };
    let of_tool =
        |tool| Check { counts_as_proof: false, ..Check::of_tool(tool, "survives_extremes", check) };
    listing.tools().filter(is_due).map(of_tool).collect()
}

fn check(driver: &mut Driver, tool: &Tool) -> Verdict {
    // These cases are planned only now, since they are large and no part of the plan.
    let plan = plan_kind(&tool.definition, &driver.state, Kind::UndeclaredLimit);
    let mut survived = 0;
    for case in plan.map_err(|error| failure("settings", error.to_string(), ""))?.cases {
        let answered = match driver.attempt(
            tool,
            Template::Planned(case.arguments.as_deref()),
            &Label::None,
        ) {
            Err(finding) if is_withheld(&finding) => continue,
            answered => answered?,
        };
        let finding = if answered.has_invented_answer() && !answered.has_timed_out() {
            survived += 1;
            continue;
        } else if answered.has_timed_out() {
            let advice = "Give the property a bound in the schema, and enforce it.";
            doubt("slow-on-extreme", "a call with an extreme value got no reply in time", advice)
        } else if let Some(fault) = faults::of_reply(&answered.reply)
            .filter(|fault| is_crash(&answered.reply) || fault.transient().is_some())
        {
            fault
        } else {
            survived += 1;
            continue;
        };
        let control = driver.attempt(tool, Template::Planned(tool.smallest()), &Label::Control);
        let always_crashes = control.is_ok_and(|control| is_crash(&control.reply));
        return Err(answered.shows(if always_crashes {
            valid_call_fails(&tool.plan.cases[0])
        } else {
            finding
        }));
    }
    Proof::of_matches(survived)
}
