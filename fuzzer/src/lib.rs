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
#[cfg(feature = "cli")]
mod lint;
mod number;
mod pattern;
mod plan;
mod schema;
mod solve;
mod text;
mod validator;

use serde_json::{Map, Value};

use self::budget::NoValue;
pub use self::error::Error;
pub use self::input::settings::Settings;
pub use self::input::tools::Tools;
pub use self::kind::{Kind, Verdict};
use self::pattern::Patterns;
pub use self::plan::{Case, Plan, ToolPlan, Untested};
use self::schema::{Loaded, SchemaErrorKind};

/// What the other crates of this project share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cases::name::tool_prefix;
    pub use crate::diff::{Diff, drifted_tools};
    pub use crate::headers::{InvalidHeader, invalid_header};
    pub use crate::input::files::{
        fingerprint, plan, read_if_present, read_limited, read_settings, read_tools, settings_path,
    };
    pub use crate::input::settings::RunSettings;
    pub use crate::json::{compact, pretty, write_string};
    #[cfg(feature = "cli")]
    pub use crate::lint::{Finding, lint};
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

/// Plans with the kinds and the known-good arguments of a `verdict.toml`.
///
/// Fails if the settings name a tool that is not in the list, or give arguments that break its schema.
pub fn fuzz_with(tools: &Tools, settings: &Settings) -> Result<Plan, Error> {
    if let Some(unknown) = settings.arguments.keys().find(|name| tools.definition(name).is_none()) {
        return Err(Error::new(text::unknown(
            "tool",
            unknown,
            tools.schemas().map(|(name, _)| name),
        )));
    }
    with_deep_stack(|| {
        let mut patterns = Patterns::default();
        let plans =
            tools.schemas().map(|(tool, schema)| plan_tool(tool, schema, settings, &mut patterns));
        Ok(Plan { plans: plans.collect::<Result<_, _>>()? })
    })
}

fn plan_tool(
    tool: &str,
    schema: &Value,
    settings: &Settings,
    patterns: &mut Patterns,
) -> Result<ToolPlan, Error> {
    let with_problem = |problem| ToolPlan { problem: Some(problem), ..ToolPlan::empty(tool) };
    let untested = |cause: &str| {
        let reason = format!("nothing in this schema is tested, for want of a valid call: {cause}");
        ToolPlan {
            untested: vec![Untested { schema_path: String::new(), reason }],
            ..ToolPlan::empty(tool)
        }
    };
    let loaded = match Loaded::new(schema, patterns) {
        Ok(loaded) => loaded,
        Err(error) if error.kind == SchemaErrorKind::PastLimit => {
            return Ok(untested(&error.message));
        }
        Err(error) => return Ok(with_problem(format!("the schema is invalid {error}"))),
    };
    let no_values = Map::new();
    let known = settings.arguments.get(tool).unwrap_or(&no_values);
    Ok(match cases::plan(tool, &loaded, settings, known) {
        Ok(plan) => cases::known::check(tool, known, &loaded).map(|()| plan)?,
        Err(NoValue::Impossible) => {
            with_problem("the schema is unsatisfiable: no arguments object passes it".to_owned())
        }
        Err(why) => untested(why.reason()),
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
