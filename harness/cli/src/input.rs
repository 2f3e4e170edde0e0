//! The tool list and the settings that a command is given.

use std::error::Error;
use std::path::Path;
use std::{fs, io};

use mcp_verdict::__cli::to_stderr;
use mcp_verdict_core::{files, text};
use mcp_verdict_fuzzer::{Settings, Tools};

pub(crate) const STANDARD_INPUT: &str = "-";

pub(crate) fn tools(path: &Path) -> Result<Tools, Box<dyn Error>> {
    Ok(tools_with_text(path)?.0)
}

pub(crate) fn tools_with_text(path: &Path) -> Result<(Tools, String), Box<dyn Error>> {
    let (tools, bytes) = if path.as_os_str() == STANDARD_INPUT {
        let bytes = files::read_limited(io::stdin())
            .map_err(|error| format!("cannot read standard input: {error}"))?;
        (Tools::parse(&bytes).map_err(|error| format!("standard input: {error}"))?, bytes)
    } else {
        files::read_tools_with_bytes(path)?
    };
    for warning in tools.warnings() {
        to_stderr(format_args!("warning: {}: {warning}\n", path.display()));
    }
    Ok((tools, text::decode(&bytes)?.into_owned()))
}

/// The text of any other file that the user has named.
pub(crate) fn text(path: &Path) -> Result<String, Box<dyn Error>> {
    let in_file = |cause: &dyn Error| format!("{}: {cause}", path.display());
    let bytes = fs::read(path).map_err(|error| in_file(&error))?;
    Ok(text::decode_any_size(&bytes).map_err(|error| in_file(&error))?.into_owned())
}

/// Standard input has no folder, and so no settings beside it.
pub(crate) fn settings(tools_path: &Path) -> Result<Settings, mcp_verdict_fuzzer::Error> {
    if tools_path.as_os_str() == STANDARD_INPUT {
        Ok(Settings::default())
    } else {
        files::read_settings(tools_path)
    }
}
