//! The plan in the form that `mcp-verdict-build` generates: static, and free to load.
#![allow(missing_docs, reason = "the fields mirror the documented ones of the fuzzer's `Plan`")]

use mcp_verdict_fuzzer::{Kind, Plan, Tools, Verdict, internal};
use serde_json::Value;

pub struct Table {
    /// Relative to the package.
    pub tools_path: &'static str,
    /// Of the files as the build saw them.
    pub fingerprint: u64,
    /// `None` if they could not be planned.
    pub tools: Option<&'static [Tool<Row>]>,
}

/// A case as it is generated: its fields, between tabs.
type Row = &'static str;

pub struct Tool<C: 'static = Case> {
    pub name: &'static str,
    /// The tool's entry in `tools.json`, as JSON text.
    pub definition: &'static str,
    pub is_destructive: bool,
    pub problem: Option<&'static str>,
    pub cases: &'static [C],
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

impl Case {
    fn of_row(row: Row) -> Option<Self> {
        let mut fields = row.splitn(7, '\t');
        let (name, expected, arguments, kind) =
            (fields.next()?, fields.next()?, fields.next()?, fields.next()?);
        let mut controls = fields.next()?.split(',').map_while(|index| index.parse().ok());
        Some(Self {
            name,
            kind: kind.parse().ok()?,
            arguments: Some(arguments).filter(|text| !text.is_empty()),
            expected: if expected == Verdict::Accept.as_str() {
                Verdict::Accept
            } else {
                Verdict::Reject
            },
            controls: [controls.next(), controls.next()],
            description: fields.next()?,
            schema_path: fields.next()?,
        })
    }
}

impl Table {
    pub(crate) fn unpack(&self) -> Option<&'static [Tool]> {
        let case = |row: &Row| Case::of_row(row).expect("mcp-verdict-build is of the same version");
        Some(leak_all(self.tools?.iter().map(
            |&Tool { name, definition, is_destructive, problem, cases, controls, untested }| Tool {
                name,
                definition,
                is_destructive,
                problem,
                cases: leak_all(cases.iter().map(case)),
                controls,
                untested,
            },
        )))
    }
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

/// Gives a plan that was made at run time the same form. A process does this once.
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
