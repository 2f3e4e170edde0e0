//! The fuzzer through its interface. One binary, since each would link jsonschema anew.

mod checker;
mod diff;
mod edition;
mod input;
mod kinds;
mod limits;
mod lint;
mod lint_clients;
mod properties;
mod random;
mod reported_faults;
mod sdk_habits;
mod settings;
mod solving;
mod table;

use mcp_verdict_fuzzer::{Case, Settings, ToolPlan, Tools, Verdict, fuzz_with};
use serde_json::{Value, json};

fn tools(schema: &Value) -> Tools {
    Tools::parse(json!([{"name": "t", "inputSchema": schema}]).to_string()).unwrap()
}

/// The schema of a tool whose one argument, `x`, is required.
fn with_x(x: Value) -> Value {
    json!({"type": "object", "properties": {"x": x}, "required": ["x"]})
}

fn arguments(case: &Case) -> Value {
    serde_json::from_str(case.arguments.as_deref().unwrap_or("{}")).unwrap()
}

/// The plan for a tool named `t`.
struct Planned(ToolPlan);

impl Planned {
    fn of(schema: Value) -> Self {
        Self::with("", schema)
    }

    fn with(settings: &str, schema: Value) -> Self {
        Self(
            fuzz_with(&tools(&schema), &Settings::parse(settings).unwrap())
                .unwrap()
                .plans
                .remove(0),
        )
    }

    fn find(&self, name: &str) -> Option<&Case> {
        self.0.cases.iter().find(|case| case.name.strip_prefix("t::") == Some(name))
    }

    #[track_caller]
    fn case(&self, name: &str, expected: Verdict) -> Value {
        let names: Vec<_> = self.0.cases.iter().map(|case| &case.name).take(100).collect();
        let Some(case) = self.find(name) else {
            panic!("no case {name} in {names:#?}\n{:#?}", self.0.untested)
        };
        assert_eq!(case.expected, expected, "{name}");
        arguments(case)
    }

    #[track_caller]
    fn accepts(&self, name: &str) -> Value {
        self.case(name, Verdict::Accept)
    }

    #[track_caller]
    fn rejects(&self, name: &str) -> Value {
        self.case(name, Verdict::Reject)
    }

    fn controls(&self, name: &str) -> Vec<&str> {
        self.find(name).unwrap().controls.iter().map(|index| &*self.0.controls[*index]).collect()
    }

    fn is_untested(&self, schema_path: &str, reason: &str) -> bool {
        self.0
            .untested
            .iter()
            .any(|rule| rule.schema_path == schema_path && rule.reason.contains(reason))
    }
}
