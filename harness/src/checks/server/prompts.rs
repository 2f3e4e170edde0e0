//! The test `server::prompts`: each listed prompt can be got, and not without a required argument.

use serde_json::{Value, json};

use super::Requests;
use super::requests::probe;
use crate::outcome::{Cause, Doubt, ServerFault};
use crate::reply::wordings::UNKNOWN_PROMPT;
use crate::session::INVALID_PARAMS;

const MOST_PROMPTS: usize = 50;
const NO_SUCH_PROMPT: &str = "mcp_verdict_no_such_prompt";

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let (prompts, mut doubt) = (requests.declared("prompts")?, None);
    for prompt in prompts.iter().take(MOST_PROMPTS) {
        match get_prompt(requests, prompt) {
            // The other prompts can still fail.
            Err(cause @ Cause::Inconclusive(Doubt::Unmet(_))) => {
                doubt = Some((cause, requests.last.take()))
            }
            other => other?,
        }
    }
    if !prompts.is_empty() {
        let params = json!({"name": NO_SUCH_PROMPT});
        let unknown = probe("prompts/get", NO_SUCH_PROMPT, &params);
        requests.expect_not_found("a prompt that is not listed", &unknown, &[INVALID_PARAMS])?;
    }
    let Some((cause, evidence)) = doubt else { return Ok(()) };
    requests.last = evidence;
    Err(cause)
}

fn get_prompt(requests: &mut Requests<'_>, prompt: &Value) -> Result<(), Cause> {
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
    if !answer.result["messages"].is_array() && !is_excused {
        return Err(ServerFault::PromptNotGiven(name.to_owned()).into());
    }
    for &argument in &required {
        if get(Some(argument))?.result["messages"].is_array() {
            return Err(ServerFault::PromptLacks {
                prompt: name.to_owned(),
                argument: argument.to_owned(),
            }
            .into());
        }
    }
    Ok(())
}
