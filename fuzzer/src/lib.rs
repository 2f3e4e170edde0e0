//! Turns the JSON Schemas that an MCP server advertises into a plan: calls that the server must
//! accept, and calls that it must reject.
//!
//! Planning is pure. It uses no server, network, clock or randomness, and the same input gives the
//! same plan on every platform. To run a plan as tests, see the `mcp-verdict` crate.
//!
//! ```
//! use mcp_verdict_fuzzer::{Tools, Verdict, fuzz};
//!
//! let tools = Tools::parse(r#"{"tools": [{"name": "order", "inputSchema": {
//!     "type": "object",
//!     "properties": {"qty": {"type": "integer", "maximum": 10}},
//!     "required": ["qty"]
//! }}]}"#)?;
//! let plan = fuzz(&tools);
//!
//! let cases = &plan.plans[0].cases;
//! let case = cases.iter().find(|case| case.name == "order::boundary_above_max::qty").unwrap();
//! assert_eq!(case.arguments.as_deref(), Some(r#"{"qty":11}"#));
//! assert_eq!(case.expected, Verdict::Reject);
//! # Ok::<(), mcp_verdict_fuzzer::Error>(())
//! ```
//!
//! [`lint`] finds the mistakes in one tool list, and [`Diff`] judges the changes between two. Both display as
//! the command line shows them.
//!
//! ```
//! use mcp_verdict_fuzzer::{Diff, Settings, Tools, lint};
//!
//! let old = Tools::parse(r#"[{"name": "ping", "inputSchema": {"type": "object"}}]"#)?;
//! let new = Tools::parse(r#"[{"name": "ping", "inputSchema": {"type": "object", "required": ["to"]}}]"#)?;
//! assert!(Diff::new(&old, &new).is_breaking());
//!
//! let report = lint(&old, &Settings::parse("lint.clients = ['openai']")?);
//! assert_eq!(report.findings[0].name(), "root-without-properties");
//! # Ok::<(), mcp_verdict_fuzzer::Error>(())
//! ```

mod cases;
mod diff;
mod headers;
mod lint;
mod solve;
#[doc(hidden)]
pub mod wire;

use std::path::Path;

pub use mcp_verdict_core::{
    Binding, Case, Error, Kind, Plan, Settings, ToolPlan, Tools, Untested, Verdict,
};
use mcp_verdict_core::{
    budget, files, format, json, limits, number, pattern, recipes, schema, settings, text,
    with_deep_stack,
};

use self::cases::Planner;
pub use self::diff::Diff;
#[doc(hidden)]
pub use self::headers::{InvalidHeader, invalid_header};
pub use self::lint::{Finding, LintReport, lint};

/// Plans the default kinds of case for every tool.
pub fn fuzz(tools: &Tools) -> Plan {
    fuzz_with(tools, &Settings::default()).expect("the default settings name no tool or argument")
}

/// Plans with the kinds, the known-good arguments and the unadvertised rules of a `verdict.toml`.
///
/// Fails if the settings name a tool that is not in the list, or give arguments that break its schema.
pub fn fuzz_with(tools: &Tools, settings: &Settings) -> Result<Plan, Error> {
    settings.run.state.check_tools(tools)?;
    with_deep_stack(|| {
        let mut planner = Planner::new(settings);
        let plans = tools.schemas().map(|(tool, schema)| planner.plan(tool, schema));
        let plans = plans.collect::<Result<_, _>>()?;
        planner.finish().map(|()| Plan::new(plans))
    })
}

/// Like [`fuzz_with`], for settings that were read from beside `tools_path`. Errors name that file.
#[doc(hidden)]
pub fn plan_files(tools: &Tools, settings: &Settings, tools_path: &Path) -> Result<Plan, Error> {
    fuzz_with(tools, settings)
        .map_err(|error| error.in_file(&files::settings_path(tools_path).display().to_string()))
}

/// Plans one kind of case for one tool, with the known-good values of the settings.
#[doc(hidden)]
pub fn plan_kind(
    definition: &serde_json::Value,
    state: &recipes::State,
    kind: Kind,
) -> Result<ToolPlan, Error> {
    let settings = Settings::for_kind(kind, state.clone());
    let name = definition["name"].as_str().unwrap_or_default();
    with_deep_stack(|| Planner::new(&settings).plan(name, &definition["inputSchema"]))
}
