//! Compares the properties and the items of a value, and judges the properties that come and go.

use std::collections::BTreeMap;

use super::change::{Change, Effect, Harm, NEW, OLD, Role};
use super::compare::{ComparedPlace, Comparison, UNDECLARED};
use super::view::{self, Selector, View, keys};
use super::witness::Descent;
use crate::cases::name;
use crate::schema::{NodeId, Rule, Types};
use crate::solve::{Fact, PathStep};
use crate::{json, text};

/// A property that only one version declares, with what is needed to tell whether it was renamed.
struct Unpaired<'a> {
    name: &'a str,
    /// The name without its case and punctuation.
    letters: String,
    types: Types,
    rules_digest: u64,
}

/// The added property that a removed one may have become.
#[derive(Clone, Copy)]
struct Successor<'a> {
    name: &'a str,
    /// Whether the two have more in common than a type.
    is_likely: bool,
}

impl Unpaired<'_> {
    /// How likely the two are to be one property. Greater is likelier.
    fn similarity(&self, other: &Self) -> Option<(bool, bool)> {
        let is_named_alike =
            self.letters.starts_with(&other.letters) || other.letters.starts_with(&self.letters);
        let is_typed_alike = self.types.and(other.types).meets(Types::NULL.complement());
        (is_named_alike || is_typed_alike)
            .then_some((is_named_alike, self.rules_digest == other.rules_digest))
    }
}

impl<'a> Comparison<'a> {
    pub(super) fn parts(&mut self, place: &ComparedPlace<'_, 'a>) {
        let applying = place.applying();
        let mut unpaired = [Vec::new(), Vec::new()];
        for part in keys(place.views.each_ref().map(|view| &view.parts)) {
            let owner = usize::from(!place.views[OLD].parts.contains_key(part));
            match part {
                Selector::Property(name) if !self.declares(&applying[1 - owner], name) => {
                    unpaired[owner].push(self.unpaired(name, place.views[owner].nodes_for(part)));
                }
                _ => self.shared_part(place, part, owner),
            }
        }
        let new_names = self.new_names(&unpaired);
        for (owner, effect) in [(OLD, Effect::Removed), (NEW, Effect::Added)] {
            for Unpaired { name, .. } in &unpaired[owner] {
                let mut harm = self.harm_of_unpaired(&applying, name, owner);
                if owner == OLD && harm == Harm::NoneFound {
                    harm = self.harm_of_loss(place, &applying, name, new_names.get(name).copied());
                }
                let what = format!("the property `{}`", property_path(place.path, name));
                self.changes.push(Change { effect, what, harm });
            }
        }
    }

    fn shared_part(&mut self, place: &ComparedPlace<'_, 'a>, part: &Selector<'a>, owner: usize) {
        let ComparedPlace { path, nodes, views, context } = place;
        let new_key = |source: Option<&str>| {
            let patterned = nodes[owner]
                .iter()
                .flat_map(|node| self.schema.in_place(*node, |_| true))
                .filter_map(|node| self.schema.nodes[node].members());
            let pattern = patterned
                .flat_map(|members| &members.patterned)
                .map(|(pattern, _)| &**pattern)
                .find(|pattern| Some(&*pattern.source) == source);
            let goal: Vec<_> = nodes[owner].iter().copied().map(Fact::Passes).collect();
            self.search.solver.new_key(&goal, pattern).map(|key| PathStep::key(&key))
        };
        let (Ok(step), path) = (match part {
            Selector::Property(name) => (Ok(PathStep::key(name)), property_path(path, name)),
            Selector::Patterned(source) => {
                (new_key(Some(source)), join(path, &format!("{{{source}}}")))
            }
            Selector::OtherProperties => (new_key(None), join(path, UNDECLARED)),
            Selector::Item(index) => (Ok(PathStep::Index(*index)), format!("{path}[{index}]")),
            Selector::OtherItems => (Ok(views[owner].other_item()), format!("{path}[]")),
        }) else {
            return;
        };
        let inner = views.each_ref().map(|view| view.nodes_for(part));
        let context = context
            .each_ref()
            .map(|nodes| View::of(self.schema, &self.nodes_at(nodes, &step)).gathered);
        self.enter(Descent::Child(step), inner, context, &path);
    }

