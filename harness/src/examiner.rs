//! Makes one case's call, and its controls if the judge asks, and puts the ruling into words.

use std::sync::{Arc, Mutex};

use mcp_verdict_fuzzer::Verdict;
use mcp_verdict_fuzzer::internal::{self, Fit, RunSettings, Validator};
use serde_json::Value;
use std::collections::HashMap;

use crate::judge::{self, Controls, Doubt, Failure, Reply, Ruling, ToolError};
use crate::outcome::{Outcome, Status};
use crate::pool::{Breakage, Lease, Pool, Stage, lock};
use crate::remedy::Remedy;
use crate::table::{Case, Tool};

const SHOWN_REPLY: usize = 600;
const SHOWN_RULE: usize = 160;
const SUGGESTED_WORDS: usize = 8;

pub(crate) struct Examiner {
    settings: RunSettings,
    /// Whether a valid call is refused, by tool and arguments. Accept cases fill in most of it.
    refused: Mutex<HashMap<(&'static str, &'static str), bool>>,
    definitions: Mutex<HashMap<&'static str, Arc<Definition>>>,
}

struct Definition {
    input: Value,
    output: Option<Result<Validator, internal::SchemaError>>,
}

struct CaseControls<'e, 'p> {
    examiner: &'e Examiner,
    lease: &'e mut Lease<'p>,
    tool: &'static Tool,
    remaining: std::iter::Flatten<std::slice::Iter<'static, Option<usize>>>,
    /// The last one that was sent, and what came back.
    last: Option<(&'static str, Result<Value, Breakage>)>,
}

impl Controls for CaseControls<'_, '_> {
    fn is_base_refused(&mut self) -> bool {
        let Some(base) = self.remaining.clone().next().map(|index| self.tool.controls[*index])
        else {
            return false;
        };
        let known = lock(&self.examiner.refused).get(&(self.tool.name, base)).copied();
        known.unwrap_or_else(|| matches!(self.next(), Some((_, Reply::Refusal(_)))))
    }

    fn next(&mut self) -> Option<(&str, Reply)> {
        let arguments = self.tool.controls[*self.remaining.next()?];
        let response = self.lease.call(self.tool, Some(arguments));
        let reply = self.examiner.classify_valid(self.tool, arguments, &response);
        self.last = Some((arguments, response));
        Some((arguments, reply))
    }
}

impl Examiner {
    pub(crate) fn new(settings: RunSettings) -> Self {
        Self { settings, refused: Mutex::default(), definitions: Mutex::default() }
    }

    pub(crate) fn examine(&self, pool: &Pool, tool: &'static Tool, case: &'static Case) -> Outcome {
        let mut lease = pool.lease();
        let response = lease.check_startup().and_then(|()| lease.call(tool, case.arguments));
        let reply = match case.arguments.filter(|_| case.expected == Verdict::Accept) {
            Some(arguments) => self.classify_valid(tool, arguments, &response),
            None => self.classify(&response),
        };
        let response = match response {
            Ok(response) => response,
            Err(breakage) => return self.with_rule(breakage.into(), tool, case),
        };
        let mut controls = CaseControls {
            examiner: self,
            lease: &mut lease,
            tool,
            remaining: case.controls.iter().flatten(),
            last: None,
        };
        let ruling =
            judge::judge(case.expected, case.arguments.unwrap_or("{}"), &reply, &mut controls);
        let control = controls.last;
        if let Some((_, Err(breakage))) = &control
            && breakage.stage == Stage::Start
        {
            return breakage.clone().into();
        }
        let mut outcome = match ruling {
            Ruling::Pass if matches!(reply, Reply::Success) && tool.may_have("outputSchema") => {
                self.check_output(pool, tool, &response)
            }
            Ruling::Pass => Outcome::passed(),
            Ruling::Fail(failure) => failed(failure, case, reply.error()),
            Ruling::Inconclusive(doubt) => inconclusive(doubt),
        };
        if outcome.status == Status::Passed {
            return outcome;
        }
        let show = |response: &Value| {
            pool.secrets.excerpt(&internal::compact(body(response)), SHOWN_REPLY)
        };
        let shown_control = match control {
            Some((arguments, answer)) => {
                let answer = answer.as_ref().map_or_else(|breakage| breakage.message.clone(), show);
                format!("{}\ngot {answer}", internal::excerpt(arguments, SHOWN_REPLY))
            }
            None => String::new(),
        };
        outcome = self
            .with_rule(outcome, tool, case)
            .with("reply", show(&response))
            .with("control", shown_control);
        if let (Ruling::Fail(Failure::OnlyThisFails), Some(error)) = (ruling, reply.error()) {
            outcome = outcome
                .with("to allow", business_errors_line(&pool.secrets.hide(&error.text), case));
        }
        if outcome.status == Status::Failed { outcome.with("stderr", lease.log()) } else { outcome }
    }

    fn classify(&self, response: &Result<Value, Breakage>) -> Reply {
        response.as_ref().map_or(Reply::Broken, |response| Reply::of(response, &self.settings))
    }

    fn classify_valid(
        &self,
        tool: &'static Tool,
        arguments: &'static str,
        response: &Result<Value, Breakage>,
    ) -> Reply {
        let reply = self.classify(response);
        lock(&self.refused).insert((tool.name, arguments), matches!(reply, Reply::Refusal(_)));
        reply
    }

