//! The report for CI systems, as JUnit XML.

use std::fmt::Write;

use super::renderer::headline;
use super::{Report, escape, reason};
use crate::verdict::Status;

pub(super) fn render(report: &Report) -> String {
    let mut cases = String::new();
    for result in &report.results.tests {
        let name = result.test.name();
        let class = escape(name.split("::").next().unwrap_or_default());
        let _ = write!(
            cases,
            r#"    <testcase classname="{class}" name="{}" time="{:.3}""#,
            escape(name),
            result.duration.as_secs_f64()
        );
        let headline = escape(headline(result).lines().next().unwrap_or_default());
        let _ = match result.status {
            Status::Passed => writeln!(cases, "/>"),
            Status::Failed => writeln!(
                cases,
                r#"><failure message="{headline}">{}</failure></testcase>"#,
                escape(&report.renderer.details(result))
            ),
            Status::Ignored | Status::Inconclusive => {
                writeln!(cases, r#"><skipped message="{}"/></testcase>"#, escape(&reason(result)))
            }
        };
    }
    // Without it, a CI system would show a run that proved nothing as green.
    let extra = usize::from(report.results.lacks_evidence());
    cases += &r#"    <testcase classname="verdict" name="verdict::evidence" time="0.000"><failure message="no case was conclusive"/></testcase>
"#.repeat(extra);
    let (tests, failures) =
        (report.results.tests.len() + extra, report.results.count(Status::Failed) + extra);
    let skipped =
        report.results.count(Status::Ignored) + report.results.count(Status::Inconclusive);
    let time: f64 = report.results.tests.iter().map(|result| result.duration.as_secs_f64()).sum();
    let totals = format!(
        r#"name="mcp-verdict" time="{time:.3}" tests="{tests}" failures="{failures}" errors="0""#
    );
    // The schema of Jenkins's xUnit plugin allows `skipped` on a suite only.
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals} skipped=\"{skipped}\">\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
