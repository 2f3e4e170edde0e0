//! What `learn` and `overwrite` have changed in `verdict.replies`.

use std::collections::{BTreeMap, HashSet};

use mcp_verdict_core::text::count;

use super::Renderer;
use crate::run::Update;
use crate::words::{first_lines, some_of};

const MOST_NAMES: usize = 8;
const MOST_LINES: usize = 120;

impl Renderer {
    /// `command` is the one of the command line that has made the update.
    pub fn update(&self, update: &Update, command: &str) -> String {
        let (mut shown, mut diff, mut alike, mut lines) =
            (HashSet::new(), Vec::new(), Vec::new(), Vec::new());
        lines.extend(update.unread.iter().map(|error| {
            format!("{error}\n  It is written anew, and no change was looked for. Review its diff.")
        }));
        for (owner, replayed) in &update.changes {
            match replayed.diff(&mut shown) {
                changes if changes.is_empty() => alike.push(owner.prefix()),
                changes => {
                    diff.extend([format!("[{}]", owner.prefix())].into_iter().chain(changes))
                }
            }
        }
        if !diff.is_empty() {
            lines.push(format!("these answers have changed:\n{}", first_lines(&diff, MOST_LINES)));
        }
        for (lead, names) in [
            ("likewise in", &alike),
            ("no longer listed", &update.gone),
            ("no answer is kept, so a change would go unseen, in", &update.unkept),
        ] {
            lines.extend(
                (!names.is_empty()).then(|| format!("  {lead}: {}", some_of(names, MOST_NAMES))),
            );
        }
        lines.extend(by_reason(
            "these are weaker, and are accepted as they are now:",
            &update.taken,
        ));
        lines.extend(
            (update.accepted > 0)
                .then(|| format!("the baseline accepts {}", count(update.accepted, "failure"))),
        );
        lines.extend(by_reason(
            "error: these are lost or weaker, and keep their old entries:",
            &update.losses,
        ));
        if update.has_losses() {
            lines.push(format!(
                "Mend the server. If the change is meant, run `{}`",
                self.rerun.accept(command)
            ));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

/// The heading, and below it each reason with the tests that share it. It is empty if there are none.
fn by_reason(heading: &str, tests: &[(String, String)]) -> Vec<String> {
    let mut reasons: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    tests.iter().for_each(|(test, why)| reasons.entry(why).or_default().push(test));
    let lines: Vec<_> = reasons
        .iter()
        .map(|(why, tests)| format!("  {}: {why}", some_of(tests, MOST_NAMES)))
        .collect();
    if lines.is_empty() { lines } else { vec![heading.to_owned(), first_lines(&lines, MOST_LINES)] }
}
