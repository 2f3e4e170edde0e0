//! One outcome in words.

use std::fmt::Write;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::{count, excerpt, printable};

use super::advice::Advice;
use super::language;
use super::rerun::Rerun;
use super::secrets::Secrets;
use crate::Server;
use crate::cause::{Cause, Status};
use crate::reply::{Channel, Language, Message};
use crate::run::{MOST_FOR_SERVER, MOST_FOR_TOOL, Outcome, TOOLS_LIST};
use crate::session::SessionError;
use crate::snapshot::{self, ChangedLine, PlanError, SnapshotError};

pub(super) const SHOWN_TEXT: usize = 600;
const SHOWN_RULE: usize = 160;
const SHOWN_LINES: usize = 60;

/// What it takes to put results into words. All that it returns is safe to print.
#[derive(Clone)]
pub struct Renderer {
    pub(super) secrets: Secrets,
    /// As far as the way in tells it.
    language: Option<Language>,
    /// `None` under cargo, which lists the failures itself.
    pub(super) rerun: Option<Rerun>,
}

impl Renderer {
    /// For a test target.
    pub fn under_cargo(server: &Server) -> Self {
        Self {
            secrets: Secrets::of_headers(server.0.headers()),
            language: language::of_server(&server.0),
            rerun: None,
        }
    }

    /// For `mcp-verdict run`, with its tool list and the words that name its server.
    #[cfg(feature = "cli")]
    pub fn on_command_line(server: &Server, tools: Option<&str>, server_words: &[String]) -> Self {
        Self { rerun: Some(Rerun::new(tools, server_words)), ..Self::under_cargo(server) }
    }

    /// An SDK's own wording is surer than a command, which may be a wrapper.
    pub(super) fn language_for(&self, outcome: &Outcome) -> Option<Language> {
        let by_schema = || language::of_schema(&outcome.test.tool()?.definition["inputSchema"]);
        outcome.language.or(self.language).or_else(by_schema)
    }

    /// A failure under its test's name.
    pub fn in_full(&self, outcome: &Outcome) -> String {
        format!("---- {} ----\n{}", outcome.test.name(), self.details(outcome))
    }

