//! `verdict.plan`: the plan as people review it. Each tool's valid call stands once, and each case is a
//! line with its change, so that a new property adds lines and rewrites few.

mod read;

use std::collections::HashMap;
use std::fmt::Write;

use mcp_verdict_core::json;
use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_core::text::spelled_out;
use mcp_verdict_fuzzer::{Binding, Case, Kind, ToolPlan};
use serde_json::Value;

pub(super) use self::read::{PlanError, compare, header};
use super::change;
use crate::suite::Suite;

pub(super) fn render(suite: &Suite) -> String {
    let mut text = header()
        + "\n# The edition is the version of the planner that wrote this file. Each line: test, verdict, change to the valid call.\n\
           # `binds` says that a made-up value is replaced, when it is sent, by what a step has given.\n";
    for tool in suite.tools.iter().map(|tool| &tool.plan) {
        let prefix = tool_prefix(&tool.tool);
        text.push('\n');
        if let Some(problem) = &tool.problem {
            let _ = writeln!(text, "{prefix}::schema fails: {}", spelled_out(problem));
        }
        if let Some(bases) = Bases::of(tool, &prefix) {
            let _ = writeln!(text, "{prefix} valid call {}", change::whole(&bases.valid_call));
            for Binding { pointer, template, .. } in &tool.bound {
                let [pointer, template] = [pointer, template].map(|text| spelled_out(text));
                let _ = writeln!(text, "{prefix} binds {pointer} to {template}");
            }
            for case in &tool.cases {
                let line = format!("{} {} {}", case.name, case.expected, bases.describe(case));
                let _ = writeln!(text, "{}", line.trim_end());
            }
        }
        for rule in &tool.untested {
            let [schema_path, reason] =
                [&rule.schema_path, &rule.reason].map(|text| spelled_out(text));
            let _ = writeln!(text, "{prefix} untested #{schema_path}: {reason}");
        }
    }
    text
}

/// The calls that a tool's cases are written against.
struct Bases<'t> {
    valid_call: Value,
    /// The cases that add an optional part or take a branch, by their path. The cases inside that part
    /// start from them, or each would repeat the rest of it.
    openers: HashMap<&'t str, (&'t str, Value)>,
    prefix_length: usize,
}

impl<'t> Bases<'t> {
    fn of(tool: &'t ToolPlan, prefix: &str) -> Option<Self> {
        let minimal = tool.cases.iter().find(|case| case.kind == Kind::ValidMinimal);
        let shortest = || tool.controls.iter().map(|call| &**call).min_by_key(|call| call.len());
        let valid_call =
            parse(minimal.and_then(|case| case.arguments.as_deref()).or_else(shortest)?);
        let mut bases =
            Self { valid_call, openers: HashMap::new(), prefix_length: prefix.len() + "::".len() };
        for case in &tool.cases {
            if let (Kind::ValidOptional | Kind::ValidMember, Some(call)) =
                (case.kind, &case.arguments)
            {
                let (name, path) = bases.name_and_path(case);
                bases.openers.entry(path).or_insert((name, parse(call)));
            }
        }
        Some(bases)
    }

    /// For `t::wrong_type::a.b`, that is `wrong_type::a.b` and `a.b`.
    fn name_and_path(&self, case: &'t Case) -> (&'t str, &'t str) {
        let name = &case.name[self.prefix_length..];
        (name, name.split_once("::").map_or("", |(_, path)| path))
    }

    fn describe(&self, case: &'t Case) -> String {
        let Some(call) = &case.arguments else { return "(omitted)".to_owned() };
        if case.kind == Kind::NoArguments {
            return call.to_owned();
        }
        let (call, (_, path)) = (parse(call), self.name_and_path(case));
        let mut ends: Vec<_> =
            path.match_indices(['.', '[', '@', '=', '+']).map(|(end, _)| end).collect();
        if !matches!(case.kind, Kind::ValidOptional | Kind::ValidMember) {
            ends.push(path.len());
        }
        let from_valid_call = change::between(&self.valid_call, &call);
        let plain = from_valid_call.join(", ");
        let Some((name, opener)) =
            ends.into_iter().rev().find_map(|end| self.openers.get(&path[..end]))
        else {
            return plain;
        };
        match change::between(opener, &call) {
            inside if inside == from_valid_call || inside.len() > from_valid_call.len() => plain,
            inside if !inside.is_empty() => format!("as {name}, but {}", inside.join(", ")),
            _ if plain.contains('{') => format!("as {name}"),
            _ => plain,
        }
    }
}

fn parse(call: &str) -> Value {
    json::parse(call).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use mcp_verdict_core::plan::EDITION;
    use mcp_verdict_fuzzer::{Tools, fuzz};
    use serde_json::{Value, json};

    use super::{PlanError, Suite, compare, render};

    fn plan_of(schema: &Value) -> String {
        let tools =
            Tools::parse(json!([{"name": "t", "inputSchema": schema}]).to_string()).unwrap();
        render(&Suite::new(&tools, fuzz(&tools)))
    }

    fn schema() -> Value {
        let bounded = json!({"type": "integer", "minimum": 0, "maximum": 9});
        let filter = json!({"type": "object", "properties": {"from": bounded, "to": bounded}, "required": ["from"]});
        json!({"properties": {"qty": bounded, "filter": filter}, "required": ["qty"]})
    }

    /// The lines that change when the object at `pointer` gets a required string.
    fn after_a_new_field(pointer: &str) -> String {
        let mut larger = schema();
        let object = larger.pointer_mut(pointer).unwrap();
        object["properties"]["id"] = json!({"type": "string", "pattern": "^a$"});
        object["required"].as_array_mut().unwrap().push("id".into());
        let Err(PlanError::Differs(lines)) = compare(&plan_of(&schema()), &plan_of(&larger)) else {
            panic!()
        };
        lines.join("\n")
    }

    #[test]
    fn a_new_required_field_rewrites_only_the_valid_call() {
        let expected = r#"- t valid call {"qty":1}
+ t valid call {"id":"a","qty":1}
+ t::missing_required::id reject id removed
+ t::null_value::id reject id = null
+ t::pattern_violation::id reject id = "b"
+ t::wrong_type::id reject id = 42"#;
        assert_eq!(after_a_new_field(""), expected);
    }

    #[test]
    fn one_in_an_optional_object_rewrites_only_the_cases_that_add_that_object() {
        let lines = after_a_new_field("/properties/filter");
        let rewritten: Vec<_> =
            lines.lines().filter_map(|line| line.strip_prefix("- ")?.split(' ').next()).collect();
        assert_eq!(rewritten, ["t::valid_full", "t::valid_optional::filter"]);
        assert!(lines.contains(
            "t::wrong_type::filter.id reject as valid_optional::filter, but filter.id = 42"
        ));
    }

    #[test]
    fn the_header_decides_whether_lines_are_compared() {
        let current = plan_of(&schema());
        let with_header = |header: &str| {
            compare(&current.replacen(&format!("2, edition {EDITION}"), header, 1), &current)
        };
        assert_eq!(compare(&current.replace('\n', "\r"), &current), Ok(()));
        assert_eq!(with_header("1"), Err(PlanError::Outdated));
        assert_eq!(with_header(&format!("2, edition {}", EDITION - 1)), Err(PlanError::Outdated));
        for newer in ["3".to_owned(), format!("2, edition {}", EDITION + 1)] {
            assert_eq!(with_header(&newer), Err(PlanError::Newer));
        }
        assert_eq!(with_header("2"), Err(PlanError::NoHeader));
    }
}
