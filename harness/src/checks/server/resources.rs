//! The test `server::resources`: each listed resource can be read, and each template is served.

use serde_json::{Value, json};

use super::Requests;
use super::requests::probe;
use crate::outcome::{Cause, ServerFault};
use crate::reply::wordings::TEMPLATE;
use crate::session::{CallError, INVALID_PARAMS};

const MOST_READS: usize = 20;
const READ: &str = "resources/read";
const NO_SUCH_RESOURCE: &str = "mcp-verdict://no-such-resource";
const RESOURCE_NOT_FOUND: i64 = -32002;

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let (resources, templates) = (requests.declared("resources")?, requests.templates()?);
    if let Some(uri) =
        addresses(&resources, "uri").find(|uri| uri.contains('{') && TEMPLATE.is_in(uri))
    {
        requests.last = None;
        return Err(ServerFault::TemplateAsResource(uri.to_owned()).into());
    }
    for uri in addresses(&resources, "uri").filter(|uri| !is_on_the_web(uri)).take(MOST_READS) {
        match requests.ask(READ, uri, &json!({"uri": uri})) {
            Err(Cause::NoReply(failed)) if failed.error == CallError::TooLarge => {}
            Ok(answer) if answer.result["contents"].is_array() => {}
            // Some SDKs encode the braces of a template. So does a server for a file with braces in its name.
            Ok(_) if TEMPLATE.is_in(uri) => {
                return Err(ServerFault::TemplateAsResource(uri.to_owned()).into());
            }
            Ok(_) => return Err(ServerFault::ResourceNotRead(uri.to_owned()).into()),
            Err(cause) => return Err(cause),
        }
    }
    for template in
        addresses(&templates, "uriTemplate").filter(|uri| !is_on_the_web(uri)).take(MOST_READS)
    {
        // The made-up address may well be missing, so any orderly error will do.
        let uri = filled(template);
        let answer = requests
            .try_valid("a resource of a template", &probe(READ, &uri, &json!({"uri": uri})))?;
        if answer.is_some_and(|answer| answer.is_unknown_method()) {
            return Err(ServerFault::TemplateNotServed(template.to_owned()).into());
        }
    }
    if resources.is_empty() && templates.is_empty() {
        return Ok(());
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
        &probe(READ, NO_SUCH_RESOURCE, &params),
        codes,
    )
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
