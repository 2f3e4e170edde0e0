//! The cases for the items of an array.

use super::cursor::Demand;
use super::{CaseDraft, Walker};
use crate::schema::{Bound, Items, NodeId, Rule, RuleId, Side};
use crate::solve::{Fact, PathStep};
use crate::{Kind, Verdict};

impl Walker<'_> {
    pub(super) fn item_cases(&mut self, items: &Items) {
        for (index, node) in items.prefix.iter().enumerate() {
            self.cases_for_item(index, &format!("[{index}]"), *node);
        }
        if let Some(rest) = items.rest {
            self.cases_for_item(items.prefix.len(), "[]", rest);
        }
    }

    pub(super) fn unevaluated_item_cases(&mut self, array: NodeId, rest: NodeId) {
        let scope = self.schema.in_place(array, |rule| !matches!(rule, Rule::Not(_)));
        let rules = scope.into_iter().flat_map(|node| self.schema.nodes[node].rules());
        let covered = rules.map(|rule| match rule {
            Rule::Items(items) => items.prefix.len(),
            Rule::Contains { count, .. } if count.side == Side::Min => {
                count.edge().clamp(0, 1_000) as usize
            }
            _ => 0,
        });
        self.cases_for_item(covered.max().unwrap_or(0), "[]", rest);
    }

    fn cases_for_item(&mut self, index: usize, label: &str, node: NodeId) {
        self.at_part(PathStep::Index(index), Some(node), label, |walker| {
            let is_new = walker.cursor.value().is_none();
            match walker.fill() {
                Ok(edit) => walker.with_edit(edit, |walker| walker.walk_part(node, is_new)),
                Err(why) => walker.forbidden_part_case(node, why),
            }
        });
    }

    pub(super) fn contains_cases(&mut self, id: RuleId, node: NodeId, count: &Bound) {
        let exactly = |size: i64| {
            [Side::Min, Side::Max]
                .map(|side| Fact::Contains(node, Bound::size(count.measure, side, size as usize)))
        };
        let (kind, amount) = if count.side == Side::Min {
            (Kind::BoundaryMin, "few")
        } else {
            (Kind::BoundaryMax, "many")
        };
        let suffixed =
            |draft: CaseDraft| draft.suffixed(&format!("+{}", self.schema.keyword(id).name));
        let pointer = self.schema.pointer(id);
        let inside = self
            .draft(
                kind,
                Verdict::Accept,
                pointer.clone(),
                &format!("has as {amount} matching items as it may"),
            )
            .map(suffixed);
        let outside = self
            .violation_draft(pointer, &format!("has too {amount} matching items"))
            .map(suffixed);
        if let Some(draft) = inside
            && self.schema.keyword(id).name != "contains"
        {
            let edit = self.cursor.find(&exactly(count.edge()), Demand::Valid);
            self.record(draft, edit);
        }
        let past = count.opposite().edge();
        if let Some(draft) = outside
            && past >= 0
        {
            let edit = self.break_rule(id, &exactly(past)).or_else(|_| self.break_rule(id, &[]));
            self.record(draft, edit);
        }
    }
}
