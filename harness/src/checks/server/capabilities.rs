//! The test `server::capabilities`: what the server declares, it serves, and the other way round.

use serde_json::{Value, json};

use super::Requests;
use super::requests::probe;
use crate::outcome::{Cause, Departure, ServerFault};
use crate::reply::Channel;

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let declared = requests.driver.greeting()?.response["result"]["capabilities"].take();
    // The later era has no ping, and sets levels and subscriptions in other ways.
    if !requests.is_modern() {
        ping(requests)?;
        if declared["logging"].is_object() {
            is_served(requests, "logging", "logging/setLevel", &json!({"level": "info"}))?;
        }
        if declared["resources"]["subscribe"] == true
            && let Some(resource) = first_of(requests, "resources")
        {
            let params = json!({"uri": resource["uri"]});
            is_served(requests, "resources.subscribe", "resources/subscribe", &params)?;
            requests.try_valid(
                "`resources/unsubscribe`",
                &probe("resources/unsubscribe", "", &params),
            )?;
        }
    }
    if declared["completions"].is_object()
        && let Some(params) = completion(requests)
    {
        is_served(requests, "completions", "completion/complete", &params)?;
    }
    for what in ["prompts", "resources"].into_iter().filter(|what| declared[what].is_null()) {
        // No client asks for this, so any end is as good as an error.
        let exchange = requests.driver.probe(&probe(&format!("{what}/list"), "", &json!({})))?;
        if let Some(Ok(response)) = exchange.response
            && response["result"][what][0].is_object()
        {
            requests.warn(Departure::Undeclared(what));
        }
    }
    Ok(())
}

fn ping(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let answer = requests.try_valid("`ping`", &probe("ping", "", &json!({})))?;
    if answer.is_some_and(|answer| answer.channel != Channel::Result) {
        requests.warn(Departure::Unanswered { request: "`ping`" });
    }
    Ok(())
}

fn is_served(
    requests: &mut Requests<'_>,
    capability: &'static str,
    method: &'static str,
    params: &Value,
) -> Result<(), Cause> {
    match requests
        .try_valid("a request for a capability that it declares", &probe(method, "", params))?
    {
        Some(answer) if answer.is_unknown_method() => {
            Err(ServerFault::NotServed { capability, method }.into())
        }
        _ => Ok(()),
    }
}

/// A list that cannot be got fails its own test.
fn first_of(requests: &mut Requests<'_>, what: &'static str) -> Option<Value> {
    requests.declared(what).ok()?.into_iter().next()
}

/// A request to complete the first argument that any prompt has.
fn completion(requests: &mut Requests<'_>) -> Option<Value> {
    let prompts = requests.declared("prompts").ok()?;
    let prompt = prompts.iter().find(|prompt| prompt["arguments"][0].is_object())?;
    let argument = json!({"name": prompt["arguments"][0]["name"], "value": ""});
    Some(json!({"ref": {"type": "ref/prompt", "name": prompt["name"]}, "argument": argument}))
}
