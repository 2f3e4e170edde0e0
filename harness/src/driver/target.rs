//! What all the drivers of one run share: the server, its tools, and the settings.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use mcp_verdict_core::json;
use mcp_verdict_core::recipes::State;
use mcp_verdict_core::settings::RunSettings;
use mcp_verdict_core::text::printable;
use mcp_verdict_fuzzer::{Case, Tools};

use super::backoff::Backoff;
use super::bind::BoundCall;
use super::hangs::Hangs;
use super::live::LiveList;
use super::substitute::substitute;
use super::valid_calls::ValidCalls;
use super::{Pool, STEP};
use crate::reply::Language;
use crate::seal::Access;
use crate::suite::{HeldBack, Suite, Tool};
use crate::sync::lock;
use crate::verdict::{Finding, Repeat, doubt, skip};
use crate::words::seal::ALL_SCRATCH;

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
    pub(super) has_reported_noise: AtomicBool,
    pub(crate) valid_calls: ValidCalls,
    /// The language of the server's SDK, once a refusal has given it away.
    pub(crate) language: OnceLock<Language>,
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
            has_reported_noise: AtomicBool::new(false),
            valid_calls: ValidCalls::default(),
            language: OnceLock::new(),
        })
    }

    pub(crate) fn access(&self) -> &Access {
        &self.pool.world.access
    }

    pub(crate) fn is_fresh_for_each_call(&self) -> bool {
        self.settings.scratch.is_fresh_for_calls
    }

    pub(super) fn is_switched_off(&self, tool: &Tool) -> bool {
        self.settings.switched_off.iter().any(|name| name == tool.name())
    }

    /// The tool of a step or a stored call.
    pub(super) fn callable(self: &Arc<Self>, name: &str) -> Result<Arc<Tool>, Finding> {
        let not_listed = || STEP.saying(format!("there is no tool `{}`", printable(name)));
        let tool =
            self.suite.tool(name).ok_or_else(|| not_listed().repeated(Repeat::IfLeftovers))?;
        let Some(why) = self.held_back(tool) else { return Ok(Arc::clone(tool)) };
        let (headline, advice) =
            (format!("`{}` is held back", printable(name)), held_back(why).advice);
        Err(match why {
            HeldBack::SwitchedOff => doubt(STEP.name, headline, advice),
            HeldBack::MayWrite => skip(STEP.name, headline, advice),
        })
    }

    /// Why the tool gets no call, going by the settings and the saved list. This starts no server.
    pub(crate) fn held_back_as_saved(&self, tool: &Tool) -> Option<HeldBack> {
        if self.is_switched_off(tool) {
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

    /// The tools that a test of the whole server may give their smallest calls.
    pub(crate) fn tools_to_try(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Tool>> {
        self.suite.tools.iter().filter(|tool| {
            let has_drifted =
                self.fetched_live_list().is_some_and(|live| live.has_drifted(tool.name()));
            !has_drifted
                && tool.smallest().is_some()
                && self.may_call(tool)
                && self.hanging(Some(tool)).is_none()
        })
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
        let may_write = |name: &str| {
            let step = self
                .state
                .learned
                .steps
                .get(name)
                .filter(|_| !self.state.own.steps.contains_key(name));
            let tool = step.and_then(|step| self.suite.tool(&step.call()?.tool));
            tool.and_then(|tool| self.held_back_as_saved(tool)) == Some(HeldBack::MayWrite)
        };
        let call = planned.filter(|_| !tool.outside_values().is_empty());
        let call = call.and_then(|call| json::parse(call).ok());
        self.state.steps_behind(&needs, texts.unwrap_or_default(), &[]).into_iter().any(may_write)
            || call.is_some_and(|call| {
                substitute(tool, &self.state, &call, case, Path::new("/scratch")).is_err()
            })
    }

    /// The tools that have worked, each with that call: this one, and then those whose tests came last before it.
    pub(crate) fn witnesses(&self, tool: &Tool) -> impl Iterator<Item = (&Arc<Tool>, String)> {
        let earlier = self.suite.tools.iter().rev().skip_while(|other| other.name() != tool.name());
        earlier.filter_map(|other| {
            Some((other, self.valid_calls.of(other, |calls| calls.working_call.clone())?))
        })
    }

    /// Whether the tool, or else the whole server, has timed out too often to be called again.
    pub(crate) fn hanging(&self, tool: Option<&Tool>) -> Option<Finding> {
        lock(&self.hangs).given_up_on(tool.map(Tool::name))
    }
}

pub(crate) fn held_back(why: HeldBack) -> Finding {
    match why {
        HeldBack::SwitchedOff => skip(
            "switched-off",
            "`run = false` in verdict.toml",
            "To test the tool, remove `run = false` from its [tools.NAME] in verdict.toml.",
        ),
        HeldBack::MayWrite => {
            skip("read-only", "access is read-only, and the tool is not marked so", ALL_SCRATCH)
        }
    }
}
