//! What `build.rs` and the tests of mcp-verdict both need: tool lists, settings, recipes, the plan, and a
//! checker for JSON Schema.
//!
//! It is no API for other crates, and may change in any release. The items that are one are documented
//! where `mcp-verdict-fuzzer` exports them.

#![allow(missing_docs, reason = "most items are public only for the other crates of this project")]

pub mod budget;
pub mod drift;
mod error;
pub mod files;
pub mod format;
pub mod json;
mod kind;
pub mod limits;
pub mod markdown;
pub mod number;
pub mod pattern;
pub mod plan;
pub mod recipes;
pub mod schema;
pub mod settings;
pub mod test_name;
pub mod text;
mod tools;
pub mod validator;

pub use self::error::Error;
pub use self::kind::{Kind, Verdict};
pub use self::plan::{Binding, Case, Plan, ToolPlan, Untested};
pub use self::settings::Settings;
pub use self::tools::Tools;

/// Schemas are walked by recursion, and the caller's stack may be as small as 1 MiB.
/// Pages of the larger one are only committed when they are reached.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(128 << 20).spawn_scoped(scope, work);
        thread
            .expect("cannot start a thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
