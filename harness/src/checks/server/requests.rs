//! What the `server::` tests share: making requests, and reading their replies as a client does.

use serde_json::{Value, json};

use crate::driver::{Driver, Exchange};
use crate::judge::{is_crash, result};
use crate::outcome::{Cause, Crash, Departure, Doubt, Evidence, ResultFault, ServerFault, Warning};
use crate::reply::{Channel, Message, Reply};
use crate::session::{Call, CallError, Envelope, METHOD_NOT_FOUND, MODERN, Probe, Stage};

const MOST_PAGES: usize = 100;

pub(super) struct Requests<'d> {
    pub(super) driver: &'d mut Driver,
    /// The last request, as the evidence for a failure.
    pub(super) last: Option<Box<Evidence>>,
    pub(super) warnings: Vec<Warning>,
}

/// An orderly reply.
pub(super) struct Answer {
    pub(super) reply: Reply,
    pub(super) channel: Channel,
    /// An empty object unless the response has a result.
    pub(super) result: Value,
}

impl Answer {
    pub(super) fn is_unknown_method(&self) -> bool {
        self.channel == Channel::JsonRpcError(METHOD_NOT_FOUND)
    }
}

/// A request in the usual envelope.
pub(super) fn probe<'p>(method: &'p str, name: &'p str, params: &'p Value) -> Probe<'p> {
    Probe { method, name, params, envelope: Envelope::Usual }
}

impl Requests<'_> {
    pub(super) fn is_modern(&self) -> bool {
        self.driver.target().pool.version() == MODERN
    }

    pub(super) fn warn(&mut self, departure: Departure) {
        self.warnings.push(departure.into());
    }

    /// The entries of a list such as `prompts`. A server that does not declare it has promised none.
    pub(super) fn declared(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        if self.driver.declares(what)? { self.list(what) } else { Ok(Vec::new()) }
    }

    pub(super) fn list(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        let method = format!("{what}/list");
        let first = self.ask(&method, "", &json!({}))?;
        self.pages(&method, what, first)?.ok_or_else(|| ServerFault::NotListed(what).into())
    }

    /// A server with resources need not know of templates.
    pub(super) fn templates(&mut self) -> Result<Vec<Value>, Cause> {
        let method = "resources/templates/list";
        let is_declared = self.driver.declares("resources")?;
        let first = is_declared
            .then(|| self.try_valid("`resources/templates/list`", &probe(method, "", &json!({}))));
        let Some(first) = first.transpose()?.flatten() else { return Ok(Vec::new()) };
        Ok(self.pages(method, "resourceTemplates", first)?.unwrap_or_default())
    }

    /// `None` if a page is an error.
    fn pages(
        &mut self,
        method: &str,
        key: &str,
        first: Answer,
    ) -> Result<Option<Vec<Value>>, Cause> {
        let (mut entries, mut result) = (Vec::new(), first.result);
        for _ in 0..MOST_PAGES {
            let Value::Array(page) = result[key].take() else { return Ok(None) };
            entries.extend(page);
            match result["nextCursor"].take() {
                Value::Null => break,
                cursor => result = self.ask(method, "", &json!({"cursor": cursor}))?.result,
            }
        }
        Ok(Some(entries))
    }

    /// For a request that the server must answer.
    pub(super) fn ask(
        &mut self,
        method: &str,
        name: &str,
        params: &Value,
    ) -> Result<Answer, Cause> {
        let exchange = self.driver.ask(method, name, params)?;
        self.read(exchange, params)
    }

    /// `params` is the request as a failure shows it.
    pub(super) fn call(&mut self, call: &Call, params: &Value) -> Result<Answer, Cause> {
        let exchange = self.driver.call_raw(call)?;
        self.read(exchange, params)
    }

    /// For a valid request that some servers never answer. That is only a warning, about `request`.
    pub(super) fn try_valid(
        &mut self,
        request: &'static str,
        probe: &Probe<'_>,
    ) -> Result<Option<Answer>, Cause> {
        let exchange = self.driver.probe(probe)?;
        match &exchange.response {
            Some(Err(failed)) if failed.stage == Stage::Request && failed.error.is_silence() => {
                self.warn(Departure::Unanswered { request });
                Ok(None)
            }
            Some(Err(failed)) if matches!(failed.error, CallError::HttpStatus { .. }) => Ok(None),
            _ => self.read(exchange, probe.params).map(Some),
        }
    }

    /// For a valid request about something that is not there.
    pub(super) fn expect_not_found(
        &mut self,
        request: &'static str,
        probe: &Probe<'_>,
        codes: &[i64],
    ) -> Result<(), Cause> {
        if let Some(answer) = self.try_valid(request, probe)? {
            self.expect_code(request, Some(answer.channel), codes);
        }
        Ok(())
    }

    /// For a request that no correct client sends, so that whatever comes of it is at most a warning. It should
    /// get an error with one of the `codes`, or any answer if there are none.
    pub(super) fn expect_refusal(
        &mut self,
        request: &'static str,
        probe: &Probe<'_>,
        codes: &[i64],
    ) -> Result<(), Cause> {
        let exchange = self.driver.probe(probe)?;
        match (exchange.reply, exchange.response) {
            (Reply::Transient(error), _) => return Err(Doubt::Transient(error).into()),
            (Reply::Missing(failed), _) if failed.is_start_failure() => {
                return Err(Cause::NoReply(failed));
            }
            (_, Some(Ok(response))) => {
                self.expect_code(request, Some(Message::of(&response).channel), codes)
            }
            (_, Some(Err(failed))) => match failed.error {
                CallError::Ignored if probe.envelope == Envelope::Cut => {}
                CallError::Ignored => self.warn(Departure::Unanswered { request }),
                CallError::HttpStatus { status: 500.., .. } => {
                    self.expect_code(request, None, codes)
                }
                _ if failed.is_breakdown() => self.warn(Departure::EndsOnBadInput { request }),
                _ => {}
            },
            (_, None) => {}
        }
        Ok(())
    }

    fn expect_code(&mut self, request: &'static str, got: Option<Channel>, codes: &[i64]) {
        if let Some(wanted) = codes.first()
            && !codes.iter().any(|code| got == Some(Channel::JsonRpcError(*code)))
        {
            self.warn(Departure::WrongError { request, wanted: *wanted, got });
        }
    }

    fn read(&mut self, mut exchange: Exchange, params: &Value) -> Result<Answer, Cause> {
        exchange.sent = Some(params.to_string());
        self.last = Evidence::of(&exchange);
        let not_the_tool = result::not_the_tool(&exchange);
        let response = exchange.response.and_then(Result::ok).unwrap_or_default();
        let (result, observed) = (response["result"].as_object().cloned(), exchange.observed);
        match exchange.reply {
            Reply::Missing(failed) => Err(Cause::NoReply(failed)),
            Reply::Transient(error) => Err(Doubt::Transient(error).into()),
            _ if !observed.refusals.is_empty() => {
                Err(ResultFault::Refused(observed.refusals).into())
            }
            Reply::NotTheTool if result.is_some() || observed.unmet.is_some() => Err(not_the_tool),
            reply if is_crash(&reply) => Err(Crash::InReply.into()),
            reply => {
                let channel = Message::of(&response).channel;
                Ok(Answer { reply, channel, result: result.unwrap_or_default().into() })
            }
        }
    }
}
