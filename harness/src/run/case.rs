//! One case: the calls that the judge asks for, until it has a cause.

use mcp_verdict_fuzzer::Verdict;

use serde_json::Value;

use super::caller::{Caller, Request};
use super::{Evidence, Runner, defaults, result};
use crate::cause::{Cause, Status};
use crate::driver::Exchange;
use crate::judge::{self, Need, Question};
use crate::lock;
use crate::reply::{Message, Reply};
use crate::suite::Tool;

pub(super) type Ending = (Cause, Option<Box<Evidence>>);

pub(super) fn run(runner: &Runner, caller: &mut Caller<'_>, tool: &Tool, index: usize) -> Ending {
    let (plan, case) = (&tool.plan, &tool.plan.cases[index]);
    let (arguments, is_valid) = (case.arguments.as_deref(), case.expected == Verdict::Accept);
    let state = caller.state;
    let question = Question {
        kind: case.kind,
        expected: case.expected,
        arguments,
        controls: case.controls.iter().map(|index| &*plan.controls[*index]).collect(),
        earlier: (&plan.cases[..index], &plan.controls),
        has_worked: lock(&runner.memory).has_worked(tool.name()),
        is_known_good: &|name| state.values(tool.name()).any(|values| values.contains_key(name)),
        is_valid: &|call| tool.allows(call),
    };
    let (mut replies, mut own, mut control) = (Vec::new(), None, None);
    let cause = loop {
        let reply = match judge::judge(&question, &replies) {
            Ok(cause) => break cause,
            Err(Need::Recall(call)) => lock(&runner.memory).recall(tool.name(), call),
            Err(Need::Case) => {
                let exchange = match arguments.filter(|_| is_valid) {
                    Some(arguments) => caller.call_valid(tool, arguments, Some(case)),
                    None => caller.call(tool, Request::Planned(arguments, Some(case))),
                };
                Some(own.insert((exchange, caller.lease.stderr())).0.reply.clone())
            }
            Err(Need::Control(call)) => {
                let exchange = caller.call_valid(tool, &call, None);
                Some(control.insert((call, exchange)).1.reply.clone())
            }
        };
        match reply {
            Some(Reply::Missing(failed)) if failed.is_start_failure() => {
                return (Cause::NoReply(failed), None);
            }
            Some(Reply::Unsent(error)) => return (Cause::Step(error), None),
            reply => replies.push(reply),
        }
    };
    let (exchange, stderr) = own.expect("the judge first asks for the case");
    lock(&runner.memory).note_case(tool.name(), is_valid, &exchange.reply);
    let cause = match &exchange.response {
        Some(Ok(response)) if is_denied(tool, &exchange.reply, response) => {
            match &plan.cases[..index] {
                [first, ..] => Cause::ValidCallFails { test: first.name.clone() },
                [] => Cause::UnknownTool,
            }
        }
        Some(Ok(response)) if cause.status() != Status::Failed => {
            let flaw =
                result::check(tool, exchange.reply.answer(), response, runner.session.version());
            flaw.filter(|flaw| cause == Cause::Proven || flaw.status() == Status::Failed)
                .unwrap_or(cause)
        }
        _ => cause,
    };
    if cause == Cause::Proven {
        if let Some(argument) = defaults::not_applied(caller, tool, case) {
            lock(&runner.memory)
                .tools
                .entry(tool.name().to_owned())
                .or_default()
                .unapplied_defaults
                .insert(argument);
        }
        return (cause, None);
    }
    let control = control.and_then(|(call, exchange)| {
        let Evidence { sent, reply, .. } = evidence(exchange, String::new())?;
        Some((sent.unwrap_or_else(|| call.into_owned()), reply))
    });
    (cause, evidence(exchange, stderr).map(|own| Box::new(Evidence { control, ..own })))
}

/// The test that `require-success` adds: the tool's valid calls, until one gets a real success.
pub(super) fn works(runner: &Runner, caller: &mut Caller<'_>, tool: &Tool) -> Ending {
    let accepted = tool.plan.cases.iter().filter(|case| case.expected == Verdict::Accept);
    let calls = accepted
        .filter_map(|case| case.arguments.as_deref())
        .chain(tool.plan.controls.iter().map(|call| &**call));
    let mut first = None;
    for call in calls {
        let memory = lock(&runner.memory);
        if memory.has_worked(tool.name()) {
            break;
        }
        // The first is made in any case, for the failure to show.
        let is_tried = first.is_some() && memory.recall(tool.name(), call).is_some();
        drop(memory);
        if is_tried {
            continue;
        }
        let exchange = caller.call_valid(tool, call, None);
        match exchange.reply {
            Reply::Missing(failed) => return (Cause::NoReply(failed), None),
            Reply::Unsent(error) => return (Cause::Step(error), None),
            _ => first = first.or(evidence(exchange, caller.lease.stderr())),
        }
    }
    if lock(&runner.memory).has_worked(tool.name()) {
        (Cause::Proven, None)
    } else {
        (Cause::NeverWorked, first.map(Box::new))
    }
}

fn is_denied(tool: &Tool, reply: &Reply, response: &Value) -> bool {
    let is_error = !matches!(reply.answer(), Reply::Success);
    let takes_tool_names =
        || tool.definition["inputSchema"].to_string().to_lowercase().contains("tool");
    is_error && Message::of(response).denies(tool.name(), takes_tool_names)
}

pub(super) fn evidence(exchange: Exchange, stderr: String) -> Option<Evidence> {
    let reply = exchange.response?.map(|response| Message::of(&response));
    Some(Evidence { sent: exchange.sent, reply, control: None, stderr })
}
