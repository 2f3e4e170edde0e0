//! The plan as the command line prints it.

use std::fmt::Write as _;
use std::io;

use super::{Case, Plan, ToolPlan};
use crate::json::{compact, write_string};

impl Plan {
    /// Writes the plan as JSON, a line per case.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        out.write_all(b"{\"version\": 1, \"plans\": ")?;
        write_list(&mut out, &self.plans, "\n", |out, plan| plan.write_json(out))?;
        out.write_all(b"}\n")
    }
}

impl ToolPlan {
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
        if !self.bound.is_empty() {
            out.write_all(b", \"bound\": ")?;
            write_list(out, &self.bound, INDENT, |out, binding| {
                line.clear();
                write_field(&mut line, "{\"pointer\": ", &binding.pointer);
                write_field(&mut line, ", \"template\": ", &binding.template);
                let (stand_in, except) = (&binding.stand_in, compact(&binding.except[..].into()));
                write!(out, "{line}, \"standIn\": {stand_in}, \"except\": {except}}}")
            })?;
        }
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
