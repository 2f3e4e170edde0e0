//! What a test sent and received, in words.

use std::sync::Arc;

use mcp_verdict_core::text::printable;

use super::renderer::{SHOWN_NAME, SHOWN_TEXT};
use super::{Renderer, seal};
use crate::driver::{Entry, Label, Retry, Transcript};
use crate::run::TestResult;
use crate::secrets;

impl Renderer {
    /// The test's calls and their replies, each line indented. It is empty if the test made no call.
    pub fn transcript_of(&self, result: &TestResult) -> String {
        self.transcript(&result.transcript)
    }

    pub(crate) fn transcript(&self, transcript: &Transcript) -> String {
        let entries = match &transcript.0[..] {
            [before @ .., last] if **last == Entry::Disconnected => before,
            all => all,
        };
        self.entries(entries).lines().flat_map(|line| ["    ", line, "\n"]).collect()
    }

    pub(super) fn entries(&self, entries: &[Arc<Entry>]) -> String {
        entries.iter().map(|entry| self.entry(entry)).collect::<Vec<_>>().join("\n")
    }

    fn entry(&self, entry: &Entry) -> String {
        let request = |name: &str, arguments: Option<&str>| {
            let arguments = secrets::excerpt(arguments.unwrap_or("(no arguments)"), SHOWN_TEXT);
            format!("{} {arguments}", secrets::excerpt(name, SHOWN_NAME))
        };
        match entry {
            Entry::Request { label, name, arguments, answer, refused } => {
                let label = match label {
                    Label::None => String::new(),
                    Label::Control => "[to compare] ".to_owned(),
                    Label::Step(step) => format!("[step {}] ", printable(step)),
                    Label::Together => "[in parallel] ".to_owned(),
                    Label::Suspect => "[the call before, alone] ".to_owned(),
                };
                let lead = if answer.is_ok() { "got " } else { "" };
                let refused = if refused.is_empty() {
                    String::new()
                } else {
                    format!("\n  {}", seal::headline(refused))
                };
                format!(
                    "{label}{}{refused}\n  {lead}{}",
                    request(name, arguments.as_deref()),
                    self.answer(answer)
                )
            }
            Entry::Made { step, path } => {
                format!("[step {}] made {}", printable(step), secrets::excerpt(path, SHOWN_TEXT))
            }
            Entry::Reused { tool, arguments } => {
                format!(
                    "[to compare] {}\n  not sent, since its last reply is known",
                    request(tool, Some(arguments))
                )
            }
            Entry::Retry(Retry::HungUp) => {
                "the server hung up, so the request is sent again".to_owned()
            }
            Entry::Retry(Retry::SessionEnded) => {
                "the session has ended, so a new one gets the call".to_owned()
            }
            Entry::Retry(Retry::BrokenConnection) => {
                "an earlier call may have broken the server, so a new connection gets the call"
                    .to_owned()
            }
            Entry::Retry(Retry::Transient(wait)) => {
                format!("tried again after {} ms", wait.as_millis())
            }
            Entry::Disconnected => "the connection is ended".to_owned(),
        }
    }
}
