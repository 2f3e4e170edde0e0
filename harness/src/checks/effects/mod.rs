//! The test `TOOL::effects`: small experiments on whether a tool does what its names and hints say.
//!
//! Only a name says what the tool should do, so one that comes out wrong is a warning.

mod arguments;
mod hints;
mod records;

use std::sync::Arc;

use mcp_verdict_core::recipes::Call;

use super::{Check, Listing};
use crate::driver::{Answered, Driver, STEP, Target};
use crate::learn::smallest_call;
use crate::snapshot::answer::{Answer, gist};
use crate::suite::Tool;
use crate::verdict::{Finding, Level, NOTHING_TO_TEST, Proof, Repeat, Status, Verdict, warning};
use crate::words::{SHOWN_TEXT, server_text};

/// One experiment, ready to be made.
type Experiment = Box<dyn Fn(&mut Driver, &Tool) -> Verdict + Send + Sync>;

/// Takes the tool's smallest call. `None` if the tool has nothing for it to try.
type Planner = fn(&Target, &Tool, &Call) -> Option<Experiment>;

const AFTER_LEARN: &[Planner] = &[
    records::unknown_id,
    records::dropped_field,
    records::never_shown,
    arguments::ignored_query,
    arguments::ignored_flag_value,
    arguments::ignored_format,
    hints::read_only_stores,
    hints::read_only_counts,
    hints::not_idempotent,
];

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let of_tool = |tool: &Arc<Tool>| {
        let smallest =
            listing.target.state.has_learned(tool.name()).then(|| smallest_call(tool)).flatten();
        let learned =
            AFTER_LEARN.iter().filter_map(|plan| plan(listing.target, tool, smallest.as_ref()?));
        let experiments: Vec<_> = learned.chain(arguments::defaults(tool)).collect();
        (!experiments.is_empty()).then(|| {
            Check::of_tool(tool, "effects", move |driver, tool| check(driver, tool, &experiments))
        })
    };
    // The stand-in backend stores nothing, and answers the same to any value.
    listing
        .tools()
        .filter(|tool| !listing.target.state.reaches_backend(tool.name()))
        .filter_map(of_tool)
        .collect()
}

fn check(driver: &mut Driver, tool: &Tool, experiments: &[Experiment]) -> Verdict {
    let mut best: Verdict = Err(NOTHING_TO_TEST.into());
    for experiment in experiments {
        match experiment(driver, tool) {
            Err(finding) if finding.has_failed() && !finding.is(&[STEP]) => return Err(finding),
            Err(finding) if finding.level == Level::Suspect => {
                let finding = finding.about(tool.name()).repeated(Repeat::Once);
                driver.warnings.push(finding.clone());
                best = Err(finding);
            }
            Ok(proof) if Status::of(&best) != Status::Passed => best = Ok(proof),
            Err(finding)
                if finding.transient().is_some() && Status::of(&best) == Status::Ignored =>
            {
                best = Err(finding)
            }
            _ => {}
        }
    }
    best
}

/// The verdict of an experiment that could be made.
fn sound_unless(
    is_suspect: bool,
    name: &'static str,
    headline: String,
    advice: &'static str,
) -> Verdict {
    if is_suspect {
        Err(warning(name, server_text(&headline, SHOWN_TEXT), advice))
    } else {
        Proof::of_matches(1)
    }
}

/// An experiment whose calls do not succeed shows nothing.
fn succeeded(made: Result<Answered, Finding>) -> Result<Answered, Finding> {
    let is_real = |answered: &Answered| {
        answered.has_succeeded()
            && answered.scope.replaced.is_none()
            && answered.requests.is_empty()
    };
    Ok(Some(made?).filter(is_real).ok_or(NOTHING_TO_TEST)?)
}

fn gist_of(answered: &Answered) -> u64 {
    gist(&Answer::of_response(&answered.response), true)
}

/// An argument, or a path into one.
fn named(pointer: &str) -> String {
    format!("`{}`", pointer.trim_start_matches('/'))
}
