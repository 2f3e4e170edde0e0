//! The one way in: from a server and the files beside a tool list to the tests that run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_core::plan::table::Table;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Error, Plan, Settings, Tools, plan_files};

use super::{Runner, set_up};
use crate::driver::{Driver, Pool, Target, list_tools};
use crate::learn::AnswerSearch;
use crate::server::Server;
use crate::session::SessionError;
use crate::snapshot::replies::Replies;
use crate::snapshot::{SNAPSHOT, Snapshots, WriteError, remove_stale_drafts};
use crate::suite::Suite;
use crate::sync::lock;
use crate::verdict::{Finding, failure};
use crate::words::no_reply_with_stderr;

/// How often a server is started with other answers of the stand-in backend.
const MOST_STARTS: usize = 6;

/// A server, and the settings that it is tested under.
pub struct Project {
    /// The settings and the snapshots are beside this path, even if there is no file at it.
    pub(super) tools_path: PathBuf,
    pub(super) settings: Settings,
    pub(super) pool: Arc<Pool>,
    /// What has gone wrong on the side before any test ran.
    pub(super) warnings: Vec<Finding>,
    /// Whether `learn` and `record` take what has got worse, and accept today's failures.
    pub accepts: bool,
}

/// Where the tools under test come from.
pub enum ToolSource {
    /// The server's own list.
    Server,
    /// A list that the user has named. It is run as it stands.
    File(Tools),
    /// The committed `tools.json`, with the cases that `build.rs` has planned from it, if there is one.
    Snapshot(Option<&'static Table>),
}

/// Why there are no tests to run.
#[derive(Debug)]
pub struct LoadError(pub(crate) Finding);

impl From<Error> for LoadError {
    fn from(error: Error) -> Self {
        Self(failure("settings", error.to_string(), ""))
    }
}

impl From<WriteError> for LoadError {
    fn from(error: WriteError) -> Self {
        Self(failure(SNAPSHOT.name, error.to_string(), ""))
    }
}

impl From<SessionError> for LoadError {
    fn from(error: SessionError) -> Self {
        Self(error.into())
    }
}

impl Project {
    /// Starts nothing yet.
    pub fn new(server: Server, tools_path: &Path, settings: Settings) -> Self {
        remove_stale_drafts(tools_path);
        let pool = Arc::new(Pool::new(server, &settings.run));
        Self {
            tools_path: tools_path.to_owned(),
            settings,
            pool,
            warnings: Vec::new(),
            accepts: false,
        }
    }

    /// Asks the server for its tools.
    pub fn capture(&mut self) -> Result<Tools, SessionError> {
        let settings = RunSettings { timeout: self.settings.run.timeout, ..RunSettings::default() };
        let mut driver = Driver::new(&Target::new(&self.pool, Suite::default(), None, settings));
        let tools = list_tools(&mut driver);
        self.warnings.append(&mut driver.warnings);
        tools
    }

    /// Like [`Self::capture`]. If the server exits over what the stand-in backend has answered it, it gets other
    /// answers, and those with which it starts stay in the settings.
    pub fn start(&mut self) -> Result<Tools, SessionError> {
        let (first, mut search) = (self.capture(), AnswerSearch::default());
        let mut last = first.clone();
        while let Some(failed) =
            last.as_ref().err().filter(|failed| failed.has_exited() && search.tries() < MOST_STARTS)
        {
            let routed = search.note(failed.start_requests(), &[]);
            if !search.try_next(&routed, &failed.stderr) {
                break;
            }
            self.settings.run.state.learned.backend.clone_from(&search.routes);
            self.pool = Arc::new(self.pool.with_settings(&self.settings.run));
            last = self.capture();
        }
        last.or(first)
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

    /// Writes the server's own list to `tools.json`, and its cases to `verdict.plan`.
    pub fn save_plan(&mut self) -> Result<(), LoadError> {
        self.check_replaceable()?;
        let tools = self.capture().map_err(|failed| {
            LoadError(failure(
                SNAPSHOT.name,
                format!("nothing was overwritten: {}", no_reply_with_stderr(&failed)),
                "",
            ))
        })?;
        let suite = Suite::new(&tools, self.plan(&tools)?);
        Ok(Snapshots { tools_path: self.tools_path.clone() }.overwrite(&tools, &suite)?)
    }

    /// Gets the tools and their cases.
    pub fn load(mut self, source: ToolSource) -> Result<Runner, LoadError> {
        let is_saved = !matches!(source, ToolSource::Server);
        let (tools, snapshots, plan) = match source {
            ToolSource::Server => (self.capture()?, None, None),
            ToolSource::File(tools) => (tools, None, None),
            ToolSource::Snapshot(table) => {
                let snapshots = Snapshots { tools_path: self.tools_path.clone() };
                // Cargo does not watch for a settings file that appears after the build.
                let table =
                    table.filter(|table| table.fingerprint == files::fingerprint(&self.tools_path));
                (
                    snapshots.read_tools().map_err(LoadError)?,
                    Some(snapshots),
                    table.and_then(Table::plan),
                )
            }
        };
        let suite = Suite::new(&tools, plan.map_or_else(|| self.plan(&tools), Ok)?);
        let target = Target::new(&self.pool, suite, is_saved.then_some(tools), self.settings.run);
        let (replies, fault) = match set_up::read_replies(&self.tools_path, &target) {
            Ok(replies) => (replies, None),
            Err(fault) => (Replies::default(), Some(fault)),
        };
        let fault = fault
            .or_else(|| set_up::lost_tools(&replies.baseline, &target.suite).filter(|_| !is_saved));
        let faults = fault.into_iter().chain(set_up::access(&target)).collect();
        let mut runner = Runner::new(target, snapshots, &replies, faults);
        runner.has_learned_file = files::learned_path(&self.tools_path).exists();
        lock(&runner.so_far).warnings = self.warnings;
        Ok(runner)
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
        driver.warnings = self.warnings;
        Ok((tools, driver))
    }

    pub(super) fn plan(&self, tools: &Tools) -> Result<Plan, Error> {
        plan_files(tools, &self.settings, &self.tools_path)
    }
}
