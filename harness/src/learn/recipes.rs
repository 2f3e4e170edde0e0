//! The contents of `verdict.learned.toml`, made from the working calls when the search has ended.

use std::collections::BTreeSet;

use mcp_verdict_core::recipes::{Action, Call, Recipe, Recipes, Segment, State};
use serde_json::{Value, json};

use super::candidate::Origin;
use super::draft::user_needs;
use super::learner::Learner;
use super::references::unique_word_owners;
use super::tool_info::ToolInfo;
use super::tool_progress::{ToolProgress, WorkingCall};
use super::{Input, id_pattern, weights};

/// The state as the next run will read it, with the new file as its `learned` part.
pub(super) fn state_to_save(learner: &Learner<'_>, input: &Input<'_>, kept: &[String]) -> State {
    let mut state = learner.state.clone();
    state.learned.tools.clear();
    if !kept.is_empty() && state.learned.connect.is_none() {
        state.learned.connect.clone_from(&input.state.learned.connect);
    }
    // Nothing has been found out about a tool that may not be called, so it keeps its old recipe too.
    for tool in
        input.target.suite.tools.iter().filter(|tool| {
            !input.target.may_call(tool) || kept.iter().any(|name| name == tool.name())
        })
    {
        if let Some(old) = input.state.learned.tools.get(tool.name()) {
            state.learned.tools.insert(tool.name().to_owned(), old.clone());
        }
    }
    for tool in
        learner.tools.iter().filter(|tool| !kept.iter().any(|name| name == tool.info.name()))
    {
        let mut recipe =
            recipe_of(tool, &learner.state).unwrap_or_else(|| partial_recipe(tool, &learner.state));
        recipe.faulty_calls.clone_from(&tool.faults.calls);
        recipe.backend.clone_from(&tool.answers.routes);
        // The cases make the working call, and report what is wrong with it.
        let working = tool.working.as_ref().map(|working| working.draft.arguments(&tool.info));
        recipe.faulty_calls.retain(|call| Some(&call.arguments) != working.as_ref());
        recipe.markers = tool
            .old_recipe
            .as_ref()
            .filter(|_| !recipe.is_partial)
            .and_then(|old| old.markers.clone());
        if recipe != (Recipe { is_partial: true, ..Recipe::default() }) {
            state.learned.tools.insert(tool.info.name().to_owned(), recipe);
        }
    }
    state.learned.has_replies = input.state.learned.has_replies;
    drop_unused_steps_and_patterns(&mut state);
    drop_shared_arguments(&mut state.learned, &state.own, learner);
    state
}

fn recipe_of(tool: &ToolProgress<'_>, state: &State) -> Option<Recipe> {
    let (working, info) = (tool.working.as_ref()?, &tool.info);
    let mut arguments = working.draft.arguments(info);
    // The recipe has only the values that neither the planner nor `verdict.toml` gives.
    arguments.retain(|name, value| {
        !info.user_values.contains_key(name) && info.planned_value(name) != Some(value)
    });
    arguments.extend(working.optional_values.clone());
    Some(Recipe {
        arguments,
        needs: needs(info, working, state),
        unadvertised: unadvertised(info, working),
        is_idle: working.is_idle,
        ..Recipe::default()
    })
}

/// For a tool with no working call: the values that its best try's error does not blame, if they come from a
/// step or have got past an error that other values met. If a request came of them, it is all of them.
fn partial_recipe(tool: &ToolProgress<'_>, state: &State) -> Recipe {
    let (info, mut recipe) = (&tool.info, Recipe { is_partial: true, ..Recipe::default() });
    let Some(best) = tool.history.best().filter(|best| {
        !best.attempt.has_failed_step() && !best.attempt.is_inconclusive() && tool.timeouts() == 0
    }) else {
        return recipe;
    };
    let mut draft = best.draft.clone();
    draft.chosen.retain(|pointer, chosen| {
        let is_from_step = matches!(chosen.origin, Origin::StepArgument(_) | Origin::StepResult(_))
            && chosen.score >= weights::keep::LEAST_FOR_PARTIAL;
        let got_further = tool.history.tries.iter().any(|other| {
            other.diagnosis.blames(pointer) && !other.draft.has_value(pointer, &chosen.value)
        });
        best.attempt.has_reached_backend()
            || !best.diagnosis.blames(pointer) && (is_from_step || got_further)
    });
    recipe.arguments = draft.arguments(info);
    recipe.arguments.retain(|name, value| {
        !info.user_values.contains_key(name) && info.planned_value(name) != Some(value)
    });
    let needs = draft.needs(info, state);
    recipe.needs =
        (!needs.is_empty() && !recipe.arguments.is_empty() && user_needs(info, state).is_none())
            .then_some(needs);
    recipe
}

