//! What the official SDKs' clients refuse in a server's messages.
//!
//! `messages` describes each message once, as data. `check` holds a value to such a description.

mod check;
mod messages;
mod output_schema;
mod regex_dialects;
mod sdks;
mod shape;
#[cfg(test)]
mod tests;

use serde_json::Value;

use self::check::Checker;
pub use self::sdks::Sdks;

/// One place in a message that is not as the specification says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    /// A JSON pointer into the message.
    pub pointer: String,
    /// The `name` of the tool, prompt or resource that the place belongs to.
    pub entry: Option<String>,
    pub problem: Problem,
    /// If no client refuses it, it is only worth a warning.
    pub refused_by: Sdks,
}

/// What is wrong with a place. It displays as the rest of a sentence about the place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Problem {
    Missing,
    /// The field is there under this name, as a language's own spelling gives it.
    Misspelt(String),
    /// An optional field is null instead of absent.
    Null,
    /// A property's schema is `true` or `false`.
    BooleanSchema,
    /// It must be as this text says.
    MustBe(String),
    Unexpected,
    /// A type of block that came only with this later version.
    TooNew(&'static str),
    /// Why a client's validator does not take an `outputSchema`.
    Uncompilable(String),
    /// The message is sound, and HTTP carried it in this way.
    Framing(&'static str),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => write!(formatter, "is missing"),
            Self::Misspelt(name) => write!(formatter, "is spelled `{name}`"),
            Self::Null => write!(formatter, "is null"),
            Self::BooleanSchema => write!(formatter, "has a boolean for its schema"),
            Self::MustBe(wanted) => write!(formatter, "must be {wanted}"),
            Self::Unexpected => write!(formatter, "does not belong there"),
            Self::TooNew(since) => {
                write!(formatter, "names a type of block that only protocol {since} and later have")
            }
            Self::Uncompilable(why) => write!(formatter, "cannot be compiled: {why}"),
            Self::Framing(how) => write!(formatter, "came {how}"),
        }
    }
}

impl Flaw {
    pub fn new(pointer: &str, problem: Problem, refused_by: Sdks) -> Self {
        Self { pointer: pointer.to_owned(), entry: None, problem, refused_by }
    }
}

/// The flaws of the response to `method`, under the protocol version that was agreed.
pub fn check_response(method: &str, response: &Value, version: &str) -> Vec<Flaw> {
    let mut checker = Checker::new(version);
    if !response["error"].is_null()
        || response.get("result").is_none() && response.get("error").is_some()
    {
        checker.check("", response, &messages::ERROR_RESPONSE);
        return checker.flaws;
    }
    checker.check("", response, &messages::RESULT_RESPONSE);
    let result = &response["result"];
    if result.is_object() {
        let is_unfinished = result["resultType"] == "input_required";
        let shape =
            if is_unfinished { &messages::INPUT_REQUIRED } else { messages::result_of(method) };
        checker.check("/result", result, shape);
        let has_requests = result["inputRequests"].as_object().is_some_and(|all| !all.is_empty());
        if is_unfinished && !has_requests && result["requestState"].is_null() {
            let problem =
                Problem::MustBe("complete, or have `inputRequests` or `requestState`".into());
            checker.flaws.push(Flaw::new("/result", problem, Sdks::speaking(version)));
        }
    }
    checker.flaws
}

/// The flaws of a request or a notification that the server sends.
pub fn check_request(message: &Value, version: &str) -> Vec<Flaw> {
    let mut checker = Checker::new(version);
    if let Some(shape) = message["method"].as_str().and_then(messages::params_of) {
        checker.check("/params", &message["params"], shape);
    }
    checker.flaws
}

/// The flaws of one entry of a tool list, with pointers into that entry.
pub(crate) fn check_tool(tool: &Value, version: &str) -> Vec<Flaw> {
    let mut checker = Checker::new(version);
    checker.check("", tool, &messages::TOOL);
    checker.flaws
}
