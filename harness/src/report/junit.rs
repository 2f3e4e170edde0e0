use std::fmt::Write;

use super::{Report, escape};
use crate::cause::Status;

pub(super) fn render(report: &Report) -> String {
    let mut cases = String::new();
    for outcome in report.outcomes() {
        let name = outcome.test.name();
        let class = escape(name.split("::").next().unwrap_or_default());
        let _ = write!(cases, r#"    <testcase classname="{class}" name="{}""#, escape(&name));
        let headline = escape(report.renderer.headline(outcome).lines().next().unwrap_or_default());
        let _ = match outcome.status {
            Status::Passed => writeln!(cases, "/>"),
            Status::Failed => writeln!(
                cases,
                r#"><failure message="{headline}">{}</failure></testcase>"#,
                escape(&report.renderer.details(outcome))
            ),
            Status::Ignored | Status::Inconclusive => {
                writeln!(
                    cases,
                    r#"><skipped message="{}"/></testcase>"#,
                    escape(&report.renderer.reason(outcome))
                )
            }
        };
    }
    // Without it, a CI system would show a run that proved nothing as green.
    let extra = usize::from(report.lacks_evidence());
    cases += &r#"    <testcase classname="verdict" name="verdict::evidence"><failure message="no case was conclusive"/></testcase>
"#.repeat(extra);
    let (tests, failures) = (report.outcomes().len() + extra, report.count(Status::Failed) + extra);
    let skipped = report.count(Status::Ignored) + report.count(Status::Inconclusive);
    let totals = format!(
        r#"name="mcp-verdict" tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}""#
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
