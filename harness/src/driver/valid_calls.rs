//! What valid calls have got so far, so that the many cases with one control need not each send it.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crate::reply::Reply;
use crate::suite::Tool;
use crate::sync::lock;
use crate::verdict::{Grade, Status};

/// All tests of a run share one.
#[derive(Default)]
pub(crate) struct ValidCalls(Mutex<HashMap<String, OfTool>>);

#[derive(Default)]
pub(crate) struct OfTool {
    /// The last reply, by the call's planned arguments. Accept cases fill in most of these.
    pub(crate) replies: HashMap<String, Reply>,
    pub(crate) best: Grade,
    /// Whether its success is the answer to an id that was never made.
    pub(crate) is_idle: bool,
    /// The arguments of the first call that got a real success.
    pub(crate) working_call: Option<String>,
    pub(crate) first_error: Option<String>,
    /// The errors, in the server's own words, that its invalid calls got.
    pub(crate) own_refusals: HashSet<String>,
    /// The status and the error of each test that ended as before when it was run again from a fresh start.
    pub(crate) futile_starts: Vec<(Status, String)>,
}

impl ValidCalls {
    pub(crate) fn of<T>(&self, tool: &Tool, work: impl FnOnce(&mut OfTool) -> T) -> T {
        let mut tools = lock(&self.0);
        match tools.get_mut(tool.name()) {
            Some(calls) => work(calls),
            None => work(tools.entry(tool.name().to_owned()).or_default()),
        }
    }

    pub(crate) fn recall(&self, tool: &Tool, arguments: &str) -> Option<Reply> {
        self.of(tool, |calls| calls.replies.get(arguments).cloned())
    }

    /// Whether a valid call to the tool has got a real success, even one with nothing to show.
    pub(crate) fn has_succeeded(&self, tool: &Tool) -> bool {
        self.of(tool, |calls| calls.best > Grade::Failed)
    }
}
