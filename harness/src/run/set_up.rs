//! The tests that exist only to report a fault in the set-up. Those show before any tool is called.

use std::path::Path;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::State;
use mcp_verdict_core::settings::server_tests::ServerTest;
use mcp_verdict_core::text::{excerpt, printable};

use super::known_failures::{KnownFailures, REMOVE_ENTRY};
use crate::checks::Check;
use crate::driver::{Target, held_back};
use crate::seal::Access;
use crate::secrets;
use crate::snapshot::baseline::Baseline;
use crate::snapshot::replies::Replies;
use crate::snapshot::{SNAPSHOT, Snapshots};
use crate::suite::{HeldBack, Suite};
use crate::verdict::{Cause, Finding, failure, warning};
use crate::words::some_of;

const REPLIES: &str = "snapshot::replies";
pub(super) const UPDATE_US: &str = "Update mcp-verdict. The file is left as it is.";

pub(crate) const NO_REPLIES: Cause = Cause::skip(
    "no-replies",
    "there is no verdict.replies, so no reply is compared and no test is held to a baseline",
    "Run `{overwrite}`, and commit the file.",
);

/// The replies and the baseline beside a tool list, or else the test that says why there are none.
pub(super) fn read_replies(tools_path: &Path, target: &Target) -> Result<Replies, Check> {
    let finding = match Replies::read(tools_path) {
        Ok(Some(replies)) => return Ok(replies),
        Err(error) if Replies::is_newer(tools_path) => {
            failure(SNAPSHOT.name, error.to_string(), UPDATE_US)
        }
        Err(error) => {
            failure(SNAPSHOT.name, error.to_string(), "`{overwrite}` writes the file anew.")
        }
        Ok(None) if target.state.learned.has_replies => failure(
            SNAPSHOT.name,
            "verdict.replies is missing, though `learn` has written it",
            "Get it back from version control, or run `{overwrite}` to write it anew.",
        ),
        Ok(None) if !target.state.learned.tools.is_empty() => NO_REPLIES.into(),
        Ok(None) => return Ok(Replies::default()),
    };
    Err(Check::of_set_up(REPLIES, finding))
}

/// Fails if there are tools, and neither a case nor a test of the user's may call any.
pub(super) fn access(target: &Target) -> Option<Check> {
    let (tools, state) = (&target.suite.tools, &target.state);
    let calls_nothing = !tools.is_empty()
        && tools.iter().all(|tool| target.held_back_as_saved(tool).is_some())
        && state.own.tests.keys().all(|test| state.tools_in_test(test).is_empty());
    let (why, held) = match calls_nothing.then(|| target.access())? {
        Access::ReadOnly(why) => (format!("access is read-only, since {why}"), HeldBack::MayWrite),
        _ => ("each has `run = false`".to_owned(), HeldBack::SwitchedOff),
    };
    let finding =
        failure("no-tool-to-call", format!("no tool may be called: {why}"), held_back(held).advice);
    Some(Check::of_set_up("verdict::access", finding))
}

/// With no `tools.json` to tell, a tool that is gone would take its tests with it in silence.
pub(super) fn lost_tools(baseline: &Baseline, suite: &Suite) -> Option<Check> {
    let lost = Some(baseline.lost_tools(suite)).filter(|lost| !lost.is_empty())?;
    let headline =
        format!("the baseline has tools that the server no longer lists: {}", some_of(&lost, 10));
    let advice = "If the change is meant, run `{overwrite}`, and commit verdict.replies.";
    Some(Check::of_set_up(REPLIES, failure(SNAPSHOT.name, headline, advice)))
}

pub(super) fn unused_known_failures(
    known_failures: &KnownFailures,
    snapshots: Option<&Snapshots>,
) -> Option<Check> {
    // The command line reads the same settings, and may have no snapshot tests. Which `server::` tests there
    // are depends on how the server is reached.
    let could_exist = |pattern: &str| {
        snapshots.is_none() && pattern.starts_with("snapshot::")
            || ServerTest::ALL.iter().any(|test| test.name() == pattern)
    };
    let unused: Vec<_> = known_failures.unused().filter(|pattern| !could_exist(pattern)).collect();
    // An older planner may have had cases that this one has not, and an upgrade alone fails nothing.
    if unused.is_empty() || snapshots.is_some_and(Snapshots::is_plan_outdated) {
        return None;
    }
    let headline = format!(
        "a known failure is stale, since no test has such a name: `{}`",
        printable(&unused.join("`, `"))
    );
    Some(Check::of_set_up(
        "verdict::known_failures",
        failure("unused-known-failures", headline, REMOVE_ENTRY),
    ))
}

/// What is doubtful in the settings and the learned file. `called` are the tools whose cases have run.
pub(super) fn warnings(state: &State, called: &[&str]) -> Vec<Finding> {
    // A rule that `learn` has found is a warning until the user moves it into `verdict.toml`.
    let unadvertised = |tool: &&str| {
        let [own, learned] =
            [&state.own, &state.learned].map(|file| file.tools.get(*tool)?.unadvertised.as_ref());
        let rules = secrets::excerpt(&compact(learned.filter(|_| own.is_none())?), 200);
        let advice = "Put the rule into the tool's schema. If it cannot go there, move the tool's `unadvertised` line \
                      from verdict.learned.toml to verdict.toml. If the server no longer has it, learn again.";
        let headline = format!(
            "`learn` got its call to work by keeping to {rules}, which the schema does not say"
        );
        Some(warning("unadvertised-rule", headline, advice).about(*tool))
    };
    let unknown = state.unknown_references().into_iter().map(|(place, reference)| {
        let (place, reference) = (excerpt(&place, 100), secrets::excerpt(reference, 100));
        warning(
            "unknown-reference",
            format!("in {place}: `{reference}` names no step, and is sent as text"),
            "",
        )
    });
    called.iter().filter_map(unadvertised).chain(unknown).collect()
}
