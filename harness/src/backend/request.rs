//! One request that a server has sent to the stand-in.

use std::fmt;

use mcp_verdict_core::json;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::graphql;
use crate::secrets;

/// A parameter or a field with one of these names holds a credential, whatever the server has made it from.
const CREDENTIALS: [&str; 12] = [
    "key",
    "apikey",
    "appid",
    "token",
    "accesstoken",
    "refreshtoken",
    "privatetoken",
    "clientsecret",
    "secret",
    "signature",
    "sig",
    "auth",
];
/// What a program prints for a value that it lacks, or that is no text.
const NO_VALUES: [&str; 3] = ["undefined", "None", "[object Object]"];

/// A request that the server has sent to the stand-in backend. A secret in it is hidden.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// As it was sent, with its query. The stand-in's own address is `${backend}`.
    pub url: String,
    /// Empty if there is none.
    pub body: String,
    pub(crate) is_form: bool,
    pub(crate) has_idempotency_key: bool,
    /// Those in its headers, until they have been looked for in the reply.
    pub(super) credentials: Vec<String>,
    /// Whether it was refused, to end a loop of pages, polls or retries.
    pub(crate) is_past_limit: bool,
    /// Of its answer. `None` if the connection was reset.
    pub(crate) status: Option<u16>,
    /// The body of that.
    pub(crate) answer: String,
    /// Whether its answer is one that we made up, and not one that the user has given.
    pub(crate) is_answer_invented: bool,
}

impl Request {
    /// The URL less its host and its query.
    pub fn path(&self) -> &str {
        let address = self.address();
        let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
        after_scheme.find('/').map_or("/", |slash| &after_scheme[slash..])
    }

    /// The body as JSON, with the fields of a form as an object. It is null for any other body.
    pub fn json(&self) -> Value {
        if self.is_form {
            fields(&self.body).into()
        } else {
            json::parse(&self.body).unwrap_or_default()
        }
    }

    /// The URL less its query.
    pub(crate) fn address(&self) -> &str {
        self.url.split('?').next().unwrap_or_default()
    }

    /// The URL up to its path.
    pub(crate) fn origin(&self) -> &str {
        self.address().strip_suffix(self.path()).unwrap_or(self.address())
    }

    /// As in `GET https://api.example/teams`.
    pub(crate) fn line(&self) -> String {
        format!("{} {}", self.method, self.address())
    }

    pub(crate) fn query(&self) -> Map<String, Value> {
        fields(self.url.split_once('?').map_or("", |(_, query)| query))
    }

    pub(crate) fn decoded_url(&self) -> String {
        percent_decode_str(&self.url).decode_utf8_lossy().into_owned()
    }

    /// Its GraphQL document, if it has one.
    pub(super) fn document(&self) -> Option<String> {
        let is_json = self.method == "POST" && self.body.contains("\"query\"");
        is_json.then(|| {
            self.json()["query"]
                .as_str()
                .filter(|text| graphql::is_document(text))
                .map(str::to_owned)
        })?
    }

    pub(crate) fn is_graphql(&self) -> bool {
        self.document().is_some()
    }

    pub(crate) fn is_write(&self) -> bool {
        !["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
            && self.document().is_none_or(|document| graphql::is_mutation(&document))
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|status| status < 400)
    }

    /// The words such as `undefined` that stand in the URL as whole values, and are not among the `arguments`.
    pub(crate) fn missing_values(&self, arguments: &str) -> Vec<&'static str> {
        let url = self.decoded_url().replace('+', " ");
        let values = url.split(['/', '?', '&', '=', ',']);
        let words = values.filter_map(|value| NO_VALUES.into_iter().find(|word| *word == value));
        words.filter(|word| !arguments.contains(word)).collect()
    }

    /// Whether it has one of a call's values. A short one could be there by chance, unless it is a part of the path.
    pub(crate) fn has_any(&self, values: &[String]) -> bool {
        let text = self.decoded_url() + &self.body;
        values.iter().any(|value| {
            !value.is_empty() && self.path().split('/').any(|part| part == value)
                || value.len() > 2 && text.contains(value)
        })
    }

    /// Hides the credentials in its query and at the top of its body, unless the call's `arguments` gave them.
    /// One in a header may be new for each request, so it becomes a secret only if the `response` has it.
    pub(crate) fn hide_credentials(&mut self, arguments: &str, response: &str) {
        let is_leaked = |value: &String| {
            value.len() >= 12 && response.contains(value) && !arguments.contains(value)
        };
        std::mem::take(&mut self.credentials)
            .into_iter()
            .filter(is_leaked)
            .for_each(|value| secrets::note(&value));
        let body = self.json();
        for (name, value) in self.query().iter().chain(body.as_object().into_iter().flatten()) {
            let name = name.to_ascii_lowercase().replace(['_', '-'], "");
            let is_long = |value: &&str| value.len() >= 8 && !arguments.contains(value);
            if let Some(value) =
                value.as_str().filter(is_long).filter(|_| CREDENTIALS.contains(&&*name))
            {
                secrets::note(value);
            }
        }
        [self.url, self.body] = [&self.url, &self.body].map(|text| secrets::hide(text));
    }
}

/// Those of a query or a form. A name that comes several times gets a list.
fn fields(text: &str) -> Map<String, Value> {
    let decoded =
        |part: &str| percent_decode_str(&part.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut fields = Map::new();
    for pair in text.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        match fields.entry(decoded(name)).or_insert(Value::Null) {
            Value::Array(values) => values.push(decoded(value).into()),
            none @ Value::Null => *none = decoded(value).into(),
            first => *first = Value::Array(vec![first.take(), decoded(value).into()]),
        }
    }
    fields
}

/// As in `POST https://api.example/teams {"name":"a"}`.
impl fmt::Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} {}{}{}",
            self.method,
            self.url,
            if self.body.is_empty() { "" } else { " " },
            self.body
        )
    }
}
