//! Finds a value that one version of a schema allows and the other refuses.

use serde_json::Value;

use super::change::{Harm, NEW, OLD, Role};
use crate::budget::NoValue;
use crate::json;
use crate::pattern::Patterns;
use crate::schema::{Loaded, NodeId, Schema, Truth, Types};
use crate::solve::{Alternatives, Fact, Hint, PathStep, Solver};

/// A step on the way from the root to the value being compared.
pub(super) enum Descent<'a> {
    /// Into a property or an item.
    Child(PathStep),
    /// Into a branch or a condition, with the fact that selects it in each version.
    Given([Fact<'a>; 2]),
}

/// Both versions in one graph, so that a goal can speak of both.
pub(super) struct Merged<'a> {
    pub(super) schema: Schema<'a>,
    pub(super) roots: [NodeId; 2],
    /// Each version compiled by itself. A witness is confirmed against these.
    versions: [&'a Loaded<'a>; 2],
}

impl<'a> Merged<'a> {
    pub(super) fn new(versions: [&'a Loaded<'a>; 2], patterns: &mut Patterns) -> Option<Self> {
        let mut schema = Schema::default();
        let [old, new] =
            versions.map(|loaded| schema.add(loaded.schema.nodes[loaded.root].source, patterns));
        Some(Self { schema, roots: [old.ok()?, new.ok()?], versions })
    }
}

pub(super) struct WitnessSearch<'a> {
    merged: &'a Merged<'a>,
    role: Role,
    /// One for the whole schema, so that its limit on work holds however much has changed.
    pub(super) solver: Solver<'a>,
    pub(super) descents: Vec<Descent<'a>>,
}

impl<'a> WitnessSearch<'a> {
    pub(super) fn new(merged: &'a Merged<'a>, role: Role) -> Self {
        Self { merged, role, solver: Solver::new(&merged.schema), descents: Vec::new() }
    }

    /// A whole value that `version` takes and the other refuses, in which the value being compared meets
    /// one of the `alternatives`.
    pub(super) fn only_for(
        &self,
        version: usize,
        alternatives: Alternatives<'a>,
    ) -> Result<String, NoValue> {
        self.solver.budget.top_up();
        let mut why = NoValue::Impossible;
        for goal in alternatives {
            match self.follow(version, goal) {
                Ok(value) => return Ok(json::compact(&value)),
                Err(reason) => why = why.max(reason),
            }
        }
        Err(why)
    }

    fn follow(&self, version: usize, mut goal: Vec<Fact<'a>>) -> Result<Value, NoValue> {
        for descent in self.descents.iter().rev() {
            match descent {
                Descent::Child(step) => goal = vec![Fact::Child(step.clone(), goal)],
                Descent::Given(facts) => goal.push(facts[version].clone()),
            }
        }
        goal.push(Fact::Passes(self.merged.roots[version]));
        if self.role == Role::Call {
            goal.push(Fact::Is(Types::OBJECT));
        }
        let value = self.solver.solve(&goal, Hint::default())?;
        let [taker, refuser] = [version, 1 - version].map(|version| self.merged.versions[version]);
        match taker.allows(&value) {
            Truth::Yes if refuser.allows(&value) == Truth::No => Ok(value),
            _ => Err(NoValue::NotFound),
        }
    }

    /// What the outcome of a search for a witness means for callers.
    pub(super) fn harm(&self, witness: Result<String, NoValue>) -> Harm {
        match witness {
            Ok(witness) => Harm::Breaking(self.role, witness),
            Err(NoValue::TooLarge | NoValue::TooMuchWork) => {
                Harm::Possible("the search for a value that shows it ran into a limit".to_owned())
            }
            Err(_) => Harm::NoneFound,
        }
    }

    pub(super) fn refuses(&self, nodes: &[NodeId], value: &Value) -> bool {
        self.solver.budget.top_up();
        let refuses = |node: &&NodeId| self.solver.checker().passes(**node, value) == Truth::No;
        self.solver.budget.attempt(|| nodes.iter().find(refuses)).is_ok()
    }
}

/// Any object that the schema `taker` allows and `refuser` does not.
pub(super) fn between(taker: &Value, refuser: &Value, patterns: &mut Patterns) -> Option<String> {
    let [taker, refuser] = [taker, refuser].map(|document| Loaded::new(document, patterns).ok());
    let (taker, refuser) = (taker?, refuser?);
    let merged = Merged::new([&taker, &refuser], patterns)?;
    let search = WitnessSearch::new(&merged, Role::Call);
    search.only_for(OLD, vec![vec![Fact::Fails(merged.roots[NEW])]]).ok()
}
