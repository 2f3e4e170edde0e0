//! From one tool's schema and settings to its plan.

use std::collections::BTreeSet;

use serde_json::Value;

use super::known::Known;
use super::{Subject, with_known};
use crate::budget::NoValue;
use crate::pattern::Patterns;
use crate::recipes::Recipes;
use crate::schema::{Loaded, SchemaErrorKind};
use crate::{Error, Settings, ToolPlan, Untested, text};

/// What the tools of one list share while they are planned.
pub(crate) struct Planner<'s> {
    settings: &'s Settings,
    patterns: Patterns,
    /// The names of all their arguments, if `[arguments]` has to be checked against them.
    declared: BTreeSet<String>,
}

impl<'s> Planner<'s> {
    pub(crate) fn new(settings: &'s Settings) -> Self {
        Self { settings, patterns: Patterns::default(), declared: BTreeSet::new() }
    }

    pub(crate) fn plan(&mut self, tool: &str, schema: &Value) -> Result<ToolPlan, Error> {
        let state = &self.settings.run.state;
        let mut loaded = match Loaded::new(schema, &mut self.patterns) {
            Ok(loaded) => loaded,
            Err(error) if error.kind == SchemaErrorKind::PastLimit => {
                return Ok(untested(tool, &error.message));
            }
            Err(error) => return Ok(with_problem(tool, format!("the schema is invalid {error}"))),
        };
        let rules = |file: &'s Recipes| file.tools.get(tool)?.unadvertised.as_ref();
        let (own, learned) = (rules(&state.own), rules(&state.learned));
        let mistake =
            |cause: &str| Error::new(format!("in the `unadvertised` of [tools.{tool}]: {cause}"));
        let added = own.or(learned).map(|rules| loaded.schema.add(rules, &mut self.patterns));
        let advertised = Subject { loaded: &loaded, unadvertised: None };
        let subject = match added {
            Some(Ok(rules)) => {
                let subject = Subject { unadvertised: Some(rules), ..advertised };
                let names = advertised.declared();
                match subject.find_valid_call() {
                    Ok(()) if own.is_some() => subject,
                    // A learned rule about a property that is gone is outdated.
                    Ok(()) if subject.declared().iter().all(|name| names.contains(name)) => subject,
                    Err(why) if own.is_some() && advertised.find_valid_call().is_ok() => {
                        return Err(mistake(&format!("no valid call meets it: {}", why.reason())));
                    }
                    _ => advertised,
                }
            }
            Some(Err(error)) if own.is_some() => {
                return Err(mistake(&format!("the schema is invalid {error}")));
            }
            _ => advertised,
        };
        if !state.own.arguments.is_empty() {
            self.declared.extend(subject.declared().into_iter().map(str::to_owned));
        }
        let planned = match Known::new(tool, subject, state) {
            Ok(known) => with_known::plan(tool, subject, self.settings, known),
            // No value fits a schema that allows no call, and then the value is not at fault.
            Err(error) => match subject.find_valid_call() {
                Ok(()) => return Err(error),
                Err(why) => Err(why),
            },
        };
        Ok(planned.unwrap_or_else(|why| match why {
            NoValue::Impossible => with_problem(
                tool,
                "the schema is unsatisfiable: no arguments object passes it".to_owned(),
            ),
            why => untested(tool, why.reason()),
        }))
    }

    /// Fails if `[arguments]` has a name that no tool has.
    pub(crate) fn finish(self) -> Result<(), Error> {
        let mut shared = self.settings.run.state.own.arguments.keys();
        match shared.find(|name| !self.declared.contains(*name)) {
            Some(name) => Err(Error::new(format!(
                "in [arguments]: {}",
                text::unknown("argument", name, self.declared.iter().map(String::as_str))
            ))),
            None => Ok(()),
        }
    }
}

fn with_problem(tool: &str, problem: String) -> ToolPlan {
    let mut plan = ToolPlan::empty(tool);
    plan.problem = Some(problem);
    plan
}

fn untested(tool: &str, cause: &str) -> ToolPlan {
    let reason = format!("nothing in this schema is tested, for want of a valid call: {cause}");
    let mut plan = ToolPlan::empty(tool);
    plan.untested.push(Untested::new(String::new(), reason));
    plan
}