/// The steps that the working call needs, and then those that its optional values need.
fn needs(info: &ToolInfo<'_>, working: &WorkingCall, state: &State) -> Option<Vec<String>> {
    if user_needs(info, state).is_some() {
        return None;
    }
    let mut needs = working.draft.needs(info, state);
    let texts = Recipe::texts_of(&working.optional_values).into_iter();
    for step in texts.flat_map(|text| unique_word_owners(state, text)).collect::<BTreeSet<_>>() {
        if !needs.contains(&step) {
            needs.push(step);
        }
    }
    (!needs.is_empty()).then_some(needs)
}

/// A schema that requires the arguments which the tool fails without, and has the enums that its errors list.
fn unadvertised(info: &ToolInfo<'_>, working: &WorkingCall) -> Option<Value> {
    let mut rules = Value::Null;
    if !working.really_required.is_empty() {
        rules["required"] = json!(working.really_required);
    }
    for name in &working.really_required {
        // A server treats null as a missing argument, so the rules forbid it where the schema does not.
        let mut with_null = working.draft.planned.clone();
        with_null.insert(name.clone(), Value::Null);
        if info.allows(&with_null) {
            rules["properties"][name] = json!({"not": {"type": "null"}});
        }
    }
    let in_call = working
        .draft
        .planned
        .keys()
        .filter_map(|name| Some((name, working.draft.choices_for(name)?)));
    for (name, choices) in
        in_call.chain(working.optional_choices.iter().map(|(name, choices)| (name, &choices[..])))
    {
        rules["properties"][name] = json!({"enum": choices});
    }
    rules.is_object().then_some(rules)
}

fn drop_unused_steps_and_patterns(state: &mut State) {
    let (needs, mut texts) = direct_uses(state);
    let used = state.steps_behind(&needs, texts.iter().copied(), &[]);
    texts.extend(used.iter().filter_map(|name| state.step(name)).flat_map(|step| step.texts()));
    let read: BTreeSet<_> = texts
        .into_iter()
        .flat_map(|text| state.segments(text))
        .filter_map(|segment| match segment {
            Segment::Reference(reference) => {
                Some((reference.name.to_owned(), reference.path.to_owned()))
            }
            _ => None,
        })
        .collect();
    let used: BTreeSet<_> = used.into_iter().map(str::to_owned).collect();

    state
        .learned
        .steps
        .retain(|name, _| used.contains(name) && !state.own.steps.contains_key(name));
    for (name, step) in &mut state.learned.steps {
        if let Action::Call { pattern, .. } = &mut step.action {
            let is_read = |group: &str| read.contains(&(name.clone(), group.to_owned()));
            *pattern =
                pattern.as_ref().and_then(|pattern| id_pattern::with_groups(pattern, &is_read));
        }
    }
}

/// The steps that either file names outright, and the texts in which a recipe can refer to others.
fn direct_uses(state: &State) -> (Vec<String>, Vec<&str>) {
    let (mut needs, mut texts) = (state.connect().to_vec(), Recipe::texts_of(&state.own.arguments));
    for recipe in state.own.tools.values().chain(state.learned.tools.values()) {
        needs.extend(recipe.needs.iter().flatten().cloned());
        texts.extend(Recipe::texts_of(&recipe.arguments));
        for call in &recipe.faulty_calls {
            needs.extend(call.needs.iter().flatten().cloned());
            texts.extend(call.texts());
        }
    }
    needs.extend(state.own.steps.keys().chain(state.own.tests.values().flatten()).cloned());
    (needs, texts)
}

/// A step gets its required values from the user's `[arguments]`. A copy would go stale when that is edited.
fn drop_shared_arguments(learned: &mut Recipes, own: &Recipes, learner: &Learner<'_>) {
    for step in learned.steps.values_mut() {
        let Action::Call { call: Call { tool, arguments, .. }, .. } = &mut step.action else {
            continue;
        };
        let Some(info) = learner.info_of(tool) else { continue };
        let required = info.tool.definition["inputSchema"]["required"].as_array();
        for name in required.into_iter().flatten().filter_map(Value::as_str) {
            if arguments.get(name) == own.arguments.get(name) {
                arguments.remove(name);
            }
        }
    }
}
