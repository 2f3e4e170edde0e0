//! Whether a read-only tool applies the defaults that it advertises.

use mcp_verdict_core::json::compact;
use mcp_verdict_fuzzer::{Case, Kind};
use serde_json::Value;

use super::caller::{Caller, Request};
use crate::reply::Reply;
use crate::suite::Tool;

/// For the case that adds an optional argument. Gives its name if the tool answers repeatably, but
/// differently with the default spelled out.
pub(super) fn not_applied(caller: &mut Caller<'_>, tool: &Tool, case: &Case) -> Option<String> {
    if case.kind != Kind::ValidOptional || !tool.is_read_only() {
        return None;
    }
    let (without, schema) =
        (tool.plan.cases[0].arguments.as_deref()?, &tool.definition["inputSchema"]);
    let (mut call, added): (Value, Value) = (
        serde_json::from_str(without).ok()?,
        serde_json::from_str(case.arguments.as_deref()?).ok()?,
    );
    let name = added.as_object()?.keys().find(|name| call.get(name).is_none())?;
    let is_top_level = case.name.matches(['.', '[', '@']).count()
        == tool.plan.cases[0].name.matches(['.', '[', '@']).count();
    call[name] = schema["properties"][name].get("default").filter(|_| is_top_level)?.clone();
    let with = tool.allows(&call).then(|| compact(&call))?;
    let mut answer = |arguments: &str| {
        let exchange = caller.call(tool, Request::Planned(Some(arguments), None));
        let mut result = exchange.response?.ok()?["result"].take();
        matches!(exchange.reply, Reply::Success)
            .then(|| (result["content"].take(), result["structuredContent"].take()))
    };
    let (plain, spelled) = (answer(without)?, answer(&with)?);
    (plain != spelled && answer(without)? == plain && answer(&with)? == spelled)
        .then(|| name.clone())
}
