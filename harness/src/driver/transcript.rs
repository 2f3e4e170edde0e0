//! Everything that a driver has sent and received, in order. Text from the server is raw here.

use std::sync::Arc;

use super::Retry;
use crate::reply::Message;
use crate::session::SessionError;

#[derive(Clone, Default)]
pub(crate) struct Transcript(pub(crate) Vec<Arc<Entry>>);

#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    Request {
        label: Label,
        /// The tool, or the method of a request that calls none.
        name: String,
        arguments: Option<String>,
        answer: Result<Message, SessionError>,
    },
    /// A step made this file or folder.
    Made {
        step: String,
        path: String,
    },
    /// This call was not sent, since an earlier reply to it was at hand.
    Reused {
        tool: String,
        arguments: String,
    },
    Retry(Retry),
    Disconnected,
}

/// What a request is sent for, as far as a reader of the transcript needs to be told.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Label {
    None,
    /// A valid call to compare with.
    Control,
    Step(String),
    /// An earlier call, to see whether it breaks the server.
    Suspect,
}

impl Transcript {
    pub(crate) fn push(&mut self, entry: Entry) {
        self.0.push(Arc::new(entry));
    }
}
