//! The server's own tool list, beside the saved one that the cases were planned from.

use std::sync::{Arc, Mutex};

use mcp_verdict_core::drift::drifted_tools;
use mcp_verdict_fuzzer::Tools;

use crate::lock;
use crate::session::{CallError, Session, SessionError};

pub(super) struct LiveList {
    saved: Tools,
    /// Fetched for the first test that needs it, so that a case needs no other test to have run before it.
    fetched: Mutex<Option<Result<Arc<Live>, SessionError>>>,
}

pub(super) struct Live {
    pub(super) tools: Tools,
    /// The tools whose saved cases it no longer stands behind.
    drifted: Vec<String>,
}

impl Live {
    pub(super) fn has_drifted(&self, tool: &str) -> bool {
        self.drifted.iter().any(|name| name == tool)
    }
}

impl LiveList {
    pub(super) fn new(saved: Tools) -> Self {
        Self { saved, fetched: Mutex::default() }
    }

    /// For a test. A server that does not start is reported to the first one only.
    pub(super) fn get(&self, session: &Session) -> Result<Arc<Live>, SessionError> {
        let mut fetched = lock(&self.fetched);
        let kept = fetched.get_or_insert_with(|| self.fetch(session));
        let live = kept.clone();
        if let Err(failed) = kept
            && failed.is_start_failure()
        {
            (failed.error, failed.stderr) = (CallError::GivenUp, String::new());
        }
        live
    }

    /// Leaves any error for a test to report.
    pub(super) fn peek(&self, session: &Session) -> Option<Arc<Live>> {
        lock(&self.fetched).get_or_insert_with(|| self.fetch(session)).clone().ok()
    }

    fn fetch(&self, session: &Session) -> Result<Arc<Live>, SessionError> {
        let tools = session.capture()?;
        Ok(Arc::new(Live { drifted: drifted_tools(&self.saved, &tools), tools }))
    }
}
