//! The enforcement report: one page, with no script and no outside asset.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Write};

use mcp_verdict_fuzzer::{Kind, internal};

use super::{Report, escape};
use crate::outcome::{Outcome, Status};
use crate::table::Tool;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Enforcement report</title>
"#;
const HINTS: [(&str, &str, &str); 4] = [
    ("readOnlyHint", "read-only", "writes"),
    ("destructiveHint", "destructive", "not destructive"),
    ("idempotentHint", "idempotent", "not idempotent"),
    ("openWorldHint", "open world", "closed world"),
];

/// What a test says about the server, worst last. Each has a mark, so that colour is not needed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Proven,
    NotRun,
    Inconclusive,
    Broken,
}

impl Finding {
    fn of(outcome: &Outcome) -> Self {
        match outcome.status {
            Status::Passed => Self::Proven,
            Status::Ignored if !outcome.is_known_failure => Self::NotRun,
            Status::Inconclusive => Self::Inconclusive,
            Status::Ignored | Status::Failed => Self::Broken,
        }
    }

    fn class_and_mark(self) -> (&'static str, &'static str) {
        match self {
            Self::Proven => ("proven", "✓"),
            Self::NotRun => ("ignored", "–"),
            Self::Inconclusive => ("inconclusive", "?"),
            Self::Broken => ("broken", "✗"),
        }
    }
}

/// One tool's part of the page. The number stands for it in links, so that no name has to.
struct Section<'r> {
    number: usize,
    tool: &'r Tool,
    outcomes: Vec<&'r Outcome>,
}

pub(super) fn render(report: &Report) -> String {
    let mut page = format!(
        "{HEAD}<style>\n{}</style>\n<h1>Enforcement report</h1>\n",
        include_str!("style.css")
    );
    let _ = write_body(&mut page, report);
    page
}

