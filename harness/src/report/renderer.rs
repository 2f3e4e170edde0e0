//! One result in words.

use std::fmt::Write;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::{excerpt, printable};
use mcp_verdict_fuzzer::Case;

use super::advice::Advice;
use super::rerun::Rerun;
use super::{language, seal};
use crate::outcome::{BehaviourFault, Cause, Crash, Outcome, Status};
use crate::reply::{Channel, Language, Message};
use crate::run::TestResult;
use crate::secrets;
use crate::server::Server;
use crate::session::SessionError;
use crate::suite::Tool;

pub(super) const SHOWN_TEXT: usize = 600;
pub(super) const SHOWN_NAME: usize = 120;
const SHOWN_RULE: usize = 160;

/// A label, and the text beside it.
type Row = (&'static str, String);

/// What it takes to put results into words. All that it returns is safe to print.
#[derive(Clone)]
pub struct Renderer {
    /// The language of the server, if its command tells it.
    language: Option<Language>,
    pub(super) rerun: Rerun,
}

impl Renderer {
    /// For a test target.
    pub fn under_cargo(server: &Server) -> Self {
        Self { language: language::of_server(&server.0), rerun: Rerun::under_cargo() }
    }

    /// For `mcp-verdict run`, with its tool list and the words that name its server.
    #[cfg(feature = "cli")]
    pub fn on_command_line(
        server: &Server,
        tools: Option<&str>,
        server_words: &[String],
        has_snapshots: bool,
    ) -> Self {
        let rerun = Rerun::on_command_line(tools, server_words, has_snapshots);
        Self { language: language::of_server(&server.0), rerun }
    }

    pub(super) fn advice(&self, advice: Advice, language: Option<Language>) -> String {
        self.rerun.with_commands(&advice.text(language))
    }

    /// A failure whose cause has been shown in full for the test `first`.
    pub(crate) fn in_brief(&self, result: &TestResult, first: &str) -> String {
        let arguments =
            result.arguments().map(|sent| format!(", with {}", secrets::excerpt(sent, SHOWN_RULE)));
        format!("as {first}{}", arguments.unwrap_or_default())
    }

    /// An SDK's own wording is surer than a command, which may be a wrapper.
    pub(super) fn language_for(&self, result: &TestResult) -> Option<Language> {
        let by_schema = || language::of_schema(&result.test.tool()?.definition["inputSchema"]);
        result.language.or(self.language).or_else(by_schema)
    }

    /// A failure under its test's name.
    pub fn in_full(&self, result: &TestResult) -> String {
        format!("---- {} ----\n{}", result.test.name(), self.details(result))
    }

    /// The whole text of a failure.
    pub(crate) fn details(&self, result: &TestResult) -> String {
        layout(&self.headline(result), self.rows(result))
    }

    /// The same for an outcome that belongs to no generated test.
    pub(crate) fn details_of_outcome(&self, outcome: &Outcome) -> String {
        let description = self.describe_cause(&outcome.cause);
        let sent = outcome.evidence.as_ref().and_then(|evidence| evidence.sent.as_deref());
        let mut rows = vec![("request", secrets::excerpt(sent.unwrap_or_default(), SHOWN_TEXT))];
        rows.extend(self.evidence_rows(outcome, None));
        rows.extend(description.advice.map(|advice| ("next", self.advice(advice, self.language))));
        layout(&description.headline, rows)
    }

    /// The status of a test in a word, or with its reason if it is ignored or inconclusive.
    pub fn status(&self, result: &TestResult) -> String {
        match result.status {
            Status::Passed => "ok".to_owned(),
            Status::Failed => "FAILED".to_owned(),
            Status::Inconclusive => self.reason(result),
            Status::Ignored => format!("ignored: {}", self.reason(result)),
        }
    }

    /// One line on why the test shows as ignored.
    pub(crate) fn reason(&self, result: &TestResult) -> String {
        let lead = if result.status == Status::Inconclusive { "inconclusive: " } else { "" };
        lead.to_owned() + &self.one_line(result)
    }

    pub(super) fn headline(&self, result: &TestResult) -> String {
        match &result.known_failure {
            Some(reason) => format!("known failure: {}", printable(reason)),
            None => self.failure(result),
        }
    }

    fn failure(&self, result: &TestResult) -> String {
        let lead = if result.fails_for_strictness() {
            "inconclusive, which fails under `strict` and under nextest: "
        } else {
            ""
        };
        lead.to_owned() + &self.describe(result).headline
    }

    /// Everything that a failure shows below its headline.
    pub(super) fn rows(&self, result: &TestResult) -> Vec<Row> {
        let (tool, case) = (result.test.tool(), result.test.case());
        let mut rows =
            Vec::from_iter(tool.map(|tool| ("tool", printable(tool.name()).into_owned())));
        if let Some(arguments) = result.arguments().or(case.map(|_| "(omitted)")) {
            let label = if tool.is_some() { "arguments" } else { "request" };
            rows.push((label, secrets::excerpt(arguments, SHOWN_TEXT)));
        }
        if let Some(case) = case {
            rows.push((
                "expected",
                format!(
                    "{}, because {}",
                    case.expected,
                    printable(&secrets::hide(&case.description))
                ),
            ));
        }
        if result.known_failure.is_some() {
            rows.push(("failure", self.failure(result)));
        }
        if let Some((tool, case)) = tool.zip(case)
            && result.cause().status() != Status::Ignored
        {
            rows.push(("rule", rule(tool, case)));
        }
        rows.extend(self.evidence_rows(&result.outcome, result.arguments()));
        rows.extend(
            self.describe(result)
                .advice
                .map(|advice| ("next", self.advice(advice, self.language_for(result)))),
        );
        rows.retain(|(_, text)| !text.is_empty());
        rows
    }

    /// `own` are the test's arguments. A comparison with those would only repeat the reply.
    fn evidence_rows(&self, outcome: &Outcome, own: Option<&str>) -> Vec<Row> {
        let (mut rows, mut stderr) = (Vec::new(), "");
        // The headline has said already that no reply came.
        let has_no_reply = matches!(outcome.cause, Cause::NoReply(_));
        if let Cause::Behaviour(fault) = &outcome.cause {
            rows.extend(self.behaviour_rows(fault));
        }
        if let Some(evidence) = &outcome.evidence {
            rows.push(("steps", self.entries(&evidence.steps)));
            rows.extend(
                evidence
                    .reader
                    .iter()
                    .map(|reader| ("read by", secrets::excerpt(reader, SHOWN_TEXT))),
            );
            if evidence.answer.is_ok() || !has_no_reply {
                rows.push(("reply", self.answer(&evidence.answer)));
            }
            if let (Some((arguments, answer)), false) = (&evidence.control, has_no_reply)
                && own != Some(arguments)
            {
                let arguments = secrets::excerpt(arguments, SHOWN_TEXT);
                rows.push((
                    "compared",
                    format!("with the valid call {arguments}\nwhich got {}", self.answer(answer)),
                ));
            }
            stderr = &evidence.stderr;
            if outcome.cause.refusals().is_empty() {
                rows.push(("refused", seal::list(&evidence.refused)));
            }
        }
        match &outcome.cause {
            Cause::Step(error)
            | Cause::Behaviour(
                BehaviourFault::UnexpectedReply(error)
                | BehaviourFault::StoppedWorking(Some(error)),
            ) => rows.extend(self.step_rows(error)),
            Cause::NoReply(failed) | Cause::Crash(Crash::AfterReply(failed)) => {
                stderr = &failed.stderr
            }
            _ => {}
        }
        let refused = match &outcome.cause {
            Cause::NoReply(failed) if failed.is_start_failure() => {
                rows.push(("refused", seal::list(&failed.refused)));
                rows.extend(self.start_in_project(failed).map(|text| ("also", text)));
                &failed.refused
            }
            cause => cause.refusals(),
        };
        rows.extend(seal::line_to_allow(refused).map(|line| ("to allow", line)));
        if outcome.cause.status() == Status::Failed {
            rows.push(("stderr", self.stderr(stderr)));
        }
        rows
    }

    pub(crate) fn answer(&self, answer: &Result<Message, SessionError>) -> String {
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

    /// A server's text on one line, safe to print.
    pub(super) fn server_text(&self, text: &str, chars: usize) -> String {
        let text = without_colours(&secrets::hide(text));
        excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), chars)
    }

    pub(super) fn stderr(&self, text: &str) -> String {
        let text = without_colours(&secrets::hide(text));
        text.lines().map(|line| excerpt(line, SHOWN_RULE * 2)).collect::<Vec<_>>().join("\n")
    }
}

