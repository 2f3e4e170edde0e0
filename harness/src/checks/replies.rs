//! The tests `TOOL::replies` and `tests::NAME::replies`: the answers are those of `verdict.replies`.

use std::collections::HashSet;
use std::sync::Arc;

use mcp_verdict_core::text::printable;

use super::{Check, Listing, Subject};
use crate::driver::Driver;
use crate::learn::{is_recorded, replay};
use crate::snapshot::replies::{Owner, Recorded, Request};
use crate::verdict::{Cause, Proof, Repeat, Verdict};
use crate::words::first_lines;

const OTHER_REPLIES: Cause = Cause::failure(
    "other-replies",
    "",
    "If the change is meant, run `{overwrite}`, and commit the file. To leave out a part that varies, add a regex \
     to `mask` in verdict.toml.",
);
const SHOWN_LINES: usize = 40;

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let of_script = |(owner, saved): (&Owner, &Vec<Recorded>)| {
        let (name, subject) = match owner {
            Owner::Tool(name) => {
                let tool =
                    listing.target.suite.tool(name).filter(|tool| !tool.plan.cases.is_empty())?;
                (
                    name.clone(),
                    is_recorded(listing.target, name).then(|| Subject::Tool(Arc::clone(tool)))?,
                )
            }
            Owner::Test(name) => {
                let steps =
                    listing.target.state.own.tests.get(name)?.iter().cloned().map(Request::Step);
                // A test that the user has changed since is recorded anew.
                let is_as_saved = steps.eq(saved.iter().map(|saved| saved.request.clone()));
                (name.clone(), is_as_saved.then(|| Subject::Steps(name.clone()))?)
            }
        };
        let saved = saved.clone();
        Some(Check::new(owner.test_name(), subject, move |driver| check(driver, &name, &saved)))
    };
    listing.scripts.iter().filter_map(of_script).collect()
}

/// Many tools answer the same whatever earlier tests have left, so only a difference costs a fresh start.
fn check(driver: &mut Driver, name: &str, saved: &[Recorded]) -> Verdict {
    let replayed = replay(driver, saved)?;
    let Some((_, first, _)) = replayed.changes.first() else {
        return Proof::of_matches(replayed.matched);
    };
    let finding = OTHER_REPLIES
        .saying(format!("`{}` answers otherwise than verdict.replies says", printable(name)));
    let finding =
        finding.row("diff", first_lines(&replayed.diff(&mut HashSet::new()), SHOWN_LINES));
    // A change that several tools share is shown once.
    let group = if replayed.changes.len() == 1 { format!("{first:?}") } else { name.to_owned() };
    Err(finding.grouped_by(group).repeated(Repeat::Afresh(2)))
}
