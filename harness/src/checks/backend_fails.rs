//! The test `TOOL::backend_fails`: when the API fails, the tool says so, lives on, and gives no credential away.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mcp_verdict_core::recipes::{Call, Routes};
use serde_json::json;

use super::{Check, Listing};
use crate::backend::answers::{RESET, route_of};
use crate::backend::{LONGEST_WAIT, Request};
use crate::driver::{Answered, Driver, Scope};
use crate::exchange::faults::MADE_UP_ANSWER;
use crate::learn::{make, reads, smallest_call};
use crate::meaning::vocabulary::HEALTH_WORDS;
use crate::meaning::{json, names};
use crate::reply::Channel;
use crate::reply::Language::{JavaScript, Python};
use crate::secrets;
use crate::suite::Tool;
use crate::verdict::{Finding, Found, NOTHING_TO_TEST, Proof, Verdict, failure, warning};
use crate::words::{Advice, server_text};

/// After a server has been waited for in vain this often, a fault is not tried on other tools.
const MOST_VAIN_WAITS: usize = 2;

const REPORT: Advice = Advice::with(
    "Answer with `isError: true` when the API fails. Otherwise a model takes an outage for an empty result, or a \
     lost write for a done one.",
    &[
        (JavaScript, "`fetch` does not throw for a 500: check `response.ok`."),
        (Python, "Let the exception through, or raise a `ToolError`."),
    ],
);

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let vain_waits: Arc<[AtomicUsize; 2]> = Arc::default();
    let of_tool = |tool| {
        let vain_waits = Arc::clone(&vain_waits);
        Check::of_tool(tool, "backend_fails", move |driver, tool| check(driver, tool, &vain_waits))
    };
    listing.wrappers().map(of_tool).collect()
}

fn check(driver: &mut Driver, tool: &Tool, vain_waits: &[AtomicUsize; 2]) -> Verdict {
    let call = smallest_call(tool).ok_or(NOTHING_TO_TEST)?;
    // The first call may also log in, or fill a cache.
    let control = make(driver, &call).and_then(|_| make(driver, &call))?;
    let last_write = control.requests.iter().rfind(|request| request.is_write());
    let values = control.values();
    let route = last_write.map_or("* /".to_owned(), |write| route_of(write, &values));
    let (mut reported, mut waited_out) = (0, None);
    for ((fault, what), vain_waits) in
        [(json!(500), "answered 500"), (json!(RESET), "reset the connection")]
            .into_iter()
            .zip(vain_waits)
    {
        let limit = || {
            MADE_UP_ANSWER.saying(format!(
                "after the backend {what}, calls met the limit of {} s",
                LONGEST_WAIT.as_secs()
            ))
        };
        if vain_waits.load(Ordering::Relaxed) >= MOST_VAIN_WAITS {
            waited_out = Some(limit());
            continue;
        }
        let answered = with_fault(driver, &call, Routes::from([(route.clone(), fault)]))?;
        let failed: Vec<_> =
            answered.requests.iter().filter(|request| !request.has_succeeded()).collect();
        driver.warnings.extend(resent_post(tool, &failed, what));
        if answered.has_timed_out() {
            vain_waits.fetch_add(1, Ordering::Relaxed);
            waited_out = Some(answered.shows(limit()));
        } else if !failed.is_empty() {
            // A tool that fails on our usual answer too has shown nothing by an error.
            fault_in(tool, &answered, what)
                .map_or(Ok(()), |finding| Err(answered.shows(finding)))?;
            reported += usize::from(control.has_succeeded());
        }
    }
    Proof::of_matches(reported).map_err(|nothing| {
        waited_out.map_or(nothing, |finding| Box::new(Found { advice: "".into(), ..*finding }))
    })
}

fn with_fault(driver: &mut Driver, call: &Call, routes: Routes) -> Result<Answered, Finding> {
    let scope = Scope::for_call(driver, call)?;
    let timeout = driver.timeout;
    (driver.routes, driver.timeout) = (routes, timeout.min(LONGEST_WAIT));
    let answered = driver.send_once(call, scope);
    // How the tool words the failure is not under test.
    (driver.routes, driver.timeout, driver.noticed) = (Routes::new(), timeout, None);
    answered
}

fn fault_in(tool: &Tool, answered: &Answered, what: &str) -> Option<Finding> {
    let finding = match &answered.answer {
        Err(failed) if failed.has_exited() => {
            let advice = "Catch the error, and answer with `isError: true`.";
            failure(
                "ends-with-backend",
                format!("the backend {what}, and the server ended"),
                advice,
            )
        }
        Err(failed) => failed.clone().into(),
        Ok(_) if secrets::has_credential(&answered.response.to_string()) => failure(
            "credential-in-reply",
            format!("the backend {what}, and the reply holds the credential"),
            "Leave the URL and the headers out of the error. A model sees it, and so does a log.",
        ),
        Ok(message)
            if message.channel == Channel::Result && !is_report(tool, answered, &message.text) =>
        {
            failure(
                "hides-backend-error",
                format!("the backend {what}, and the reply is no error"),
                REPORT,
            )
        }
        Ok(_) => return None,
    };
    Some(finding.grouped_by(""))
}

/// A health check succeeds when it tells of an outage, and so does a batch that lists an error for each item.
fn is_report(tool: &Tool, answered: &Answered, text: &str) -> bool {
    let (reply, values) = (json::parse(text).unwrap_or_default(), answered.values());
    let is_failed_item = |leaf: &json::Leaf<'_>| {
        let item = leaf.pointer.strip_suffix("/error").filter(|item| item.ends_with("/0"));
        item.and_then(|item| reply.pointer(item)).is_some_and(|item| {
            values.iter().any(|value| json::has_leaf(item, &value.as_str().into()))
        })
    };
    names::has_any(&tool.purpose().name, HEALTH_WORDS)
        || json::leaves(&reply).iter().any(is_failed_item)
}

fn resent_post(tool: &Tool, failed: &[&Request], what: &str) -> Option<Finding> {
    let [first, second, ..] = failed else { return None };
    let may_create = first.method == "POST"
        && first.is_write()
        && !first.has_idempotency_key
        && !tool.is_idempotent()
        && !reads(tool);
    (may_create && first == second).then(|| {
        let headline = format!("the backend {what}, and the server sent POST {} again", server_text(first.path(), 120));
        let advice = "The first may have been carried out. Do not retry a POST, or send an `Idempotency-Key`.";
        warning("resent-post", headline, advice).about(tool.name()).grouped_by("")
    })
}
