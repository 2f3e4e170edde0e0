//! The changes in words, for a terminal and for a pull request.

use std::collections::BTreeMap;
use std::fmt;

use mcp_verdict_core::markdown::code;

use super::Diff;
use super::change::{Change, Effect, Harm, Role};
use crate::text;

/// A change, which several tools may have, as when they share a type.
struct Entry<'d> {
    tools: Vec<&'d str>,
    change: &'d Change,
    /// A label, and the reason for it in the first tool.
    harm: Option<(&'static str, String)>,
}

impl Diff {
    /// The report as Markdown.
    pub fn to_markdown(&self) -> String {
        let entries = self.entries();
        let mut page = format!("### Changes to the tools\n\n{}\n", totals(&entries));
        for section in entries.chunk_by(|one, other| one.tools == other.tools) {
            let tools: Vec<_> = section[0].tools.iter().map(|tool| code(tool)).collect();
            page += &format!("\n#### {}\n\n", tools.join(", "));
            for Entry { change, harm, .. } in section {
                page += &format!("- {}: {}\n", effect(change), code(&change.what));
                if let Some((label, reason)) = harm {
                    page += &format!("  - **{label}**: {}\n", code(reason));
                }
            }
        }
        page
    }

    /// Each change once, with those of the same tools together.
    fn entries(&self) -> Vec<Entry<'_>> {
        let (mut entries, mut places) = (Vec::new(), BTreeMap::new());
        for (tool, change) in self.changes() {
            let harm = self.harm(tool, change);
            let key = (change.effect, &change.what, harm.as_ref().map(|(label, _)| *label));
            let place = *places.entry(key).or_insert_with(|| {
                entries.push(Entry { tools: Vec::new(), change, harm });
                entries.len() - 1
            });
            entries[place].tools.push(tool);
        }
        entries.sort_by(|one, other| one.tools.cmp(&other.tools));
        entries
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
}

fn totals(entries: &[Entry<'_>]) -> String {
    if entries.is_empty() {
        return "no changes".to_owned();
    }
    let labels: Vec<_> = entries.iter().filter_map(|entry| Some(entry.harm.as_ref()?.0)).collect();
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
    if entries.iter().all(|entry| entry.change.effect == Effect::Wording) {
        verdict += ", to descriptions only";
    } else if labels.is_empty() {
        verdict += "; no call was found that stops being valid";
    }
    text::count(entries.len(), "change") + &verdict
}

fn effect(change: &Change) -> String {
    format!("{:?}", change.effect).to_lowercase()
}

impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.entries();
        for section in entries.chunk_by(|one, other| one.tools == other.tools) {
            writeln!(formatter, "{}", text::printable(&section[0].tools.join(", ")))?;
            for Entry { change, harm, .. } in section {
                writeln!(formatter, "  {}: {}", effect(change), text::printable(&change.what))?;
                if let Some((label, reason)) = harm {
                    writeln!(formatter, "    {label}: {reason}")?;
                }
            }
        }
        writeln!(formatter, "{}{}", if self.is_empty() { "" } else { "\n" }, totals(&entries))
    }
}
