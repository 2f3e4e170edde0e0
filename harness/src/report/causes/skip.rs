//! Why a test was not run.

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::excerpt;

use super::Description;
use super::project::OUTDATED_PLAN;
use crate::driver::{Hanging, MOST_FOR_SERVER, MOST_FOR_TOOL};
use crate::outcome::Skip;
use crate::report::advice::{Advice, SILENCE, plain};
use crate::report::rerun::Rerun;
use crate::run::TOOLS_LIST;
use crate::safety::{Risk, Withheld};
use crate::secrets;
use crate::suite::HeldBack;

const ALLOW: Advice = plain(
    "To test a tool that is held back, set `run = true` under its [tools.NAME] in a verdict.toml. If all \
     data is scratch, `run-destructive = true` allows every destructive one.",
);
const ALLOW_REMOVING: Advice = plain(
    "Give the tool its true `destructiveHint`. To test it as it is, set `run = true` under its [tools.NAME] in \
     a verdict.toml, or `run-destructive = true` if all data is scratch.",
);
const STALE: Advice = plain(
    "These cases were planned from a schema that the server no longer advertises, so they were not run. \
     `snapshot::tools_list` shows the change, and how to accept it.",
);

pub(super) fn describe(skip: &Skip, rerun: &Rerun) -> Description {
    match skip {
        Skip::HeldBack(HeldBack::SwitchedOff) => {
            Description::new("switched-off", "`run = false` in verdict.toml", ALLOW)
        }
        Skip::HeldBack(HeldBack::Destructive) => {
            Description::new("destructive", "the tool is marked destructive", ALLOW)
        }
        Skip::HeldBack(HeldBack::Removes) => Description::new(
            "destructive",
            "the tool's name or description says that it removes things",
            ALLOW_REMOVING,
        ),
        Skip::Withheld(withheld) => Description::new(
            "withheld",
            format!("not sent: {}", why_withheld(withheld)),
            advice_for(withheld),
        ),
        Skip::Replaced(withheld) => {
            let headline = format!(
                "the call does not work with a made-up value, and {}",
                why_withheld(withheld)
            );
            Description::new("replaced", headline, advice_for(withheld))
        }
        Skip::NoToolToCall => Description::new("no-tool-to-call", "every tool is held back", ALLOW),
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

pub(in crate::report) fn why_withheld(Withheld { pointer, value, risk }: &Withheld) -> String {
    let (place, value) =
        (excerpt(pointer.trim_start_matches('/'), 60), secrets::excerpt(&compact(value), 60));
    format!("`{place}` = {value} {}", risk_text(*risk))
}

pub(in crate::report) fn risk_text(risk: Risk) -> &'static str {
    match risk {
        Risk::Removes => "asks the tool to remove things",
        Risk::ReachesOut => "is a host or a path outside the scratch folder",
        Risk::MayNameData => "could name data that the run did not make",
    }
}

pub(in crate::report) fn advice_for(withheld: &Withheld) -> Advice {
    match withheld.risk {
        Risk::Removes => ALLOW_REMOVING,
        Risk::ReachesOut => {
            plain("To send such a value, put one into the tool's `arguments` in a verdict.toml.")
        }
        Risk::MayNameData => plain(
            "If the tool only reads, mark it `readOnlyHint: true`. If all data is scratch, set \
             `run-destructive = true` in a verdict.toml.",
        ),
    }
}