fn write_body(page: &mut String, report: &Report) -> fmt::Result {
    let mut by_tool: HashMap<Option<&str>, Vec<&Outcome>> = HashMap::new();
    for outcome in &report.outcomes {
        by_tool.entry(outcome.tool.map(|tool| tool.name)).or_default().push(outcome);
    }
    let section = |(number, tool): (usize, &'static Tool)| Section {
        number,
        tool,
        outcomes: by_tool.remove(&Some(tool.name)).unwrap_or_default(),
    };
    let mut sections: Vec<_> = report.tools.iter().enumerate().map(section).collect();
    sections.sort_by_key(|section| {
        std::cmp::Reverse(section.outcomes.iter().map(|outcome| Finding::of(outcome)).max())
    });

    let total =
        |finding| report.outcomes.iter().filter(|outcome| Finding::of(outcome) == finding).count();
    writeln!(
        page,
        r#"<p class="totals"><span class="proven">✓ {} proven</span>"#,
        report.proven()
    )?;
    for (finding, label) in [
        (Finding::Broken, "broken"),
        (Finding::Inconclusive, "inconclusive"),
        (Finding::NotRun, "not run"),
    ] {
        let (class, mark) = finding.class_and_mark();
        writeln!(page, r#"<span class="{class}">{mark} {} {label}</span>"#, total(finding))?;
    }
    writeln!(
        page,
        r#"<span class="untested">○ {} untested</span></p>"#,
        internal::count(report.untested(), "rule")
    )?;
    writeln!(
        page,
        "<p>{}, worst first. A cell shows its worst result, and how many of its cases had it.</p>",
        internal::count(sections.len(), "tool")
    )?;
    write_findings(page, by_tool.get(&None).map_or(&[], Vec::as_slice))?;
    write_grid(page, &sections)?;
    sections.iter().try_for_each(|section| write_section(page, section))
}

fn write_grid(page: &mut String, sections: &[Section<'_>]) -> fmt::Result {
    let kinds: BTreeSet<Kind> =
        sections.iter().flat_map(|section| section.tool.cases).map(|case| case.kind).collect();
    page.push_str("<table>\n<thead><tr><th>tool</th>");
    kinds.iter().try_for_each(|kind| write!(page, "<th><span>{kind}</span></th>"))?;
    page.push_str("<th><span>untested rules</span></th></tr></thead>\n");
    for Section { number, tool, outcomes } in sections {
        write!(
            page,
            r#"<tr><th><bdi>{}</bdi><small>{}</small></th>"#,
            escape(&internal::printable(tool.name)),
            annotations(tool)
        )?;
        if tool.problem.is_some() && !kinds.is_empty() {
            write!(
                page,
                r##"<td class="broken" colspan="{}"><a href="#tool-{number}">✗ the schema cannot be used</a></td>"##,
                kinds.len()
            )?;
        }
        for kind in kinds.iter().filter(|_| tool.problem.is_none()) {
            let of_kind = outcomes
                .iter()
                .filter(|outcome| outcome.case.is_some_and(|case| case.kind == *kind));
            let findings: Vec<_> = of_kind.map(|outcome| Finding::of(outcome)).collect();
            let Some(worst) = findings.iter().max() else {
                page.push_str("<td></td>");
                continue;
            };
            let (class, mark) = worst.class_and_mark();
            let share = match findings.iter().filter(|finding| *finding == worst).count() {
                all if all == findings.len() => all.to_string(),
                some => format!("{some}/{}", findings.len()),
            };
            match worst {
                Finding::Proven | Finding::NotRun => {
                    write!(page, r#"<td class="{class}">{mark} {share}</td>"#)?
                }
                _ => write!(
                    page,
                    r##"<td class="{class}"><a href="#tool-{number}">{mark} {share}</a></td>"##
                )?,
            }
        }
        match tool.untested.len() {
            0 => writeln!(page, "<td></td></tr>")?,
            rules => writeln!(
                page,
                r##"<td class="untested"><a href="#tool-{number}">○ {rules}</a></td></tr>"##
            )?,
        }
    }
    writeln!(page, "</table>")
}

fn annotations(tool: &Tool) -> String {
    let definition = tool.parse_definition();
    let stated = HINTS.iter().filter_map(|(hint, if_true, if_false)| {
        Some(if definition["annotations"][hint].as_bool()? { *if_true } else { *if_false })
    });
    Some(stated.collect::<Vec<_>>().join(" · "))
        .filter(|hints| !hints.is_empty())
        .unwrap_or_else(|| "no annotations".to_owned())
}

fn write_section(
    page: &mut String,
    Section { number, tool, outcomes }: &Section<'_>,
) -> fmt::Result {
    if tool.untested.is_empty()
        && outcomes.iter().all(|outcome| Finding::of(outcome) < Finding::Inconclusive)
    {
        return Ok(());
    }
    writeln!(
        page,
        r#"<h2 id="tool-{number}"><bdi>{}</bdi></h2>"#,
        escape(&internal::printable(tool.name))
    )?;
    write_findings(page, outcomes)?;
    for (schema_path, reason) in tool.untested {
        writeln!(
            page,
            r#"<p class="untested">○ <code>#{}</code> {}</p>"#,
            escape(schema_path),
            escape(reason)
        )?;
    }
    Ok(())
}

fn write_findings(page: &mut String, outcomes: &[&Outcome]) -> fmt::Result {
    for finding in [Finding::Broken, Finding::Inconclusive] {
        let (class, mark) = finding.class_and_mark();
        let open = if finding == Finding::Broken { " open" } else { "" };
        for outcome in outcomes.iter().filter(|outcome| Finding::of(outcome) == finding) {
            let (headline, more) =
                outcome.headline.split_once('\n').unwrap_or((&outcome.headline, ""));
            writeln!(
                page,
                r#"<details{open}><summary class="{class}">{mark} <code>{}</code> {}</summary><dl>"#,
                escape(&outcome.name),
                escape(headline)
            )?;
            let rows = [("details", more.trim().to_owned())].into_iter().chain(outcome.rows());
            for (label, text) in rows.filter(|(label, text)| *label != "tool" && !text.is_empty()) {
                writeln!(page, "<dt>{label}</dt><dd>{}</dd>", escape(&text))?;
            }
            writeln!(page, "</dl></details>")?;
        }
    }
    Ok(())
}
