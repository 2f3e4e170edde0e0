//! Writing `verdict.replies`: the tools' answers, and the baseline.

use std::sync::Arc;

use mcp_verdict_core::files;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Error, Kind, Settings, Tools, plan_files};

use super::baseline::{self, Measured, measure};
use super::set_up::UPDATE_US;
use super::{LoadError, Project, ToolsToCall};
use crate::driver::{Driver, Target};
use crate::interrupt::is_interrupted;
use crate::learn::{Event, RECORDED_REFUSALS, Recording, Replayed, record_all};
use crate::snapshot::baseline::{Baseline, Ending};
use crate::snapshot::replies::{Owner, Replies};
use crate::snapshot::{SNAPSHOT, check_writable, write_atomically};
use crate::suite::{Suite, Tool};
use crate::verdict::failure;

/// What `learn` or `overwrite` has changed in `verdict.replies`.
#[derive(Default)]
pub struct Update {
    /// How many tools have their replies in it.
    pub(crate) recorded: usize,
    /// Why the old file could not be read, so that nothing was compared with it.
    pub(crate) unread: Option<Error>,
    /// The answers that have changed.
    pub(crate) changes: Vec<(Owner, Replayed)>,
    /// The tools and tests that have got worse and keep their old entries, each with why.
    pub(crate) losses: Vec<(String, String)>,
    /// The same for those that are accepted as they are now.
    pub(crate) taken: Vec<(String, String)>,
    /// The tools that the server no longer lists.
    pub(crate) gone: Vec<String>,
    /// Those of whose answers nothing is kept.
    pub(crate) unkept: Vec<String>,
    /// How many failures the baseline accepts.
    pub(crate) accepted: usize,
}

impl Update {
    /// Whether something has got worse, and was not accepted.
    pub fn has_losses(&self) -> bool {
        !self.losses.is_empty()
    }
}

impl Project {
    /// Writes `verdict.replies` for the tools of `saved`, or else the server's own. `announce` is called before
    /// any tool is.
    pub fn record(
        &mut self,
        saved: Option<Tools>,
        announce: &dyn Fn(ToolsToCall),
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<Update, LoadError> {
        self.check_replaceable()?;
        let is_saved = saved.is_some();
        let tools = saved.map_or_else(|| self.capture(), Ok)?;
        let target = self.target_for_valid_calls(&tools, is_saved)?;
        target.check_start()?;
        announce(ToolsToCall::among(
            &target,
            target.suite.tools.iter().map(|tool| (&**tool, false)),
        ));
        self.record_replies(&tools, is_saved, show)
    }

    /// The tools with their valid calls and a few others, whatever kinds the settings skip. `is_saved` says whether the list is
    /// from a file, so that the server's own may hold back more tools.
    pub(super) fn target_for_valid_calls(
        &self,
        tools: &Tools,
        is_saved: bool,
    ) -> Result<Arc<Target>, Error> {
        let mut settings =
            Settings::for_valid_calls(&[&RECORDED_REFUSALS[..], &[Kind::BoundaryMax]].concat());
        settings.run = self.settings.run.clone();
        let suite = Suite::new(tools, plan_files(tools, &settings, &self.tools_path)?);
        Ok(Target::new(&self.pool, suite, is_saved.then(|| tools.clone()), settings.run))
    }

    /// Stops `learn` and `overwrite` before they change any file, unless `verdict.replies` may be replaced.
    pub(super) fn check_replaceable(&self) -> Result<(), LoadError> {
        match Replies::read(&self.tools_path) {
            Err(error) if Replies::is_newer(&self.tools_path) => {
                Err(LoadError(failure(SNAPSHOT.name, error.to_string(), UPDATE_US)))
            }
            _ => Ok(()),
        }
    }

    /// The file as it is, or else an empty one and why it cannot be read.
    pub(super) fn old_replies(&self) -> (Replies, Option<Error>) {
        match Replies::read_our_side(&self.tools_path) {
            Ok(replies) => (replies.unwrap_or_default(), None),
            Err(error) => (Replies::default(), Some(error)),
        }
    }

    /// Ctrl-C leaves the file as it is.
    pub(super) fn record_replies(
        &self,
        tools: &Tools,
        is_saved: bool,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<Update, LoadError> {
        let (path, (old, unread)) = (files::replies_path(&self.tools_path), self.old_replies());
        let mut update = Update::default();
        check_writable(&path)?;
        let mut new = Replies { scripts: old.scripts.clone(), ..Replies::default() };
        if !self.pool.world.has_private_data() {
            show(Event::Recording);
            let Some(recording) =
                self.record_scripts(&self.target_for_valid_calls(tools, is_saved)?, &old, show)
            else {
                return Ok(update);
            };
            update.losses =
                recording.losses.into_iter().map(|(owner, why)| (owner.test_name(), why)).collect();
            update.unkept = recording.unkept.iter().map(Owner::prefix).collect();
            (new.scripts, update.changes) = (recording.scripts, recording.changes);
        }
        let suite = Suite::new(tools, self.plan(tools)?);
        let settings = RunSettings { strict: false, ..self.settings.run.clone() };
        let new_target = || {
            Target::new(
                &self.pool,
                suite.clone(),
                is_saved.then(|| tools.clone()),
                settings.clone(),
            )
        };
        let mut measured = measure(&new_target, &new, show);
        if is_interrupted() {
            return Ok(Update::default());
        }
        // A recording that does not hold at once has missed something that varies.
        new.scripts.retain(|owner, script| {
            let (name, is_new) = (owner.test_name(), old.scripts.get(owner) != Some(script));
            let is_unsound = |one: &Measured| {
                one.test.name() == name
                    && one.ending.as_ref().is_some_and(Ending::has_other_replies)
            };
            let unsound = measured
                .iter()
                .position(|one| is_new && is_unsound(one))
                .map(|index| measured.remove(index));
            update.unkept.extend(unsound.is_some().then(|| owner.prefix()));
            unsound.is_none()
        });
        new.baseline = baseline::next(self, &old.baseline, &suite, measured, &mut update);
        update.unread = unread;
        (update.recorded, update.gone) = (new.scripts.len(), old.baseline.lost_tools(&suite));
        if Replies::read(&self.tools_path).ok().flatten().as_ref() != Some(&new) {
            write_atomically(&path, new.render())?;
        }
        Ok(update)
    }

    fn record_scripts(
        &self,
        target: &Arc<Target>,
        old: &Replies,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Option<Recording> {
        let may_lose = |owner: &Owner| match owner {
            Owner::Tool(name) => {
                target.suite.tool(name).is_none_or(|tool| self.may_lose(&old.baseline, tool))
            }
            Owner::Test(_) => self.accepts,
        };
        let mut driver = Driver::new(target);
        let recording = record_all(&mut driver, &old.scripts, &may_lose, show);
        // The tests that follow are not to meet what has been recorded.
        if driver.calls_sent > 0 {
            driver.disconnect();
        }
        recording
    }

    /// Whether the tool may get worse than it was.
    pub(super) fn may_lose(&self, baseline: &Baseline, tool: &Tool) -> bool {
        self.accepts || baseline.has_changed(tool)
    }
}
