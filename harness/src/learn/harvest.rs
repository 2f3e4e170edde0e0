//! What the search leaves: the recipes for the file, and the tools that have none.

use std::collections::BTreeSet;

use mcp_verdict_fuzzer::internal::{Action, Part, Recipe, Recipes, State};

use super::draft::makers;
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
        let mut left = Vec::new();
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
            left.extend(Left::of(pupil));
        }
        left.sort_by(|one, other| one.tool.cmp(&other.tool));
        self.drop_what_is_unused(&mut state);
        (state.learned, left)
    }

    fn drop_what_is_unused(&self, state: &mut State) {
        let (mut needs, mut texts) =
            (state.connect().to_vec(), Recipe::texts_of(&state.own.arguments));
        for recipe in state.own.tools.values().chain(state.learned.tools.values()) {
            needs.extend(recipe.needs.iter().flatten().cloned());
            texts.extend(Recipe::texts_of(&recipe.arguments));
        }
        needs.extend(state.own.steps.keys().cloned());
        let used: BTreeSet<_> = state
            .steps_behind(&needs, texts.iter().copied(), &[])
            .into_iter()
            .map(str::to_owned)
            .collect();
        texts.extend(used.iter().filter_map(|name| state.step(name)).flat_map(|step| step.texts()));
        let read = texts.into_iter().flat_map(|text| state.parts(text));
        let read: BTreeSet<_> = read
            .filter_map(|part| {
                if let Part::Reference(to) = part { Some(to.name.to_owned()) } else { None }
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
}

impl Left {
    fn of(pupil: &Pupil<'_>) -> Option<Self> {
        let form = &pupil.form;
        // An empty list is a true answer, where nothing in particular was asked for.
        let is_enough = if form.minimal.is_empty() { Grade::Idle } else { Grade::Worked };
        if pupil.grade() >= is_enough {
            return None;
        }
        let best = pupil.search.best();
        let draft = pupil.found.as_ref().map(|found| &found.draft).or(best.map(|best| &best.draft));
        let mut arguments =
            draft.map_or_else(|| form.minimal.clone(), |draft| draft.arguments(form));
        // The file has no step that only a failed call uses.
        for (name, value) in arguments.iter_mut().filter(|_| pupil.found.is_none()) {
            let uses_step =
                value.to_string().replace("${unique}", "").replace("${scratch}", "").contains("${");
            if let Some(draft) = draft.filter(|_| uses_step && !form.given.contains_key(name)) {
                value.clone_from(&draft.skeleton[name]);
            }
        }
        Some(Self {
            tool: form.tool.name().to_owned(),
            answer: best.map(|best| best.attempt.answer.clone()),
            is_idle: pupil.grade() == Grade::Idle,
            recipe: Recipe { arguments, ..Recipe::default() },
        })
    }
}
