//! Finding the markers and recording the replies, once the tools have working calls.

use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_fuzzer::{Error, Settings, Tools, plan_files};

use super::Project;
use crate::behaviour::record_all;
use crate::driver::{Driver, Target};
use crate::snapshot::{WriteError, replies, write_atomically};
use crate::suite::Suite;

impl Project {
    /// The tools with their valid calls, whatever kinds the settings skip. `is_saved` says whether the list is
    /// from a file, so that the server's own may hold back more tools.
    pub(super) fn target_for_behaviour(
        &self,
        tools: &Tools,
        is_saved: bool,
    ) -> Result<Arc<Target>, Error> {
        let mut settings = Settings::for_valid_calls();
        settings.run = self.settings.run.clone();
        let suite = Suite::new(tools, plan_files(tools, &settings, &self.tools_path)?);
        Ok(Target::new(&self.pool, suite, is_saved.then(|| tools.clone()), settings.run))
    }

    /// Writes `verdict.replies`, and gives how many tools it has. Ctrl-C leaves the file as it is, and so
    /// do replies that may be private.
    pub(super) fn record_replies(&self, driver: &mut Driver) -> Result<usize, WriteError> {
        if self.pool.world.has_private_data() {
            return Ok(0);
        }
        let (path, old) = (files::replies_path(&self.tools_path), replies::read(&self.tools_path));
        let new = record_all(driver, old.as_ref().unwrap_or(&replies::Replies::new()));
        // The tests that follow are not to meet what has been recorded.
        if driver.calls_sent() > 0 {
            driver.disconnect();
        }
        let Some(new) = new else { return Ok(0) };
        if old.as_ref() != Ok(&new) {
            write_atomically(&path, replies::render(&new))?;
        }
        Ok(new.len())
    }
}
