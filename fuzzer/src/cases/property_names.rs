//! The cases for the rules under `propertyNames`.

use super::cursor::{Demand, Edit};
use super::{CaseDraft, Walker};
use crate::budget::NoValue;
use crate::schema::{NodeId, Rule, RuleId, Types};
use crate::solve::{Fact, Hint};

impl Walker<'_> {
    pub(super) fn name_cases(&mut self, id: RuleId, names: NodeId) {
        let schema = self.schema;
        let is_wrapper = |rule: &Rule<'_>| matches!(rule, Rule::Ref(_) | Rule::All(_));
        let asserts = |rule: &Rule<'_>| {
            rule.concerns().meets(Types::STRING)
                && !matches!(rule, Rule::Type(types) if types.meets(Types::STRING))
        };
        let rules: Vec<_> = schema
            .in_place(names, is_wrapper)
            .into_iter()
            .flat_map(|node| schema.rules_of(node))
            .filter(|(_, keyword)| asserts(&keyword.rule))
            .collect();
        // If a `$ref` or an `allOf` leads to just one rule, its own case tests that rule.
        let has_several =
            rules.iter().filter(|(_, keyword)| !is_wrapper(&keyword.rule)).count() > 1;
        for (inner, keyword) in rules {
            if inner.node != names && (!has_several || is_wrapper(&keyword.rule)) {
                continue;
            }
            let Some(draft) =
                self.violation_draft(schema.pointer(inner), "has a property with a forbidden name")
            else {
                return;
            };
            let edit = self.send_forbidden_name(id, names, inner);
            let path = format!("{}+propertyNames.{}", draft.path, keyword.name);
            self.record(CaseDraft { path: path.trim_end_matches('.').to_owned(), ..draft }, edit);
        }
    }

    /// Adds a property whose name breaks `inner`, and that the object would take otherwise if there is one.
    fn send_forbidden_name(
        &mut self,
        id: RuleId,
        names: NodeId,
        inner: RuleId,
    ) -> Result<Edit, NoValue> {
        let solver = self.solver;
        let forbidden = [Fact::Is(Types::STRING), Fact::Passes(names), Fact::Breaks(inner)];
        let plain = solver.solve(&forbidden, Hint::default())?;
        let plain = plain.as_str().unwrap_or_default();
        let object = self.cursor.goal();
        let mut send = |key: &str| {
            self.cursor.find(&[Fact::Breaks(id), Fact::has(key)], Demand::BreaksOnly(id)).ok()
        };
        let alone = send(plain)
            .or_else(|| solver.keys_meeting(&object, &forbidden).iter().find_map(|key| send(key)));
        alone.map_or_else(
            || {
                let mut edit = self.break_rule(id, &[Fact::has(plain)])?;
                self.list_unless_alone(inner, NoValue::NotFound, &mut edit);
                Ok(edit)
            },
            Ok,
        )
    }
}
