//! The test `server::prompts`: each listed prompt can be got, and not without a required argument.

use serde_json::{Value, json};

use super::probe::{self, Probe};
use crate::driver::Driver;
use crate::outcome::{Cause, Outcome, ServerFault};
use crate::reply::wordings::UNKNOWN_PROMPT;

const MOST_PROMPTS: usize = 50;

pub(crate) fn check(driver: &mut Driver) -> Outcome {
    probe::run(driver, |probe| {
        probe
            .declared("prompts")?
            .iter()
            .take(MOST_PROMPTS)
            .try_for_each(|prompt| get_prompt(probe, prompt))
    })
}

fn get_prompt(probe: &mut Probe<'_>, prompt: &Value) -> Result<(), Cause> {
    let name = prompt["name"].as_str().unwrap_or_default();
    let listed = prompt["arguments"].as_array().into_iter().flatten();
    let required: Vec<_> = listed
        .filter(|argument| argument["required"] == true)
        .filter_map(|argument| argument["name"].as_str())
        .collect();
    let mut get = |left_out: Option<&str>| {
        let sent = required.iter().filter(|name| Some(**name) != left_out);
        let arguments: Value = sent.map(|name| (*name, "sample")).collect();
        probe.ask("prompts/get", name, &json!({"name": name, "arguments": arguments}))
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
