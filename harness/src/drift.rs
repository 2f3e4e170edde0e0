//! Whether a tool's cases still describe the server.

use std::sync::Mutex;

use mcp_verdict_fuzzer::{Tools, internal};

use crate::pool::{Breakage, Pool, Stage, lock};

/// A saved tool list, against the live one.
pub struct Drift {
    saved: Tools,
    /// Whether stale cases run all the same. They do on the command line, where the list is the user's
    /// choice and no snapshot test would fail in their place.
    pub(crate) runs_stale_cases: bool,
    /// Found out by the first case that runs, so that it needs no snapshot test to have run before it.
    drifted: Mutex<Option<Vec<String>>>,
}

impl Drift {
    /// Compares `saved` with the server's list when the first case runs.
    pub fn new(saved: Tools, runs_stale_cases: bool) -> Self {
        Self { saved, runs_stale_cases, drifted: Mutex::default() }
    }

    /// Fails only if the server does not start. One that cannot list its tools is still tested.
    pub(crate) fn affects(&self, tool: &str, pool: &Pool) -> Result<bool, Breakage> {
        let mut drifted = lock(&self.drifted);
        if drifted.is_none() {
            *drifted = Some(match pool.lease().list_tools() {
                Ok(live) => internal::drifted_tools(&self.saved, &live),
                Err(breakage) if matches!(breakage.stage, Stage::Start | Stage::GivenUp) => {
                    return Err(breakage);
                }
                Err(_) => Vec::new(),
            });
        }
        Ok(drifted.iter().flatten().any(|name| name == tool))
    }
}
