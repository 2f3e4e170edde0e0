//! One outcome in words.

use std::fmt::Write;

use mcp_verdict_fuzzer::internal::{compact, excerpt, printable, printable_lines};

use super::advice::Advice;
use super::secrets::Secrets;
use super::suggestion;
use crate::Server;
use crate::cause::{Cause, Status};
use crate::run::{Outcome, TOOLS_LIST};
use crate::snapshot::{self, ChangedLine, PlanError, SnapshotError};

const SHOWN_TEXT: usize = 600;
const SHOWN_RULE: usize = 160;
const SHOWN_LINES: usize = 60;

/// What it takes to put results into words. All that it returns is safe to print.
#[derive(Clone)]
pub struct Words {
    pub(super) secrets: Secrets,
    pub(super) is_under_cargo: bool,
}

impl Words {
    /// For a test target.
    pub fn under_cargo(server: &Server) -> Self {
        Self {
            secrets: Secrets::new(server.0.headers().iter().map(|(_, value)| value.as_str())),
            is_under_cargo: true,
        }
    }

    /// For `mcp-verdict run`.
    #[cfg(feature = "cli")]
    pub fn on_command_line(server: &Server) -> Self {
        Self { is_under_cargo: false, ..Self::under_cargo(server) }
    }

    /// The whole text of a failure.
    pub fn details(&self, outcome: &Outcome) -> String {
        const MARGIN: usize = 13;
        let mut details = self.headline(outcome) + "\n";
        for (label, text) in self.rows(outcome) {
            let text = if label == "next" { wrap(&text) } else { text };
            let text = text.replace('\n', &format!("\n{:MARGIN$}", ""));
            let _ = writeln!(details, "{:>MARGIN$}{text}", format!("{label}: "));
        }
        details
    }

    /// One line on why the test shows as ignored.
    pub(crate) fn reason(&self, outcome: &Outcome) -> String {
        match Advice::of(outcome).filter(|_| outcome.status == Status::Inconclusive) {
            Some(advice) => format!("inconclusive: {}. {}", self.headline(outcome), advice.text()),
            None => self.headline(outcome),
        }
    }

    pub(super) fn headline(&self, outcome: &Outcome) -> String {
        match &outcome.known_failure {
            Some(reason) => format!("known failure: {}", printable(reason)),
            None => self.failure(outcome),
        }
    }

    fn failure(&self, outcome: &Outcome) -> String {
        let lead = if outcome.fails_for_strictness() {
            "inconclusive, which fails under `strict` and under nextest: "
        } else {
            ""
        };
        lead.to_owned() + &self.cause(outcome)
    }

