//! Reading a saved `verdict.plan`: its header, and the lines in which it differs from the current plan.

use std::collections::HashSet;

use mcp_verdict_core::plan::EDITION;
use mcp_verdict_core::text::merge_conflict;

const HEADER: &str = "# mcp-verdict plan, format ";
const FORMAT: u32 = 2;

pub(crate) fn header() -> String {
    format!("{HEADER}{FORMAT}, edition {EDITION}")
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum PlanError {
    Unreadable(String),
    NoHeader,
    /// An older version wrote the file, so a difference would say nothing about the server.
    Outdated,
    Newer,
    /// With the lines of a diff.
    Differs(Vec<String>),
}

/// Comments, blank lines and line ends do not count.
pub(crate) fn compare(saved: &str, current: &str) -> Result<(), PlanError> {
    if let Some(conflict) = merge_conflict(saved) {
        return Err(PlanError::Unreadable(conflict.to_string()));
    }
    match version(saved) {
        Some((FORMAT, EDITION)) => {}
        Some(older) if older < (FORMAT, EDITION) => return Err(PlanError::Outdated),
        Some(_) => return Err(PlanError::Newer),
        None => return Err(PlanError::NoHeader),
    }
    let [saved, current] = [saved, current]
        .map(|text| lines(text).filter(|line| !line.starts_with('#')).collect::<HashSet<_>>());
    let mut changed: Vec<_> = saved.symmetric_difference(&current).copied().collect();
    // Each line starts with its test's name, so sorting brings the pairs together.
    changed.sort_by_key(|line| (line.split(' ').next(), current.contains(line), *line));
    let describe =
        |line: &str| format!("{} {line}", if current.contains(line) { '+' } else { '-' });
    if changed.is_empty() {
        Ok(())
    } else {
        Err(PlanError::Differs(changed.into_iter().map(describe).collect()))
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
}

/// The format and the planner's edition. Format 1 named no edition.
fn version(saved: &str) -> Option<(u32, u32)> {
    let numbers = lines(saved).next()?.strip_prefix(HEADER)?;
    match numbers.split_once(", edition ") {
        Some((format, edition)) => format.parse().ok().zip(edition.parse().ok()),
        None => numbers.parse().ok().filter(|format| *format != FORMAT).zip(Some(0)),
    }
}
