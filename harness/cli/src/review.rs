//! The commands that read tool lists for a reviewer: `diff` and `lint`.

use mcp_verdict_fuzzer::Diff;

use crate::args::{DiffArgs, LintArgs};
use crate::{Exit, exit_with, input, print, sarif};

pub(crate) fn diff(args: &DiffArgs) -> Exit {
    let mut diff = Diff::new(&input::tools(&args.old)?, &input::tools(&args.new)?);
    args.allow.iter().for_each(|place| diff.allow(place.trim()));
    let report = if args.markdown { diff.to_markdown() } else { diff.to_string() };
    print(|out| out.write_all(report.as_bytes()))?;
    exit_with(diff.is_breaking())
}

pub(crate) fn lint(args: &LintArgs) -> Exit {
    let (tools, text) = input::tools_with_text(&args.tools)?;
    let mut settings = input::settings(&args.tools)?;
    for client in &args.client {
        settings.add_client(client)?;
    }
    let report = mcp_verdict_fuzzer::lint(&tools, &settings);
    let shown =
        if args.sarif { sarif::render(&report, &args.tools, &text) } else { report.to_string() };
    print(|out| out.write_all(shown.as_bytes()))?;
    exit_with(report.errors() > 0)
}
