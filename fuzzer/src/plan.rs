//! The plan, and its JSON form.

use std::fmt::Write as _;
use std::io;
use std::sync::Arc;

use crate::json::write_string;
use crate::{Kind, Verdict};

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

impl Plan {
    /// Writes the plan as JSON, a line per case.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        out.write_all(b"{\"version\": 1, \"plans\": ")?;
        write_list(&mut out, &self.plans, "\n", |out, plan| plan.write_json(out))?;
        out.write_all(b"}\n")
    }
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

    fn write_json<W: io::Write>(&self, out: &mut W) -> io::Result<()> {
        const INDENT: &str = "\n  ";
        let mut line = String::new();
        write_field(&mut line, "{\"tool\": ", &self.tool);
        if let Some(problem) = &self.problem {
            write_field(&mut line, ", \"problem\": ", problem);
        }
        write!(out, "{line}, \"cases\": ")?;
        write_list(out, &self.cases, INDENT, |out, case| {
            line.clear();
            case.write_json(&mut line);
            out.write_all(line.as_bytes())
        })?;
        out.write_all(b", \"controls\": ")?;
        write_list(out, &self.controls, INDENT, |out, call| out.write_all(call.as_bytes()))?;
        out.write_all(b", \"untested\": ")?;
        write_list(out, &self.untested, INDENT, |out, untested| {
            line.clear();
            write_field(&mut line, "{\"schemaPath\": ", &untested.schema_path);
            write_field(&mut line, ", \"reason\": ", &untested.reason);
            write!(out, "{line}}}")
        })?;
        out.write_all(b"}")
    }
}

impl Case {
    fn write_json(&self, line: &mut String) {
        write_field(line, "{\"name\": ", &self.name);
        write_field(line, ", \"kind\": ", self.kind.as_str());
        if let Some(arguments) = &self.arguments {
            line.push_str(", \"arguments\": ");
            line.push_str(arguments);
        }
        write_field(line, ", \"expected\": ", self.expected.as_str());
        write_field(line, ", \"description\": ", &self.description);
        write_field(line, ", \"schemaPath\": ", &self.schema_path);
        let _ = write!(line, ", \"controls\": {:?}}}", self.controls);
    }
}

fn write_field(line: &mut String, lead: &str, text: &str) {
    line.push_str(lead);
    write_string(line, text);
}

fn write_list<W: io::Write, T>(
    out: &mut W,
    items: &[T],
    indent: &str,
    mut write_item: impl FnMut(&mut W, &T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, item) in items.iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        out.write_all(indent.as_bytes())?;
        write_item(out, item)?;
    }
    out.write_all(b"]")
}
