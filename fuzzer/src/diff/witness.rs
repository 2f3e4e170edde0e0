//! Finds a value that one version of a schema allows and the other refuses.

use serde_json::Value;

use super::change::{Harm, NEW, OLD, Role};
use crate::budget::NoValue;
use crate::json;
use crate::pattern::Patterns;
use crate::schema::{Loaded, NodeId, Schema, Truth, Types};
use crate::solve::{Fact, Hint, Solver, Step};

/// Goals, any one of which will do.
pub(super) type Ways<'a> = Vec<Vec<Fact<'a>>>;

/// A step on the way from the root to the value being compared.
pub(super) enum Turn<'a> {
    Part(Step),
    /// What puts the value under a branch or a condition, in each version.
    Given([Fact<'a>; 2]),
}

/// Both versions in one graph, so that a goal can speak of both.
pub(super) struct Merged<'a> {
    pub(super) schema: Schema<'a>,
    pub(super) roots: [NodeId; 2],
    /// As they were written. These have the last word on a witness.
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

pub(super) struct Search<'a> {
    merged: &'a Merged<'a>,
    role: Role,
    /// One for the whole schema, so that its limit on work holds however much has changed.
    pub(super) solver: Solver<'a>,
    pub(super) turns: Vec<Turn<'a>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(merged: &'a Merged<'a>, role: Role) -> Self {
        Self { merged, role, solver: Solver::new(&merged.schema), turns: Vec::new() }
    }

    /// A whole value that `version` takes and the other refuses, whose part at the end of the turns
    /// is as one of `ways` says.
    pub(super) fn only_for(&self, version: usize, ways: Ways<'a>) -> Result<String, NoValue> {
        self.solver.budget.top_up();
        let mut why = NoValue::Impossible;
        for way in ways {
            match self.follow(version, way) {
                Ok(value) => return Ok(json::compact(&value)),
                Err(reason) => why = why.max(reason),
            }
        }
        Err(why)
    }

    fn follow(&self, version: usize, mut goal: Vec<Fact<'a>>) -> Result<Value, NoValue> {
        for turn in self.turns.iter().rev() {
            match turn {
                Turn::Part(step) => goal = vec![Fact::Child(step.clone(), goal)],
                Turn::Given(facts) => goal.push(facts[version].clone()),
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
    let search = Search::new(&merged, Role::Call);
    search.only_for(OLD, vec![vec![Fact::Fails(merged.roots[NEW])]]).ok()
}
