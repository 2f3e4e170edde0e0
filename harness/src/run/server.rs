//! The tests about the server as a whole: calls that are for no tool, its prompts and its resources.

use serde_json::{Value, json};

use super::caller::Caller;
use super::case::{Ending, evidence};
use super::{Evidence, Runner};
use crate::cause::{Cause, ServerFault};
use crate::driver::Exchange;
use crate::judge::is_crash;
use crate::lock;
use crate::reply::Reply;
use crate::reply::wordings::{TEMPLATE, UNKNOWN_PROMPT};
use crate::session::{Call, CallError, Lease, SessionError};

const NO_SUCH_TOOL: &str = "mcp_verdict_no_such_tool";
const NO_OBJECTS: [&str; 2] = ["\"five\"", "[5]"];
const MOST_PAGES: usize = 100;
const MOST_PROMPTS: usize = 50;
const MOST_READS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    UnknownTool,
    MalformedCall,
    Prompts,
    Resources,
}

impl Check {
    pub(super) const ALL: [Self; 4] =
        [Self::UnknownTool, Self::MalformedCall, Self::Prompts, Self::Resources];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::UnknownTool => "server::unknown_tool",
            Self::MalformedCall => "server::malformed_call",
            Self::Prompts => "server::prompts",
            Self::Resources => "server::resources",
        }
    }

    pub(super) fn run(self, runner: &Runner, caller: &mut Caller<'_>) -> Ending {
        let mut asker = Asker { runner, caller, last: None };
        let checked = match self {
            Self::UnknownTool => asker.unknown_tool(),
            Self::MalformedCall => asker.malformed_call(),
            Self::Prompts => asker.prompts(),
            Self::Resources => asker.resources(),
        };
        checked.map_or_else(|cause| (cause, asker.last.map(Box::new)), |()| (Cause::Proven, None))
    }
}

struct Asker<'a, 'r> {
    runner: &'a Runner,
    caller: &'a mut Caller<'r>,
    last: Option<Evidence>,
}

impl Asker<'_, '_> {
    fn unknown_tool(&mut self) -> Result<(), Cause> {
        let call = Call::plain(NO_SUCH_TOOL, "{}");

        if matches!(
            self.hear(&json!({"name": NO_SUCH_TOOL}), |lease| lease.call(&call, true))?.0,
            Reply::Success | Reply::UnflaggedError(_)
        ) {
            return Err(ServerFault::TakesUnknownTool.into());
        }
        self.compare_tool_order();
        Ok(())
    }

    /// An order that comes from a hash map changes only from one start to the next.
    fn compare_tool_order(&mut self) {
        if self.runner.list.suite.tools.len() < 2
            || self.runner.list.settings.allowed.contains(&"unstable-tool-order")
        {
            return;
        }
        let names = |asker: &mut Self| {
            Some(
                asker
                    .list("tools")
                    .ok()?
                    .into_iter()
                    .map(|tool| tool["name"].to_string())
                    .collect::<Vec<_>>(),
            )
        };
        let Some(mut before) = names(self) else { return };
        self.caller.lease.note_use(false);
        self.caller.start_afresh();
        if let Some(mut after) = names(self).filter(|after| *after != before) {
            before.sort();
            after.sort();
            lock(&self.runner.memory).has_unstable_order = before == after;
        }
    }

    fn malformed_call(&mut self) -> Result<(), Cause> {
        let tools = self.runner.list.suite.tools.iter().filter(|tool| self.runner.may_call(tool));
        let tools = tools.filter(|tool| {
            !self.runner.session.mirrors_arguments() || tool.invalid_header().is_none()
        });
        let tool = tools.min_by_key(|tool| !tool.is_read_only()).ok_or(Cause::NoToolToCall)?;
        for arguments in NO_OBJECTS {
            let request = json!({"name": tool.name(), "arguments": serde_json::from_str::<Value>(arguments).ok()});
            let call = tool.call(Some(arguments));
            match self.hear(&request, |lease| lease.call(&call, true)) {
                // It may drop what it cannot read, or HTTP may turn it away.
                Err(Cause::NoReply(failed)) if failed.error.is_timeout() => {
                    return Err(Cause::SilentOnMalformed);
                }
                Err(Cause::NoReply(failed))
                    if matches!(failed.error, CallError::HttpStatus { status: 400..500, .. }) => {}
                exchange => drop(exchange?),
            }
        }
        Ok(())
    }

