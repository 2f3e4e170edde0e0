//! The tools that the search could not make work, each with a call for the user to correct.

use mcp_verdict_core::recipes::{Action, Match, Recipe, State};

use super::attempt::Attempt;
use super::draft::Draft;
use super::references::{referenced_names, unique_word_owners};
use super::tool_progress::ToolProgress;
use crate::verdict::Grade;

pub(crate) struct Unsolved {
    pub(crate) tool: String,
    /// The try that got furthest. It is `None` if the calls ran out before the tool's turn.
    pub(crate) attempt: Option<Attempt>,
    /// Whether a call succeeds, but with nothing to show.
    pub(crate) does_nothing: bool,
    /// The call that got furthest.
    pub(crate) recipe: Recipe,
}

impl Unsolved {
    /// Gives `None` if the tool works. `searched` has every step that was learned, and `saved` those in the file.
    pub(super) fn of(tool: &ToolProgress<'_>, searched: &State, saved: &State) -> Option<Self> {
        if tool.info.tool.has_worked_with(tool.grade()) {
            return None;
        }
        // A call that hangs has got past the checks that the other tries were refused by.
        let hung = tool.history.tries.iter().find(|tried| tried.attempt.has_timed_out());
        let best = hung.filter(|_| tool.working.is_none()).or_else(|| tool.history.best());
        let mut draft = match (&tool.working, best) {
            (Some(working), _) => working.draft.clone(),
            (None, Some(best)) => best.draft.clone(),
            (None, None) => Draft::minimal(&tool.info),
        };
        // The user will paste the recipe into `verdict.toml`, so it may use only what the new file has.
        draft
            .chosen
            .retain(|_, chosen| uses_only_saved_steps(&chosen.value.to_string(), searched, saved));
        draft.prerequisites.retain(|step| saved.step(step).is_some());
        let needs = draft.needs(&tool.info, saved);
        Some(Self {
            tool: tool.info.name().to_owned(),
            attempt: best.map(|best| best.attempt.clone()),
            does_nothing: tool.grade() == Grade::DidNothing,
            recipe: Recipe {
                arguments: draft.arguments(&tool.info),
                needs: (!needs.is_empty()).then_some(needs),
                ..Recipe::default()
            },
        })
    }
}

/// A step can also be saved with less of its `match`, and then a reference to one of its groups would fail.
fn uses_only_saved_steps(text: &str, searched: &State, saved: &State) -> bool {
    let is_saved_whole = |name| pattern_of(searched, name) == pattern_of(saved, name);
    unique_word_owners(searched, text).iter().all(|step| saved.step(step).is_some())
        && referenced_names(searched, text).into_iter().all(is_saved_whole)
}

/// Gives `None` if there is no such step.
fn pattern_of<'s>(state: &'s State, step: &str) -> Option<Option<&'s Match>> {
    Some(if let Action::Call { pattern, .. } = &state.step(step)?.action {
        pattern.as_ref()
    } else {
        None
    })
}
