//! Walks two schemas side by side. Whether a change tightens or loosens is settled by finding a call.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::view::{self, Part, View};
use super::{Change, Effect};
use crate::cases::name;
use crate::pattern::Patterns;
use crate::schema::{Loaded, NodeId, Rule, RuleId, Schema, Truth, Types};
use crate::solve::{Fact, Hint, Solver, Step};
use crate::{json, limits};

const OLD: usize = 0;
const NEW: usize = 1;
/// The step of a path to the undeclared properties, as in test names.
const UNDECLARED: &str = "{}";

/// The way from the arguments to the value being compared.
enum Turn {
    Part(Step),
    /// The old and the new branch of a union.
    Branch([NodeId; 2]),
}

struct Comparison<'a> {
    schema: &'a Schema<'a>,
    /// One for the whole tool, so that its limit on work holds however much has changed.
    solver: Solver<'a>,
    versions: [(&'a Loaded<'a>, NodeId); 2],
    turns: Vec<Turn>,
    /// Each pair of subschemas is compared once, on the first path that leads to it.
    compared: HashSet<[Vec<NodeId>; 2]>,
    changes: Vec<Change>,
}

pub(super) fn schemas(old: &Loaded<'_>, new: &Loaded<'_>, patterns: &mut Patterns) -> Vec<Change> {
    let mut schema = Schema::default();
    let [Ok(old_root), Ok(new_root)] =
        [old, new].map(|loaded| schema.add(loaded.schema.nodes[loaded.root].source, patterns))
    else {
        return Vec::new();
    };
    let versions = [(old, old_root), (new, new_root)];
    let mut comparison = Comparison {
        schema: &schema,
        solver: Solver::new(&schema),
        versions,
        turns: Vec::new(),
        compared: HashSet::new(),
        changes: Vec::new(),
    };
    comparison.values([&[old_root], &[new_root]], "");
    comparison.changes
}

impl<'a> Comparison<'a> {
    fn values(&mut self, nodes: [&[NodeId]; 2], path: &str) {
        if self.turns.len() > limits::VALUE_DEPTH
            || !self.compared.insert(nodes.map(<[NodeId]>::to_vec))
        {
            return;
        }
        let views = nodes.map(|nodes| View::of(self.schema, nodes));
        let at = if path.is_empty() { String::new() } else { format!("`{path}`: ") };
        self.types(&views, &at);
        self.rules(&views, &at);
        self.notes(&views, &at);
        self.branches(&views, nodes, path, &at);
        for part in keys(views.each_ref().map(|view| view.parts.keys())) {
            self.part(&views, nodes, part, path);
        }
    }

