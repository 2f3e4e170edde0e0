//! The commands that read tool lists for a reviewer: `diff` and `lint`.

use std::path::Path;

use mcp_verdict_fuzzer::internal::{self, Diff};

use crate::{Exit, exit_with, input, print};

pub(crate) fn diff(old: &Path, new: &Path) -> Exit {
    let diff = Diff::new(&input::tools(old)?, &input::tools(new)?);
    print(|out| write!(out, "{diff}"))?;
    exit_with(diff.is_breaking())
}

pub(crate) fn lint(path: &Path) -> Exit {
    let findings = internal::lint(&input::tools(path)?, &input::settings(path)?);
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    print(|out| {
        findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
        let hint = if findings.is_empty() {
            ""
        } else {
            " (to switch a lint off, list it in `allow` under [lint] in verdict.toml)"
        };
        writeln!(
            out,
            "{}, {}{hint}",
            internal::count(errors, "error"),
            internal::count(findings.len() - errors, "warning")
        )
    })?;
    exit_with(errors > 0)
}
