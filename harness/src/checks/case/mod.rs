//! One case of the plan: the calls that the judge asks for, and then the checks that any result gets.

mod advice;
mod habits;
mod made_up_value;
mod passed_on;

use std::sync::Arc;

use mcp_verdict_core::recipes::State;
use mcp_verdict_fuzzer::{Case, Kind, Verdict as Expected};
use serde_json::Value;

pub(super) use self::made_up_value::unless_replaced;
use super::{Check, Listing, Subject, valid_call};
use crate::driver::{Answered, Driver, STEP, Template, is_withheld};
use crate::exchange::faults::{NO_REPLY, NOT_THE_TOOL};
use crate::exchange::{Entry, Exchange, Label, Sent, refused_by_clients};
use crate::judge::causes::valid_call_fails;
use crate::judge::{self, Need, Question, grade};
use crate::reply::Reply;
use crate::suite::Tool;
use crate::verdict::{Cause, Finding, Grade, Level, Repeat, Status, Verdict, warning};
use crate::words::{SET_FLAG, answer_text, quote, shown};

const STOPPED_WORKING: Cause = Cause::failure(
    "stopped-working",
    "a call that worked for `learn` no longer does",
    "If the tool is broken, mend it. If it has changed on purpose, run `learn` again.",
)
.quoting();

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let of_case = |tool: &Arc<Tool>, index: usize| {
        let (name, own) = (&tool.plan.cases[index].name, Arc::clone(tool));
        Check::new(name, Subject::Case(Arc::clone(tool), index), move |driver| {
            check(driver, &own, index)
        })
    };
    listing
        .tools()
        .flat_map(|tool| (0..tool.plan.cases.len()).map(|index| of_case(tool, index)))
        .collect()
}

fn check(driver: &mut Driver, tool: &Tool, index: usize) -> Verdict {
    let case = &tool.plan.cases[index];
    let mut calls = Calls { driver, tool, case, own: None, control: None };
    let judged = calls.make_until_judged(index);
    let Calls { own, control, .. } = calls;
    let is_recipe = case.kind == Kind::ValidMinimal;
    let (verdict, own) = match (judged, own) {
        (Ok(verdict), Some(own)) => (verdict, own),
        (Err(step), _) if is_recipe && has_stale_step(&driver.state, tool, &step) => {
            let finding = Finding::from(STOPPED_WORKING);
            let finding =
                STOPPED_WORKING.saying(format!("{}, {}", finding.headline, step.headline));
            return Err(finding
                .grouped_by(&step.headline)
                .repeated(Repeat::Afresh(1))
                .in_place_of(&step));
        }
        (judged, _) => return judged?,
    };
    note_reply(driver, tool, case, &own);
    driver.warnings.extend(passed_on::warnings(tool, case, &own));
    let verdict = match verdict {
        _ if is_recipe
            && Status::of(&verdict) != Status::Failed
            && is_stale(&driver.state, tool, &own) =>
        {
            Err(Finding::from(STOPPED_WORKING).repeated(Repeat::Afresh(1)))
        }
        verdict => verdict,
    };
    with_result_checks(verdict, tool, index, &own).or_else(|finding| {
        let mut finding = unless_replaced(finding, &own);
        if let Some(proof) = made_up_value::excuse(driver, tool, case, &finding, &own) {
            return Ok(proof);
        }
        finding.habit = habits::behind(&finding, driver, tool, case);
        let finding = own.shows(advice::fit_to_case(finding, tool, case, &own));
        let control = control.filter(|control| {
            control.sent.arguments != own.sent.arguments && !finding.is(&[NO_REPLY])
        });
        let compared = control.map(|control| {
            let arguments = shown(control.sent.arguments.as_deref().unwrap_or_default());
            format!("with the valid call {arguments}\nwhich got {}", answer_text(&control.answer))
        });
        Err(finding.row("compared", compared.unwrap_or_default()))
    })
}