fn rule(tool: &Tool, case: &Case) -> String {
    match tool.definition["inputSchema"].pointer(&case.schema_path) {
        Some(rule) if !case.schema_path.is_empty() => {
            format!(
                "#{} = {}",
                printable(&case.schema_path),
                secrets::excerpt(&compact(rule), SHOWN_RULE)
            )
        }
        _ => "the schema as a whole".to_owned(),
    }
}

/// A headline, and below it each row that has a text, with the labels aligned.
fn layout(headline: &str, rows: Vec<Row>) -> String {
    const MARGIN: usize = 13;
    let mut details = format!("{headline}\n");
    for (label, text) in rows.into_iter().filter(|(_, text)| !text.is_empty()) {
        let text = if label == "next" { wrap(&text) } else { text };
        let text = text.replace('\n', &format!("\n{:MARGIN$}", ""));
        let _ = writeln!(details, "{:>MARGIN$}{text}", format!("{label}: "));
    }
    details
}

/// Takes out the escape sequences that set colours. Any other is spelled out later.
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

/// Breaks advice into lines that fit a terminal beside a margin. Code in backticks stays whole.
pub(super) fn wrap(text: &str) -> String {
    text.lines().map(wrap_line).collect::<Vec<_>>().join("\n")
}

fn wrap_line(text: &str) -> String {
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
    lines.join(if text.starts_with("- ") { "\n  " } else { "\n" })
}
