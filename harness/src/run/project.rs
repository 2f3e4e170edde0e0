//! The one way in: from a server and the files beside a tool list to the tests that run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_core::plan::table::Table;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Error, Plan, Settings, Tools, plan_files};

use super::Runner;
use crate::driver::{Anomaly, Driver, Pool, Target};
use crate::server::Server;
use crate::session::SessionError;
use crate::snapshot::{SnapshotError, Snapshots, replies};
use crate::suite::Suite;

/// A server, and the settings that it is tested under.
pub struct Project {
    /// The settings and the snapshots are beside this path, even if there is no file at it.
    pub(super) tools_path: PathBuf,
    pub(super) settings: Settings,
    pub(super) pool: Arc<Pool>,
    /// What has gone wrong on the side before any test ran.
    pub(super) anomalies: Vec<Anomaly>,
    /// Whether `learn` has just seen to `verdict.replies`.
    pub(super) has_recorded: bool,
}

/// Where the tools under test come from.
pub enum ToolSource {
    /// The server's own list.
    Server,
    /// A list that the user has named. It is run as it stands.
    File(Tools),
    /// The committed `tools.json`, with the cases that `build.rs` has planned from it, if there is one.
    Snapshot(Option<&'static Table>),
    /// The server's own list, which replaces the committed files.
    Overwrite,
}

/// Why there are no tests to run.
pub struct LoadError(pub(crate) LoadProblem);

pub(crate) enum LoadProblem {
    NoToolList(SessionError),
    Settings(Error),
    Snapshot(Box<SnapshotError>),
}

impl From<Error> for LoadError {
    fn from(error: Error) -> Self {
        Self(LoadProblem::Settings(error))
    }
}

impl From<SnapshotError> for LoadError {
    fn from(error: SnapshotError) -> Self {
        Self(LoadProblem::Snapshot(Box::new(error)))
    }
}

impl Project {
    /// Starts nothing yet.
    pub fn new(server: Server, tools_path: &Path, settings: Settings) -> Self {
        let pool = Arc::new(Pool::new(server, &settings.run));
        Self {
            tools_path: tools_path.to_owned(),
            settings,
            pool,
            anomalies: Vec::new(),
            has_recorded: false,
        }
    }

    /// Asks the server for its tools.
    pub fn capture(&mut self) -> Result<Tools, SessionError> {
        let settings = RunSettings { timeout: self.settings.run.timeout, ..RunSettings::default() };
        let mut driver = Driver::new(&Target::new(&self.pool, Suite::default(), None, settings));
        let tools = driver.list_tools();
        self.anomalies.append(&mut driver.anomalies);
        tools
    }

    /// The terms on which the server is called.
    #[cfg(feature = "cli")]
    pub fn terms(&self) -> super::Terms {
        super::Terms::of(&self.pool)
    }

    /// Whether the seal may be why a request `failed`.
    #[cfg(feature = "cli")]
    pub fn may_be_for_seal(&self, failed: &SessionError) -> bool {
        self.pool.world.access == crate::seal::Access::Sealed && failed.may_be_for_seal()
    }

    /// Goes on with read-only access, for a command that calls no tool.
    #[cfg(feature = "cli")]
    pub fn unseal(&mut self) {
        self.settings.run.scratch.confine = Some(false);
        self.pool = Arc::new(self.pool.with_settings(&self.settings.run));
    }

    /// Gets the tools and their cases.
    pub fn load(self, source: ToolSource) -> Result<Runner, LoadError> {
        let has_learned_file = files::learned_path(&self.tools_path).exists();
        Ok(self.runner_for(source)?.with_learned_file(has_learned_file))
    }

    fn runner_for(mut self, source: ToolSource) -> Result<Runner, LoadError> {
        let snapshots = Snapshots { tools_path: self.tools_path.clone() };
        match source {
            ToolSource::Server => {
                let tools =
                    self.capture().map_err(|error| LoadError(LoadProblem::NoToolList(error)))?;
                let suite = Suite::new(&tools, self.plan(&tools)?);
                let target = Target::new(&self.pool, suite, None, self.settings.run);
                Ok(Runner::new(target, None, replies::read(&self.tools_path), self.anomalies))
            }
            ToolSource::File(tools) => {
                let suite = Suite::new(&tools, self.plan(&tools)?);
                Ok(self.with_saved_list(tools, suite, None))
            }
            ToolSource::Snapshot(table) => {
                let tools = snapshots.read_tools()?;
                // Cargo does not watch for a settings file that appears after the build.
                let table =
                    table.filter(|table| table.fingerprint == files::fingerprint(&self.tools_path));
                let plan = match table.and_then(Table::plan) {
                    Some(plan) => plan,
                    None => self.plan(&tools)?,
                };
                let suite = Suite::new(&tools, plan);
                Ok(self.with_saved_list(tools, suite, Some(snapshots)))
            }
            ToolSource::Overwrite => {
                let tools = self.capture().map_err(SnapshotError::NotCaptured)?;
                let suite = Suite::new(&tools, self.plan(&tools)?);
                snapshots.overwrite(&tools, &suite).map_err(SnapshotError::NotWritten)?;
                if !self.has_recorded {
                    let target = self.target_for_behaviour(&tools, false)?;
                    self.record_replies(&mut Driver::new(&target))
                        .map_err(SnapshotError::NotWritten)?;
                }
                Ok(self.with_saved_list(tools, suite, Some(snapshots)))
            }
        }
    }

    /// The server's own tools and a driver for them, for calls that a user writes.
    pub(crate) fn into_driver(mut self) -> Result<(Tools, Driver), SessionError> {
        let tools = self.capture()?;
        let mut driver = Driver::new(&Target::new(
            &self.pool,
            Suite::without_cases(&tools),
            None,
            self.settings.run,
        ));
        driver.anomalies = self.anomalies;
        Ok((tools, driver))
    }

    fn plan(&self, tools: &Tools) -> Result<Plan, Error> {
        plan_files(tools, &self.settings, &self.tools_path)
    }

    fn with_saved_list(self, saved: Tools, suite: Suite, snapshots: Option<Snapshots>) -> Runner {
        let target = Target::new(&self.pool, suite, Some(saved), self.settings.run);
        Runner::new(target, snapshots, replies::read(&self.tools_path), self.anomalies)
    }
}
