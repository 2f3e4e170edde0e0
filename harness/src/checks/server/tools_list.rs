//! The test `server::tools_list`: clients take every page of the list, and each tool has a name of its own.

use mcp_verdict_fuzzer::Tools;

use super::Requests;
use crate::outcome::{Cause, ServerFault};

pub(super) fn check(requests: &mut Requests<'_>) -> Result<(), Cause> {
    let errors = match Tools::of_server(requests.list("tools")?) {
        Ok(tools) => tools.left_out().to_vec(),
        Err(error) => vec![error],
    };
    requests.last = None;
    if errors.is_empty() { Ok(()) } else { Err(ServerFault::UnusableTools(errors).into()) }
}
