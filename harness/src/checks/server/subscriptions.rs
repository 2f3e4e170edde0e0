//! A client that has subscribed to a resource is told when a tool changes it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use mcp_verdict_core::recipes::Call;
use mcp_verdict_core::test_name::tool_prefix;
use serde_json::json;

use super::Requests;
use crate::driver::{Driver, Scope};
use crate::learn::smallest_call;
use crate::session::Probe;
use crate::snapshot::answer::{Answer, gist};
use crate::verdict::{Finding, warning};

const MOST_RESOURCES: usize = 3;
/// A server may gather its changes for a moment.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// The tools whose changes were announced, as parts of a proof. Any other change is a warning.
pub(super) fn announced_changes(
    requests: &mut Requests<'_>,
    uris: &[&str],
) -> Result<BTreeSet<String>, Finding> {
    let (target, uris) =
        (Arc::clone(&requests.driver.target), &uris[..uris.len().min(MOST_RESOURCES)]);
    let declares = requests.driver.greeting()?.response["result"]["capabilities"]["resources"]["subscribe"]
        == true;
    let mut announced = BTreeSet::new();
    // The later era subscribes in another way, and over HTTP a notification needs a stream of its own.
    if !declares
        || uris.is_empty()
        || requests.is_modern()
        || !target.pool.starts_server()
        || target.is_fresh_for_each_call()
    {
        return Ok(announced);
    }
    let (driver, mut wait) = (&mut *requests.driver, LONGEST_WAIT);
    driver.start_afresh()?;
    for uri in uris {
        if !driver.ask(&Probe::new("resources/subscribe", "", &json!({"uri": uri})), true)?.response
            ["result"]
            .is_object()
        {
            return Ok(announced);
        }
    }
    for tool in target.tools_to_try().filter(|tool| !tool.is_read_only()) {
        match smallest_call(tool).map(|call| is_change_announced(driver, &call, uris, wait)) {
            Some(Ok(Some(true))) => {
                announced.extend([format!("{}:notifies", tool_prefix(tool.name()))])
            }
            Some(Ok(Some(false))) => {
                let headline = "a call changes a resource, and its subscriber gets no `notifications/resources/updated`";
                driver.warnings.push(warning("off-spec-message", headline, "").about(tool.name()));
                wait = Duration::ZERO;
            }
            // What goes wrong with the call is for the tool's own first case to report. It may have ended the
            // connection, and the subscriptions with it.
            Some(Err(finding)) if finding.missing_reply().is_some() => break,
            _ => {}
        }
    }
    driver.noticed = None;
    driver.disconnect();
    Ok(announced)
}

/// `None` if the call changes none of the resources, or they change by themselves.
fn is_change_announced(
    driver: &mut Driver,
    call: &Call,
    uris: &[&str],
    wait: Duration,
) -> Result<Option<bool>, Finding> {
    let read = |driver: &mut Driver| {
        let reads = uris
            .iter()
            .map(|uri| driver.ask(&Probe::new("resources/read", uri, &json!({"uri": uri})), false));
        reads
            .map(|read| Ok(gist(&Answer::of_response(&read?.response), true)))
            .collect::<Result<Vec<_>, Finding>>()
    };
    let has_heard = |driver: &mut Driver| {
        driver.in_session(&|session, _| Ok(mem::take(&mut session.has_heard_of_update)))
    };
    let (scope, before) = (Scope::for_call(driver, call)?, read(driver)?);
    has_heard(driver)?;
    driver.send(call, scope)?;
    let (after, deadline) = (read(driver)?, Instant::now() + wait);
    while after != before && read(driver)? == after {
        match has_heard(driver)? {
            false if Instant::now() < deadline => thread::sleep(LONGEST_WAIT / 20),
            has_heard => return Ok(Some(has_heard)),
        }
    }
    Ok(None)
}
