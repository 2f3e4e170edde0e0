//! Whether a tool's cases still describe the server.

use std::sync::Mutex;

use mcp_verdict_fuzzer::{Tools, internal};

use crate::lock;
use crate::session::{Session, SessionError, Stage};

/// A saved tool list, against the live one.
pub(super) struct Drift {
    saved: Tools,
    /// Found out by the first case that runs, so that it needs no snapshot test to have run before it.
    drifted: Mutex<Option<Vec<String>>>,
}

impl Drift {
    pub(super) fn new(saved: Tools) -> Self {
        Self { saved, drifted: Mutex::default() }
    }

    /// Fails only if the server does not start. One that cannot list its tools is still tested.
    pub(super) fn affects(&self, tool: &str, session: &Session) -> Result<bool, SessionError> {
        let mut drifted = lock(&self.drifted);
        if drifted.is_none() {
            *drifted = Some(match session.capture() {
                Ok(live) => internal::drifted_tools(&self.saved, &live),
                Err(error) if error.stage == Stage::Connecting => {
                    return Err(error);
                }
                Err(_) => Vec::new(),
            });
        }
        Ok(drifted.iter().flatten().any(|name| name == tool))
    }
}