    /// The whole text of a failure.
    pub(crate) fn details(&self, outcome: &Outcome) -> String {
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
        let lead = if outcome.status == Status::Inconclusive { "inconclusive: " } else { "" };
        lead.to_owned() + &self.one_line(outcome)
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
                self.secrets.excerpt(outcome.arguments().unwrap_or("(omitted)"), SHOWN_TEXT),
            ));
            rows.push((
                "expected",
                format!("{}, because {}", case.expected, printable(&case.description)),
            ));
        }
        if let Some(sent) = outcome.arguments().filter(|_| case.is_none()) {
            rows.push((
                if tool.is_some() { "arguments" } else { "request" },
                self.secrets.excerpt(sent, SHOWN_TEXT),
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
        rows.extend(
            Advice::of(outcome).map(|advice| ("next", advice.text(self.language_for(outcome)))),
        );
        rows.retain(|(_, text)| !text.is_empty());
        rows
    }

    fn add_evidence(&self, outcome: &Outcome, rows: &mut Vec<(&'static str, String)>) {
        let mut stderr = "";
        if let Some(evidence) = &outcome.evidence {
            if evidence.reply.is_ok() || !matches!(outcome.cause, Cause::NoReply(_)) {
                rows.push(("reply", self.answer(&evidence.reply)));
            }
            if let Some((arguments, answer)) =
                evidence.control.as_ref().filter(|_| !matches!(outcome.cause, Cause::NoReply(_)))
            {
                rows.push((
                    "control",
                    format!(
                        "{}\ngot {}",
                        self.secrets.excerpt(arguments, SHOWN_TEXT),
                        self.answer(answer)
                    ),
                ));
            }
            stderr = &evidence.stderr;
        }
        if let Cause::Step(error) = &outcome.cause {
            rows.extend(self.step_rows(error));
        }
        if let Cause::NoReply(failed) | Cause::BreaksAfterReply(failed) = &outcome.cause {
            stderr = &failed.stderr;
        }
        if outcome.cause.status() == Status::Failed {
            rows.push(("stderr", self.stderr(stderr)));
        }
    }

    pub(super) fn answer(&self, answer: &Result<Message, SessionError>) -> String {
        let message = match answer {
            Ok(message) => message,
            Err(error) => return self.no_reply(error),
        };
        let channel = match message.channel {
            Channel::Result => "no error".to_owned(),
            Channel::IsError => "isError".to_owned(),
            Channel::JsonRpcError(code) => format!("error {code}"),
        };
        match self.server_text(&message.text, SHOWN_TEXT) {
            text if text.is_empty() => format!("({channel}, and no text)"),
            text => format!("{text} ({channel})"),
        }
    }

    /// On one line.
    pub(super) fn server_text(&self, text: &str, chars: usize) -> String {
        let text = without_colours(&self.secrets.hide(text));
        excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), chars)
    }

    pub(super) fn stderr(&self, text: &str) -> String {
        let text = without_colours(&self.secrets.hide(text));
        text.lines().map(|line| excerpt(line, SHOWN_RULE * 2)).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn cause(&self, outcome: &Outcome) -> String {
        let fixed = match &outcome.cause {
            Cause::Proven => "",
            Cause::AcceptedInvalid => "the server accepted a call that breaks its schema",
            Cause::AcceptedThenFailed => {
                "the server accepted a call that breaks its schema, and then met another error"
            }
            Cause::RefusedWithoutFlag => {
                "a call that breaks its schema got an error, but without `isError`"
            }
            Cause::RefusedValid => "the server refused a call that its schema allows",
            Cause::OnlyThisFails => {
                "a call that the schema allows got an error that its controls do not"
            }
            Cause::InternalError => "the server met an internal error instead of refusing the call",
            Cause::Clash(names) => {
                return format!(
                    "these properties each work alone, but fail together: `{}`",
                    printable(&names.join("`, `"))
                );
            }
            Cause::Wants { value, wants } => {
                let (value, wants) = (printable(value), wants.join("` and `"));
                return format!(
                    "this value of `{value}` works only together with `{}`",
                    printable(&wants)
                );
            }
            Cause::Crashed => "the tool crashed",
            Cause::Panicked(panic) => {
                return format!("the server panicked: {}", self.server_text(panic, SHOWN_TEXT));
            }
            Cause::BreaksAfterReply(error) => {
                return format!(
                    "the server replies, and then breaks down. For the next request, {}",
                    self.no_reply(error)
                );
            }
            Cause::NeverWorked => {
                "no valid call got a real success, which `require-success` demands"
            }
            Cause::OutputRefusedBySdk => {
                "the server's SDK says that the result does not fit the tool's `outputSchema`"
            }
            Cause::MalformedResult => "the result is not an object",
            Cause::Misshapen(flaw) => return self.shape_error(flaw),
            Cause::Server(fault) => return self.server_fault(fault),
            Cause::UnknownTool => "the server lists the tool, but says that it has no such tool",
            Cause::SlowOnExtreme => "a call with an extreme value got no reply in time",
            Cause::SilentOnMalformed => "a call whose `arguments` is no object got no reply",
            Cause::NoToolToCall => "every tool is held back",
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
            Cause::InvalidHeader(header) => {
                return format!(
                    "at #{}: {}",
                    printable(&header.pointer),
                    printable(&header.message)
                );
            }
            Cause::UnusableTools(errors) => {
                let errors: Vec<_> = errors
                    .iter()
                    .map(|error| self.server_text(&error.to_string(), SHOWN_TEXT))
                    .collect();
                return format!("in the server's `tools/list`: {}", errors.join("; "));
            }
            Cause::Dropped { test } => return format!("HTTP clients drop the tool; see {test}"),
            Cause::ToolHangs => {
                return format!("{MOST_FOR_TOOL} calls to the tool timed out in a row");
            }
            Cause::ServerHangs => {
                return format!("{MOST_FOR_SERVER} calls to the server timed out in a row");
            }
            Cause::Snapshot(error) => return self.snapshot(error),
            Cause::Lint(errors, report) => {
                return format!(
                    "the tool list has {}\n{}",
                    count(*errors, "lint error"),
                    self.secrets.hide(report.trim_end())
                );
            }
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
            Cause::Step(error) => return self.step_error(error),
            Cause::NotTheTool => "the protocol answered, not the tool",
            Cause::ControlFails => "the call got an error, and a valid control call fails too",
            Cause::ValidCallFails { test } => {
                return format!("its valid call fails too; see {test}");
            }
            Cause::Unrepeatable => "the call got an error, but not the same one each time",
            Cause::Transient(transient) if transient.is_rate_limit => {
                "the call met a rate limit, which outlasted the retries"
            }
            Cause::Transient(_) => "the call met an outage, which outlasted the retries",
            Cause::UnclearCrash => {
                "the tool may have crashed, but a valid call gets no success either"
            }
            Cause::CrashOrBinding => {
                "the SDK's error is the same for a crash and for arguments that it cannot bind"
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
            Cause::Interrupted => "the run was interrupted",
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

/// Less the escape sequences that set colours. Any other is spelled out later.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .trim_start_matches(|code: char| code.is_ascii_digit() || code == ';')
            .strip_prefix('m')
        {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\u{1b}[", part]),
        }
    }
    plain
}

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
