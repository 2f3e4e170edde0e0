//! What earlier tests saw. It may save a call or prompt a retry, and never decides a verdict.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::reply::{Language, Message, Reply};

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) tools: HashMap<String, ToolMemory>,
    /// What the SDK's refusals give away.
    pub(crate) language: Option<Language>,
    /// The errors, in the server's own words, that invalid calls got.
    pub(crate) possible_refusals: HashSet<String>,
    pub(crate) has_unstable_order: bool,
}

#[derive(Default)]
pub(crate) struct ToolMemory {
    /// The last reply to each valid call. Accept cases fill in most of it.
    replies: HashMap<String, Reply>,
    fresh_starts: usize,
    /// The arguments whose default the tool seems not to apply.
    pub(crate) unapplied_defaults: BTreeSet<String>,
    /// Whether a valid call got a real success.
    pub(crate) has_worked: bool,
    /// How many accept cases got an error without `isError`, and the first such error.
    pub(crate) disguised: Option<(usize, Message)>,
}

impl Memory {
    pub(super) fn recall(&self, tool: &str, arguments: &str) -> Option<Reply> {
        self.tools.get(tool)?.replies.get(arguments).cloned()
    }

    pub(crate) fn has_worked(&self, tool: &str) -> bool {
        self.tools.get(tool).is_some_and(|tool| tool.has_worked)
    }

    pub(super) fn has_any_worked(&self) -> bool {
        self.tools.values().any(|tool| tool.has_worked)
    }

    pub(super) fn note_valid(&mut self, tool: &str, arguments: Option<&str>, reply: &Reply) {
        let tool = self.tools.entry(tool.to_owned()).or_default();
        tool.has_worked |= matches!(reply.answer(), Reply::Success);
        tool.replies.extend(arguments.map(|arguments| (arguments.to_owned(), reply.clone())));
    }

    /// Before a test is run again from a fresh start. False if that has proved a waste for this tool.
    pub(super) fn start_over(&mut self, tool: &str, has_failed: bool) -> bool {
        let tool = self.tools.entry(tool.to_owned()).or_default();
        tool.fresh_starts += 1;
        let is_worthwhile = has_failed || tool.has_worked || tool.fresh_starts == 1;
        if is_worthwhile {
            tool.replies.clear();
        }
        is_worthwhile
    }

    pub(super) fn note_case(&mut self, tool: &str, is_valid: bool, reply: &Reply) {
        match reply.answer() {
            Reply::Refusal(_, language) => self.language = self.language.or(*language),
            Reply::UnflaggedError(message) if is_valid => {
                let tool = self.tools.entry(tool.to_owned()).or_default();
                tool.disguised.get_or_insert_with(|| (0, message.clone())).0 += 1;
            }
            Reply::Unexplained(message) if !is_valid => {
                self.possible_refusals.insert(message.text.clone());
            }
            _ => {}
        }
    }
}
