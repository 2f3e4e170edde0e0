//! The server's own tool list, beside the saved one that the cases were planned from.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use mcp_verdict_core::drift::drifted_tools;
use mcp_verdict_fuzzer::Tools;

use super::{Driver, Target};
use crate::session::{CallError, Session, SessionError};
use crate::sync::lock;
use crate::verdict::Finding;

/// `None` until the first test needs the list, so that a case needs no other test to have run before it.
type Fetched = Option<Result<Arc<Live>, SessionError>>;

pub(super) struct LiveList {
    saved: Tools,
    fetched: Mutex<Fetched>,
}

pub(crate) struct Live {
    pub(crate) tools: Tools,
    /// Whether it differs from the saved list at all.
    pub(crate) differs: bool,
    /// The saved tools that are gone, or whose rules have changed.
    drifted: Vec<String>,
    /// What went wrong on the side while the list was fetched.
    pub(crate) warnings: Vec<Finding>,
}

impl Live {
    pub(crate) fn has_drifted(&self, tool: &str) -> bool {
        self.drifted.iter().any(|name| name == tool)
    }
}

impl LiveList {
    pub(super) fn new(saved: Tools) -> Self {
        Self { saved, fetched: Mutex::default() }
    }
}

impl Target {
    /// The live list, if the suite was made from a saved one. Any error is left for a test to report.
    pub(crate) fn live_list(self: &Arc<Self>) -> Option<Arc<Live>> {
        self.fetch_once()?.as_ref()?.as_ref().ok().cloned()
    }

    /// Like [`Self::live_list`], with the error. Only the first caller is told why a server did not start.
    ///
    /// Call it before a driver connects: the list needs a connection, and the server may take only one.
    pub(crate) fn take_live_list(self: &Arc<Self>) -> Result<Option<Arc<Live>>, SessionError> {
        let Some(mut fetched) = self.fetch_once() else { return Ok(None) };
        let live = fetched.clone().transpose();
        if let Some(Err(failed)) = &mut *fetched
            && failed.is_start_failure()
        {
            *failed = SessionError::new(failed.stage, CallError::GivenUp, failed.timeout);
        }
        live
    }

    /// Like [`Self::take_live_list`], but a server that starts and cannot list its tools is no error.
    pub(crate) fn check_start(self: &Arc<Self>) -> Result<Option<Arc<Live>>, SessionError> {
        match self.take_live_list() {
            Err(error) if !error.is_start_failure() => Ok(None),
            other => other,
        }
    }

    /// The live list, if it has been fetched already.
    pub(crate) fn fetched_live_list(&self) -> Option<Arc<Live>> {
        lock(&self.live.as_ref()?.fetched).as_ref()?.as_ref().ok().cloned()
    }

    fn fetch_once<'t>(self: &'t Arc<Self>) -> Option<MutexGuard<'t, Fetched>> {
        let list = self.live.as_ref()?;
        let mut fetched = lock(&list.fetched);
        fetched.get_or_insert_with(|| {
            let mut driver = Driver::new(self);
            let tools = list_tools(&mut driver)?;
            let drifted = drifted_tools(&list.saved, &tools);
            let differs = tools.definitions != list.saved.definitions;
            Ok(Arc::new(Live {
                tools,
                differs,
                drifted,
                warnings: mem::take(&mut driver.warnings),
            }))
        });
        Some(fetched)
    }
}

/// Every page of `tools/list`. A session that has ended is renewed twice.
pub(crate) fn list_tools(driver: &mut Driver) -> Result<Tools, SessionError> {
    let mut listed = driver.in_session(&Session::list_tools);
    for _ in 0..2 {
        if listed.as_ref().is_err_and(|failed| failed.error == CallError::SessionEnded) {
            listed = driver.in_session(&Session::list_tools);
        }
    }
    listed
}
