//! What kind of reply a response is.

pub(crate) mod crashes;
mod unflagged;
pub(crate) mod wordings;

use std::time::Duration;

use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::settings::offer::Capability;
use regex_automata::meta::Regex;
use serde_json::Value;

pub(crate) use self::wordings::Language;
use crate::seal::Refusal;
use crate::secrets;
use crate::session::{CallError, SessionError, Stage, Unmet};

/// Errors about the request itself: headers, capabilities, versions, its framing or its method.
const PROTOCOL_CODES: [i64; 7] = [-32020, -32021, -32022, -32042, -32600, -32601, -32700];
const MISSING_CAPABILITY: i64 = -32021;
const NEEDS_WEB_PAGE: i64 = -32042;
/// An error is known by its start, and a run remembers many.
const KEPT_BYTES: usize = 4 << 10;
/// The words of `OWN_PART_MISSING` that a call can have too, as the name of an argument.
const SAID_OF_ANY_PART: [&str; 9] =
    ["table", "column", "function", "relation", "module", "package", "command", "file", "not"];

#[derive(Debug, Clone)]
pub(crate) enum Reply {
    Success,
    /// The text is plainly an error, but `isError` is not set.
    UnflaggedError(Message),
    /// An SDK, or a wording under `rejections`, says that the arguments are invalid.
    Refusal(Message, Option<Language>),
    /// An error with a wording under `business-errors`.
    BusinessError(Message),
    /// Any other error in the server's own words.
    Unexplained(Message),
    Crash(Message, Clarity),
    /// The SDK says that the result broke `outputSchema`.
    OutputFault(Message),
    Transient(Transient),
    /// An answer from the protocol layer, which says nothing about the arguments.
    NotTheTool,
    /// The result is not an object.
    Malformed,
    /// No response came.
    Missing(Box<SessionError>),
    /// A reply, and a Rust panic on stderr.
    Panicked(Box<Reply>, String),
}

/// A rate limit or an outage, which is about no call in particular.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Transient {
    pub(crate) is_rate_limit: bool,
    /// The words or the status by which it is known.
    pub(crate) sign: String,
    pub(crate) retry_after: Option<Duration>,
    /// Whether the HTTP session is gone, with whatever the server kept in it.
    pub(crate) has_ended_session: bool,
    pub(crate) resend: Resend,
    /// What the seal refused, if that is the outage.
    pub(crate) refused: Vec<Refusal>,
}

impl Transient {
    pub(crate) fn of_seal(refused: Vec<Refusal>, resend: Resend) -> Self {
        let sign = String::new();
        Self {
            is_rate_limit: false,
            sign,
            retry_after: None,
            has_ended_session: false,
            resend,
            refused,
        }
    }
}

/// Whether a request that met a transient error may be sent again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Resend {
    /// It was turned away before it could run.
    Harmless,
    /// It may have run. The driver settles this for a call to a tool, and any other request changes nothing.
    Unsettled,
    /// It may have run, and a second call to this tool does no harm. The report says so.
    Noted(String),
    Forbidden,
}

/// How sure it is that an error is a crash.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clarity {
    Clear,
    /// A backend that is down could look the same.
    Unclear,
    /// An SDK that cannot bind the arguments to their parameters could say the same.
    MaybeBinding,
}

/// The text of a response, without its envelope.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Message {
    pub(crate) channel: Channel,
    pub(crate) text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Result,
    IsError,
    JsonRpcError(i64),
}

impl Message {
    pub(crate) fn of(response: &Value) -> Self {
        Self::whole(response).cut()
    }

    /// Like [`Self::of`], but with all of a long text.
    pub(crate) fn whole(response: &Value) -> Self {
        let (result, error) = (&response["result"], &response["error"]);
        if error.is_object() {
            let mut text = error["message"].as_str().unwrap_or_default().to_owned();
            if !error["data"].is_null() && error["data"] != "" {
                text = format!("{text} {}", error["data"]);
            }
            return Self {
                channel: Channel::JsonRpcError(error["code"].as_i64().unwrap_or(0)),
                text,
            };
        }
        let blocks = result["content"].as_array().map_or(&[][..], Vec::as_slice);
        let mut text =
            blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
        if text.is_empty() {
            text = match result.get("structuredContent") {
                Some(content) => content.to_string(),
                None if result["content"].is_array() => String::new(),
                None => result.to_string(),
            };
        }
        Self {
            channel: if result["isError"] == true { Channel::IsError } else { Channel::Result },
            text,
        }
    }

    fn cut(mut self) -> Self {
        let start = |text: &str, bytes| {
            let end = (bytes..text.len()).find(|end| text.is_char_boundary(*end));
            text[..end.unwrap_or(text.len())].to_owned()
        };
        if self.text.len() > KEPT_BYTES {
            // Half of a secret could no longer be recognised.
            self.text = start(&secrets::hide(&start(&self.text, 2 * KEPT_BYTES)), KEPT_BYTES);
        }
        self
    }

