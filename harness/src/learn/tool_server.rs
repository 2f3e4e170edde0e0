//! What the search needs of a server.

use mcp_verdict_core::recipes::State;
use serde_json::{Map, Value};

use crate::driver::{Exchange, StepError};
use crate::suite::Tool;

pub(crate) trait ToolServer {
    /// Takes the steps of `state` that the call needs or refers to, and then makes the call. The state is
    /// only lent, since a copy for each call would be slow.
    fn call(
        &mut self,
        state: &mut State,
        tool: &Tool,
        arguments: &Map<String, Value>,
        needs: &[String],
    ) -> Result<Exchange, Box<StepError>>;

    /// The next call gets a new server and a new scratch folder, unless these have had no call yet.
    fn start_afresh(&mut self);

    /// How many calls have been sent in all, with those of steps.
    fn calls_sent(&self) -> usize;
}
