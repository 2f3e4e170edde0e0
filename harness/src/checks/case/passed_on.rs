//! A case whose call has led to a request. That request is the evidence, since the reply is of our own making.

use mcp_verdict_fuzzer::{Case, Kind, Verdict as Expected};

use crate::backend::Request;
use crate::exchange::Exchange;
use crate::judge::Change;
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Proof, Verdict, failure, warning};
use crate::words::server_text;

pub(super) const PASSED_ON: Cause = Cause::doubt(
    "passed-on",
    "an invalid call was passed on to the backend, and the real one may refuse it",
    "",
);
const CHECK_FIRST: &str =
    "Check the arguments before the request is made, and leave out what is not given.";

/// Whether the requests beside an error may be those of the call before, which has not waited for them.
pub(super) fn may_be_late(own: &Exchange) -> bool {
    !own.requests.is_empty()
        && own.reply.error().is_some()
        && !own.has_met_request_limit()
        && !own.requests.iter().any(|request| request.has_any(&own.values()))
}

/// The words such as `undefined` in the URLs of a call's requests.
pub(super) fn missing_values(exchange: &Exchange) -> Vec<&'static str> {
    let arguments = exchange.sent.arguments.as_deref().unwrap_or_default();
    exchange.requests.iter().flat_map(|request| request.missing_values(arguments)).collect()
}

/// `None` if the case is for the judge, as any other is. `control` is the valid call that it was made from.
pub(super) fn verdict(
    tool: &Tool,
    case: &Case,
    own: &Exchange,
    control: Option<&Exchange>,
) -> Option<Verdict> {
    if own.requests.is_empty() || !own.has_invented_answer() && case.expected == Expected::Accept {
        return None;
    }
    if own.answer.is_err() || own.has_met_request_limit() && !own.has_succeeded() {
        return own.fault(tool).map(Err);
    } else if case.expected == Expected::Accept {
        return Proof::of_answer(&own.reply).map(Ok);
    }
    // Those that the valid call sends too are no fault of this case.
    let usual = control.map_or(0, |control| missing_values(control).len());
    if let Some(word) = missing_values(own).get(usual) {
        let headline = format!("an invalid call was passed on, with `{word}` in its URL");
        return Some(Err(failure("undefined-in-url", headline, CHECK_FIRST).grouped_by("")));
    }
    // A server may look something up before it checks a value.
    let is_refused = !own.requests.iter().any(Request::is_write)
        && own
            .reply
            .error()
            .is_some_and(|error| Change::of(&tool.plan, case).is_refused_by_name_in(error));
    (!is_refused).then(|| Err(PASSED_ON.into()))
}

/// What the requests of a valid call show beyond the verdict.
pub(super) fn warnings(tool: &Tool, case: &Case, own: &Exchange) -> Vec<Finding> {
    let Some(first) = own.requests.first().filter(|_| case.expected == Expected::Accept) else {
        return Vec::new();
    };
    let shown =
        |request: &Request| server_text(&format!("{} {}", request.method, request.url), 160);
    // A later request may hold a value that our answer lacked. A null is the call's own.
    let arguments = own.sent.arguments.as_deref().unwrap_or_default();
    let missing = first
        .missing_values(arguments)
        .pop()
        .filter(|_| case.kind == Kind::ValidMinimal || !arguments.contains("null"));
    let missing = missing.map(|word| {
        warning(
            "undefined-in-request",
            format!("a valid call sends `{word}`: {}", shown(first)),
            CHECK_FIRST,
        )
    });
    let changes = |request: &&Request| {
        tool.is_read_only() && ["PUT", "PATCH", "DELETE"].contains(&&*request.method)
    };
    let change = own.requests.iter().find(changes).map(|request| {
        let advice = "Correct the hint. Clients skip confirmations and repeat calls on its word.";
        warning(
            "untrue-hint",
            format!("it is marked read-only, but sends {}", shown(request)),
            advice,
        )
    });
    missing
        .into_iter()
        .chain(change)
        .map(|warning| warning.about(tool.name()).grouped_by("request"))
        .collect()
}
