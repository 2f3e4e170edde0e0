//! One request, and what came of it.

use serde_json::Value;

use super::Scope;
use crate::reply::Reply;
use crate::session::SessionError;

pub(crate) struct Exchange {
    pub(crate) reply: Reply,
    /// `None` if the request was not even sent.
    pub(crate) response: Option<Result<Value, SessionError>>,
    /// The arguments, where they are not the planned ones.
    pub(crate) sent: Option<String>,
    /// What the call's steps gave, and its unique words.
    pub(crate) scope: Option<Box<Scope>>,
}

impl From<Reply> for Exchange {
    fn from(reply: Reply) -> Self {
        Self { reply, response: None, sent: None, scope: None }
    }
}
