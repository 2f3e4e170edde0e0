//! Applying the rules on harm to a call that is about to be sent.

use std::sync::Arc;

use mcp_verdict_core::recipes::{State, strings_in};
use mcp_verdict_fuzzer::Case;
use serde_json::Value;

use super::Target;
use super::bind::BoundCall;
use crate::safety::{Permissions, Replacement, Request, Sources, Subject, Withheld, removal};
use crate::suite::Tool;

/// A call with its references filled in.
pub(super) struct Filled<'f> {
    pub(super) tool: &'f Tool,
    pub(super) arguments: &'f Value,
    /// Each string with a reference that went into it, after the pointer to its place.
    pub(super) templates: &'f [(String, &'f str)],
    pub(super) case: Option<&'f Case>,
}

impl Target {
    pub(crate) fn permissions(&self, tool: &Tool) -> Permissions {
        Permissions {
            may_remove: self.settings.allows_destructive(tool.name())
                || removal::has_hint(&tool.definition),
            may_name_data: self.state.runs_destructive || self.only_reads(tool),
        }
    }

    /// Whether the tool is marked read-only, in the server's live list too.
    pub(crate) fn only_reads(&self, tool: &Tool) -> bool {
        tool.is_read_only()
            && self
                .fetched_live_list()
                .is_none_or(|live| !live.differs || live.tools.is_read_only(tool.name()))
    }

    /// Whether any call to the tool could be changed or withheld.
    pub(super) fn screens(&self, tool: &Tool) -> bool {
        tool.guard().has_work(self.permissions(tool))
    }

    /// `None` if the call can be sent as it is.
    pub(super) fn screen(
        &self,
        state: &State,
        call: &Filled<'_>,
        scratch: Option<&str>,
    ) -> Result<Option<Replacement>, Withheld> {
        let Filled { tool, arguments, templates, case } = *call;
        if !self.screens(tool) {
            return Ok(None);
        }
        let base = case.and_then(|case| case.controls.first());
        let valid_call =
            base.and_then(|index| serde_json::from_str::<Value>(&tool.plan.controls[*index]).ok());
        let only_reads = |name: &str| self.suite.tool(name).is_some_and(Tool::is_read_only);
        tool.guard().screen(&Request {
            call: arguments,
            sources: Sources { tool: tool.name(), state, templates, only_reads: &only_reads },
            permissions: self.permissions(tool),
            subject: case
                .zip(valid_call.as_ref())
                .map(|(case, valid_call)| Subject { case, valid_call }),
            scratch,
            check: &|call| tool.check(call),
        })
    }

    /// Whether it is plain, with no server running, that the case will not be sent.
    pub(crate) fn withholds(self: &Arc<Self>, tool: &Tool, case: &Case) -> bool {
        let Some(planned) = case.arguments.as_deref() else { return false };
        let templates = BoundCall::of(tool, planned, Some(case))
            .map(|bound| bound.places())
            .unwrap_or_default();
        let arguments = &serde_json::from_str(planned).unwrap_or_default();
        let call = Filled { tool, arguments, templates: &templates, case: Some(case) };
        self.screen(&self.state, &call, self.pool.scratch.as_ref().map(|_| "/scratch")).is_err()
    }
}

/// The strings with a reference in arguments as the settings write them, each after its pointer.
pub(super) fn templates_in<'w>(state: &State, written: &'w Value) -> Vec<(String, &'w str)> {
    let mut strings = strings_in(written);
    strings.retain(|(_, text)| state.has_reference(text));
    strings
}
