//! The test `server::prompts`: each listed prompt can be got, and not without a required argument.

use std::collections::BTreeSet;

use mcp_verdict_core::test_name;
use serde_json::{Value, json};

use super::SERVE;
use super::requests::Requests;
use crate::meaning::json;
use crate::reply::wordings::UNKNOWN_PROMPT;
use crate::session::{INVALID_PARAMS, Probe};
use crate::verdict::{Finding, Level, Proof, Verdict, failure};
use crate::words::{SHOWN_NAME, server_text};

const MOST_PROMPTS: usize = 50;
const NO_SUCH_PROMPT: &str = "mcp_verdict_no_such_prompt";

pub(super) fn check(requests: &mut Requests<'_>) -> Verdict {
    let (prompts, mut given, mut doubt) = (requests.offered("prompts")?, BTreeSet::new(), None);
    for prompt in prompts.iter().take(MOST_PROMPTS) {
        match get_prompt(requests, prompt) {
            // The other prompts can still fail.
            Err(finding)
                if finding.level == Level::Inconclusive && finding.transient().is_none() =>
            {
                doubt = Some(finding)
            }
            is_given => {
                given.extend(is_given?.then(|| test_name::word(&json::plain(&prompt["name"]))))
            }
        }
    }
    if !prompts.is_empty() {
        let params = json!({"name": NO_SUCH_PROMPT});
        let unknown = Probe::new("prompts/get", NO_SUCH_PROMPT, &params);
        requests.expect_not_found("a prompt that is not listed", &unknown, &[INVALID_PARAMS])?;
    }
    doubt.map_or_else(|| Proof::of_parts(given).or(requests.proof()), Err)
}

/// False if it is refused for a value that we made up.
fn get_prompt(requests: &mut Requests<'_>, prompt: &Value) -> Result<bool, Finding> {
    let name = prompt["name"].as_str().unwrap_or_default();
    let listed = prompt["arguments"].as_array().into_iter().flatten();
    let required: Vec<_> = listed
        .filter(|argument| argument["required"] == true)
        .filter_map(|argument| argument["name"].as_str())
        .collect();
    let mut get = |left_out: Option<&str>| {
        let sent = required.iter().filter(|name| Some(**name) != left_out);
        let arguments: Value = sent.map(|name| (*name, "sample")).collect();
        requests.ask("prompts/get", name, &json!({"name": name, "arguments": arguments}))
    };
    let answer = get(None)?;
    // A made-up value may rightly be refused.
    let is_excused = !required.is_empty()
        && answer.reply.error().is_some_and(|error| !UNKNOWN_PROMPT.is_in(&error.text));
    let (is_given, name) =
        (answer.response["result"]["messages"].is_array(), server_text(name, SHOWN_NAME));
    if !is_given && !is_excused && !answer.has_invented_answer() {
        let headline = format!("the prompt `{name}` is listed, but cannot be got");
        return Err(answer.shows(failure("prompt-not-given", headline, SERVE)));
    }
    for &argument in &required {
        let without = get(Some(argument))?;
        if without.response["result"]["messages"].is_array() {
            let headline = format!(
                "the prompt `{name}` is given without its required argument `{}`",
                server_text(argument, SHOWN_NAME)
            );
            let advice =
                "Refuse the request with the error -32602, or list the argument as optional.";
            return Err(without.shows(failure("prompt-lacks-argument", headline, advice)));
        }
    }
    Ok(is_given)
}
