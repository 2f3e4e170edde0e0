//! A short summary for a pull request.

use std::fmt::{self, Write};

use mcp_verdict_core::text::{count, printable};

use super::Report;
use super::groups::Heading;

/// How many lines a section shows.
const MOST_LINES: usize = 10;

pub(super) fn render(report: &Report) -> String {
    let mut page = String::new();
    let _ = write_page(&mut page, report);
    page
}

fn write_page(page: &mut String, report: &Report) -> fmt::Result {
    let verdict = if report.results.has_failed() { "failed" } else { "passed" };
    writeln!(page, "### mcp-verdict: {verdict}\n\n{}. {}.", report.counts(), report.worked())?;
    for (title, heading) in [
        ("Failed", Heading::Failed),
        ("Inconclusive, which fails under `strict`", Heading::Strict),
        ("Inconclusive", Heading::Inconclusive),
        ("Ignored", Heading::Ignored),
    ] {
        let lines = report.groups_under(heading).into_iter().map(|group| {
            let one_line = report.renderer.one_line(group.first());
            format!("{}: {} ({})", group.size(), code(&one_line), code(&group.place()))
        });
        write_list(page, title, &lines.collect::<Vec<_>>())?;
    }
    let warnings = report.warnings().into_iter().map(|warning| {
        let place = warning.tool.map(|tool| format!(" in {}", code(&tool))).unwrap_or_default();
        format!("{}{place}: {}", warning.name, code(&warning.message))
    });
    write_list(page, "Warnings", &warnings.collect::<Vec<_>>())
}

fn write_list(page: &mut String, title: &str, lines: &[String]) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(page, "\n**{title}**\n")?;
    }
    lines.iter().take(MOST_LINES).try_for_each(|line| writeln!(page, "- {line}"))?;
    if lines.len() > MOST_LINES {
        writeln!(page, "- and {}", count(lines.len() - MOST_LINES, "other"))?;
    }
    Ok(())
}

/// A code span, in which a server's text can be no link, mention or markup.
fn code(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {} {fence}", printable(text))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_ends_its_code_span() {
        assert_eq!(super::code("@team <b>"), "` @team <b> `");
        assert_eq!(super::code("a `` [b](c) `"), "``` a `` [b](c) ` ```");
        assert!(!super::code("a\n\n# b").contains('\n'));
    }
}
