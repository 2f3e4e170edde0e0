//! The cases for unions and conditions, whose rules apply to some values only.

use super::cursor::{Demand, Start};
use super::{Walker, name};
use crate::budget::NoValue;
use crate::schema::{NodeId, RuleId, Types};
use crate::solve::Fact;
use crate::{Kind, Verdict};

/// How many pairs of `oneOf` branches are searched for a value that passes both.
const OVERLAPS_TRIED: usize = 256;

impl<'a> Walker<'a> {
    pub(super) fn union_cases(&mut self, id: RuleId, branches: &[NodeId], exclusive: bool) {
        let labels = name::branch_labels(self.schema, branches);
        // "A thing or null" is how generators spell an optional value, so its paths need no branch.
        let is_optional = branches
            .iter()
            .filter(|branch| self.schema.nodes[**branch].types() != Types::NULL)
            .count()
            == 1;
        for (&branch, label) in branches.iter().zip(&labels) {
            let others_fail = branches
                .iter()
                .filter(|other| **other != branch)
                .map(|other| Fact::Fails(*other))
                .collect();
            // In a union such as "any string or a number", the number gets a case of its own, even where
            // `valid-optional` makes the same call.
            let schema = self.schema;
            let is_free = |branch: &NodeId| schema.nodes[*branch].is_free_string();
            let optional = self.place.optional.clone();
            self.place
                .optional
                .take_if(|_| !is_optional && !is_free(&branch) && branches.iter().any(is_free));
            self.walk_branch(
                branch,
                (label, !is_optional),
                vec![Fact::Passes(branch)],
                others_fail,
            );
            self.place.optional = optional;
        }
        if exclusive {
            self.overlap_case(id, branches);
        }
    }

    /// Walks a subschema that applies when `condition` holds.
    pub(super) fn walk_condition(&mut self, node: NodeId, label: &str, condition: Fact<'a>) {
        self.walk_branch(node, (label, true), vec![condition, Fact::Passes(node)], Vec::new());
    }

    /// Moves to a call in which `choices` hold, and in which the other branches fail if they can,
    /// since only then does the call depend on this branch.
    fn walk_branch(
        &mut self,
        node: NodeId,
        (label, is_in_path): (&str, bool),
        choices: Vec<Fact<'a>>,
        others_fail: Vec<Fact<'a>>,
    ) {
        let level = self.cursor.level();
        let outer = (level.choices.len(), level.overlaps.len(), self.place.path.len());
        level.choices.extend(choices.iter().chain(&others_fail).cloned());
        let mut edit = self.enter_branch();
        if edit.is_err() && !others_fail.is_empty() {
            let level = self.cursor.level();
            level.choices.truncate(outer.0 + choices.len());
            level.overlaps.extend(others_fail);
            edit = self.enter_branch();
        }
        let current = Some(self.current_call());
        let before = std::mem::replace(&mut self.place.before, current);
        let other = self.place.other.take();
        let draft = self.draft(
            Kind::ValidMember,
            Verdict::Accept,
            self.pointer(node),
            &format!("takes the branch `{label}`"),
        );
        let draft = draft.map(|draft| draft.suffixed(&format!("@{label}")));
        if is_in_path {
            self.place.path += &format!("@{label}");
        }
        match edit {
            Ok(edit) => self.with_edit(Some(edit), |walker| {
                draft.into_iter().for_each(|draft| walker.record_current(draft));
                walker.walk(node);
            }),
            Err(why) => {
                self.cursor.level().choices.truncate(outer.0);
                self.closed_branch_case(node, &choices[..choices.len() - 1], why);
            }
        }
        (self.place.before, self.place.other) = (before, other);
        self.place.path.truncate(outer.2);
        let level = self.cursor.level();
        level.choices.truncate(outer.0);
        level.overlaps.truncate(outer.1);
    }

    fn enter_branch(&mut self) -> Result<super::Edit, NoValue> {
        let mut unchanged = self.cursor.set(self.cursor.value().cloned());
        if self.is_in_known_value() && self.cursor.meets(&mut unchanged, Demand::Valid).is_ok() {
            return Ok(unchanged);
        }
        if self.is_in_known_value() {
            return self.cursor.find_from(Start::Reused, &[], Demand::Valid);
        }
        self.cursor.find_from(Start::Fresh(0), &[], Demand::Valid)
    }

    /// The case for a branch that no valid call takes. With `"then": false`, say, meeting the `if` is invalid.
    fn closed_branch_case(&mut self, node: NodeId, condition: &[Fact<'a>], why: NoValue) {
        let schema = self.schema;
        let Some(draft) =
            self.violation_draft(self.pointer(node), "meets a condition that no valid call meets")
        else {
            return;
        };
        if condition.is_empty() {
            return self.give_up_on(node, why.reason());
        }
        let edit = schema.rules_of(node).find_map(|(id, _)| {
            self.cursor
                .find(
                    &[condition, &[Fact::Passes(node), Fact::Breaks(id)]].concat(),
                    Demand::BreaksOnly(id),
                )
                .ok()
        });
        match edit {
            Some(edit) => self.record(draft, Ok(edit)),
            None => self.give_up_on(node, why.reason()),
        }
    }

    fn overlap_case(&mut self, id: RuleId, branches: &[NodeId]) {
        let schema = self.schema;
        let Some(draft) =
            self.violation_draft(schema.pointer(id), "passes two branches of `oneOf`")
        else {
            return;
        };
        let tag_name = name::common_tag(schema, branches);
        let marks: Vec<_> = branches
            .iter()
            .map(|branch| {
                let types = schema
                    .conjuncts(*branch)
                    .fold(Types::ALL, |types, node| types.and(node.types()));
                let tag = tag_name.filter(|name| {
                    types == Types::OBJECT
                        && schema
                            .conjuncts(*branch)
                            .any(|node| node.required().any(|required| required == *name))
                });
                (
                    types,
                    schema.constant(*branch),
                    tag.and_then(|name| name::tag(schema, *branch, name)),
                )
            })
            .collect();
        let differ = |one: Option<_>, other: Option<_>| {
            one.zip(other).is_some_and(|(one, other)| one != other)
        };
        let pairs = (0..branches.len())
            .flat_map(|second| (0..second).map(move |first| (first, second)))
            .filter(|&(first, second)| {
                let (one, other) = (marks[first], marks[second]);
                one.0.meets(other.0) && !differ(one.1, other.1) && !differ(one.2, other.2)
            });
        let mut worst = NoValue::Impossible;
        for (tried, (first, second)) in pairs.enumerate() {
            if tried == OVERLAPS_TRIED {
                worst = worst.max(NoValue::TooMuchWork);
                break;
            }
            match self.cursor.find(
                &[Fact::Breaks(id), Fact::Passes(branches[first]), Fact::Passes(branches[second])],
                Demand::BreaksOnly(id),
            ) {
                Ok(edit) => {
                    return self.record(draft.suffixed("+oneOf"), Ok(edit));
                }
                Err(why) => worst = worst.max(why),
            }
        }
        // Branches that cannot overlap leave nothing to test.
        if worst != NoValue::Impossible {
            self.record(draft, Err(worst));
        }
    }
}
