//! Walks two schemas side by side. Whether a change tightens or loosens is settled by finding a value.

use std::collections::HashSet;

use serde_json::Value;

use super::change::{Change, Effect, Harm, NEW, OLD, Role};
use super::view::{self, View, keys};
use super::witness::{Descent, Merged, WitnessSearch};
use super::words;
use crate::limits;
use crate::pattern::Patterns;
use crate::schema::{Loaded, NodeId, Rule, RuleId, Schema, Types};
use crate::solve::{Alternatives, Fact};

/// The step of a path to the undeclared properties, as in test names.
pub(super) const UNDECLARED: &str = "{}";

pub(super) struct Comparison<'a> {
    pub(super) schema: &'a Schema<'a>,
    pub(super) role: Role,
    pub(super) search: WitnessSearch<'a>,
    /// Each pair of subschemas is compared once, on the first path that leads to it.
    compared: HashSet<[Vec<NodeId>; 2]>,
    pub(super) changes: Vec<Change>,
}

/// The value being compared, and what each version says about it.
pub(super) struct ComparedPlace<'p, 'a> {
    pub(super) path: &'p str,
    pub(super) nodes: [&'p [NodeId]; 2],
    pub(super) views: [View<'a>; 2],
    /// The subschemas that apply to it from outside the branches that were taken.
    pub(super) context: [Vec<NodeId>; 2],
}

impl ComparedPlace<'_, '_> {
    pub(super) fn says(&self, what: &str) -> String {
        if self.path.is_empty() { what.to_owned() } else { format!("`{}`: {what}", self.path) }
    }

    /// Every subschema that applies, which is the context of a branch that is taken here.
    pub(super) fn applying(&self) -> [Vec<NodeId>; 2] {
        [OLD, NEW].map(|version| {
            let mut nodes = [&self.context[version][..], &self.views[version].gathered].concat();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        })
    }
}

pub(super) fn schemas(
    role: Role,
    versions: [&Loaded<'_>; 2],
    patterns: &mut Patterns,
) -> Vec<Change> {
    let Some(merged) = Merged::new(versions, patterns) else { return Vec::new() };
    let mut comparison = Comparison {
        schema: &merged.schema,
        role,
        search: WitnessSearch::new(&merged, role),
        compared: HashSet::new(),
        changes: Vec::new(),
    };
    comparison.values([&[merged.roots[OLD]], &[merged.roots[NEW]]], Default::default(), "");
    comparison.changes
}

impl<'a> Comparison<'a> {
    /// Compares the subschemas that `descent` leads to.
    pub(super) fn enter(
        &mut self,
        descent: Descent<'a>,
        nodes: [&[NodeId]; 2],
        context: [Vec<NodeId>; 2],
        path: &str,
    ) {
        self.search.descents.push(descent);
        self.values(nodes, context, path);
        self.search.descents.pop();
    }

    fn values(&mut self, nodes: [&[NodeId]; 2], context: [Vec<NodeId>; 2], path: &str) {
        if self.search.descents.len() > limits::VALUE_DEPTH
            || !self.compared.insert(nodes.map(<[NodeId]>::to_vec))
        {
            return;
        }
        let views = nodes.map(|nodes| View::of(self.schema, nodes));
        let place = ComparedPlace { path, nodes, views, context };
        self.types(&place);
        self.rules(&place);
        self.notes(&place);
        self.branches(&place);
        self.parts(&place);
        // Last, so that a definition is reported where it always applies, if there is such a place.
        self.conditions(&place);
    }

    fn types(&mut self, place: &ComparedPlace<'_, 'a>) {
        let types = place.views.each_ref().map(|view| view.types);
        if types[OLD] != types[NEW] {
            let [before, after] = types.map(|types| types.map(|types| types.names().join(" or ")));
            let outside =
                types.map(|types| vec![vec![Fact::Is(types.unwrap_or(Types::ALL).complement())]]);
            self.judge(place.says(&words::transition("type", before, after)), outside);
        }
    }

    fn rules(&mut self, place: &ComparedPlace<'_, 'a>) {
        for key in keys(place.views.each_ref().map(|view| &view.rules)) {
            let rules = place.views.each_ref().map(|view| view.rules_named(key));
            if rules.iter().copied().flatten().any(|(id, _)| self.is_condition(*id)) {
                continue;
            }
            let breaking =
                rules.map(|rules| rules.iter().map(|(id, _)| vec![Fact::Breaks(*id)]).collect());
            let operands =
                rules.map(|rules| rules.iter().map(|(_, operand)| operand).collect::<Vec<_>>());
            if key == view::NEVER && operands[OLD].is_empty() != operands[NEW].is_empty() {
                let what = if operands[OLD].is_empty() { "now refused" } else { "now allowed" };
                let subject = match place.path.strip_suffix(UNDECLARED) {
                    None => place.says("every value is"),
                    Some("") => "undeclared properties are".to_owned(),
                    Some(object) => {
                        format!("`{}`: undeclared properties are", object.trim_end_matches('.'))
                    }
                };
                self.judge(format!("{subject} {what}"), breaking);
            } else if operands[OLD] != operands[NEW] {
                self.judge(place.says(&words::describe(key, &operands)), breaking);
            } else if rules[NEW].iter().any(|(id, _)| self.has_subschema(*id)) {
                self.judge_definition(place, key, breaking);
            }
        }
    }

    fn has_subschema(&self, id: RuleId) -> bool {
        use Rule::{Contains, Names, Not, UnevaluatedItems, UnevaluatedMembers};
        matches!(
            self.schema.keyword(id).rule,
            Names(_) | Contains { .. } | Not(_) | UnevaluatedMembers(_) | UnevaluatedItems(_)
        )
    }

    fn notes(&mut self, place: &ComparedPlace<'_, 'a>) {
        for key in keys(place.views.each_ref().map(|view| &view.notes)) {
            let notes =
                place.views.each_ref().map(|view| view.notes.get(key).cloned().unwrap_or_default());
            if notes[OLD] == notes[NEW] {
                continue;
            }
            self.changes.push(match view::WORDING.contains(key) {
                true => Change::new(Effect::Wording, place.says(&format!("the {key}"))),
                false => Change::new(Effect::Changed, place.says(&words::describe(key, &notes)))
                    .with_harm(self.harm_of_note(place, key, &notes)),
            });
        }
    }

    /// Only some validators enforce `format` and `nullable`, so no value can prove the harm.
    fn harm_of_note(
        &self,
        place: &ComparedPlace<'_, 'a>,
        key: &str,
        notes: &[Vec<&Value>; 2],
    ) -> Harm {
        let (sent, expected) = (&notes[self.role.sender()], &notes[self.role.receiver()]);
        let is_harmful = match key {
            "format" => expected.iter().any(|format| !sent.contains(format)),
            "nullable" => {
                sent.contains(&&Value::Bool(true))
                    && self.search.refuses(place.nodes[self.role.receiver()], &Value::Null)
            }
            _ => false,
        };
        let reason = match (key, self.role) {
            _ if !is_harmful => return Harm::NoneFound,
            ("format", Role::Call) => {
                "a server that checks `format` may refuse what it took before"
            }
            ("format", Role::Result) => "a caller that relies on the old `format` may not read it",
            (_, Role::Call) => "a caller that honours `nullable` may send null, which is refused",
            (_, Role::Result) => "a server that honours `nullable` may now return null",
        };
        Harm::Possible(reason.to_owned())
    }

    fn branches(&mut self, place: &ComparedPlace<'_, 'a>) {
        let ComparedPlace { path, nodes, views, .. } = place;
        for label in keys(views.each_ref().map(|view| &view.branches)) {
            let branches = views.each_ref().map(|view| view.branches.get(label).copied());
            if let [Some(old), Some(new)] = branches {
                let descent = Descent::Given([old, new].map(Fact::Passes));
                self.enter(descent, [&[old], &[new]], place.applying(), &format!("{path}@{label}"));
                continue;
            }
            let refused_by = |version: usize| {
                let branch = branches[1 - version];
                // A union that is new as a whole refuses whatever none of its branches takes.
                if branch.is_none() && !views[1 - version].branches.is_empty() {
                    return Vec::new();
                }
                let goal = |node: &NodeId| {
                    branch.map(Fact::Passes).into_iter().chain([Fact::Fails(*node)]).collect()
                };
                nodes[version].iter().map(goal).collect()
            };
            let [before, after] = branches.map(|branch| branch.map(|_| format!("`{label}`")));
            self.judge(
                place.says(&words::transition("the branch", before, after)),
                [OLD, NEW].map(refused_by),
            );
        }
    }

    fn judge(&mut self, what: String, refused_by: [Alternatives<'a>; 2]) {
        let change = self.classify(what, refused_by);
        self.changes.push(change);
    }

    /// The same text can refer to a definition that has changed. Only a value can show that it has.
    pub(super) fn judge_definition(
        &mut self,
        place: &ComparedPlace<'_, 'a>,
        key: &str,
        refused_by: [Alternatives<'a>; 2],
    ) {
        let what = place.says(&format!("a definition under {key} changed"));
        let change = self.classify(what, refused_by);
        if change.effect != Effect::Changed || change.harm.is_breaking() {
            self.changes.push(change);
        }
    }

    /// Tells a tightening from a loosening. For each version, it takes the goals whose values that version refuses.
    pub(super) fn classify(
        &self,
        what: String,
        [refused_by_old, refused_by_new]: [Alternatives<'a>; 2],
    ) -> Change {
        let lost = self.search.only_for(OLD, refused_by_new);
        let gained = self.search.only_for(NEW, refused_by_old);
        let effect = match (&lost, &gained) {
            (Ok(_), Err(_)) => Effect::Tightened,
            (Err(_), Ok(_)) => Effect::Loosened,
            _ => Effect::Changed,
        };
        let witness = if self.role.sender() == OLD { lost } else { gained };
        Change { effect, what, harm: self.search.harm(witness) }
    }
}
