//! What all the drivers of one run share: the server, its tools, and the settings.

use std::path::Path;
use std::sync::{Arc, Mutex};

use mcp_verdict_core::recipes::{Action, State};
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::{Case, Tools};

use super::backoff::Backoff;
use super::bind::BoundCall;
use super::hangs::{Hanging, Hangs};
use super::live::LiveList;
use super::pool::Pool;
use super::substitute::substitute;
use crate::seal::Access;
use crate::suite::{HeldBack, Suite, Tool};
use crate::sync::lock;

/// The server under test.
pub(crate) struct Target {
    pub(crate) pool: Arc<Pool>,
    pub(crate) suite: Suite,
    pub(crate) settings: RunSettings,
    /// The settings about state, with `[arguments]` filled into the steps.
    pub(crate) state: Arc<State>,
    /// `None` if the suite was made from the server's own list.
    pub(super) live: Option<LiveList>,
    pub(super) backoff: Backoff,
    pub(super) hangs: Mutex<Hangs>,
}

impl Target {
    /// `saved` is the list that the suite was made from, if that came from a file.
    pub(crate) fn new(
        pool: &Arc<Pool>,
        suite: Suite,
        saved: Option<Tools>,
        mut settings: RunSettings,
    ) -> Arc<Self> {
        settings.state.share_arguments(|name| Some(&suite.tool(name)?.definition));
        Arc::new(Self {
            pool: Arc::clone(pool),
            suite,
            state: Arc::new(settings.state.clone()),
            settings,
            live: saved.map(LiveList::new),
            backoff: Backoff::default(),
            hangs: Mutex::default(),
        })
    }

    pub(crate) fn access(&self) -> &Access {
        &self.pool.world.access
    }

    /// Why the tool gets no call, going by the settings and the saved list. This starts no server.
    pub(crate) fn held_back_as_saved(&self, tool: &Tool) -> Option<HeldBack> {
        if self.settings.switched_off.iter().any(|name| name == tool.name()) {
            return Some(HeldBack::SwitchedOff);
        }
        (!self.access().is_harmless() && !tool.is_read_only()).then_some(HeldBack::MayWrite)
    }

    /// The same, but a tool has to be read-only in the server's live list too.
    pub(crate) fn held_back(self: &Arc<Self>, tool: &Tool) -> Option<HeldBack> {
        self.held_back_as_saved(tool).or_else(|| {
            let live = (!self.access().is_harmless()).then(|| self.live_list())??;
            let may_write = live.tools.definition(tool.name()).is_some()
                && !live.tools.is_read_only(tool.name());
            may_write.then_some(HeldBack::MayWrite)
        })
    }

    pub(crate) fn may_call(self: &Arc<Self>, tool: &Tool) -> bool {
        self.held_back(tool).is_none()
    }

    /// Whether it is plain, with no server running, that the case or any call to the tool will not be sent: for
    /// a learned step that may write, or for a host or an outside path.
    pub(crate) fn withholds(&self, tool: &Tool, case: Option<&Case>) -> bool {
        let planned = case.and_then(|case| case.arguments.as_deref());
        let texts = match (case, planned) {
            (Some(_), Some(planned)) => {
                BoundCall::of(tool, planned, case).map(|bound| bound.templates())
            }
            (Some(_), None) => None,
            (None, _) => Some(tool.plan.bound.iter().map(|binding| &*binding.template).collect()),
        };
        let needs = [self.state.connect(), self.state.needs(tool.name())].concat();
        let may_write =
            |name: &str| match self.state.learned.steps.get(name).map(|step| &step.action) {
                Some(Action::Call { tool, .. }) if !self.state.own.steps.contains_key(name) => {
                    self.suite.tool(tool).and_then(|tool| self.held_back_as_saved(tool))
                        == Some(HeldBack::MayWrite)
                }
                _ => false,
            };
        let call = planned.filter(|_| !tool.outside_values().is_empty());
        let call = call.and_then(|call| serde_json::from_str(call).ok());
        self.state.steps_behind(&needs, texts.unwrap_or_default(), &[]).into_iter().any(may_write)
            || call.is_some_and(|call| {
                substitute(tool, &self.state, &call, case, Path::new("/scratch")).is_err()
            })
    }

    /// Whether the tool, or else the whole server, has timed out too often to be called again.
    pub(crate) fn hanging(&self, tool: Option<&Tool>) -> Option<Hanging> {
        lock(&self.hangs).given_up_on(tool.map(Tool::name))
    }
}
