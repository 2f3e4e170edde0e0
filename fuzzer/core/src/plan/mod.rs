//! The plan.

mod json;
pub mod table;

use std::sync::Arc;

use crate::{Kind, Verdict};

/// Raised whenever some tool list gets another plan than it did in the last release. `verdict.plan` names
/// it, so that an upgrade can be told from a change that someone has to review.
pub const EDITION: u32 = 3;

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
    /// The places in the calls that hold a stand-in for a value which is known only at run time.
    pub bound: Vec<Binding>,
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

/// A known-good value with a reference in it. A call that has the stand-in at this place gets the real
/// value there when it is sent.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The JSON pointer to the place, within the arguments.
    pub pointer: String,
    /// The value in the plan, as JSON text.
    pub stand_in: String,
    /// The string in the settings, such as `${task.id}`.
    pub template: String,
    /// The cases that are about this very value, and so send it as it is.
    pub except: Vec<String>,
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

impl Plan {
    #[doc(hidden)]
    pub fn new(plans: Vec<ToolPlan>) -> Self {
        Self { plans }
    }
}

impl Case {
    /// A case with no controls yet.
    #[doc(hidden)]
    pub fn new(
        name: String,
        kind: Kind,
        arguments: Option<String>,
        expected: Verdict,
        description: String,
        schema_path: String,
    ) -> Self {
        Self { name, kind, arguments, expected, description, schema_path, controls: Vec::new() }
    }
}

impl Binding {
    #[doc(hidden)]
    pub fn new(pointer: String, stand_in: String, template: String) -> Self {
        Self { pointer, stand_in, template, except: Vec::new() }
    }
}

impl Untested {
    #[doc(hidden)]
    pub fn new(schema_path: String, reason: String) -> Self {
        Self { schema_path, reason }
    }
}

impl ToolPlan {
    #[doc(hidden)]
    pub fn empty(tool: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            cases: vec![],
            controls: vec![],
            bound: vec![],
            untested: vec![],
            problem: None,
        }
    }
}
