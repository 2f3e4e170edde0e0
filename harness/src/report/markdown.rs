//! The report for a pull request: for each cause an example, its test's name and the fix.

use mcp_verdict_core::markdown::{block, code};
use std::fmt;
use std::fmt::Write;

use mcp_verdict_core::text::count;

use super::Report;
use super::grouping::one_line;
use super::groups::{Group, Heading, NEVER_WORKED};
use crate::words::seal;

/// How many causes, tools or warnings a section shows.
const MOST_ENTRIES: usize = 20;

pub(super) fn render(report: &Report) -> String {
    let mut page = String::new();
    let _ = write_page(&mut page, report);
    page
}

fn write_page(page: &mut String, report: &Report) -> fmt::Result {
    let verdict = if report.results.has_failed() { "failed" } else { "passed" };
    writeln!(page, "### mcp-verdict: {verdict}\n\n{}. {}.", report.counts(), report.worked())?;
    write_causes(page, report, Heading::Failed)?;
    let idle: Vec<_> = report
        .idle_tools()
        .iter()
        .map(|(tool, reply)| format!("- {}: {}", code(tool), code(reply)))
        .collect();
    write_section(page, NEVER_WORKED, &idle)?;
    if !idle.is_empty() {
        writeln!(page, "\n{}", report.advice_on_idle_tools())?;
    }
    if let refusals @ [_, ..] = report.telling_refusals() {
        writeln!(page, "\nThe seal refused {}.", code(&seal::list(refusals)))?;
    }
    write_causes(page, report, Heading::Strict)?;
    write_causes(page, report, Heading::Inconclusive)?;
    let ignored = report.groups_under(Heading::Ignored);
    let ignored = ignored.iter().map(|group| format!("- {}", summary(group)));
    write_section(page, Heading::Ignored.title(), &ignored.collect::<Vec<_>>())?;
    let warnings = report.results.warnings.iter().map(|warning| {
        let place =
            warning.tool.as_ref().map(|tool| format!(" in {}", code(tool))).unwrap_or_default();
        let advice =
            report.advice(warning.advice).map(|advice| format!(" {advice}")).unwrap_or_default();
        format!("- {}{place}: {}{advice}", warning.cause, code(&warning.headline))
    });
    write_section(page, "warnings", &warnings.collect::<Vec<_>>())
}

fn write_causes(page: &mut String, report: &Report, heading: Heading) -> fmt::Result {
    let entry = |group: &Group<'_>| {
        let example = report.renderer.in_full(group.first());
        let allow = report.suggestion(group.first()).map(|line| format!("   to allow: {line}\n"));
        let rerun = format!("      rerun: {}", report.renderer.rerun.of(&group.0));
        format!(
            "{}\n\n{}\n",
            summary(group),
            block(&(example + &allow.unwrap_or_default() + &rerun))
        )
    };
    write_section(
        page,
        heading.title(),
        &report.groups_under(heading).iter().map(entry).collect::<Vec<_>>(),
    )
}

fn summary(group: &Group<'_>) -> String {
    let one_line = one_line(group.first());
    format!("**{}**: {} ({})", group.size(), code(&one_line), code(&group.place()))
}

fn write_section(page: &mut String, title: &str, entries: &[String]) -> fmt::Result {
    if !entries.is_empty() {
        writeln!(page, "\n#### {title}\n")?;
    }
    entries.iter().take(MOST_ENTRIES).try_for_each(|entry| writeln!(page, "{entry}"))?;
    if entries.len() > MOST_ENTRIES {
        writeln!(page, "\nand {}", count(entries.len() - MOST_ENTRIES, "other"))?;
    }
    Ok(())
}
