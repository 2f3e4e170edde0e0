//! The report for people: one page, with no script and no outside asset.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::fmt::Write;

use mcp_verdict_core::text::{count, printable};
use mcp_verdict_fuzzer::Kind;

use super::grouping::one_line;
use super::groups::NEVER_WORKED;
use super::renderer::headline;
use super::{Renderer, Report, escape};
use crate::run::TestResult;
use crate::suite::Tool;
use crate::verdict::Status;
use crate::words::seal;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcp-verdict report</title>
"#;
const HINTS: [(&str, &str, &str); 4] = [
    ("readOnlyHint", "read-only", "writes"),
    ("destructiveHint", "destructive", "not destructive"),
    ("idempotentHint", "idempotent", "not idempotent"),
    ("openWorldHint", "open world", "closed world"),
];

/// What a test says about the server, worst last. Each has a sign, so that colour is not needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Proven,
    Ignored,
    Inconclusive,
    Failed,
}

impl Mark {
    fn of(result: &TestResult) -> Self {
        match result.status {
            Status::Passed => Self::Proven,
            Status::Ignored => Self::Ignored,
            Status::Inconclusive => Self::Inconclusive,
            Status::Failed => Self::Failed,
        }
    }

    fn class_and_sign(self) -> (&'static str, &'static str) {
        match self {
            Self::Proven => ("proven", "✓"),
            Self::Ignored => ("ignored", "–"),
            Self::Inconclusive => ("inconclusive", "?"),
            Self::Failed => ("failed", "✗"),
        }
    }
}

/// One tool's part of the page. The number stands for it in links, so that no name has to.
struct Section<'r> {
    number: usize,
    tool: &'r Tool,
    results: Vec<&'r TestResult>,
    has_worked: bool,
}

pub(super) fn render(report: &Report) -> String {
    let mut page = format!(
        "{HEAD}<style>\n{}</style>\n<h1>mcp-verdict report</h1>\n",
        include_str!("style.css")
    );
    let _ = write_body(&mut page, report);
    page
}

