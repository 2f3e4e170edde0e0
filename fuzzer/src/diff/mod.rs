//! What changed between two tool lists, in words, with a call or a result for each change that
//! breaks callers.

mod change;
mod compare;
mod conditions;
mod mend;
mod parts;
mod report;
mod tool;
mod view;
mod witness;
mod words;

use self::change::Change;
use crate::Tools;
use crate::pattern::Patterns;

/// The changes between two tool lists. It displays as a report.
#[derive(Debug)]
pub struct Diff {
    tools: Vec<(String, Vec<Change>)>,
    allowed: Vec<String>,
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
            Self { tools: changed.map(describe).collect(), allowed: Vec::new() }
        })
    }

    /// Whether the lists are the same, the order of tools and keys aside.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// Whether a call that was valid no longer is, or loses an argument, or a result that was ruled out is now
    /// valid. What [`allow`](Self::allow) covers does not count.
    pub fn is_breaking(&self) -> bool {
        self.changes().any(|(tool, change)| change.harm.is_breaking() && !self.allows(tool, change))
    }

    /// Lets a break pass that is meant: any in `TOOL`, or those at or below `TOOL::PATH`, as the report spells the path.
    pub fn allow(&mut self, place: &str) {
        self.allowed.push(place.to_owned());
    }

    fn allows(&self, tool: &str, change: &Change) -> bool {
        let covers = |path: &str| {
            let below = change.path().and_then(|own| own.strip_prefix(path));
            below.is_some_and(|below| below.is_empty() || below.starts_with(['.', '[', '@']))
        };
        let mut rests = self.allowed.iter().filter_map(|place| place.strip_prefix(tool));
        rests.any(|rest| rest.is_empty() || rest.strip_prefix("::").is_some_and(covers))
    }

    fn changes(&self) -> impl Iterator<Item = (&str, &Change)> {
        self.tools
            .iter()
            .flat_map(|(tool, changes)| changes.iter().map(move |change| (&**tool, change)))
    }
}
