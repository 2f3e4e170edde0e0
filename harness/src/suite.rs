//! The tools under test, each with its definition and its cases.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use mcp_verdict_core::json;
use mcp_verdict_core::schema::SchemaError;
use mcp_verdict_core::validator::{Fit, Validator};
use mcp_verdict_fuzzer::{InvalidHeader, invalid_header};
use mcp_verdict_fuzzer::{Kind, Plan, ToolPlan, Tools};
use serde_json::Value;

use crate::meaning::names::Purpose;
use crate::outside;
use crate::session::ToolCall;
use crate::verdict::Grade;

/// A tool list, and the plan that was made from it.
#[derive(Clone, Default)]
pub(crate) struct Suite {
    pub(crate) tools: Vec<Arc<Tool>>,
}

pub(crate) struct Tool {
    pub(crate) plan: ToolPlan,
    /// Its entry in `tools.json`.
    pub(crate) definition: Value,
    is_read_only: bool,
    /// Each `x-mcp-header`, with the pointer to its argument.
    mirrored: Vec<(String, String)>,
    invalid_header: OnceLock<Option<InvalidHeader>>,
    purpose: OnceLock<Purpose>,
    outside_values: OnceLock<HashSet<String>>,
    input: OnceLock<Option<Validator>>,
    output: OnceLock<Result<Validator, SchemaError>>,
}

/// Why a tool gets no call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeldBack {
    /// The settings have `run = false` for it.
    SwitchedOff,
    /// Access is read-only, and it is not marked so.
    MayWrite,
}

impl Suite {
    /// `plan` must have been made from `tools`.
    pub(crate) fn new(tools: &Tools, plan: Plan) -> Self {
        let tool = |plan| Arc::new(Tool::new(tools, plan));
        Self { tools: plan.plans.into_iter().map(tool).collect() }
    }

    /// The tools with no cases, for calls that a user writes.
    pub(crate) fn without_cases(tools: &Tools) -> Self {
        Self::new(
            tools,
            Plan::new(tools.schemas().map(|(name, _)| ToolPlan::empty(name)).collect()),
        )
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        let index = self.tools.binary_search_by(|tool| tool.name().cmp(name)).ok()?;
        Some(&self.tools[index])
    }
}

fn find_mirrored(schema: &Value, pointer: &str, found: &mut Vec<(String, String)>) {
    if let Some(header) = schema["x-mcp-header"].as_str() {
        found.push((header.to_owned(), pointer.to_owned()));
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        find_mirrored(property, &json::pointer(pointer, name), found);
    }
}

impl Tool {
    pub(crate) fn new(tools: &Tools, plan: ToolPlan) -> Self {
        let definition = tools.definition(&plan.tool).cloned().unwrap_or_default();
        let mut mirrored = Vec::new();
        find_mirrored(&definition["inputSchema"], "", &mut mirrored);
        Self {
            is_read_only: tools.is_read_only(&plan.tool),
            plan,
            definition,
            mirrored,
            invalid_header: OnceLock::new(),
            purpose: OnceLock::new(),
            outside_values: OnceLock::new(),
            input: OnceLock::new(),
            output: OnceLock::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.plan.tool
    }

    pub(crate) fn call(&self, arguments: Option<&str>) -> ToolCall {
        let mut mirrored = Vec::new();
        if !self.mirrored.is_empty()
            && let Some(text) = arguments
        {
            let arguments = json::parse(text).unwrap_or_default();
            for (header, pointer) in &self.mirrored {
                mirrored.extend(
                    arguments.pointer(pointer).map(|value| (header.clone(), value.clone())),
                );
            }
        }
        let needs_task = self.definition["execution"]["taskSupport"] == "required";
        ToolCall {
            needs_task,
            is_repeatable: self.is_idempotent(),
            tool: self.name().to_owned(),
            arguments: arguments.map(str::to_owned),
            mirrored,
        }
    }

    pub(crate) fn invalid_header(&self) -> Option<&InvalidHeader> {
        self.invalid_header.get_or_init(|| invalid_header(&self.definition["inputSchema"])).as_ref()
    }

    pub(crate) fn purpose(&self) -> &Purpose {
        self.purpose.get_or_init(|| Purpose::of(&self.definition))
    }

    /// The hosts and outside paths in its schema, which it is never sent.
    pub(crate) fn outside_values(&self) -> &HashSet<String> {
        self.outside_values.get_or_init(|| outside::values_in(&self.definition["inputSchema"]))
    }

    /// Whether any `enum` or `const` of its schema has the text.
    pub(crate) fn has_member(&self, text: &str) -> bool {
        let mut is_found = false;
        outside::visit_literals(&self.definition["inputSchema"], "", &mut |keyword, _, value| {
            is_found |= matches!(keyword, "enum" | "const") && value == text;
        });
        is_found
    }

    /// Whether a second identical call changes nothing more, by the tool's own word.
    pub(crate) fn is_idempotent(&self) -> bool {
        self.is_read_only() || self.definition["annotations"]["idempotentHint"] == true
    }

    /// Whether it has worked if this is its best grade. Where it requires no argument, an empty list is a true answer.
    pub(crate) fn has_worked_with(&self, best: Grade) -> bool {
        best == Grade::Worked || best == Grade::DidNothing && !self.requires_arguments()
    }

    /// The arguments of its smallest valid call, as they are planned.
    pub(crate) fn smallest(&self) -> Option<&str> {
        self.plan.cases.first()?.arguments.as_deref()
    }

    fn requires_arguments(&self) -> bool {
        self.smallest().is_some_and(|call| call != "{}")
    }

    pub(crate) fn takes_arguments(&self) -> bool {
        self.plan
            .cases
            .iter()
            .any(|case| case.kind == Kind::ValidFull && case.arguments.as_deref() != Some("{}"))
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Whether the tool's schema surely allows a call that the plan does not hold.
    pub(crate) fn allows(&self, call: &Value) -> bool {
        self.check(call) == Some(Fit::Fits)
    }

    /// `None` if the tool's schema cannot be used.
    pub(crate) fn check(&self, call: &Value) -> Option<Fit> {
        let input = self.input.get_or_init(|| Validator::new(&self.definition["inputSchema"]).ok());
        Some(input.as_ref()?.check(call))
    }

    /// `None` if the tool has no `outputSchema`.
    pub(crate) fn output_schema(&self) -> Option<&Result<Validator, SchemaError>> {
        let schema = self.definition.get("outputSchema").filter(|schema| !schema.is_null())?;
        Some(self.output.get_or_init(|| Validator::new(schema).map(Validator::asserting_formats)))
    }
}
