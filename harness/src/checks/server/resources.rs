//! The test `server::resources`: each listed resource can be read, a subscriber hears of a change, and each
//! template is served.

use mcp_verdict_core::test_name;
use serde_json::{Value, json};

use super::requests::Requests;
use super::{SERVE, subscriptions};
use crate::reply::wordings::TEMPLATE;
use crate::session::{CallError, INVALID_PARAMS, Probe};
use crate::verdict::{Finding, Proof, Verdict, failure};
use crate::words::{SHOWN_NAME, server_text};

const MOST_READS: usize = 20;
const READ: &str = "resources/read";
const NO_SUCH_RESOURCE: &str = "mcp-verdict://no-such-resource";
const RESOURCE_NOT_FOUND: i64 = -32002;

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let (resources, templates) = (requests.offered("resources")?, requests.templates()?);
    if let Some(uri) =
        addresses(&resources, "uri").find(|uri| uri.contains('{') && TEMPLATE.is_in(uri))
    {
        return Err(template_as_resource(uri));
    }
    for uri in addresses(&resources, "uri").filter(|uri| !is_on_the_web(uri)).take(MOST_READS) {
        match requests.ask(READ, uri, &json!({"uri": uri})) {
            Err(finding)
                if finding
                    .missing_reply()
                    .is_some_and(|failed| failed.error == CallError::TooLarge) => {}
            Ok(answer)
                if answer.response["result"]["contents"].is_array()
                    || answer.has_invented_answer() => {}
            // Some SDKs encode the braces of a template. So does a server for a file with braces in its name.
            Ok(answer) if TEMPLATE.is_in(uri) => {
                return Err(answer.shows(template_as_resource(uri)));
            }
            answer => {
                let headline = format!(
                    "the resource `{}` is listed, but reading it gives an error",
                    server_text(uri, SHOWN_NAME)
                );
                return Err(answer?.shows(failure("resource-not-read", headline, SERVE)));
            }
        }
    }
    let listed: Vec<_> = addresses(&resources, "uri").filter(|uri| !is_on_the_web(uri)).collect();
    let mut served = subscriptions::announced_changes(requests, &listed)?;
    for template in
        addresses(&templates, "uriTemplate").filter(|uri| !is_on_the_web(uri)).take(MOST_READS)
    {
        // The made-up address may well be missing, so any orderly error will do.
        let uri = filled(template);
        let answer = requests
            .try_valid("a resource of a template", &Probe::new(READ, &uri, &json!({"uri": uri})))?;
        let Some(answer) = answer else { continue };
        if answer.is_unknown_method() {
            let template = server_text(template, SHOWN_NAME);
            let headline = format!(
                "the template `{template}` is listed, but the server does not know `{READ}`"
            );
            return Err(answer.shows(failure("not-served", headline, SERVE)));
        }
        served.extend(answer.has_succeeded().then(|| test_name::word(template)));
    }
    if resources.is_empty() && templates.is_empty() {
        return requests.proof();
    }
    // The later era has changed the code, and SDKs that speak both use the new one in both.
    let codes: &[_] = if requests.is_modern() {
        &[INVALID_PARAMS]
    } else {
        &[RESOURCE_NOT_FOUND, INVALID_PARAMS]
    };
    let params = json!({"uri": NO_SUCH_RESOURCE});
    requests.expect_not_found(
        "a resource that is not listed",
        &Probe::new(READ, NO_SUCH_RESOURCE, &params),
        codes,
    )?;
    Proof::of_parts(served).or(requests.proof())
}

fn template_as_resource(uri: &str) -> Finding {
    let headline = format!("the resource `{}` is a template", server_text(uri, SHOWN_NAME));
    failure("template-as-resource", headline, "List it under `resources/templates/list` instead.")
}

fn addresses<'l>(list: &'l [Value], key: &'static str) -> impl Iterator<Item = &'l str> {
    list.iter().filter_map(move |entry| entry[key].as_str())
}

/// A client fetches such an address by itself.
fn is_on_the_web(uri: &str) -> bool {
    uri.starts_with("http://") || uri.starts_with("https://")
}

/// A word stands for each variable of the path. Those of a query or a fragment are optional.
fn filled(template: &str) -> String {
    let mut parts = template.split('{');
    let mut uri = parts.next().unwrap_or_default().to_owned();
    for (variable, rest) in parts.filter_map(|part| part.split_once('}')) {
        uri += match variable.chars().next() {
            Some('?' | '&' | '#' | ';') => "",
            Some('/') => "/sample",
            Some('.') => ".sample",
            _ => "sample",
        };
        uri += rest;
    }
    uri
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_template_is_filled_in_its_path_only() {
        assert_eq!(super::filled("a://{user}/x{/rest*}{?page,size}"), "a://sample/x/sample");
    }
}
