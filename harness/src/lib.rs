//! Tests that an MCP server enforces the JSON Schemas it advertises, with one `cargo test` per rule.
//!
//! `mcp-verdict init` makes the set-up. By hand, it is this in `Cargo.toml`:
//!
//! ```toml
//! [features]
//! verdict = ["dep:mcp-verdict-build"]
//! [build-dependencies]
//! mcp-verdict-build = { version = "0.1", optional = true }
//! [dev-dependencies]
//! mcp-verdict = "0.1"
//! my-server = { path = ".", features = ["verdict"] }   # on for tests only
//! [[test]]
//! name = "verdict"
//! harness = false
//! ```
//!
//! a call to `mcp_verdict_build::generate("tools.json")` under `#[cfg(feature = "verdict")]` in
//! `build.rs`, and [`main!`] with a [`Server`] in `tests/verdict.rs`.
//!
//! `MCP_VERDICT=overwrite cargo test` then saves the server's tools to `tools.json` and the cases to
//! `verdict.plan`, and runs them. Commit both files.
//!
//! The cases really call the tools. Only those marked `destructiveHint: true` are held back, so point
//! the server at scratch data.

mod client;
mod examiner;
mod flags;
mod judge;
mod known_failures;
mod libtest;
mod outcome;
mod plan_file;
mod pool;
mod remedy;
mod report;
mod runner;
mod secrets;
mod server;
mod snapshot;
mod table;
mod transport;

pub use self::server::Server;

/// Defines the `main` of a test target with `harness = false`, which runs the cases that
/// `mcp_verdict_build::generate` planned against a [`Server`].
///
/// The expression is evaluated only when tests run, never for `--list`.
///
/// ```no_run
/// # // What cargo and build.rs provide in a real package.
/// # macro_rules! env { ($name:literal) => { "" } }
/// # macro_rules! include { ($path:expr) => {
/// #     pub(super) static TABLE: Table = Table { tools_path: "", fingerprint: 0, tools: None };
/// # } }
/// // tests/verdict.rs
/// use std::process::Command;
///
/// mcp_verdict::main!(mcp_verdict::Server::stdio(Command::new(env!("CARGO_BIN_EXE_my-server"))));
/// ```
#[macro_export]
macro_rules! main {
    ($server:expr $(,)?) => {
        fn main() -> ::std::process::ExitCode {
            #[allow(unused_imports, clippy::pedantic)]
            mod generated {
                use $crate::__private::{Table, Tool};
                include!(concat!(env!("OUT_DIR"), "/mcp_verdict.rs"));
            }
            $crate::__private::main(&generated::TABLE, env!("CARGO_MANIFEST_DIR"), || $server)
        }
    };
}

/// What generated code and the command-line tool need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::libtest::{main, run_table};
    pub use crate::outcome::{Outcome, Status};
    pub use crate::pool::Pool;
    pub use crate::report::{Format, Report};
    pub use crate::runner::{Runner, Test};
    pub use crate::snapshot::write_atomically;
    pub use crate::table::{Table, Tool, leak};
}
