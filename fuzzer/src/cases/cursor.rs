//! A valid call and a place in it, at which changes can be tried and taken back.

use serde_json::Value;

use crate::budget::NoValue;
use crate::json;
use crate::schema::{Checker, NodeId, RuleId, Truth};
use crate::solve::{Fact, Hint, PathStep, Solver};

/// A new value for the place at `depth` along the cursor's path. `None` leaves the property out.
#[derive(Clone)]
pub(super) struct Edit {
    depth: usize,
    value: Option<Value>,
}

/// What the whole call has to be after an edit.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Valid, and by way of the branches that lead to the cursor.
    Valid,
    /// Invalid because of this rule alone, so that a server which lacks it takes the call.
    BreaksOnly(RuleId),
    Invalid,
}

/// What a new value at the cursor is made from.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// The present one, changed as little as possible.
    Kept,
    /// Those parts of the present one that are needed.
    Reused,
    /// Nothing. Different numbers give different values.
    Fresh(usize),
}

/// One value on the way from the arguments to the cursor.
pub(super) struct Level<'a> {
    /// From the level above. The arguments themselves have none.
    step: Option<PathStep>,
    /// The subschema that the value is being tested under.
    subject: Vec<Fact<'a>>,
    /// The branches and conditions that lead to the cursor.
    pub(super) choices: Vec<Fact<'a>>,
    /// Branches that every value of the chosen one passes too. An invalid call must still fail them.
    pub(super) overlaps: Vec<Fact<'a>>,
}

