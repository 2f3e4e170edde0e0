//! The test `TOOL::encodes::PATH`: a value that goes into a URL cannot cut it short.

use std::slice;

use mcp_verdict_core::recipes::Call;
use serde_json::Value;

use super::{Check, Listing};
use crate::backend::Request;
use crate::driver::Driver;
use crate::learn::{make, path_name, telling_calls, text_in_url};
use crate::meaning::json;
use crate::reply::Language::{Go, JavaScript, Python, Rust};
use crate::suite::Tool;
use crate::verdict::{NOTHING_TO_TEST, Proof, Verdict, failure};
use crate::words::{Advice, requests_text};

const ENDING: &str = "#b";

const ENCODE: Advice = Advice::with(
    "Encode the value where it goes into the URL, or refuse it. Otherwise `#`, `?` and `/` in it ask for something else.",
    &[
        (JavaScript, "Use `encodeURIComponent(value)`."),
        (Python, "Use `urllib.parse.quote(value, safe=\"\")`."),
        (Go, "Use `url.PathEscape(value)`."),
        (Rust, "Use `url.path_segments_mut()`, or `.query(…)` with reqwest."),
    ],
);

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    for tool in listing.wrappers() {
        for pointer in listing.target.state.learned.tools[tool.name()].in_url.clone() {
            let name = format!("encodes::{}", path_name(&pointer));
            checks.push(Check::of_tool(tool, &name, move |driver, tool| {
                check(driver, tool, &pointer)
            }));
        }
    }
    checks
}

fn check(driver: &mut Driver, tool: &Tool, pointer: &str) -> Verdict {
    let (mut calls, mut control) = (telling_calls(&driver.state, tool).into_iter(), None);
    while let (None, Some(call)) = (&control, calls.next()) {
        let made = Value::from(call.arguments.clone())
            .pointer(pointer)
            .map(|_| make(driver, &call))
            .transpose()?;
        control = made.and_then(|made| Some((text_in_url(&made, pointer)?, made, call)));
    }
    let (value, control, call) = control.ok_or(NOTHING_TO_TEST)?;
    let call = Call::new(
        tool.name(),
        json::with(&call.arguments, pointer, &format!("{value}{ENDING}").into()),
    );
    let answered = driver.send(&call, control.scope.clone())?;
    let after_value =
        |request: &Request| request.url.rsplit_once(&value).map(|(_, rest)| rest.to_owned());
    let mut encoded = 0;
    for (request, usual) in answered.requests.iter().zip(&control.requests) {
        match (after_value(request), after_value(usual)) {
            (Some(rest), _) if rest.starts_with(['%', '#']) => encoded += 1,
            // A library may add a query of its own to what is left.
            (Some(rest), Some(usual_rest))
                if rest.is_empty()
                    || rest.starts_with(['?', '&']) && usual_rest.starts_with(['/', '?']) =>
            {
                let finding = failure(
                    "url-cut-short",
                    "a `#` in a value cuts the request's URL short",
                    ENCODE,
                );
                return Err(
                    answered.shows(finding.row("usually", requests_text(slice::from_ref(usual))))
                );
            }
            _ => {}
        }
    }
    match answered.reply.error() {
        Some(error) if encoded == 0 => Ok(Proof::of_refusal(error)),
        _ => Proof::of_matches(answered.requests.len()),
    }
}
