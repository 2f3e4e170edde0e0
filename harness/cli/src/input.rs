//! The tool list and the settings that a command is given.

use std::error::Error;
use std::io;
use std::path::Path;

use mcp_verdict::__cli::to_stderr;
use mcp_verdict_core::files;
use mcp_verdict_fuzzer::{Settings, Tools};

pub(crate) const STANDARD_INPUT: &str = "-";

pub(crate) fn tools(path: &Path) -> Result<Tools, Box<dyn Error>> {
    let tools = if path.as_os_str() == STANDARD_INPUT {
        let bytes = files::read_limited(io::stdin())
            .map_err(|error| format!("cannot read standard input: {error}"))?;
        Tools::parse(bytes).map_err(|error| format!("standard input: {error}"))?
    } else {
        files::read_tools(path)?
    };
    for warning in tools.warnings() {
        to_stderr(format_args!("warning: {}: {warning}\n", path.display()));
    }
    Ok(tools)
}

/// Standard input has no folder, and so no settings beside it.
pub(crate) fn settings(tools_path: &Path) -> Result<Settings, mcp_verdict_fuzzer::Error> {
    if tools_path.as_os_str() == STANDARD_INPUT {
        Ok(Settings::default())
    } else {
        files::read_settings(tools_path)
    }
}
