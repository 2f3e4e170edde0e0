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

mod budget;
mod cases;
mod diff;
mod error;
mod format;
mod headers;
mod input;
mod json;
mod kind;
mod limits;
mod lint;
mod number;
mod pattern;
mod plan;
mod schema;
mod solve;
mod text;
mod validator;

use self::cases::Planner;
pub use self::diff::Diff;
pub use self::error::Error;
pub use self::input::settings::Settings;
pub use self::input::tools::Tools;
pub use self::kind::{Kind, Verdict};
pub use self::lint::{Finding, LintReport, lint};
pub use self::plan::{Binding, Case, Plan, ToolPlan, Untested};

/// What the other crates of this project share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cases::name::tool_prefix;
    pub use crate::diff::drifted_tools;
    pub use crate::headers::{InvalidHeader, invalid_header};
    pub use crate::input::files::{
        fingerprint, learned_path, plan, read_if_present, read_limited, read_settings, read_tools,
        settings_path,
    };
    pub use crate::input::settings::RunSettings;
    pub use crate::input::state::{
        Action, Match, Part, Recipe, Recipes, Reference, SCRATCH, ScratchSettings, State, Step,
        UNIQUE, stays_inside, strings_in,
    };
    pub use crate::json::{compact, pointer, pretty, sorted, write_string};
    pub use crate::plan::EDITION;
    pub use crate::plan::table::{Table, ToolRows, encode_row};
    pub use crate::schema::SchemaError;
    pub use crate::text::{count, decode_any_size, digest, excerpt, printable, printable_lines};
    pub use crate::validator::{Fit, Validator};
}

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
        planner.finish().map(|()| Plan { plans })
    })
}

/// Schemas are walked by recursion, and the caller's stack may be as small as 1 MiB.
/// Pages of the larger one are only committed when they are reached.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(128 << 20).spawn_scoped(scope, work);
        thread
            .expect("cannot start a thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
