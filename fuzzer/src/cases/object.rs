//! The cases for the properties of an object.

use serde_json::Value;
use std::collections::HashMap;

use super::cursor::Demand;
use super::{CaseDraft, Walker, name};
use crate::budget::NoValue;
use crate::schema::{Members, NodeId, Rule, RuleId, Types};
use crate::solve::{Fact, PathStep};
use crate::{Kind, Verdict};

impl<'a> Walker<'a> {
    pub(super) fn member_cases(&mut self, node: NodeId, members: &'a Members<'a>) {
        let required: HashMap<_, _> = self
            .schema
            .rules_of(node)
            .filter_map(|(id, keyword)| match keyword.rule {
                Rule::Required(name) if !keyword.disputed => Some((name, id)),
                _ => None,
            })
            .collect();
        for (&key, &child) in &members.named {
            self.property_cases(key, &name::word(key), child, required.get(key).copied());
        }
        for (pattern, child) in &members.patterned {
            match self.solver.new_key(&self.cursor.goal(), Some(pattern)) {
                Ok(key) => {
                    self.property_cases(&key, &format!("{{{}}}", name::word(&key)), *child, None)
                }
                Err(why) => self.give_up_on(*child, why.reason()),
            }
        }
        self.extra_field_cases(node, members.additional);
    }

    fn property_cases(&mut self, key: &str, label: &str, child: NodeId, required: Option<RuleId>) {
        if self.collector.is_full() {
            return self.give_up_on(child, "the tool is past the limit on cases");
        }
        self.at_part(PathStep::key(key), Some(child), label, |walker| match walker.fill() {
            Ok(edit) => {
                if edit.is_none() && required.is_none() {
                    walker.absent_case(child, key);
                }
                walker.with_edit(edit, |walker| {
                    required.inspect(|id| walker.missing_case(*id, key));
                    walker.null_case(child);
                    walker.walk_part(child, required.is_none());
                });
            }
            Err(why) => walker.forbidden_part_case(child, why),
        });
    }

    /// Walks a part that the call has, and makes its `valid-optional` if it could be left out.
    pub(super) fn walk_part(&mut self, node: NodeId, is_optional: bool) {
        self.place.optional =
            (is_optional && self.settings.plans(Kind::ValidOptional)).then(|| self.current_call());
        self.walk(node);
        if self.place.optional.take().is_some()
            && let Some(draft) = self.draft(
                Kind::ValidOptional,
                Verdict::Accept,
                self.pointer(node),
                "is optional, and is sent",
            )
        {
            self.record_current(draft);
        }
    }

    /// For an optional property that even the smallest call has, to meet `minProperties` say.
    fn absent_case(&mut self, node: NodeId, key: &str) {
        if let Some(draft) = self.draft(
            Kind::ValidOptional,
            Verdict::Accept,
            self.pointer(node),
            "is optional, and is left out",
        ) && !self.is_in_known_value()
            && let Ok(edit) = self.cursor.find_above(&[Fact::Lacks(key)], Demand::Valid)
        {
            self.record(draft.suffixed("+absent"), Ok(edit));
        }
    }

    fn missing_case(&mut self, id: RuleId, key: &str) {
        let Some(draft) = self.draft(
            Kind::MissingRequired,
            Verdict::Reject,
            self.schema.pointer(id),
            "is required, and is left out",
        ) else {
            return;
        };
        let mut removal = self.cursor.set(None);
        let edit = match self.cursor.meets(&mut removal, Demand::BreaksOnly(id)) {
            Ok(()) => Ok(removal),
            Err(_) => self
                .cursor
                .find_above(&[Fact::Breaks(id), Fact::Lacks(key)], Demand::BreaksOnly(id))
                .or_else(|why| {
                    self.cursor.meets(&mut removal, Demand::Invalid).map_err(|_| why)?;
                    self.list_unless_alone(id, why, &mut removal);
                    Ok(removal)
                }),
        };
        self.record(draft, edit);
    }

    /// A required name that the same subschema declares is tested along with its property.
    pub(super) fn undeclared_required_case(&mut self, id: RuleId, key: &str) {
        if self.schema.nodes[id.node]
            .members()
            .is_some_and(|members| members.named.contains_key(key))
        {
            return;
        }
        self.at_part(PathStep::key(key), None, &name::word(key), |walker| {
            let edit = walker.fill().ok().flatten();
            walker.with_edit(edit, |walker| walker.missing_case(id, key));
        });
    }

