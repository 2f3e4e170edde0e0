//! A reply, as a user's test asserts on it.

use crate::backend::Request;
use std::fmt;

use mcp_verdict_core::text::printable;
use serde_json::Value;

use crate::driver::Output;
use crate::exchange::Exchange;
use crate::reply::{self, Channel, Message};
use crate::words::answer_text;

/// What a tool answered to a [`Client`](super::Client): a usable result, or an orderly error.
#[must_use = "say what the reply has to be, with `.ok()` or `.error()`"]
pub struct Reply {
    response: Value,
    requests: Vec<Request>,
    /// Whether it is no error, and does not read like one either.
    is_success: bool,
    /// The tool and its answer, for the message of a panic.
    shown: String,
}

impl Reply {
    pub(super) fn new(exchange: &Exchange) -> Self {
        let shown = format!(
            "`{}` answered: {}",
            printable(&exchange.sent.name),
            answer_text(&exchange.answer)
        );
        Self {
            response: exchange.response.clone(),
            requests: exchange.requests.clone(),
            is_success: matches!(exchange.reply, reply::Reply::Success),
            shown,
        }
    }

    /// Asserts a success, and gives its `structuredContent`, or else the JSON in its text, or else that text
    /// as a string.
    ///
    /// # Panics
    ///
    /// If the reply is an error, or reads like one without `isError`, as `Error: no such task` does. Where
    /// such a text is the right answer, use [`text`](Self::text).
    #[track_caller]
    pub fn ok(&self) -> Value {
        let hint = if self.has_error_flag() {
            ""
        } else {
            "\nif that is no error, assert on `.text()` instead"
        };
        assert!(self.is_success, "expected a success, but {}{hint}", self.shown);
        Output::of_result(&self.response["result"], None).to_value()
    }

    /// Asserts a success, and gives its text, whatever that says.
    ///
    /// # Panics
    ///
    /// If the reply has `isError`, or is a JSON-RPC error.
    #[track_caller]
    pub fn text(&self) -> String {
        assert!(!self.has_error_flag(), "expected a success, but {}", self.shown);
        Message::whole(&self.response).text
    }

    /// Asserts an error, and gives its text.
    ///
    /// # Panics
    ///
    /// If the reply is a success.
    #[track_caller]
    pub fn error(&self) -> String {
        assert!(!self.is_success, "expected an error, but {}", self.shown);
        Message::whole(&self.response).text
    }

    /// The whole JSON-RPC response, with a `result` or an `error`. It has images and resources too.
    pub fn response(&self) -> &Value {
        &self.response
    }

    /// What the server has sent to the stand-in backend during the call, in order.
    pub fn requests(&self) -> &[Request] {
        &self.requests
    }

    fn has_error_flag(&self) -> bool {
        Message::of(&self.response).channel != Channel::Result
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}
