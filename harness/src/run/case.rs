//! One case: the calls that the judge asks for, until it has a cause.

use mcp_verdict_fuzzer::internal::{self, Fit};
use mcp_verdict_fuzzer::{Case, Verdict};
use serde_json::Value;

use super::{Evidence, Runner};
use crate::cause::Cause;
use crate::judge::{self, Need, Question, Reply};
use crate::session::{Lease, SessionError, Stage};
use crate::suite::Tool;

pub(super) struct CaseRun<'r> {
    runner: &'r Runner,
    lease: Lease<'r>,
    tool: &'r Tool,
    case: &'r Case,
    response: Value,
    control: Option<(String, Result<Value, SessionError>)>,
}

impl<'r> CaseRun<'r> {
    pub(super) fn new(runner: &'r Runner, tool: &'r Tool, case: &'r Case) -> Self {
        Self {
            runner,
            lease: runner.session.lease(),
            tool,
            case,
            response: Value::Null,
            control: None,
        }
    }

    pub(super) fn finish(mut self) -> (Cause, Option<Box<Evidence>>) {
        let mut replies = Vec::new();
        let cause = match self.judge(&mut replies) {
            Ok(Cause::Proven) if matches!(replies[0], Some(Reply::Success)) => self.check_output(),
            Ok(cause) => cause,
            Err(error) => return (error.into(), None),
        };
        if cause == Cause::Proven {
            return (cause, None);
        }
        let body = |response: &Value| {
            internal::compact(
                response
                    .get("error")
                    .filter(|error| error.is_object())
                    .unwrap_or(&response["result"]),
            )
        };
        let evidence = Evidence {
            reply: body(&self.response),
            error: replies[0].as_ref().and_then(Reply::error).map(|error| error.text.clone()),
            control: self
                .control
                .take()
                .map(|(call, answer)| (call, answer.map(|response| body(&response)))),
            stderr: self.lease.stderr(),
        };
        (cause, Some(Box::new(evidence)))
    }

    fn judge(&mut self, replies: &mut Vec<Option<Reply>>) -> Result<Cause, SessionError> {
        let (tool, case) = (self.tool, self.case);
        let controls = case.controls.iter().map(|index| &*tool.plan.controls[*index]).collect();
        let question =
            Question { expected: case.expected, arguments: case.arguments.as_deref(), controls };
        self.lease.check_startup()?;
        loop {
            let reply = match judge::judge(&question, replies) {
                Ok(cause) => return Ok(cause),
                Err(Need::Case) => Some(self.send_case()?),
                Err(Need::Control(arguments)) => Some(self.send_control(arguments)?),
                Err(Need::Recall(arguments)) => self.runner.memory.recall(tool.name(), arguments),
            };
            replies.push(reply);
        }
    }

    fn send_case(&mut self) -> Result<Reply, SessionError> {
        let arguments = self.case.arguments.as_deref();
        self.response = self.lease.call(&self.tool.call(arguments))?;
        let reply = Reply::of(&self.response, &self.runner.list.settings);
        if let Some(arguments) = arguments.filter(|_| self.case.expected == Verdict::Accept) {
            self.runner.memory.remember(self.tool.name(), arguments, &reply);
        }
        Ok(reply)
    }

    fn send_control(&mut self, arguments: &str) -> Result<Reply, SessionError> {
        let answer = self.lease.call(&self.tool.call(Some(arguments)));
        let reply = match &answer {
            Ok(response) => Reply::of(response, &self.runner.list.settings),
            Err(error) if error.stage == Stage::Connecting => return Err(error.clone()),
            Err(_) => Reply::Broken,
        };
        self.runner.memory.remember(self.tool.name(), arguments, &reply);
        self.control = Some((arguments.to_owned(), answer));
        Ok(reply)
    }

    fn check_output(&self) -> Cause {
        match (self.tool.output_schema(), self.response["result"].get("structuredContent")) {
            (None, _) => Cause::Proven,
            (Some(Err(error)), _) => Cause::InvalidOutputSchema(error.clone()),
            (Some(Ok(_)), None) => Cause::NoStructuredContent,
            (Some(Ok(schema)), Some(content)) => match schema.check(content) {
                Fit::Fits | Fit::Disputed => Cause::Proven,
                Fit::Breaks(violation) => Cause::BreaksOutputSchema(violation),
                Fit::TooLarge => Cause::ResultTooLarge,
            },
        }
    }
}
