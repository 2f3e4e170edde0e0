//! What changed between two tool lists, in words, with a call or a result for each change that
//! breaks callers.

mod change;
mod compare;
mod conditions;
mod mend;
mod parts;
mod tool;
mod view;
mod witness;
mod words;

use std::fmt;

use self::change::{Change, Effect, Harm, Role};
use crate::pattern::Patterns;
use crate::{Tools, text};

/// The changes between two tool lists. It displays as a report.
#[derive(Debug)]
pub struct Diff {
    tools: Vec<(String, Vec<Change>)>,
}

impl Diff {
    /// Compares the lists.
    pub fn new(old: &Tools, new: &Tools) -> Self {
        crate::with_deep_stack(|| {
            let mut patterns = Patterns::default();
            let names = view::keys([&old.definitions, &new.definitions]);
            let changed =
                names.into_iter().filter(|name| old.definition(name) != new.definition(name));
            let describe = |name: &String| {
                (
                    name.clone(),
                    tool::changes(old.definition(name), new.definition(name), &mut patterns),
                )
            };
            Self { tools: changed.map(describe).collect() }
        })
    }

    /// Whether the lists are the same, the order of tools and keys aside.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether a call that was valid no longer is, or a result that was ruled out is now valid.
    pub fn is_breaking(&self) -> bool {
        self.changes().any(|change| change.harm.is_breaking())
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.tools.iter().flat_map(|(_, changes)| changes)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut breaking, mut possible) = (0, 0);
        for (tool, changes) in &self.tools {
            writeln!(formatter, "{}", text::printable(tool))?;
            for Change { effect, what, harm } in changes {
                let effect = format!("{effect:?}").to_lowercase();
                writeln!(formatter, "  {effect}: {}", text::printable(what))?;
                match harm {
                    Harm::NoneFound => {}
                    Harm::Possible(reason) => {
                        possible += 1;
                        writeln!(formatter, "    possibly breaking: {}", text::printable(reason))?;
                    }
                    Harm::Breaking(role, witness) => {
                        breaking += 1;
                        let claim = match role {
                            Role::Call => "this call was valid and no longer is",
                            Role::Result => "this result was ruled out and is now valid",
                        };
                        writeln!(formatter, "    breaking: {claim}: {witness}")?;
                    }
                }
            }
        }
        if self.is_empty() {
            return writeln!(formatter, "no changes");
        }
        let verdict = match (breaking, possible) {
            _ if self.changes().all(|change| change.effect == Effect::Wording) => {
                ", to descriptions only".to_owned()
            }
            (0, 0) => "; no call was found that stops being valid".to_owned(),
            (_, 0) => format!(", {breaking} breaking"),
            (0, _) => format!(", {possible} possibly breaking"),
            _ => format!(", {breaking} breaking, {possible} possibly breaking"),
        };
        writeln!(formatter, "\n{}{verdict}", text::count(self.changes().count(), "change"))
    }
}
