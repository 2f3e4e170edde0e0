//! The mistakes in the settings about state that show before any step is taken.

use std::path::{Component, Path};

use super::{Action, Call, Recipe, Recipes, Segment, State};
use crate::{Error, Tools, text};

/// Whether a path, by its text, names something below the folder that it is relative to.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir))
        && path.file_name().is_some()
}

impl State {
    /// Checks the steps that one of the two files names.
    pub fn check(&self, file: &Recipes) -> Result<(), Error> {
        self.check_names("`connect`", file.connect.as_deref().unwrap_or_default())?;
        for (tool, recipe) in &file.tools {
            let place = format!("the `needs` of [tools.{tool}]");
            self.check_names(&place, recipe.needs.as_deref().unwrap_or_default())?;
            recipe
                .faulty_calls
                .iter()
                .try_for_each(|call| self.check_names(&place, self.needs_of(call)))?;
        }
        let mut found = Vec::new();
        for (name, step) in &file.steps {
            self.check_names(&format!("the `needs` of [steps.{name}]"), &step.needs)?;
            let mut open = Vec::new();
            if self.visit(name, &[], &mut open, &mut found).is_err() {
                let start = open.iter().position(|step| Some(step) == open.last()).unwrap_or(0);
                let (first, cycle) = (open[start], open[start..].join(" → "));
                return Err(Error::new(format!(
                    "in [steps.{first}]: the steps form a cycle: {cycle}"
                )));
            }
            if let Action::File { path, .. } | Action::Sample { path, .. } | Action::Folder { path } =
                &step.action
                && !stays_inside(Path::new(path.strip_prefix("${scratch}/").unwrap_or(path)))
            {
                return Err(Error::new(format!(
                    "in [steps.{name}]: the path `{path}` is not inside the scratch folder"
                )));
            }
        }
        file.tests.iter().try_for_each(|(name, steps)| self.check_test(name, steps))
    }

    fn check_test(&self, name: &str, steps: &[String]) -> Result<(), Error> {
        self.check_names(&format!("[tests.{name}]"), steps)?;
        let mut taken =
            self.steps_behind(steps, [], &[]).into_iter().filter_map(|name| self.step(name));
        if taken.any(|step| matches!(step.action, Action::Call { .. })) {
            return Ok(());
        }
        Err(Error::new(format!(
            "in [tests.{name}]: no step calls a tool, so it would test nothing"
        )))
    }

    fn check_names(&self, place: &str, names: &[String]) -> Result<(), Error> {
        let Some(unknown) = names.iter().find(|name| self.step(name).is_none()) else {
            return Ok(());
        };
        let steps = self.own.steps.keys().chain(self.learned.steps.keys()).map(String::as_str);
        Err(Error::new(format!("in {place}: {}", text::unknown("step", unknown, steps))))
    }

    /// Only the user's own file is held to the list: what was learned about a tool that is gone does no harm.
    pub fn check_tools(&self, tools: &Tools) -> Result<(), Error> {
        let unknown =
            |tool: &str| text::unknown("tool", tool, tools.schemas().map(|(name, _)| name));
        if let Some(tool) = self.own.tools.keys().find(|name| tools.definition(name).is_none()) {
            return Err(Error::new(unknown(tool)));
        }
        for (name, step) in &self.own.steps {
            if let Some(Call { tool, .. }) = step.call()
                && tools.definition(tool).is_none()
            {
                return Err(Error::new(format!("in [steps.{name}]: {}", unknown(tool))));
            }
        }
        // A shared value can close a cycle.
        let mut complete = self.clone();
        complete.share_arguments(|tool| tools.definition(tool));
        complete.check(&complete.own)
    }

    /// Each `${…}` that names nothing, after the table that it stands in.
    pub fn unknown_references(&self) -> Vec<(String, &str)> {
        let mut places = Vec::new();
        for file in [&self.own, &self.learned] {
            places.push(("[arguments]".to_owned(), Recipe::texts_of(&file.arguments)));
            for (name, step) in &file.steps {
                places.push((format!("[steps.{name}]"), step.texts()));
            }
            for (tool, recipe) in &file.tools {
                places.push((format!("[tools.{tool}]"), Recipe::texts_of(&recipe.arguments)));
            }
        }
        let mut unknown = Vec::new();
        for (place, texts) in places {
            for part in texts.into_iter().flat_map(|text| self.segments(text)) {
                if let Segment::Unknown(whole) = part {
                    unknown.push((place.clone(), whole));
                }
            }
        }
        unknown
    }
}
