//! What earlier tests saw. It may save a call, and never decides a verdict.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::judge::Reply;
use crate::lock;

#[derive(Default)]
pub(super) struct Memory {
    /// The reply to each valid call, by tool and arguments. Accept cases fill in most of it.
    replies: Mutex<HashMap<String, HashMap<String, Reply>>>,
}

impl Memory {
    pub(super) fn recall(&self, tool: &str, arguments: &str) -> Option<Reply> {
        lock(&self.replies).get(tool)?.get(arguments).cloned()
    }

    pub(super) fn remember(&self, tool: &str, arguments: &str, reply: &Reply) {
        lock(&self.replies)
            .entry(tool.to_owned())
            .or_default()
            .insert(arguments.to_owned(), reply.clone());
    }
}
