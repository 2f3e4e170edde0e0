//! The commands that read tool lists for a reviewer: `diff` and `lint`.

use std::path::Path;

use mcp_verdict_fuzzer::Diff;

use crate::{Exit, exit_with, input, print};

pub(crate) fn diff(old: &Path, new: &Path) -> Exit {
    let diff = Diff::new(&input::tools(old)?, &input::tools(new)?);
    print(|out| write!(out, "{diff}"))?;
    exit_with(diff.is_breaking())
}

pub(crate) fn lint(path: &Path, clients: &[String]) -> Exit {
    let tools = input::tools(path)?;
    let mut settings = input::settings(path)?;
    for client in clients {
        settings.add_client(client)?;
    }
    let report = mcp_verdict_fuzzer::lint(&tools, &settings);
    print(|out| write!(out, "{report}"))?;
    exit_with(report.errors() > 0)
}
