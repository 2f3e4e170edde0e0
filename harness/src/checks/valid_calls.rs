//! The replies that valid calls have got, so that the many cases with one control need not each send it.

use std::collections::HashMap;
use std::sync::Mutex;

use mcp_verdict_fuzzer::Case;

use crate::driver::{Arguments, Driver, Exchange, Label, StepError};
use crate::judge::grade::{self, Grade};
use crate::reply::Reply;
use crate::suite::Tool;
use crate::sync::lock;

/// All tests of a run share one.
#[derive(Default)]
pub(crate) struct ValidCalls(Mutex<HashMap<String, OfTool>>);

#[derive(Default)]
struct OfTool {
    /// The last reply, by the call's arguments. Accept cases fill in most of these.
    replies: HashMap<String, Reply>,
    best: Grade,
    /// The arguments of the first call that got a real success.
    working_call: Option<String>,
    first_error: Option<String>,
    /// How often a test of the tool has wanted to be run again from a fresh start.
    fresh_starts: usize,
    /// How often such a test has then ended as before.
    futile_starts: usize,
}

impl ValidCalls {
    pub(super) fn recall(&self, tool: &Tool, arguments: &str) -> Option<Reply> {
        lock(&self.0).get(tool.name())?.replies.get(arguments).cloned()
    }

    /// Whether a valid call to the tool has got a real success, even one with nothing to show.
    pub(crate) fn has_succeeded(&self, tool: &Tool) -> bool {
        lock(&self.0).get(tool.name()).is_some_and(|calls| calls.best > Grade::Failed)
    }

    /// Whether the tool counts as working, as it would for `learn`.
    pub(crate) fn has_worked(&self, tool: &Tool) -> bool {
        lock(&self.0).get(tool.name()).is_some_and(|calls| calls.best.is_enough_for(tool))
    }

    /// The first error that a valid call to the tool has got.
    pub(crate) fn first_error(&self, tool: &Tool) -> Option<String> {
        lock(&self.0).get(tool.name())?.first_error.clone()
    }

    pub(super) fn working_call(&self, tool: &Tool) -> Option<String> {
        lock(&self.0).get(tool.name())?.working_call.clone()
    }

    /// Makes the call of an accept case, and remembers its reply.
    pub(super) fn send_case(
        &self,
        driver: &mut Driver,
        tool: &Tool,
        case: &Case,
    ) -> Result<Exchange, Box<StepError>> {
        let exchange = driver.call(tool, Arguments::OfCase(case), &Label::None)?;
        // A case that keeps its stand-in has the text of its own control, and yet is another call.
        let keeps_stand_in =
            tool.plan.bound.iter().any(|binding| binding.except.contains(&case.name));
        if let Some(arguments) = &case.arguments {
            self.remember(tool, arguments, !keeps_stand_in, &exchange);
        }
        Ok(exchange)
    }

    /// Makes a valid call of the plan, and remembers its reply.
    pub(super) fn send(
        &self,
        driver: &mut Driver,
        tool: &Tool,
        arguments: &str,
        label: &Label,
    ) -> Result<Exchange, Box<StepError>> {
        let exchange = driver.call(tool, Arguments::Planned(Some(arguments)), label)?;
        self.remember(tool, arguments, true, &exchange);
        Ok(exchange)
    }

    fn remember(&self, tool: &Tool, arguments: &str, is_control: bool, exchange: &Exchange) {
        let mut tools = lock(&self.0);
        let calls = tools.entry(tool.name().to_owned()).or_default();
        if calls.best < Grade::Worked && matches!(exchange.reply.answer(), Reply::Success) {
            calls.best = calls.best.max(grade::of_exchange(tool, exchange, arguments));
        }
        if calls.first_error.is_none() {
            calls.first_error = exchange.reply.error().map(|error| error.text.clone());
        }
        if is_control {
            calls.replies.insert(arguments.to_owned(), exchange.reply.clone());
            if calls.working_call.is_none() && matches!(exchange.reply, Reply::Success) {
                calls.working_call = Some(arguments.to_owned());
            }
        }
    }

    /// Forgets the tool's replies, for a test that is to run again from a fresh start. False if that is not
    /// worth a restart: the test is only inconclusive, and the tool did not work after the last one either.
    pub(super) fn start_over(&self, tool: &Tool, has_failed: bool) -> bool {
        let mut tools = lock(&self.0);
        let calls = tools.entry(tool.name().to_owned()).or_default();
        calls.fresh_starts += 1;
        let is_worthwhile = has_failed || calls.best > Grade::Failed || calls.fresh_starts == 1;
        if is_worthwhile {
            calls.replies.clear();
        }
        is_worthwhile
    }

    pub(super) fn futile_starts(&self, tool: &Tool) -> usize {
        lock(&self.0).get(tool.name()).map_or(0, |calls| calls.futile_starts)
    }

    pub(super) fn note_futile_start(&self, tool: &Tool) {
        lock(&self.0).entry(tool.name().to_owned()).or_default().futile_starts += 1;
    }
}
