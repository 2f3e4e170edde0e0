//! What the `server::` tests share: making requests, and reading their replies as a client does.

use serde_json::{Value, json};

use super::SERVE;
use crate::driver::{Answered, Driver};
use crate::exchange::faults::is_crash;
use crate::exchange::{Exchange, faults, refused_by_clients};
use crate::reply::{Channel, Reply};
use crate::session::{CallError, Envelope, METHOD_NOT_FOUND, MODERN, Probe, SessionError, Stage};
use crate::verdict::{Finding, Found, Proof, Verdict, failure, warning};

const MOST_PAGES: usize = 100;

pub(super) struct Requests<'d> {
    pub(super) driver: &'d mut Driver,
    /// How many requests the server has answered in order, or has at least got past.
    pub(super) sound: usize,
}

impl Exchange {
    pub(super) fn channel(&self) -> Option<Channel> {
        self.answer.as_ref().ok().map(|message| message.channel)
    }

    pub(super) fn is_unknown_method(&self) -> bool {
        self.channel() == Some(Channel::JsonRpcError(METHOD_NOT_FOUND))
    }
}

impl Requests<'_> {
    pub(super) fn proof(&self) -> Verdict {
        Proof::of_matches(self.sound)
    }

    pub(super) fn is_modern(&self) -> bool {
        self.driver.target.pool.version() == MODERN
    }

    pub(super) fn warn(&mut self, name: &'static str, headline: impl Into<String>) {
        self.driver.warnings.push(warning(name, headline, ""));
    }

    pub(super) fn declares(&mut self, what: &str) -> Result<bool, Finding> {
        Ok(self.driver.greeting()?.response["result"]["capabilities"][what].is_object())
    }

    /// The entries of a list such as `prompts`. A server that does not declare it has promised none.
    pub(super) fn declared(&mut self, what: &'static str) -> Result<Vec<Value>, Finding> {
        if self.declares(what)? { self.list(what) } else { Ok(Vec::new()) }
    }

    /// The same, with a warning if the server has entries that it does not declare.
    pub(super) fn offered(&mut self, what: &'static str) -> Result<Vec<Value>, Finding> {
        if !self.declares(what)? {
            // No client asks for this, so any answer will do.
            let listed = self.survives(
                &format!("`{what}/list`"),
                &Probe::new(&format!("{what}/list"), "", &json!({})),
            )?;
            if listed.response["result"][what][0].is_object() {
                self.warn(
                    "undeclared-capability",
                    format!(
                        "the server has {what}, and does not declare them, so clients will not ask"
                    ),
                );
            }
        }
        self.declared(what)
    }

    pub(super) fn list(&mut self, what: &'static str) -> Result<Vec<Value>, Finding> {
        let method = format!("{what}/list");
        let first = self.ask(&method, "", &json!({}))?;
        let (entries, broken) = self.pages(&method, what, first)?;
        let headline = format!("the server declares `{what}`, but `{method}` gives no list");
        broken.map_or(Ok(entries), |page| Err(page.shows(failure("not-listed", headline, SERVE))))
    }

    /// A server with resources need not know of templates.
    pub(super) fn templates(&mut self) -> Result<Vec<Value>, Finding> {
        let method = "resources/templates/list";
        let first = self
            .declares("resources")?
            .then(|| self.try_valid(&format!("`{method}`"), &Probe::new(method, "", &json!({}))));
        let Some(first) = first.transpose()?.flatten() else { return Ok(Vec::new()) };
        Ok(self.pages(method, "resourceTemplates", first)?.0)
    }

    /// The entries, and the page that has no list, if there is one.
    fn pages(
        &mut self,
        method: &str,
        key: &str,
        mut page: Answered,
    ) -> Result<(Vec<Value>, Option<Answered>), Finding> {
        let mut entries = Vec::new();
        for _ in 0..MOST_PAGES {
            let Some(more) = page.response["result"][key].as_array() else {
                return Ok((entries, Some(page)));
            };
            entries.extend_from_slice(more);
            match &page.response["result"]["nextCursor"] {
                Value::Null => break,
                cursor => page = self.ask(method, "", &json!({"cursor": cursor}))?,
            }
        }
        Ok((entries, None))
    }

    /// For a request that the server must answer.
    pub(super) fn ask(
        &mut self,
        method: &str,
        name: &str,
        params: &Value,
    ) -> Result<Answered, Finding> {
        let answered = self.driver.ask(&Probe::new(method, name, params), false)?;
        self.read(answered)
    }

    /// For a valid request that some servers never answer. That is only a warning, about `request`.
    pub(super) fn try_valid(
        &mut self,
        request: &str,
        probe: &Probe<'_>,
    ) -> Result<Option<Answered>, Finding> {
        let answered = self.driver.ask(probe, true)?;
        match &answered.answer {
            Err(failed) if failed.stage == Stage::Request && failed.error.is_silence() => {
                self.warn("unanswered", format!("{request} gets no answer"));
                Ok(None)
            }
            Err(failed) if matches!(failed.error, CallError::HttpStatus { .. }) => Ok(None),
            _ => self.read(answered).map(Some),
        }
    }

    /// For a valid request about something that is not there.
    pub(super) fn expect_not_found(
        &mut self,
        request: &str,
        probe: &Probe<'_>,
        codes: &[i64],
    ) -> Result<(), Finding> {
        let answered = self.try_valid(request, probe)?;
        answered.iter().for_each(|answered| self.expect_code(request, answered.channel(), codes));
        Ok(())
    }

    /// For a request that no correct client sends. It should get an error with one of the `codes`, or any answer if
    /// there are none.
    pub(super) fn expect_refusal(
        &mut self,
        request: &str,
        probe: &Probe<'_>,
        codes: &[i64],
    ) -> Result<(), Finding> {
        let answered = self.survives(request, probe)?;
        match answered.answer.as_ref().map_err(|failed| &failed.error) {
            Err(CallError::Ignored) if probe.envelope != Envelope::Cut => {
                self.warn("unanswered", format!("{request} gets no answer"))
            }
            Ok(_) | Err(CallError::HttpStatus { status: 500.., .. }) => {
                self.expect_code(request, answered.channel(), codes)
            }
            _ => {}
        }
        Ok(())
    }

    /// It fails only if the server exits over a request that is well-formed JSON-RPC.
    fn survives(&mut self, request: &str, probe: &Probe<'_>) -> Result<Answered, Finding> {
        let answered = self.driver.ask(probe, true)?;
        // Whatever error such a request gets, it is an answer.
        self.driver.noticed = None;
        // Over HTTP, a closed connection does not show that the server has ended.
        let is_ours = self.driver.target.pool.starts_server();
        let has_exited = |failed: &SessionError| is_ours && failed.has_exited();
        match &answered.reply {
            Reply::Transient(error) => return Err(error.clone().into()),
            Reply::Missing(failed) if failed.is_start_failure() || has_exited(failed) && probe.envelope != Envelope::Cut => {
                let advice = "Answer any well-formed request, if only with an error. Where your SDK reads it before \
                              your code does, update the SDK.";
                let finding = Finding::from(SessionError::clone(failed));
                return Err(answered.shows(Box::new(Found { advice: advice.into(), ..*finding })));
            }
            Reply::Missing(failed) if failed.is_breakdown() => self.driver.warnings.push(warning(
                "ends-on-bad-input",
                format!("after {request}, the server ends or stops answering"),
                "An SDK reads the input before your code does, so only a newer one can mend this. No correct \
                 client sends such input.",
            )),
            _ => self.sound += 1,
        }
        Ok(answered)
    }

    fn expect_code(&mut self, request: &str, got: Option<Channel>, codes: &[i64]) {
        let got = match got {
            Some(Channel::JsonRpcError(code)) if codes.contains(&code) => return,
            Some(Channel::JsonRpcError(code)) => format!("the error {code}"),
            Some(_) => "a result".to_owned(),
            None => "an HTTP server error".to_owned(),
        };
        if let Some(wanted) = codes.first() {
            self.warn(
                "wrong-error",
                format!("{request} gets {got}, where the specification has the error {wanted}"),
            );
        }
    }

    fn read(&mut self, answered: Answered) -> Result<Answered, Finding> {
        let is_result = answered.response["result"].is_object();
        let fault = match &answered.reply {
            Reply::Missing(_) | Reply::Transient(_) => faults::of_reply(&answered.reply),
            reply => refused_by_clients(&answered.flaws()).or_else(|| match reply {
                Reply::NotTheTool if is_result || answered.unmet().is_some() => {
                    Some(answered.not_the_tool())
                }
                _ => faults::of_reply(reply).filter(|_| is_crash(reply)),
            }),
        };
        self.sound += usize::from(fault.is_none());
        fault.map_or(Ok(answered.clone()), |fault| Err(answered.shows(fault)))
    }
}
