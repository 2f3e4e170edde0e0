//! What the search leaves: the recipes for the file, and the tools that have none.

use std::collections::BTreeSet;

use mcp_verdict_core::recipes::{Action, Recipe, Recipes, Segment, State};

use super::draft::{Draft, makers};
use super::grade::Grade;
use super::learner::Learner;
use super::pupil::Pupil;
use super::trial::Answer;

/// A tool for which no call was found that does its work.
pub(crate) struct Left {
    pub(crate) tool: String,
    /// To the call that got furthest. `None` if the calls ran out before its turn.
    pub(crate) answer: Option<Answer>,
    /// Whether a call succeeds, but with nothing to show.
    pub(crate) is_idle: bool,
    /// That call, for the user to correct.
    pub(crate) recipe: Recipe,
}

impl Learner<'_> {
    /// `kept` are the old recipes of the tools that may not be called.
    pub(super) fn harvest(
        &self,
        kept: impl Iterator<Item = (String, Recipe)>,
    ) -> (Recipes, Vec<Left>) {
        let mut state = self.bench.state.clone();
        state.learned.tools = kept.collect();
        for pupil in &self.pupils {
            let recipe = match &pupil.found {
                Some(found) => {
                    let mut needs = found.draft.needs(&pupil.form, &self.bench.state);
                    let more = Recipe::texts_of(&found.optional)
                        .into_iter()
                        .flat_map(|text| makers(&state, text));
                    needs
                        .extend(more.filter(|step| !needs.contains(step)).collect::<BTreeSet<_>>());
                    let has_own = state
                        .own
                        .tools
                        .get(pupil.form.tool.name())
                        .is_some_and(|own| own.needs.is_some());
                    Some(pupil.recipe(found, if has_own { Vec::new() } else { needs }))
                }
                None => pupil.old.clone().filter(|_| pupil.is_unreachable()),
            };
            state
                .learned
                .tools
                .extend(recipe.map(|recipe| (pupil.form.tool.name().to_owned(), recipe)));
        }
        self.drop_what_is_unused(&mut state);
        let mut left: Vec<_> =
            self.pupils.iter().filter_map(|pupil| self.left(pupil, &state)).collect();
        left.sort_by(|one, other| one.tool.cmp(&other.tool));
        (state.learned, left)
    }

    fn drop_what_is_unused(&self, state: &mut State) {
        let (mut needs, mut texts) =
            (state.connect().to_vec(), Recipe::texts_of(&state.own.arguments));
        for recipe in state.own.tools.values().chain(state.learned.tools.values()) {
            needs.extend(recipe.needs.iter().flatten().cloned());
            texts.extend(Recipe::texts_of(&recipe.arguments));
        }
        needs.extend(state.own.steps.keys().chain(state.own.tests.values().flatten()).cloned());
        let used: BTreeSet<_> = state
            .steps_behind(&needs, texts.iter().copied(), &[])
            .into_iter()
            .map(str::to_owned)
            .collect();
        texts.extend(used.iter().filter_map(|name| state.step(name)).flat_map(|step| step.texts()));
        let read = texts.into_iter().flat_map(|text| state.segments(text));
        let read: BTreeSet<_> = read
            .filter_map(|part| {
                if let Segment::Reference(to) = part { Some(to.name.to_owned()) } else { None }
            })
            .collect();

        let State { own, learned, .. } = state;
        learned.steps.retain(|name, _| used.contains(name) && !own.steps.contains_key(name));
        for (name, step) in &mut learned.steps {
            let Action::Call { tool, arguments, pattern } = &mut step.action else { continue };
            pattern.take_if(|_| !read.contains(name));
            // A shared value stays in one place, where the user can change it.
            let form =
                self.pupils.iter().map(|pupil| &pupil.form).find(|form| form.tool.name() == tool);
            let required =
                form.and_then(|form| form.tool.definition["inputSchema"]["required"].as_array());
            for name in required.into_iter().flatten().filter_map(|name| name.as_str()) {
                if arguments.get(name) == own.arguments.get(name) {
                    arguments.remove(name);
                }
            }
        }
    }

    /// `saved` is the state with the new file, which has no step that only a failed call uses.
    fn left(&self, pupil: &Pupil<'_>, saved: &State) -> Option<Left> {
        let (form, state) = (&pupil.form, &self.bench.state);
        // An empty list is a true answer, where nothing in particular was asked for.
        let is_enough = if form.minimal.is_empty() { Grade::Idle } else { Grade::Worked };
        if pupil.grade() >= is_enough {
            return None;
        }
        let (best, minimal) = (pupil.search.best(), Draft::minimal(form));
        let found = pupil.found.as_ref().map(|found| &found.draft);
        let mut draft = found.or(best.map(|best| &best.draft)).unwrap_or(&minimal).clone();

        let has_pattern = |state: &State, step: &str| {
            state
                .step(step)
                .map(|step| matches!(step.action, Action::Call { pattern: Some(_), .. }))
        };
        let is_saved = |text: &str| {
            makers(state, text).iter().all(|step| saved.step(step).is_some())
                && state.segments(text).iter().all(|part| match part {
                    Segment::Reference(to) => {
                        has_pattern(state, to.name) == has_pattern(saved, to.name)
                    }
                    _ => true,
                })
        };
        draft.chosen.retain(|_, chosen| is_saved(&chosen.value.to_string()));
        draft.effects.retain(|step| saved.step(step).is_some());
        let needs = Some(draft.needs(form, saved)).filter(|needs| !needs.is_empty());
        Some(Left {
            tool: form.tool.name().to_owned(),
            answer: best.map(|best| best.attempt.answer.clone()),
            is_idle: pupil.grade() == Grade::Idle,
            recipe: Recipe { arguments: draft.arguments(form), needs, unadvertised: None },
        })
    }
}
