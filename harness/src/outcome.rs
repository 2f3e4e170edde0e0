//! The result of one test, and its wording.

use std::borrow::Cow;
use std::fmt;

use mcp_verdict_fuzzer::internal;

use crate::pool::{Breakage, Stage};
use crate::remedy::Remedy;
use crate::table::{Case, Tool};

const SHOWN_ARGUMENTS: usize = 600;

/// How a test ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// With evidence.
    Passed,
    /// Not run, or a known failure.
    Ignored,
    /// The reply proves neither verdict.
    Inconclusive,
    /// With evidence, or inconclusive where that must fail.
    Failed,
}

impl Status {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Ignored => "ignored",
            Self::Inconclusive => "inconclusive",
            Self::Failed => "failed",
        }
    }
}

/// The result of one test. It displays as the text of a failure.
#[derive(Clone)]
pub struct Outcome {
    /// The test's name.
    pub name: Cow<'static, str>,
    /// How it ended.
    pub status: Status,
    pub(crate) tool: Option<&'static Tool>,
    pub(crate) case: Option<&'static Case>,
    /// What happened. Like all text in here, it is safe to print.
    pub(crate) headline: String,
    pub(crate) remedy: Option<Remedy>,
    /// Labelled findings, such as the reply.
    pub(crate) evidence: Vec<(&'static str, String)>,
    /// The server never came up, which no known failure excuses.
    pub(crate) is_start_failure: bool,
    pub(crate) is_known_failure: bool,
}

impl Outcome {
    pub(crate) fn new(status: Status, headline: impl Into<String>, remedy: Option<Remedy>) -> Self {
        Self {
            name: Cow::Borrowed(""),
            status,
            tool: None,
            case: None,
            headline: headline.into(),
            remedy,
            evidence: Vec::new(),
            is_start_failure: false,
            is_known_failure: false,
        }
    }

    pub(crate) fn passed() -> Self {
        Self::new(Status::Passed, "", None)
    }

    pub(crate) fn failed(headline: impl Into<String>, remedy: Remedy) -> Self {
        Self::new(Status::Failed, headline, Some(remedy))
    }

    pub(crate) fn with(mut self, label: &'static str, text: String) -> Self {
        self.evidence.extend((!text.is_empty()).then_some((label, text)));
        self
    }

    /// One line on why the test shows as ignored.
    pub(crate) fn reason(&self) -> String {
        match self.remedy.filter(|_| self.status == Status::Inconclusive) {
            Some(remedy) => format!("inconclusive: {}. {}", self.headline, remedy.text()),
            None => self.headline.clone(),
        }
    }

    /// Everything that a failure shows below its headline.
    pub(crate) fn rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        rows.extend(self.tool.map(|tool| ("tool", internal::printable(tool.name).into_owned())));
        if let Some(case) = self.case {
            rows.push((
                "arguments",
                case.arguments
                    .map_or("(omitted)".into(), |text| internal::excerpt(text, SHOWN_ARGUMENTS)),
            ));
            rows.push((
                "expected",
                format!("{}, because {}", case.expected, internal::printable(case.description)),
            ));
        }
        rows.extend(self.evidence.iter().cloned());
        rows.extend(self.remedy.map(|remedy| ("next", remedy.text().to_owned())));
        rows
    }
}

impl From<Breakage> for Outcome {
    fn from(Breakage { stage, message, remedy, log }: Breakage) -> Self {
        match stage {
            Stage::GivenUp => Self::new(Status::Ignored, message, None),
            Stage::Gateway => Self::new(Status::Inconclusive, message, Some(Remedy::Protocol)),
            Stage::Start | Stage::Request => Self {
                is_start_failure: stage == Stage::Start,
                ..Self::failed(message, remedy).with("stderr", log)
            },
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MARGIN: usize = 13;
        writeln!(formatter, "{}", self.headline)?;
        for (label, text) in self.rows() {
            let text = if label == "next" { wrap(&text) } else { text };
            writeln!(
                formatter,
                "{:>MARGIN$}{}",
                format!("{label}: "),
                text.replace('\n', &format!("\n{:MARGIN$}", ""))
            )?;
        }
        Ok(())
    }
}

/// Breaks advice into lines that fit a terminal beside a margin. Code in backticks stays whole.
pub(crate) fn wrap(text: &str) -> String {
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