    /// Whether the sender can now make a value that the receiver refuses for its property `name`.
    fn harm_of_unpaired(&self, applying: &[Vec<NodeId>; 2], name: &'a str, owner: usize) -> Harm {
        let (sender, receiver) = (self.role.sender(), self.role.receiver());
        let step = PathStep::key(name);
        // Nobody has reason to send a name that their schema does not declare, unless it demands
        // the name, or says what such properties hold.
        let has_rules = |node: &NodeId| !self.schema.nodes[*node].keywords.is_empty();
        let is_sent = owner == sender
            || self.requires(&applying[sender], name)
            || self.nodes_at(&applying[sender], &step).iter().any(has_rules);
        if !is_sent {
            return Harm::NoneFound;
        }
        let mut alternatives = Vec::new();
        for node in self.nodes_at(&applying[receiver], &step) {
            alternatives.push(vec![Fact::Child(step.clone(), vec![Fact::Fails(node)])]);
        }
        if self.role == Role::Result && owner == sender {
            let rules = applying[receiver].iter().flat_map(|node| self.schema.rules_of(*node));
            for (id, keyword) in rules {
                if matches!(keyword.rule, Rule::UnevaluatedMembers(_) | Rule::Names(_)) {
                    alternatives.push(vec![Fact::has(name), Fact::Breaks(id)]);
                }
            }
        }
        self.search.harm(self.search.only_for(sender, alternatives))
    }

    /// What a removed property can cost even though every value stays valid.
    fn harm_of_loss(
        &self,
        place: &ComparedPlace<'_, 'a>,
        applying: &[Vec<NodeId>; 2],
        name: &str,
        successor: Option<Successor<'_>>,
    ) -> Harm {
        let new_name = successor.map(|successor| successor.name);
        // A change to `required` or to `type` has a line and a witness of its own.
        let demanded = if self.role == Role::Call { new_name } else { Some(name) };
        if demanded.is_some_and(|name| self.requires(&applying[self.role.receiver()], name))
            || place.views[NEW].types.is_some_and(|types| !types.meets(Types::OBJECT))
        {
            return Harm::NoneFound;
        }
        Harm::Possible(match (self.role, new_name.map(|name| property_path(place.path, name))) {
            (Role::Call, None) => return Harm::NoneFound,
            (Role::Call, Some(new)) if successor.is_some_and(|successor| successor.is_likely) => {
                return Harm::Renamed(new);
            }
            (Role::Call, Some(new)) => {
                format!(
                    "if it was renamed to `{new}`, a call with the old name is valid but ignored"
                )
            }
            (Role::Result, None) => "a caller that reads it will no longer find it".to_owned(),
            (Role::Result, Some(new)) => {
                format!(
                    "if it was renamed to `{new}`, a caller that reads the old name finds nothing"
                )
            }
        })
    }

    fn unpaired(&self, name: &'a str, nodes: &[NodeId]) -> Unpaired<'a> {
        let view = View::of(self.schema, nodes);
        let rules = nodes.iter().map(|node| view::without_wording(self.schema.nodes[*node].source));
        Unpaired {
            name,
            letters: name
                .to_lowercase()
                .chars()
                .filter(|letter| letter.is_alphanumeric())
                .collect(),
            types: view.types.unwrap_or(Types::ALL),
            rules_digest: text::digest(json::compact(&rules.collect()).as_bytes()),
        }
    }

    /// For each removed property, the added one that is most like it.
    fn new_names(
        &self,
        [removed, added]: &[Vec<Unpaired<'a>>; 2],
    ) -> BTreeMap<&'a str, Successor<'a>> {
        let budget = &self.search.solver.budget;
        let most_similar = |old: &Unpaired<'a>| {
            budget.spend(added.len() as u64).then_some(())?;
            let scored = added.iter().filter_map(|new| Some((old.similarity(new)?, new.name)));
            let ((is_named_alike, has_same_rules), name) = scored.max()?;
            Some((old.name, Successor { name, is_likely: is_named_alike || has_same_rules }))
        };
        budget.top_up();
        budget
            .attempt(|| Some(removed.iter().filter_map(most_similar).collect()))
            .unwrap_or_default()
    }

    fn declares(&self, nodes: &[NodeId], name: &str) -> bool {
        let mut members = nodes.iter().filter_map(|node| self.schema.nodes[*node].members());
        members.any(|members| members.named.contains_key(name))
    }

    fn requires(&self, nodes: &[NodeId], name: &str) -> bool {
        nodes.iter().flat_map(|node| self.schema.nodes[*node].required()).any(|other| other == name)
    }

    /// The subschemas that `nodes` apply to one part of their value.
    fn nodes_at(&self, nodes: &[NodeId], step: &PathStep) -> Vec<NodeId> {
        let mut found = Vec::new();
        for rule in nodes.iter().flat_map(|node| self.schema.nodes[*node].rules()) {
            match (rule, step) {
                (Rule::Members(members), PathStep::Key(key)) => {
                    members.for_key(key, |node| found.push(node));
                }
                (Rule::Items(items), PathStep::Index(index)) => found.extend(items.at(*index)),
                _ => {}
            }
        }
        found
    }
}

fn property_path(parent: &str, name: &str) -> String {
    join(parent, &name::word(name))
}

fn join(parent: &str, step: &str) -> String {
    if parent.is_empty() { step.to_owned() } else { format!("{parent}.{step}") }
}