/// The calls for one case.
struct Calls<'c> {
    driver: &'c mut Driver,
    tool: &'c Tool,
    case: &'c Case,
    /// The last time that the case itself was sent.
    own: Option<Answered>,
    /// The last control that was sent.
    control: Option<Answered>,
}

impl Calls<'_> {
    /// The judge's verdict. An error ends the test with none.
    fn make_until_judged(&mut self, index: usize) -> Result<Verdict, Finding> {
        let (tool, case, target) = (self.tool, self.case, Arc::clone(&self.driver.target));
        let question = Question {
            kind: case.kind,
            expected: case.expected,
            arguments: case.arguments.as_deref(),
            controls: case.controls.iter().map(|index| &*tool.plan.controls[*index]).collect(),
            earlier: (&tool.plan.cases[..index], &tool.plan.controls),
            has_worked: target.valid_calls.has_succeeded(tool),
            is_known_good: &|name| {
                target.state.values(tool.name()).any(|values| values.contains_key(name))
            },
            is_member: &|text| tool.has_member(text),
            is_valid: &|call| tool.allows(call),
        };
        let mut replies = Vec::new();
        loop {
            let reply = match judge::judge(&question, &replies) {
                Ok(verdict) => return Ok(verdict),
                Err(Need::Recall(arguments)) => self.recall(arguments),
                Err(Need::Case) => {
                    let mut reply = self.send_case()?;
                    if self.own.as_ref().is_some_and(|own| passed_on::may_be_late(own)) {
                        reply = self.send_case()?;
                    }
                    if let Some(verdict) = self.judge_requests()? {
                        return Ok(verdict);
                    }
                    Some(reply)
                }
                Err(Need::Control(arguments)) => Some(self.send_control(&arguments)?),
            };
            match reply {
                Some(Reply::Missing(failed)) if failed.is_start_failure() => {
                    return Err((*failed).into());
                }
                reply => replies.push(reply),
            }
        }
    }

    /// The verdict for a case that has led to a request.
    fn judge_requests(&mut self) -> Result<Option<Verdict>, Finding> {
        let (tool, case) = (self.tool, self.case);
        let is_suspect = case.expected == Expected::Reject
            && self.own.as_ref().is_some_and(|own| !passed_on::missing_values(own).is_empty());
        if let Some(index) = case.controls.first().filter(|_| is_suspect) {
            self.send_control(&tool.plan.controls[*index])?;
        }
        let control = self.control.as_deref().filter(|_| is_suspect);
        Ok(self.own.as_ref().and_then(|own| passed_on::verdict(tool, case, own, control)))
    }

    fn recall(&mut self, arguments: &str) -> Option<Reply> {
        let reply = self.driver.target.valid_calls.recall(self.tool, arguments)?;
        let (name, arguments) = (self.tool.name().to_owned(), Some(arguments.to_owned()));
        self.driver.transcript.push(Entry::Reused(Sent { label: Label::Control, name, arguments }));
        Some(reply)
    }

    fn send_case(&mut self) -> Result<Reply, Finding> {
        let template = Template::OfCase(self.case);
        let answered = match self.case.expected {
            Expected::Accept => valid_call::send(self.driver, self.tool, template, &Label::None)?,
            Expected::Reject => self.driver.attempt(self.tool, template, &Label::None)?,
        };
        Ok(self.own.insert(answered).reply.clone())
    }

    fn send_control(&mut self, arguments: &str) -> Result<Reply, Finding> {
        let planned = |nth| {
            self.case.controls.get(nth).map(|index: &usize| &*self.tool.plan.controls[*index])
        };
        let made = valid_call::send(
            self.driver,
            self.tool,
            Template::Planned(Some(arguments)),
            &Label::Control,
        );
        let reply = match (valid_call::reply_of(&made), &made, planned(0)) {
            (_, Ok(answered), _) => valid_call::as_control(answered),
            (Some(reply), ..) => reply.clone(),
            // The case can do without any control but the call that it was made from.
            (_, Err(finding), Some(base)) if is_withheld(finding) && base != arguments => {
                return if planned(1) == Some(arguments) {
                    self.send_control(base)
                } else {
                    Ok(Reply::NotTheTool)
                };
            }
            _ => return made.map(|answered| answered.reply.clone()),
        };
        // While the judge looks for a property that the case lacks, a call that fails too is not worth showing.
        let is_search = matches!(self.case.kind, Kind::ValidOptional | Kind::ValidMember)
            && ![planned(0), planned(1)].contains(&Some(arguments));
        if !is_search || reply.has_succeeded() {
            self.control = made.ok();
        }
        Ok(reply)
    }
}

