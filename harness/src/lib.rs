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
//! The cases really call the tools. Only those marked `destructiveHint: true` are held back, so point
//! the server at scratch data.

#![deny(clippy::print_stderr, reason = "it panics where standard error is closed; use `to_stderr`")]
#![cfg_attr(not(feature = "cli"), allow(unreachable_pub, reason = "`__cli` exports those items"))]

mod cause;
mod driver;
mod interrupt;
mod judge;
mod learn;
mod libtest;
mod reply;
mod report;
mod run;
mod scratch;
mod server;
mod session;
mod snapshot;
mod suite;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::server::Server;

/// A test that panics leaves nothing half done behind our locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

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
        /// The planned cases, for `mcp_verdict::main!`.
        pub const CASES: $crate::__macro::Cases = {
            #[allow(unused_imports, clippy::pedantic)]
            mod generated {
                use $crate::__macro::{Table, ToolRows};
                include!(concat!(env!("OUT_DIR"), "/mcp_verdict.rs"));
            }
            $crate::__macro::Cases {
                table: &generated::TABLE,
                built_in: env!("CARGO_MANIFEST_DIR"),
            }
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
        fn main() -> ::std::process::ExitCode {
            $crate::__macro::main($cases, env!("CARGO_MANIFEST_DIR"), || $server)
        }
    };
}

/// What the macros need. It may change in any release.
#[doc(hidden)]
pub mod __macro {
    pub use mcp_verdict_core::plan::table::{Table, ToolRows};

    pub use crate::libtest::{Cases, main};
}

/// What the command-line tool and the benchmarks need. It may change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod __cli {
    pub use crate::cause::Status;
    pub use crate::interrupt::{INTERRUPTED, catch_interrupt, is_interrupted};
    pub use crate::learn::{Event, Stop};
    pub use crate::libtest::run_suite;
    pub use crate::report::LearnProgress;
    pub use crate::report::{Format, GroupKey, ProgressBar, Renderer, Report, to_stderr};
    pub use crate::run::{Findings, Outcome, Runner, Test, TestList};
    pub use crate::run::{LearnError, LearnSummary, Learning};
    pub use crate::session::{Session, SessionError};
    pub use crate::snapshot::{SETTINGS_TEMPLATE, WriteError, check_writable, write_atomically};
    pub use crate::suite::Suite;
}
