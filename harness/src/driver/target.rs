//! What all the drivers of one run share: the server, its tools, and the settings.

use std::sync::{Arc, Mutex};

use mcp_verdict_core::recipes::State;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_fuzzer::Tools;

use super::backoff::Backoff;
use super::hangs::{Hanging, Hangs};
use super::live::LiveList;
use super::pool::Pool;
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

    /// Why the tool gets no call, if it gets none. The server's live list counts as well as the saved one.
    pub(crate) fn held_back(self: &Arc<Self>, tool: &Tool) -> Option<HeldBack> {
        tool.held_back(&self.settings).or_else(|| {
            let held_back = self.live_list()?.held_back(tool.name())?;
            (!self.settings.allows_destructive(tool.name())).then_some(held_back)
        })
    }

    pub(crate) fn may_call(self: &Arc<Self>, tool: &Tool) -> bool {
        self.held_back(tool).is_none()
    }

    /// Whether the tool, or else the whole server, has timed out too often to be called again.
    pub(crate) fn hanging(&self, tool: Option<&Tool>) -> Option<Hanging> {
        lock(&self.hangs).given_up_on(tool.map(Tool::name))
    }
}
