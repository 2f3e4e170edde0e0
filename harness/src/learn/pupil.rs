//! One tool, and how far it has been learned.

use mcp_verdict_core::recipes::Recipe;
use serde_json::{Value, json};

use super::draft::Draft;
use super::form::{Arguments, Form};
use super::grade::Grade;
use super::likeness::is_reference;
use super::names::Verb;
use super::search::Search;

/// Of the calls that get no answer from the tool.
const MOST_FUTILE: usize = 2;
const MOST_ATTEMPTS: usize = 45;
/// Where there is a recipe already, and the search is only for one that does more.
const MOST_ATTEMPTS_WHEN_IDLE: usize = 14;

pub(super) struct Pupil<'t> {
    pub(super) form: Form<'t>,
    pub(super) search: Search,
    pub(super) found: Option<Found>,
    /// What has yet to be confirmed: the recipe of an earlier `learn`, or one whose steps have changed.
    pub(super) pending: Option<Draft>,
    /// From an earlier `learn`.
    pub(super) old: Option<Recipe>,
}

pub(super) struct Found {
    pub(super) draft: Draft,
    pub(super) grade: Grade,
    /// The optional arguments that it fails without.
    pub(super) required: Vec<String>,
    /// Values for the arguments that the draft does not have.
    pub(super) optional: Arguments,
}

impl<'t> Pupil<'t> {
    pub(super) fn new(form: Form<'t>, old: Option<Recipe>) -> Self {
        let pending = old.as_ref().map(|old| Draft::of_recipe(&form, old));
        Self { form, search: Search::default(), found: None, pending, old }
    }

    /// Lists come first, while the data is as the server starts with it. Then those tools that depend least
    /// on others.
    pub(super) fn turn(&self) -> (bool, Verb, usize) {
        let (slots, purpose) = (self.form.slots(&self.form.minimal), &self.form.purpose);
        let references = slots.iter().filter(|slot| is_reference(slot, purpose)).count();
        (!slots.is_empty() || purpose.verb != Verb::Read, purpose.verb, references)
    }

    pub(super) fn grade(&self) -> Grade {
        self.found.as_ref().map_or(Grade::Failed, |found| found.grade)
    }

    /// Whether only timeouts and outages came, which say nothing against a recipe.
    pub(super) fn is_unreachable(&self) -> bool {
        self.search.tried.iter().filter(|tried| tried.attempt.is_futile).count()
            >= MOST_FUTILE.max(self.search.tried.len() / 2)
    }

    pub(super) fn is_worth_a_try(&self) -> bool {
        let most = match self.grade() {
            Grade::Failed => MOST_ATTEMPTS,
            Grade::Idle => MOST_ATTEMPTS_WHEN_IDLE,
            Grade::Worked => 0,
        };
        self.search.tried.len() < most && !self.is_unreachable()
    }

    /// What the planner does not know without it. `needs` are those of all its values.
    pub(super) fn recipe(&self, found: &Found, needs: Vec<String>) -> Recipe {
        let form = &self.form;
        let mut arguments = found.draft.arguments(form);
        arguments.retain(|name, value| {
            !form.given.contains_key(name) && form.made_up(name) != Some(value)
        });
        arguments.extend(found.optional.clone());
        Recipe {
            arguments,
            needs: Some(needs).filter(|needs| !needs.is_empty()),
            unadvertised: (!found.required.is_empty()).then(|| self.rule(found)),
        }
    }

    /// A null is as good as nothing, so where the schema allows one, the rule does not.
    fn rule(&self, found: &Found) -> Value {
        let mut rule = json!({"required": found.required});
        for name in &found.required {
            let mut call = found.draft.skeleton.clone();
            call.insert(name.clone(), Value::Null);
            if self.form.tool.allows(&call.into()) {
                rule["properties"][name] = json!({"not": {"type": "null"}});
            }
        }
        rule
    }
}
