//! Why a test was not run.

use mcp_verdict_core::text::excerpt;

use super::Description;
use super::project::OUTDATED_PLAN;
use crate::driver::{Hanging, MOST_FOR_SERVER, MOST_FOR_TOOL};
use crate::outcome::Skip;
use crate::outside::Withheld;
use crate::report::advice::{Advice, SILENCE, plain};
use crate::report::rerun::Rerun;
use crate::report::seal::ALL_SCRATCH;
use crate::run::TOOLS_LIST;
use crate::secrets;
use crate::suite::HeldBack;

const SWITCH_ON: Advice =
    plain("To test the tool, remove `run = false` from its [tools.NAME] in verdict.toml.");
pub(in crate::report) const GIVE_VALUE: Advice =
    plain("To send such a value, put one into the tool's `arguments` in a verdict.toml.");
const STALE: Advice = plain(
    "These cases were planned from a schema that the server no longer advertises, so they were not run. \
     `snapshot::tools_list` shows the change, and how to accept it.",
);

pub(super) fn describe(skip: &Skip, rerun: &Rerun) -> Description {
    match skip {
        Skip::HeldBack(why @ HeldBack::SwitchedOff) => {
            Description::new("switched-off", "`run = false` in verdict.toml", advice_for(*why))
        }
        Skip::HeldBack(why @ HeldBack::MayWrite) => Description::new(
            "read-only",
            "access is read-only, and the tool is not marked so",
            advice_for(*why),
        ),
        Skip::Withheld(withheld) => {
            Description::new("withheld", why_withheld(withheld), GIVE_VALUE)
        }
        Skip::NoToolToCall => Description::new("no-tool-to-call", "every tool is held back", None),
        Skip::Stale => {
            let headline =
                format!("the tool has changed since tools.json was saved; see {TOOLS_LIST}");
            Description::new("stale", headline, STALE)
        }
        Skip::OutdatedPlan => Description::new(
            "outdated-plan",
            rerun.with_commands(OUTDATED_PLAN),
            plain("Run `{overwrite}`, and commit verdict.plan."),
        ),
        Skip::Dropped { test } => {
            Description::new("dropped", format!("HTTP clients drop the tool; see {test}"), None)
        }
        Skip::Hanging(Hanging::Tool) => Description::new(
            "tool-hangs",
            format!("{MOST_FOR_TOOL} calls to the tool timed out in a row"),
            SILENCE,
        ),
        Skip::Hanging(Hanging::Server) => {
            let headline = format!("{MOST_FOR_SERVER} calls to the server timed out in a row");
            Description::new("server-hangs", headline, SILENCE)
        }
        Skip::Interrupted => Description::new("interrupted", "the run was interrupted", None),
    }
}

pub(in crate::report) fn why_withheld(Withheld { pointer, value }: &Withheld) -> String {
    let (place, value) =
        (excerpt(pointer.trim_start_matches('/'), 60), secrets::excerpt(value, 60));
    format!(
        "`{place}` = \"{value}\" leads outside the scratch folder, and no made-up value does in its place"
    )
}

pub(in crate::report) fn advice_for(why: HeldBack) -> Advice {
    match why {
        HeldBack::SwitchedOff => SWITCH_ON,
        HeldBack::MayWrite => plain(ALL_SCRATCH),
    }
}