    /// Everything that a failure shows below its headline.
    pub(super) fn rows(&self, outcome: &Outcome) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        let (tool, case) = (outcome.test.tool(), outcome.test.case());
        rows.extend(tool.map(|tool| ("tool", printable(tool.name()).into_owned())));
        if let Some(case) = case {
            rows.push((
                "arguments",
                excerpt(case.arguments.as_deref().unwrap_or("(omitted)"), SHOWN_TEXT),
            ));
            rows.push((
                "expected",
                format!("{}, because {}", case.expected, printable(&case.description)),
            ));
        }
        if outcome.known_failure.is_some() {
            rows.push(("failure", self.failure(outcome)));
        }
        if let Some((tool, case)) =
            tool.zip(case).filter(|_| outcome.cause.status() != Status::Ignored)
        {
            let rule = match tool.definition["inputSchema"].pointer(&case.schema_path) {
                Some(rule) if !case.schema_path.is_empty() => {
                    format!(
                        "#{} = {}",
                        printable(&case.schema_path),
                        excerpt(&compact(rule), SHOWN_RULE)
                    )
                }
                _ => "the schema as a whole".to_owned(),
            };
            rows.push(("rule", rule));
        }
        self.add_evidence(outcome, &mut rows);
        rows.extend(Advice::of(outcome).map(|advice| ("next", advice.text().to_owned())));
        rows.retain(|(_, text)| !text.is_empty());
        rows
    }

    fn add_evidence(&self, outcome: &Outcome, rows: &mut Vec<(&'static str, String)>) {
        let has_failed = outcome.cause.status() == Status::Failed;
        if let (Cause::NoReply(failed), true) = (&outcome.cause, has_failed) {
            rows.push(("stderr", printable_lines(&failed.stderr)));
        }
        let Some(evidence) = &outcome.evidence else { return };
        rows.push(("reply", self.secrets.excerpt(&evidence.reply, SHOWN_TEXT)));
        if let Some((arguments, answer)) = &evidence.control {
            let answer = match answer {
                Ok(reply) => self.secrets.excerpt(reply, SHOWN_TEXT),
                Err(error) => self.no_reply(error),
            };
            rows.push(("control", format!("{}\ngot {answer}", excerpt(arguments, SHOWN_TEXT))));
        }
        if let (Cause::OnlyThisFails, Some(error), Some(case)) =
            (&outcome.cause, &evidence.error, outcome.test.case())
        {
            rows.push((
                "to allow",
                suggestion::business_errors_line(&self.secrets.hide(error), case),
            ));
        }
        if has_failed {
            rows.push(("stderr", printable_lines(&evidence.stderr)));
        }
    }

    pub(super) fn cause(&self, outcome: &Outcome) -> String {
        let fixed = match &outcome.cause {
            Cause::Proven => "",
            Cause::AcceptedInvalid => "the server accepted a call that breaks its schema",
            Cause::AcceptedThenFailed => {
                "the server accepted a call that breaks its schema, and then met a business error"
            }
            Cause::RefusedValid => "the server refused a call that its schema allows",
            Cause::OnlyThisFails => {
                "a call that the schema allows got an error, while its controls succeed"
            }
            Cause::InternalError => "the server met an internal error instead of refusing the call",
            Cause::MalformedResult => "the server panicked, or its result is not an object",
            Cause::NoStructuredContent => {
                "the result does not fit the tool's `outputSchema`: it has no `structuredContent`"
            }
            Cause::BreaksOutputSchema(violation) => {
                let violation = self.secrets.excerpt(violation, SHOWN_TEXT);
                return format!("the result does not fit the tool's `outputSchema`: {violation}");
            }
            Cause::NoReply(error) => return self.no_reply(error),
            Cause::UnusableSchema => {
                let problem = outcome.test.tool().and_then(|tool| tool.plan.problem.as_deref());
                return printable(problem.unwrap_or_default()).into_owned();
            }
            Cause::Snapshot(error) => return self.snapshot(error),
            Cause::Settings(error) => return error.to_string(),
            Cause::StaleKnownFailure(pattern) => {
                let pattern = printable(pattern);
                return format!(
                    "the known failure `{pattern}` is stale: every test that it covers passes, this one too"
                );
            }
            Cause::UnusedKnownFailures(patterns) => {
                let patterns = patterns.join("`, `");
                return format!(
                    "a known failure is stale, since no test has such a name: `{}`",
                    printable(&patterns)
                );
            }
            Cause::NotTheTool => "the protocol answered, not the tool",
            Cause::ControlFails => "the call got an error, and a valid control call fails too",
            Cause::ControlRefused => {
                "the call was refused, but so is the valid call that it was made from"
            }
            Cause::SameError => "the call got an error, but a valid call gets the same one",
            Cause::InvalidOutputSchema(error) => {
                return format!("the `outputSchema` is invalid {error}");
            }
            Cause::ResultTooLarge => {
                "checking the result against its `outputSchema` is past the limit on work"
            }
            Cause::SwitchedOff => "`run = false` in verdict.toml",
            Cause::Destructive => "the tool is marked destructive",
            Cause::Stale => {
                return format!(
                    "the tool has changed since tools.json was saved; see {TOOLS_LIST}"
                );
            }
            Cause::OutdatedPlan => OUTDATED_PLAN,
        };
        fixed.to_owned()
    }

    fn snapshot(&self, error: &SnapshotError) -> String {
        let (path, problem) = match error {
            SnapshotError::ToolsUnreadable(error) => return error.to_string(),
            SnapshotError::ToolsDiffer(path, diff) => {
                return format!(
                    "the server's tools differ from {}\n\n{}",
                    path.display(),
                    self.secrets.hide(diff)
                );
            }
            SnapshotError::NotCaptured(error) => {
                return format!("nothing was overwritten: {}", self.no_reply_with_stderr(error));
            }
            SnapshotError::NotWritten(error) => return error.to_string(),
            SnapshotError::Plan(path, problem) => (path.display(), problem),
        };
        match problem {
            PlanError::Missing => format!("{path}: the file does not exist"),
            PlanError::Unreadable(cause) => format!("{path}: {cause}"),
            PlanError::NoHeader => format!("{path}: does not start with `{}`", snapshot::header()),
            PlanError::Outdated => OUTDATED_PLAN.to_owned(),
            PlanError::Newer => {
                format!("{path}: a newer mcp-verdict wrote it, so update that dependency")
            }
            PlanError::Differs(lines) => {
                format!("the plan differs from {path}\n\n{}", changed_lines(lines))
            }
        }
    }
}

const OUTDATED_PLAN: &str =
    "an older mcp-verdict wrote verdict.plan; update it with `MCP_VERDICT=overwrite cargo test`";

fn changed_lines(lines: &[ChangedLine]) -> String {
    let mut shown = String::new();
    for line in lines.iter().take(SHOWN_LINES) {
        let _ =
            writeln!(shown, "{} {}", if line.is_new { '+' } else { '-' }, excerpt(&line.text, 300));
    }
    if lines.len() > SHOWN_LINES {
        let _ = writeln!(shown, "and {} more lines", lines.len() - SHOWN_LINES);
    }
    shown
}

/// Breaks advice into lines that fit a terminal beside a margin. Code in backticks stays whole.
pub(super) fn wrap(text: &str) -> String {
    const WIDTH: usize = 80;
    let mut is_code = false;
    let words = text.split(|character| {
        is_code ^= character == '`';
        character == ' ' && !is_code
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
