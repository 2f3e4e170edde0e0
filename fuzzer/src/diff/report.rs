//! The changes in words, for a terminal and for a pull request.

use std::fmt;

use mcp_verdict_core::markdown::code;

use super::Diff;
use super::change::{Change, Effect, Harm, Role};
use crate::text;

impl Diff {
    /// The report as Markdown.
    pub fn to_markdown(&self) -> String {
        let mut page = format!("### Changes to the tools\n\n{}\n", self.totals());
        for (tool, changes) in &self.tools {
            page += &format!("\n#### {}\n\n", code(tool));
            for change in changes {
                page += &format!("- {}: {}\n", effect(change), code(&change.what));
                if let Some((label, reason)) = self.harm(tool, change) {
                    page += &format!("  - **{label}**: {}\n", code(&reason));
                }
            }
        }
        page
    }

    /// A label, and the reason for it.
    fn harm(&self, tool: &str, change: &Change) -> Option<(&'static str, String)> {
        let reason = match &change.harm {
            Harm::NoneFound => return None,
            Harm::Possible(reason) => {
                return Some(("possibly breaking", text::printable(reason).into_owned()));
            }
            Harm::Breaking(Role::Call, witness) => {
                format!("this call was valid and no longer is: {witness}")
            }
            Harm::Breaking(Role::Result, witness) => {
                format!("this result was ruled out and is now valid: {witness}")
            }
            Harm::Renamed(new) => format!(
                "it seems to be `{}` now, so a call with the old name is valid but ignored",
                text::printable(new)
            ),
        };
        Some((if self.allows(tool, change) { "breaking, and allowed" } else { "breaking" }, reason))
    }

    fn totals(&self) -> String {
        if self.is_empty() {
            return "no changes".to_owned();
        }
        let labels: Vec<_> =
            self.changes().filter_map(|(tool, change)| Some(self.harm(tool, change)?.0)).collect();
        let mut verdict = String::new();
        for (label, shown) in [
            ("breaking", "breaking"),
            ("breaking, and allowed", "allowed"),
            ("possibly breaking", "possibly breaking"),
        ] {
            match labels.iter().filter(|own| **own == label).count() {
                0 => {}
                count => verdict += &format!(", {count} {shown}"),
            }
        }
        if self.changes().all(|(_, change)| change.effect == Effect::Wording) {
            verdict += ", to descriptions only";
        } else if labels.is_empty() {
            verdict += "; no call was found that stops being valid";
        }
        text::count(self.changes().count(), "change") + &verdict
    }
}

fn effect(change: &Change) -> String {
    format!("{:?}", change.effect).to_lowercase()
}

impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (tool, changes) in &self.tools {
            writeln!(formatter, "{}", text::printable(tool))?;
            for change in changes {
                writeln!(formatter, "  {}: {}", effect(change), text::printable(&change.what))?;
                if let Some((label, reason)) = self.harm(tool, change) {
                    writeln!(formatter, "    {label}: {reason}")?;
                }
            }
        }
        writeln!(formatter, "{}{}", if self.is_empty() { "" } else { "\n" }, self.totals())
    }
}
