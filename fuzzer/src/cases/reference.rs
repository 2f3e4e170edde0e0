//! Which `$ref`s the walk follows, so that a plan grows with the schema and not with the paths through it.

use std::collections::HashSet;

use super::Walker;
use crate::schema::{NodeId, Rule, RuleId};

/// What the walk of one argument has learned about definitions that lead into a recursion.
///
/// Each is expanded once. At its other uses only its own rules are tested, and its
/// references to such definitions are not followed. So where `And` and `Not` each hold an `And` or a
/// `Not`, the walk reaches `x@And.arg@Not` and `x@Not.arg@And`, and nothing below them.
#[derive(Default)]
pub(super) struct Recursion {
    endless: HashSet<NodeId>,
    expanded: HashSet<NodeId>,
    /// The definitions in the branches of the unions that are being walked, with the cursor's depth there.
    branches: Vec<(NodeId, usize)>,
    is_last_turn: bool,
}

impl Recursion {
    /// Each argument starts afresh, so that its tests do not depend on the others.
    pub(super) fn end_argument(&mut self) {
        self.endless.clear();
        self.expanded.clear();
    }

    /// Whether a union further out has this definition as a branch. It is expanded there, where calls
    /// are smaller and names shorter.
    fn is_due_further_out(&self, definition: NodeId, depth: usize) -> bool {
        self.branches.iter().any(|(branch, at)| *branch == definition && *at < depth)
    }
}

impl Walker<'_> {
    pub(super) fn walk_reference(&mut self, id: RuleId, target: NodeId) {
        let is_open = self.open_refs.contains(&target);
        let recursion = &mut self.recursion;
        let is_deferred =
            self.open_refs.last().is_some_and(|open| recursion.endless.contains(open))
                && recursion.is_due_further_out(target, self.cursor.depth());
        let is_endless = is_open || is_deferred || recursion.endless.contains(&target);
        if is_endless {
            recursion.endless.extend(&self.open_refs);
            if recursion.is_last_turn {
                return;
            }
        }
        if self.walked[target]
            && !(self.collector.has_room_to_repeat() && self.solver.budget.is_ample())
        {
            let reason = "the definition is tested where it is first used; this use is past the limit on repeats";
            return self.collector.leave_untested(self.schema.pointer(id), reason.to_owned());
        }
        let outer = (recursion.is_last_turn, self.collector.is_repeating);
        if is_open || is_deferred {
            recursion.is_last_turn = true;
        } else if !recursion.is_last_turn {
            recursion.is_last_turn = !recursion.expanded.insert(target) && is_endless;
        }
        self.collector.is_repeating = self.walked[target];
        self.open_refs.push(target);
        self.walk(target);
        self.open_refs.pop();
        (self.recursion.is_last_turn, self.collector.is_repeating) = outer;
    }

    pub(super) fn walk_union(&mut self, id: RuleId, branches: &[NodeId], exclusive: bool) {
        let (outer, depth) = (self.recursion.branches.len(), self.cursor.depth());
        for rule in branches.iter().flat_map(|branch| self.schema.nodes[*branch].rules()) {
            if let Rule::Ref(definition) = rule {
                self.recursion.branches.push((*definition, depth));
            }
        }
        self.union_cases(id, branches, exclusive);
        self.recursion.branches.truncate(outer);
    }
}
