//! The test `server::capabilities`: what the server declares, it serves.

use serde_json::{Map, Value, json};

use super::SERVE;
use super::requests::Requests;
use crate::reply::Channel;
use crate::session::Probe;
use crate::verdict::{Finding, Verdict, failure};

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let declared = requests.driver.greeting()?.response["result"]["capabilities"].clone();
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
                &Probe::new("resources/unsubscribe", "", &params),
            )?;
        }
    }
    if declared["completions"].is_object()
        && let Some(params) = completion(requests)
    {
        is_served(requests, "completions", "completion/complete", &params)?;
    }
    // What clients refuse in the list is for `server::tools_list` to report.
    let listed = requests.driver.ask(&Probe::new("tools/list", "", &json!({})), false)?;
    requests.sound += usize::from(listed.answer.is_ok());
    if requests.is_modern() {
        listen(requests, &declared)?;
    }
    requests.proof()
}

/// Under 2026-07-28, a client hears of a changed list only through a subscription.
fn listen(requests: &mut Requests<'_>, declared: &Value) -> Result<(), Finding> {
    let lists = ["tools", "prompts", "resources"].into_iter();
    let lists = lists.filter(|list| declared[list]["listChanged"] == true);
    let wanted: Map<_, _> = lists.map(|list| (format!("{list}ListChanged"), true.into())).collect();
    if wanted.is_empty() && declared["resources"]["subscribe"] != true {
        return Ok(());
    }
    let params = json!({"notifications": wanted});
    let answered = requests.driver.ask(&Probe::new("subscriptions/listen", "", &params), true)?;
    requests.driver.disconnect();
    if answered.channel() != Some(Channel::Result) {
        let headline = "the server declares that it announces changes, and does not acknowledge `subscriptions/listen`";
        requests.warn("off-spec-message", headline);
    }
    Ok(())
}

fn ping(requests: &mut Requests<'_>) -> Result<(), Finding> {
    let answer = requests.try_valid("`ping`", &Probe::new("ping", "", &json!({})))?;
    if answer.is_some_and(|answer| answer.channel() != Some(Channel::Result)) {
        requests.warn("unanswered", "`ping` gets no result");
    }
    Ok(())
}

fn is_served(
    requests: &mut Requests<'_>,
    capability: &'static str,
    method: &'static str,
    params: &Value,
) -> Result<(), Finding> {
    match requests
        .try_valid("a request for a capability that it declares", &Probe::new(method, "", params))?
    {
        Some(answer) if answer.is_unknown_method() => {
            let headline =
                format!("the server declares `{capability}`, but does not know `{method}`");
            Err(answer.shows(failure("not-served", headline, SERVE)))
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
