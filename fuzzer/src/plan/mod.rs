//! The plan.

mod json;
pub(crate) mod table;

use std::sync::Arc;

use crate::{Kind, Verdict};

/// Raised whenever some tool list gets another plan than it did in the last release. `verdict.plan` names
/// it, so that an upgrade can be told from a change that someone has to review.
pub const EDITION: u32 = 1;

/// The cases for every tool of a server.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// One entry per tool, sorted by name.
    pub plans: Vec<ToolPlan>,
}

/// The cases for one tool.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolPlan {
    /// The tool's name.
    pub tool: String,
    /// The cases, sorted by kind and then by name.
    pub cases: Vec<Case>,
    /// Valid arguments, as JSON text, that [`Case::controls`] refers to.
    pub controls: Vec<Arc<str>>,
    /// The rules for which no case could be made.
    pub untested: Vec<Untested>,
    /// Why there are no cases, if the schema is invalid or nothing satisfies it.
    pub problem: Option<String>,
}

/// One call, and what the server must do with it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The test's name: `tool::kind_in_snake_case::path`.
    pub name: String,
    /// The change that was made to a valid call.
    pub kind: Kind,
    /// The `arguments` object as JSON text, or `None` when the call omits it.
    pub arguments: Option<String>,
    /// The verdict that the schema demands.
    pub expected: Verdict,
    /// The case in words.
    pub description: String,
    /// The JSON pointer to the rule under test, within the tool's `inputSchema`.
    pub schema_path: String,
    /// Indices into [`ToolPlan::controls`]: the valid call that this case was made from, then one
    /// with another value at the changed place, if there is one.
    pub controls: Vec<usize>,
}

/// A rule that no case covers.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Untested {
    /// The JSON pointer to the rule, within the tool's `inputSchema`.
    pub schema_path: String,
    /// Why no case could be made.
    pub reason: String,
}

impl ToolPlan {
    pub(crate) fn empty(tool: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            cases: vec![],
            controls: vec![],
            untested: vec![],
            problem: None,
        }
    }
}