    /// Whether it says that there is no such tool. A tool that runs other tools may say so about those.
    pub(crate) fn denies(&self, tool: &str, takes_tool_names: impl FnOnce() -> bool) -> bool {
        let text = wordings::WRAPPER.remove_from(&self.text);
        let is_named = || {
            text.split(|letter: char| " '\"`:,".contains(letter))
                .any(|word| word.trim_end_matches('.') == tool)
        };
        wordings::UNKNOWN_TOOL.is_in(&text) && (is_named() || !takes_tool_names())
    }

    /// Whether it says "not found" or "already exists", which shows that the arguments were taken.
    pub(crate) fn is_about_data(&self) -> bool {
        self.is_about_data_of("")
    }

    /// The same, where a missing table or program counts as data if these arguments name it.
    pub(crate) fn is_about_data_of(&self, arguments: &str) -> bool {
        let text = wordings::WRAPPER.remove_from(&self.text);
        let is_named = |missing: &str| {
            let mut words =
                missing.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words.any(|word| {
                word.len() > 2 && !SAID_OF_ANY_PART.contains(&word) && arguments.contains(word)
            })
        };
        wordings::ABOUT_DATA.is_in(&text)
            && !wordings::NOT_ABOUT_DATA.is_in(&text)
            && wordings::OWN_PART_MISSING.find(&text).is_none_or(is_named)
    }

    /// Whether it says that the credentials are missing, wrong or expired.
    pub(crate) fn is_about_credentials(&self) -> bool {
        wordings::CREDENTIALS.is_in(&self.text)
    }
}

impl Reply {
    pub(crate) fn of(response: &Value, settings: &RunSettings) -> Self {
        let (result, error) = (&response["result"], &response["error"]);
        if error.is_object() {
            if error["code"].as_i64().is_some_and(|code| PROTOCOL_CODES.contains(&code)) {
                return Self::NotTheTool;
            }
        } else if !result.is_object() {
            return Self::Malformed;
        } else if result.get("resultType").is_some_and(|kind| kind != "complete")
            || result["task"]["taskId"].is_string()
        {
            return Self::NotTheTool;
        } else if result["isError"] != true {
            if !unflagged::is_error(result) {
                return Self::Success;
            }
            let message = Message::of(response);
            if crashes::CRASH.is_in(&message.text) {
                return Self::Crash(message, Clarity::Clear);
            }
            return transient(&message.text).map_or(Self::UnflaggedError(message), Self::Transient);
        }
        Self::of_error(Message::whole(response), settings)
    }

    fn of_error(message: Message, settings: &RunSettings) -> Self {
        let declared =
            |regexes: &[Regex]| regexes.iter().any(|regex| regex.is_match(&message.text));
        let (is_rejection, is_business) =
            (declared(&settings.rejections), declared(&settings.business_errors));
        let message = message.cut();
        if let Some(language) =
            wordings::sdk_refusal(&message.text).or(is_rejection.then_some(None))
        {
            Self::Refusal(message, language)
        } else if is_business {
            Self::BusinessError(message)
        } else if wordings::OUTPUT_FAULT.is_in(&message.text) {
            Self::OutputFault(message)
        } else if crashes::CRASH.is_in(&message.text) {
            Self::Crash(message, Clarity::Clear)
        } else if crashes::UNCLEAR_CRASH.is_in(&message.text) {
            Self::Crash(message, Clarity::Unclear)
        } else if crashes::CRASH_OR_BINDING.is_in(&message.text) {
            Self::Crash(message, Clarity::MaybeBinding)
        } else {
            transient(&message.text).map_or(Self::Unexplained(message), Self::Transient)
        }
    }

