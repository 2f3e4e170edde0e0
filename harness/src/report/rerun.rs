//! The command that runs some tests again.

use mcp_verdict_core::text::printable;

use crate::run::TestResult;
#[cfg(feature = "cli")]
use crate::secrets::{MASK, is_credential};

const MOST_FILTERS: usize = 6;

/// The words of a `mcp-verdict run`, less its filters and reports.
#[derive(Clone)]
pub(super) struct Rerun {
    /// With a space before it, if there is one.
    tools: String,
    server: String,
}

impl Rerun {
    /// `server` is `--url` and what goes with it, or `--` and a command.
    #[cfg(feature = "cli")]
    pub(super) fn new(tools: Option<&str>, server: &[String]) -> Self {
        let mut shown = Vec::new();
        for (index, word) in server.iter().enumerate() {
            let flag = index
                .checked_sub(1)
                .map(|before| server[before].as_str())
                .filter(|flag| flag.starts_with('-'));
            shown.push(quoted(&without_credentials(flag.unwrap_or_default(), word)));
        }
        let tools = tools.map(|path| format!(" {}", quoted(path))).unwrap_or_default();
        Self { tools, server: shown.join(" ") }
    }

    pub(super) fn learn(&self) -> String {
        format!("mcp-verdict learn{} {}", self.tools, self.server)
    }

    /// It may run more than these tests, where naming each would be too long.
    pub(super) fn of(&self, results: &[&TestResult]) -> String {
        let names: Vec<_> = results.iter().map(|result| result.test.name()).collect();
        let by_parts = |first: usize, last: usize| {
            let mut filters = Vec::new();
            for name in &names {
                let parts: Vec<_> = name.split("::").take(last + 1).skip(first).collect();
                let filter = format!("{}{}", if first > 0 { "::" } else { "" }, parts.join("::"));
                if !filters.contains(&filter) {
                    filters.push(filter);
                }
            }
            (filters.len() <= MOST_FILTERS).then_some(filters)
        };
        let filters = by_parts(0, 2).filter(|names| names.len() <= 2);
        let filters = filters.or_else(|| by_parts(0, 1).filter(|kinds| kinds.len() <= 3));
        let filters =
            filters.or_else(|| by_parts(1, 1)).or_else(|| by_parts(0, 0)).unwrap_or_default();
        let filters: String =
            filters.iter().map(|filter| format!(" --filter {}", quoted(filter))).collect();
        format!("mcp-verdict run{}{filters} {}", self.tools, self.server)
    }
}

#[cfg(feature = "cli")]
fn without_credentials(flag: &str, word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://") {
        let (address, query) = rest
            .split_once('?')
            .map_or((rest, String::new()), |(address, _)| (address, format!("?{MASK}")));
        let address = address
            .rsplit_once('@')
            .map_or(address.to_owned(), |(_, host)| format!("{MASK}@{host}"));
        let steps: Vec<_> = address
            .split('/')
            .enumerate()
            .map(|(nth, step)| if nth > 0 && is_credential("", step) { MASK } else { step })
            .collect();
        return format!("{scheme}://{}{query}", steps.join("/"));
    }
    match word.find([':', '=']).map(|at| word.split_at(at + 1)) {
        Some((name, value)) if is_credential(name, value.trim()) => format!("{name}{MASK}"),
        _ if !word.starts_with('-')
            && flag != "--"
            && flag != "--header"
            && is_credential(flag, word) =>
        {
            MASK.to_owned()
        }
        _ => word.to_owned(),
    }
}

/// As one word of a POSIX shell.
fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./:=@%+,".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", printable(word).replace('\'', r"'\''"))
}
