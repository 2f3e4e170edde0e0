//! Whether a read-only tool applies the defaults that it advertises.

use mcp_verdict_core::json::compact;
use mcp_verdict_fuzzer::{Case, Kind};
use serde_json::Value;

use crate::driver::{Arguments, Driver, Label};
use crate::outcome::Warning;
use crate::reply::Reply;
use crate::suite::Tool;

/// For a case that adds an optional argument. It warns if the tool answers repeatably, but differently
/// with that argument's default spelled out.
pub(super) fn check(driver: &mut Driver, tool: &Tool, case: &Case) -> Option<Warning> {
    if case.kind != Kind::ValidOptional || !tool.is_read_only() {
        return None;
    }
    let without = tool.plan.cases[0].arguments.as_deref()?;
    let (argument, with) = with_default(tool, without, case)?;
    let mut answer = |arguments: &str| {
        let exchange =
            driver.call(tool, Arguments::Planned(Some(arguments)), &Label::Control).ok()?;
        let mut result = exchange.response?.ok()?["result"].take();
        matches!(exchange.reply, Reply::Success)
            .then(|| (result["content"].take(), result["structuredContent"].take()))
    };
    let (plain, spelled) = (answer(without)?, answer(&with)?);
    (plain != spelled && answer(without)? == plain && answer(&with)? == spelled)
        .then(|| Warning::DefaultNotApplied { tool: tool.name().to_owned(), argument })
}

/// The argument that the case adds to the smallest call, and that call with the argument's default.
fn with_default(tool: &Tool, smallest: &str, case: &Case) -> Option<(String, String)> {
    let depth = |case: &Case| case.name.matches(['.', '[', '@']).count();
    if depth(case) != depth(&tool.plan.cases[0]) {
        return None;
    }
    let mut call: Value = serde_json::from_str(smallest).ok()?;
    let added: Value = serde_json::from_str(case.arguments.as_deref()?).ok()?;
    let name = added.as_object()?.keys().find(|name| call.get(name).is_none())?;
    call[name] = tool.definition["inputSchema"]["properties"][name].get("default")?.clone();
    tool.allows(&call).then(|| (name.clone(), compact(&call)))
}
