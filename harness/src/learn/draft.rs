//! A call in the making.

use std::collections::BTreeMap;

use mcp_verdict_core::json::pointer;
use mcp_verdict_core::recipes::{Recipe, Segment, State, UNIQUE};
use serde_json::Value;

use super::form::{Arguments, Form, Variant};

/// How good a value is thought to be for a slot, from 0 to about 150.
pub(super) type Score = i32;

/// A value to try in a slot.
#[derive(Debug, Clone)]
pub(super) struct Candidate {
    /// As the settings would have it.
    pub(super) value: Value,
    pub(super) score: Score,
    /// Whether it may name data that was there before us.
    pub(super) is_foreign: bool,
}

impl Candidate {
    pub(super) fn new(value: impl Into<Value>, score: Score) -> Self {
        Self { value: value.into(), score, is_foreign: false }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    /// With the planner's values.
    pub(super) skeleton: Arguments,
    /// By the pointer to its slot.
    pub(super) chosen: BTreeMap<String, Candidate>,
    /// The steps that are taken for their effect alone.
    pub(super) effects: Vec<String>,
}

impl Draft {
    pub(super) fn minimal(form: &Form<'_>) -> Self {
        Self { skeleton: form.minimal.clone(), ..Self::default() }
    }

    /// The smallest call that a recipe of an earlier `learn` makes.
    pub(super) fn of_recipe(form: &Form<'_>, recipe: &Recipe) -> Self {
        let mut draft =
            Self { effects: recipe.needs.clone().unwrap_or_default(), ..Self::minimal(form) };
        let required = recipe.unadvertised.iter().filter_map(|rules| rules["required"].as_array());
        for name in required.flatten().filter_map(Value::as_str) {
            draft.skeleton.extend(form.made_up(name).map(|value| (name.to_owned(), value.clone())));
        }
        for (name, value) in &recipe.arguments {
            draft.keep(name, value);
        }
        draft
    }

    /// Gives an argument its value from an earlier `learn`, whose origin is not known.
    pub(super) fn keep(&mut self, name: &str, value: &Value) {
        let kept = Candidate { is_foreign: true, ..Candidate::new(value.clone(), Score::MAX / 2) };
        self.chosen.extend(self.skeleton.contains_key(name).then(|| (pointer("", name), kept)));
    }

    pub(super) fn with(&self, pointer: &str, candidate: &Candidate) -> Self {
        let mut draft = self.clone();
        draft.chosen.insert(pointer.to_owned(), candidate.clone());
        draft
    }

    pub(super) fn without(&self, name: &str) -> Self {
        let (mut draft, place) = (self.clone(), pointer("", name));
        draft.skeleton.remove(name);
        draft.chosen.retain(|at, _| *at != place && !at.starts_with(&format!("{place}/")));
        draft
    }

    pub(super) fn varied(&self, variant: &Variant) -> Self {
        variant.changes.iter().fold(self.clone(), |draft, (name, value)| {
            let mut draft = draft.without(name);
            draft.skeleton.extend(value.clone().map(|value| (name.clone(), value)));
            draft
        })
    }

    /// The arguments that the schema does not demand.
    pub(super) fn extras(&self, form: &Form<'_>) -> Vec<String> {
        let names = super::sorted(&self.skeleton).into_iter().map(|(name, _)| name);
        names.filter(|name| !form.minimal.contains_key(*name)).cloned().collect()
    }

    pub(super) fn is_foreign(&self) -> bool {
        self.chosen.values().any(|candidate| candidate.is_foreign)
    }

    pub(super) fn arguments(&self, form: &Form<'_>) -> Arguments {
        let mut call = Value::Object(self.skeleton.clone());
        for (pointer, candidate) in &self.chosen {
            call.pointer_mut(pointer)
                .into_iter()
                .for_each(|place| place.clone_from(&candidate.value));
        }
        let Value::Object(mut call) = call else { unreachable!("no pointer is to the whole call") };
        for (name, value) in &form.given {
            call.get_mut(name).into_iter().for_each(|place| place.clone_from(value));
        }
        call
    }

    /// Its effects, and the steps whose words it uses: the step `x` makes things named `${unique.x}`.
    pub(super) fn needs(&self, form: &Form<'_>, state: &State) -> Vec<String> {
        if let Some(own) = state.own.tools.get(form.tool.name()).and_then(|own| own.needs.clone()) {
            return own;
        }
        let arguments = self.arguments(form);
        let mut needs: Vec<_> =
            Recipe::texts_of(&arguments).into_iter().flat_map(|text| makers(state, text)).collect();
        needs.sort();
        needs.dedup();
        needs.retain(|step| !self.effects.contains(step));
        needs.extend(self.effects.iter().cloned());
        needs
    }
}

/// The steps that a text takes a unique word from.
pub(super) fn makers(state: &State, text: &str) -> Vec<String> {
    let step = |part| match part {
        Segment::Reference(word) if word.name == UNIQUE && state.step(word.path).is_some() => {
            Some(word.path.to_owned())
        }
        _ => None,
    };
    state.segments(text).into_iter().filter_map(step).collect()
}

/// A value with one text in the place of another, in each of its strings.
pub(super) fn replaced(value: &Value, old: &str, new: &str) -> Value {
    match value {
        Value::String(text) => text.replace(old, new).into(),
        Value::Array(items) => items.iter().map(|item| replaced(item, old, new)).collect(),
        Value::Object(members) => replaced_in(members, old, new).into(),
        other => other.clone(),
    }
}

pub(super) fn replaced_in(arguments: &Arguments, old: &str, new: &str) -> Arguments {
    arguments.iter().map(|(name, value)| (name.clone(), replaced(value, old, new))).collect()
}
