//! Everything that a driver has sent and received, in order. Text from the server is raw here.

use std::collections::HashSet;
use std::sync::Arc;

use super::Retry;
use crate::reply::Message;
use crate::scratch::unique_words_in;
use crate::seal::Refusal;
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
        refused: Vec<Refusal>,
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
    /// One of several calls that were in flight together.
    Together,
    /// An earlier call, to see whether it breaks the server.
    Suspect,
}

impl Transcript {
    /// Whether a reply has a unique word that no request here has, and so comes from earlier calls.
    pub(crate) fn shows_earlier_data(&self) -> bool {
        let (mut sent, mut shown) = (HashSet::new(), HashSet::new());
        for entry in &self.0 {
            match &**entry {
                Entry::Request { arguments, answer, .. } => {
                    sent.extend(arguments.iter().flat_map(|text| unique_words_in(text)));
                    shown.extend(answer.iter().flat_map(|message| unique_words_in(&message.text)));
                }
                Entry::Made { path, .. } => sent.extend(unique_words_in(path)),
                _ => {}
            }
        }
        !shown.is_subset(&sent)
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.0.push(Arc::new(entry));
    }
}
