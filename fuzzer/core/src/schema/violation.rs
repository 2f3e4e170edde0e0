//! Which rule an invalid value breaks, and where in the value.

use serde_json::Value;

use super::{Checker, NodeId, Rule, RuleId, Truth, Types};
use crate::json;

pub struct Violation<'v> {
    /// The JSON pointer to `value`, within the value that was checked.
    pub place: String,
    pub value: &'v Value,
    pub rule: RuleId,
}

impl Checker<'_> {
    /// The innermost rule under `node` that `value` surely breaks.
    pub fn violation<'v>(&self, node: NodeId, value: &'v Value) -> Option<Violation<'v>> {
        if self.schema.nodes[node].nullable && value.is_null() {
            return None;
        }
        let mut rules = self.schema.rules_of(node).filter(|(_, keyword)| !keyword.disputed);
        let (rule, _) = rules.find(|(id, _)| self.keeps(*id, value) == Truth::No)?;
        self.cause(rule, value).or(Some(Violation { place: String::new(), value, rule }))
    }

    /// Looks inside a broken rule, if one subschema is plainly to blame.
    fn cause<'v>(&self, id: RuleId, value: &'v Value) -> Option<Violation<'v>> {
        let in_part = |step: &str, node, part| {
            let inner = self.violation(node, part)?;
            Some(Violation { place: json::pointer("", step) + &inner.place, ..inner })
        };
        match (&self.schema.keyword(id).rule, value) {
            (Rule::Ref(node) | Rule::All(node) | Rule::When { then: node, .. }, _) => {
                self.violation(*node, value)
            }
            (Rule::If { test, then, otherwise }, _) => {
                let branch = if self.passes(*test, value) == Truth::Yes { then } else { otherwise };
                self.violation((*branch)?, value)
            }
            (Rule::Union { branches, .. }, _) => self.in_intended_branch(branches, value),
            (Rule::Members(members), Value::Object(object)) => {
                json::sorted(object).into_iter().find_map(|(key, member)| {
                    let mut nodes = Vec::new();
                    members.for_key(key, |node| nodes.push(node));
                    nodes.into_iter().find_map(|node| in_part(key, node, member))
                })
            }
            (Rule::UnevaluatedMembers(rest), Value::Object(object)) => {
                let mut members = json::sorted(object).into_iter();
                members.find_map(|(key, member)| {
                    self.is_unevaluated(id, value, key).then(|| in_part(key, *rest, member))?
                })
            }
            (Rule::Items(items), Value::Array(array)) => array
                .iter()
                .enumerate()
                .find_map(|(index, item)| in_part(&index.to_string(), items.at(index)?, item)),
            _ => None,
        }
    }

    /// The violation in the only branch that takes the value's type and, if it has one, its tag.
    fn in_intended_branch<'v>(
        &self,
        branches: &[NodeId],
        value: &'v Value,
    ) -> Option<Violation<'v>> {
        let takes_type = |branch: &NodeId| {
            self.schema.conjuncts(*branch).all(|node| node.types().meets(Types::of(value)))
        };
        let takes_tags = |branch: &NodeId| {
            let members = self.schema.conjuncts(*branch).filter_map(|node| node.members());
            members.flat_map(|members| &members.named).all(|(name, node)| {
                let tag = self.schema.constant(*node);
                tag.zip(value.get(name)).is_none_or(|(tag, sent)| json::equal(tag, sent))
            })
        };
        let mut meant: Vec<_> = branches.iter().copied().filter(takes_type).collect();
        if meant.len() > 1 {
            meant.retain(takes_tags);
        }
        if let [only] = meant[..] { self.violation(only, value) } else { None }
    }
}
