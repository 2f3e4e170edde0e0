//! The line that says whom a run calls, and why it may.

use std::fmt;

use mcp_verdict_core::settings::scratch::Service;
use mcp_verdict_core::text::count;

use crate::run::{Terms, ToolsToCall};
use crate::seal::Access;
use crate::words::some_of;

const MOST_SHOWN: usize = 4;

/// The line before the first call, with its line break. It is empty if the tests are about no tool.
impl fmt::Display for ToolsToCall {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.called, self.held_back) {
            (0, 0) => Ok(()),
            (called, 0) => writeln!(out, "calling {}; {}", count(called, "tool"), self.terms),
            (called, held_back) => {
                writeln!(
                    out,
                    "calling {called} of {}; {}",
                    count(called + held_back, "tool"),
                    self.terms
                )
            }
        }
    }
}

impl fmt::Display for Terms {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.access {
            Access::Sealed => {
                let services: Vec<_> = self.services.iter().map(Service::to_string).collect();
                let reach = match &services[..] {
                    [] => "no service".to_owned(),
                    some => format!("only {}", some_of(some, MOST_SHOWN)),
                };
                write!(
                    out,
                    "the server is sealed: it writes only to a scratch folder, and reaches {reach}"
                )?;
            }
            Access::AllScratch => out.write_str(
                "all data is scratch, as `run-destructive` says, so the server is not sealed",
            )?,
            Access::ReadOnly(why) => write!(out, "access is read-only, since {why}")?,
        }
        if self.starts_in_project {
            out.write_str(". It starts in this folder")?;
        }
        if self.lacks_confinement && self.access == Access::AllScratch {
            out.write_str(". `confine` is not enforced on this system")?;
        }
        Ok(())
    }
}
