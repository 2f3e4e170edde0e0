//! Giving up on a tool or a server that only hangs, so that time follows the work.

use std::collections::HashMap;

use crate::verdict::{Finding, skip};
use crate::words::SILENCE;

const MOST_FOR_TOOL: usize = 3;
const MOST_FOR_SERVER: usize = 9;

/// Counts the timeouts in a row.
#[derive(Default)]
pub(super) struct Hangs {
    by_tool: HashMap<String, usize>,
    of_server: usize,
}

impl Hangs {
    pub(super) fn note(&mut self, tool: &str, has_timed_out: bool) {
        if has_timed_out {
            *self.by_tool.entry(tool.to_owned()).or_default() += 1;
            self.of_server += 1;
        } else if self.of_server > 0 || !self.by_tool.is_empty() {
            self.by_tool.remove(tool);
            self.of_server = 0;
        }
    }

    pub(super) fn given_up_on(&self, tool: Option<&str>) -> Option<Finding> {
        let timeouts = tool.and_then(|tool| self.by_tool.get(tool));
        if timeouts.is_some_and(|timeouts| *timeouts >= MOST_FOR_TOOL) {
            return Some(skip(
                "tool-hangs",
                format!("{MOST_FOR_TOOL} calls to the tool timed out in a row"),
                SILENCE,
            ));
        }
        let headline = || format!("{MOST_FOR_SERVER} calls to the server timed out in a row");
        (self.of_server >= MOST_FOR_SERVER).then(|| skip("server-hangs", headline(), SILENCE))
    }
}