/// For the tool's smallest call: whether it has worked for `learn`, and now gets an orderly error.
fn is_stale(state: &State, tool: &Tool, own: &Exchange) -> bool {
    state.has_learned(tool.name())
        && match own.reply.answer() {
            Reply::Unexplained(_) | Reply::UnflaggedError(_) => true,
            Reply::Success => grade::of_exchange(tool, own) == Grade::Failed,
            _ => false,
        }
}

/// The same for a call that was not made, since a learned step or value went wrong.
fn has_stale_step(state: &State, tool: &Tool, finding: &Finding) -> bool {
    let is_learned = match &finding.step {
        Some(step) => !state.own.steps.contains_key(step),
        None => {
            state.learned.tools.contains_key(tool.name())
                && !state.own.tools.contains_key(tool.name())
        }
    };
    let is_whole = state.learned.tools.get(tool.name()).is_none_or(|recipe| !recipe.is_partial);
    let is_servers_doing =
        finding.level == Level::Inconclusive && finding.repeat == Repeat::IfLeftovers;
    finding.is(&[STEP]) && is_learned && is_whole && is_servers_doing
}

/// A result that clients cannot use outweighs any ruling on the arguments but a failure.
fn with_result_checks(verdict: Verdict, tool: &Tool, index: usize, own: &Exchange) -> Verdict {
    // The tool's reply then only tells that its request was refused.
    if let Some(refused) =
        refused_by_clients(&own.flaws()).filter(|_| own.flaws().iter().any(|flaw| flaw.is_request))
    {
        return Err(refused);
    }
    if let Some(denial) = own.denial(tool) {
        return Err(if index == 0 { denial } else { valid_call_fails(&tool.plan.cases[0]) });
    }
    match (own.flaw(tool), verdict) {
        (_, Err(finding)) if finding.has_failed() => Err(finding),
        (Some(flaw), verdict) if verdict.is_ok() || flaw.has_failed() => Err(flaw),
        (_, Err(finding)) if finding.is(&[NOT_THE_TOOL]) => Err(own.not_the_tool()),
        (_, verdict) => verdict,
    }
}

/// Notes what the reply shows beyond the verdict.
fn note_reply(driver: &mut Driver, tool: &Tool, case: &Case, own: &Exchange) {
    let warning = match (case.expected, own.reply.answer()) {
        (Expected::Accept, Reply::UnflaggedError(reply)) if own.requests.is_empty() => {
            let headline =
                format!("a valid call got an error without `isError`: {}", quote(&reply.text));
            warning("error-without-flag", headline, SET_FLAG).about(tool.name()).grouped_by("")
        }
        (Expected::Reject, Reply::Unexplained(error)) => {
            let text = error.text.clone();
            return driver.target.valid_calls.of(tool, |calls| calls.own_refusals.extend([text]));
        }
        (_, Reply::Success)
            if case.kind == Kind::ValidMinimal
                && has_no_text_beside_structure(&own.response["result"]) =>
        {
            let headline = "a result has `structuredContent` and no text, which is all that many hosts show a model";
            warning("off-spec-message", headline, "")
        }
        _ => return,
    };
    driver.warnings.push(warning);
}

fn has_no_text_beside_structure(result: &Value) -> bool {
    // SDKs give no text for a tool that returns nothing, or an empty list.
    let has_data =
        |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    result["structuredContent"].as_object().is_some_and(|members| members.values().any(has_data))
        && result["content"].as_array().is_some_and(Vec::is_empty)
}