pub(super) struct Cursor<'a> {
    solver: &'a Solver<'a>,
    root: NodeId,
    call: Value,
    levels: Vec<Level<'a>>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(
        solver: &'a Solver<'a>,
        root: NodeId,
        goal: Vec<Fact<'a>>,
        call: Value,
    ) -> Self {
        let top = Level { step: None, subject: goal, choices: Vec::new(), overlaps: Vec::new() };
        Self { solver, root, call, levels: vec![top] }
    }

    pub(super) fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub(super) fn level(&mut self) -> &mut Level<'a> {
        let depth = self.depth();
        &mut self.levels[depth]
    }

    /// Everything that is asked of the value at the cursor.
    pub(super) fn goal(&self) -> Vec<Fact<'a>> {
        let level = &self.levels[self.depth()];
        [level.subject.as_slice(), &level.choices].concat()
    }

    pub(super) fn is_in_overlap(&self) -> bool {
        self.levels.iter().any(|level| !level.overlaps.is_empty())
    }

    pub(super) fn is_at_item(&self) -> bool {
        matches!(self.levels[self.depth()].step, Some(PathStep::Index(_)))
    }

    /// Moves to a part, which need not be in the call yet.
    pub(super) fn descend(&mut self, step: PathStep, node: Option<NodeId>) {
        let subject = node.map(Fact::Passes).into_iter().collect();
        self.levels.push(Level {
            step: Some(step),
            subject,
            choices: Vec::new(),
            overlaps: Vec::new(),
        });
    }

    pub(super) fn ascend(&mut self) {
        self.levels.pop();
    }

    /// The argument that the cursor is in.
    pub(super) fn argument(&self) -> Option<&str> {
        match &self.levels.get(1)?.step {
            Some(PathStep::Key(name)) => Some(name),
            _ => None,
        }
    }

    pub(super) fn pointer(&self) -> String {
        let steps = self.levels.iter().filter_map(|level| level.step.as_ref());
        steps.fold(String::new(), |pointer, step| match step {
            PathStep::Key(name) => json::pointer(&pointer, name),
            PathStep::Index(index) => format!("{pointer}/{index}"),
        })
    }

    pub(super) fn value(&self) -> Option<&Value> {
        self.value_at(self.depth())
    }

    fn value_at(&self, depth: usize) -> Option<&Value> {
        self.levels[..=depth]
            .iter()
            .filter_map(|level| level.step.as_ref())
            .try_fold(&self.call, |value, step| step.of(value))
    }

    pub(super) fn set(&self, value: Option<Value>) -> Edit {
        Edit { depth: self.depth(), value }
    }

    /// Makes the edit, and turns it into the one that takes it back. False if it has no place to go.
    pub(super) fn swap(&mut self, edit: &mut Edit) -> bool {
        let mut steps = self.levels[..=edit.depth].iter().filter_map(|level| level.step.as_ref());
        let Some(last) = steps.next_back() else {
            return edit
                .value
                .as_mut()
                .map(|value| std::mem::swap(&mut self.call, value))
                .is_some();
        };
        let Some(container) = steps.try_fold(&mut self.call, |value, step| step.of_mut(value))
        else {
            return false;
        };
        if let (Some(old), Some(new)) = (last.of_mut(container), &mut edit.value) {
            std::mem::swap(old, new);
            return true;
        }
        match (container, last) {
            (Value::Object(members), PathStep::Key(key)) => {
                edit.value = match edit.value.take() {
                    Some(value) => members.insert(key.to_string(), value),
                    None => members.remove(&**key),
                };
            }
            (Value::Array(items), PathStep::Index(index))
                if edit.value.is_some() && *index == items.len() =>
            {
                items.extend(edit.value.take())
            }
            (Value::Array(items), PathStep::Index(index)) if index + 1 == items.len() => {
                edit.value = items.pop()
            }
            _ => return false,
        }
        true
    }

    /// Looks at the call as it would be after the edit.
    pub(super) fn peek<T>(
        &mut self,
        edit: &mut Edit,
        look: impl FnOnce(&Self) -> Option<T>,
    ) -> Option<T> {
        let seen = self.swap(edit).then(|| look(self))?;
        self.swap(edit);
        seen
    }

    pub(super) fn meets(&mut self, edit: &mut Edit, demand: Demand) -> Result<(), NoValue> {
        let solver = self.solver;
        solver
            .budget
            .attempt(|| self.peek(edit, |cursor| cursor.is(demand, solver.checker()).then_some(())))
    }

    fn is(&self, demand: Demand, checker: Checker<'_>) -> bool {
        let verdict = checker.passes(self.root, &self.call);
        match demand {
            Demand::Invalid => verdict == Truth::No,
            Demand::BreaksOnly(rule) => {
                verdict == Truth::No
                    && checker.waiving(Some(rule)).passes(self.root, &self.call) == Truth::Yes
            }
            Demand::Valid => {
                let mut chosen =
                    self.levels.iter().enumerate().filter(|(_, level)| !level.choices.is_empty());
                verdict == Truth::Yes
                    && chosen.all(|(depth, level)| {
                        self.value_at(depth).is_some_and(|value| {
                            level.choices.iter().all(|fact| fact.holds(checker, value))
                        })
                    })
            }
        }
    }

    /// The first of `values` that meets the demand when it is put at the cursor.
    pub(super) fn first_of(
        &mut self,
        values: impl IntoIterator<Item = Value>,
        demand: Demand,
    ) -> Result<Edit, NoValue> {
        let mut worst = NoValue::Impossible;
        for value in values {
            let mut edit = self.set(Some(value));
            match self.meets(&mut edit, demand) {
                Ok(()) => return Ok(edit),
                Err(why) => worst = worst.max(why),
            }
        }
        Err(worst)
    }

    /// The smallest edit after which `wanted` holds at the cursor and the call meets the demand.
    pub(super) fn find(&mut self, wanted: &[Fact<'_>], demand: Demand) -> Result<Edit, NoValue> {
        self.find_from(Start::Kept, wanted, demand)
    }

    /// Like [`Self::find`], with a say in how much of the value at the cursor stays.
    pub(super) fn find_from(
        &mut self,
        start: Start,
        wanted: &[Fact<'_>],
        demand: Demand,
    ) -> Result<Edit, NoValue> {
        let mut wanted = wanted.to_vec();
        // A change here can upset a rule further out. Then the next container out is solved as a whole.
        for depth in (0..self.levels.len()).rev() {
            let level = &self.levels[depth];
            let overlaps = if matches!(demand, Demand::Valid) { &[][..] } else { &level.overlaps };
            let goal = [level.subject.as_slice(), &level.choices, overlaps, &wanted].concat();
            let step = level.step.clone();
            let current = self.value_at(depth);
            let hint = match start {
                Start::Reused if depth == self.depth() => Hint::reuse(current),
                Start::Fresh(variant) if depth == self.depth() => Hint::variant(variant),
                _ => Hint::keep(current),
            };
            let value = self.solver.solve(&goal, hint)?;
            let mut edit = Edit { depth, value: Some(value) };
            match (self.meets(&mut edit, demand), step) {
                (Ok(()), _) => return Ok(edit),
                (Err(_), Some(step)) => wanted = vec![Fact::Child(step, goal)],
                (Err(why), None) => return Err(why.max(NoValue::NotFound)),
            }
        }
        Err(NoValue::NotFound)
    }

    /// Like [`Self::find`], but `wanted` is about the container of the value at the cursor.
    pub(super) fn find_above(
        &mut self,
        wanted: &[Fact<'_>],
        demand: Demand,
    ) -> Result<Edit, NoValue> {
        let level = self.levels.pop();
        let edit = self.find(wanted, demand);
        self.levels.extend(level);
        edit
    }

    /// The arguments as JSON text.
    pub(super) fn text(&self) -> String {
        json::compact(&self.call)
    }

    pub(super) fn text_after(&mut self, edit: &mut Edit) -> Option<String> {
        self.peek(edit, |cursor| Some(cursor.text()))
    }
}
