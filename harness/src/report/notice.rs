//! What is said outside the results of tests.

use std::fmt;
use std::io::{self, Write};

use mcp_verdict_core::text::printable;

use crate::snapshot::WriteError;

/// Writes to standard error. Where that is closed, `eprint!` would panic.
pub fn to_stderr(text: impl fmt::Display) {
    let _ = write!(io::stderr(), "{text}");
}

pub(crate) enum Notice {
    /// `MCP_VERDICT` has this value.
    WritesUnderNextest(String),
    NotLearned(String),
    UnknownMode(String),
    /// The test with this name is the only one, and says why.
    NoCases(String),
    NotRun(String),
    /// Only the running test knows that access is read-only.
    NotListedAsIgnored(String),
    NotWritten(WriteError),
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotLearned(why) => write!(out, "error: {why}"),
            Self::WritesUnderNextest(mode) => write!(
                out,
                "error: MCP_VERDICT={mode} does not work under nextest, whose processes would race to write; use `cargo test`",
            ),
            Self::UnknownMode(mode) => write!(
                out,
                "error: MCP_VERDICT is `{}`, but its values are `learn`, `overwrite` and `accept`",
                printable(mode)
            ),
            Self::NoCases(test) => {
                write!(out, "warning: mcp-verdict has no cases to run; the test `{test}` says why")
            }
            Self::NotRun(details) => write!(out, "not run: {details}"),
            Self::NotListedAsIgnored(details) => write!(
                out,
                "not run: {details}\nnextest would show this as a pass. With `confine = false` under [scratch], it is listed as ignored",
            ),
            Self::NotWritten(error) => write!(out, "error: {error}"),
        }
    }
}
