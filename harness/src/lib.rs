//! Tests that an MCP server enforces the JSON Schemas it advertises, with one `cargo test` per rule.
//!
//! `mcp-verdict init` makes the set-up. A small crate under `verdict/` calls
//! `mcp_verdict_build::generate("tools.json")` in its `build.rs` and [`cases!`] in its `lib.rs`. Only the
//! tests depend on it, so the server's own build does not change:
//!
//! ```toml
//! [dev-dependencies]
//! mcp-verdict = "0.1"
//! my-server-verdict = { path = "verdict", features = ["cases"] }
//!
//! [[test]]
//! name = "verdict"
//! harness = false
//! ```
//!
//! `tests/verdict.rs` hands those cases and a [`Server`] to [`main!`].
//!
//! `MCP_VERDICT=learn cargo test` then searches for a working call to each tool, saves those, the tool list
//! and the cases in `verdict/`, and runs the cases. Commit that folder.
//!
//! What the tools do is yours to test, with a [`Client`] in any other file of `tests/`.
//!
//! The cases really call the tools, so the server is sealed: it can write only to a scratch folder, and
//! reach no service. A server that cannot be sealed, such as one in process, gets calls only to the tools
//! that are marked read-only, until `verdict.toml` says that all its data is scratch.

#![deny(clippy::print_stderr, reason = "it panics where standard error is closed; use `to_stderr`")]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unreachable_pub, reason = "`__cli` exports those items")
)]

mod backend;
mod cases;
mod checks;
mod client;
mod driver;
mod exchange;
mod interrupt;
mod judge;
mod learn;
mod libtest;
mod meaning;
mod os;
mod outside;
mod project_folder;
mod reply;
mod report;
mod report_files;
mod run;
mod scratch;
mod seal;
mod secrets;
mod server;
mod session;
mod snapshot;
mod suite;
mod sync;
mod unique;
mod verdict;
mod words;

#[doc(no_inline)]
pub use serde_json::{Value, json};

pub use self::backend::Request;
pub use self::cases::Cases;
pub use self::client::{Client, Reply};
pub use self::server::Server;

/// Defines `CASES`, the cases that `mcp_verdict_build::generate` planned in this crate's `build.rs`.
///
/// ```
/// # // What cargo and build.rs provide in a real package.
/// # macro_rules! env { ($name:literal) => { "" } }
/// # macro_rules! include { ($path:expr) => {
/// #     pub(super) static TABLE: Table = Table { tools_path: "", fingerprint: 0, tools: None };
/// # } }
/// // verdict/lib.rs
/// mcp_verdict::cases!();
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! cases {
    () => {
        /// The planned cases, for `mcp_verdict::main!` and `mcp_verdict::Client`.
        pub const CASES: $crate::Cases = {
            #[allow(unused_imports, clippy::pedantic)]
            mod generated {
                use $crate::__macro::{Table, ToolRows};
                include!(concat!(env!("OUT_DIR"), "/mcp_verdict.rs"));
            }
            $crate::Cases { table: &generated::TABLE, built_in: env!("CARGO_MANIFEST_DIR") }
        };
    };
}

/// Defines the `main` of a test target with `harness = false`, which runs the `CASES` of a crate with
/// [`cases!`] against a [`Server`].
///
/// The server's expression is evaluated only when tests run, never for `--list`. With the server as the
/// only argument, the cases are those of the `build.rs` in the test's own package.
///
/// ```no_run
/// # // What cargo and build.rs provide in a real package.
/// # macro_rules! env { ($name:literal) => { "" } }
/// # macro_rules! include { ($path:expr) => {
/// #     pub(super) static TABLE: Table = Table { tools_path: "", fingerprint: 0, tools: None };
/// # } }
/// # mod my_server_verdict { mcp_verdict::cases!(); }
/// // tests/verdict.rs
/// use std::process::Command;
///
/// mcp_verdict::main!(
///     my_server_verdict::CASES,
///     mcp_verdict::Server::stdio(Command::new(env!("CARGO_BIN_EXE_my-server"))),
/// );
/// ```
#[macro_export]
macro_rules! main {
    ($server:expr $(,)?) => {
        $crate::main!(
            {
                $crate::cases!();
                CASES
            },
            $server
        );
    };
    ($cases:expr, $server:expr $(,)?) => {
        // A test with a `Client` may include this file as a module, for its `server()`.
        #[allow(dead_code)]
        pub(crate) fn main() -> ::std::process::ExitCode {
            $crate::__macro::main($cases, env!("CARGO_MANIFEST_DIR"), || $server)
        }
    };
}

/// What the macros need. It may change in any release.
#[doc(hidden)]
pub mod __macro {
    pub use mcp_verdict_core::plan::table::{Table, ToolRows};

    pub use crate::libtest::main;
}

/// What the command-line tool and the benchmarks need. It may change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __cli {
    pub use crate::checks::Check;
    pub use crate::interrupt::{INTERRUPTED, catch_interrupt, is_interrupted};
    pub use crate::learn::{Event, Stop};
    pub use crate::libtest::run_suite;
    pub use crate::report::{
        Format, GroupKey, LearnProgress, ProgressBar, Renderer, Report, Shell, program,
        status_text, to_stderr, transcript_of,
    };
    pub use crate::report_files::ReportFiles;
    pub use crate::run::{
        LearnError, LearnSummary, LoadError, Project, Results, Runner, Terms, TestResult,
        ToolSource, ToolsToCall, Update,
    };
    pub use crate::secrets::may_hold_secret;
    pub use crate::session::SessionError;
    pub use crate::snapshot::{WriteError, write_atomically};
    pub use crate::verdict::Status;
    pub use crate::words::no_reply_with_stderr;
}
