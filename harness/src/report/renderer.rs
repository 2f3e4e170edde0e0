//! One result in words.

use crate::words::no_reply_with_stderr;
use std::fmt::Write;

use mcp_verdict_core::json::compact;
use mcp_verdict_core::text::printable;
use mcp_verdict_fuzzer::Case;

use super::grouping::one_line;
use super::language;
use super::rerun::Rerun;
use crate::exchange::{Entry, transcript_text};
use crate::reply::Language;
use crate::run::{LoadError, TestResult};
use crate::secrets;
use crate::server::Server;
use crate::suite::Tool;
use crate::verdict::{Finding, Level, Status};
use crate::words::seal;
use crate::words::{Advice, log_text, shown, wrap};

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

    /// `None` if there is nothing to advise.
    pub(super) fn advice(
        &self,
        advice: Advice,
        language: Option<Language>,
        has_learned: bool,
    ) -> Option<String> {
        advice.fitted(language, has_learned).map(|text| self.rerun.with_commands(&text))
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
        layout(&headline(result), self.rows(result))
    }

    /// The same for a finding that belongs to no generated test.
    pub(crate) fn details_of(&self, finding: &Finding) -> String {
        let mut rows = vec![("request", shown(finding.sent.as_deref().unwrap_or_default()))];
        rows.extend(evidence_rows(finding));
        rows.extend(
            self.advice(finding.advice, self.language, false).map(|advice| ("next", advice)),
        );
        layout(&finding.headline, rows)
    }

    /// Why there are no tests to run.
    pub fn load_error(&self, LoadError(finding): &LoadError) -> String {
        let advice =
            self.advice(finding.advice, None, false).map(|advice| format!("\n{}", wrap(&advice)));
        finding.missing_reply().map_or_else(
            || finding.headline.clone() + &advice.unwrap_or_default(),
            no_reply_with_stderr,
        )
    }

    /// Everything that a failure shows below its headline.
    pub(super) fn rows(&self, result: &TestResult) -> Vec<Row> {
        let (tool, case) = (result.test.tool(), result.test.case());
        let mut rows =
            Vec::from_iter(tool.map(|tool| ("tool", printable(tool.name()).into_owned())));
        if let Some(arguments) = result.arguments().or(case.map(|_| "(omitted)")) {
            rows.push((if tool.is_some() { "arguments" } else { "request" }, shown(arguments)));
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
        if let Some(finding) = result.finding() {
            rows.extend(result.known_failure.is_some().then(|| ("failure", failure_line(result))));
            let ruled = tool.zip(case).filter(|_| finding.level != Level::Ignored);
            rows.extend(ruled.map(|(tool, case)| ("rule", rule(tool, case))));
            rows.extend(evidence_rows(finding));
            let advice =
                self.advice(finding.advice, self.language_for(result), result.has_learned_file);
            rows.extend(advice.map(|advice| ("next", advice)));
        }
        rows.retain(|(_, text)| !text.is_empty());
        rows
    }
}

/// The status of a test in a word, or with its reason if it is ignored or inconclusive.
pub fn status_text(result: &TestResult) -> String {
    match result.status {
        Status::Passed => "ok".to_owned(),
        Status::Failed => "FAILED".to_owned(),
        Status::Inconclusive => reason(result),
        Status::Ignored => format!("ignored: {}", reason(result)),
    }
}

/// The test's calls and their replies, each line indented. It is empty if the test made no call.
pub fn transcript_of(result: &TestResult) -> String {
    indented_transcript(&result.transcript)
}

pub(crate) fn indented_transcript(entries: &[Entry]) -> String {
    let entries = if let [before @ .., Entry::Disconnected] = entries { before } else { entries };
    transcript_text(entries).lines().flat_map(|line| ["    ", line, "\n"]).collect()
}

/// One line on why the test shows as ignored.
pub(crate) fn reason(result: &TestResult) -> String {
    let lead = if result.status == Status::Inconclusive { "inconclusive: " } else { "" };
    lead.to_owned() + &one_line(result)
}

pub(super) fn headline(result: &TestResult) -> String {
    match &result.known_failure {
        Some(reason) => format!("known failure: {}", printable(reason)),
        None => failure_line(result),
    }
}

fn failure_line(result: &TestResult) -> String {
    let lead = if result.fails_for_strictness() {
        "inconclusive, which fails under `strict` and under nextest: "
    } else {
        ""
    };
    lead.to_owned() + result.finding().map_or("", |finding| &finding.headline)
}

fn evidence_rows(finding: &Finding) -> Vec<Row> {
    let mut rows = finding.rows.clone();
    // Where the seal is the cause, the headline has said what it refused.
    rows.extend(finding.refusals().is_empty().then(|| ("refused", seal::list(&finding.refused))));
    let refused = if finding.is_start_failure() { &finding.refused } else { finding.refusals() };
    rows.extend(seal::line_to_allow(refused).map(|line| ("to allow", line)));
    rows.extend(finding.has_failed().then(|| ("stderr", log_text(&finding.stderr))));
    rows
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