    fn prompts(&mut self) -> Result<(), Cause> {
        for prompt in self.declared("prompts")?.iter().take(MOST_PROMPTS) {
            let name = prompt["name"].as_str().unwrap_or_default();
            let listed = prompt["arguments"].as_array().into_iter().flatten();
            let required: Vec<_> = listed
                .filter(|argument| argument["required"] == true)
                .filter_map(|argument| argument["name"].as_str())
                .collect();
            let mut get = |left_out: Option<&str>| {
                let sent = required.iter().filter(|name| Some(**name) != left_out);
                let arguments: Value = sent.map(|name| (*name, "sample")).collect();
                self.ask("prompts/get", name, &json!({"name": name, "arguments": arguments}))
            };
            let (reply, result) = get(None)?;
            // A made-up value may rightly be refused.
            let is_excused = !required.is_empty()
                && reply.error().is_some_and(|error| !UNKNOWN_PROMPT.is_in(&error.text));
            if !result["messages"].is_array() && !is_excused {
                return Err(ServerFault::PromptNotGiven(name.to_owned()).into());
            }
            for argument in &required {
                if get(Some(argument))?.1["messages"].is_array() {
                    return Err(ServerFault::PromptLacks {
                        prompt: name.to_owned(),
                        argument: (*argument).to_owned(),
                    }
                    .into());
                }
            }
        }
        Ok(())
    }

    fn resources(&mut self) -> Result<(), Cause> {
        let resources = self.declared("resources")?;
        let uris = || resources.iter().map(|resource| resource["uri"].as_str().unwrap_or_default());
        if let Some(uri) = uris().find(|uri| TEMPLATE.is_in(uri)) {
            self.last = None;
            return Err(ServerFault::TemplateAsResource(uri.to_owned()).into());
        }
        // A client fetches an address on the web by itself.
        for uri in uris()
            .filter(|uri| !uri.starts_with("http://") && !uri.starts_with("https://"))
            .take(MOST_READS)
        {
            match self.ask("resources/read", uri, &json!({"uri": uri})) {
                Err(Cause::NoReply(failed)) if failed.error == CallError::TooLarge => {}
                exchange
                    if exchange
                        .as_ref()
                        .is_ok_and(|(_, result)| !result["contents"].is_array()) =>
                {
                    return Err(ServerFault::ResourceNotRead(uri.to_owned()).into());
                }
                exchange => drop(exchange?),
            }
        }
        Ok(())
    }

    /// The entries of a list. A server that does not declare the capability has promised none.
    fn declared(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        if self.caller.lease.declares(what)? { self.list(what) } else { Ok(Vec::new()) }
    }

    fn list(&mut self, what: &'static str) -> Result<Vec<Value>, Cause> {
        let (mut entries, mut params) = (Vec::new(), json!({}));
        for _ in 0..MOST_PAGES {
            let (_, mut result) = self.ask(&format!("{what}/list"), "", &params)?;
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

    fn ask(&mut self, method: &str, name: &str, params: &Value) -> Result<(Reply, Value), Cause> {
        self.hear(params, |lease| lease.ask(method, name, params))
    }

    /// Gives any orderly reply, and its result if that is an object.
    fn hear(
        &mut self,
        request: &Value,
        send: impl Fn(&mut Lease<'_>) -> Result<Value, SessionError>,
    ) -> Result<(Reply, Value), Cause> {
        let settings = &self.runner.list.settings;
        let exchange = self.caller.past_trouble(|caller| {
            let response = send(&mut caller.lease);
            let reply = match &response {
                Ok(response) => Reply::of(response, settings),
                Err(failed) => Reply::of_missing(failed.clone()),
            };
            Exchange {
                reply,
                response: Some(response),
                sent: Some(request.to_string()),
                scope: None,
            }
        });
        let result = exchange
            .response
            .iter()
            .flatten()
            .find_map(|response| response["result"].as_object().cloned());
        let reply = exchange.reply.clone();
        self.last = evidence(exchange, self.caller.lease.stderr());
        match reply {
            Reply::Missing(failed) => Err(Cause::NoReply(failed)),
            Reply::Transient(transient) => Err(Cause::Transient(transient)),
            Reply::NotTheTool if result.is_some() => Err(Cause::NotTheTool),
            _ if is_crash(&reply) => Err(Cause::Crashed),
            _ => Ok((reply, result.unwrap_or_default().into())),
        }
    }
}