fn write_body(page: &mut String, report: &Report) -> fmt::Result {
    let renderer = &report.renderer;
    let mut by_tool: HashMap<Option<&str>, Vec<&TestResult>> = HashMap::new();
    for result in &report.results.tests {
        by_tool.entry(result.test.tool().map(Tool::name)).or_default().push(result);
    }
    let mut sections = Vec::new();
    for (number, tool) in report.results.suite.tools.iter().enumerate() {
        let results = by_tool.remove(&Some(tool.name())).unwrap_or_default();
        let has_worked = report.results.has_worked(tool.name());
        sections.push(Section { number, tool, results, has_worked });
    }
    sections.sort_by_key(|section| {
        std::cmp::Reverse(section.results.iter().map(|result| Mark::of(result)).max())
    });

    let total =
        |mark| report.results.tests.iter().filter(|result| Mark::of(result) == mark).count();
    writeln!(
        page,
        r#"<p class="totals"><span class="proven">✓ {} proven</span>"#,
        report.results.proven()
    )?;
    for (mark, label) in
        [(Mark::Failed, "failed"), (Mark::Inconclusive, "inconclusive"), (Mark::Ignored, "ignored")]
    {
        let (class, sign) = mark.class_and_sign();
        writeln!(page, r#"<span class="{class}">{sign} {} {label}</span>"#, total(mark))?;
    }
    writeln!(
        page,
        r#"<span class="untested">○ {} untested</span></p>"#,
        count(report.results.untested(), "rule")
    )?;
    writeln!(
        page,
        "<p>{}, worst first. A cell shows its worst result, and how many of its tests had it.</p>",
        count(sections.len(), "tool")
    )?;
    writeln!(page, "<p>{}: a valid call got a real success.</p>", report.worked())?;
    for (tool, reply) in report.idle_tools() {
        let [tool, reply] = [tool, &reply].map(escape);
        writeln!(
            page,
            r#"<p class="failed">✗ {NEVER_WORKED}: <bdi>{tool}</bdi>: <bdi>{reply}</bdi></p>"#
        )?;
    }
    if let refusals @ [_, ..] = report.telling_refusals() {
        writeln!(page, "<p>The seal refused <bdi>{}</bdi>.</p>", escape(&seal::list(refusals)))?;
    }
    for warning in &report.results.warnings {
        let [tool, message] =
            [warning.tool.as_deref().unwrap_or_default(), &warning.headline].map(escape);
        writeln!(
            page,
            r#"<p class="inconclusive"><code>{}</code> <bdi>{tool}</bdi>: {message}</p>"#,
            warning.cause
        )?;
    }
    write_details(page, renderer, by_tool.get(&None).map_or(&[], Vec::as_slice))?;
    write_causes(page, report)?;
    write_grid(page, &sections)?;
    sections.iter().try_for_each(|section| write_section(page, renderer, section))
}

fn write_causes(page: &mut String, report: &Report) -> fmt::Result {
    for mark in [Mark::Failed, Mark::Inconclusive, Mark::Ignored] {
        let (class, sign) = mark.class_and_sign();
        for group in report.groups(|result| Mark::of(result) == mark) {
            let [one_line, place] =
                [one_line(group.first()), group.place()].map(|text| escape(&text));
            writeln!(
                page,
                r#"<details><summary class="{class}">{sign} {}: <bdi>{one_line}</bdi> (<bdi>{place}</bdi>)</summary><ul>"#,
                group.size()
            )?;
            for result in &group.0 {
                writeln!(page, "<li><code>{}</code></li>", escape(result.test.name()))?;
            }
            writeln!(page, "</ul></details>")?;
        }
    }
    Ok(())
}

fn write_grid(page: &mut String, sections: &[Section<'_>]) -> fmt::Result {
    let kinds: BTreeSet<Kind> = sections
        .iter()
        .flat_map(|section| &section.tool.plan.cases)
        .map(|case| case.kind)
        .collect();
    page.push_str("<table>\n<thead><tr><th>tool</th><th><span>worked</span></th>");
    kinds.iter().try_for_each(|kind| write!(page, "<th><span>{kind}</span></th>"))?;
    page.push_str(
        "<th><span>other tests</span></th><th><span>untested rules</span></th></tr></thead>\n",
    );
    for section in sections {
        let Section { number, tool, results, has_worked } = section;
        write!(
            page,
            r#"<tr><th><bdi>{}</bdi><small>{}</small></th>"#,
            escape(&printable(tool.name())),
            annotations(tool)
        )?;
        page.push_str(if *has_worked {
            r#"<td class="proven">yes</td>"#
        } else if results.iter().any(|result| result.is_case_that_ran()) {
            r#"<td class="failed">no</td>"#
        } else {
            "<td>not called</td>"
        });
        if tool.plan.problem.is_some() && !kinds.is_empty() {
            write!(
                page,
                r##"<td class="failed" colspan="{}"><a href="#tool-{number}">✗ the schema cannot be used</a></td>"##,
                kinds.len()
            )?;
        }
        let no_kinds = BTreeSet::new();
        let columns = if tool.plan.problem.is_none() { &kinds } else { &no_kinds };
        for kind in columns {
            write_cell(page, section, |result| result.test.kind() == Some(*kind))?;
        }
        let has_column =
            |result: &TestResult| result.test.kind().is_some_and(|kind| columns.contains(&kind));
        write_cell(page, section, |result| !has_column(result))?;
        match tool.plan.untested.len() {
            0 => writeln!(page, "<td></td></tr>")?,
            rules => writeln!(
                page,
                r##"<td class="untested"><a href="#tool-{number}">○ {rules}</a></td></tr>"##
            )?,
        }
    }
    writeln!(page, "</table>")
}

fn write_cell(
    page: &mut String,
    section: &Section<'_>,
    is_in_cell: impl Fn(&TestResult) -> bool,
) -> fmt::Result {
    let results = section.results.iter().filter(|result| is_in_cell(result));
    let marks: Vec<_> = results.map(|result| Mark::of(result)).collect();
    let Some(worst) = marks.iter().max() else { return write!(page, "<td></td>") };
    let (class, sign) = worst.class_and_sign();
    let share = match marks.iter().filter(|mark| *mark == worst).count() {
        all if all == marks.len() => all.to_string(),
        some => format!("{some}/{}", marks.len()),
    };
    match worst {
        Mark::Proven | Mark::Ignored => write!(page, r#"<td class="{class}">{sign} {share}</td>"#),
        _ => write!(
            page,
            r##"<td class="{class}"><a href="#tool-{}">{sign} {share}</a></td>"##,
            section.number
        ),
    }
}

fn annotations(tool: &Tool) -> String {
    let definition = &tool.definition;
    let stated = HINTS.iter().filter_map(|(hint, if_true, if_false)| {
        Some(if definition["annotations"][hint].as_bool()? { *if_true } else { *if_false })
    });
    Some(stated.collect::<Vec<_>>().join(" · "))
        .filter(|hints| !hints.is_empty())
        .unwrap_or_else(|| "no annotations".to_owned())
}

fn write_section(
    page: &mut String,
    renderer: &Renderer,
    Section { number, tool, results, .. }: &Section<'_>,
) -> fmt::Result {
    if tool.plan.untested.is_empty() && results.iter().all(|result| !has_details(result)) {
        return Ok(());
    }
    writeln!(
        page,
        r#"<h2 id="tool-{number}"><bdi>{}</bdi></h2>"#,
        escape(&printable(tool.name()))
    )?;
    write_details(page, renderer, results)?;
    for rule in &tool.plan.untested {
        writeln!(
            page,
            r#"<p class="untested">○ <code>#{}</code> {}</p>"#,
            escape(&rule.schema_path),
            escape(&rule.reason)
        )?;
    }
    Ok(())
}

fn has_details(result: &TestResult) -> bool {
    Mark::of(result) >= Mark::Inconclusive || result.known_failure.is_some()
}

fn write_details(page: &mut String, renderer: &Renderer, results: &[&TestResult]) -> fmt::Result {
    for mark in [Mark::Failed, Mark::Inconclusive, Mark::Ignored] {
        let (class, sign) = mark.class_and_sign();
        let open = if mark == Mark::Failed { " open" } else { "" };
        for result in
            results.iter().filter(|result| Mark::of(result) == mark && has_details(result))
        {
            let headline = headline(result);
            let (headline, more) = headline.split_once('\n').unwrap_or((&headline, ""));
            writeln!(
                page,
                r#"<details{open}><summary class="{class}">{sign} <code>{}</code> {}</summary><dl>"#,
                escape(result.test.name()),
                escape(headline)
            )?;
            let rows =
                [("details", more.trim().to_owned())].into_iter().chain(renderer.rows(result));
            for (label, text) in rows.filter(|(label, text)| *label != "tool" && !text.is_empty()) {
                writeln!(page, "<dt>{label}</dt><dd>{}</dd>", escape(&text))?;
            }
            writeln!(page, "</dl></details>")?;
        }
    }
    Ok(())
}
