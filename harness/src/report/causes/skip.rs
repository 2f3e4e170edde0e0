//! Why a test was not run.

use super::Description;
use super::project::OUTDATED_PLAN;
use crate::driver::{Hanging, MOST_FOR_SERVER, MOST_FOR_TOOL};
use crate::outcome::Skip;
use crate::report::advice::{Advice, SILENCE, plain};
use crate::run::TOOLS_LIST;
use crate::suite::HeldBack;

const ALLOW: Advice = plain(
    "To test a tool that is held back, set `run = true` under its [tools.NAME] in a verdict.toml. If all \
     data is scratch, `run-destructive = true` allows every destructive one.",
);
const STALE: Advice = plain(
    "These cases were planned from a schema that the server no longer advertises, so they were not run. \
     `snapshot::tools_list` shows the change, and how to accept it.",
);

pub(super) fn describe(skip: &Skip) -> Description {
    match skip {
        Skip::HeldBack(HeldBack::SwitchedOff) => {
            Description::new("switched-off", "`run = false` in verdict.toml", ALLOW)
        }
        Skip::HeldBack(HeldBack::Destructive) => {
            Description::new("destructive", "the tool is marked destructive", ALLOW)
        }
        Skip::NoToolToCall => Description::new("no-tool-to-call", "every tool is held back", ALLOW),
        Skip::Stale => {
            let headline =
                format!("the tool has changed since tools.json was saved; see {TOOLS_LIST}");
            Description::new("stale", headline, STALE)
        }
        Skip::OutdatedPlan => Description::new(
            "outdated-plan",
            OUTDATED_PLAN,
            plain("Run `MCP_VERDICT=overwrite cargo test`, and commit verdict.plan."),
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