    /// The case for a part that has no valid value. If its schema is `false`, sending it is the case.
    pub(super) fn forbidden_part_case(&mut self, node: NodeId, why: NoValue) {
        if !matches!(why, NoValue::Impossible) && self.never_rule(node).is_none() {
            return self.give_up_on(node, why.reason());
        }
        let Some(draft) =
            self.violation_draft(self.pointer(node), "is sent, though no value is allowed")
        else {
            return;
        };
        let edit = self.send_forbidden_part(node);
        if self.never_rule(node).is_none() {
            self.give_up_on(node, why.reason());
        }
        if edit.is_ok() || self.never_rule(node).is_some() {
            let controls = Some(vec![self.current_call()]);
            self.record(
                CaseDraft { path: format!("{}+false", draft.path), controls, ..draft },
                edit,
            );
        }
    }

    fn never_rule(&self, node: NodeId) -> Option<RuleId> {
        let nodes = self.schema.in_place(node, |rule| matches!(rule, Rule::Ref(_) | Rule::All(_)));
        nodes
            .into_iter()
            .flat_map(|node| self.schema.rules_of(node))
            .find(|(_, keyword)| matches!(keyword.rule, Rule::Never))
            .map(|(id, _)| id)
    }

    fn send_forbidden_part(&mut self, node: NodeId) -> Result<super::Edit, NoValue> {
        let plain = || [Value::from("sample")];
        let Some(id) = self.never_rule(node) else {
            return self.cursor.first_of(plain(), Demand::Invalid).map_err(|_| NoValue::Impossible);
        };
        self.cursor
            .first_of(plain(), Demand::BreaksOnly(id))
            .or_else(|_| self.cursor.find(&[Fact::Breaks(id)], Demand::BreaksOnly(id)))
            .or_else(|why| self.break_with_others(id, why, plain()).map_err(|_| why))
    }

    /// The `extra-field` case for an object without `properties`, whose walk would otherwise make it.
    pub(super) fn open_object_case(&mut self, id: NodeId) {
        let node = &self.schema.nodes[id];
        let is_object = node.types().meets(Types::OBJECT) && node.types() != Types::ALL
            || id == self.open_refs[0] && self.cursor.depth() == 0;
        let is_plain = !node.rules().any(|rule| {
            matches!(rule, Rule::Members(_) | Rule::UnevaluatedMembers(_) | Rule::Among(_))
        });
        if is_object && is_plain {
            self.extra_field_cases(id, None);
        }
    }

    /// Sends an undeclared property, to which `rest` applies if there is such a rule.
    pub(super) fn extra_field_cases(&mut self, object: NodeId, rest: Option<NodeId>) {
        let key = match self.solver.new_key(&self.cursor.goal(), None) {
            Ok(key) => key,
            Err(why) => {
                return rest.into_iter().for_each(|rest| self.give_up_on(rest, why.reason()));
            }
        };
        let schema_path = self.pointer(rest.unwrap_or(object));
        let controls = Some(vec![self.current_call()]);
        let draft = |walker: &Self, expected| {
            let draft = walker.draft(
                Kind::ExtraField,
                expected,
                schema_path.clone(),
                "has an undeclared property",
            )?;
            Some(CaseDraft { controls: controls.clone(), ..draft })
        };
        if let Some(closed) = rest.filter(|rest| self.never_rule(*rest).is_some()) {
            let Some(draft) = draft(self, Verdict::Reject) else { return };
            return self.at_part(PathStep::key(&key), rest, "{}", |walker| {
                let edit = walker.send_forbidden_part(closed);
                walker.record(draft, edit);
            });
        }
        let draft = draft(self, Verdict::Accept);
        self.at_part(PathStep::key(&key), rest, "{}", |walker| match (walker.fill(), rest) {
            (Ok(edit), _) => walker.with_edit(edit, |walker| {
                draft.into_iter().for_each(|draft| walker.record_current(draft));
                if let Some(rest) = rest {
                    walker.null_case(rest);
                    walker.walk(rest);
                }
            }),
            (Err(why), Some(rest)) if !walker.schema.nodes[rest].keywords.is_empty() => {
                walker.forbidden_part_case(rest, why)
            }
            // Another subschema closes the object, and has the case for that.
            (Err(_), _) => {}
        });
    }

    pub(super) fn dependency_case(&mut self, id: RuleId, trigger: &str, needed: &str) {
        let (trigger, needed) = (name::word(trigger), name::word(needed));
        self.violation(
            id,
            &format!(".{trigger}.{needed}"),
            &format!("has `{trigger}` without `{needed}`"),
        );
    }
}
