//! Collects one tool's cases, within the limits, under unique names.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Places;
use crate::{Case, ToolPlan, Untested, Verdict, limits};

/// An amount of plan.
#[derive(Clone, Copy, Default)]
struct Amount {
    cases: usize,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Collector {
    cases: Vec<Case>,
    /// The cases that were offered under each name.
    same_name: HashMap<String, Vec<usize>>,
    places: Places,
    controls: Vec<Arc<str>>,
    control_numbers: HashMap<Arc<str>, usize>,
    untested: BTreeSet<Untested>,
    /// An entry for each case that breaks other rules besides its own.
    broken_with_others: Vec<Untested>,
    total: Amount,
    repeated: Amount,
    /// Whether the cases now coming in are for a definition that was tested in another place before.
    pub(super) is_repeating: bool,
}

impl Collector {
    pub(super) fn is_full(&self) -> bool {
        self.total.cases >= limits::TOOL_CASES || self.total.bytes >= limits::TOOL_BYTES
    }

    pub(super) fn has_room_to_repeat(&self) -> bool {
        self.repeated.cases < limits::REPEAT_CASES && self.repeated.bytes < limits::REPEAT_BYTES
    }

    /// Adds a case unless the same call is there under the same name, as happens when the branches of
    /// a union agree. Returns the bytes that it took.
    pub(super) fn add(
        &mut self,
        mut case: Case,
        controls: impl Iterator<Item = Arc<str>>,
        place: Option<String>,
    ) -> usize {
        let same_name = self.same_name.entry(case.name.clone()).or_default();
        if same_name.iter().any(|other| self.cases[*other].arguments == case.arguments) {
            return 0;
        }
        same_name.push(self.cases.len());
        if same_name.len() > 1 {
            case.name += &format!("~{}", same_name.len());
        }
        let mut bytes = case.name.len() + case.arguments.as_ref().map_or(0, String::len);
        for control in controls {
            let number = *self.control_numbers.entry(control).or_insert_with_key(|control| {
                bytes += control.len();
                self.controls.push(Arc::clone(control));
                self.controls.len() - 1
            });
            if !case.controls.contains(&number) {
                case.controls.push(number);
            }
        }
        for amount in [Some(&mut self.total), self.is_repeating.then_some(&mut self.repeated)]
            .into_iter()
            .flatten()
        {
            amount.cases += 1;
            amount.bytes += bytes;
        }
        self.places.extend(place.map(|place| (case.name.clone(), place)));
        self.cases.push(case);
        bytes
    }

    pub(super) fn leave_untested(&mut self, schema_path: String, reason: String) {
        self.untested.insert(Untested::new(schema_path, reason));
    }

    /// The rule is left untested, unless another case breaks it alone.
    pub(super) fn note_broken_with_others(&mut self, schema_path: String, reason: String) {
        self.broken_with_others.push(Untested::new(schema_path, reason));
    }

    fn list_never_broken_alone(&mut self) {
        if self.broken_with_others.is_empty() {
            return;
        }
        let mut alone: HashMap<&str, isize> = HashMap::new();
        for case in self.cases.iter().filter(|case| case.expected == Verdict::Reject) {
            *alone.entry(&case.schema_path).or_default() += 1;
        }
        for rule in &self.broken_with_others {
            *alone.entry(&rule.schema_path).or_default() -= 1;
        }
        let untested =
            self.broken_with_others.iter().filter(|rule| alone[rule.schema_path.as_str()] <= 0);
        self.untested.extend(untested.cloned());
    }

    pub(super) fn finish(mut self, tool: &str) -> (ToolPlan, Places) {
        self.list_never_broken_alone();
        self.cases
            .sort_unstable_by(|one, other| (one.kind, &one.name).cmp(&(other.kind, &other.name)));
        let mut plan = ToolPlan::empty(tool);
        plan.cases = self.cases;
        plan.controls = self.controls;
        plan.untested = self.untested.into_iter().collect();
        (plan, self.places)
    }
}
