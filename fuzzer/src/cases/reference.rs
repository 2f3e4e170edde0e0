//! Which `$ref`s the walk follows, so that a plan grows with the schema and not with the paths through it.

use std::collections::HashSet;

use super::Walker;
use crate::limits;
use crate::schema::{NodeId, RuleId};

/// What the walk of one argument has learned about definitions that lead into a recursion.
///
/// Each is expanded once. At its other uses it gets a last turn: its own rules are tested, and its
/// references to such definitions are not followed.
#[derive(Default)]
pub(super) struct Recursion {
    endless: HashSet<NodeId>,
    expanded: HashSet<NodeId>,
    is_last_turn: bool,
}

impl Recursion {
    /// Each argument starts afresh, so that its tests do not depend on the others.
    pub(super) fn end_argument(&mut self) {
        self.endless.clear();
        self.expanded.clear();
    }
}

impl Walker<'_> {
    pub(super) fn walk_reference(&mut self, id: RuleId, target: NodeId) {
        let is_open = self.open_refs.contains(&target);
        let is_endless = is_open || self.recursion.endless.contains(&target);
        if is_endless {
            self.recursion.endless.extend(&self.open_refs);
            if self.recursion.is_last_turn {
                return;
            }
        }
        if self.walked[target] && !self.may_repeat() {
            let reason = "the definition is tested where it is first used; this use is past the limit on repeats";
            return self.ledger.leave_untested(self.schema.pointer(id), reason.to_owned());
        }
        let outer = (self.recursion.is_last_turn, self.ledger.is_repeating);
        if !self.recursion.is_last_turn {
            let was_expanded = !self.recursion.expanded.insert(target);
            self.recursion.is_last_turn = is_open || is_endless && was_expanded;
        }
        self.ledger.is_repeating = self.walked[target];
        self.open_refs.push(target);
        self.walk(target);
        self.open_refs.pop();
        (self.recursion.is_last_turn, self.ledger.is_repeating) = outer;
    }

    fn may_repeat(&self) -> bool {
        let cases = self.schema.nodes.len() * limits::REPEAT_CASES_PER_SUBSCHEMA;
        let cases = cases.clamp(limits::FEWEST_REPEAT_CASES, limits::MOST_REPEAT_CASES);
        self.ledger.has_room_to_repeat(cases) && self.solver.budget.is_ample()
    }
}
