//! From a change at the cursor to a case: its name and its controls.

use std::slice;
use std::sync::Arc;

use serde_json::Value;

use super::Walker;
use super::cursor::{Demand, Edit, Start};
use crate::budget::NoValue;
use crate::schema::{NodeId, RuleId, Types};
use crate::solve::{Fact, Hint};
use crate::{Case, Kind, Verdict};

/// A case that is still without its arguments.
pub(super) struct CaseDraft {
    pub(super) kind: Kind,
    pub(super) expected: Verdict,
    /// The last part of the test's name.
    pub(super) path: String,
    pub(super) schema_path: String,
    pub(super) description: String,
    /// With `None`, the case gets the controls of the cursor's place.
    pub(super) controls: Option<Vec<Arc<str>>>,
}

impl CaseDraft {
    pub(super) fn suffixed(self, suffix: &str) -> Self {
        Self { path: self.path + suffix, ..self }
    }
}

impl Walker<'_> {
    pub(super) fn current_call(&mut self) -> Arc<str> {
        Arc::clone(self.place.current.get_or_insert_with(|| self.cursor.text().into()))
    }

    pub(super) fn other_call(&mut self) -> Option<Arc<str>> {
        if self.place.other.is_none() {
            let other = self.cursor.value().cloned().and_then(|value| {
                // A null would say nothing about how the server treats another value.
                let wanted =
                    [Fact::Outside(slice::from_ref(&value)), Fact::Is(Types::NULL.complement())];
                let mut edit =
                    self.cursor.find_from(Start::Fresh(1), &wanted, Demand::Valid).ok()?;
                self.cursor.text_after(&mut edit).map(Arc::from)
            });
            self.place.other = Some(other);
        }
        self.place.other.clone().flatten()
    }

    /// Starts a case about the value at the cursor, if its kind is planned. `what` completes "`path` …".
    pub(super) fn draft(
        &self,
        kind: Kind,
        expected: Verdict,
        schema_path: String,
        what: &str,
    ) -> Option<CaseDraft> {
        let path = self.settings.plans(kind).then(|| self.place.path.clone())?;
        let description = if path.is_empty() {
            ["the arguments object ", what].concat()
        } else {
            ["`", &path, "` ", what].concat()
        };
        Some(CaseDraft { kind, expected, path, schema_path, description, controls: None })
    }

    pub(super) fn violation_draft(&self, schema_path: String, what: &str) -> Option<CaseDraft> {
        self.draft(Kind::RuleViolation, Verdict::Reject, schema_path, what)
    }

    /// The `rule-violation` for a rule. `detail` tells apart the rules of one keyword.
    pub(super) fn violation(&mut self, id: RuleId, detail: &str, what: &str) {
        if let Some(draft) = self.violation_draft(self.schema.pointer(id), what) {
            let edit = self.break_rule(id, &[]);
            self.record(
                draft.suffixed(&format!("+{}{detail}", self.schema.keyword(id).name)),
                edit,
            );
        }
    }

    /// Breaks the rule alone where that is possible, and else together with the rules that imply it.
    pub(super) fn break_rule(&mut self, id: RuleId, also: &[Fact<'_>]) -> Result<Edit, NoValue> {
        let wanted = [&[Fact::Breaks(id)], also].concat();
        self.cursor.find(&wanted, Demand::BreaksOnly(id)).or_else(|why| {
            let same_type = Fact::Is(self.schema.nodes[id.node].types());
            let value = self
                .solver
                .solve(&[wanted.as_slice(), &[same_type]].concat(), Hint::keep(self.cursor.value()))
                .map_err(|_| why)?;
            if self.cursor.depth() == 0 && !value.is_object() {
                return Err(why);
            }
            self.break_with_others(id, why, [value]).map_err(|other| other.max(why))
        })
    }

    /// The first of `values` that is invalid at all, for a rule that could not be broken alone.
    pub(super) fn break_with_others(
        &mut self,
        id: RuleId,
        why: NoValue,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Edit, NoValue> {
        let mut edit = self.cursor.first_of(values, Demand::Invalid)?;
        self.list_unless_alone(id, why, &mut edit);
        Ok(edit)
    }

    /// A server that lacks only this rule passes a case that breaks others too, so the rule is untested.
    /// If no value can break it alone, such a server has no fault.
    pub(super) fn list_unless_alone(&mut self, id: RuleId, why: NoValue, edit: &mut Edit) {
        if why != NoValue::Impossible && self.cursor.meets(edit, Demand::BreaksOnly(id)).is_err() {
            let reason = format!("its case breaks another rule too: {}", why.reason());
            self.collector.note_broken_with_others(self.schema.pointer(id), reason);
        }
    }

    /// Adds the case, or says why there is none.
    pub(super) fn record(&mut self, draft: CaseDraft, edit: Result<Edit, NoValue>) {
        let is_valid = draft.expected == Verdict::Accept || draft.kind == Kind::FormatViolation;
        let arguments =
            edit.and_then(|mut edit| self.cursor.text_after(&mut edit).ok_or(NoValue::NotFound));
        match arguments {
            Ok(arguments) => self.add(draft, Some(arguments)),
            Err(why) => {
                let is_shadowed =
                    !is_valid && why <= NoValue::NotFound && self.cursor.is_in_overlap();
                let cause = if is_shadowed {
                    "another branch of a union takes the values that break it"
                } else {
                    why.reason()
                };
                self.collector
                    .leave_untested(draft.schema_path, format!("no {} case: {cause}", draft.kind));
            }
        }
    }

    /// Adds the call as it stands, as an accept case.
    pub(super) fn record_current(&mut self, mut draft: CaseDraft) {
        draft.controls = draft.controls.or_else(|| {
            Some([self.place.before.clone(), self.other_call()].into_iter().flatten().collect())
        });
        let unchanged = self.cursor.set(self.cursor.value().cloned());
        self.record(draft, Ok(unchanged));
    }

    pub(super) fn add(&mut self, draft: CaseDraft, arguments: Option<String>) {
        let CaseDraft { kind, expected, path, schema_path, description, controls } = draft;
        if kind == Kind::ValidMember && self.place.optional.as_deref() == arguments.as_deref() {
            return;
        }
        let controls = controls.unwrap_or_else(|| {
            let current = self.current_call();
            let differs = |call: &Arc<str>| Some(&**call) != arguments.as_deref();
            let made_from = [Some(Arc::clone(&current)), self.place.before.clone()]
                .into_iter()
                .flatten()
                .find(differs);
            let controls: Vec<_> =
                made_from.into_iter().chain(self.other_call().filter(differs)).collect();
            if controls.is_empty() { vec![current] } else { controls }
        });
        let name = [
            self.prefix.as_str(),
            "::",
            kind.in_snake_case(),
            if path.is_empty() { "" } else { "::" },
            &path,
        ]
        .concat();
        let case = Case::new(name, kind, arguments, expected, description, schema_path);
        let place = self.notes_places.then(|| self.cursor.pointer());
        self.solver.budget.earn(self.collector.add(case, controls.into_iter(), place));
    }

    pub(super) fn give_up_on(&mut self, node: NodeId, reason: &str) {
        self.collector.leave_untested(
            self.schema.nodes[node].pointer.clone(),
            format!("nothing in this subschema is tested: {reason}"),
        );
    }

    pub(super) fn pointer(&self, node: NodeId) -> String {
        self.schema.nodes[node].pointer.clone()
    }
}
