//! Compares `if` and `dependentSchemas`. Where both versions have the same test, what follows from it
//! is compared like any other subschema.

use std::collections::BTreeMap;

use serde_json::Value;

use super::change::{Effect, Harm, NEW, OLD};
use super::compare::{ComparedPlace, Comparison};
use super::view::{self, View, keys};
use super::witness::Descent;
use super::words;
use crate::cases::name;
use crate::json;
use crate::schema::{NodeId, Rule, RuleId};
use crate::solve::Fact;

/// The rules of one version that share a test, each with its operand.
type Condition<'v> = Vec<&'v (RuleId, Value)>;

/// One way that a test can go, and the subschemas that apply then.
struct Outcome<'a> {
    label: String,
    given: Fact<'a>,
    nodes: Vec<NodeId>,
}

impl<'a> Comparison<'a> {
    pub(super) fn is_condition(&self, id: RuleId) -> bool {
        matches!(self.schema.keyword(id).rule, Rule::If { .. } | Rule::When { .. })
    }

    pub(super) fn conditions(&mut self, place: &ComparedPlace<'_, 'a>) {
        for key in keys(place.views.each_ref().map(|view| &view.rules)) {
            let by_test = place.views.each_ref().map(|view| self.by_test(view.rules_named(key)));
            let mut unmatched = [Vec::new(), Vec::new()];
            for test in keys(by_test.each_ref()) {
                match by_test.each_ref().map(|conditions| conditions.get(test)) {
                    [Some(old), Some(new)] => {
                        self.same_test(place, [old, new]);
                        if test.contains("$ref") || test.contains("Ref\"") {
                            self.referring_test(place, key, [old, new]);
                        }
                    }
                    [old, new] => {
                        unmatched[OLD].extend(old);
                        unmatched[NEW].extend(new);
                    }
                }
            }
            if unmatched.iter().any(|conditions| !conditions.is_empty()) {
                self.other_tests(place, key, &unmatched);
            }
        }
    }

    fn by_test<'v>(&self, rules: &'v [(RuleId, Value)]) -> BTreeMap<String, Condition<'v>> {
        let mut conditions = BTreeMap::<_, Vec<_>>::new();
        for rule in rules {
            let test = match self.schema.keyword(rule.0).rule {
                Rule::If { test, .. } => {
                    json::compact(&view::without_wording(self.schema.nodes[test].source))
                }
                Rule::When { trigger, .. } => trigger.to_owned(),
                _ => continue,
            };
            conditions.entry(test).or_default().push(rule);
        }
        conditions
    }

    fn outcomes(&self, condition: &Condition<'_>) -> Vec<Outcome<'a>> {
        let mut outcomes: Vec<Outcome<'a>> = Vec::new();
        for (id, _) in condition {
            let sides = match self.schema.keyword(*id).rule {
                Rule::If { test, then, otherwise } => vec![
                    ("then".to_owned(), Fact::Passes(test), then),
                    ("else".to_owned(), Fact::Fails(test), otherwise),
                ],
                Rule::When { trigger, then } => {
                    vec![(name::word(trigger), Fact::has(trigger), Some(then))]
                }
                _ => continue,
            };
            for (index, (label, given, node)) in sides.into_iter().enumerate() {
                if index == outcomes.len() {
                    outcomes.push(Outcome { label, given, nodes: Vec::new() });
                }
                outcomes[index].nodes.extend(node);
            }
        }
        outcomes
    }

    fn same_test(&mut self, place: &ComparedPlace<'_, 'a>, conditions: [&Condition<'_>; 2]) {
        let [old, new] = conditions.map(|condition| self.outcomes(condition));
        for (old, new) in old.into_iter().zip(new) {
            let path = format!("{}@{}", place.path, old.label);
            let descent = Descent::Given([old.given, new.given]);
            self.enter(descent, [&old.nodes, &new.nodes], place.applying(), &path);
        }
    }

    /// Looks for a value on which a test goes one way in one version, and the other way in the other.
    fn referring_test(
        &mut self,
        place: &ComparedPlace<'_, 'a>,
        key: &str,
        both: [&Condition<'_>; 2],
    ) {
        let [old, new] = both.map(|condition| self.outcomes(condition));
        let refused_by = both.map(|condition| {
            let mut goals = Vec::new();
            for (old, new) in old.iter().zip(new.iter().rev()).filter(|(a, b)| a.label != b.label) {
                for (id, _) in condition {
                    goals.push(vec![old.given.clone(), new.given.clone(), Fact::Breaks(*id)]);
                }
            }
            goals
        });
        self.judge_definition(place, key, refused_by);
    }

    /// Conditions that were added, removed or given another test are reported whole.
    fn other_tests(
        &mut self,
        place: &ComparedPlace<'_, 'a>,
        key: &str,
        unmatched: &[Vec<&Condition<'_>>; 2],
    ) {
        let rules = unmatched.each_ref().map(|conditions| conditions.iter().copied().flatten());
        let operands = rules.clone().map(|rules| rules.map(|(_, operand)| operand).collect());
        let breaking = rules.map(|rules| rules.map(|(id, _)| vec![Fact::Breaks(*id)]).collect());
        let mut change = self.classify(place.says(&words::describe(key, &operands)), breaking);
        if change.harm.is_breaking() {
            // That witness may rest on a property that nobody had reason to send.
            change.harm = self.harm_of_outcomes(place, unmatched);
            if !change.harm.is_breaking() {
                change.effect = Effect::Changed;
            }
        }
        self.changes.push(change);
    }

    /// The worst harm from the conditions that only the receiving version has.
    fn harm_of_outcomes(
        &mut self,
        place: &ComparedPlace<'_, 'a>,
        unmatched: &[Vec<&Condition<'_>>; 2],
    ) -> Harm {
        let (sender, receiver) = (self.role.sender(), self.role.receiver());
        let outcomes = unmatched.each_ref().map(|conditions| {
            conditions.iter().flat_map(|condition| self.outcomes(condition)).collect::<Vec<_>>()
        });
        let mut context = place.applying();
        for outcome in &outcomes[sender] {
            context[sender].extend(View::of(self.schema, &outcome.nodes).gathered);
        }
        let reported = self.changes.len();
        for Outcome { given, nodes: applied, .. } in &outcomes[receiver] {
            let mut nodes: [&[NodeId]; 2] = [&[], &[]];
            nodes[receiver] = applied;
            let descent = Descent::Given([given.clone(), given.clone()]);
            self.enter(descent, nodes, context.clone(), place.path);
        }
        let mut harms = self.changes.drain(reported..).map(|change| change.harm);
        harms.find(Harm::is_breaking).unwrap_or(Harm::NoneFound)
    }
}