    fn definition(&self, tool: &'static Tool) -> Arc<Definition> {
        let parse = || {
            let mut definition = tool.parse_definition();
            let output = definition
                .get("outputSchema")
                .filter(|schema| !schema.is_null())
                .map(Validator::new);
            Arc::new(Definition { input: definition["inputSchema"].take(), output })
        };
        Arc::clone(lock(&self.definitions).entry(tool.name).or_insert_with(parse))
    }

    fn check_output(&self, pool: &Pool, tool: &'static Tool, response: &Value) -> Outcome {
        let violation = match (
            &self.definition(tool).output,
            response["result"].get("structuredContent"),
        ) {
            (None, _) => None,
            (Some(Err(flaw)), _) => {
                return Outcome::new(
                    Status::Inconclusive,
                    format!("the `outputSchema` is invalid {flaw}"),
                    Some(Remedy::Schema),
                );
            }
            (Some(Ok(_)), None) => Some("it has no `structuredContent`".to_owned()),
            (Some(Ok(schema)), Some(content)) => match schema.check(content) {
                Fit::Fits | Fit::Disputed => None,
                Fit::Breaks(violation) => Some(violation),
                Fit::TooLarge => {
                    let headline =
                        "checking the result against its `outputSchema` is past the limit on work";
                    return Outcome::new(Status::Inconclusive, headline, None);
                }
            },
        };
        violation.map_or_else(Outcome::passed, |violation| {
            let violation = pool.secrets.excerpt(&violation, SHOWN_REPLY);
            Outcome::failed(
                format!("the result does not fit the tool's `outputSchema`: {violation}"),
                Remedy::OutputSchema,
            )
        })
    }

    fn with_rule(&self, mut outcome: Outcome, tool: &'static Tool, case: &Case) -> Outcome {
        if outcome.status == Status::Ignored {
            return outcome;
        }
        let place = internal::printable(case.schema_path);
        let rule = match self
            .definition(tool)
            .input
            .pointer(case.schema_path)
            .filter(|_| !place.is_empty())
        {
            Some(rule) => {
                format!("#{place} = {}", internal::excerpt(&internal::compact(rule), SHOWN_RULE))
            }
            None => "the schema as a whole".to_owned(),
        };
        outcome.evidence.insert(0, ("rule", rule));
        outcome
    }
}

fn body(response: &Value) -> &Value {
    response.get("error").filter(|error| error.is_object()).unwrap_or(&response["result"])
}

fn failed(failure: Failure, case: &Case, error: Option<&ToolError>) -> Outcome {
    let cause = || Remedy::for_refused(case, error.map_or("", |error| &error.text));
    match failure {
        Failure::Broken => {
            Outcome::failed("the server panicked, or its result is not an object", Remedy::Crash)
        }
        Failure::Accepted if error.is_some() => Outcome::failed(
            "the server accepted a call that breaks its schema, and then met a business error",
            Remedy::for_accepted(case),
        ),
        Failure::Accepted => Outcome::failed(
            "the server accepted a call that breaks its schema",
            Remedy::for_accepted(case),
        ),
        Failure::Refused => Outcome::failed(
            "the server refused a call that its schema allows",
            cause().unwrap_or(Remedy::DeclareLimit),
        ),
        Failure::OnlyThisFails => Outcome::failed(
            "a call that the schema allows got an error, while its controls succeed",
            cause().unwrap_or(Remedy::ClassifyError),
        ),
        Failure::InternalError => Outcome::failed(
            "the server met an internal error instead of refusing the call",
            Remedy::ReportAsRefusal,
        ),
    }
}

fn inconclusive(doubt: Doubt) -> Outcome {
    let (headline, remedy) = match doubt {
        Doubt::NotTheTool => ("the protocol answered, not the tool", Remedy::Protocol),
        Doubt::ControlFails => {
            ("the call got an error, and a valid control call fails too", Remedy::KnownGood)
        }
        Doubt::ControlRefused => (
            "the call was refused, but so is the valid call that it was made from",
            Remedy::FixValidCall,
        ),
        Doubt::SameError => {
            ("the call got an error, but a valid call gets the same one", Remedy::KnownGood)
        }
    };
    Outcome::new(Status::Inconclusive, headline, Some(remedy))
}

/// The setting that would class this error as business: its longest stretch that echoes no value.
fn business_errors_line(error: &str, case: &Case) -> String {
    fn values(value: &Value) -> Vec<String> {
        match value {
            Value::String(text) if text.is_empty() => Vec::new(),
            Value::String(text) => vec![text.clone()],
            Value::Array(items) => items.iter().flat_map(values).collect(),
            Value::Object(members) => members.values().flat_map(values).collect(),
            other => vec![other.to_string()],
        }
    }
    let echoes = values(
        &case.arguments.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default(),
    );
    let is_echo = |word: &&str| {
        echoes.iter().any(|echo| {
            word.contains(echo.as_str()) && (echo.len() > 2 || !word.contains(char::is_alphabetic))
        })
    };
    let words: Vec<_> = error.lines().next().unwrap_or_default().split(' ').collect();
    let stretch = words
        .split(is_echo)
        .max_by_key(|stretch| stretch.len())
        .filter(|stretch| !stretch.is_empty())
        .unwrap_or(&words);
    let text: String =
        stretch[..stretch.len().min(SUGGESTED_WORDS)].join(" ").chars().take(100).collect();
    let regex = if text.is_empty() { "^$".to_owned() } else { regex_syntax::escape(&text) };
    format!("business-errors = [{}]", internal::compact(&regex.into()))
}
