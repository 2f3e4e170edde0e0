//! One case of the plan: the calls that the judge asks for, and then the checks that any result gets.

use std::sync::Arc;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::recipes::State;
use mcp_verdict_fuzzer::{Case, Kind, Verdict};
use serde_json::Value;

use super::{ValidCalls, defaults, effects, habits, made_up_value, recipe};
use crate::driver::{Arguments, Driver, Entry, Exchange, Label};
use crate::judge::{self, Need, Question, result};
use crate::outcome::{
    BehaviourFault, Cause, Departure, Doubt, Evidence, Outcome, ServerFault, Status, Warning,
};
use crate::reply::Reply;
use crate::suite::Tool;

/// `index` is that of the case in the tool's plan.
pub(crate) fn check(
    driver: &mut Driver,
    valid_calls: &ValidCalls,
    tool: &Tool,
    index: usize,
) -> Outcome {
    let case = &tool.plan.cases[index];
    let mut calls = Calls { driver, valid_calls, tool, case, own: None, control: None };
    let judged = calls.make_until_judged(index);
    let has_stopped_working = calls.has_stopped_working(&judged);
    let Calls { own, control, .. } = calls;
    let (cause, own) = match (judged, own) {
        (Ok(cause), Some(own)) => (cause, own),
        (Err(Cause::Step(error)), _) if has_stopped_working => {
            return BehaviourFault::StoppedWorking(Some(error)).into();
        }
        (Ok(cause) | Err(cause), _) => return cause.into(),
    };
    let cause =
        if has_stopped_working { BehaviourFault::StoppedWorking(None).into() } else { cause };
    let cause = with_result_checks(cause, tool, index, &own);
    let cause = made_up_value::excuse(cause, &own);
    let habit = habits::behind(&cause, driver, tool, case);
    let cause = match habit {
        Some(habit) if driver.target().settings.tolerated.contains(&habit) => {
            Cause::Tolerated(habit)
        }
        _ => cause,
    };
    let evidence = if cause.status() == Status::Passed { None } else { evidence(&own, control) };
    let mut outcome = Outcome { habit, ..Outcome::new(cause, evidence) };
    note_reply(&mut outcome, tool, case, &own.reply);
    outcome.warnings.extend(unadvertised_rule(&driver.target().state, tool));
    if outcome.cause == Cause::Proven {
        outcome.warnings.extend(defaults::check(driver, tool, case));
        if case.kind == Kind::ValidMinimal && own.reply.has_succeeded() {
            outcome.warnings.extend(effects::check(driver, tool));
        }
        if case.kind == Kind::ValidMinimal && has_no_text_beside_structure(&own) {
            outcome.warnings.push(Departure::NoTextBesideStructure.into());
        }
    }
    outcome
}

/// The calls for one case.
struct Calls<'c> {
    driver: &'c mut Driver,
    valid_calls: &'c ValidCalls,
    tool: &'c Tool,
    case: &'c Case,
    /// The last time that the case itself was sent.
    own: Option<Exchange>,
    /// The last control that was sent, with its planned arguments.
    control: Option<(String, Exchange)>,
}

