//! What the `server::` tests share: requests that are for no tool in particular.

use serde_json::{Value, json};

use crate::driver::{Driver, Exchange};
use crate::judge::is_crash;
use crate::outcome::{Cause, Crash, Doubt, Evidence, Outcome, ServerFault};
use crate::reply::Reply;
use crate::session::Call;

const MOST_PAGES: usize = 100;

/// Makes requests, and keeps the last one as the evidence for a failure.
pub(super) struct Probe<'d> {
    pub(super) driver: &'d mut Driver,
    pub(super) last: Option<Box<Evidence>>,
}

/// An orderly reply.
pub(super) struct Answer {
    pub(super) reply: Reply,
    /// An empty object unless the response has a result.
    pub(super) result: Value,
}

/// The test passes unless `check` fails.
pub(super) fn run(driver: &mut Driver, check: fn(&mut Probe<'_>) -> Result<(), Cause>) -> Outcome {
    let mut probe = Probe { driver, last: None };
    match check(&mut probe) {
        Ok(()) => Cause::Proven.into(),
        Err(cause) => Outcome::new(cause, probe.last),
    }
}

impl Probe<'_> {
    /// The entries of a list such as `prompts`. A server that does not declare it has promised none.
    pub(super) fn declared(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        if self.driver.declares(what)? { self.list(what) } else { Ok(Vec::new()) }
    }

    pub(super) fn list(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        let (mut entries, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_PAGES {
            let mut result = self.ask(&format!("{what}/list"), "", &params)?.result;
            let Value::Array(page) = result[what].take() else {
                return Err(ServerFault::NotListed(what).into());
            };
            entries.extend(page);
            match result["nextCursor"].take() {
                Value::Null => break,
                cursor => params = json!({"cursor": cursor}),
            }
        }
        Ok(entries)
    }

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

    fn read(&mut self, mut exchange: Exchange, params: &Value) -> Result<Answer, Cause> {
        exchange.sent = Some(params.to_string());
        self.last = Evidence::of(&exchange);
        let response = exchange.response.and_then(Result::ok).unwrap_or_default();
        let result = response["result"].as_object().cloned();
        match exchange.reply {
            Reply::Missing(failed) => Err(Cause::NoReply(failed)),
            Reply::Transient(error) => Err(Doubt::Transient(error).into()),
            Reply::NotTheTool if result.is_some() => Err(Doubt::NotTheTool.into()),
            reply if is_crash(&reply) => Err(Crash::InReply.into()),
            reply => Ok(Answer { reply, result: result.unwrap_or_default().into() }),
        }
    }
}
