//! The commands that run some tests again, and that update the committed files.

use std::env;

use super::Shell;
#[cfg(feature = "cli")]
use super::program;
use crate::run::TestResult;
#[cfg(feature = "cli")]
use crate::secrets::{MASK, is_credential};

const MOST_FILTERS: usize = 6;
/// Advice has these in the place of the commands, which depend on how the tests were started.
const LEARN: &str = "{learn}";
const OVERWRITE: &str = "{overwrite}";
const ACCEPT: &str = "{accept}";

/// How the tests were started.
#[derive(Clone)]
pub(super) enum Rerun {
    /// With `cargo test` and its target.
    Cargo(String),
    /// Each has a space before it, if it is there at all.
    #[cfg(feature = "cli")]
    CommandLine { tools: String, server: String, has_snapshots: bool },
}

impl Rerun {
    /// Cargo names a test's binary after its target, with a hash.
    pub(super) fn under_cargo() -> Self {
        let binary = env::current_exe().unwrap_or_default();
        let target = binary.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
        let package =
            env::var("CARGO_PKG_NAME").map(|name| format!(" -p {name}")).unwrap_or_default();
        let target = target.map(|(name, _)| format!(" --test {name}")).unwrap_or_default();
        Self::Cargo(format!("cargo test{package}{target}"))
    }

    /// `server` is `--url` and what goes with it, or `--` and a command, or nothing where the settings name it.
    #[cfg(feature = "cli")]
    pub(super) fn on_command_line(
        tools: Option<&str>,
        server: &[String],
        has_snapshots: bool,
    ) -> Self {
        let (shell, mut shown) = (Shell::of_user(), String::new());
        for (index, word) in server.iter().enumerate() {
            let flag = index
                .checked_sub(1)
                .map(|before| server[before].as_str())
                .filter(|flag| flag.starts_with('-'));
            shown +=
                &format!(" {}", shell.quoted(&without_credentials(flag.unwrap_or_default(), word)));
        }
        let tools = tools.map(|path| format!(" {}", shell.quoted(path))).unwrap_or_default();
        Self::CommandLine { tools, server: shown, has_snapshots }
    }

    /// Whether there is a `verdict.plan`.
    pub(super) fn has_snapshots(&self) -> bool {
        match self {
            Self::Cargo(_) => true,
            #[cfg(feature = "cli")]
            Self::CommandLine { has_snapshots, .. } => *has_snapshots,
        }
    }

    pub(super) fn learn(&self) -> String {
        match self {
            Self::Cargo(_) => Shell::of_user().in_mode("learn", "cargo test"),
            #[cfg(feature = "cli")]
            Self::CommandLine { tools, server, .. } => {
                format!("{} learn{tools}{server}", program())
            }
        }
    }

    pub(super) fn overwrite(&self) -> String {
        match self {
            Self::Cargo(_) => Shell::of_user().in_mode("overwrite", "cargo test"),
            #[cfg(feature = "cli")]
            Self::CommandLine { server, has_snapshots: true, .. } => {
                format!("{} run --overwrite{server}", program())
            }
            #[cfg(feature = "cli")]
            Self::CommandLine { .. } => self.learn(),
        }
    }

    /// `command` is `learn` or `run`.
    #[cfg_attr(not(feature = "cli"), allow(unused_variables))]
    pub(super) fn accept(&self, command: &str) -> String {
        match self {
            Self::Cargo(_) => Shell::of_user().in_mode("accept", "cargo test"),
            #[cfg(feature = "cli")]
            Self::CommandLine { tools, server, .. } => {
                format!("{} {command}{tools} --accept{server}", program())
            }
        }
    }

    /// For our own text only.
    pub(super) fn with_commands(&self, text: &str) -> String {
        text.replace(LEARN, &self.learn())
            .replace(OVERWRITE, &self.overwrite())
            .replace(ACCEPT, &self.accept("run"))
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
        let flagged = |flag: &str| -> String {
            filters
                .iter()
                .map(|filter| format!(" {flag}{}", Shell::of_user().quoted(filter)))
                .collect()
        };
        match self {
            Self::Cargo(command) => format!("{command} --{}", flagged("")),
            #[cfg(feature = "cli")]
            Self::CommandLine { tools, server, .. } => {
                format!("{} run{tools}{}{server}", program(), flagged("--filter "))
            }
        }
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
