//! Calls that share their steps and unique words, as a write and the reads after it do.

use std::sync::Arc;

use mcp_verdict_core::recipes::Recipe;
use mcp_verdict_fuzzer::Case;
use serde_json::{Map, Value};

use super::bind::BoundCall;
use super::{Driver, Exchange, Label, Scope, Unsent};
use crate::reply::Reply;
use crate::session::Call;
use crate::suite::Tool;
use crate::sync::lock;

/// A case's call as the settings would write it, with references in the place of its stand-ins.
pub(crate) fn written_call(tool: &Tool, case: &Case) -> Option<Map<String, Value>> {
    let planned = case.arguments.as_deref()?;
    let mut call: Value = serde_json::from_str(planned).ok()?;
    for (pointer, template) in
        BoundCall::of(tool, planned, Some(case)).iter().flat_map(BoundCall::places)
    {
        *call.pointer_mut(&pointer)? = template.into();
    }
    if let Value::Object(call) = call { Some(call) } else { None }
}

impl Driver {
    /// Takes the steps for a call. That call and those related to it then stay on this connection.
    pub(crate) fn take_steps_for(
        &mut self,
        written: &Map<String, Value>,
        needs: &[String],
    ) -> Result<Scope, Unsent> {
        if self.is_fresh_for_each_call() {
            self.start_afresh()?;
        }
        self.is_in_sequence = false;
        let mut scope = Scope::default();
        self.with_retries(&mut |driver| {
            scope = driver.take_steps(needs, &Recipe::texts_of(written))?;
            Ok(Reply::Success.into())
        })?;
        self.is_in_sequence = true;
        Ok(scope)
    }

    /// Makes a call with what the scope has, and takes no step.
    pub(crate) fn call_in(
        &mut self,
        scope: &mut Scope,
        tool: &Tool,
        written: &Map<String, Value>,
    ) -> Result<Exchange, Unsent> {
        let call = self.filled_call(scope, tool, written)?;
        let exchange =
            self.with_retries(&mut |driver| Ok(driver.send(call.clone(), &Label::None)))?;
        lock(&self.target.hangs).note(tool.name(), exchange.has_timed_out());
        Ok(Exchange { sent: call.arguments, ..exchange })
    }

    /// Makes the call once for each scope, with all in flight together. None is sent again.
    pub(crate) fn call_together(
        &mut self,
        scopes: &mut [Scope],
        tool: &Tool,
        written: &Map<String, Value>,
    ) -> Result<Vec<Exchange>, Unsent> {
        let calls = scopes.iter_mut().map(|scope| self.filled_call(scope, tool, written));
        let calls = calls.collect::<Result<Vec<_>, _>>()?;
        let pool = Arc::clone(&self.target.pool);
        calls.iter().skip(1).for_each(|_| pool.wait_for_turn());
        self.calls_sent += calls.len();
        // Even a repeatable call is not sent again, since the others may still be running.
        let unrepeatable = Call { is_repeatable: false, ..tool.call(None) };
        let responses = self.request(Some(&unrepeatable), &|session, timeout| {
            session.call_together(&calls, timeout)
        });
        let responses = responses.inspect_err(|_| self.disconnect())?;
        let connection = self.connect()?;
        connection.was_called = true;
        connection.succeeded.insert(tool.name().to_owned());
        let record = |(call, response): (Call, Value)| {
            let mut exchange =
                self.record(&Label::Together, &call.tool, call.arguments.clone(), Ok(response));
            self.weigh_refusals(&call.tool, &mut exchange, false);
            Exchange { sent: call.arguments, ..exchange }
        };
        Ok(calls.into_iter().zip(responses).map(record).collect())
    }

    fn filled_call(
        &self,
        scope: &mut Scope,
        tool: &Tool,
        written: &Map<String, Value>,
    ) -> Result<Call, Unsent> {
        let filled = self
            .fill_written(tool, written, scope)
            .map_err(|problem| scope.failure(None, problem))?;
        Ok(tool.call(Some(&filled)))
    }
}
