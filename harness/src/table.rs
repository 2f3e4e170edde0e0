//! The plan in the form that the runner uses.
#![allow(missing_docs, reason = "the fields mirror the documented ones of the fuzzer's `Plan`")]

use mcp_verdict_fuzzer::{Kind, Plan, Tools, Verdict, internal};
use serde_json::Value;

pub struct Tool {
    pub name: &'static str,
    /// The tool's entry in `tools.json`, as JSON text.
    pub definition: &'static str,
    pub is_destructive: bool,
    pub problem: Option<&'static str>,
    pub cases: &'static [Case],
    pub controls: &'static [&'static str],
    /// Schema paths, each with its reason.
    pub untested: &'static [(&'static str, &'static str)],
}

pub struct Case {
    pub name: &'static str,
    pub kind: Kind,
    pub arguments: Option<&'static str>,
    pub expected: Verdict,
    pub description: &'static str,
    pub schema_path: &'static str,
    /// Indices into the tool's controls.
    pub controls: [Option<usize>; 2],
}

impl Tool {
    /// False only if the definition has no such key, which saves parsing it.
    pub(crate) fn may_have(&self, key: &str) -> bool {
        self.definition.contains(key)
    }

    pub(crate) fn parse_definition(&self) -> Value {
        serde_json::from_str(self.definition).unwrap_or_default()
    }
}

/// A process does this once.
pub fn leak(tools: &Tools, plan: Plan) -> &'static [Tool] {
    let plan: &'static Plan = Box::leak(Box::new(plan));
    let case = |case: &'static mcp_verdict_fuzzer::Case| Case {
        name: &case.name,
        kind: case.kind,
        arguments: case.arguments.as_deref(),
        expected: case.expected,
        description: &case.description,
        schema_path: &case.schema_path,
        controls: [0, 1].map(|nth| case.controls.get(nth).copied()),
    };
    leak_all(plan.plans.iter().map(|plan| Tool {
        name: &plan.tool,
        definition: tools.definition(&plan.tool).map(internal::compact).unwrap_or_default().leak(),
        is_destructive: tools.is_destructive(&plan.tool),
        problem: plan.problem.as_deref(),
        cases: leak_all(plan.cases.iter().map(case)),
        controls: leak_all(plan.controls.iter().map(|control| &**control)),
        untested: leak_all(plan.untested.iter().map(|rule| (&*rule.schema_path, &*rule.reason))),
    }))
}

fn leak_all<T>(items: impl Iterator<Item = T>) -> &'static [T] {
    items.collect::<Vec<_>>().leak()
}