    fn types(&mut self, views: &[View<'a>; 2], at: &str) {
        let types = views.each_ref().map(|view| view.types);
        if types[OLD] != types[NEW] {
            let [before, after] = types.map(|types| types.map(|types| types.names().join(" or ")));
            let outside =
                types.map(|types| vec![vec![Fact::Is(types.unwrap_or(Types::ALL).complement())]]);
            self.judge(format!("{at}{}", view::transition("type", before, after)), outside);
        }
    }

    fn rules(&mut self, views: &[View<'a>; 2], at: &str) {
        for key in keys(views.each_ref().map(|view| view.rules.keys())) {
            let rules =
                views.each_ref().map(|view| view.rules.get(key).map_or(&[][..], Vec::as_slice));
            let breaking =
                rules.map(|rules| rules.iter().map(|(id, _)| vec![Fact::Breaks(*id)]).collect());
            let operands =
                rules.map(|rules| rules.iter().map(|(_, operand)| operand).collect::<Vec<_>>());
            if key == view::NEVER && operands[OLD].is_empty() != operands[NEW].is_empty() {
                let what = if operands[OLD].is_empty() { "now refused" } else { "now allowed" };
                let subject = at.strip_suffix(&format!("{UNDECLARED}`: ")).map_or_else(
                    || format!("{at}every value is"),
                    |object| match object.trim_matches(['`', '.']) {
                        "" => "undeclared properties are".to_owned(),
                        object => format!("`{object}`: undeclared properties are"),
                    },
                );
                self.judge(format!("{subject} {what}"), breaking);
            } else if operands[OLD] != operands[NEW] {
                self.judge(format!("{at}{}", describe(key, &operands)), breaking);
            } else if rules[NEW].iter().any(|(id, _)| self.has_subschema(*id)) {
                // The same text can refer to a definition that has changed.
                let change =
                    self.classify(format!("{at}a definition under {key} changed"), breaking);
                self.changes.extend(Some(change).filter(|change| {
                    change.effect != Effect::Changed || change.broken_call.is_some()
                }));
            }
        }
    }

    fn has_subschema(&self, id: RuleId) -> bool {
        use Rule::{Contains, If, Names, Not, UnevaluatedItems, UnevaluatedMembers, When};
        matches!(
            self.schema.keyword(id).rule,
            Names(_)
                | When { .. }
                | Contains { .. }
                | Not(_)
                | If { .. }
                | UnevaluatedMembers(_)
                | UnevaluatedItems(_)
        )
    }

    fn notes(&mut self, views: &[View<'a>; 2], at: &str) {
        for key in keys(views.each_ref().map(|view| view.notes.keys())) {
            let notes =
                views.each_ref().map(|view| view.notes.get(key).cloned().unwrap_or_default());
            if notes[OLD] == notes[NEW] {
                continue;
            }
            self.changes.push(match view::WORDING.contains(key) {
                true => Change::new(Effect::Wording, format!("{at}the {key}")),
                false => Change::new(Effect::Changed, format!("{at}{}", describe(key, &notes))),
            });
        }
    }

    fn branches(&mut self, views: &[View<'a>; 2], nodes: [&[NodeId]; 2], path: &str, at: &str) {
        for label in keys(views.each_ref().map(|view| view.branches.keys())) {
            let branches = views.each_ref().map(|view| view.branches.get(label).copied());
            if let [Some(old), Some(new)] = branches {
                self.turns.push(Turn::Branch([old, new]));
                self.values([&[old], &[new]], &format!("{path}@{label}"));
                self.turns.pop();
                continue;
            }
            let refused_by = |version: usize| {
                let branch = branches[1 - version];
                // A union that is new as a whole refuses whatever none of its branches takes.
                let applies = branch.is_some() || views[1 - version].branches.is_empty();
                let way = |node: &NodeId| {
                    branch.map(Fact::Passes).into_iter().chain([Fact::Fails(*node)]).collect()
                };
                nodes[version].iter().filter(|_| applies).map(way).collect()
            };
            let [before, after] = branches.map(|branch| branch.map(|_| format!("`{label}`")));
            self.judge(
                format!("{at}{}", view::transition("the branch", before, after)),
                [OLD, NEW].map(refused_by),
            );
        }
    }

    fn part(&mut self, views: &[View<'a>; 2], nodes: [&[NodeId]; 2], part: &Part<'a>, path: &str) {
        let owner = usize::from(!views[OLD].parts.contains_key(part));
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
            self.solver.new_key(&goal, pattern).map(|key| Step::key(&key))
        };
        let (Ok(step), label) = (match part {
            Part::Property(name) => (Ok(Step::key(name)), format!(".{}", name::word(name))),
            Part::Patterned(source) => (new_key(Some(source)), format!(".{{{source}}}")),
            Part::OtherProperties => (new_key(None), format!(".{UNDECLARED}")),
            Part::Item(index) => (Ok(Step::Index(*index)), format!("[{index}]")),
            Part::OtherItems => (Ok(views[owner].other_item()), "[]".to_owned()),
        }) else {
            return;
        };
        let path = format!("{path}{label}").trim_start_matches('.').to_owned();
        let inner = views.each_ref().map(|view| view.nodes_for(part));
        self.turns.push(Turn::Part(step));
        if !matches!(part, Part::Property(_))
            || views.iter().all(|view| view.parts.contains_key(part))
        {
            self.values(inner, &path);
        } else {
            // Callers have no reason to send a name that was not declared, so declaring it breaks none
            // of them, unless the old schema said what such properties hold.
            let was_meant = owner == OLD
                || inner[OLD].iter().any(|node| !self.schema.nodes[*node].keywords.is_empty());
            let ways = inner[NEW]
                .iter()
                .filter(|_| was_meant)
                .map(|node| vec![Fact::Fails(*node)])
                .collect();
            let effect = if owner == OLD { Effect::Removed } else { Effect::Added };
            self.changes.push(Change {
                effect,
                what: format!("the property `{path}`"),
                broken_call: self.call_only_for(OLD, ways),
            });
        }
        self.turns.pop();
    }

    fn judge(&mut self, what: String, refused_by: [Vec<Vec<Fact<'a>>>; 2]) {
        let change = self.classify(what, refused_by);
        self.changes.push(change);
    }

    /// Each version comes with the ways in which the value could fail it.
    fn classify(
        &self,
        what: String,
        [refused_by_old, refused_by_new]: [Vec<Vec<Fact<'a>>>; 2],
    ) -> Change {
        let broken_call = self.call_only_for(OLD, refused_by_new);
        let effect = match (&broken_call, self.call_only_for(NEW, refused_by_old)) {
            (Some(_), None) => Effect::Tightened,
            (None, Some(_)) => Effect::Loosened,
            _ => Effect::Changed,
        };
        Change { effect, what, broken_call }
    }

    /// A call that `version` takes and the other refuses, whose value here is as one of `ways` says.
    fn call_only_for(&self, version: usize, ways: Vec<Vec<Fact<'a>>>) -> Option<String> {
        let ((taker, root), (refuser, _)) = (self.versions[version], self.versions[1 - version]);
        self.solver.budget.top_up();
        ways.into_iter().find_map(|mut goal| {
            for turn in self.turns.iter().rev() {
                match turn {
                    Turn::Part(step) => goal = vec![Fact::Child(step.clone(), goal)],
                    Turn::Branch(branches) => goal.push(Fact::Passes(branches[version])),
                }
            }
            goal.extend([Fact::Passes(root), Fact::Is(Types::OBJECT)]);
            let call = self.solver.solve(&goal, Hint::default()).ok()?;
            (taker.allows(&call) == Truth::Yes && refuser.allows(&call) == Truth::No)
                .then(|| json::compact(&call))
        })
    }
}

fn keys<'k, K: Ord>(both: [impl Iterator<Item = &'k K>; 2]) -> BTreeSet<&'k K> {
    both.into_iter().flatten().collect()
}

fn describe(key: &str, operands: &[Vec<&Value>; 2]) -> String {
    let list =
        |values: Vec<&Value>| values.into_iter().map(view::shown).collect::<Vec<_>>().join(", ");
    if let ("enum", [Value::Array(old)], [Value::Array(new)]) =
        (key, &operands[OLD][..], &operands[NEW][..])
    {
        let only = |verb, one: &[Value], other: &[Value]| {
            let members: Value =
                one.iter().filter(|member| !other.contains(member)).cloned().collect();
            members.get(0).map(|_| format!("{verb} {}", view::shown(&members)))
        };
        let parts: Vec<_> =
            [only("lost", old, new), only("gained", new, old)].into_iter().flatten().collect();
        return format!("enum {}", parts.join(" and "));
    }
    let [before, after] =
        operands.clone().map(|operands| (!operands.is_empty()).then(|| list(operands)));
    view::transition(key, before, after)
}
