//! The test `TOOL::schema`, for a tool whose schema is invalid or unsatisfiable, and so allows no case.

use std::sync::Arc;

use mcp_verdict_core::test_name::tool_prefix;
use mcp_verdict_core::text::printable;

use super::{Check, Listing, Subject};
use crate::exchange::faults::CORRECT_SCHEMA;
use crate::suite::Tool;
use crate::verdict::failure;

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let check = |tool: &Arc<Tool>| {
        let finding =
            failure("unusable-schema", printable(tool.plan.problem.as_ref()?), CORRECT_SCHEMA);
        let name = format!("{}::schema", tool_prefix(tool.name()));
        Some(Check::new(name, Subject::Schema(Arc::clone(tool)), move |_| Err(finding.clone())))
    };
    listing.target.suite.tools.iter().filter_map(check).collect()
}
