//! The test `server::resources`: each listed resource can be read.

use serde_json::json;

use super::probe::{self, Probe};
use crate::driver::Driver;
use crate::outcome::{Cause, Outcome, ServerFault};
use crate::reply::wordings::TEMPLATE;
use crate::session::CallError;

const MOST_READS: usize = 20;

pub(crate) fn check(driver: &mut Driver) -> Outcome {
    probe::run(driver, read_resources)
}

fn read_resources(probe: &mut Probe<'_>) -> Result<(), Cause> {
    let resources = probe.declared("resources")?;
    let uris = || resources.iter().map(|resource| resource["uri"].as_str().unwrap_or_default());
    if let Some(uri) = uris().find(|uri| TEMPLATE.is_in(uri)) {
        probe.last = None;
        return Err(ServerFault::TemplateAsResource(uri.to_owned()).into());
    }
    // A client fetches an address on the web by itself.
    let is_on_the_web = |uri: &str| uri.starts_with("http://") || uri.starts_with("https://");
    for uri in uris().filter(|uri| !is_on_the_web(uri)).take(MOST_READS) {
        match probe.ask("resources/read", uri, &json!({"uri": uri})) {
            Err(Cause::NoReply(failed)) if failed.error == CallError::TooLarge => {}
            Err(cause) => return Err(cause),
            Ok(answer) if answer.result["contents"].is_array() => {}
            Ok(_) => return Err(ServerFault::ResourceNotRead(uri.to_owned()).into()),
        }
    }
    Ok(())
}