impl Calls<'_> {
    /// The judge's ruling. An error is a cause that ends the test with no ruling.
    fn make_until_judged(&mut self, index: usize) -> Result<Cause, Cause> {
        let (tool, case, target) = (self.tool, self.case, Arc::clone(self.driver.target()));
        let question = Question {
            kind: case.kind,
            expected: case.expected,
            arguments: case.arguments.as_deref(),
            controls: case.controls.iter().map(|index| &*tool.plan.controls[*index]).collect(),
            earlier: (&tool.plan.cases[..index], &tool.plan.controls),
            has_worked: self.valid_calls.has_succeeded(tool),
            is_known_good: &|name| {
                target.state.values(tool.name()).any(|values| values.contains_key(name))
            },
            is_member: &|text| tool.has_member(text),
            is_valid: &|call| tool.allows(call),
        };
        let mut replies = Vec::new();
        loop {
            let reply = match judge::judge(&question, &replies) {
                Ok(cause) => return Ok(cause),
                Err(Need::Recall(arguments)) => self.recall(arguments),
                Err(Need::Case) => Some(self.send_case()?),
                Err(Need::Control(arguments)) => Some(self.send_control(arguments.into_owned())?),
            };
            match reply {
                Some(Reply::Missing(failed)) if failed.is_start_failure() => {
                    return Err(Cause::NoReply(failed));
                }
                reply => replies.push(reply),
            }
        }
    }

    /// Whether this is a call that `learn` has saved, and it fails twice in a row.
    fn has_stopped_working(&mut self, judged: &Result<Cause, Cause>) -> bool {
        let state = Arc::clone(&self.driver.target().state);
        let fails = |calls: &Self, error: Option<&Cause>| match error {
            Some(cause) => recipe::has_stale_step(&state, calls.tool, cause),
            None => calls.own.as_ref().is_some_and(|own| recipe::is_stale(&state, calls.tool, own)),
        };
        let has_failed_already =
            judged.as_ref().is_ok_and(|cause| cause.status() == Status::Failed);
        if self.case.kind != Kind::ValidMinimal
            || has_failed_already
            || !fails(self, judged.as_ref().err())
        {
            return false;
        }
        let again = self.send_case().err();
        fails(self, again.as_ref())
    }

    fn recall(&mut self, arguments: &str) -> Option<Reply> {
        let reply = self.valid_calls.recall(self.tool, arguments)?;
        let (tool, arguments) = (self.tool.name().to_owned(), arguments.to_owned());
        self.driver.transcript.push(Entry::Reused { tool, arguments });
        Some(reply)
    }

    fn send_case(&mut self) -> Result<Reply, Cause> {
        let exchange = match self.case.expected {
            Verdict::Accept => self.valid_calls.send_case(self.driver, self.tool, self.case)?,
            Verdict::Reject => {
                self.driver.call(self.tool, Arguments::OfCase(self.case), &Label::None)?
            }
        };
        Ok(self.own.insert(exchange).reply.clone())
    }

    fn send_control(&mut self, arguments: String) -> Result<Reply, Cause> {
        let planned = |nth| {
            self.case.controls.get(nth).map(|index: &usize| &*self.tool.plan.controls[*index])
        };
        let exchange = match self
            .valid_calls
            .send(self.driver, self.tool, &arguments, &Label::Control)
            .map_err(Cause::from)
        {
            // The case can do without any control but the call that it was made from.
            Err(cause)
                if cause.is_withheld() && planned(0).is_some_and(|base| base != arguments) =>
            {
                return match planned(0) {
                    Some(base) if planned(1) == Some(&arguments) => {
                        self.send_control(base.to_owned())
                    }
                    _ => Ok(Reply::NotTheTool),
                };
            }
            exchange => exchange?,
        };
        let reply = exchange.reply.clone();
        // A vain search for a property that the case lacks is nothing to compare it with.
        let is_search = matches!(self.case.kind, Kind::ValidOptional | Kind::ValidMember)
            && ![planned(0), planned(1)].contains(&Some(&arguments));
        if !is_search || reply.has_succeeded() {
            self.control = Some((arguments, exchange));
        }
        Ok(reply)
    }
}

/// A result that clients cannot use outweighs any ruling on the arguments but a failure.
fn with_result_checks(cause: Cause, tool: &Tool, index: usize, own: &Exchange) -> Cause {
    if let Some(refused) = result::refused_request(own) {
        return refused;
    }
    if result::denies_tool(tool, own) {
        return match index {
            0 => ServerFault::DeniesListedTool.into(),
            _ => Doubt::ValidCallFails { test: tool.plan.cases[0].name.clone() }.into(),
        };
    }
    if cause.status() == Status::Failed {
        return cause;
    }
    match result::flaw(tool, own) {
        Some(flaw) if cause == Cause::Proven || flaw.status() == Status::Failed => flaw,
        _ if cause == Doubt::NotTheTool.into() => result::not_the_tool(own),
        _ => cause,
    }
}

/// Many hosts show a model only the text.
fn has_no_text_beside_structure(own: &Exchange) -> bool {
    let Some(Ok(response)) = &own.response else { return false };
    let result = &response["result"];
    // SDKs give no text for a tool that returns nothing, or an empty list.
    let has_data =
        |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    result["structuredContent"].as_object().is_some_and(|members| members.values().any(has_data))
        && result["content"].as_array().is_some_and(Vec::is_empty)
}

fn evidence(own: &Exchange, control: Option<(String, Exchange)>) -> Option<Box<Evidence>> {
    let mut evidence = Evidence::of(own)?;
    evidence.control = control.and_then(|(planned, exchange)| {
        let answer = exchange.answer()?;
        Some((exchange.sent.unwrap_or(planned), answer))
    });
    Some(evidence)
}

/// Adds what the reply shows beyond the verdict.
fn note_reply(outcome: &mut Outcome, tool: &Tool, case: &Case, reply: &Reply) {
    match (case.expected, reply.answer()) {
        (_, Reply::Refusal(_, language)) => outcome.language = *language,
        (Verdict::Accept, Reply::UnflaggedError(reply)) => {
            let (tool, reply) = (tool.name().to_owned(), reply.clone());
            outcome.warnings.push(Warning::ErrorWithoutFlag { tool, calls: 1, reply });
        }
        (Verdict::Reject, Reply::Unexplained(error)) => {
            outcome.own_refusal = Some(error.text.as_str().into())
        }
        _ => {}
    }
}

/// A rule that `learn` has found is a warning until the user moves it into `verdict.toml`.
fn unadvertised_rule(state: &State, tool: &Tool) -> Option<Warning> {
    let [own, learned] =
        [&state.own, &state.learned].map(|file| file.tools.get(tool.name())?.unadvertised.as_ref());
    match (own, learned) {
        (None, Some(rules)) => {
            Some(Warning::UnadvertisedRule { tool: tool.name().to_owned(), rules: compact(rules) })
        }
        _ => None,
    }
}