    /// A tool that did not get what it asked of the client has not shown what it makes of its arguments.
    /// An SDK may find that out before it asks, which is then noted in `unmet`.
    pub(crate) fn given(self, unmet: &mut Option<Unmet>, response: &Value) -> Self {
        let error = &response["error"];
        let is_coded = error["code"] == MISSING_CAPABILITY || error["code"] == NEEDS_WEB_PAGE;
        let words = match &self {
            _ if is_coded => Some(error.to_string()),
            Self::Refusal(..) | Self::BusinessError(_) => None,
            other => other
                .error()
                .map(|error| &error.text)
                .filter(|text| wordings::says_client_lacks(text))
                .cloned(),
        };
        if let Some(words) = words.map(|words| words.to_lowercase()) {
            let is_named = |capability: &Capability| words.contains(capability.name());
            let wanted = Capability::ALL
                .into_iter()
                .find(is_named)
                .filter(|_| error["code"] != NEEDS_WEB_PAGE);
            let needs_tasks = words.contains("io.modelcontextprotocol/tasks");
            *unmet =
                unmet.or(Some(if needs_tasks { Unmet::Tasks } else { Unmet::NotOffered(wanted) }));
        }
        let is_about_roots = self.error().is_some_and(|error| {
            let text = error.text.to_lowercase();
            text.contains("roots") || text.contains("capabilit") || text.contains("-32601")
        });
        match (*unmet, &self) {
            (None, _) | (_, Self::Transient(_) | Self::Malformed | Self::Refusal(..)) => self,
            // Some servers ask every client for its roots as they start, and do without.
            (Some(Unmet::NotOffered(Some(Capability::Roots))), _)
                if !is_about_roots
                    && !is_coded
                    && response["result"]["resultType"] != "input_required" =>
            {
                self
            }
            (Some(Unmet::Declined), Self::Success | Self::Crash(_, Clarity::Clear)) => self,
            _ => Self::NotTheTool,
        }
    }

    pub(crate) fn of_missing(failed: SessionError) -> Self {
        let (status, retry_after) = match (failed.stage, &failed.error) {
            (Stage::Request, CallError::Busy { status, retry_after }) => (*status, *retry_after),
            (Stage::Request, CallError::HttpStatus { status: status @ 500.., .. }) => {
                (*status, None)
            }
            (Stage::Request, CallError::SessionEnded) => (404, None),
            _ => return Self::Missing(Box::new(failed)),
        };
        let was_turned_away = status == 429 || status == 503 && retry_after.is_some();
        Self::Transient(Transient {
            resend: if was_turned_away { Resend::Harmless } else { Resend::Unsettled },
            is_rate_limit: status == 429,
            sign: format!("HTTP {status}"),
            retry_after,
            has_ended_session: failed.error == CallError::SessionEnded,
            refused: Vec::new(),
        })
    }

    /// Python's `NameError` is a plain crash, unless the name is from code that the call has given the tool.
    pub(crate) fn weigh_name_error(&mut self, arguments: &str) {
        if let Self::Crash(message, clarity @ Clarity::Unclear) = self
            && let Some(words) = crashes::NAME_ERROR.find(&message.text)
            && words.split('\'').nth(1).is_some_and(|name| !arguments.contains(name))
        {
            *clarity = Clarity::Clear;
        }
    }

    /// The reply itself, whatever came on stderr with it.
    pub(crate) fn answer(&self) -> &Self {
        if let Self::Panicked(reply, _) = self { reply } else { self }
    }

    pub(crate) fn error(&self) -> Option<&Message> {
        match self.answer() {
            Self::UnflaggedError(message)
            | Self::Refusal(message, _)
            | Self::BusinessError(message)
            | Self::Unexplained(message)
            | Self::Crash(message, _)
            | Self::OutputFault(message) => Some(message),
            _ => None,
        }
    }

    pub(crate) fn error_mut(&mut self) -> Option<&mut Message> {
        match self {
            Self::Panicked(reply, _) => reply.error_mut(),
            Self::UnflaggedError(message)
            | Self::Refusal(message, _)
            | Self::BusinessError(message)
            | Self::Unexplained(message)
            | Self::Crash(message, _)
            | Self::OutputFault(message) => Some(message),
            _ => None,
        }
    }

    /// Whether the tool answered with an error of its own, and did not plainly crash.
    pub(crate) fn is_orderly_error(&self) -> bool {
        self.error().is_some()
            && !matches!(self.answer(), Self::Crash(_, Clarity::Clear) | Self::OutputFault(_))
    }

    /// A declared business error counts: the user has said that it comes after the arguments were taken.
    pub(crate) fn has_succeeded(&self) -> bool {
        matches!(self.answer(), Self::Success | Self::BusinessError(_))
    }

    /// Whether the server took the arguments, even if it then did no work.
    pub(crate) fn is_accepted(&self) -> bool {
        match self.answer() {
            Self::UnflaggedError(_) | Self::OutputFault(_) => true,
            Self::Unexplained(message) => message.is_about_data(),
            other => other.has_succeeded(),
        }
    }
}

fn transient(text: &str) -> Option<Transient> {
    let rate_limit = wordings::RATE_LIMIT.find(text);
    let sign = rate_limit.or_else(|| wordings::OUTAGE.find(text))?;
    let may_have_run = rate_limit.is_none() && wordings::CUT_OFF.is_in(text);
    Some(Transient {
        resend: if may_have_run { Resend::Unsettled } else { Resend::Harmless },
        is_rate_limit: rate_limit.is_some(),
        sign: sign.to_owned(),
        retry_after: None,
        has_ended_session: false,
        refused: Vec::new(),
    })
}
